//! The commands that errors suggest.

use super::*;
use crate::{Component, header_remedy};

fn command_for(driver: fn() -> Option<Version>, gpu: fn() -> Option<Version>) -> String {
    let mut machine = Machine::linux();
    machine.host.driver_release = driver;
    machine.host.oldest_gpu = gpu;
    let message = machine.search().find().unwrap_err().to_string();
    message.lines().last().unwrap().to_owned()
}

#[test]
fn the_release_suits_the_driver() {
    assert_has(command_for(|| None, || None), " nvidia-cuda-nvrtc ");

    let command = command_for(|| Some(Version::new(11, 4)), || None);
    assert_has(&command, " nvidia-cuda-nvrtc-cu11 ");
    assert_lacks(&command, "nvjitlink");

    let command = command_for(|| Some(Version::new(12, 2)), || None);
    assert_has(command, " nvidia-nvfatbin-cu12");

    let command = command_for(|| Some(Version::new(12, 7)), || None);
    assert_has(command, r#" "nvidia-cuda-nvrtc-cu12<12.8" "#);

    let command = command_for(|| Some(Version::new(13, 2)), || None);
    assert_has(command, r#" "nvidia-cuda-nvrtc<13.3" "#);
}

#[test]
fn cuda_13_is_offered_only_to_gpus_that_it_compiles_for() {
    let driver = || Some(Version::new(13, 0));
    let hopper = command_for(driver, || Some(Version::new(9, 0)));
    assert_has(hopper, r#" "nvidia-cuda-nvrtc<13.1" "#);
    let volta = command_for(driver, || Some(Version::new(7, 0)));
    assert_has(volta, " nvidia-cuda-nvrtc-cu12 ");
    let unknown = command_for(driver, || None);
    assert_has(unknown, " nvidia-cuda-nvrtc-cu12 ");
}

#[test]
fn a_release_is_asked_only_for_the_wheels_that_it_has() {
    let machine = Machine::linux();
    let search = machine.search_built_with("gone", Linkage::Static, Version::new(12, 2));
    let error = search.find().unwrap_err();
    assert_has(&error, "nvidia-nvjitlink-cu12==12.2.*");
    assert_lacks(&error, "nvfatbin");
}

#[test]
fn the_folder_is_one_shell_word() {
    let mut machine = Machine::linux();
    machine.set("HOME", "it's home");
    assert_has(machine.search().find().unwrap_err(), r"it'\''s home");
}

#[test]
fn conda_packages_are_for_this_platform() {
    for (os, arch, nvrtc, package) in [
        (Os::Linux, "x86_64", "lib/libnvrtc.so.12", "_linux-64"),
        (Os::Linux, "aarch64", "lib/libnvrtc.so.12", "_linux-aarch64"),
        (Os::Windows, "x86_64", "bin/nvrtc64_120_0.dll", "_win-64"),
    ] {
        let mut machine = Machine::new(os, arch);
        machine.files("cuda", nvrtc);
        machine.set("CUDA_HOME", "cuda");
        let error = machine.find().link_file("nvrtc_static").unwrap_err();
        assert_has(error, &format!("cuda-nvcc-dev{package}"));
    }
}

#[test]
fn missing_headers_get_their_one_package() {
    let mut machine = Machine::linux();
    machine.complete("conda", "12.8");
    machine.files("conda/conda-meta", "history");
    machine.set("CONDA_PREFIX", "conda");
    fs::remove_dir_all(machine.path("conda/include/cub")).unwrap();
    let error = machine.find().header("cub/cub.cuh").unwrap_err();
    assert_has(
        &error,
        "Only headers are missing. The missing package is cuda-cccl.",
    );
    let prefix = machine.path("conda");
    assert_has(
        &error,
        &format!("-p '{}' cuda-cccl cuda-version=12.8", prefix.display()),
    );
}

#[test]
fn a_virtualenv_is_completed_with_its_own_python() {
    let mut machine = Machine::linux();
    machine.pytorch("12.3");
    let python = machine.path("venv/bin/python");
    let command = format!(
        r#"'{}' -m pip install "nvidia-cuda-nvcc-cu12==12.3.*" "nvidia-cuda-cccl-cu12==12.3.*""#,
        python.display()
    );
    let error = machine.find().library(Component::Nvvm).unwrap_err();
    assert!(error.to_string().ends_with(&command), "{error}");
    assert_lacks(&error, "Only headers");

    machine.write("venv/pyvenv.cfg", "home = /usr/bin\nuv = 0.9.1\n");
    let error = machine.find().library(Component::Nvvm).unwrap_err();
    assert_has(error, "uv pip install --python '");
}

#[test]
fn a_release_whose_cccl_wheel_is_incomplete_is_replaced() {
    let mut machine = Machine::linux();
    machine.pytorch("11.8");
    machine.host.driver_release = || Some(Version::new(11, 8));
    let error = machine.find().header("cuda/atomic").unwrap_err();
    assert_has(&error, " nvidia-cuda-cccl-cu12 ");
    assert_has(&error, "update the driver, set CUDA_HOME");
}

#[test]
fn an_exact_release_is_installed_beside_the_newest_and_found_there() {
    let mut machine = Machine::linux();
    machine.set("HOME", "home");
    let folder = "home/.local/share/gpu-rtc/cuda-12.8";
    let search = machine.search_built_with("gone", Linkage::Static, Version::new(12, 8));
    assert_has(search.find().unwrap_err(), &format!("{folder}' "));

    machine.headers(&format!("{folder}/nvidia/cuda_runtime/include"), "12.8");
    let toolkit = search.find().unwrap();
    assert!(toolkit.root().starts_with(machine.path(folder)));
}

#[test]
fn a_header_that_the_release_never_had_is_not_offered_again() {
    let machine = Machine::linux();
    machine.complete("opt/cuda", "12.4");
    let error = machine.find().header("cuda_fp4.h").unwrap_err();
    assert_has(&error, "newer toolkit");
    assert_lacks(&error, "pip install");
}

#[test]
fn a_part_from_a_later_release_gets_that_release() {
    let mut machine = Machine::linux();
    machine.pytorch("12.2");
    let error = machine.find().library(Component::NvFatbin).unwrap_err();
    assert_has(&error, "first came with CUDA 12.4");
    assert_lacks(&error, "==12.2");
}

#[test]
fn a_static_program_is_told_to_install_only_headers() {
    let linked = Some(Version::new(12, 8));
    let remedy = header_remedy("cuda_fp16.h", None, linked).unwrap();
    assert_has(&remedy, "only headers are missing");
    assert_has(&remedy, "in the package nvidia-cuda-runtime-cu12");
    assert_lacks(&remedy, "nvidia-cuda-nvrtc");
    assert_eq!(header_remedy("my_own.h", None, linked), None);
}

#[test]
fn an_nvjitlink_older_than_nvrtc_is_a_problem() {
    let mut machine = Machine::linux();
    let nvidia = machine.pytorch("12.8");
    let header = format!("{nvidia}/nvjitlink/include/nvJitLink.h");
    machine.write(&header, "int __nvJitLinkCreate_12_9(\n");
    assert_eq!(machine.find().outdated_linker(), None);

    machine.write(&header, "int __nvJitLinkCreate_12_4(\n");
    let problems = machine.find().problems().join("\n");
    assert_has(&problems, "nvJitLink 12.4 is older than NVRTC 12.8");
    assert_has(&problems, "nvidia-nvjitlink-cu12==12.8.*");
}
