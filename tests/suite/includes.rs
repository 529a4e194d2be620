//! NVRTC finds each include itself, so a source is the program that it is to NVRTC and nvcc.

use std::fs;

use rtc_compiler::Cuda;

use crate::support::*;

fn case(name: &str) -> Cuda {
    Cuda::file(input(&format!("includes/{name}"))).arch(PTX_ARCH)
}

#[test]
fn an_include_through_a_macro_finds_the_headers_beside_it() {
    let folder = Folder::new();
    let request = case("through_a_macro/k.cu");
    folder.assert_misses_then_hits(&request, 512);
    let names = ["k.cu", "params.h", "fast/kernel.h", "fast/params.h"];
    let expected = names.map(|name| input(&format!("includes/through_a_macro/{name}")));
    assert_eq!(
        folder.cached().compile(request).unwrap().dependencies(),
        expected
    );
}

#[test]
fn a_projects_header_does_not_hide_the_toolkits_of_that_name() {
    let result = Folder::new().cached().compile(case("own_mma/k.cu"));
    if toolkit().header("cuda/std/cstdint").is_ok() {
        assert_eq!(stored(&result.unwrap()), 7);
    } else {
        fails_with(result, &["cuda/std/cstdint"]);
    }
}

#[test]
fn include_next_goes_where_nvrtc_goes() {
    let mut request = case("next/k.cu");
    for name in ["first", "second", "third"] {
        request = request.include_dir(input(&format!("includes/next/{name}")));
    }
    Folder::new().assert_misses_then_hits(&request, 1);
}

#[test]
fn a_probe_in_a_macro_looks_beside_the_file_that_expands_it() {
    Folder::new().assert_misses_then_hits(&case("probe_in_a_macro/k.cu"), 1);
}

#[test]
fn nothing_that_is_added_clashes_with_the_users_names() {
    let compiler = uncached();
    assert_eq!(value_of(&compiler, case("own_integers.cu")), 1);
    assert_eq!(value_of(&compiler, case("own_log2.cu")), 10);
}

#[test]
fn a_condition_on_one_of_nvccs_macros_takes_nvccs_branch() {
    let condition = "#if INT_MAX > 32767\n#define N 1\n#else\n#define N 2\n#endif";
    Folder::new().assert_misses_then_hits(&storing(condition, "N"), 1);
}

#[test]
fn code_that_wants_more_than_a_supplied_header_has_compiles_without_it() {
    let text = "#if __has_include(<algorithm>)\n\
                #include <algorithm>\n\
                using std::stable_partition;\n\
                #endif";
    Folder::new().assert_misses_then_hits(&storing(text, 1), 1);
}

#[test]
fn a_literal_that_is_not_utf_8_is_an_error_that_names_its_line() {
    let folder = Folder::new();
    let latin1 = fs::read(input("includes/latin1_literal.cu")).unwrap();
    let header = folder.write(
        "h.h",
        [b"// \xb5 in a comment is harmless.\n", &latin1[..]].concat(),
    );
    let in_header = storing("#include <h.h>", 1).include_dir(folder.root());
    let cases = [
        (
            case("latin1_literal.cu"),
            input("includes/latin1_literal.cu"),
            1,
        ),
        (in_header, header, 2),
    ];
    for (request, file, line) in cases {
        let cause = format!("has bytes that are not UTF-8 on line {line}");
        let name = file.file_name().unwrap().to_str().unwrap();
        fails_with(
            uncached().compile(request),
            &[name, &cause, "Save it as UTF-8"],
        );
    }
}

#[test]
fn macros_and_folders_act_in_the_order_given() {
    let compiler = in_process();
    let base = || storing("#ifndef V\n#define V 0\n#endif", "V");
    assert_eq!(value_of(&compiler, base().define("V", 1).option("-UV")), 0);
    assert_eq!(value_of(&compiler, base().option("-UV").define("V", 1)), 1);
    assert_eq!(value_of(&compiler, base().option("-UV").option("-DV=2")), 2);
    assert_eq!(
        value_of(&compiler, base().define("V", 1).option("-DV=2")),
        2
    );
    assert_eq!(
        value_of(&compiler, base().option("-DV=2").define("V", 1)),
        1
    );

    let folder = Folder::new();
    folder.write("raw/h.h", "#define V 1");
    folder.write("typed/h.h", "#define V 2");
    let raw = format!("-I{}", folder.path("raw").display());
    let base = || storing("#include <h.h>", "V");
    assert_eq!(
        value_of(
            &compiler,
            base().option(&raw).include_dir(folder.path("typed"))
        ),
        1
    );
    assert_eq!(
        value_of(
            &compiler,
            base().include_dir(folder.path("typed")).option(&raw)
        ),
        2
    );

    folder.write(
        "k.cu",
        storing_source("#ifndef V\n#define V 5\n#endif", "V"),
    );
    folder.rtc("compile k.cu --arch compute_80 -DV=1 -- -UV", 0);
    assert_has(folder.read("k.ptx"), &[" 5;"]);
}

#[test]
fn source_from_memory_does_not_look_in_the_folder_of_its_name() {
    let folder = Folder::new();
    folder.write("h.h", "#define N 1");
    folder.write("include/h.h", "#include \"beside.h\"");
    folder.write("include/beside.h", "#define N 2");
    let name = folder.path("k.cu").display().to_string();
    let request = Cuda::new(name, storing_source("#include \"h.h\"", "N")).arch(PTX_ARCH);
    fails_with(
        uncached().compile(&request),
        &["cannot open source file \"h.h\""],
    );
    folder.assert_misses_then_hits(&request.include_dir(folder.path("include")), 2);
}

#[test]
fn a_header_in_memory_beats_a_file_and_may_have_any_name() {
    let folder = Folder::new();
    folder.write("h.h", "#define A 1");
    let includes = "#include \"h.h\"\n#include \"../up.h\"\n#include \"/virtual/a.h\"";
    let source = folder.write("src/../k.cu", storing_source(includes, "A + B + C"));
    let request = Cuda::file(source)
        .header("h.h", "#define A 2")
        .header("../up.h", "#define B 30")
        .header("/virtual/a.h", "#include \"b.h\"")
        .header("/virtual/b.h", "#define C 400")
        .arch(PTX_ARCH);
    folder.assert_misses_then_hits(&request, 432);
}

#[test]
fn a_source_does_not_hide_a_header_of_its_own_name() {
    let folder = Folder::new();
    folder.write("lib/k.cu", "#define N 6");
    folder.write("k.cu", storing_source("#include <k.cu>", "N"));
    for is_cached in [false, true] {
        let record = output_record(folder.command("compile k.cu -I lib --arch compute_80"));
        assert_eq!(record["cached"], is_cached);
        assert_has(folder.read("k.ptx"), &[" 6;"]);
    }
}

#[test]
fn the_real_cuda_h_has_a_name_of_its_own() {
    let supplied = storing("#include <cuda.h>", "sizeof(CUdeviceptr)");
    assert_eq!(value_of(&uncached(), supplied), 8);
    let real = storing("#include <./cuda.h>", "CUDA_ERROR_OUT_OF_MEMORY").default_device(true);
    Folder::new().assert_misses_then_hits(&real, 2);
}

#[cfg(unix)]
#[test]
fn a_header_that_needs_decoding_leaves_the_search_as_it_was() {
    let folder = Folder::new();
    folder.write(
        "real/deep/h.h",
        "#pragma once\n#include \"../up.h\"\n#include NAME\nconstexpr int H = 1;",
    );
    folder.write("real/up.h", "\u{feff}#define UP 20");
    folder.write("real/deep/named.h", "#define NAMED 300");
    folder.write(
        "include/up.h",
        "#error the link's own parent is not the one that counts",
    );
    folder.write(
        "include/named.h",
        "#error the one beside its includer comes first",
    );
    std::os::unix::fs::symlink("../real/deep", folder.path("include/link")).unwrap();
    let includes = format!(
        "#include <link/h.h>\n#include \"{}\"",
        folder.path("real/deep/h.h").display()
    );
    let request = storing(&includes, "H + UP + NAMED")
        .define("NAME", "\"named.h\"")
        .include_dir(folder.path("include"));
    folder.assert_misses_then_hits(&request, 321);
    folder.write("real/up.h", "\u{feff}#define UP 30");
    folder.assert_misses_then_hits(&request, 331);
}

#[cfg(unix)]
#[test]
fn with_nowhere_to_write_headers_are_passed_in_memory() {
    alone(
        |command| _ = command.env("TMPDIR", "/nonexistent"),
        || {
            let compiler = with_workers().cache_size(0).build().unwrap();
            let includes = "#include <cstdint>\n#include <cuda_fp16.h>\n#include \"lib/a.h\"\n#include \"lib/b.h\"";
            let request = storing(includes, "sizeof(std::uint16_t) + sizeof(__half) + B")
                .header("lib/a.h", "#include \"b.h\"")
                .header("lib/b.h", "#pragma once\nconstexpr int B = 10;");
            let output = compiler.compile(request).unwrap();
            assert_eq!(stored(&output), 14);
            assert_has(output.not_cached().unwrap(), &["/nonexistent", "TMPDIR"]);

            let with_bom = compiler.compile(sample("bom_header.cu")).unwrap();
            assert_eq!(with_bom.kernels().len(), 1);
            assert_eq!(compiler.compile(storing("", 1)).unwrap().not_cached(), None);
        },
    );
}

#[test]
fn libcudacxx_and_curand_compile_or_name_their_package() {
    let folder = Folder::new();
    for (file, header) in [
        ("atomic.cu", "cuda/atomic"),
        ("complex.cu", "cuda/std/complex"),
        ("curand.cu", "curand_kernel.h"),
    ] {
        let result = folder
            .cached()
            .compile(sample(&format!("libraries/{file}")));
        if toolkit().header(header).is_ok() {
            let output = result.unwrap();
            assert_eq!(output.kernels().len(), 1, "{file}");
            assert_eq!(output.not_cached(), None, "{file}");
        } else {
            fails_with(result, &[header, " install "]);
        }
    }
}

#[test]
fn every_arch_of_a_fatbin_takes_the_same_branch() {
    let source = "#if UINT_MAX > 65535\nextern \"C\" __global__ void wide() {}\n\
                  #else\nextern \"C\" __global__ void narrow() {}\n#endif";
    let result = uncached().compile(Cuda::new("k.cu", source).arch("sm_80").arch("sm_86"));
    if since(12, 4) {
        assert_eq!(result.unwrap().kernels(), ["wide"]);
    } else {
        fails_with(result, &["nvFatbin"]);
    }
}

#[cfg(unix)]
#[test]
fn a_probe_is_right_however_it_is_written_and_whatever_is_copied() {
    let branch =
        |condition: &str| format!("#if {condition}\n#define N 1\n#else\n#define N 2\n#endif");
    let probes = [
        "constexpr int N = __has_include(<v1/a.h>) ? 1 : 2;".to_owned(),
        format!(
            "#define HAS(x) __has_include(x)\n{}",
            branch("HAS(<ARCH/a.h>)")
        ),
        format!("#define NAME <ARCH/a.h>\n{}", branch("__has_include(NAME)")),
        format!(
            "#define TEXT(x) #x\n{}",
            branch("__has_include(TEXT(v1/a.h))")
        ),
        format!("// What??/ Why?\n{}", branch("__has_include(<v1/a.h>)")),
    ];
    for header in ["", "\u{feff}"] {
        for probe in &probes {
            let folder = Folder::new();
            folder.write("h.h", header);
            let request = storing(&format!("#include <h.h>\n{probe}"), "N")
                .define("ARCH", "v1")
                .include_dir(folder.root());
            assert_eq!(value_of(&folder.cached(), request.clone()), 2, "{probe}");
            folder.write("v1/a.h", "");
            assert_eq!(value_of(&folder.cached(), request), 1, "{probe}");
        }
    }
}

#[test]
fn a_name_from_a_macro_may_have_a_backslash() {
    let folder = Folder::new();
    folder.write("lib/h.h", "#define N 4");
    let request =
        storing("#define NAME \"lib\\h.h\"\n#include NAME", "N").include_dir(folder.root());
    folder.assert_misses_then_hits(&request, 4);
}

#[test]
fn no_temporary_path_gets_into_an_image() {
    let folder = Folder::new();
    folder.write("bom.h", "\u{feff}");
    let plain = folder.write("k.cu", storing_source("#include \"bom.h\"", 1));
    let base_file = folder.write(
        "base.cu",
        storing_source("#include \"bom.h\"", "sizeof(__BASE_FILE__)"),
    );
    let length = base_file.as_os_str().len() as i64;
    assert_eq!(
        value_of(&uncached(), Cuda::file(base_file).arch(PTX_ARCH)),
        length + 1
    );

    let request = Cuda::file(plain).arch(PTX_ARCH);
    for request in [request.clone().debug(true), request.lto(true)] {
        let [first, second] = [(); 2].map(|()| uncached().compile(&request).unwrap());
        assert_lacks(String::from_utf8_lossy(first.image()), "root-1");
        if since(12, 9) {
            assert!(first.image() == second.image());
        }
    }
}

#[test]
fn a_pre_included_header_keeps_its_name() {
    let folder = Folder::new();
    let header = folder.write("p.h", "#warning here");
    let request = storing("", 1).option(format!("--pre-include={}", header.display()));
    let output = uncached().compile(request).unwrap();
    assert_eq!(output.diagnostics()[0].file.as_deref(), header.to_str());
}

#[test]
fn a_header_in_memory_may_have_the_name_of_anothers_folder() {
    let request = storing("#include <a>\n#include <a/b.h>", "A + B")
        .header("a", "#define A 1")
        .header("a/b.h", "#define B 2");
    Folder::new().assert_misses_then_hits(&request, 3);
}

#[test]
fn include_next_through_a_macro_passes_a_header_in_memory_in_a_mirror_too() {
    for byte_order_mark in ["", "\u{feff}"] {
        let folder = Folder::new();
        let next = "#define NAME \"value.h\"\n#include_next NAME\n";
        folder.write("first/next.h", format!("{byte_order_mark}{next}"));
        folder.write("second/other.h", "");
        folder.write("second/value.h", "#define VALUE 2\n");
        let request = storing("#include <other.h>\n#include <next.h>", "VALUE")
            .header("value.h", "#define VALUE 1\n")
            .include_dir(folder.path("first"))
            .include_dir(folder.path("second"));
        folder.assert_misses_then_hits(&request, 2);
    }
}
