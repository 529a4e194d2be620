//! In nvcc's mode, a file has the macros and the built-in functions of nvcc, GCC and glibc.

use rtc_compiler::Cuda;

use crate::support::*;

#[track_caller]
fn value(request: Cuda) -> i64 {
    value_of(&in_process(), request.like_nvcc(true))
}

/// A request that stores whether `condition` holds in the preprocessor.
fn testing(condition: &str) -> Cuda {
    let before = format!("#if {condition}\n#define N 1\n#else\n#define N 0\n#endif");
    storing(&before, "N")
}

#[test]
fn conditions_take_nvccs_branch() {
    assert_eq!(value(testing("__NVCC__ && CUDART_VERSION > 11000")), 1);
    for condition in [
        "__GNUC__ * 100 + __GNUC_MINOR__ >= 408",
        "__BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ && BYTE_ORDER != BIG_ENDIAN",
        "__SIZEOF_INT128__ == 16 && __SIZEOF_POINTER__ == 8 && __WORDSIZE == 64",
        "defined(__GLIBC__) && defined(__GLIBCXX__) && defined(__linux__)",
        "defined(__FLT16_MAX__) && __FLT32_MANT_DIG__ == 24 && __FLT128_MANT_DIG__ == 113",
        "defined(__USE_XOPEN2K) && __HAVE_FLOAT64 && __STDC_IEC_60559_BFP__",
        "defined(M_PIf) && PATH_MAX == 4096 && RAND_MAX == 2147483647",
    ] {
        let expected = i64::from(cfg!(target_os = "linux"));
        assert_eq!(value(testing(condition)), expected, "{condition}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_default_dialect_with_no_option_is_gnus() {
    let before = "#if defined(__STRICT_ANSI__) && !defined(linux) && !defined(unix)\n\
                  #define N 10\n#elif !defined(__STRICT_ANSI__) && linux && unix\n#define N 20\n#endif";
    let value = "N + std::is_integral<__int128>::value + std::is_scalar<__int128>::value \
                 + std::numeric_limits<__int128>::is_specialized";
    let request = storing(before, value).like_nvcc(true);
    let folder = Folder::new();
    let compiler = folder.cached();
    assert_eq!(value_of(&compiler, request.clone()), 23);
    assert_eq!(
        value_of(&compiler, request.clone().option("-std=c++17")),
        11
    );
    assert_eq!(
        value_of(&compiler, request.dialect(rtc_compiler::Dialect::Cpp14)),
        11
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_branch_for_gccs_real_types_compiles_unless_a_kernel_needs_float16() {
    let before = "#ifdef __FLT16_MAX__\ntypedef _Float16 Half;\n#endif\n\
                  #ifdef __FLT32_MAX__\ntypedef _Float32 Single;\n#endif";
    assert_eq!(value(storing(before, "sizeof(Single)")), 4);
    let request = storing(before, "sizeof(Half)").like_nvcc(true);
    fails_with(in_process().compile(request), &["_Float16", "`__half`"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_macros_of_stdint_come_only_with_a_header_that_has_them_under_nvcc() {
    let fallbacks = "#ifndef INT32_MAX\n#define INT32_MAX 1\n#endif\n\
                     #ifndef UINT64_C\n#define UINT64_C(x) 0\n#endif";
    for (headers, expected) in [
        (&["cmath"][..], 1),
        (&["vector", "map", "algorithm"], 1),
        (&["stdint.h"], 2147483645),
        (&["inttypes.h"], 2147483645),
        (&["vector", "cstdint"], 2147483645),
        (&["vector", "string"], 2147483645),
        (&["memory"], 2147483645),
    ] {
        let mut before = String::new();
        for header in headers {
            before += &format!("#include <{header}>\n");
        }
        let request = storing(&(before + fallbacks), "INT32_MAX - UINT64_C(2)");
        assert_eq!(value(request), expected, "{headers:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_limits_of_stdint_need_no_include() {
    let mut before =
        "template <class T> constexpr bool same(T a, T b) { return a == b; }\n".to_owned();
    let mut checks = String::new();
    let names = "INT8_MIN UINT8_MAX INT16_MAX INT32_MIN UINT32_MAX INT64_MIN UINT64_MAX INT_LEAST16_MIN \
                 UINT_FAST16_MAX INTPTR_MAX UINTMAX_MAX PTRDIFF_MIN SIZE_MAX UINT8_C(1) UINT32_C(1) \
                 INT64_C(1) UINTMAX_C(1)";
    for (number, name) in names.split(' ').enumerate() {
        before += &format!("constexpr auto early{number} = {name};\n");
        checks += &format!("static_assert(same(early{number}, {name}), \"{name}\");\n");
    }
    before += &format!("#include <stdint.h>\n{checks}");
    assert_eq!(value(storing(&before, "INT8_MAX")), 127);
    assert_eq!(value(storing("", "INT8_MAX").option("-DINT8_MAX=3")), 3);
    assert_eq!(value(storing("", "FLT_MAX").option("-DFLT_MAX=3")), 3);
}

#[cfg(target_os = "linux")]
const C_TYPES: &str = "\
    timespec timeval itimerspec tm timezone itimerval div_t ldiv_t lldiv_t std::div_t std::ldiv_t \
    std::lldiv_t std::tm std::timespec mode_t dev_t ino_t nlink_t uid_t gid_t id_t key_t off_t off64_t \
    loff_t ino64_t pid_t blksize_t blkcnt_t fsblkcnt_t fsfilcnt_t useconds_t suseconds_t clockid_t \
    timer_t caddr_t daddr_t quad_t u_quad_t register_t";

/// A source that stores a digest of the layouts of the [`C_TYPES`].
#[cfg(target_os = "linux")]
fn layouts_of_c_types() -> String {
    let mut before = "#include <ctime>\n#include <sys/time.h>\n\
        template <class T> constexpr unsigned of = sizeof(T) * 32 + alignof(T) * 2 + std::is_signed<T>::value;\n\
        constexpr unsigned digest() { unsigned n = 0;\n"
        .to_owned();
    for name in C_TYPES.split(' ') {
        let keyword = if name == "timezone" { "struct" } else { "" };
        before += &format!("n = n * 31 + of<{keyword} {name}>;\n");
    }
    storing_source(&(before + "return n / 2; }"), "digest()")
}

#[cfg(target_os = "linux")]
#[test]
fn the_c_librarys_plain_types_are_there_and_yield_to_a_programs_own() {
    let request = Cuda::new("k.cu", layouts_of_c_types()).arch(PTX_ARCH);
    assert!(value(request) > 0);
    let sum = "timespec{1, 2}.tv_nsec + timeval{3, 4}.tv_usec + ldiv_t{5, 6}.rem";
    assert_eq!(value(storing("", sum)), 12);
    let own = "struct timespec { char c; }; typedef char key_t; struct div_t { char c; };\n\
               struct timeval; typedef struct tm tm;";
    let sizes = "sizeof(timespec) + sizeof(key_t) + sizeof(div_t) + sizeof(timeval) + sizeof(tm)";
    assert_eq!(value(storing(own, sizes)), 75);
}

#[test]
fn a_signalling_nan_is_a_constant_or_the_error_gives_the_edit() {
    let before = "__device__ float table[] = {std::numeric_limits<float>::signaling_NaN()};";
    let result = in_process().compile(storing(before, "table[*v]").like_nvcc(true));
    if since(13, 5) {
        assert_has(result.unwrap().ptx().unwrap(), &["{0, 0, 160, 127}"]);
    } else {
        fails_with(result, &["signalling NaN", "__int_as_float"]);
    }
}

#[test]
fn a_requests_own_macro_wins() {
    let defined = testing("__GNUC__ == 9").define("__GNUC__", 9);
    assert_eq!(value(defined), 1);
    assert_eq!(value(testing("__GNUC__ == 1").option("-D__GNUC__")), 1);
    assert_eq!(value(testing("__NVCC__ == 2").option("-D__NVCC__=2")), 1);
    assert_eq!(value(testing("defined(__NVCC__)").option("-U__NVCC__")), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn gccs_built_ins_work_in_device_code() {
    let request = Cuda::file(input("dialect/gnu_built_ins.cu")).arch(PTX_ARCH);
    let output = in_process().compile(request.like_nvcc(true)).unwrap();
    assert_eq!(output.log(), "");
    // A count of bits at run time is an instruction, and no recursion.
    assert_has(output.ptx().unwrap(), &["popc.b32", "clz.b64"]);
    assert_lacks(output.ptx().unwrap(), "call");
}

#[test]
fn a_nan_with_a_payload_is_refused() {
    let request = storing("", "__float_as_int(__builtin_nanf(\"7\"))").like_nvcc(true);
    fails_with(
        in_process().compile(request),
        &["payload", "__int_as_float"],
    );
}

#[cfg(target_os = "linux")]
mod against_nvcc {
    use super::*;

    /// The names that the files in `folder` define with no parameters, and that are not ours alone.
    fn macros_under(folder: &str, ending: &str) -> Vec<String> {
        let folder = input("../../compiler").join(folder);
        let mut names = Vec::new();
        for file in files_under(&folder, ending) {
            for line in std::fs::read_to_string(file).unwrap().lines() {
                if let ["#define", name, value, ..] = line.split(' ').collect::<Vec<_>>()[..]
                    && !name.contains('(')
                    && !name.starts_with("_RTC")
                    && value.starts_with(|c: char| c.is_ascii_digit() || c == '(')
                    && !name.contains("LDBL")
                    // Only other dialects have these.
                    && !["__GCC_ATOMIC_CHAR8_T_LOCK_FREE", "__STRICT_ANSI__"].contains(&name)
                    // Only some processors have an unsigned `char`.
                    && (name != "__CHAR_UNSIGNED__" || std::ffi::c_char::MIN == 0)
                    // No C++ compiler takes the literals of the `_FloatN` and the decimal types.
                    && !["F16", "F32", "F64", "F128", "DF", "DD", "DL"].iter().any(|suffix| value.contains(suffix))
                {
                    names.push(name.to_owned());
                }
            }
        }
        names
    }

    #[test]
    #[ignore = "needs nvcc"]
    fn the_c_librarys_plain_types_have_nvccs_layouts() {
        let folder = Folder::new();
        let file = folder.write("types.cu", layouts_of_c_types());
        let options = ["-ptx".to_owned(), format!("-arch={PTX_ARCH}")];
        let nvccs = String::from_utf8(nvcc::compile(&file, &options).unwrap()).unwrap();
        assert_eq!(value(Cuda::file(file).arch(PTX_ARCH)), stored_in(&nvccs));
    }

    #[test]
    #[ignore = "needs nvcc"]
    fn each_predefined_number_has_nvccs_value_and_type() {
        let mut names = macros_under("include-host/predefined", "linux.h");
        let processor = format!("{}.h", std::env::consts::ARCH);
        names.extend(macros_under("include-host/predefined", &processor));
        names.extend(macros_under("include", "limits.h"));
        names.extend(macros_under("include", "stdint_macros.h"));
        names.extend(macros_under("include", "shared_macros.h"));
        assert!(names.len() > 200, "only {} macros were found", names.len());

        let mut source = "#include <stdint.h>\n\
            template <class T> __device__ void put(double* v, T x) { v[0] = x; v[1] = sizeof(T); v[2] = T(-1) / 2; }\n"
            .to_owned();
        names.sort();
        names.dedup();
        for name in &names {
            source += &format!(
                "extern \"C\" __global__ void of_{name}(double* v) {{ put(v, {name}); }}\n"
            );
        }
        let folder = Folder::new();
        let file = folder.write("macros.cu", source);
        let options = ["-ptx".to_owned(), format!("-arch={PTX_ARCH}")];
        let nvccs = String::from_utf8(nvcc::compile(&file, &options).unwrap()).unwrap();
        let request = Cuda::file(file).arch(PTX_ARCH).like_nvcc(true);
        let output = in_process().compile(request).unwrap();

        let ours = nvcc::kernels(output.ptx().unwrap());
        assert_eq!(ours.len(), names.len());
        for (name, kernel) in nvcc::kernels(&nvccs) {
            assert_eq!(ours[&name], kernel, "{name}");
        }
    }
}
