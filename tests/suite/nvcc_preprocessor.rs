//! nvcc's flags that reach its preprocessor.

use crate::nvcc_options::{assert_refused, with};
use crate::support::*;

#[test]
fn a_definition_that_nvcc_would_take_for_several_is_refused() {
    for line in [
        "-DA=1,B=2",
        "-D A,B",
        "--define-macro=A=(1,2),B=3",
        "-DA=1,F(x)=x",
    ] {
        assert_refused(with(storing("", 1), line), &["several macros", "`define`"]);
    }
}

#[test]
fn any_other_definition_keeps_its_commas() {
    let compiler = in_process();
    let before = "__device__ int sum(int a, int b) { return a + b; }\nconstexpr int B = 2;";
    for (option, value) in [
        ("-DA=1,2", "sum(A)"),
        ("-DA=1,B", "sum(A)"),
        ("-DA=2,B==2", "sum(A)"),
        ("-DA=1\\,2", "sum(A)"),
        ("-DA(x,y)=x+y", "A(1, 2)"),
        ("-DA=\",B=\"", "sizeof(A) - 1"),
        ("-DA=[](int x,int y=2){return x+y;}", "A(1)"),
    ] {
        let request = storing(before, value).option(option);
        assert_eq!(value_of(&compiler, request), 3, "{option}");
    }
}

#[test]
fn macros_to_undefine_and_headers_to_include_are_lists() {
    let compiler = in_process();
    let before = "#if defined A || defined B\n#define V 0\n#else\n#define V 1\n#endif";
    let undefining = with(storing(before, "V"), "-DA -DB -UA,B");
    assert_eq!(value_of(&compiler, undefining), 1);

    let including = with(storing("", "b + c"), "-include a.h,b.h -include c\\,d.h")
        .header("a.h", "constexpr int a = 1;")
        .header("b.h", "constexpr int b = a + 1;")
        .header("c,d.h", "constexpr int c = 5;");
    assert_eq!(value_of(&compiler, including), 7);
}

#[test]
fn a_system_folder_comes_after_the_toolkits() {
    let folder = Folder::new();
    folder.write("system/cuda_fp16.h", "#error the toolkit's comes first");
    folder.write("system/v.h", "#define V 4");
    let flag = format!("-isystem={}", folder.path("system").display());
    let request = storing("#include <cuda_fp16.h>\n#include <v.h>", "V").option(flag);
    folder.assert_misses_then_hits(&request, 4);
    folder.assert_misses_then_hits(&request.clone().like_nvcc(true), 4);
    folder.write("system/v.h", "#define V 5");
    folder.assert_misses_then_hits(&request, 5);
}

#[test]
fn a_standard_header_in_a_system_folder_is_never_passed_over() {
    let folder = Folder::new();
    folder.write("system/other.h", "");
    let flag = format!("-isystem={}", folder.path("system").display());
    let request = storing("#include <limits>", 1).option(flag).like_nvcc(true);
    folder.assert_misses_then_hits(&request, 1);
    folder.write("system/limits", "");
    let result = folder.cached().compile(request);
    fails_with(result, &["<limits>", "-isystem", "-I"]);
}

#[test]
fn a_macro_that_a_host_flag_would_change_is_an_error_where_it_is_used() {
    let folder = Folder::new();
    for (line, name) in [
        ("-Xcompiler -fopenmp", "_OPENMP"),
        ("-Xcompiler=-Wall,-pthread", "_REENTRANT"),
        ("-Xcompiler -march=native", "__AVX2__"),
        ("-mf16c -forward-unknown-to-host-compiler", "__F16C__"),
        ("-Xcompiler -fPIC", "__PIE__"),
        ("-O3", "__OPTIMIZE__"),
        ("-ccbin /usr/bin/clang++-15", "__clang_major__"),
    ] {
        let header = format!("// {name}\n#if {name}\n#endif\n");
        let request = storing("#include \"h.h\"", 1).header("h.h", header);
        // The result without the flag must not answer from the cache.
        folder.cached().compile(&request).unwrap();
        let request = with(request, line);
        fails_with(folder.cached().compile(&request), &["h.h:2", name]);
        folder.assert_misses_then_hits(&request.define(name, 1), 1);
    }
}

#[test]
fn a_host_flag_is_left_out_if_its_macros_are_not_used() {
    let before = "// _OPENMP\n#ifdef __SSE2__\n#endif\n#ifdef __PIC__\n#endif";
    let line = "-O3 -fPIC -Xcompiler -fopenmp,-march=native -forward-unknown-to-host-compiler";
    Folder::new().assert_misses_then_hits(&with(storing(before, 1), line), 1);
}

#[test]
fn a_macro_of_the_host_compilers_can_be_undefined() {
    let before = "#ifdef __PIE__\n#define V 0\n#else\n#define V 1\n#endif";
    let request = with(storing(before, "V"), "-Xcompiler -fPIC -U__PIE__");
    assert_eq!(value_of(&in_process(), request.like_nvcc(true)), 1);
}
