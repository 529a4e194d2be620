//! Finding and opening the real toolkits.

use rtc::Linkage;
use rtc::loader::{Component, Toolkit};
use rtc::nvrtc::{Nvrtc, Program};
use rtc_compiler::{Compiler, Emit, ErrorKind};

use crate::support::*;

fn saxpy_ptx(nvrtc: &Nvrtc) -> String {
    let program = Program::new(nvrtc, source("saxpy.cu"), None, &[]).unwrap();
    let compiled = program.compile(&[]).unwrap();
    compiled.ptx().unwrap()
}

#[test]
fn the_toolkit_is_one_release_and_reads_back_from_its_root() {
    let toolkit = toolkit();
    assert_eq!(toolkit.version(), Some(nvrtc().version().unwrap()));
    let mismatches = toolkit.mismatches();
    assert!(mismatches.is_empty(), "{mismatches:?}");
    toolkit.header("nvrtc.h").unwrap();
    toolkit.libdevice().unwrap();
    let library = toolkit.library(Component::Nvrtc).unwrap();
    for root in [toolkit.root(), library.parent().unwrap()] {
        let read_back = Toolkit::at(root).unwrap();
        assert_eq!(read_back.library(Component::Nvrtc).unwrap(), library);
    }
}

#[test]
fn the_linkage_is_the_one_that_was_asked_for() {
    let build = Nvrtc::BUILD_INFO;
    assert_eq!(nvrtc().linkage(), build.linkage);
    assert_eq!(nvrtc().path().is_some(), build.linkage == Linkage::Load);
    match option_env!("RTC_LINK") {
        Some(mode @ ("static" | "shared" | "load")) => assert_eq!(build.linkage.to_string(), mode),
        _ => assert_eq!(
            build.linkage == Linkage::Static,
            build.fallback_reason.is_none()
        ),
    }
}

#[cfg(unix)]
#[test]
fn nvrtc_opened_through_a_link_finds_its_builtins() {
    let without_cuda_path = |command: &mut std::process::Command| {
        command.env_remove("CUDA_PATH");
    };
    alone(without_cuda_path, || {
        let toolkit = toolkit();
        let library = toolkit.library(Component::Nvrtc).unwrap();
        let folder = Folder::new();
        let link = folder.path("libnvrtc.so");
        std::os::unix::fs::symlink(library, &link).unwrap();
        let nvrtc = Nvrtc::open(link).unwrap();
        assert_has(saxpy_ptx(&nvrtc), &[".entry saxpy"]);
    });
}

#[test]
fn a_wrong_path_is_an_error_that_says_so() {
    fails_with(Nvrtc::open(input("saxpy.cu")), &["saxpy.cu", "NVRTC"]);

    let toolkit = toolkit();
    let other_library = toolkit.library(Component::Nvvm).unwrap();
    fails_with(Nvrtc::open(other_library), &["does not export"]);

    let result = Compiler::builder().toolkit(input("")).build();
    let error = fails_with(result, &["holds no CUDA", "pip install"]);
    assert_eq!(error.kind(), ErrorKind::Unavailable);

    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut command = folder.command("compile saxpy.cu --arch 80");
    command.env("CUDA_HOME", folder.path("typo"));
    let ran = run(&mut command, 1);
    assert_has(ran.stderr, &["CUDA_HOME", "typo", "no such folder"]);
}

pub mod second_toolkit {
    use super::*;

    pub fn other() -> Toolkit {
        let other = Toolkit::at(std::env::var_os("RTC_TEST_SECOND_TOOLKIT").unwrap()).unwrap();
        assert_ne!(other.version(), toolkit().version());
        other
    }

    /// How the comment at the top of PTX names the toolkit that made it.
    fn release_comment(toolkit: &Toolkit) -> String {
        format!("release {}", toolkit.version().unwrap())
    }

    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn two_toolkits_compile_side_by_side() {
        let first = nvrtc();
        let second = Nvrtc::open(other().root()).unwrap();
        std::thread::scope(|scope| {
            for (nvrtc, toolkit) in [(first, toolkit()), (second, other())] {
                scope.spawn(move || {
                    for _ in 0..3 {
                        assert_has(saxpy_ptx(&nvrtc), &[&release_comment(&toolkit)]);
                    }
                });
            }
        });
    }

    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn two_toolkits_share_a_cache_but_no_entry() {
        let folder = Folder::new();
        for toolkit in [toolkit(), other()] {
            let compiler = with_workers()
                .toolkit(toolkit.root())
                .cache_dir(folder.path("cache"))
                .build()
                .unwrap();
            let request = sample("half_scale.cu").emit(Emit::Ptx);
            let output = compiler.compile(request).unwrap();
            assert_has(output.ptx().unwrap(), &[&release_comment(&toolkit)]);
        }
        assert_eq!(folder.entries().len(), 2);
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn nvrtc_without_its_builtins_gets_a_hint() {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        let toolkit = other();
        let library = toolkit.library(Component::Nvrtc).unwrap();
        let lib = folder.path("bare/lib");
        std::fs::create_dir_all(&lib).unwrap();
        std::fs::copy(library, lib.join(library.file_name().unwrap())).unwrap();
        let ran = folder.rtc("compile saxpy.cu --arch 80 --toolkit bare", 1);
        assert_has(ran.stderr, &["builtins library", "reinstall"]);
    }
}
