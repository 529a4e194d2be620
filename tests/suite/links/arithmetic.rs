//! Under LTO the link compiles the arithmetic, and must do so as its inputs asked.

use rtc_compiler::{Cuda, Emit, Link, Nvvm};

use super::{callback, compiled, library};
use crate::support::*;

const SOURCE: &str = r#"
extern "C" __global__ void k(float* v) { v[0] = v[1] * v[2] + v[3]; v[4] /= v[5]; v[6] = sqrtf(v[7]); }
"#;

const OPTIONS: [&str; 5] = [
    "-fmad=false",
    "-ftz=true",
    "--prec-div=false",
    "-prec-sqrt=false",
    "--use_fast_math",
];

fn source() -> Cuda {
    Cuda::new("k.cu", SOURCE)
}

fn float_instructions(request: impl Into<rtc_compiler::Request>) -> Vec<String> {
    let output = uncached().compile(request).unwrap();
    let mut instructions = Vec::new();
    for word in output.ptx().unwrap().split_whitespace() {
        let starts = ["fma.", "mul.", "add.", "div.", "sqrt."];
        if word.ends_with(".f32") && starts.iter().any(|start| word.starts_with(start)) {
            instructions.push(word.to_owned());
        }
    }
    instructions
}

/// A virtual arch turns LTO on.
fn link() -> Link {
    Link::new().arch(PTX_ARCH)
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn each_option_acts_as_it_does_without_lto() {
    let plain = float_instructions(source().arch(PTX_ARCH));
    assert_eq!(float_instructions(link().source(source())), plain);
    for option in OPTIONS {
        let source_with_it = source().option(option);
        let expected = float_instructions(source_with_it.clone().arch(PTX_ARCH));
        assert_ne!(expected, plain);
        let ir = compiled(source_with_it.clone(), Emit::LtoIr);
        let fatbin = compiled(source_with_it.clone().lto(true), Emit::Fatbin);
        for (what, link) in [
            ("source", link().source(source_with_it)),
            ("link", link().source(source()).option(option)),
            ("LTO-IR", link().image("k", ir.image())),
            ("fatbin", link().image("k", fatbin.image())),
        ] {
            assert_eq!(float_instructions(link), expected, "{option} of the {what}");
        }
    }
    let fast = float_instructions(link().source(source().fast_math(true)));
    assert_has(fast.join(" "), &["fma.rn.ftz", "div.approx.ftz"]);
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_links_option_reaches_its_sources_without_lto() {
    let code_of = |link: Link| {
        let output = uncached().compile(link.arch(ARCH)).unwrap();
        machine_code_of(output.image(), "k")
    };
    let of_link = code_of(
        Link::new()
            .source(source())
            .option("--fmad")
            .option("false"),
    );
    assert_eq!(
        of_link,
        code_of(Link::new().source(source().option("-fmad=false")))
    );
    assert_ne!(of_link, code_of(Link::new().source(source())));
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_conflict_is_refused() {
    let fast = callback().fast_math(true);
    let precise = compiled(library(), Emit::LtoIr);
    let mixed = link().image("library", precise.image()).source(fast);
    fails_with(
        uncached().compile(&mixed),
        &["library has -ftz=false and callback.cu has -ftz=true"],
    );
    uncached().compile(mixed.fast_math(true)).unwrap();

    let against_link = link().source(source().option("-ftz=false")).fast_math(true);
    fails_with(
        uncached().compile(against_link),
        &["the link has -ftz=true and k.cu has -ftz=false"],
    );
    let apart = Link::new()
        .source(library())
        .source(callback().fast_math(true));
    uncached().compile(apart.arch(ARCH)).unwrap();
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn ir_keeps_its_arithmetic_too() {
    let ir = "target triple = \"nvptx64-nvidia-cuda\"
define void @k(float* %v) {
  %x = load float, float* %v
  %square = fmul float %x, %x
  %sum = fadd float %square, 1.0
  store float %sum, float* %v
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (float*)* @k, !\"kernel\", i32 1}
";
    let request = Nvvm::new("k.ll", ir).arch(PTX_ARCH);
    assert_eq!(float_instructions(request.clone()), ["fma.rn.f32"]);
    let unfused = request.option("-fmad=false");
    let lto_ir = uncached().compile(unfused.clone().lto(true)).unwrap();
    for link in [link().source(unfused), link().image("k", lto_ir.image())] {
        assert_eq!(float_instructions(link), ["mul.rn.f32", "add.rn.f32"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_host_object_is_read_as_its_fatbin_is() {
    let folder = Folder::new();
    let object_of = |request: Cuda| folder.host_object(compiled(request, Emit::Fatbin).image());
    let unfused = source().option("-fmad=false");
    let expected = float_instructions(unfused.clone().arch(PTX_ARCH));
    assert_eq!(
        float_instructions(link().image("k.o", object_of(unfused.lto(true)))),
        expected
    );

    let real = Link::new().arch(ARCH).source(library());
    let inlined = uncached().compile(
        real.clone()
            .image("callback.o", object_of(callback().lto(true))),
    );
    assert!(!super::has_callback(&inlined.unwrap()));
    let twice = real
        .source(callback())
        .image("callback.o", object_of(callback()))
        .lto(true);
    fails_with(
        in_process().compile(twice),
        &["Multiple definition of 'callback' in 'callback.o'"],
    );
}
