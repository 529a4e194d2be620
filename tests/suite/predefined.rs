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
        "defined(M_PIf) && PATH_MAX == 4096 && RAND_MAX == 2147483647",
    ] {
        let expected = i64::from(cfg!(target_os = "linux"));
        assert_eq!(value(testing(condition)), expected, "{condition}");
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
                {
                    names.push(name.to_owned());
                }
            }
        }
        names
    }

    #[test]
    #[ignore = "needs nvcc"]
    fn each_predefined_number_has_nvccs_value_and_type() {
        let mut names = macros_under("include-host/predefined", "linux.h");
        let processor = format!("{}.h", std::env::consts::ARCH);
        names.extend(macros_under("include-host/predefined", &processor));
        names.extend(macros_under("include", "limits.h"));
        names.extend(macros_under("include", "stdint.h"));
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
