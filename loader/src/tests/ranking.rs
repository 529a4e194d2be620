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
    let build = machine.search().for_build("linux", "x86_64", Vec::new);
    assert_eq!(build.find().unwrap().root(), machine.path("usr/local/cuda"));

    machine.files("conda/lib", "libnvrtc_static.a");
    assert_eq!(build.find().unwrap().root(), machine.path("conda"));
}
