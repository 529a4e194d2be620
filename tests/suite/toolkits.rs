//! Finding and opening the real toolkits.

use rtc::Linkage;
use rtc::loader::{Component, Toolkit};
use rtc::nvrtc::{Nvrtc, Program};
use rtc_compiler::{Compiler, ErrorKind};

use crate::support::*;

#[test]
fn the_toolkit_is_one_release_and_reads_back_from_its_root() {
    let toolkit = toolkit();
    assert_eq!(toolkit.version(), Some(nvrtc().version().unwrap()));
    assert!(
        toolkit.mismatches().is_empty()
            && toolkit.header("nvrtc.h").is_ok()
            && toolkit.libdevice().is_ok()
    );
    let library = toolkit.library(Component::Nvrtc).unwrap();
    for root in [toolkit.root(), library.parent().unwrap()] {
        assert_eq!(
            Toolkit::at(root)
                .unwrap()
                .library(Component::Nvrtc)
                .unwrap(),
            library
        );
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
    alone(
        |command| _ = command.env_remove("CUDA_PATH"),
        || {
            let folder = Folder::new();
            std::os::unix::fs::symlink(
                toolkit().library(Component::Nvrtc).unwrap(),
                folder.path("libnvrtc.so"),
            )
            .unwrap();
            let nvrtc = Nvrtc::open(folder.path("libnvrtc.so")).unwrap();
            let compiled = Program::new(&nvrtc, source("saxpy.cu"), None, &[])
                .unwrap()
                .compile(&[])
                .unwrap();
            assert_has(compiled.ptx().unwrap(), &[".entry saxpy"]);
        },
    );
}

#[test]
fn a_wrong_path_is_an_error_that_says_so() {
    fails_with(Nvrtc::open(input("saxpy.cu")), &["saxpy.cu", "NVRTC"]);
    fails_with(
        Nvrtc::open(toolkit().library(Component::Nvvm).unwrap()),
        &["does not export"],
    );
    let error = fails_with(
        Compiler::builder().toolkit(input("")).build(),
        &["holds no CUDA", "pip install"],
    );
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let ran = run(
        folder
            .command("compile saxpy.cu --arch 80")
            .env("CUDA_HOME", folder.path("typo")),
        1,
    );
    assert_has(ran.stderr, &["CUDA_HOME", "typo", "no such folder"]);
}

pub mod second_toolkit {
    use super::*;

    pub fn other() -> Toolkit {
        let other = Toolkit::at(std::env::var_os("RTC_TEST_SECOND_TOOLKIT").unwrap()).unwrap();
        assert_ne!(other.version(), toolkit().version());
        other
    }

    fn stamp(toolkit: &Toolkit) -> String {
        format!("release {}", toolkit.version().unwrap())
    }

    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn two_toolkits_compile_side_by_side() {
        std::thread::scope(|scope| {
            for (nvrtc, toolkit) in [
                (nvrtc(), toolkit()),
                (Nvrtc::open(other().root()).unwrap(), other()),
            ] {
                scope.spawn(move || {
                    for _ in 0..3 {
                        let compiled = Program::new(&nvrtc, source("saxpy.cu"), None, &[])
                            .unwrap()
                            .compile(&[])
                            .unwrap();
                        assert_has(compiled.ptx().unwrap(), &[&stamp(&toolkit)]);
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
            let output = compiler
                .compile(sample("half_scale.cu").emit(rtc_compiler::Emit::Ptx))
                .unwrap();
            assert_has(output.ptx().unwrap(), &[&stamp(&toolkit)]);
        }
        assert_eq!(folder.entries().len(), 2);
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn nvrtc_without_its_builtins_gets_a_hint() {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        let library = other().library(Component::Nvrtc).unwrap().to_owned();
        std::fs::copy(
            &library,
            folder.write(
                &format!("bare/lib/{}", library.file_name().unwrap().display()),
                "",
            ),
        )
        .unwrap();
        assert_has(
            folder
                .rtc("compile saxpy.cu --arch 80 --toolkit bare", 1)
                .stderr,
            &["builtins library", "reinstall"],
        );
    }
}
