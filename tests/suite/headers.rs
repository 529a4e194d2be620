//! How headers are found, and the ones that are supplied.

use rtc_compiler::Cuda;

use crate::support::*;

fn value(request: Cuda) -> i64 {
    stored(&in_process().compile(request).unwrap())
}

#[test]
fn the_standard_headers_hold_what_they_should() {
    let mut files = files_under(&input("std"), ".cu");
    files.retain(|file| since(12, 0) || !file.to_string_lossy().contains("libcudacxx"));
    assert!(files.len() >= 6);
    for result in uncached().compile_all(files.iter().map(|file| Cuda::file(file).arch(PTX_ARCH))) {
        assert_eq!(result.unwrap().log(), "");
    }
}

#[test]
fn nvccs_implicit_names_yield_to_the_users_own() {
    assert_eq!(
        value(storing(
            "",
            "(INFINITY > 1e38f) + sizeof(uint64_t) + int(M_PI)"
        )),
        12
    );
    assert_eq!(
        value(storing(
            "typedef short int64_t;\n#define INFINITY 5\nconstexpr int M_PI = 1;",
            "INFINITY + sizeof(int64_t) + M_PI"
        )),
        8
    );
    assert_eq!(
        value(storing(
            "",
            "std::is_same_v<int, int> + std::numeric_limits<short>::max()"
        )),
        32768
    );
    assert_eq!(
        value(storing(
            "namespace std { template <class> constexpr int is_void_v = 9; }",
            "std::is_void_v<int>"
        )),
        9
    );
    assert_eq!(
        value(storing("", "SIZE").define("SIZE", "sizeof(uint16_t)")),
        2
    );
}

#[test]
fn a_users_header_beats_a_supplied_one_and_can_extend_it() {
    let folder = Folder::new();
    folder.write(
        "own/stdint.h",
        "#pragma once\n#include_next <stdint.h>\n#define MINE 40\n",
    );
    assert_eq!(
        value(
            storing("#include <cstdint>", "MINE + sizeof(std::int16_t)")
                .include_dir(folder.path("own"))
        ),
        42
    );
    assert_eq!(
        value(storing("#include <math.h>", "MINE").header("math.h", "#define MINE 3")),
        3
    );
    // A quoted include is sought beside its file first, and one in angle brackets is not.
    folder.write("math.h", "#include <math.h>\n#define MINE int(M_E)\n");
    assert_eq!(
        value(
            Cuda::file(folder.write("k.cu", storing_source("#include \"math.h\"", "MINE")))
                .arch(PTX_ARCH)
        ),
        2
    );
}

#[test]
fn one_name_can_mean_two_files_and_two_names_one() {
    let folder = Folder::new();
    for (library, number) in [("a", 1), ("b", 20)] {
        folder.write(
            &format!("{library}/common.h"),
            format!("#pragma once\nconstexpr int {library} = {number};"),
        );
        folder.write(
            &format!("{library}/{library}.h"),
            "#include \"common.h\"\n#include \"../a/./common.h\"\n#include \"..\\a\\common.h\"",
        );
    }
    assert_eq!(
        value(storing("#include <a/a.h>\n#include \"b/b.h\"", "a + b").include_dir(folder.root())),
        21
    );
}

#[test]
fn headers_in_memory_find_each_other() {
    let request = storing(
        "#include \"lib/all.h\"\n#if __has_include(<lib/one.h>) && !__has_include(\"none.h\")\n#define HAS 100\n#endif",
        "ONE + TWO + HAS",
    );
    let request = request.header("lib/all.h", "#include \"one.h\"\n#include \"../two.h\"");
    assert_eq!(
        value(
            request
                .header("lib/one.h", "#define ONE 1")
                .header("two.h", "#define TWO 0")
                .header("./two.h", "#define TWO 20")
        ),
        121
    );
}

#[test]
fn includes_through_macros_and_raw_options_work() {
    let folder = Folder::new();
    folder.write(
        "in, here/bom.h",
        "\u{feff}#pragma once\n#include <stdint.h>\nconstexpr int8_t BOM = 4;",
    );
    folder.write(
        "in, here/n5.h",
        "#include \"bom.h\"\n#include <climits>\n#define PASTED CHAR_BIT",
    );
    let computed = "#define TEXT(x) #x\n#define NAME(n) TEXT(n.h)\n#include HEADER\n#include <bom.h>\n#include NAME(n5)";
    assert_eq!(
        value(
            storing(computed, "BOM + PASTED")
                .define("HEADER", "\"bom.h\"")
                .include_dir(folder.path("in, here"))
        ),
        12
    );
    let raw = format!("-I{}", folder.path("in, here").display());
    assert_eq!(
        value(
            storing("", "BOM + D")
                .option(raw)
                .option("--pre-include=bom.h")
                .option("-D")
                .option("D=1")
        ),
        5
    );
}

#[cfg(unix)]
#[test]
fn corner_cases_resolve_as_in_a_c_preprocessor() {
    let folder = Folder::new();
    let file =
        |text: &str| Cuda::file(folder.write("k.cu", storing_source(text, "N"))).arch(PTX_ARCH);
    for (name, text) in [
        ("a/h.h", "#include \"n.h\""),
        ("a/n.h", "#define N 1"),
        ("b/n.h", "#define N 2"),
        ("n.h", "#undef N\n#define N 3"),
    ] {
        folder.write(name, text);
    }
    std::os::unix::fs::symlink("../a/h.h", folder.path("b/h.h")).unwrap();
    assert_eq!(
        value(file(
            "#ifdef A\n#include \"a/h.h\"\n#else\n#include \"b/h.h\"\n#endif"
        )),
        2
    );
    assert_eq!(
        value(file(
            "#include \"a/h.h\"\n#define TEXT(x) #x\n#include TEXT(n.h)"
        )),
        3
    );
    assert_eq!(
        value(file(
            "#define HAS(x) __has_include(x)\n#if HAS(<cuda_fp16.h>)\n#define N 4\n#endif"
        )),
        4
    );
    folder.write("wraps/n.h", "#pragma once\n#include_next <n.h>");
    assert_eq!(
        value(
            ["wraps", "wraps", "b"]
                .iter()
                .fold(file("#include <n.h>"), |request, name| request
                    .include_dir(folder.path(name)))
        ),
        2
    );
}

#[test]
fn passing_the_toolkits_own_folder_changes_nothing() {
    let request = toolkit()
        .include_dirs()
        .iter()
        .fold(sample("half_scale.cu"), Cuda::include_dir);
    let folder = Folder::new();
    let output = folder.cached().compile(request).unwrap();
    assert_eq!(output.dependencies(), [input("half_scale.cu")]);
    let without = folder.cached().compile(sample("half_scale.cu")).unwrap();
    assert!(without.is_cached(), "the two requests must have one key");
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_files_bytes() {
    let clean = "// Größe der Werte für den Würfel, in µm\n#include \"h.h\"\nextern \"C\" __global__ void k(int* v) { *v = \\\n N; }\n";
    let header = "// Größe der Werte für den Würfel\n#define N 7\n";
    let saves: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.chars().map(|c| c as u8).collect(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
        |text| text.replace("int* v", "int*\u{a0}v").into(),
    ];
    let folder = Folder::new();
    let images = saves.map(|save| {
        folder.write("mes données/h.h", save(header));
        let output = in_process()
            .compile(Cuda::file(folder.write("mes données/k é.cu", save(clean))).arch(PTX_ARCH))
            .unwrap();
        assert_eq!(stored(&output), 7);
        output.image().to_vec()
    });
    assert!(images.iter().all(|image| *image == images[0]));
}

#[test]
fn diagnostics_keep_the_users_names_lines_and_columns() {
    let folder = Folder::new();
    let header = folder.write(
        "mes données/h (1).h",
        "\u{feff}#include \\\r\n <stdint.h>\r\n\t/* é */ __device__ int x = missing;\r\n",
    );
    let error = in_process()
        .compile(storing("#include \"h (1).h\"", 1).include_dir(header.parent().unwrap()))
        .unwrap_err();
    let first = &error.diagnostics()[0];
    assert_eq!(
        (first.file.as_deref(), first.line),
        (header.to_str(), Some(3))
    );
    assert_eq!(first.column, since(12, 1).then_some(29));

    let error = fails_with(
        in_process().compile(storing("\n  #  include \"gone.h\"", 1)),
        &["gone.h", "include_dir"],
    );
    assert_eq!(
        error.diagnostics()[0].source_line.as_deref(),
        Some("  #  include \"gone.h\"")
    );
}
