//! A toolkit that works beats an earlier one that does not.

use super::*;

#[test]
fn a_toolkit_with_nvrtc_beats_an_earlier_one_without() {
    let mut machine = Machine::linux();
    machine.files("conda/lib", "libnvJitLink.so.12");
    machine.set("CONDA_PREFIX", "conda");
    assert_eq!(machine.find().root(), machine.path("conda"));
    machine.nvrtc("opt/cuda/lib64", "13.0");
    assert_eq!(machine.find().root(), machine.path("opt/cuda"));
}

#[test]
fn pytorchs_wheels_do_not_hide_a_complete_toolkit() {
    let mut machine = Machine::linux();
    let nvidia = machine.pytorch("12.8");
    assert_eq!(machine.find().root(), machine.path(nvidia));

    machine.complete("usr/local/cuda", "12.4");
    let toolkit = machine.find();
    assert_eq!(toolkit.root(), machine.path("usr/local/cuda"));
    assert_eq!(toolkit.problems(), [""; 0]);
    let mut attempts = toolkit.passed_over().iter();
    let wheels = attempts.find(|attempt| attempt.source == "the active virtualenv");
    assert_has(wheels.unwrap(), "it lacks the crt headers");
}

#[test]
fn an_incomplete_toolkit_that_was_named_is_used() {
    let mut machine = Machine::linux();
    let nvidia = machine.pytorch("12.8");
    machine.complete("usr/local/cuda", "12.4");
    machine.set("CUDA_HOME", "venv");
    assert_eq!(machine.find().root(), machine.path(nvidia));
}

#[test]
fn a_release_is_complete_without_the_parts_that_came_after_it() {
    let mut machine = Machine::linux();
    machine.complete("old", "12.2");
    fs::remove_file(machine.path("old/lib64/libnvfatbin.so.12.2.1")).unwrap();
    machine.set("CONDA_PREFIX", "old");
    machine.complete("usr/local/cuda", "12.8");
    assert_eq!(machine.release(), "12.2");
}

#[test]
fn a_toolkit_whose_code_the_driver_can_load_wins() {
    let mut machine = Machine::linux();
    machine.complete("usr/local/cuda", "13.0");
    machine.nvrtc("opt/cuda/lib64", "12.9");
    assert_eq!(machine.release(), "13.0", "with no driver");

    machine.host.driver_release = || Some(Version::new(13, 0));
    assert_eq!(machine.release(), "13.0");

    machine.host.driver_release = || Some(Version::new(12, 4));
    let toolkit = machine.find();
    assert_eq!(toolkit.root(), machine.path("opt/cuda"));
    let attempts = format!("{:?}", toolkit.passed_over());
    assert_has(attempts, "a driver for CUDA 12.4 cannot load");
}

#[test]
fn the_driver_is_not_asked_if_it_cannot_change_the_choice() {
    let mut machine = Machine::linux();
    machine.complete("usr/local/cuda", "12.8");
    machine.complete("opt/cuda", "12.4");
    machine.host.driver_release = || panic!("the driver was asked");
    assert_eq!(machine.release(), "12.8");
}

#[test]
fn a_build_keeps_to_an_incomplete_toolkit_that_has_the_archives() {
    let mut machine = Machine::linux();
    machine.nvrtc("conda/lib", "12.8");
    machine.set("CONDA_PREFIX", "conda");
    machine.complete("usr/local/cuda", "12.4");
    let toolkit = machine.find_for_build(AUTO_BUILD);
    assert_eq!(toolkit.root(), machine.path("usr/local/cuda"));

    machine.files("conda/lib", "libnvrtc_static.a");
    let toolkit = machine.find_for_build(AUTO_BUILD);
    assert_eq!(toolkit.root(), machine.path("conda"));

    let program = machine.search_built_with("conda", Linkage::Load, Version::new(12, 8));
    assert_eq!(program.find().unwrap().root(), machine.path("conda"));
    assert_eq!(machine.release(), "12.4", "for any other program");
}

#[test]
fn a_static_build_passes_over_a_toolkit_without_the_archives() {
    let mut machine = Machine::linux();
    machine.complete("conda", "12.8");
    machine.set("CONDA_PREFIX", "conda");
    machine.complete("opt/cuda", "12.4");
    machine.files("opt/cuda/lib64", "libnvrtc_static.a");
    let toolkit = machine.find_for_build(AUTO_BUILD);
    assert_eq!(toolkit.root(), machine.path("conda"));
    let toolkit = machine.find_for_build(STATIC_BUILD);
    assert_eq!(toolkit.root(), machine.path("opt/cuda"));
}

#[test]
fn an_unsupported_release_loses_even_if_it_is_complete() {
    let mut machine = Machine::linux();
    machine.complete("usr/local/cuda", "11.5");
    let problems = machine.find().problems().join("\n");
    assert_has(&problems, "older than CUDA 11.8");
    assert_lacks(&problems, "==11.5");

    machine.pytorch("12.8");
    assert_eq!(machine.release(), "12.8");
}

#[test]
fn an_older_release_that_adds_no_part_does_not_win() {
    let mut machine = Machine::linux();
    machine.complete("conda", "12.8");
    fs::remove_file(machine.path("conda/lib64/libnvfatbin.so.12.8.1")).unwrap();
    machine.set("CONDA_PREFIX", "conda");
    machine.complete("usr/local/cuda", "12.2");
    fs::remove_file(machine.path("usr/local/cuda/lib64/libnvfatbin.so.12.2.1")).unwrap();
    assert_eq!(machine.release(), "12.8");
}

#[test]
fn a_static_program_does_not_miss_nvrtcs_file() {
    let machine = Machine::linux();
    machine.headers("opt/cuda/include", "12.8");
    let search = machine.search_built_with("gone", Linkage::Static, Version::new(12, 8));
    let problems = search.find().unwrap().problems().join("\n");
    assert_has(&problems, "the toolkit lacks the crt headers");
}
