//! `rtc::nvrtc`.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rtc::Error;
use rtc::nvrtc::{Header, InstallOptions, PchStatus, Program, sys};

use crate::support::*;

fn program(source: impl AsRef<[u8]>) -> Program {
    Program::new(&nvrtc(), source, Some("k.cu"), &[]).unwrap()
}

#[track_caller]
fn unsupported<T: std::fmt::Debug>(result: rtc::Result<T>, available: &str) {
    assert!(matches!(
        fails_with(result, &[available]),
        Error::Unsupported { .. }
    ));
}

#[test]
fn the_library_describes_itself() {
    assert!(since(11, 8) && nvrtc().supported_archs().unwrap().contains(&80));
    assert_eq!(nvrtc().error_string(6), "NVRTC_ERROR_COMPILATION");
    assert_has(nvrtc().error_string(9999).to_lowercase(), &["unknown"]);
    let (mut major, mut minor) = (0, 0);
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
    assert_has(compiled.ptx().unwrap(), &[".target sm_80", ".entry saxpy"]);
    assert!(
        !compiled.ptx().unwrap().contains('\0')
            && compiled.cubin().unwrap().starts_with(b"\x7fELF")
    );
    assert_eq!(compiled.log().unwrap(), "");
}

#[test]
fn an_empty_output_says_why() {
    let error = fails_with(thin("saxpy.cu", &["-arch=compute_80"]).cubin(), &["sm_XY"]);
    assert!(matches!(error, Error::EmptyOutput { .. }));
    fails_with(
        thin("saxpy.cu", &["-arch=compute_80", "-dlto"]).ptx(),
        &["-dlto"],
    );
}

#[test]
fn each_kind_of_ir_is_there_or_says_which_release_has_it() {
    let (lto, plain) = (
        thin("saxpy.cu", &["-arch=compute_80", "-dlto"]),
        thin("saxpy.cu", &[]),
    );
    let is_lto_ir = |bytes: Vec<u8>| rtc::InputKind::detect(&bytes) == Some(rtc::InputKind::LtoIr);
    if since(12, 0) {
        assert!(is_lto_ir(lto.lto_ir().unwrap()));
        assert!(thin("saxpy.cu", &["-optix-ir"]).optix_ir().unwrap().len() > 100);
        fails_with(plain.optix_ir(), &["-optix-ir"]);
    } else {
        unsupported(lto.lto_ir(), "12.0");
        unsupported(plain.optix_ir(), "12.0");
    }
    if since(13, 0) {
        unsupported(lto.nvvm(), "11 and 12")
    } else {
        assert!(is_lto_ir(lto.nvvm().unwrap()))
    }
    if since(13, 3) {
        let compiled = program("__tile_global__ void k() {}")
            .compile(&["-enable-tile", "-std=c++20", "-arch=compute_100"])
            .unwrap();
        assert!(!compiled.tile_ir().unwrap().is_empty());
    }
    if since(13, 2) {
        _ = fails_with(plain.tile_ir(), &["-enable-tile"])
    } else {
        unsupported(plain.tile_ir(), "13.2")
    }
}

#[test]
fn headers_and_name_expressions() {
    let text = source("templates.cu");
    let mut program = Program::new(
        &nvrtc(),
        "#include <geo/all.cuh>",
        None,
        &[Header::new("geo/all.cuh", &text)],
    )
    .unwrap();
    program.add_name_expression("geo::scale<float, 3>").unwrap();
    program.add_name_expression("&geo::gravity").unwrap();
    let compiled = std::thread::spawn(move || program.compile(&[]))
        .join()
        .unwrap()
        .unwrap();
    assert_eq!(
        compiled.lowered_name("geo::scale<float, 3>").unwrap(),
        "_ZN3geo5scaleIfLi3EEEvPT_"
    );
    assert_eq!(
        compiled.lowered_name("&geo::gravity").unwrap(),
        "_ZN3geo7gravityE"
    );
    fails_with(compiled.lowered_name("other"), &["`other` was not added"]);
}

#[test]
fn the_log_is_kept_on_success_and_on_failure() {
    assert_has(
        program("__global__ void k() { int unused; }")
            .compile(&[])
            .unwrap()
            .log()
            .unwrap(),
        &["k.cu(1): warning"],
    );
    let error = fails_with(
        program(source("warning_and_error.cu")).compile(&[]),
        &["nvrtcCompileProgram", "\"missing\""],
    );
    assert!(error.code() == Some(6) && !error.log().contains('\0'));
    fails_with(
        program("").compile(&["--nonsense"]),
        &["NVRTC_ERROR_INVALID_OPTION", "--nonsense"],
    );
}

#[test]
fn a_log_in_latin_1_is_read() {
    let folder = Folder::new();
    folder.write("h.h", b"#error caf\xe9\n");
    let error = program("#include <h.h>")
        .compile(&[&format!("-I{}", folder.root().display())])
        .unwrap_err();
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
    fails_with(
        Program::new(
            &nvrtc,
            std::fs::read(input("latin1.cu")).unwrap(),
            None,
            &[],
        ),
        &["0xFF"],
    );
    fails_with(
        Program::new(&nvrtc, std::fs::read(input("utf16.cu")).unwrap(), None, &[]),
        &["UTF-16"],
    );
}

#[test]
fn deep_nesting_does_not_overflow_a_small_stack() {
    let sum = vec!["v[1]"; 5000].join("+");
    let text = storing_source("", format!("{}{sum}{}", "(".repeat(1000), ")".repeat(1000)));
    let thread = std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(move || program(text).compile(&[]));
    assert_has(
        thread.unwrap().join().unwrap().unwrap().ptx().unwrap(),
        &[".entry k"],
    );
}

#[test]
fn the_flow_callback_cancels_and_its_panic_does_not_cross_c() {
    let with = |callback: Box<dyn Fn() -> ControlFlow<()> + Send + Sync>| {
        let mut program = program(source("saxpy.cu"));
        program.set_flow_callback(callback).map(|()| program)
    };
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let counting = with(Box::new(move || {
        ControlFlow::Continue(_ = counter.fetch_add(1, Ordering::SeqCst))
    }));
    if !since(12, 8) {
        return unsupported(counting, "12.8");
    }
    drop(counting.unwrap().compile(&[]).unwrap());
    assert!(calls.load(Ordering::SeqCst) > 0 && Arc::strong_count(&calls) == 1);
    fails_with(
        with(Box::new(|| ControlFlow::Break(())))
            .unwrap()
            .compile(&[]),
        &["CANCELLED"],
    );
    let reenters = || {
        ControlFlow::Continue(
            _ = fails_with(nvrtc().set_pch_heap_size(1 << 20), &["must not call"]),
        )
    };
    with(Box::new(reenters)).unwrap().compile(&[]).unwrap();
    let panicking = with(Box::new(|| std::panic::resume_unwind(Box::new("mine")))).unwrap();
    assert_eq!(
        catch_unwind(AssertUnwindSafe(|| panicking.compile(&[])))
            .unwrap_err()
            .downcast_ref(),
        Some(&"mine")
    );
}

#[test]
fn a_precompiled_header_is_made_and_its_heap_sized() {
    alone(
        |_| (),
        || {
            if !since(12, 8) {
                unsupported(nvrtc().pch_heap_size(), "12.8");
                return unsupported(thin("saxpy.cu", &[]).pch_create_status(), "12.8");
            }
            assert_eq!(
                thin("saxpy.cu", &[]).pch_create_status().unwrap(),
                PchStatus::NotAttempted
            );
            fails_with(
                thin("saxpy.cu", &[]).pch_heap_size_required(),
                &["no precompiled header"],
            );
            let folder = Folder::new();
            let mut options: Vec<_> = toolkit()
                .include_dirs()
                .iter()
                .map(|folder| format!("-I{}", folder.display()))
                .collect();
            options.push(format!("--create-pch={}", folder.path("h.pch").display()));
            let compile = || {
                thin(
                    "half_scale.cu",
                    &options.iter().map(String::as_str).collect::<Vec<_>>(),
                )
            };
            nvrtc().set_pch_heap_size(1 << 20).unwrap();
            let starved = compile();
            assert_eq!(
                starved.pch_create_status().unwrap(),
                PchStatus::HeapExhausted
            );
            let needed = starved.pch_heap_size_required().unwrap();
            nvrtc().set_pch_heap_size(needed).unwrap();
            assert!(nvrtc().pch_heap_size().unwrap() >= needed);
            assert!(
                compile().pch_create_status().unwrap() == PchStatus::Created
                    && folder.path("h.pch").exists()
            );
        },
    );
}

#[test]
fn bundled_headers_never_take_a_users_folder_with_them() {
    let (nvrtc, folder) = (nvrtc(), Folder::new());
    let precious = folder.write("mine/thesis.txt", "years of work");
    folder.write("mine/.nvrtc_notes", "");
    let force = InstallOptions::default().force_overwrite();
    fails_with(
        nvrtc.install_bundled_headers(folder.path("mine"), force),
        &["would delete"],
    );
    fails_with(
        nvrtc.remove_bundled_headers(folder.path("mine")),
        &["would delete"],
    );
    assert!(precious.exists());
    if !since(13, 3) {
        return unsupported(nvrtc.bundled_headers(), "13.3");
    }
    assert_eq!(
        nvrtc.bundled_headers().unwrap().unwrap().version,
        nvrtc.version().unwrap()
    );
    nvrtc
        .install_bundled_headers(folder.path("new"), InstallOptions::default().no_wait())
        .unwrap();
    nvrtc
        .install_bundled_headers(folder.path("new"), InstallOptions::default())
        .unwrap();
    assert!(folder.path("new/cuda_fp16.h").exists());
    nvrtc.remove_bundled_headers(folder.path("new")).unwrap();
    assert!(!folder.path("new/cuda_fp16.h").exists());
}
