//! The released pages as doctests, and a kernel whose arch comes from a variable.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

#[test]
fn the_variable_chose_the_arch() {
    assert!(CLEAR.contains(".target sm_86"), "{CLEAR}");
}
