//! `rtc::nvrtc`.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use rtc::nvrtc::{Header, InstallOptions, PchStatus, Program, sys};
use rtc::{Error, InputKind};

use crate::support::*;

fn program(source: impl AsRef<[u8]>) -> Program {
    Program::new(&nvrtc(), source, Some("k.cu"), &[]).unwrap()
}

#[track_caller]
fn unsupported<T: std::fmt::Debug>(result: rtc::Result<T>, available: &str) {
    let error = fails_with(result, &[available]);
    assert!(matches!(error, Error::Unsupported { .. }), "{error:?}");
}

#[test]
fn the_library_describes_itself() {
    assert!(since(11, 8));
    let archs = nvrtc().supported_archs().unwrap();
    assert!(archs.contains(&80), "{archs:?}");
    assert_eq!(nvrtc().error_string(6), "NVRTC_ERROR_COMPILATION");
    assert_has(nvrtc().error_string(9999).to_lowercase(), &["unknown"]);
    let mut major = 0;
    let mut minor = 0;
    // SAFETY: both pointers are valid for writes.
    let status = unsafe { sys::nvrtcVersion(&mut major, &mut minor) };
    assert_eq!(status, sys::nvrtcResult::NVRTC_SUCCESS);
    assert_eq!(
        format!("{major}.{minor}"),
        nvrtc().version().unwrap().to_string()
    );
}

#[test]
fn a_real_arch_gives_ptx_and_a_cubin() {
    let compiled = thin("saxpy.cu", &["-arch=sm_80"]);
    let ptx = compiled.ptx().unwrap();
    assert_has(&ptx, &[".target sm_80", ".entry saxpy"]);
    assert_lacks(&ptx, "\0");
    let cubin = compiled.cubin().unwrap();
    assert!(cubin.starts_with(b"\x7fELF"));
    assert_eq!(compiled.log().unwrap(), "");
}

#[test]
fn an_empty_output_says_why() {
    let virtual_arch = thin("saxpy.cu", &["-arch=compute_80"]);
    let error = fails_with(virtual_arch.cubin(), &["sm_XY"]);
    assert!(matches!(error, Error::EmptyOutput { .. }));
    let lto = thin("saxpy.cu", &["-arch=compute_80", "-dlto"]);
    fails_with(lto.ptx(), &["-dlto"]);
}

#[test]
fn each_kind_of_ir_is_there_or_says_which_release_has_it() {
    let lto = thin("saxpy.cu", &["-arch=compute_80", "-dlto"]);
    let plain = thin("saxpy.cu", &[]);
    if since(12, 0) {
        let lto_ir = lto.lto_ir().unwrap();
        assert_eq!(InputKind::detect(&lto_ir), Some(InputKind::LtoIr));
        let optix_ir = thin("saxpy.cu", &["-optix-ir"]).optix_ir().unwrap();
        assert!(optix_ir.len() > 100);
        fails_with(plain.optix_ir(), &["-optix-ir"]);
    } else {
        unsupported(lto.lto_ir(), "12.0");
        unsupported(plain.optix_ir(), "12.0");
    }
    if since(13, 0) {
        unsupported(lto.nvvm(), "11 and 12");
    } else {
        let nvvm = lto.nvvm().unwrap();
        assert_eq!(InputKind::detect(&nvvm), Some(InputKind::LtoIr));
    }
    if since(13, 3) {
        let compiled = program("__tile_global__ void k() {}")
            .compile(&["-enable-tile", "-std=c++20", "-arch=compute_100"])
            .unwrap();
        assert!(!compiled.tile_ir().unwrap().is_empty());
    }
    if since(13, 2) {
        fails_with(plain.tile_ir(), &["-enable-tile"]);
    } else {
        unsupported(plain.tile_ir(), "13.2");
    }
}

#[test]
fn headers_and_name_expressions() {
    let text = source("templates.cu");
    let headers = [Header::new("geo/all.cuh", &text)];
    let mut program = Program::new(&nvrtc(), "#include <geo/all.cuh>", None, &headers).unwrap();
    program.add_name_expression("geo::scale<float, 3>").unwrap();
    program.add_name_expression("&geo::gravity").unwrap();
    let compiling = thread::spawn(move || program.compile(&[]).unwrap());
    let compiled = compiling.join().unwrap();

    let kernel = compiled.lowered_name("geo::scale<float, 3>").unwrap();
    assert_eq!(kernel, "_ZN3geo5scaleIfLi3EEEvPT_");
    let variable = compiled.lowered_name("&geo::gravity").unwrap();
    assert_eq!(variable, "_ZN3geo7gravityE");
    fails_with(compiled.lowered_name("other"), &["`other` was not added"]);
}

#[test]
fn the_log_is_kept_on_success_and_on_failure() {
    let warns = program("__global__ void k() { int unused; }");
    let compiled = warns.compile(&[]).unwrap();
    assert_has(compiled.log().unwrap(), &["k.cu(1): warning"]);

    let fails = program(source("warning_and_error.cu"));
    let error = fails_with(fails.compile(&[]), &["nvrtcCompileProgram", "\"missing\""]);
    assert_eq!(error.code(), Some(6));
    assert_lacks(error.log(), "\0");

    let result = program("").compile(&["--nonsense"]);
    fails_with(result, &["NVRTC_ERROR_INVALID_OPTION", "--nonsense"]);
}

#[test]
fn a_log_in_latin_1_is_read() {
    let folder = Folder::new();
    folder.write("h.h", b"#error caf\xe9\n");
    let include = format!("-I{}", folder.root().display());
    let error = program("#include <h.h>").compile(&[&include]).unwrap_err();
    assert_eq!(error.code(), Some(6));
    assert_has(error.log(), &["#error directive: café"]);
}

#[test]
fn text_that_would_be_cut_short_is_refused() {
    let nvrtc = nvrtc();
    fails_with(
        Program::new(&nvrtc, "a\0b", None, &[]),
        &["the source", "NUL at byte 1"],
    );
    fails_with(Program::new(&nvrtc, "", Some("a\0"), &[]), &["name", "NUL"]);
    fails_with(
        Program::new(&nvrtc, "", None, &[Header::new("h", "\0")]),
        &["`h`", "NUL"],
    );
    fails_with(program("").compile(&["-w\0"]), &["option", "NUL"]);
    fails_with(program("").add_name_expression("\0"), &["NUL"]);
    let latin1 = fs::read(input("latin1.cu")).unwrap();
    fails_with(Program::new(&nvrtc, latin1, None, &[]), &["0xFF"]);
    let utf16 = fs::read(input("utf16.cu")).unwrap();
    fails_with(Program::new(&nvrtc, utf16, None, &[]), &["UTF-16"]);
}

#[test]
fn deep_nesting_does_not_overflow_a_small_stack() {
    let sum = vec!["v[1]"; 5000].join("+");
    let nested = format!("{}{sum}{}", "(".repeat(1000), ")".repeat(1000));
    let text = storing_source("", nested);
    let compiling = thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(move || program(text).compile(&[]).unwrap())
        .unwrap();
    let compiled = compiling.join().unwrap();
    assert_has(compiled.ptx().unwrap(), &[".entry k"]);
}

/// A program with this flow callback or, on a toolkit from before flow callbacks, `None` once the
/// error has been checked.
fn with_flow_callback(
    callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static,
) -> Option<Program> {
    let mut program = program(source("saxpy.cu"));
    let result = program.set_flow_callback(callback);
    if !since(12, 8) {
        unsupported(result, "12.8");
        return None;
    }
    result.unwrap();
    Some(program)
}

#[test]
fn the_flow_callback_is_called_and_then_dropped() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let count = move || {
        counter.fetch_add(1, Ordering::SeqCst);
        ControlFlow::Continue(())
    };
    let Some(program) = with_flow_callback(count) else {
        return;
    };
    let compiled = program.compile(&[]).unwrap();
    drop(compiled);
    assert!(calls.load(Ordering::SeqCst) > 0);
    assert_eq!(Arc::strong_count(&calls), 1);
}

#[test]
fn the_flow_callback_cannot_resize_the_heap() {
    let (sender, results) = mpsc::channel();
    let resize = move || {
        sender.send(nvrtc().set_pch_heap_size(1 << 20)).unwrap();
        ControlFlow::Continue(())
    };
    let Some(program) = with_flow_callback(resize) else {
        return;
    };
    program.compile(&[]).unwrap();

    let results: Vec<_> = results.try_iter().collect();
    assert!(!results.is_empty(), "the callback was never called");
    for result in results {
        fails_with(result, &["must not call"]);
    }
}

#[test]
fn the_flow_callback_cancels_and_its_panic_does_not_cross_c() {
    let Some(cancelling) = with_flow_callback(|| ControlFlow::Break(())) else {
        return;
    };
    fails_with(cancelling.compile(&[]), &["CANCELLED"]);

    let panicking = with_flow_callback(|| resume_unwind(Box::new("mine"))).unwrap();
    let payload = catch_unwind(AssertUnwindSafe(|| panicking.compile(&[]))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"mine"));
}

#[test]
fn a_precompiled_header_is_made_and_its_heap_sized() {
    alone(|_| (), size_the_heap_and_precompile);
}

fn size_the_heap_and_precompile() {
    let plain = thin("saxpy.cu", &[]);
    if !since(12, 8) {
        unsupported(nvrtc().pch_heap_size(), "12.8");
        unsupported(plain.pch_create_status(), "12.8");
        return;
    }
    assert_eq!(plain.pch_create_status().unwrap(), PchStatus::NotAttempted);
    fails_with(plain.pch_heap_size_required(), &["no precompiled header"]);
    drop(plain);

    let folder = Folder::new();
    let pch = folder.path("h.pch");
    let mut options = Vec::new();
    for include_dir in toolkit().include_dirs() {
        options.push(format!("-I{}", include_dir.display()));
    }
    options.push(format!("--create-pch={}", pch.display()));
    let options: Vec<_> = options.iter().map(String::as_str).collect();

    nvrtc().set_pch_heap_size(1 << 20).unwrap();
    let starved = thin("half_scale.cu", &options);
    assert_eq!(
        starved.pch_create_status().unwrap(),
        PchStatus::HeapExhausted
    );

    let needed = starved.pch_heap_size_required().unwrap();
    nvrtc().set_pch_heap_size(needed).unwrap();
    assert!(nvrtc().pch_heap_size().unwrap() >= needed);
    let with_room = thin("half_scale.cu", &options);
    assert_eq!(with_room.pch_create_status().unwrap(), PchStatus::Created);
    assert!(pch.exists());
}

#[test]
fn bundled_headers_never_take_a_users_folder_with_them() {
    let nvrtc = nvrtc();
    let folder = Folder::new();
    let precious = folder.write("mine/thesis.txt", "years of work");
    folder.write("mine/.nvrtc_notes", "");
    let mine = folder.path("mine");
    let force = InstallOptions::default().force_overwrite();
    fails_with(
        nvrtc.install_bundled_headers(&mine, force),
        &["would delete"],
    );
    fails_with(nvrtc.remove_bundled_headers(&mine), &["would delete"]);
    assert!(precious.exists());
}

#[test]
fn bundled_headers_are_installed_and_removed() {
    let nvrtc = nvrtc();
    if !since(13, 3) {
        unsupported(nvrtc.bundled_headers(), "13.3");
        return;
    }
    let bundle = nvrtc.bundled_headers().unwrap().unwrap();
    assert_eq!(bundle.version, nvrtc.version().unwrap());

    let folder = Folder::new();
    let target = folder.path("new");
    for options in [
        InstallOptions::default().no_wait(),
        InstallOptions::default(),
    ] {
        nvrtc.install_bundled_headers(&target, options).unwrap();
    }
    assert!(target.join("cuda_fp16.h").exists());
    nvrtc.remove_bundled_headers(&target).unwrap();
    assert!(!target.join("cuda_fp16.h").exists());
}
