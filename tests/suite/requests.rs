//! Archs, kinds of image and typed options.

use rtc::InputKind;
use rtc_compiler::{Compiler, Cuda, Dialect, Emit, ErrorKind, Link, Nvvm};

use crate::samples::{can_link, can_make_fatbins};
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
    if since(12, 0) {
        cases.push(("sm_90a", Emit::Cubin, "sm_90a"));
    }
    if since(12, 9) {
        cases.push(("compute_100f", Emit::Ptx, "compute_100f"));
    }
    for (arch, emit, canonical) in cases {
        let output = compiler.compile(saxpy().arch(arch)).unwrap();
        assert_eq!(output.emit(), emit, "{arch}");
        assert_eq!(output.archs()[0].to_string(), canonical);
        // The driver needs a NUL after PTX, and a file must not have one.
        let terminator_length = if emit == Emit::Ptx { 1 } else { 0 };
        let file_length = output.file_contents().len();
        assert_eq!(output.image().len(), file_length + terminator_length);
    }
}

#[test]
fn optix_ir_can_be_asked_for() {
    let result = uncached().compile(saxpy().arch(ARCH).emit(Emit::OptixIr));
    if !since(12, 0) {
        fails_with(result, &["unrecognized option -optix-ir"]);
        return;
    }
    let output = result.unwrap();
    assert_eq!(output.emit(), Emit::OptixIr);
    assert!(output.image().len() > 100);
}

#[test]
fn lto_gives_lto_ir() {
    let output = uncached().compile(saxpy().arch(ARCH).lto(true)).unwrap();
    assert_eq!(InputKind::detect(output.image()), Some(InputKind::LtoIr));
}

#[test]
fn several_archs_give_a_fatbin_and_each_warning_once() {
    let request = storing("static __device__ void spare() { int unused; }", 1)
        .arch("80")
        .arch("90")
        .arch("9.0");
    let result = uncached().compile(request);
    if !since(12, 4) {
        fails_with(result, &["no nvFatbin"]);
        return;
    }
    let output = result.unwrap();
    assert_eq!(InputKind::detect(output.image()), Some(InputKind::Fatbin));
    assert_eq!(output.archs().len(), 3);
    let warnings = output
        .diagnostics()
        .iter()
        .filter(|diagnostic| diagnostic.message.contains("unused"));
    assert_eq!(warnings.count(), 1);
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
        let error = fails_with(compiler.compile(saxpy().arch(arch)), &[arch, part]);
        assert_eq!(error.kind(), ErrorKind::Arch);
        let ir = Nvvm::new("sine.ll", sine()).arch(arch);
        fails_with(compiler.compile(ir), &[arch, part]);
        let link = Link::new().image("k.ptx", ".version 7.0\n").arch(arch);
        fails_with(compiler.compile(link), &[arch, part]);
    }
    let virtual_cubin = saxpy().arch(PTX_ARCH).emit(Emit::Cubin);
    fails_with(
        compiler.compile(virtual_cubin),
        &["sm_80 rather than compute_80"],
    );
    let ptx_for_two = saxpy().arch("80").arch("90").emit(Emit::Ptx);
    fails_with(compiler.compile(ptx_for_two), &["fatbin"]);
    let raw_arch = saxpy().arch("sm_86").option("-arch=sm_80");
    fails_with(compiler.compile(raw_arch), &["`arch`"]);
}

#[track_caller]
fn ptx_of(compiler: &Compiler, request: Cuda) -> String {
    let output = compiler.compile(request).unwrap();
    output.ptx().unwrap().to_owned()
}

#[test]
fn the_dialect_is_cpp17_unless_another_is_chosen() {
    let compiler = uncached();
    let default = storing("", "__cplusplus");
    let typed = default.clone().dialect(Dialect::Cpp14);
    let raw = default.clone().option("--std=c++11");
    assert_eq!(value_of(&compiler, default), 201703);
    assert_eq!(value_of(&compiler, typed), 201402);
    assert_eq!(value_of(&compiler, raw), 201103);
}

#[test]
fn int128_needs_no_option_where_nvrtc_has_it() {
    let request = storing("", "(int)(((__int128)9 << 100) >> 100)");
    if cfg!(windows) {
        fails_with(uncached().compile(request), &["only supported in Linux"]);
    } else {
        assert_eq!(value_of(&uncached(), request), 9);
    }
}

#[test]
fn defines_reach_the_source() {
    let compiler = uncached();
    let redefined = storing("", "ADD(N, 2)")
        .define("N", 1)
        .define("N", 5)
        .define("ADD(a, b)", "(a + b)");
    assert_eq!(value_of(&compiler, redefined), 7);

    // The standard headers use `T` as the name of a template parameter.
    let common_name = storing("#include <type_traits>", "sizeof(T)").define("T", "double");
    assert_eq!(value_of(&compiler, common_name), 8);

    let asserting = storing("", "(assert(v), 1)");
    let with_ndebug = asserting.clone().define("NDEBUG", "");
    assert_has(ptx_of(&compiler, asserting), &["assertfail"]);
    assert_lacks(ptx_of(&compiler, with_ndebug), "assertfail");
}

#[test]
fn typed_options_reach_the_compiler() {
    let compiler = uncached();
    let sine = || storing("", "sinf(v[1])");
    let plain = ptx_of(&compiler, sine());
    assert_lacks(&plain, "sin.approx");
    assert_lacks(&plain, ".loc\t");
    assert_has(ptx_of(&compiler, sine().fast_math(true)), &["sin.approx"]);
    assert_has(ptx_of(&compiler, sine().line_info(true)), &[".loc\t"]);
    assert_has(ptx_of(&compiler, sine().debug(true)), &[", debug"]);
}

#[test]
fn a_limit_on_registers_reaches_the_assembler() {
    let mut products = Vec::new();
    for index in 0..64 {
        products.push(format!("x[{index}] * x[{}]", 63 - index));
    }
    let sum = products.join(" + ");
    let greedy = format!(
        "__global__ void k(volatile float* v) {{ float x[64]; \
         for (int i = 0; i < 64; ++i) x[i] = v[i]; *v = {sum}; }}"
    );
    let limited = Cuda::new("k.cu", greedy)
        .arch(ARCH)
        .max_registers(24)
        .option("-Xptxas")
        .option("-v");
    let output = uncached().compile(limited).unwrap();
    let is_reported = output
        .diagnostics()
        .iter()
        .any(|note| note.message.contains("Used 24 registers"));
    assert!(is_reported, "{}", output.log());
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
    let text = format!("{internal} template <int> __global__ void k() {{ ++counter; }}");
    let request = Cuda::new("k.cu", text)
        .instantiate("k<1>")
        .arch(ARCH)
        .relocatable(true);
    let from_a_worker = uncached().compile(&request).unwrap();
    let from_this_process = in_process().compile(&request).unwrap();
    assert_eq!(from_a_worker.image(), from_this_process.image());
}

#[test]
fn a_link_takes_sources_of_both_languages_and_keeps_their_symbols() {
    let compiler = uncached();
    if !can_link(&compiler) || !can_make_fatbins(&compiler) {
        return;
    }
    let sources = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu"))
        .source(Nvvm::file(input("sine.ll")))
        .source(sample("templates.cu").instantiate("geo::scale<float, 3>"));
    let one_arch = sources.clone().arch(ARCH);
    let two_archs = sources.clone().arch("80").arch("90");
    let with_lto = two_archs.clone().lto(true);
    let with_options = sources
        .arch(PTX_ARCH)
        .fast_math(true)
        .line_info(true)
        .max_registers(64);
    for (link, emit) in [
        (one_arch, Emit::Cubin),
        (two_archs, Emit::Fatbin),
        (with_lto, Emit::Fatbin),
        (with_options, Emit::Ptx),
    ] {
        let output = compiler.compile(link).unwrap();
        assert_eq!(output.emit(), emit);
        assert_eq!(output.dependencies().len(), 4);
        let scale = output.symbol("geo::scale<float, 3>").unwrap();
        assert_eq!(output.kernels(), [scale, "apply", "sine"]);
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
    let mut archive = std::process::Command::new("sh");
    archive.args(["-c", "cc -c host.c && ar rc libhost.a host.o"]);
    archive.current_dir(folder.root());
    run(&mut archive, 0);
    let library = std::fs::read(folder.path("libhost.a")).unwrap();
    let link = Link::new()
        .source(storing("", "cudaGetDevice(v)"))
        .arch(ARCH);
    let with_cut_library = link.clone().image("cut.a", &library[..library.len() - 9]);
    fails_with(compiler.compile(with_cut_library), &["cut.a", "cut short"]);

    let device_runtime = toolkit().link_file("libcudadevrt.a").unwrap();
    let output = compiler.compile(link.file(device_runtime)).unwrap();
    assert_eq!(output.symbol("k").unwrap(), "k");
    // A library's own kernels are listed only if it is the request that gave it.
    assert!(output.kernels().len() > 1);
}

#[test]
fn one_compile_gives_the_ptx_beside_the_cubin() {
    let folder = Folder::new();
    let plain = Cuda::new("k.cu", storing_source("", 4)).arch(ARCH);
    let cubin = folder.cached().compile(&plain).unwrap();
    assert_eq!(cubin.ptx(), None);

    let compiler = folder.cached();
    let both = plain.keep_ptx(true);
    let fresh = compiler.compile(&both).unwrap();
    assert_eq!(compiler.stats().compiles, 1);
    let hit = folder.cached().compile(&both).unwrap();
    assert!(hit.is_cached());
    for output in [fresh, hit] {
        assert_eq!(stored(&output), 4);
        assert_eq!(output.file_contents(), cubin.image());
    }
    fails_with(compiler.compile(both.lto(true)), &["needs machine code"]);
}
