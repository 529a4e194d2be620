//! Archs, kinds of image and typed options.

use rtc::InputKind;
use rtc_compiler::{Cuda, Dialect, Emit, ErrorKind, Link, Nvvm};

use crate::samples::can_link;
use crate::support::*;

fn saxpy() -> Cuda {
    Cuda::file(input("saxpy.cu"))
}

#[test]
fn the_arch_decides_the_kind_of_image() {
    let compiler = uncached();
    let mut cases = vec![
        ("SM_86", Emit::Cubin, "sm_86"),
        ("8.0", Emit::Cubin, "sm_80"),
        ("compute_80", Emit::Ptx, "compute_80"),
    ];
    cases.extend(since(12, 0).then_some(("sm_90a", Emit::Cubin, "sm_90a")));
    cases.extend(since(12, 9).then_some(("compute_100f", Emit::Ptx, "compute_100f")));
    for (arch, emit, canonical) in cases {
        let output = compiler.compile(saxpy().arch(arch)).unwrap();
        assert_eq!(
            (output.emit(), output.archs()[0].to_string()),
            (emit, canonical.to_owned())
        );
        assert_eq!(
            output.image().len() - output.file_contents().len(),
            usize::from(emit == Emit::Ptx)
        );
    }
    let optix = compiler.compile(saxpy().arch(ARCH).emit(Emit::OptixIr));
    if since(12, 0) {
        let optix = optix.unwrap();
        assert_eq!(optix.emit(), Emit::OptixIr);
        assert!(optix.image().len() > 100);
    } else {
        fails_with(optix, &["unrecognized option -optix-ir"]);
    }
    assert_eq!(
        InputKind::detect(
            compiler
                .compile(saxpy().arch(ARCH).lto(true))
                .unwrap()
                .image()
        ),
        Some(InputKind::LtoIr)
    );
}

#[test]
fn several_archs_give_a_fatbin_and_each_warning_once() {
    let result = uncached().compile(
        storing("static __device__ void spare() { int unused; }", 1)
            .arch("80")
            .arch("90")
            .arch("9.0"),
    );
    if !since(12, 4) {
        fails_with(result, &["no nvFatbin"]);
        return;
    }
    let output = result.unwrap();
    assert_eq!(
        (InputKind::detect(output.image()), output.archs().len()),
        (Some(InputKind::Fatbin), 3)
    );
    assert_eq!(
        output
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.message.contains("unused"))
            .count(),
        1
    );
    assert_eq!(output.kernels(), ["k"]);
}

#[test]
fn a_wrong_arch_is_named() {
    let compiler = uncached();
    for (arch, part) in [
        ("sm_99", "sm_80, sm_86"),
        ("sm_80a", "suffix"),
        ("sm_8", "not an arch"),
        ("fast", "not an arch"),
    ] {
        assert_eq!(
            fails_with(compiler.compile(saxpy().arch(arch)), &[arch, part]).kind(),
            ErrorKind::Arch
        );
        fails_with(
            compiler.compile(Nvvm::new("sine.ll", sine()).arch(arch)),
            &[arch, part],
        );
        fails_with(
            compiler.compile(Link::new().image("k.ptx", ".version 7.0\n").arch(arch)),
            &[arch, part],
        );
    }
    fails_with(
        compiler.compile(saxpy().arch(PTX_ARCH).emit(Emit::Cubin)),
        &["sm_80 rather than compute_80"],
    );
    fails_with(
        compiler.compile(saxpy().arch("80").arch("90").emit(Emit::Ptx)),
        &["fatbin"],
    );
    fails_with(compiler.compile(saxpy().option("-arch=sm_80")), &["`arch`"]);
}

#[test]
fn typed_options_reach_the_compiler() {
    let compiler = uncached();
    let ptx = |request: Cuda| compiler.compile(request).unwrap().ptx().unwrap().to_owned();
    let value = |request: Cuda| stored(&compiler.compile(request).unwrap());
    assert_eq!(value(storing("", "__cplusplus")), 201703);
    assert_eq!(
        value(storing("", "__cplusplus").dialect(Dialect::Cpp14)),
        201402
    );
    assert_eq!(
        value(storing("", "__cplusplus").option("--std=c++11")),
        201103
    );
    assert_eq!(
        value(
            storing("", "ADD(N, 2)")
                .define("N", 1)
                .define("N", 5)
                .define("ADD(a, b)", "(a + b)")
        ),
        7
    );
    assert_eq!(value(storing("", "(int)(((__int128)9 << 100) >> 100)")), 9);
    assert_eq!(
        value(storing("#include <type_traits>", "sizeof(T)").define("T", "double")),
        8
    );
    let asserting = || storing("", "(assert(v), 1)");
    assert!(
        ptx(asserting()).contains("assertfail")
            && !ptx(asserting().define("NDEBUG", "")).contains("assertfail")
    );
    let sine = || storing("", "sinf(v[1])");
    assert!(
        !ptx(sine()).contains("sin.approx") && ptx(sine().fast_math(true)).contains("sin.approx")
    );
    assert!(!ptx(sine()).contains(".loc\t") && ptx(sine().line_info(true)).contains(".loc\t"));
    assert_has(ptx(sine().debug(true)), &[", debug"]);

    let loads: Vec<_> = (0..64)
        .map(|index| format!("x[{index}] * x[{}]", 63 - index))
        .collect();
    let greedy = format!(
        "__global__ void k(volatile float* v) {{ float x[64]; for (int i = 0; i < 64; ++i) x[i] = v[i]; *v = {}; }}",
        loads.join(" + ")
    );
    let limited = Cuda::new("k.cu", greedy)
        .arch(ARCH)
        .max_registers(24)
        .option("-Xptxas")
        .option("-v");
    let output = compiler.compile(limited).unwrap();
    assert!(
        output
            .diagnostics()
            .iter()
            .any(|note| note.message.contains("Used 24 registers")),
        "{}",
        output.log()
    );
    assert_eq!(output.symbol("k").unwrap(), "_Z1kPVf");
}

#[test]
fn the_same_request_gives_the_same_bytes_in_any_process() {
    // Internal symbols hold a random number, which can be fixed from 12.9 on.
    let internal = if since(12, 9) {
        "namespace { __device__ int counter; }"
    } else {
        "__device__ int counter;"
    };
    let request = Cuda::new(
        "k.cu",
        format!("{internal} template <int> __global__ void k() {{ ++counter; }}"),
    )
    .instantiate("k<1>")
    .arch(ARCH)
    .relocatable(true);
    assert!(
        uncached().compile(&request).unwrap().image()
            == in_process().compile(&request).unwrap().image()
    );
}

#[test]
fn a_link_takes_sources_of_both_languages_and_keeps_their_symbols() {
    let compiler = uncached();
    if !can_link(&compiler) || !since(12, 4) {
        return;
    }
    let link = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu"))
        .source(Nvvm::file(input("sine.ll")));
    let link = link.source(sample("templates.cu").instantiate("geo::scale<float, 3>"));
    for (link, emit) in [
        (link.clone().arch(ARCH), Emit::Cubin),
        (link.clone().arch("80").arch("90"), Emit::Fatbin),
        (link.clone().arch("80").arch("90").lto(true), Emit::Fatbin),
        (
            link.arch(PTX_ARCH)
                .fast_math(true)
                .line_info(true)
                .max_registers(64),
            Emit::Ptx,
        ),
    ] {
        let output = compiler.compile(link).unwrap();
        assert_eq!((output.emit(), output.dependencies().len()), (emit, 4));
        assert_eq!(
            output.kernels(),
            [
                output.symbol("geo::scale<float, 3>").unwrap(),
                "apply",
                "sine"
            ]
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_takes_a_library_or_names_it() {
    let compiler = uncached();
    if !can_link(&compiler) {
        return;
    }
    let folder = Folder::new();
    folder.write("host.c", "int host(void) { return 1; }");
    run(
        std::process::Command::new("sh")
            .args(["-c", "cc -c host.c && ar rc libhost.a host.o"])
            .current_dir(folder.root()),
        0,
    );
    let library = std::fs::read(folder.path("libhost.a")).unwrap();
    // The call makes the link fail unless the device runtime's library reaches the linker.
    let link = Link::new()
        .source(storing("", "cudaGetDevice(v)"))
        .arch(ARCH);
    fails_with(
        compiler.compile(&link),
        &["Undefined reference", "GetDevice"],
    );
    fails_with(
        compiler.compile(link.clone().image("cut.a", &library[..library.len() - 9])),
        &["cut.a", "cut short"],
    );
    assert_eq!(
        compiler
            .compile(link.file(toolkit().link_file("libcudadevrt.a").unwrap()))
            .unwrap()
            .symbol("k")
            .unwrap(),
        "k"
    );
}
