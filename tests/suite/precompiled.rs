//! Precompiled headers change the time, and nothing else.

use rtc_compiler::{Compiler, Cuda, ErrorKind, Mode};

use crate::support::*;

/// A request that gets a precompiled header: in NVRTC's mode for libcu++, and on CUDA 11, whose wheels
/// lack that, in nvcc's.
fn heavy(header: &str, body: &str) -> Cuda {
    named("k.cu", &format!("#include \"own.h\"\n{body}")).header("own.h", header)
}

fn named(name: &str, source: &str) -> Cuda {
    let library = if since(12, 0) {
        "cuda/std/atomic"
    } else {
        "stdint.h"
    };
    Cuda::new(name, format!("#include <{library}>\n{source}")).arch(PTX_ARCH)
}

/// Compiles a batch on one worker, checks it against compiles that store no header, and counts the reuses.
/// Exactly the requests at the positions in `failing` must fail.
#[track_caller]
fn reuses(requests: &[Cuda], failing: &[usize]) -> u64 {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let plain = with_workers()
        .no_cache()
        .no_precompiled_headers()
        .build()
        .unwrap();
    let results = compiler.compile_all(requests);
    let plain_results = plain.compile_all(requests);
    for (position, (result, expected)) in results.into_iter().zip(plain_results).enumerate() {
        if failing.contains(&position) {
            let error = result.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Compile, "{error}");
            assert_eq!(error.log(), expected.unwrap_err().log());
            continue;
        }
        let output = result.unwrap();
        let expected = expected.unwrap();
        assert_eq!(output.log(), expected.log());
        assert!(output.image() == expected.image(), "request {position}");
    }
    assert_eq!(plain.stats().pch_reuses, 0);
    compiler.stats().pch_reuses
}

fn values_of(requests: &[Cuda]) -> Vec<i64> {
    let compiler = in_process();
    requests
        .iter()
        .map(|request| value_of(&compiler, request.clone()))
        .collect()
}

#[test]
fn the_bodys_defines_warnings_and_errors_are_its_own() {
    let bodies = [
        "#define N 1",
        "#define N 2\nstatic __device__ void spare() { int unused; }",
        "#define N missing",
        "#define N 4",
    ];
    let requests = bodies.map(|before| heavy("", &storing_source(before, "N + __LINE__")));
    assert_eq!(reuses(&requests, &[2]), 2);
    assert_eq!(values_of(&requests[..2]), [5, 7]);
}

#[test]
fn a_headers_warning_is_given_for_each_source() {
    let compiler = in_process();
    for value in [1, 2] {
        let output = compiler
            .compile(heavy("#warning old", &storing_source("", value)))
            .unwrap();
        assert_has(&output.diagnostics()[0], &["own.h:1", "old"]);
    }
    assert_eq!(compiler.stats().pch_reuses, 1);
}

#[test]
fn a_headers_pragmas_and_macros_still_apply() {
    let body = storing_source("struct S { char c; int i; };", "V(S)");
    let requests = [
        "#pragma pack(1)\n#define V sizeof",
        "#define PACK _Pragma(\"pack(2)\")\nPACK\n#define V(...) sizeof(__VA_ARGS__)",
        "#undef __align__\nconstexpr int __align__ = 3;\n#define V(type) __align__",
        "#define V(type) sizeof(R\"(a\\n)\")",
    ]
    .map(|header| heavy(header, &body));
    assert_eq!(values_of(&requests), [5, 6, 3, 4]);
}

#[test]
fn a_raw_define_is_expanded_once() {
    let header = "constexpr int FROM_HEADER = 1;\n#undef GONE\nconstexpr int GONE = 20;";
    let request = heavy(header, &storing_source("", "FROM_HEADER + GONE + KEPT"));
    let request = request.option("-DGONE=oops").option("-DKEPT=300");
    assert_eq!(values_of(&[request]), [321]);
}

#[test]
fn defines_may_differ_if_no_header_uses_them() {
    let header = "// WIDTH is not used here.\nconstexpr int FROM_HEADER = SHARED;";
    let body = storing_source("", "FROM_HEADER + WIDTH");
    let requests = [1, 2, 3].map(|value| {
        heavy(header, &body)
            .define("SHARED", 10)
            .define("WIDTH", value)
    });
    assert_eq!(reuses(&requests, &[]), 2);
    assert_eq!(values_of(&requests), [11, 12, 13]);
}

#[test]
fn a_header_gets_the_real_value_of_a_define_however_it_uses_it() {
    let as_text = "#define TEXT_(x) #x\n#define TEXT(x) TEXT_(x)\n";
    let join = "#define JOIN(a, b) a##b\n";
    for (header, expected) in [
        (
            format!("{as_text}constexpr int V = sizeof(TEXT(LENGTH));"),
            [2, 4],
        ),
        (
            format!("{as_text}constexpr int V = sizeof(TEXT(ALIAS));"),
            [2, 4],
        ),
        (format!("{join}constexpr int V = JOIN(LEN, GTH);"), [1, 300]),
        (
            format!("{join}#if JOIN(LEN, GTH) > 1\n#define V 2\n#else\n#define V 3\n#endif"),
            [3, 2],
        ),
        (
            "#undef LENGTH\n#define LENGTH 7\n#define V LENGTH".to_owned(),
            [7, 7],
        ),
    ] {
        let mut request = heavy(&header, &storing_source("", "V"));
        if header.contains("ALIAS") {
            request = request.option("-DALIAS=LENGTH");
        }
        let requests = [1, 300].map(|value| request.clone().define("LENGTH", value));
        assert_eq!(values_of(&requests), expected, "{header}");
    }
}

#[test]
fn requests_with_the_same_value_share_among_themselves() {
    let mut requests = Vec::new();
    for addend in [10, 20] {
        for value in [1, 2] {
            let body = storing_source("", format!("FROM_HEADER + {addend}"));
            requests
                .push(heavy("constexpr int FROM_HEADER = WIDTH;", &body).define("WIDTH", value));
        }
    }
    assert_eq!(reuses(&requests, &[]), 2);
}

#[test]
fn sources_with_other_names_and_comments_share_one_unless_their_prefix_has_code() {
    for (prefix, expected) in [
        ("#define Q 1", 1),
        ("constexpr int Q = sizeof(__FILE__);", 0),
    ] {
        let requests = ["a.cu", "longer.cu"].map(|name| {
            let before = format!("// {name}\n{prefix}\n#include <own.h>");
            named(name, &storing_source(&before, "Q")).header("own.h", "")
        });
        assert_eq!(reuses(&requests, &[]), expected, "{prefix}");
    }
}

#[test]
fn an_edited_header_is_precompiled_again_and_a_reuse_is_cached() {
    let folder = Folder::new();
    let compiler = with_workers()
        .jobs(1)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    let requests = [1, 2, 3].map(|value| {
        let source = storing_source("#include <small.h>", format!("N + {value}"));
        named("k.cu", &source)
            .include_dir(folder.path("first"))
            .include_dir(folder.root())
    });
    for (file, n, is_cached) in [
        ("small.h", 10, false),
        ("small.h", 20, false),
        ("small.h", 10, true),
        ("first/small.h", 30, false),
    ] {
        let path = folder.write(file, format!("#define N {n}"));
        for (value, result) in (1..).zip(compiler.compile_all(&requests)) {
            let output = result.unwrap();
            assert_eq!(stored(&output), n + value);
            assert_eq!(output.is_cached(), is_cached);
            assert_eq!(output.dependencies(), std::slice::from_ref(&path));
        }
    }
    assert_eq!(compiler.stats().pch_reuses, 6);
}

#[test]
fn a_new_process_reuses_one_and_gives_the_bytes_of_an_empty_cache() {
    let compile = |cache: &Folder, value, mode| {
        let compiler = cache.cached();
        let request = heavy("", &storing_source("", value)).like_nvcc(mode == Mode::Nvcc);
        (
            compiler.compile(request).unwrap(),
            compiler.stats().pch_reuses,
        )
    };
    for mode in [Mode::Nvrtc, Mode::Nvcc] {
        let warm = Folder::new();
        assert_eq!(compile(&warm, 1, mode).1, 0);
        let (edited, reuses) = compile(&warm, 2, mode);
        assert_eq!(reuses, 1);
        assert!(edited.image() == compile(&Folder::new(), 2, mode).0.image());
    }
}

#[test]
fn of_workers_that_start_together_only_one_makes_it() {
    let cache = Folder::new();
    let compiler = with_workers().cache_dir(cache.root()).jobs(4);
    let compiler = compiler.build().unwrap();
    let requests = (0..4).map(|value| heavy("", &storing_source("", value)));
    for (value, result) in (0..).zip(compiler.compile_all(requests)) {
        assert_eq!(stored(&result.unwrap()), value);
    }
    assert_eq!(compiler.stats().pch_reuses, 3);
}

#[test]
fn light_headers_are_compiled_directly() {
    let compiler = in_process();
    for value in [1, 2] {
        let request = storing("#include <cuda_fp16.h>\n#include <mma.h>", value);
        assert_eq!(value_of(&compiler, request), value);
    }
    assert_eq!(compiler.stats().pch_reuses, 0);
}

#[test]
fn what_follows_the_includes_may_still_ask_for_a_header() {
    let asks = "#if HAS\n#define V 1\n#else\n#define V 2\n#endif";
    let requests = [
        heavy(
            "",
            &storing_source(&asks.replace("HAS", "__has_include(<own.h>)"), "V"),
        ),
        heavy(
            "#define HAS __has_include(<own.h>)",
            &storing_source(asks, "V"),
        ),
    ];
    assert_eq!(values_of(&requests), [1, 1]);
}

#[test]
fn no_file_is_left_behind() {
    let temporary = Folder::new();
    alone(
        |command| temporary.make_temp_dir_of(command),
        || {
            let before = files_under(&std::env::temp_dir(), "");
            for builder in [with_workers(), Compiler::builder().no_workers()] {
                let compiler = builder.no_cache().jobs(1).build().unwrap();
                let requests = (0..3).map(|value| heavy("", &storing_source("", value)));
                for result in compiler.compile_all(requests) {
                    result.unwrap();
                }
                assert_eq!(compiler.stats().pch_reuses, 2);
            }
            assert_eq!(files_under(&std::env::temp_dir(), ""), before);
        },
    );
    assert_eq!(temporary.root().read_dir().unwrap().count(), 0);
}

#[test]
fn a_condition_on_its_own_line_is_not_shared() {
    let before =
        "#include <own.h>\n#if HERE > 5\n#define V 2\n#else\n#define V 1\n#endif\n#include <own.h>";
    let requests = ["", "\n\n\n\n"].map(|blank| {
        named("k.cu", &storing_source(&format!("{blank}{before}"), "V"))
            .header("own.h", "#define HERE __LINE__")
    });
    assert_eq!(values_of(&requests), [1, 2]);
}

#[test]
fn a_supplied_header_redefines_a_define_as_under_nvcc() {
    let request = storing("#include <cinttypes>", "sizeof(PRId8)").define("PRId8", "1.0");
    assert_eq!(values_of(&[request]), [2]);
}
