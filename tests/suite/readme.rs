//! The README's examples are doc tests. The one that needs a GPU is also a file, which `gpu` runs.

use crate::support::*;

#[test]
fn the_example_that_runs_on_a_gpu_is_the_readmes() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    assert_has(readme, &[include_str!("readme_example.rs")]);
}
