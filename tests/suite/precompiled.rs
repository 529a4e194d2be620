//! Precompiled headers change the time, and nothing else.

use rtc_compiler::{Compiler, Cuda, ErrorKind, Output};

use crate::support::*;

/// A request whose header is large enough to be precompiled.
fn heavy(header: &str, body: &str) -> Cuda {
    let padded = format!("/*{}*/\n{header}\n", " padding\n".repeat(240_000));
    Cuda::new("k.cu", format!("#include \"heavy.h\"\n{body}"))
        .header("heavy.h", padded)
        .arch(PTX_ARCH)
}

/// Compiles a batch on one worker, checks it against plain compiles, and counts the reuses. Exactly
/// the requests at the positions in `failing` must fail.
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
        assert_eq!(
            (output.log(), output.kernels()),
            (expected.log(), expected.kernels())
        );
        if since(12, 9) {
            assert!(output.image() == expected.image(), "request {position}");
        } else {
            assert_eq!(repeatable_lines(&output), repeatable_lines(&expected));
        }
    }
    assert_eq!(plain.stats().pch_reuses, 0);
    compiler.stats().pch_reuses
}

/// Before 12.9, the names of CUB's internal symbols differ from process to process.
fn repeatable_lines(output: &Output) -> Vec<&str> {
    let lines = output.ptx().unwrap().lines();
    lines.filter(|line| !line.contains("_INTERNAL_")).collect()
}

fn if_supported(count: u64) -> u64 {
    if since(12, 8) { count } else { 0 }
}

#[test]
fn instantiations_of_cub_share_one() {
    // A cubin can be compared only from 12.9 on, where its symbols are the same in every process.
    let arch = if since(12, 9) { ARCH } else { PTX_ARCH };
    let requests = [32, 64, 128].map(|block| {
        Cuda::file(input("block_sum.cu"))
            .arch(arch)
            .instantiate(format!("block_sum<{block}, 4>"))
    });
    // The wheels of CUDA 11 have no CUB.
    let failing: &[usize] = if since(12, 0) { &[] } else { &[0, 1, 2] };
    assert_eq!(reuses(&requests, failing), if_supported(2));
}

#[test]
fn the_bodys_defines_warnings_and_errors_are_its_own() {
    let bodies = [
        "#define N 1",
        "#define N 2\nstatic __device__ void spare() { int unused; }",
        "#define N missing",
        "#define N 4",
    ];
    assert_eq!(
        reuses(
            &bodies.map(|before| heavy("", &storing_source(before, "N + __LINE__"))),
            &[2]
        ),
        if_supported(2)
    );
}

#[test]
fn a_header_that_warns_is_not_reused() {
    assert_eq!(
        reuses(
            &[1, 2, 3].map(|value| heavy("#warning old", &storing_source("", value))),
            &[]
        ),
        0
    );
}

#[test]
fn a_headers_pragmas_still_apply() {
    let body = |value| {
        storing_source(
            "struct S { char c; int i; };\n__device__ void spare() { int unused; }",
            format!("sizeof(S) + {value}"),
        )
    };
    for (pragma, expected) in [
        ("#pragma nv_diag_suppress 177", if_supported(2)),
        ("// A pragmatic comment.", if_supported(2)),
        (
            "#pragma GCC diagnostic push\n#pragma GCC diagnostic pop",
            if_supported(2),
        ),
        ("#pragma pack(1)", 0),
        ("#define PACK _Pragma(\"pack(1)\")\nPACK", 0),
    ] {
        assert_eq!(
            reuses(&[1, 2, 3].map(|value| heavy(pragma, &body(value))), &[]),
            expected
        );
    }
}

#[test]
fn defines_may_differ_if_no_header_uses_them() {
    let header = "// N is not used here.\nconstexpr int FROM_HEADER = SHARED;";
    let body = storing_source("", "FROM_HEADER + N");
    let requests =
        [1, 2, 3].map(|value| heavy(header, &body).define("SHARED", 10).define("N", value));
    assert_eq!(reuses(&requests, &[]), if_supported(2));
}

#[test]
fn a_header_gets_the_real_value_of_a_define_however_it_uses_it() {
    let headers = [
        "#define TEXT_(x) #x\n#define TEXT(x) TEXT_(x)\nconstexpr int V = sizeof(TEXT(LENGTH));",
        "#define JOIN(a, b) a##b\nconstexpr int V = JOIN(LEN, GTH);",
        "#undef LENGTH\n#define LENGTH 7\n#define V LENGTH",
    ];
    for header in headers {
        let body = storing_source("", "V");
        let requests = [1, 20, 300].map(|value| heavy(header, &body).define("LENGTH", value));
        assert_eq!(reuses(&requests, &[]), 0, "{header}");
    }
}

#[test]
fn a_define_that_a_raw_one_passes_on_counts_as_used() {
    let header =
        "#define TEXT_(x) #x\n#define TEXT(x) TEXT_(x)\nconstexpr int V = sizeof(TEXT(ALIAS));";
    let request = heavy(header, &storing_source("", "V")).option("-DALIAS=LENGTH");
    let requests = [1, 20, 300].map(|value| request.clone().define("LENGTH", value));
    assert_eq!(reuses(&requests, &[]), 0);
}

#[test]
fn a_redefined_macro_is_reported_in_its_own_source() {
    let padded = format!("/*{}*/", " padding\n".repeat(240_000));
    let requests = ["a.cu", "b.cu", "c.cu"].map(|name| {
        let source = storing_source("#define Q 1\n#include <heavy.h>\n#define Q 2", "Q");
        Cuda::new(name, source)
            .header("heavy.h", &padded)
            .arch(PTX_ARCH)
    });
    assert_eq!(reuses(&requests, &[]), 0);
}

#[test]
fn requests_with_the_same_value_share_among_themselves() {
    let header = "constexpr int FROM_HEADER = N;";
    let mut requests = Vec::new();
    for addend in [10, 20] {
        for value in [1, 2] {
            let body = storing_source("", format!("FROM_HEADER + {addend}"));
            requests.push(heavy(header, &body).define("N", value));
        }
    }
    assert_eq!(reuses(&requests, &[]), if_supported(2));
}

#[test]
fn sources_that_need_an_implicit_name_share_one() {
    let requests =
        [1, 2, 3].map(|value| heavy("", &storing_source("", format!("uint8_t({value})"))));
    assert_eq!(reuses(&requests, &[]), if_supported(2));
}

#[test]
fn an_edited_header_is_precompiled_again_and_a_reuse_is_cached() {
    let folder = Folder::new();
    let padding = " padding\n".repeat(240_000);
    folder.write("heavy.h", format!("/*{padding}*/\n#include \"small.h\""));
    let compiler = with_workers()
        .jobs(1)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    let requests = [1, 2, 3].map(|value| {
        storing("#include <heavy.h>", format!("N + {value}")).include_dir(folder.root())
    });
    for (n, is_cached) in [(10, false), (20, false), (10, true)] {
        folder.write("small.h", format!("#define N {n}"));
        for (value, result) in (1..).zip(compiler.compile_all(&requests)) {
            let output = result.unwrap();
            assert_eq!(stored(&output), n + value);
            assert_eq!(output.is_cached(), is_cached);
            assert_eq!(
                output.dependencies(),
                [folder.path("heavy.h"), folder.path("small.h")]
            );
        }
    }
    assert_eq!(compiler.stats().pch_reuses, if_supported(4));
}

#[test]
fn requests_that_cannot_share_make_none() {
    let temporary = Folder::new();
    alone(
        |command| temporary.make_temp_dir_of(command),
        || {
            let header = "constexpr int FROM_HEADER = N;";
            let differing = [1, 2, 3]
                .map(|value| heavy(header, &storing_source("", "FROM_HEADER")).define("N", value));
            assert_eq!(reuses(&differing, &[]), 0);
            assert_eq!(files_made_for(&differing), 0);

            let sharing = [1, 2, 3].map(|value| heavy("", &storing_source("", value)));
            assert_eq!(files_made_for(&sharing), if_supported(1));
        },
    );
}

/// How many precompiled headers a worker holds after a batch.
fn files_made_for(requests: &[Cuda]) -> u64 {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    for result in compiler.compile_all(requests) {
        result.unwrap();
    }
    files_under(&std::env::temp_dir(), ".pch").len() as u64
}

#[test]
fn single_calls_start_to_share_once_a_pattern_shows() {
    let compiler = uncached();
    for value in 0..5 {
        assert_eq!(
            stored(
                &compiler
                    .compile(heavy("", &storing_source("", value)))
                    .unwrap()
            ),
            value
        );
    }
    assert_eq!(compiler.stats().pch_reuses, if_supported(2));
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
                assert_eq!(compiler.stats().pch_reuses, if_supported(2));
            }
            assert_eq!(files_under(&std::env::temp_dir(), ""), before);
        },
    );
    assert_eq!(temporary.root().read_dir().unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn pragma_once_knows_a_precompiled_file_under_another_name() {
    let folder = Folder::new();
    let counting = "#pragma once\n#ifdef COUNT\n#undef COUNT\n#define COUNT 2\n#else\n#define COUNT 1\n#endif\n";
    let original = folder.write("counting.h", counting);
    std::fs::hard_link(&original, folder.path("hard.h")).unwrap();
    std::os::unix::fs::symlink(&original, folder.path("soft.h")).unwrap();
    for (name, expected_reuses) in [("./counting.h", 1), ("hard.h", 0), ("soft.h", 0)] {
        let before = format!("__device__ int after_the_prefix;\n#include <{name}>");
        let requests = ["COUNT", "COUNT + 10"].map(|value| {
            heavy("#include <counting.h>", &storing_source(&before, value))
                .include_dir(folder.root())
        });
        assert_eq!(reuses(&requests, &[]), if_supported(expected_reuses));
    }
}
