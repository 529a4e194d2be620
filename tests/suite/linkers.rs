//! `rtc::nvjitlink` and `rtc::nvfatbin`, which run beside NVRTC in this one binary.

use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc::nvjitlink::{Linker, NvJitLink};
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
    match kind {
        InputKind::Ptx => thin(sample, &[&arch, "-rdc=true"])
            .ptx()
            .unwrap()
            .into_bytes(),
        InputKind::LtoIr => thin(sample, &[&arch, "-rdc=true", "-dlto"])
            .lto_ir()
            .unwrap(),
        _ => thin(sample, &[&arch, "-rdc=true"]).cubin().unwrap(),
    }
}

fn has_apply(cubin: &[u8]) -> bool {
    InputKind::detect(cubin) == Some(InputKind::Cubin)
        && cubin.windows(11).any(|name| name == b".text.apply")
}

#[test]
fn caller_and_callee_link_in_every_form() {
    let Some(library) = nvjitlink() else { return };
    assert_eq!(library.version().unwrap(), nvrtc().version().unwrap());
    for kind in [InputKind::Ptx, InputKind::Cubin, InputKind::LtoIr] {
        let options: &[_] = if kind == InputKind::LtoIr {
            &["-arch=sm_80", "-lto"]
        } else {
            &["-arch=sm_80"]
        };
        let mut linker = Linker::new(&library, options).unwrap();
        linker
            .add_data(kind, relocatable("caller.cu", kind, 80), "caller")
            .unwrap();
        linker
            .add_file(
                InputKind::Any,
                Folder::new().write("callee", relocatable("callee.cu", kind, 80)),
            )
            .unwrap();
        let linked = linker.complete().unwrap();
        assert!(
            has_apply(&linked.cubin().unwrap()) && linked.error_log().unwrap().is_empty(),
            "{kind}"
        );
    }
}

#[test]
fn lto_gives_ptx_with_the_call_inlined() {
    let Some(library) = nvjitlink() else { return };
    let mut linker = Linker::new(&library, &["-arch=sm_80", "-lto", "-ptx", "-time"]).unwrap();
    for sample in ["caller.cu", "callee.cu"] {
        linker
            .add_data(
                InputKind::LtoIr,
                relocatable(sample, InputKind::LtoIr, 80),
                sample,
            )
            .unwrap();
    }
    let linked = linker.complete().unwrap();
    assert!(
        linked.ptx().unwrap().contains(".entry apply") && !linked.ptx().unwrap().contains("call")
    );
    assert!(!linked.info_log().unwrap().is_empty());
    fails_with(linked.cubin(), &["no -ptx"]);
    if since(13, 3) {
        assert!(!linked.lto_ir().unwrap().is_empty())
    } else {
        _ = fails_with(linked.lto_ir(), &["13.3"])
    }
}

/// Done naively, the refused cubin hangs the next link on any other thread.
#[test]
fn a_failed_add_poisons_the_link() {
    let Some(library) = nvjitlink() else { return };
    let cubin = relocatable("caller.cu", InputKind::Cubin, 80);
    let bad_inputs = [
        (
            InputKind::Ptx,
            b".version 7.0\nnonsense".to_vec(),
            "nvJitLinkAddData",
        ),
        (
            InputKind::Cubin,
            cubin[..cubin.len() / 2].to_vec(),
            "cut short",
        ),
        (InputKind::Ptx, cubin.clone(), "given as PTX but is a cubin"),
        (
            InputKind::Cubin,
            relocatable("caller.cu", InputKind::Cubin, 90),
            "nvJitLinkAddData",
        ),
    ];
    for (kind, bytes, problem) in bad_inputs {
        let mut linker = Linker::new(&library, &["-arch=sm_80"]).unwrap();
        linker
            .add_data(
                InputKind::Cubin,
                relocatable("saxpy.cu", InputKind::Cubin, 80),
                "good",
            )
            .unwrap();
        fails_with(linker.add_data(kind, bytes, "bad"), &[problem]);
        assert!(matches!(
            linker.add_data(InputKind::Cubin, &cubin, "late"),
            Err(Error::Finished)
        ));
        assert!(matches!(linker.complete(), Err(Error::Finished)));
    }
    let elsewhere =
        move || Linker::new(&library, &["-arch=sm_80"])?.add_data(InputKind::Cubin, cubin, "good");
    std::thread::spawn(elsewhere).join().unwrap().unwrap();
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
    fails_with(
        Linker::new(&library, &["-arch=sm_80"]).unwrap().complete(),
        &["no input"],
    );
}

/// Done naively, the second round crashes inside `nvJitLinkCreate`.
#[test]
fn a_link_may_be_completed_on_another_thread() {
    let Some(library) = nvjitlink() else { return };
    let inputs = ["caller.cu", "callee.cu"].map(|sample| relocatable(sample, InputKind::Ptx, 80));
    for _ in 0..5 {
        let mut linkers = [(); 2].map(|()| Linker::new(&library, &["-arch=sm_80"]).unwrap());
        for input in &inputs {
            linkers
                .iter_mut()
                .for_each(|linker| linker.add_data(InputKind::Ptx, input, "input").unwrap());
        }
        for linker in linkers {
            assert!(has_apply(
                &std::thread::spawn(|| linker.complete())
                    .join()
                    .unwrap()
                    .unwrap()
                    .cubin()
                    .unwrap()
            ));
        }
    }
}

#[test]
fn a_fatbin_holds_each_arch_that_was_added() {
    let Some(library) = nvfatbin() else { return };
    assert_eq!(
        (library.version().unwrap(), library.error_string(0)),
        (nvrtc().version().unwrap(), "success".into())
    );
    let mut fatbin = Fatbin::new(&library, &[]).unwrap();
    fatbin
        .add_cubin(
            relocatable("callee.cu", InputKind::Cubin, 80),
            "80",
            "callee",
        )
        .unwrap();
    fatbin
        .add_lto_ir(
            relocatable("callee.cu", InputKind::LtoIr, 86),
            "86",
            "callee",
            "",
        )
        .unwrap();
    fatbin
        .add_ptx(
            relocatable("callee.cu", InputKind::Ptx, 90),
            "90",
            "callee",
            "",
        )
        .unwrap();
    let fatbin = std::thread::spawn(|| fatbin.finish())
        .join()
        .unwrap()
        .unwrap();
    let link = |arch: u32, bytes: &[u8]| {
        let mut linker = Linker::new(&NvJitLink::new()?, &[&format!("-arch=sm_{arch}")])?;
        linker.add_data(
            InputKind::Cubin,
            relocatable("caller.cu", InputKind::Cubin, arch),
            "caller",
        )?;
        linker.add_data(InputKind::Fatbin, bytes, "callee")?;
        linker.complete()?.cubin()
    };
    assert!(has_apply(&link(80, &fatbin).unwrap()) && has_apply(&link(90, &fatbin).unwrap()));
    assert!(link(75, &fatbin).is_err());
    fails_with(
        link(80, &fatbin[..fatbin.len() - 8]),
        &["`callee`", "cut short"],
    );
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
        let program =
            rtc::nvrtc::Program::new(&nvrtc(), "__tile_global__ void k() {}", None, &[]).unwrap();
        let tile = program
            .compile(&["-enable-tile", "-std=c++20", "-arch=compute_100"])
            .unwrap()
            .tile_ir()
            .unwrap();
        let mut fatbin = new();
        fatbin.add_tile_ir(tile, "k", "").unwrap();
        assert_eq!(
            InputKind::detect(&fatbin.finish().unwrap()),
            Some(InputKind::Fatbin)
        );
    }
}

#[test]
fn a_cubin_cut_anywhere_is_refused() {
    let text = "__device__ int big[1 << 20];\n__global__ void k(int* v) { __shared__ int s[8192]; s[*v] = big[*v]; __syncthreads(); *v = s[1]; }";
    let newest = format!(
        "-arch=sm_{}",
        nvrtc().supported_archs().unwrap().last().unwrap()
    );
    for options in [
        ["-arch=sm_80", "-rdc=true"],
        [&newest, "-rdc=true"],
        [&newest, "-G"],
    ] {
        let cubin = rtc::nvrtc::Program::new(&nvrtc(), text, None, &[])
            .unwrap()
            .compile(&options)
            .unwrap()
            .cubin()
            .unwrap();
        InputKind::Cubin.check(&cubin, "whole").unwrap();
        assert!(
            (0..cubin.len()).all(|length| InputKind::Cubin.check(&cubin[..length], "cut").is_err())
        );
    }
}
