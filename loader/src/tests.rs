//! The search, on made-up folder trees for the layouts and systems that a test machine lacks.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use crate::host::{Host, Os};
use crate::{BuildInfo, Component, Error, Linkage, Search, Toolkit, Version};

struct Machine {
    folder: tempfile::TempDir,
    host: Host,
}

impl Machine {
    fn new(os: Os, arch: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let system_root = folder.path().canonicalize().unwrap();
        let host = Host {
            os,
            arch: arch.into(),
            system_root,
            environment: Some(HashMap::new()),
        };
        Self { folder, host }
    }

    fn linux() -> Self {
        Self::new(Os::Linux, "x86_64")
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(path)
    }

    fn write(&self, path: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
        self
    }

    fn files(&self, folder: &str, names: &str) -> &Self {
        names.split(' ').fold(self, |this, name| {
            this.write(&format!("{folder}/{name}"), "")
        })
    }

    fn nvrtc(&self, folder: &str, release: &str) -> &Self {
        let major = release.split('.').next().unwrap();
        self.files(
            folder,
            &format!("libnvrtc.so.{major} libnvrtc-builtins.so.{release}"),
        )
    }

    fn headers(&self, folder: &str, packed: u32) -> &Self {
        self.write(
            &format!("{folder}/cuda.h"),
            &format!("#define CUDA_VERSION {packed}\n"),
        )
    }

    fn set(&mut self, variable: &'static str, path: &str) {
        let value = self.path(path).into();
        self.host
            .environment
            .as_mut()
            .unwrap()
            .insert(variable, value);
    }

    fn search(&self) -> Search {
        let mut search = Search::new();
        search.host = self.host.clone();
        search
    }

    fn find(&self) -> Toolkit {
        self.search().find().unwrap()
    }

    fn release(&self) -> String {
        self.find().version().unwrap().to_string()
    }
}

fn built_with(root: PathBuf, linkage: Linkage, version: Version) -> BuildInfo {
    let root = root.to_str().unwrap().to_owned().leak();
    BuildInfo::new(linkage, None, true, Some(root), Some(version), None)
}

#[test]
fn each_place_beats_the_ones_after_it() {
    let mut machine = Machine::linux();
    let cached = machine.path("cached/lib/libnvrtc.so.14");
    machine
        .nvrtc("cached/lib", "14.0")
        .write("etc/ld.so.cache", &format!("\0{}\0", cached.display()));
    assert_eq!(machine.release(), "14.0");

    machine.files("nvcc/bin", "nvcc");
    let places = [
        ("LD_LIBRARY_PATH", "odd", "odd"),
        (
            "HOME",
            "home",
            "home/.local/lib/python3.12/site-packages/nvidia/cu14/lib",
        ),
        (
            "HOME",
            "home",
            "home/.local/share/gpu-rtc/cuda/nvidia/cu14/lib",
        ),
        ("HOME", "home", "opt/cuda/lib64"),
        ("HOME", "home", "usr/local/cuda-14.5/lib64"),
        ("HOME", "home", "usr/local/cuda/lib64"),
        ("PATH", "nvcc/bin", "nvcc/lib64"),
        (
            "VIRTUAL_ENV",
            "venv",
            "venv/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib",
        ),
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
    machine
        .nvrtc("built/lib", "12.4")
        .nvrtc("usr/local/cuda/lib64", "13.0")
        .nvrtc("venv/lib", "12.9");
    let build = built_with(machine.path("built"), Linkage::Load, Version::new(12, 4));
    let root = |machine: &Machine| machine.search().built_with(&build).find().unwrap().root;
    assert_eq!(root(&machine), machine.path("built"));
    machine.set("VIRTUAL_ENV", "venv");
    assert_eq!(root(&machine), machine.path("venv"));
}

#[test]
fn a_static_program_wants_its_own_release_unless_told_otherwise() {
    let mut machine = Machine::linux();
    machine.nvrtc("usr/local/cuda/lib64", "13.0");
    let build = built_with(machine.path("gone"), Linkage::Static, Version::new(12, 8));
    let message = machine
        .search()
        .built_with(&build)
        .find()
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("not CUDA 12.8") && message.contains("nvrtc-cu12==12.8.*"),
        "{message}"
    );

    machine.headers("opt/cuda/include", 12080);
    let headers_only = machine.search().built_with(&build).find().unwrap();
    assert_eq!(
        headers_only.include_dirs(),
        [machine.path("opt/cuda/include")]
    );

    machine.set("CUDA_HOME", "usr/local/cuda");
    let named = machine.search().built_with(&build).find().unwrap();
    assert_eq!(named.version(), Some(Version::new(13, 0)));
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
fn failure_lists_the_places_and_a_command_that_suits_the_driver() {
    let mut machine = Machine::linux();
    machine.set("HOME", "it's home");
    machine
        .files("opt/cuda/lib64/stubs", "libnvrtc.so")
        .files("opt/cuda/lib64", "libnvrtc.alt.so.12");
    let message = machine.search().find().unwrap_err().to_string();
    for part in [
        "CUDA_HOME",
        "usr/local/cuda (",
        "holds no CUDA",
        r"it'\''s home",
        " nvidia-nvvm",
    ] {
        assert!(message.contains(part), "{part} is not in {message}");
    }
    machine.write("sys/module/nvidia/version", "570.86.15\n");
    assert!(
        machine
            .search()
            .find()
            .unwrap_err()
            .to_string()
            .contains("nvidia-cuda-nvrtc-cu12")
    );
}

#[test]
fn versions_sort_as_numbers() {
    let machine = Machine::linux();
    machine
        .nvrtc("usr/local/cuda-13.9/lib64", "13.9")
        .nvrtc("usr/local/cuda-13.10/lib64", "13.10");
    assert_eq!(machine.release(), "13.10");
}

#[test]
fn a_complete_toolkit_beats_an_earlier_partial_one() {
    let mut machine = Machine::linux();
    machine.files("conda/lib", "libnvJitLink.so.12");
    machine.set("CONDA_PREFIX", "conda");
    assert_eq!(machine.find().root(), machine.path("conda"));
    machine.nvrtc("opt/cuda/lib64", "13.0");
    let toolkit = machine.find();
    assert_eq!(toolkit.root(), machine.path("opt/cuda"));
    assert!(matches!(
        toolkit.library(Component::NvJitLink),
        Err(Error::MissingPart { .. })
    ));
}

#[test]
fn wheels_of_two_releases_are_not_mixed() {
    let mut machine = Machine::linux();
    machine
        .nvrtc("site/nvidia/cuda_nvrtc/lib", "12.1")
        .headers("site/nvidia/cuda_runtime/include", 11080);
    machine.files(
        "site/nvidia/cuda_nvrtc/lib",
        "libnvrtc.so.11.2 libnvrtc-builtins.so.11.8",
    );
    machine.files("site/nvidia/nvjitlink/lib", "libnvJitLink.so.13");
    machine.set("CUDA_HOME", "site");
    let toolkit = machine.find();
    assert!(
        toolkit
            .library(Component::NvrtcBuiltins)
            .unwrap()
            .ends_with("libnvrtc-builtins.so.12.1")
    );
    assert!(toolkit.include_dirs().is_empty() && toolkit.library(Component::NvJitLink).is_err());
    assert!(toolkit.mismatches()[0].contains("headers are 11.8"));

    machine.nvrtc("site/nvidia/cu13/lib", "13.1");
    assert_eq!(machine.release(), "13.1");
}

#[test]
fn debian_keeps_the_toolkit_in_usr() {
    let machine = Machine::linux();
    machine
        .nvrtc("usr/lib/x86_64-linux-gnu", "12.4")
        .files("usr/lib/x86_64-linux-gnu", "libnvvm.so.4");
    machine
        .headers("usr/include", 12040)
        .files("usr/lib/nvidia-cuda-toolkit/libdevice", "libdevice.10.bc");
    let toolkit = machine.find();
    assert_eq!(toolkit.include_dirs(), [machine.path("usr/include")]);
    assert!(toolkit.library(Component::Nvvm).is_ok() && toolkit.libdevice().is_ok());
}

#[test]
fn arm_machines_take_their_own_target() {
    for target in ["sbsa-linux", "aarch64-linux"] {
        let machine = Machine::new(Os::Linux, "aarch64");
        machine
            .nvrtc("usr/local/cuda/targets/x86_64-linux/lib", "12.6")
            .nvrtc("usr/local/cuda/lib64", "12.6");
        assert!(machine.search().find().is_err());
        let libraries = format!("usr/local/cuda/targets/{target}/lib");
        machine.nvrtc(&libraries, "12.6");
        assert!(
            machine
                .find()
                .library(Component::Nvrtc)
                .unwrap()
                .starts_with(machine.path(&libraries))
        );
    }
}

#[cfg(unix)]
#[test]
fn a_symlink_farm_resolves_to_the_real_files() {
    let mut machine = Machine::linux();
    machine
        .nvrtc("store/nvrtc/lib", "12.8")
        .files("farm/lib", "README");
    let real = machine.path("store/nvrtc/lib/libnvrtc.so.12");
    std::os::unix::fs::symlink(&real, machine.path("farm/lib/libnvrtc.so")).unwrap();
    std::os::unix::fs::symlink("nowhere", machine.path("farm/lib/libnvrtc.so.13")).unwrap();
    machine.set("CUDA_PATH", "farm");
    assert_eq!(machine.find().library(Component::Nvrtc).unwrap(), real);
    assert_eq!(machine.release(), "12.8");
}

#[test]
fn windows_installs_of_12_and_13() {
    let mut machine = Machine::new(Os::Windows, "x86_64");
    machine.set("ProgramFiles", "programs");
    for (release, bin, tag, builtins) in
        [("12.8", "bin", 120, 128), ("13.10", "bin/x64", 130, 1310)]
    {
        let root = format!("programs/NVIDIA GPU Computing Toolkit/CUDA/v{release}");
        let names = format!(
            "nvrtc64_{tag}_0.dll nvrtc64_{tag}_0.alt.dll nvrtc-builtins64_{builtins}.dll \
             nvJitLink_{tag}_0.dll nvfatbin_{tag}_0.dll"
        );
        machine
            .files(&format!("{root}/{bin}"), &names)
            .files(&format!("{root}/nvvm/{bin}"), "nvvm64_40_0.dll");
        machine.files(&format!("{root}/lib/x64"), "nvrtc_static.lib");
        let toolkit = machine.find();
        assert_eq!(machine.release(), release);
        assert!(
            toolkit
                .library(Component::Nvrtc)
                .unwrap()
                .ends_with(format!("nvrtc64_{tag}_0.dll"))
        );
        for component in [Component::Nvvm, Component::NvJitLink, Component::NvFatbin] {
            toolkit.library(component).unwrap();
        }
        toolkit.link_file("nvrtc_static.lib").unwrap();
    }
}

#[test]
fn windows_wheels_and_conda() {
    let layouts = [
        "Lib/site-packages/nvidia/cu13/bin/x86_64",
        "Lib/site-packages/nvidia/cuda_nvrtc/bin",
        "Library/bin",
    ];
    for folder in layouts {
        let mut machine = Machine::new(Os::Windows, "x86_64");
        machine.files(
            &format!("env/{folder}"),
            "nvrtc64_130_0.dll nvrtc-builtins64_131.dll",
        );
        machine.set("CONDA_PREFIX", "env");
        assert_eq!(machine.release(), "13.1", "{folder}");
    }
}

#[test]
fn system_libraries_have_names_on_each_system() {
    assert_eq!(
        Component::Driver.system_names(Os::Windows).unwrap(),
        ["nvcuda.dll"]
    );
    assert!(
        Component::Driver
            .system_names(Os::Linux)
            .unwrap()
            .contains(&"/usr/lib/wsl/lib/libcuda.so.1")
    );
    let error = Machine::new(Os::Mac, "aarch64")
        .search()
        .find()
        .unwrap_err();
    assert!(error.to_string().contains("no CUDA for macOS"));
}
