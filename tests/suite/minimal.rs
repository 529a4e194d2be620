//! A small kernel is compiled with `--minimal`, which must change nothing.

use rtc::nvrtc::Program;
use rtc_compiler::Cuda;

use crate::support::*;

#[test]
fn code_that_could_tell_gets_what_bare_nvrtc_gives() {
    let sources = [
        source("saxpy.cu"),
        storing_source(
            "#ifdef cudaStreamNonBlocking\n#define N 1\n#else\n#define N 2\n#endif",
            "N",
        ),
        storing_source(
            "#ifdef __CUDACC_RTC_MINIMAL__\n#define N 1\n#else\n#define N 2\n#endif",
            "N",
        ),
        storing_source("", "tex1Dfetch<int>(*v, 0)"),
        storing_source("", "PATCH_LEVEL"),
        storing_source(
            "#define JOIN(a, b) a##b\n#if JOIN(cu, daStreamNonBlocking)\n#define N 1\n#else\n#define N 2\n#endif",
            "N",
        ),
    ];
    let compiler = uncached();
    for text in sources {
        let program = Program::new(&nvrtc(), &text, Some("k.cu"), &[]).unwrap();
        let bare = program
            .compile(&["-arch=compute_80", "-std=c++17"])
            .unwrap();
        let ours = compiler.compile(Cuda::new("k.cu", &text).arch(PTX_ARCH));
        assert_eq!(ours.unwrap().ptx().unwrap(), bare.ptx().unwrap(), "{text}");
    }
}
