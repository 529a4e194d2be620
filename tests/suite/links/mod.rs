//! Links give the code that their inputs and options ask for, or an error.

mod arithmetic;
#[cfg(target_os = "linux")]
mod libraries;

use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc_compiler::{Cuda, Emit, Link, Output};

use crate::support::*;

const LIBRARY: &str = r#"
extern "C" __device__ float callback(float x, int i);
extern "C" __global__ void apply(float* v) { v[threadIdx.x] = callback(v[threadIdx.x], threadIdx.x); }
"#;
const CALLBACK: &str =
    r#"extern "C" __device__ float callback(float x, int i) { return 2 * x + i; }"#;

pub fn library() -> Cuda {
    Cuda::new("library.cu", LIBRARY)
}

pub fn callback() -> Cuda {
    Cuda::new("callback.cu", CALLBACK)
}

fn compiled(request: Cuda, emit: Emit) -> Output {
    let request = request.arch(ARCH).relocatable(true).emit(emit);
    uncached().compile(request).unwrap()
}

fn link() -> Link {
    Link::new().arch(ARCH)
}

fn compressed_fatbin(cubin: &Output, arch: &str) -> Vec<u8> {
    let mut fatbin = Fatbin::new(&NvFatbin::new().unwrap(), &["-compress-all"]).unwrap();
    fatbin.add_cubin(cubin.image(), arch, "k").unwrap();
    fatbin.finish().unwrap()
}

/// Whether the callback is a function of its own in a cubin.
pub fn has_callback(cubin: &Output) -> bool {
    use object::Object;

    let file = object::File::parse(cubin.image()).unwrap();
    file.section_by_name(".text.callback").is_some()
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn an_input_of_lto_ir_turns_lto_on_for_the_sources() {
    let plain = uncached().compile(link().source(library()).source(callback()));
    assert!(has_callback(&plain.unwrap()));

    let ir = compiled(library(), Emit::LtoIr);
    let fatbin = compiled(library().lto(true), Emit::Fatbin);
    let links = [
        link().image("library", fatbin.image()),
        link().image("library", ir.image()),
        link().output("library", &ir),
        link().source(library().lto(true)),
        link().source(library().option("-dlto")),
    ];
    for (position, link) in links.into_iter().enumerate() {
        let output = uncached().compile(link.source(callback())).unwrap();
        assert!(!has_callback(&output), "link {position}");
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_definition_of_another_type_is_refused_under_lto() {
    for definition in [
        "double callback(double x, int i) { return x; }",
        "float callback(float x) { return x; }",
        "void callback(float x, int i) {}",
        "float callback(float x, long long i) { return x; }",
        "int callback;",
    ] {
        let source = format!("extern \"C\" {{ __device__ {definition} }}");
        let callback = Cuda::new("callback.cu", source);
        let ir = compiled(library(), Emit::LtoIr);
        for link in [
            link().source(library()),
            link().image("library.cu", ir.image()),
        ] {
            fails_with(
                uncached().compile(link.source(callback.clone()).lto(true)),
                &[
                    "doesn't match for 'callback' in 'library.cu'",
                    "[4, 4] bytes",
                ],
            );
        }
    }

    let reader = "extern __device__ double scale; __global__ void k(double* v) { *v = scale; }";
    let with = |definition| {
        let link = link().source(Cuda::new("a.cu", reader)).lto(true);
        uncached().compile(link.source(Cuda::new("b.cu", definition)))
    };
    with("__device__ double scale = 2;").unwrap();
    fails_with(
        with("__device__ float scale = 2;"),
        &["'scale'", "8 bytes", "4 bytes"],
    );
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_duplicate_between_any_two_kinds_of_input_is_refused() {
    let cubin = compiled(callback(), Emit::Cubin);
    let ptx = compiled(callback(), Emit::Ptx);
    let ir = compiled(callback(), Emit::LtoIr);
    let fatbin = compressed_fatbin(&cubin, "80");
    for second in [cubin.image(), ptx.image(), &fatbin] {
        let link = link().source(library()).image("first", ir.image());
        fails_with(
            in_process().compile(link.image("second", second)),
            &["Multiple definition of 'callback' in 'second', first defined in 'first'"],
        );
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_fatbin_gives_its_kernels_or_an_error() {
    let with = |cubin: Cuda, arch| {
        let fatbin = compressed_fatbin(&uncached().compile(cubin).unwrap(), arch);
        let link = link().source(library()).source(callback());
        uncached().compile(link.image("saxpy.fatbin", fatbin))
    };
    let saxpy = Cuda::file(input("saxpy.cu"));
    let linked = with(saxpy.clone().arch(ARCH).relocatable(true), "80").unwrap();
    assert_eq!(linked.kernels(), ["apply", "saxpy"]);
    fails_with(
        with(saxpy.clone().arch(ARCH), "80"),
        &["saxpy.fatbin", "relocatable"],
    );
    fails_with(
        with(saxpy.arch("sm_90").relocatable(true), "90"),
        &["saxpy.fatbin has no code for sm_80, but is for sm_90"],
    );
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn lto_with_no_lto_ir_is_a_plain_link() {
    let library = compiled(library(), Emit::Ptx);
    let callback = compiled(callback(), Emit::Ptx);
    let link = link().output("a", &library).output("b", &callback);
    let output = uncached().compile(link.lto(true)).unwrap();
    assert_eq!(output.kernels(), ["apply"]);
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn only_its_own_option_makes_a_link_partial() {
    for words in [&["-rdc=true"][..], &["--relocatable-device-code", "true"]] {
        let mut link = link().source(library());
        for word in words {
            link = link.option(*word);
        }
        fails_with(
            uncached().compile(&link),
            &["Undefined reference to 'callback'"],
        );
        uncached().compile(link.source(callback())).unwrap();
    }
    let misread = link().source(library()).option("-restrict");
    fails_with(
        uncached().compile(misread),
        &["-restrict", "source's own request"],
    );

    if since(13, 3) {
        let partial = link().source(callback()).option("-r");
        let partial = uncached().compile(partial).unwrap();
        assert_eq!(partial.diagnostics(), []);
        let whole = link().source(library()).output("partial", &partial);
        assert_eq!(uncached().compile(whole).unwrap().kernels(), ["apply"]);
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn an_input_that_cannot_become_ptx_is_named() {
    let link = Link::new()
        .source(library())
        .output("plain", &compiled(callback(), Emit::Ptx));
    fails_with(
        uncached().compile(link.arch("8.0+PTX")),
        &["only from LTO-IR, which plain is not"],
    );
}
