//! The committed bindings are what bindgen makes of the newest toolkit's headers.

// The build scripts' descriptions of their libraries; their `main`s are not called.
#[allow(dead_code)]
#[path = "../../cuda-link-sys/build.rs"]
mod cuda_link;
#[allow(dead_code)]
#[path = "../../nvrtc-sys/build.rs"]
mod nvrtc;
#[allow(dead_code)]
#[path = "../../nvvm-sys/build.rs"]
mod nvvm;

use rtc::loader::Toolkit;

use crate::aliases::{assert_all_have_aliases, assert_generated, functions_in};
use crate::support::{Folder, alone};

/// CUDA 13 dropped these two.
const NVVM_OUTPUT: &str = "nvrtcResult nvrtcGetNVVMSize(nvrtcProgram prog, size_t *size);\n\
                           nvrtcResult nvrtcGetNVVM(nvrtcProgram prog, char *nvvm);";

#[test]
#[ignore = "needs libclang, and the newest toolkit in RTC_TEST_NEWEST_TOOLKIT"]
fn the_committed_bindings_are_current() {
    // libclang's LLVM and PoCL's crash each other in one process.
    alone(|_| (), compare_bindings);
}

fn compare_bindings() {
    let toolkit = Toolkit::at(std::env::var_os("RTC_TEST_NEWEST_TOOLKIT").unwrap()).unwrap();
    let folder = Folder::new();
    for (package, library, extra) in [
        ("nvrtc-sys", nvrtc::NVRTC, NVVM_OUTPUT),
        ("nvvm-sys", nvvm::NVVM, ""),
        ("cuda-link-sys", cuda_link::DRIVER, ""),
        ("cuda-link-sys", cuda_link::NVJITLINK, ""),
        ("cuda-link-sys", cuda_link::NVFATBIN, ""),
    ] {
        let header = toolkit.header(library.header).unwrap();
        let wrapper = folder.write(
            "wrapper.h",
            format!("#include \"{}\"\n{extra}", header.display()),
        );
        let [types, functions] = rtc_build_support::committed_bindings(&library, &wrapper).unwrap();
        assert_generated(
            &format!("{package}/bindings/{}_types.rs", library.stem),
            &types,
        );
        assert_generated(
            &format!("{package}/bindings/{}_functions.rs", library.stem),
            &functions,
        );
        assert_all_have_aliases(&functions_in(&functions, "pub fn "));
    }
}
