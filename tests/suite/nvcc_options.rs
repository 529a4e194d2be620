//! nvcc's flags, given as raw options.

use rtc_compiler::{Cuda, Emit, ErrorKind, Link, Mode, Nvvm, Output};

use crate::arch_lists::assert_archs;
use crate::support::*;

/// Adds each word of `line` as an option, as a shell would divide it.
pub fn with(mut request: Cuda, line: &str) -> Cuda {
    for word in line.split(' ') {
        request = request.option(word);
    }
    request
}

fn with_no_arch(line: &str) -> Cuda {
    with(Cuda::new("k.cu", storing_source("", 1)), line)
}

#[track_caller]
pub fn assert_refused(request: Cuda, parts: &[&str]) {
    let error = fails_with(in_process().compile(request), parts);
    assert_ne!(error.kind(), ErrorKind::Compile, "NVRTC must not see it");
}

#[test]
fn flags_for_host_code_leave_the_key_as_it_is() {
    let folder = Folder::new();
    let compiler = folder.cached();
    compiler.compile(storing("", 1)).unwrap();
    for line in [
        "-O0 -g -c -m64 -x cu",
        "-O 0 --optimize=0 --machine 64",
        "-ccbin /usr/bin/g++ --compiler-bindir=c++ --threads 4 -t0",
        "-Xcompiler -g -Xcompiler=-Wall,-Wextra,-O0 --compiler-options '-pipe'",
        "-Xcompiler /MD,/EHsc,/wd4819",
        "-Xfatbin -compress-all -Xfatbin=-compress-all --compress-mode=size",
        "-Xlinker -rpath,/opt -L/opt -L /opt -lcudart --cudart shared",
        "--default-stream legacy -Wno-deprecated-gpu-targets",
        "-forward-unknown-to-host-compiler -pipe -Wall",
        "-pipe -forward-unknown-to-host-compiler",
        "-lm -l m -lpthread --library=dl,rt",
    ] {
        let output = compiler.compile(with(storing("", 1), line)).unwrap();
        assert!(output.is_cached(), "{line}");
    }
    let in_one_string = storing("", 1).option("-Xcompiler \"-pipe -Wall\"");
    assert!(compiler.compile(in_one_string).unwrap().is_cached());
}

#[test]
fn translated_flags_take_effect_and_are_cached() {
    let defined = |name| format!("#ifdef {name}\n#define V 1\n#else\n#define V 0\n#endif");
    let folder = Folder::new();
    for (line, name) in [
        ("--expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"),
        ("--extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"),
        (
            "--default-stream per-thread",
            "CUDA_API_PER_THREAD_DEFAULT_STREAM",
        ),
        ("-Xcompiler -fPIC,-DFOO", "FOO"),
    ] {
        folder.assert_misses_then_hits(&with(storing(&defined(name), "V"), line), 1);
    }
    folder.assert_misses_then_hits(&with(storing("", "__cplusplus"), "-std c++14"), 201402);
    let line = "--use_fast_math -res-usage -ftemplate-depth 900 -Werror cross-execution-space-call";
    folder.assert_misses_then_hits(&with(storing("", 2), line), 2);
}

#[test]
fn a_lambda_may_be_marked_as_device_code_with_the_flag() {
    let before = "template <class F> __device__ int call(F f) { return f(2); }";
    let value = "call([] __device__ (int x) { return x + 5; })";
    let compiler = in_process();
    let request = || storing(before, value);
    assert_eq!(
        compiler.compile(request()).unwrap().mode(),
        Some(Mode::Nvcc)
    );
    for flag in [
        "--extended-lambda",
        "-extended-lambda",
        "--expt-extended-lambda",
        "-expt-extended-lambda",
    ] {
        let output = compiler.compile(request().option(flag)).unwrap();
        assert_eq!((stored(&output), output.mode()), (7, Some(Mode::Nvrtc)));
    }
    // This header has a part that the flag's macro turns on.
    if toolkit().header("crt/host_defines.h").is_ok() {
        let before = format!("#include <cuda_runtime.h>\n{before}");
        let request = storing(&before, value).option("--extended-lambda");
        assert_eq!(value_of(&compiler, request), 7);
    }
}

#[test]
fn the_preprocessor_gets_its_options_in_nvccs_order() {
    let compiler = in_process();
    let own_macro_wins = with(storing("", "V"), "-DV=1 -Xcompiler -DV=2");
    assert_eq!(value_of(&compiler, own_macro_wins), 1);

    let folder = Folder::new();
    for (name, value) in [("host", 1), ("own", 2), ("system", 3)] {
        folder.write(&format!("{name}/v.h"), format!("#define V {value}"));
    }
    let path = |name| folder.path(name).display().to_string();
    let request = storing("#include <v.h>", "V");
    let attached = request
        .clone()
        .option(format!("-isystem{}", path("system")));
    assert_eq!(value_of(&compiler, attached), 3);
    let request = request.option("-isystem").option(path("system"));
    assert_eq!(value_of(&compiler, request.clone()), 3);
    let request = request.include_dir(path("own"));
    assert_eq!(value_of(&compiler, request.clone()), 2);
    let request = request.option(format!("-Xcompiler=-I{}", path("host")));
    assert_eq!(value_of(&compiler, request), 1);
}

#[test]
fn a_host_option_that_may_change_device_code_is_refused() {
    for (line, part) in [
        ("-Xcompiler -funsigned-char", "-funsigned-char"),
        ("-Xcompiler=-fPIC,-fshort-wchar", "-fshort-wchar"),
        ("-Xcompiler -Wp,-DV=1", "-Wp"),
        ("-Xcompiler -ffast-math", "`fast_math`"),
        ("-Xcompiler -include,a.h", "-include"),
        ("-Xcompiler -DV=\\\"a\\\"", "-DV"),
    ] {
        assert_refused(with_no_arch(line), &[part, "may change device code"]);
    }
    let forwarded = with(storing("", 1), "-forward-unknown-opts -funsigned-char");
    fails_with(in_process().compile(forwarded), &["-funsigned-char"]);
}

#[test]
fn no_option_is_lost_in_the_value_of_an_ignored_flag() {
    for option in ["-O3 -DV=1", "-ccbin g++ -DV=1", "-Xlinker -s -DV=1"] {
        assert_refused(storing("", 1).option(option), &["each option by itself"]);
    }
    for line in ["-ccbin -DV=1", "-Xcompiler", "-Xcompiler -D", "-std"] {
        assert_refused(with_no_arch(line), &["needs a value"]);
    }
}

#[test]
fn flags_name_the_archs() {
    let compiler = in_process();
    for (line, archs) in [
        ("-arch=sm_80", "sm_80"),
        ("--gpu-architecture compute_80", "compute_80"),
        ("-arch sm_80 -ptx", "compute_80"),
        ("-arch=compute_80 -code=sm_80 -cubin", "sm_80"),
        ("-gencode arch=compute_86,code=sm_86", "sm_86"),
        (
            "--generate-code=arch=compute_80,code=[compute_80,sm_80]",
            "sm_80 compute_80",
        ),
        (
            "-gencode=arch=compute_80,code=sm_80 -gencode arch=compute_86,code=\\\"sm_86,compute_86\\\"",
            "sm_80 sm_86 compute_86",
        ),
    ] {
        assert_archs(compiler.compile(with_no_arch(line)), archs);
    }
}

#[test]
fn a_flag_may_repeat_a_typed_setting_but_not_contradict_it() {
    let agreeing = with_no_arch("-arch=sm_80 -ptx").arch("8.0").emit(Emit::Ptx);
    assert_eq!(value_of(&in_process(), agreeing), 1);

    let gencode = with_no_arch("-gencode arch=compute_86,code=sm_86");
    assert_refused(gencode.arch("sm_80"), &["sm_86", "`arch`", "sm_80"]);
    let ptx = with_no_arch("-ptx").arch(ARCH);
    assert_refused(ptx.emit(Emit::Cubin), &["ptx", "`emit`", "cubin"]);
    assert_refused(with_no_arch("-ptx -cubin"), &["both ptx and cubin"]);
    let two_archs = with_no_arch("-arch=sm_80 -arch=sm_86");
    assert_refused(two_archs, &["both sm_80 and sm_86"]);
}

#[test]
fn a_flag_with_no_counterpart_says_what_replaces_it() {
    for (line, remedy) in [
        ("-o k.o", "write_to"),
        ("-MD", "--depfile"),
        ("-E", "--emit ptx"),
        ("-dlink", "`Link`"),
        ("-l m,mine", "`Link`"),
        ("-m32", "64-bit"),
        ("-x c++", "`cu`"),
        ("-code=sm_80", "needs -arch"),
        ("-Xfatbin -ident=a", "nvFatbin"),
        ("-Werror=everything", "all-warnings"),
        ("-gencode sm_80", "arch=compute_80,code=sm_80"),
        ("-gencode arch=compute_80,code=lto_80", "`lto`"),
        ("-gencode arch=compute_80,code=sm_86", "__CUDA_ARCH__"),
    ] {
        assert_refused(with_no_arch(line), &[remedy]);
    }
}

#[test]
fn warnings_can_be_errors_or_be_suppressed_on_every_toolkit() {
    let folder = Folder::new();
    let compiler = folder.cached();
    let unused = storing("__device__ void f() { int unused; }", 1);
    let deprecated = storing("[[deprecated]] __device__ int f() { return 1; }", "f()");
    let reordered = "struct S { int a, b; __device__ S() : b(1), a(1) {} };";
    for (request, line) in [
        (&unused, "-Werror all-warnings"),
        (&unused, "--Werror=cross-execution-space-call,all-warnings"),
        (&deprecated, "-Werror deprecated-declarations"),
        (&storing(reordered, "S().a"), "-Werror reorder"),
    ] {
        let result = compiler.compile(with(request.clone(), line));
        fails_with(result, &["could not compile", "k.cu:"]);
    }
    folder.assert_misses_then_hits(&with(storing("", 1), "-Werror all-warnings"), 1);

    for (request, line) in [
        (&unused, "-Xcudafe --diag_suppress=550,--diag_suppress=177"),
        (
            &unused,
            "-Xcudafe=--diag_suppress=declared_but_not_referenced",
        ),
        (&deprecated, "-Wno-deprecated-declarations"),
    ] {
        assert_ne!(compiler.compile(request).unwrap().diagnostics(), []);
        let output = compiler.compile(with(request.clone(), line)).unwrap();
        assert_eq!(output.diagnostics(), [], "{line}");
        assert_eq!(output.not_cached(), None);
    }
}

#[test]
fn ir_and_links_take_the_flags_that_suit_them() {
    let compiler = uncached();
    let ir = Nvvm::new("sine.ll", sine()).option("-arch=compute_86");
    assert_archs(compiler.compile(ir), "compute_86");

    let link = Link::new()
        .source(sample("saxpy.cu"))
        .option("-gencode=arch=compute_86,code=sm_86")
        .option("-dlink")
        .option("-Xcompiler=-fPIC");
    if crate::samples::can_link(&compiler) {
        assert_archs(compiler.compile(&link), "sm_86");
    }
    for option in ["--extended-lambda", "-Xcompiler=-DV=1"] {
        let result = compiler.compile(link.clone().option(option));
        fails_with(result, &["is for compiling CUDA C++"]);
    }
    let source_with_arch = Link::new().source(with_no_arch("-arch=sm_86")).arch(ARCH);
    fails_with(compiler.compile(source_with_arch), &["the link's archs"]);
}

#[test]
fn the_command_takes_a_pasted_line() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let line = "compile saxpy.cu --message-format=json -- -O3 -std c++17 --expt-relaxed-constexpr \
                --extended-lambda -Xcompiler -fPIC -gencode arch=compute_86,code=sm_86";
    let record = folder.rtc(line, 0).json_lines().pop().unwrap();
    assert_eq!(record["archs"][0], "sm_86");
    let ran = folder.rtc("compile saxpy.cu --arch 80 -o k.cubin -- -ptx", 1);
    assert_has(ran.stderr, &["the output's extension"]);
}

#[test]
fn options_for_ptxas_are_divided_at_commas_and_spaces() {
    let compiler = uncached();
    let assembled = |list: &str| {
        let request = sample("saxpy.cu").option("-Xptxas").option(list);
        compiler.compile(request).unwrap()
    };
    let reference = assembled("-O0,-v");
    for list in ["-O0 -v", "--opt-level,0,-v", "\"-v --opt-level 0\""] {
        let output = assembled(list);
        assert_has(output.log(), &["registers"]);
        let code = |output| machine_code_of(Output::image(output), "saxpy");
        assert_eq!(code(&output), code(&reference), "{list}");
    }
}

#[test]
fn ir_takes_options_for_ptxas() {
    let ir = Nvvm::new("sine.ll", sine()).option("-Xptxas=-v --opt-level,1");
    let ptx = uncached().compile(ir.clone().arch(PTX_ARCH)).unwrap();
    assert_has(&ptx.diagnostics()[0], &["-v --opt-level=1", "no effect"]);
    if since(12, 0) {
        let cubin = uncached().compile(ir.arch(ARCH)).unwrap();
        assert_has(cubin.log(), &["registers"]);
    }
}

#[test]
fn a_limit_on_registers_steers_the_optimiser_that_writes_ptx() {
    let source = r#"extern "C" __global__ void k(float* out, const float* in, int n, int step) {
        float sums[48] = {};
        for (int j = 0; j < n; j++) {
            _Pragma("unroll") for (int i = 0; i < 48; i++)
                sums[i] += in[int(threadIdx.x) + i * step + j] * in[j * step + i];
        }
        _Pragma("unroll") for (int i = 0; i < 48; i++) out[int(threadIdx.x) + i * step] = sums[i];
    }"#;
    let compiler = uncached();
    let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
    let free = compiler.compile(&request).unwrap();
    let limited = compiler.compile(request.max_registers(24)).unwrap();
    assert_ne!(limited.image(), free.image());
    assert_eq!(limited.diagnostics(), []);

    let ir = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    for request in [ir.clone().max_registers(24), ir.option("-maxrregcount=24")] {
        assert_eq!(compiler.compile(request).unwrap().diagnostics(), []);
    }
}

#[test]
fn a_familys_code_may_be_named_without_its_suffix() {
    if since(12, 9) {
        let request = with_no_arch("-gencode arch=compute_100f,code=sm_100");
        assert_archs(in_process().compile(request), "sm_100f");
    }
    let specific = with_no_arch("-gencode arch=compute_90a,code=sm_90");
    assert_refused(specific, &["sm_90", "compute_90a"]);
}

#[test]
fn a_value_may_be_the_next_word() {
    let undefined = storing("__device__ int f();", "f()");
    let result = in_process().compile(with(undefined, "-rdc false"));
    fails_with(result, &["nresolved"]);

    if since(12, 9) {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        folder.rtc(
            "compile saxpy.cu --arch 80 -- --fdevice-time-trace trace",
            0,
        );
        assert_has(folder.read("trace.json"), &["traceEvents"]);
    }
}

#[test]
fn char_may_be_said_to_be_signed_where_it_is() {
    let request = with(storing("", "char(-1) < 0"), "-Xcompiler -fsigned-char");
    if std::ffi::c_char::MIN == 0 {
        assert_refused(request, &["-fsigned-char"]);
    } else {
        assert_eq!(value_of(&in_process(), request), 1);
    }
}

#[test]
fn char_may_not_be_said_to_be_signed_once_it_is_unsigned() {
    let line = "-Xcudafe=--unsigned_chars -Xcompiler -fsigned-char";
    assert_refused(with(storing("", 1), line), &["-fsigned-char"]);
}
