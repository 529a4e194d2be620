//! What this project is measured against.

use std::ffi::CString;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, ptr, thread};

use cudarc::nvrtc::{result, sys as cudarc_sys};
use rtc::loader::{Component, Toolkit};
use rtc::nvrtc::sys;

use crate::ARCH;

/// cudarc finds NVRTC by name, so start again with a library path that leads to our toolkit's.
/// NVIDIA's own cache is turned off, so that no run profits from an earlier one.
pub fn rerun_with_our_toolkit() -> Option<i32> {
    const READY: &str = "RTC_BENCH_READY";
    if env::var_os(READY).is_some() {
        return None;
    }
    let (toolkit, folder) = (toolkit(), tempfile::tempdir().unwrap());
    let nvrtc = toolkit.library(Component::Nvrtc).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(nvrtc, folder.path().join("libnvrtc.so")).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(env::args_os().skip(1))
        .env(READY, "1")
        .env("CUDA_CACHE_DISABLE", "1");
    command.env(
        "LD_LIBRARY_PATH",
        env::join_paths([folder.path(), nvrtc.parent().unwrap()]).unwrap(),
    );
    Some(command.status().unwrap().code().unwrap_or(1))
}

fn toolkit() -> Toolkit {
    rtc_compiler::Compiler::new()
        .unwrap()
        .toolkit()
        .unwrap()
        .clone()
}

/// What a user of bare NVRTC has to pass to get what we give by default.
pub static OPTIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let folders = toolkit()
        .include_dirs()
        .iter()
        .map(|folder| format!("-I{}", folder.display()))
        .collect();
    [
        vec![format!("-arch={ARCH}"), "-std=c++17".to_owned()],
        folders,
    ]
    .concat()
});

/// A cubin through cudarc. Its safe layer gives only PTX, so this uses the one beneath.
pub fn cudarc(source: &str, expression: Option<&str>, define: Option<String>) -> Vec<u8> {
    let (source, expression) = (
        CString::new(source).unwrap(),
        expression.map(|text| CString::new(text).unwrap()),
    );
    let program = result::create_program(&source, Some(c"k.cu")).unwrap();
    let options: Vec<_> = OPTIONS.iter().cloned().chain(define).collect();
    // SAFETY: the program is live until the end, and the buffer has the size that NVRTC asked for.
    unsafe {
        expression.iter().for_each(|text| {
            cudarc_sys::nvrtcAddNameExpression(program, text.as_ptr())
                .result()
                .unwrap()
        });
        result::compile_program(program, &options).unwrap();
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
    let source = CString::new(source).unwrap();
    let options: Vec<_> = OPTIONS
        .iter()
        .map(|option| CString::new(&**option).unwrap())
        .collect();
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let (mut program, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the strings end in NUL, the program is live until the end, and the buffer has its size.
    unsafe {
        assert_eq!(
            sys::nvrtcCreateProgram(
                &mut program,
                source.as_ptr(),
                c"k.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null()
            )
            .0,
            0
        );
        assert_eq!(
            sys::nvrtcCompileProgram(program, options.len() as i32, options.as_ptr()).0,
            0
        );
        sys::nvrtcGetCUBINSize(program, &mut size);
        let mut cubin = vec![0u8; size];
        sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast());
        sys::nvrtcDestroyProgram(&mut program);
        cubin
    }
}

/// The results of `compile` for each number below `count`, made on `threads` threads.
pub fn on_threads(
    threads: usize,
    count: usize,
    compile: impl Fn(usize) -> Vec<u8> + Sync,
) -> Vec<(usize, Vec<u8>)> {
    let next = AtomicUsize::new(0);
    let numbers = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < count)
    };
    thread::scope(|scope| {
        let work = || {
            numbers()
                .map(|number| (number, compile(number)))
                .collect::<Vec<_>>()
        };
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        running
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    })
}
