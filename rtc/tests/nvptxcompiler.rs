//! nvPTXCompiler, on the release that the build links.

use std::ops::ControlFlow;
use std::thread;

use rtc::nvptxcompiler::{NvPtxCompiler, Program, sys};
use rtc::{Error, InputKind, Linkage, Version};

const PTX: &str = "
.version 7.8
.target sm_80
.address_size 64
.visible .entry seven(.param .u64 out) {
    .reg .b64 %address;
    ld.param.u64 %address, [out];
    st.u32 [%address], 7;
    ret;
}
";

fn library() -> NvPtxCompiler {
    NvPtxCompiler::new().unwrap_or_else(|error| panic!("{error}"))
}

fn since(major: u32, minor: u32) -> bool {
    library().version().unwrap() >= Version::new(major, minor)
}

fn program() -> Program {
    Program::new(&library(), PTX).unwrap()
}

fn cubin(arch: &str) -> Vec<u8> {
    let compiled = program().compile(&[&format!("--gpu-name={arch}")]);
    compiled.unwrap().cubin().unwrap()
}

#[track_caller]
fn assert_unsupported<T: std::fmt::Debug>(result: rtc::Result<T>, part: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::Unsupported { .. }), "{error:?}");
    assert!(error.to_string().contains(part), "{error}");
}

#[test]
fn it_is_either_linked_or_unsupported_with_the_reason() {
    let build = NvPtxCompiler::BUILD_INFO;
    if build.linkage == Linkage::Static {
        assert_eq!(library().version().ok(), build.version);
        // `scripts/test` reads this, to tell whether the tests below can run.
        println!("nvPTXCompiler is linked");
    } else {
        assert_eq!(build.linkage, Linkage::Unavailable);
        assert_unsupported(NvPtxCompiler::new(), build.fallback_reason.unwrap());
        // SAFETY: both pointers are valid for writes.
        let status = unsafe { sys::nvPTXCompilerGetVersion(&mut 0, &mut 0) };
        assert_eq!(status, sys::nvPTXCompileResult::LIBRARY_NOT_FOUND);
    }
}

mod ptx_archive {
    use super::*;

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn ptx_becomes_a_cubin_and_a_log() {
        let compiled = program().compile(&["--gpu-name=sm_86", "-v"]).unwrap();
        let cubin = compiled.cubin().unwrap();
        assert_eq!(InputKind::Any.check(&cubin, "").unwrap(), InputKind::Cubin);
        let log = compiled.info_log().unwrap();
        assert!(log.contains("'seven' for 'sm_86'"), "{log}");
        assert_eq!(compiled.error_log().unwrap(), "");

        let mut size = 0;
        // SAFETY: the handle is live, and the pointer is valid for writes.
        unsafe { sys::nvPTXCompilerGetCompiledProgramSize(compiled.as_raw(), &mut size) };
        assert_eq!(size, cubin.len());
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn a_failure_carries_its_log() {
        let wrong = Program::new(&library(), PTX.replace("ret;", "retire;")).unwrap();
        for (program, option, part) in [
            (wrong, "--gpu-name=sm_80", "line 9"),
            (program(), "--gpu-name=sm_8", "sm_8"),
            (program(), "--no-such-option", "no-such-option"),
        ] {
            let error = program.compile(&[option]).unwrap_err();
            assert!(error.log().contains(part), "{error}");
        }
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn what_is_not_whole_ptx_is_refused() {
        for input in [&b""[..], b"int x;", b".version 7.8\0more", &cubin("sm_80")] {
            let error = Program::new(&library(), input).unwrap_err();
            assert!(matches!(error, Error::InvalidInput { .. }), "{error:?}");
        }
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn a_virtual_arch_gives_no_cubin() {
        let error = program().compile(&["--gpu-name=compute_80"]).unwrap_err();
        assert!(matches!(error, Error::Native { .. }), "{error:?}");
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn a_callback_cancels() {
        let mut program = program();
        let set = program.set_flow_callback(|| ControlFlow::Break(()));
        if since(12, 8) {
            set.unwrap();
            let error = program.compile(&["--gpu-name=sm_80"]).unwrap_err();
            assert!(error.to_string().contains("CANCELLED"), "{error}");
        } else {
            assert_unsupported(set, "CUDA 12.8 and later");
        }
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn it_lists_its_versions_and_archs() {
        let versions = library().supported_versions();
        if since(13, 0) {
            assert!(versions.unwrap().contains(&Version::new(7, 8)));
        } else {
            assert_unsupported(versions, "CUDA 13.0 and later");
        }
        let archs = library().supported_archs();
        if since(13, 1) {
            assert!(archs.unwrap().contains(&80));
        } else {
            assert_unsupported(archs, "CUDA 13.1 and later");
        }
    }

    #[test]
    #[ignore = "needs a build that links nvPTXCompiler's archive"]
    fn programs_move_between_threads_that_compile_at_once() {
        let expected = cubin("sm_80");
        for _ in 0..10 {
            let mut threads = Vec::new();
            for _ in 0..8 {
                let program = program();
                threads.push(thread::spawn(|| program.compile(&["--gpu-name=sm_80"])));
            }
            for thread in threads {
                let compiled = thread.join().unwrap().unwrap();
                assert!(compiled.cubin().unwrap() == expected);
            }
        }
    }
}
