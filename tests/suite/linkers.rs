//! `rtc::nvjitlink` and `rtc::nvfatbin`, which run beside NVRTC in this one binary.

use std::thread;

use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc::nvjitlink::{Linker, NvJitLink};
use rtc::nvrtc::Program;
use rtc::{Error, InputKind};

use crate::support::*;

/// The library or, on a toolkit from before it, `None` once the error has been checked.
pub fn nvjitlink() -> Option<NvJitLink> {
    if since(12, 0) {
        return Some(NvJitLink::new().unwrap());
    }
    fails_with(
        NvJitLink::new(),
        &["has no nvJitLink", "CUDA 12.0", "pip install"],
    );
    None
}

pub fn nvfatbin() -> Option<NvFatbin> {
    if since(12, 4) {
        return Some(NvFatbin::new().unwrap());
    }
    fails_with(
        NvFatbin::new(),
        &["has no nvFatbin", "CUDA 12.4", "pip install"],
    );
    None
}

/// A sample as relocatable code of one kind.
pub fn relocatable(sample: &str, kind: InputKind, arch: u32) -> Vec<u8> {
    let arch = format!("-arch=sm_{arch}");
    let mut options = vec![arch.as_str(), "-rdc=true"];
    if kind == InputKind::LtoIr {
        options.push("-dlto");
    }
    let compiled = thin(sample, &options);
    match kind {
        InputKind::Ptx => compiled.ptx().unwrap().into_bytes(),
        InputKind::LtoIr => compiled.lto_ir().unwrap(),
        _ => compiled.cubin().unwrap(),
    }
}

#[track_caller]
fn assert_has_apply(cubin: &[u8]) {
    assert_eq!(InputKind::detect(cubin), Some(InputKind::Cubin));
    let section = b".text.apply";
    let has_section = cubin.windows(section.len()).any(|name| name == section);
    assert!(has_section, "the cubin has no code for `apply`");
}

#[test]
fn caller_and_callee_link_in_every_form() {
    let Some(library) = nvjitlink() else { return };
    assert_eq!(library.version().unwrap(), nvrtc().version().unwrap());
    for kind in [InputKind::Ptx, InputKind::Cubin, InputKind::LtoIr] {
        let mut options = vec!["-arch=sm_80"];
        if kind == InputKind::LtoIr {
            options.push("-lto");
        }
        let caller = relocatable("caller.cu", kind, 80);
        let callee = relocatable("callee.cu", kind, 80);
        let folder = Folder::new();
        let callee_file = folder.write("callee", callee);

        let mut linker = Linker::new(&library, &options).unwrap();
        linker.add_data(kind, caller, "caller").unwrap();
        linker.add_file(InputKind::Any, callee_file).unwrap();
        // The link must not need a file after it has been added.
        drop(folder);
        let linked = linker.complete().unwrap();
        assert_has_apply(&linked.cubin().unwrap());
        assert_eq!(linked.error_log().unwrap(), "", "{kind}");
    }
}

#[test]
fn lto_gives_ptx_with_the_call_inlined() {
    let Some(library) = nvjitlink() else { return };
    let mut linker = Linker::new(&library, &["-arch=sm_80", "-lto", "-ptx", "-time"]).unwrap();
    for sample in ["caller.cu", "callee.cu"] {
        let ir = relocatable(sample, InputKind::LtoIr, 80);
        linker.add_data(InputKind::LtoIr, ir, sample).unwrap();
    }
    let linked = linker.complete().unwrap();
    let ptx = linked.ptx().unwrap();
    assert_has(&ptx, &[".entry apply"]);
    assert_lacks(&ptx, "call");
    assert!(!linked.info_log().unwrap().is_empty());
    fails_with(linked.cubin(), &["no -ptx"]);
    if since(13, 3) {
        assert!(!linked.lto_ir().unwrap().is_empty());
    } else {
        fails_with(linked.lto_ir(), &["13.3"]);
    }
}

/// Done naively, the refused cubin hangs the next link on any other thread.
#[test]
fn a_failed_add_poisons_the_link() {
    let Some(library) = nvjitlink() else { return };
    let good = relocatable("saxpy.cu", InputKind::Cubin, 80);
    let cubin = relocatable("caller.cu", InputKind::Cubin, 80);
    let other_arch = relocatable("caller.cu", InputKind::Cubin, 90);
    let bad_ptx = b".version 7.0\nnonsense".as_slice();
    let half = &cubin[..cubin.len() / 2];
    for (kind, bytes, problem) in [
        (InputKind::Ptx, bad_ptx, "nvJitLinkAddData"),
        (InputKind::Cubin, half, "cut short"),
        (InputKind::Ptx, &cubin, "given as PTX but is a cubin"),
        (InputKind::Cubin, &other_arch, "nvJitLinkAddData"),
    ] {
        let mut linker = Linker::new(&library, &["-arch=sm_80"]).unwrap();
        linker.add_data(InputKind::Cubin, &good, "good").unwrap();
        fails_with(linker.add_data(kind, bytes, "bad"), &[problem]);
        let late = linker.add_data(InputKind::Cubin, &cubin, "late");
        assert!(matches!(late, Err(Error::Finished)));
        assert!(matches!(linker.complete(), Err(Error::Finished)));
    }
    let next_link = thread::spawn(move || {
        let mut linker = Linker::new(&library, &["-arch=sm_80"]).unwrap();
        linker.add_data(InputKind::Cubin, cubin, "good").unwrap();
    });
    next_link.join().unwrap();
}

#[test]
fn a_link_that_cannot_start_says_why() {
    let Some(library) = nvjitlink() else { return };
    fails_with(
        Linker::new(&library, &[]),
        &["NVJITLINK_ERROR_MISSING_ARCH"],
    );
    fails_with(
        Linker::new(&library, &["-arch=sm_80", "-nonsense"]),
        &["UNRECOGNIZED_OPTION", "-nonsense"],
    );
    fails_with(
        Linker::new(&library, &["-arch=sm_8"]),
        &["`sm_8` is not an arch"],
    );
    let empty = Linker::new(&library, &["-arch=sm_80"]).unwrap();
    fails_with(empty.complete(), &["no input"]);
}

/// Done naively, the second round crashes inside `nvJitLinkCreate`.
#[test]
fn a_link_may_be_completed_on_another_thread() {
    let Some(library) = nvjitlink() else { return };
    let caller = relocatable("caller.cu", InputKind::Ptx, 80);
    let callee = relocatable("callee.cu", InputKind::Ptx, 80);
    for _ in 0..5 {
        let mut first = Linker::new(&library, &["-arch=sm_80"]).unwrap();
        let mut second = Linker::new(&library, &["-arch=sm_80"]).unwrap();
        for input in [&caller, &callee] {
            first.add_data(InputKind::Ptx, input, "input").unwrap();
            second.add_data(InputKind::Ptx, input, "input").unwrap();
        }
        for linker in [first, second] {
            let completing = thread::spawn(|| linker.complete().unwrap());
            let linked = completing.join().unwrap();
            assert_has_apply(&linked.cubin().unwrap());
        }
    }
}

/// Links `caller.cu` for `arch` with a fatbin of `callee.cu`.
fn link_with_fatbin(arch: u32, fatbin: &[u8]) -> rtc::Result<Vec<u8>> {
    let library = NvJitLink::new().unwrap();
    let caller = relocatable("caller.cu", InputKind::Cubin, arch);
    let mut linker = Linker::new(&library, &[&format!("-arch=sm_{arch}")]).unwrap();
    linker.add_data(InputKind::Cubin, caller, "caller").unwrap();
    linker.add_data(InputKind::Fatbin, fatbin, "callee")?;
    linker.complete()?.cubin()
}

#[test]
fn nvfatbin_describes_itself() {
    let Some(library) = nvfatbin() else { return };
    assert_eq!(library.version().unwrap(), nvrtc().version().unwrap());
    assert_eq!(library.error_string(0), "success");
}

#[test]
fn a_fatbin_holds_each_arch_that_was_added() {
    let Some(library) = nvfatbin() else { return };
    let cubin = relocatable("callee.cu", InputKind::Cubin, 80);
    let lto_ir = relocatable("callee.cu", InputKind::LtoIr, 86);
    let ptx = relocatable("callee.cu", InputKind::Ptx, 90);
    let mut fatbin = Fatbin::new(&library, &[]).unwrap();
    fatbin.add_cubin(cubin, "80", "callee").unwrap();
    fatbin.add_lto_ir(lto_ir, "86", "callee", "").unwrap();
    fatbin.add_ptx(ptx, "90", "callee", "").unwrap();
    let finishing = thread::spawn(|| fatbin.finish().unwrap());
    let image = finishing.join().unwrap();

    for arch in [80, 90] {
        let linked = link_with_fatbin(arch, &image).unwrap();
        assert_has_apply(&linked);
    }
    fails_with(
        link_with_fatbin(75, &image),
        &["NVJITLINK_ERROR_INVALID_INPUT", "callee"],
    );
    let cut = &image[..image.len() - 8];
    fails_with(link_with_fatbin(80, cut), &["`callee`", "cut short"]);
}

#[test]
fn a_fatbin_refuses_what_it_cannot_hold() {
    let Some(library) = nvfatbin() else { return };
    let new = || Fatbin::new(&library, &[]).unwrap();
    let cubin = relocatable("callee.cu", InputKind::Cubin, 80);
    let mut poisoned = new();
    fails_with(
        poisoned.add_cubin(&cubin[..cubin.len() / 2], "80", "half"),
        &["`half`", "cut short"],
    );
    assert!(matches!(poisoned.finish(), Err(Error::Finished)));
    fails_with(
        new().add_cubin(&cubin, "90", "other"),
        &["nvFatbinAddCubin"],
    );
    fails_with(new().add_reloc(&cubin), &["host object"]);
    fails_with(new().add_index("no index", "index"), &["nvFatbinAddIndex"]);
    fails_with(new().finish(), &["no image"]);
    fails_with(Fatbin::new(&library, &["-nonsense"]), &["nvFatbinCreate"]);
    if since(13, 3) {
        let program = Program::new(&nvrtc(), "__tile_global__ void k() {}", None, &[]).unwrap();
        let options = ["-enable-tile", "-std=c++20", "-arch=compute_100"];
        let compiled = program.compile(&options).unwrap();
        let tile = compiled.tile_ir().unwrap();
        let mut fatbin = new();
        fatbin.add_tile_ir(tile, "k", "").unwrap();
        let image = fatbin.finish().unwrap();
        assert_eq!(InputKind::detect(&image), Some(InputKind::Fatbin));
    }
}

#[test]
fn a_cubin_cut_anywhere_is_refused() {
    let text = "__device__ int big[1 << 20];\n\
                __global__ void k(int* v) { __shared__ int s[8192]; \
                s[*v] = big[*v]; __syncthreads(); *v = s[1]; }";
    let archs = nvrtc().supported_archs().unwrap();
    let newest = format!("-arch=sm_{}", archs.last().unwrap());
    for options in [
        ["-arch=sm_80", "-rdc=true"],
        [&newest, "-rdc=true"],
        [&newest, "-G"],
    ] {
        let program = Program::new(&nvrtc(), text, None, &[]).unwrap();
        let compiled = program.compile(&options).unwrap();
        let cubin = compiled.cubin().unwrap();
        InputKind::Cubin.check(&cubin, "whole").unwrap();
        for length in 0..cubin.len() {
            let result = InputKind::Cubin.check(&cubin[..length], "cut");
            assert!(result.is_err(), "{length} bytes passed, with {options:?}");
        }
    }
}
