//! What this project is measured against.

use std::ffi::CString;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, ptr};

use cudarc::nvrtc::{result, sys as cudarc_sys};
use rtc::Version;
use rtc::loader::{Component, Toolkit};
use rtc::nvrtc::{Nvrtc, sys};

use crate::{ARCH, cores};

/// cudarc finds NVRTC by name, so start again with a library path that leads to our toolkit's.
/// NVIDIA's own cache is turned off, so that no run profits from an earlier one.
pub fn rerun_with_our_toolkit() -> Option<i32> {
    const READY: &str = "RTC_BENCH_READY";
    if env::var_os(READY).is_some() {
        return None;
    }
    let toolkit = toolkit();
    let folder = tempfile::tempdir().unwrap();
    let nvrtc = toolkit.library(Component::Nvrtc).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(nvrtc, folder.path().join("libnvrtc.so")).unwrap();
    let library_path = env::join_paths([folder.path(), nvrtc.parent().unwrap()]).unwrap();
    let status = Command::new(env::current_exe().unwrap())
        .args(env::args_os().skip(1))
        .env(READY, "1")
        .env("CUDA_CACHE_DISABLE", "1")
        .env("LD_LIBRARY_PATH", library_path)
        .status()
        .unwrap();
    Some(status.code().unwrap_or(1))
}

fn toolkit() -> Toolkit {
    let compiler = rtc_compiler::Compiler::new().unwrap();
    compiler.toolkit().unwrap().clone()
}

pub static RELEASE: LazyLock<Version> = LazyLock::new(|| Nvrtc::new().unwrap().version().unwrap());

/// What a user of bare NVRTC has to pass, and what makes it faster with the same machine code.
static OPTIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut options = vec![
        format!("-arch={ARCH}"),
        "-std=c++17".to_owned(),
        "-w".to_owned(),
    ];
    // Otherwise NVRTC initialises the driver, for a cache that is turned off.
    if *RELEASE >= Version::new(12, 9) {
        options.push("-no-cache".to_owned());
    }
    if !are_plain() {
        options.push("-D_CCCL_META_UNROLL_LIMIT=10".to_owned());
    }
    for folder in toolkit().include_dirs() {
        options.push(format!("-I{}", folder.display()));
    }
    options
});

/// Whether the peers go without the two options that NVRTC's own manual does not list.
fn are_plain() -> bool {
    env::var_os("RTC_BENCH_PLAIN_PEERS").is_some()
}

/// The best options for `source`.
pub fn options_for(source: &str) -> Vec<String> {
    let mut options = OPTIONS.clone();
    // These libraries need the runtime's declarations, which the option leaves out.
    let needs_runtime = ["<cub/", "<cute/", "<cutlass/"]
        .iter()
        .any(|folder| source.contains(folder));
    if *RELEASE >= Version::new(12, 4) && !needs_runtime {
        options.push("--minimal".to_owned());
    }
    options
}

/// For a peer that has every core to itself. NVRTC's own `--split-compile` would change the machine code.
pub fn threads_for_ptxas() -> Option<String> {
    if are_plain() || *RELEASE < Version::new(12, 8) {
        return None;
    }
    Some(format!("-Xptxas=--split-compile={}", cores()))
}

/// Says so if `case` cannot run.
pub fn has_nvcc(case: &str) -> bool {
    let variable = gpu_rtc_tests::nvcc::VARIABLE;
    let is_set = env::var_os(variable).is_some();
    if !is_set {
        println!("{case} was not run: it needs nvcc's path in {variable}");
    }
    is_set
}

/// A cubin through cudarc. Its safe layer gives only PTX, so this uses the one beneath.
pub fn cudarc(source: &str, expressions: &[String], further_options: &[String]) -> Vec<u8> {
    let mut options = options_for(source);
    options.extend_from_slice(further_options);
    cudarc_with(source, expressions, &options)
}

/// The same, with no options but these.
pub fn cudarc_with(source: &str, expressions: &[String], options: &[String]) -> Vec<u8> {
    let source = CString::new(source).unwrap();
    let expressions: Vec<_> = expressions
        .iter()
        .map(|text| CString::new(text.as_str()).unwrap())
        .collect();
    let program = result::create_program(&source, Some(c"k.cu")).unwrap();
    // SAFETY: the program is live until the end, and the buffer has the size that NVRTC asked for.
    unsafe {
        for text in &expressions {
            cudarc_sys::nvrtcAddNameExpression(program, text.as_ptr())
                .result()
                .unwrap();
        }
        if result::compile_program(program, options).is_err() {
            let log = result::get_program_log(program).unwrap();
            let bytes = Vec::from_iter(log.into_iter().map(|each| each.to_ne_bytes()[0]));
            panic!("bare NVRTC failed:\n{}", String::from_utf8_lossy(&bytes));
        }
        let mut size = 0;
        cudarc_sys::nvrtcGetCUBINSize(program, &mut size)
            .result()
            .unwrap();
        let mut cubin = vec![0u8; size];
        cudarc_sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast())
            .result()
            .unwrap();
        result::destroy_program(program).unwrap();
        cubin
    }
}

/// A cubin through the C calls of `nvrtc-sys`.
pub fn bare(source: &str) -> Vec<u8> {
    let options: Vec<_> = options_for(source)
        .into_iter()
        .map(|option| CString::new(option).unwrap())
        .collect();
    let source = CString::new(source).unwrap();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let mut program = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the strings end in NUL, the program is live until the end, and the buffer has its size.
    unsafe {
        let status = sys::nvrtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"k.cu".as_ptr(),
            0,
            ptr::null(),
            ptr::null(),
        );
        assert_eq!(status, sys::nvrtcResult::NVRTC_SUCCESS);
        let status = sys::nvrtcCompileProgram(program, pointers.len() as i32, pointers.as_ptr());
        assert_eq!(status, sys::nvrtcResult::NVRTC_SUCCESS);
        sys::nvrtcGetCUBINSize(program, &mut size);
        let mut cubin = vec![0u8; size];
        sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast());
        sys::nvrtcDestroyProgram(&mut program);
        cubin
    }
}
