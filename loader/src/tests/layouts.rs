//! Each kind of install.

use super::*;
use crate::Component;

#[test]
fn wheels_of_two_releases_are_not_mixed() {
    let mut machine = Machine::linux();
    machine.nvrtc("site/nvidia/cuda_nvrtc/lib", "12.1");
    machine.nvrtc("site/nvidia/cuda_nvrtc/lib", "11.8");
    machine.headers("site/nvidia/cuda_runtime/include", "11.8");
    machine.files("site/nvidia/nvjitlink/lib", "libnvJitLink.so.13");
    machine.set("CUDA_HOME", "site");
    let toolkit = machine.find();
    let builtins = toolkit.library(Component::NvrtcBuiltins).unwrap();
    assert!(builtins.ends_with("libnvrtc-builtins.so.12.1"));
    assert!(toolkit.include_dirs().is_empty());
    assert!(toolkit.library(Component::NvJitLink).is_err());
    assert_has(&toolkit.mismatches()[0], "headers are 11.8");

    machine.complete("site/nvidia/cu13", "13.1");
    assert_eq!(machine.release(), "13.1");
}

#[test]
fn the_builtins_of_11_8_belong_to_the_file_that_says_11_2() {
    let machine = Machine::linux();
    machine.files(
        "opt/cuda/lib64",
        "libnvrtc.so.11.2 libnvrtc-builtins.so.11.8",
    );
    assert_eq!(machine.release(), "11.8");
}

#[test]
fn curands_wheel_is_an_include_folder() {
    let mut machine = Machine::linux();
    let nvidia = machine.pytorch("12.8");
    machine.files(nvidia, "curand/include/curand_kernel.h");
    let folder = machine.path(nvidia).join("curand/include");
    assert!(machine.find().include_dirs().contains(&folder));
}

fn debian() -> Machine {
    let machine = Machine::linux();
    machine.nvrtc("usr/lib/x86_64-linux-gnu", "12.4");
    machine.headers("usr/include", "12.4");
    machine.files("usr/lib", "x86_64-linux-gnu/libnvvm.so.4");
    machine.files("usr/lib", "nvidia-cuda-toolkit/libdevice/libdevice.10.bc");
    machine.files("usr/lib/cuda", "version.txt");
    machine
}

#[test]
fn debian_keeps_the_toolkit_in_usr() {
    let machine = debian();
    let toolkit = machine.find();
    assert_eq!(toolkit.include_dirs(), [machine.path("usr/include")]);
    toolkit.library(Component::Nvvm).unwrap();
    toolkit.libdevice().unwrap();
}

#[test]
fn debians_cuda_home_stands_for_usr() {
    let mut machine = debian();
    machine.set("CUDA_HOME", "usr/lib/cuda");
    assert_eq!(machine.find().root(), machine.path("usr"));
}

#[test]
fn the_hpc_sdk_is_found_from_its_nvcc_or_its_folder() {
    let sdk = "opt/nvidia/hpc_sdk/Linux_x86_64/25.3";
    for (variable, folder) in [
        ("PATH", "compilers/bin"),
        ("CUDA_HOME", ""),
        ("CUDA_HOME", "cuda"),
    ] {
        let mut machine = Machine::linux();
        machine.files(sdk, "compilers/bin/nvcc");
        for release in ["11.8", "12.8"] {
            machine.complete(&format!("{sdk}/cuda/{release}"), release);
            machine.files(sdk, &format!("math_libs/{release}/include/curand_kernel.h"));
        }
        machine.set(variable, &format!("{sdk}/{folder}"));
        let toolkit = machine.find();
        assert_eq!(toolkit.root(), machine.path(sdk).join("cuda/12.8"));
        assert_eq!(
            toolkit.header("curand_kernel.h").unwrap(),
            machine
                .path(sdk)
                .join("math_libs/12.8/include/curand_kernel.h")
        );
    }
}

#[test]
fn arm_machines_take_their_own_target() {
    for target in ["sbsa-linux", "aarch64-linux"] {
        let machine = Machine::new(Os::Linux, "aarch64");
        machine.nvrtc("usr/local/cuda/targets/x86_64-linux/lib", "12.6");
        machine.nvrtc("usr/local/cuda/lib64", "12.6");
        assert!(machine.search().find().is_err());

        let libraries = format!("usr/local/cuda/targets/{target}/lib");
        machine.nvrtc(&libraries, "12.6");
        let toolkit = machine.find();
        let nvrtc = toolkit.library(Component::Nvrtc).unwrap();
        assert!(nvrtc.starts_with(machine.path(&libraries)));
    }
}

#[cfg(unix)]
#[test]
fn a_symlink_farm_resolves_to_the_real_files() {
    use std::os::unix::fs::symlink;

    let mut machine = Machine::linux();
    machine.nvrtc("store/nvrtc/lib", "12.8");
    machine.files("farm/lib", "README");
    let real = machine.path("store/nvrtc/lib/libnvrtc.so.12");
    symlink(&real, machine.path("farm/lib/libnvrtc.so")).unwrap();
    symlink("nowhere", machine.path("farm/lib/libnvrtc.so.13")).unwrap();
    machine.set("CUDA_PATH", "farm");
    assert_eq!(machine.find().library(Component::Nvrtc).unwrap(), real);
    assert_eq!(machine.release(), "12.8");
}

#[test]
fn windows_installs_of_12_and_13() {
    let mut machine = Machine::new(Os::Windows, "x86_64");
    machine.set("ProgramFiles", "programs");
    for (release, bin, tag) in [("12.8", "bin", 120), ("13.10", "bin/x64", 130)] {
        let root = format!("programs/NVIDIA GPU Computing Toolkit/CUDA/v{release}");
        let nvrtc = format!("nvrtc64_{tag}_0.dll");
        let builtins = format!("nvrtc-builtins64_{}.dll", release.replace('.', ""));
        let others = format!("nvrtc64_{tag}_0.alt.dll nvJitLink_{tag}_0.dll nvfatbin_{tag}_0.dll");
        machine.files(
            &format!("{root}/{bin}"),
            &format!("{nvrtc} {builtins} {others}"),
        );
        machine.files(&format!("{root}/nvvm/{bin}"), "nvvm64_40_0.dll");
        machine.files(&format!("{root}/lib/x64"), "nvrtc_static.lib");

        let toolkit = machine.find();
        assert_eq!(machine.release(), release);
        assert!(toolkit.library(Component::Nvrtc).unwrap().ends_with(nvrtc));
        for component in [Component::Nvvm, Component::NvJitLink, Component::NvFatbin] {
            toolkit.library(component).unwrap();
        }
        toolkit.link_file("nvrtc_static.lib").unwrap();
    }
}

#[test]
fn windows_wheels_and_conda() {
    for folder in [
        "env/Lib/site-packages/nvidia/cu13/bin/x86_64",
        "env/Lib/site-packages/nvidia/cuda_nvrtc/bin",
        "env/Library/bin",
    ] {
        let mut machine = Machine::new(Os::Windows, "x86_64");
        machine.files(folder, "nvrtc64_130_0.dll nvrtc-builtins64_131.dll");
        machine.set("CONDA_PREFIX", "env");
        assert_eq!(machine.release(), "13.1", "{folder}");
    }
}

#[test]
fn windows_on_arm_takes_only_its_own_wheels() {
    let wheels = "env/Lib/site-packages/nvidia/cu13";
    let dlls = "nvrtc64_130_0.dll nvrtc-builtins64_135.dll nvvm64_40_0.dll nvJitLink_130_0.dll";
    let mut machine = Machine::new(Os::Windows, "aarch64");
    machine.set("VIRTUAL_ENV", "env");
    machine.files(&format!("{wheels}/bin/x86_64"), dlls);
    assert!(machine.search().find().is_err());

    let bin = format!("{wheels}/bin/arm64");
    machine.files(&bin, dlls);
    machine.files(&format!("{wheels}/lib/arm64"), "nvJitLink.lib");
    let toolkit = machine.find();
    for component in [Component::Nvrtc, Component::Nvvm, Component::NvJitLink] {
        let library = toolkit.library(component).unwrap();
        assert!(library.starts_with(machine.path(&bin)), "{library:?}");
    }
    toolkit.link_file("nvJitLink.lib").unwrap();

    machine.set("CUDA_HOME", &bin);
    assert_eq!(machine.find().root(), machine.path(wheels));
}
