//! How headers are found, and the ones that are supplied.

use rtc_compiler::{Cuda, Dialect};

use crate::support::*;

#[track_caller]
fn value(request: Cuda) -> i64 {
    value_of(&in_process(), request)
}

#[track_caller]
fn nvccs_value(request: Cuda) -> i64 {
    value(request.like_nvcc(true))
}

#[test]
fn the_standard_headers_hold_what_they_should() {
    let mut files = files_under(&input("std"), ".cu");
    if !since(12, 0) {
        files.retain(|file| !file.to_string_lossy().contains("libcudacxx"));
    }
    assert!(files.len() >= 6);
    let requests = files
        .iter()
        .map(|file| Cuda::file(file).arch(PTX_ARCH).like_nvcc(true));
    let results = uncached().compile_all(requests);
    assert_eq!(results.len(), files.len());
    for result in results {
        assert_eq!(result.unwrap().log(), "");
    }
}

#[test]
fn the_library_headers_compile_in_the_other_dialects() {
    let mut dialects = vec![Dialect::Cpp11, Dialect::Cpp14];
    if since(12, 0) {
        dialects.push(Dialect::Cpp20);
    }
    for dialect in dialects {
        for name in ["std/containers.cu", "std/traits.cu"] {
            let request = Cuda::file(input(name)).arch(PTX_ARCH).dialect(dialect);
            let output = in_process().compile(request.like_nvcc(true)).unwrap();
            assert_eq!(output.log(), "", "{name} in {dialect:?}");
        }
    }
}

/// The supplied headers that host code uses too, for more than a device can do.
const SHARED_WITH_THE_HOST: &str = "\
    #include <atomic>\n#include <bitset>\n#include <chrono>\n#include <compare>\n#include <concepts>\n\
    #include <iterator>\n#include <numbers>\n#include <optional>\n#include <ratio>\n#include <span>\n\
    #include <source_location>\n#include <string_view>\n#include <variant>\n";

#[test]
fn a_header_that_the_host_uses_too_is_no_host_code_in_any_dialect() {
    let mut dialects = vec![Dialect::Cpp11, Dialect::Cpp14, Dialect::Cpp17];
    if since(12, 0) {
        dialects.push(Dialect::Cpp20);
    }
    let expression = "std::chrono::seconds(std::chrono::minutes(1) * 2).count() + \
                      sizeof(std::atomic<short>) + std::bitset<3>().size()";
    for dialect in dialects {
        let request = storing(SHARED_WITH_THE_HOST, expression).dialect(dialect);
        let output = in_process().compile(request.deny_host_code(true)).unwrap();
        assert_eq!(stored(&output), 125, "{dialect:?}");
        assert_eq!(output.log(), "", "{dialect:?}");
    }
}

#[test]
fn the_host_may_use_more_of_a_header_than_a_device_has() {
    for host_code in [
        "struct Job { std::optional<std::string> name; std::atomic<long double> sum; };",
        "void launch(std::optional<std::string> name = std::nullopt, std::wstring_view = {});",
        "using namespace std::chrono_literals;\nconstexpr auto PATIENCE = 1.5s;",
        "const auto START = std::chrono::steady_clock::now();",
        "std::atomic<int> launches{0};\nvoid launch() { ++launches; }",
        "struct Timer { std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now(); };",
    ] {
        let request = storing(&format!("{SHARED_WITH_THE_HOST}{host_code}"), 4);
        assert_eq!(value(request), 4, "{host_code}");
    }
}

#[test]
fn what_a_device_lacks_of_a_header_is_an_error() {
    let copied = "struct Copied { __device__ Copied(const Copied&); };";
    for (before, expression, message) in [
        (
            copied,
            "sizeof(std::optional<Copied>)",
            "use cuda::std::optional",
        ),
        (
            "",
            "sizeof(std::optional<std::string>)",
            "host type basic_string",
        ),
        (
            copied,
            "sizeof(std::variant<Copied>)",
            "use cuda::std::variant",
        ),
        ("", "sizeof(std::atomic<char[3]>)", "1, 2, 4 or 8 bytes"),
        ("", "std::atomic<int>(1).load()", "load"),
        ("", "std::bitset<3>(1).count()", "count"),
        (
            "",
            "std::chrono::steady_clock::now().time_since_epoch().count()",
            "now",
        ),
    ] {
        let source = storing_source(&format!("{SHARED_WITH_THE_HOST}{before}"), expression);
        let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
        fails_with(in_process().compile(request), &[message]);
    }

    let without_its_header = storing("#include <string>", "sizeof(std::string_view)");
    fails_with(
        in_process().compile(without_its_header),
        &["only with <string_view>"],
    );
}

#[test]
fn lerp_wins_over_a_programs_template_but_not_over_its_function() {
    if !since(12, 0) {
        return;
    }
    for (definition, expected) in [
        (
            "template <class T> __device__ T lerp(T, T, T) { return 7; }",
            2,
        ),
        (
            "__device__ float lerp(float, float, float) { return 7; }",
            7,
        ),
    ] {
        let request =
            storing(definition, "lerp(1.f, 3.f, .5f) == 2 ? 2 : 7").dialect(Dialect::Cpp20);
        assert_eq!(nvccs_value(request), expected, "{definition}");
    }
}

#[test]
fn nvccs_names_need_no_include() {
    let c_names = storing("", "(INFINITY > 1e38f) + sizeof(uint64_t) + int(M_PI)");
    assert_eq!(nvccs_value(c_names), 12);

    let expression = "std::is_same_v<int, int> + std::numeric_limits<short>::max()";
    assert_eq!(nvccs_value(storing("", expression)), 32768);

    let name_in_a_define = storing("", "SIZE").define("SIZE", "sizeof(uint16_t)");
    assert_eq!(nvccs_value(name_in_a_define), 2);
}

#[test]
fn a_users_header_beats_a_supplied_one_and_can_extend_it() {
    let folder = Folder::new();
    folder.write(
        "own/stdint.h",
        "#pragma once\n#include_next <stdint.h>\n#define MINE 40\n",
    );
    let in_a_folder = storing("#include <cstdint>", "MINE + sizeof(std::int16_t)")
        .include_dir(folder.path("own"));
    assert_eq!(value(in_a_folder), 42);

    let in_memory = storing("#include <math.h>", "MINE").header("math.h", "#define MINE 3");
    assert_eq!(value(in_memory), 3);

    // A quoted include is searched for beside its file first, and one in angle brackets is not.
    folder.write("math.h", "#include <math.h>\n#define MINE int(M_E)\n");
    let file = folder.write("k.cu", storing_source("#include \"math.h\"", "MINE"));
    let beside_the_source = Cuda::file(file).arch(PTX_ARCH);
    assert_eq!(value(beside_the_source), 2);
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
    let includes = "#include <a/a.h>\n#include \"b/b.h\"";
    let request = storing(includes, "a + b").include_dir(folder.root());
    assert_eq!(value(request), 21);
}

#[test]
fn headers_in_memory_find_each_other() {
    let includes = "#include \"lib/all.h\"\n\
                    #if __has_include(<lib/one.h>) && !__has_include(\"none.h\")\n\
                    #define HAS 100\n\
                    #endif";
    let request = storing(includes, "ONE + TWO + HAS")
        .header("lib/all.h", "#include \"one.h\"\n#include \"../two.h\"")
        .header("lib/one.h", "#define ONE 1")
        .header("two.h", "#define TWO 0")
        .header("./two.h", "#define TWO 20");
    assert_eq!(value(request), 121);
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
    let headers = folder.path("in, here");
    let includes = "#define TEXT(x) #x\n\
                    #define NAME(n) TEXT(n.h)\n\
                    #include HEADER\n\
                    #include <bom.h>\n\
                    #include NAME(n5)";
    let through_macros = storing(includes, "BOM + PASTED")
        .define("HEADER", "\"bom.h\"")
        .include_dir(&headers);
    assert_eq!(value(through_macros), 12);

    let through_options = storing("", "BOM + D")
        .option(format!("-I{}", headers.display()))
        .option("--pre-include=bom.h")
        .option("-D")
        .option("D=1");
    assert_eq!(value(through_options), 5);
}

#[cfg(unix)]
#[test]
fn corner_cases_resolve_as_in_a_c_preprocessor() {
    let folder = Folder::new();
    folder.write("a/h.h", "#include \"n.h\"");
    folder.write("a/n.h", "#define N 1");
    folder.write("b/n.h", "#define N 2");
    folder.write("n.h", "#undef N\n#define N 3");
    std::os::unix::fs::symlink("../a/h.h", folder.path("b/h.h")).unwrap();
    let file = |text: &str| {
        let path = folder.write("k.cu", storing_source(text, "N"));
        Cuda::file(path).arch(PTX_ARCH)
    };

    let through_a_symlink = file("#ifdef A\n#include \"a/h.h\"\n#else\n#include \"b/h.h\"\n#endif");
    assert_eq!(value(through_a_symlink), 2);

    let computed_name = file("#include \"a/h.h\"\n#define TEXT(x) #x\n#include TEXT(n.h)");
    assert_eq!(value(computed_name), 3);

    let wrapped_has_include =
        file("#define HAS(x) __has_include(x)\n#if HAS(<cuda_fp16.h>)\n#define N 4\n#endif");
    assert_eq!(value(wrapped_has_include), 4);

    folder.write("wraps/n.h", "#pragma once\n#include_next <n.h>");
    let repeated_folder = file("#include <n.h>")
        .include_dir(folder.path("wraps"))
        .include_dir(folder.path("wraps"))
        .include_dir(folder.path("b"));
    assert_eq!(value(repeated_folder), 2);
}

#[test]
fn passing_the_toolkits_own_folder_changes_nothing() {
    let mut request = sample("half_scale.cu");
    for include_dir in toolkit().include_dirs() {
        request = request.include_dir(include_dir);
    }
    let folder = Folder::new();
    let output = folder.cached().compile(request).unwrap();
    assert_eq!(output.dependencies(), [input("half_scale.cu")]);
    let without = folder.cached().compile(sample("half_scale.cu")).unwrap();
    assert!(without.is_cached(), "the two requests must have one key");
}

/// The ways in which editors save text.
#[derive(Clone, Copy, Debug)]
enum Saved {
    Clean,
    BomAndCrLf,
    CarriageReturns,
    Latin1,
    Utf16BigEndian,
    NoBreakSpace,
}

impl Saved {
    fn bytes(self, text: &str) -> Vec<u8> {
        let with_bom = format!("\u{feff}{text}");
        match self {
            Self::Clean => text.into(),
            Self::BomAndCrLf => with_bom.replace('\n', "\r\n").into(),
            Self::CarriageReturns => text.replace('\n', "\r").into(),
            Self::Latin1 => text.chars().map(|letter| letter as u8).collect(),
            Self::Utf16BigEndian => with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::NoBreakSpace => text.replace("int* v", "int*\u{a0}v").into(),
        }
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_files_bytes() {
    let kernel = "// Größe der Werte für den Würfel, in µm\n\
                  #include \"h.h\"\n\
                  extern \"C\" __global__ void k(int* v) { *v = \\\n N; }\n";
    let header = "// Größe der Werte für den Würfel\n#define N 7\n";
    let folder = Folder::new();
    let compile = |saved: Saved| {
        folder.write("mes données/h.h", saved.bytes(header));
        let file = folder.write("mes données/k é.cu", saved.bytes(kernel));
        let request = Cuda::file(file).arch(PTX_ARCH);
        in_process().compile(request).unwrap()
    };
    let clean = compile(Saved::Clean);
    assert_eq!(stored(&clean), 7);
    for saved in [
        Saved::BomAndCrLf,
        Saved::CarriageReturns,
        Saved::Latin1,
        Saved::Utf16BigEndian,
        Saved::NoBreakSpace,
    ] {
        let output = compile(saved);
        assert_eq!(stored(&output), 7, "{saved:?}");
        assert_eq!(output.image(), clean.image(), "{saved:?}");
    }
}

#[test]
fn diagnostics_keep_the_users_names_lines_and_columns() {
    let folder = Folder::new();
    let header = folder.write(
        "mes données/h (1).h",
        "\u{feff}#include \\\r\n <stdint.h>\r\n\t/* é */ __device__ int x = missing;\r\n",
    );
    let request = storing("#include \"h (1).h\"", 1).include_dir(header.parent().unwrap());
    let error = in_process().compile(request).unwrap_err();
    let first = &error.diagnostics()[0];
    assert_eq!(std::path::Path::new(first.file.as_ref().unwrap()), header);
    assert_eq!(first.line, Some(3));
    if since(12, 1) {
        assert_eq!(first.column, Some(29));
    } else {
        assert_eq!(first.column, None);
    }
}

#[test]
fn a_missing_header_is_quoted_as_the_user_wrote_it() {
    let request = storing("\n  #  include \"gone.h\"", 1);
    let error = fails_with(in_process().compile(request), &["gone.h", "include_dir"]);
    let first = &error.diagnostics()[0];
    assert_eq!(
        first.source_line.as_deref(),
        Some("  #  include \"gone.h\"")
    );
}

/// A request whose kernel runs `statements`, which set `result`, and stores that.
fn computing(before: &str, statements: &str) -> Cuda {
    let function =
        format!("__device__ inline int f() {{ int result; {statements}; return result; }}");
    storing(&format!("{before}\n{function}"), "f()")
}

#[test]
fn swapping_two_ties_swaps_what_they_refer_to() {
    let request = Cuda::file(input("dialect/swap_ties.cu")).arch(PTX_ARCH);
    assert_eq!(nvccs_value(request), 21);
}

#[test]
fn min_and_max_take_a_size_t_beside_a_uint64_t() {
    in_process()
        .compile(sample("dialect/mixed_min.cu").like_nvcc(true))
        .unwrap();

    let includes = "#include <algorithm>\n#include <cstdint>";
    let numbers = "size_t n = 3; uint64_t u = 5; ptrdiff_t l = -2; int64_t i = -4";
    for (statements, expected) in [
        ("result = min(n, u) * 10 + max(u, n)", 35),
        ("result = min(l, i) * 10 + max(i, l)", -42),
        ("result = min(n, i) * 10 + min(l, u)", 35),
        ("result = std::min(n, u) * 10 + std::max(n, u)", 35),
        ("result = std::min(l, INT64_MAX) + std::max(i, l)", -4),
        ("result = std::max(n, u, std::greater<size_t>())", 3),
        ("result = std::clamp(u, n, n) + std::clamp(l, i, l)", 1),
        ("std::swap(n, u); result = n * 10 + u", 53),
        ("using std::min; result = min(n, u)", 3),
        (
            "using namespace std; result = min(n, u) + std::max(n, u)",
            8,
        ),
    ] {
        let before = format!("{includes}\n#include <functional>");
        let request = computing(&before, &format!("{numbers}; {statements}"));
        assert_eq!(nvccs_value(request), expected, "{statements}");
    }

    let with_no_include = storing("", "std::min(size_t(3), uint64_t(5))");
    assert_eq!(nvccs_value(with_no_include), 3);
}

#[test]
fn std_min_takes_a_long_beside_its_limit_except_on_windows() {
    let request = storing("#include <algorithm>", "std::min(-2l, LONG_MAX)");
    if cfg!(windows) {
        fails_with(
            in_process().compile(request.like_nvcc(true)),
            &["no instance", "(long, int)"],
        );
    } else {
        assert_eq!(nvccs_value(request), -2);
    }
}

#[test]
fn std_min_still_refuses_numbers_of_different_signs() {
    let request = storing("#include <algorithm>", "std::min(1ul, -1ll)");
    let result = in_process().compile(request.like_nvcc(true));
    fails_with(result, &["no instance", "min"]);
}

#[test]
fn a_program_that_opens_namespace_std_still_gets_its_implicit_names() {
    let request = Cuda::file(input("dialect/opens_std.cu")).arch(PTX_ARCH);
    assert_eq!(nvccs_value(request), 1);

    for inside_std in [
        "template <> struct numeric_limits<Box<int>> {};",
        "template <class T> struct numeric_limits<Box<T>> {};",
        "template <class T> struct is_floating_point<Box<T>> : true_type {};",
        "template <class T> struct tuple_size<Box<T>> : integral_constant<size_t, 1> {};",
        "struct mine : false_type {};",
    ] {
        let before = format!("template <class> struct Box;\nnamespace std {{ {inside_std} }}");
        assert_eq!(nvccs_value(storing(&before, 1)), 1, "{inside_std}");
    }
}

#[test]
fn code_for_nvrtc_may_declare_the_names_of_fpclassifys_results() {
    let request = Cuda::file(input("dialect/own_fp_nan.cu")).arch(PTX_ARCH);
    assert_eq!(nvccs_value(request), 1);

    let macros_otherwise = "#include <cmath>\n#if FP_ZERO == 2\n#define N 9\n#endif";
    assert_eq!(nvccs_value(storing(macros_otherwise, "N")), 9);
}

#[test]
fn a_programs_own_function_wins_over_the_c_librarys() {
    for (definition, expression) in [
        (
            "__device__ size_t strlen(const char*) { return 7; }",
            "strlen(\"a\")",
        ),
        (
            "extern \"C\" __device__ int strcmp(const char*, const char*) { return 7; }",
            "strcmp(\"a\", \"a\")",
        ),
        ("__device__ int isdigit(int) { return 7; }", "isdigit('a')"),
        ("__device__ int abort() { return 7; }", "abort()"),
        (
            "using namespace std;\ntemplate <class T> __device__ T clamp(T, T, T) { return 7; }",
            "clamp(1, 2, 3)",
        ),
        ("#ifndef FLT_MAX\n#define FLT_MAX 7\n#endif", "FLT_MAX"),
    ] {
        assert_eq!(
            nvccs_value(storing(definition, expression)),
            7,
            "{definition}"
        );
    }
}

#[test]
fn libcudacxx_unrolls_its_templates_as_under_nvcc_unless_the_user_says_otherwise() {
    const LIMIT: &str = "_CCCL_META_UNROLL_LIMIT";

    let compiler = uncached();
    assert_eq!(value_of(&compiler, storing("", LIMIT)), 10);
    for request in [
        storing("", LIMIT).define(LIMIT, 16),
        storing("", LIMIT).option(format!("-D{LIMIT}=16")),
        storing(&format!("#define {LIMIT} 16"), LIMIT),
        storing(
            &format!("#ifndef {LIMIT}\n#define {LIMIT} 16\n#endif"),
            LIMIT,
        ),
    ] {
        let output = compiler.compile(request).unwrap();
        assert_eq!(stored(&output), 16);
        assert_eq!(output.diagnostics(), []);
    }
}
