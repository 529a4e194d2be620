//! The order of the places, among toolkits that are equally good.

use super::*;
use crate::Error;

#[test]
fn each_place_beats_the_ones_after_it() {
    let mut machine = Machine::linux();
    machine.nvrtc("cached/lib", "14.0");
    let cached = machine.path("cached/lib/libnvrtc.so.14");
    machine.write("etc/ld.so.cache", &format!("\0{}\0", cached.display()));
    assert_eq!(machine.release(), "14.0");

    machine.files("nvcc/bin", "nvcc");
    let user_site = "home/.local/lib/python3.12/site-packages/nvidia/cu14/lib";
    let install_folder = "home/.local/share/gpu-rtc/cuda/nvidia/cu14/lib";
    let virtualenv = "venv/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib";
    let places = [
        ("LD_LIBRARY_PATH", "odd", "odd"),
        ("HOME", "home", user_site),
        ("HOME", "home", install_folder),
        ("HOME", "home", "opt/cuda/lib64"),
        ("HOME", "home", "usr/local/cuda-14.5/lib64"),
        ("HOME", "home", "usr/local/cuda/lib64"),
        ("PATH", "nvcc/bin", "nvcc/lib64"),
        ("VIRTUAL_ENV", "venv", virtualenv),
        ("CONDA_PREFIX", "conda", "conda/targets/x86_64-linux/lib"),
        ("CUDA_ROOT", "root", "root/lib"),
        ("CUDA_PATH", "path", "path/lib"),
        ("CUDA_HOME", "explicit/lib64", "explicit/lib64"),
    ];
    for (minor, (variable, value, libraries)) in (1..).zip(places) {
        machine.nvrtc(libraries, &format!("14.{minor}"));
        machine.set(variable, value);
        assert_eq!(machine.release(), format!("14.{minor}"), "{libraries}");
    }
    assert_eq!(machine.find().reason(), "CUDA_HOME");
}

#[test]
fn the_build_time_toolkit_comes_between_the_environment_and_the_system() {
    let mut machine = Machine::linux();
    machine.nvrtc("built/lib", "12.4");
    machine.nvrtc("usr/local/cuda/lib64", "13.0");
    machine.nvrtc("venv/lib", "12.9");
    let root = |machine: &Machine| {
        let search = machine.search_built_with("built", Linkage::Load, Version::new(12, 4));
        search.find().unwrap().root
    };
    assert_eq!(root(&machine), machine.path("built"));
    machine.set("VIRTUAL_ENV", "venv");
    assert_eq!(root(&machine), machine.path("venv"));
}

#[test]
fn a_static_program_wants_its_own_release_unless_told_otherwise() {
    let mut machine = Machine::linux();
    machine.nvrtc("usr/local/cuda/lib64", "13.0");
    let find = |machine: &Machine| {
        let search = machine.search_built_with("gone", Linkage::Static, Version::new(12, 8));
        search.find()
    };
    let error = find(&machine).unwrap_err();
    assert_has(&error, "not CUDA 12.8");
    assert_has(&error, "nvrtc-cu12==12.8.*");

    machine.headers("opt/cuda/include", "12.8");
    assert_eq!(
        find(&machine).unwrap().include_dirs(),
        [machine.path("opt/cuda/include")]
    );

    machine.set("CUDA_HOME", "usr/local/cuda");
    assert_eq!(find(&machine).unwrap().version(), Some(Version::new(13, 0)));
}

#[test]
fn a_wrong_setting_does_not_fall_through() {
    let mut machine = Machine::linux();
    machine.nvrtc("usr/local/cuda/lib64", "12.8");
    machine.set("CUDA_PATH", "typo");
    let error = machine.search().find().unwrap_err();
    assert!(matches!(&error, Error::WrongSetting { setting, .. } if setting == "CUDA_PATH"));
}

#[test]
fn a_failure_lists_the_places() {
    let machine = Machine::linux();
    machine.files("opt/cuda/lib64", "stubs/libnvrtc.so libnvrtc.alt.so.12");
    let error = machine.search().find().unwrap_err();
    assert_has(&error, "CUDA_HOME");
    assert_has(&error, "usr/local/cuda (");
    assert_has(&error, "holds no CUDA");
}

#[test]
fn versions_sort_as_numbers() {
    let machine = Machine::linux();
    machine.nvrtc("usr/local/cuda-13.9/lib64", "13.9");
    machine.nvrtc("usr/local/cuda-13.10/lib64", "13.10");
    assert_eq!(machine.release(), "13.10");
}

#[test]
fn macos_is_told_that_it_has_no_cuda() {
    let machine = Machine::new(Os::Mac, "aarch64");
    assert_has(machine.search().find().unwrap_err(), "no CUDA for macOS");
}
