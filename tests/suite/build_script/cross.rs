//! Builds for another target than the build machine.

use std::process::Command;

use super::{assert_has_once, build_script, folder_with, kernels};
use crate::support::*;

const OTHER_SYSTEM: &str = if cfg!(windows) { "linux" } else { "windows" };

fn build_script_for(folder: &Folder, system: &str, pointer_bits: &str) -> Command {
    let mut command = build_script(folder);
    command.env("TARGET", format!("some-{system}"));
    command.env("CARGO_CFG_TARGET_OS", system);
    command.env("CARGO_CFG_TARGET_POINTER_WIDTH", pointer_bits);
    command
}

#[test]
fn a_target_with_another_long_is_refused() {
    if is_child() {
        kernels(&uncached()).build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu", "b.cu"]);
    let mut other = build_script_for(&folder, OTHER_SYSTEM, "64");
    let error = run(&mut other, 101).stderr;
    assert_has_once(&error, &format!("some-{OTHER_SYSTEM}"));
    assert_has(&error, &["`long`", "allow_other_long"]);
    assert!(!folder.path("out/kernels.rs").exists());

    // docs.rs builds the pages of every target on Linux.
    let printed = run(other.env("DOCS_RS", "1"), 0).stdout;
    assert_has(printed, &["cargo::warning=DOCS_RS is set", "`long`"]);

    let own_system = std::env::consts::OS;
    run(&mut build_script_for(&folder, own_system, "64"), 0);
    if cfg!(unix) {
        let error = run(&mut build_script_for(&folder, own_system, "32"), 101).stderr;
        assert_has(error, &["`long` has 32 bits"]);
    }
}

#[test]
fn a_script_can_allow_another_long() {
    if is_child() {
        kernels(&uncached()).allow_other_long(true).build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu"]);
    run(&mut build_script_for(&folder, OTHER_SYSTEM, "64"), 0);
    assert_has(folder.read("out/kernels.rs.a.ptx"), &[".entry k"]);
}
