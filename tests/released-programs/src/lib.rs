//! The released pages as doctests, and a kernel whose arch comes from a variable.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

#[test]
fn the_variable_chose_the_arch() {
    let target = std::env::var("RTC_TEST_TARGET").unwrap();
    assert!(CLEAR.contains(&format!(".target {target}")), "{CLEAR}");
}
