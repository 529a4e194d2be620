//! The hint for a name whose header is not included.

use super::headers::Headers;
use super::words::words;
use crate::Diagnostic;

/// The global names that one of the toolkit's headers declares.
struct Family {
    header: &'static str,
    /// Each is a name, in which one `*` may stand for any text.
    patterns: &'static str,
}

const FAMILIES: [Family; 9] = [
    Family {
        header: "cuda_fp4.h",
        patterns: "__nv_fp4*",
    },
    Family {
        header: "cuda_fp6.h",
        patterns: "__nv_fp6*",
    },
    Family {
        header: "cuda_fp8.h",
        patterns: "__nv_fp8* __nv_cvt_fp8* __nv_cvt_float_to_fp8 __nv_cvt_float2_to_fp8x2 \
                   __NV_E4M3 __NV_E5M2 __NV_SATFINITE __NV_NOSAT",
    },
    Family {
        header: "cuda_bf16.h",
        patterns: "__nv_bfloat16* nv_bfloat16 nv_bfloat162 make_bfloat162 __bfloat16* __*2bfloat16 \
                   __*2bfloat162 __*2bfloat16_rn __*2bfloat16_rz __*2bfloat162_rn __ushort_as_bfloat16 \
                   CUDART_INF_BF16 CUDART_NAN_BF16 CUDART_ZERO_BF16 CUDART_ONE_BF16",
    },
    Family {
        header: "cuda_fp16.h",
        patterns: "half half2 nv_half nv_half2 __nv_half __nv_half2 make_half2 __half* __*2half \
                   __*2half2 __*2half_rn __*2half_rz __*2half2_rn __ushort_as_half __low2float \
                   __high2float CUDART_INF_FP16 CUDART_NAN_FP16 CUDART_ZERO_FP16 CUDART_ONE_FP16",
    },
    Family {
        header: "math_constants.h",
        patterns: "CUDART_INF CUDART_INF_F CUDART_NAN CUDART_NAN_F CUDART_PI* CUDART_2_OVER_PI* \
                   CUDART_SQRT* CUDART_L2* CUDART_LG* CUDART_LN* CUDART_ZERO CUDART_ZERO_F \
                   CUDART_ONE CUDART_ONE_F CUDART_NEG_ZERO CUDART_NEG_ZERO_F CUDART_MAX_NORMAL_F \
                   CUDART_MIN_DENORM CUDART_MIN_DENORM_F",
    },
    Family {
        header: "cuComplex.h",
        patterns: "cuComplex* cuFloatComplex cuDoubleComplex make_cuComplex make_cuFloatComplex \
                   make_cuDoubleComplex cuCreal* cuCimag* cuCadd* cuCsub* cuCmul* cuCdiv* cuCabs* \
                   cuCfma* cuConj*",
    },
    Family {
        header: "curand_kernel.h",
        patterns: "curand curand4 curandState* curand_init curand_uniform* curand_normal* \
                   curand_log_normal* curand_poisson*",
    },
    Family {
        header: "cuda_pipeline.h",
        patterns: "__pipeline_*",
    },
];

/// Each has a header of its own, whose name is the class's in snake case.
const CUB_CLASSES: &str = "\
    BlockAdjacentDifference BlockDiscontinuity BlockExchange BlockHistogram BlockLoad \
    BlockMergeSort BlockRadixRank BlockRadixSort BlockReduce BlockScan BlockShuffle BlockStore \
    WarpExchange WarpLoad WarpMergeSort WarpReduce WarpScan WarpStore";

/// Each header of `cuda/std`, and the patterns of its best-known names.
const LIBCUDACXX_STD: [(&str, &str); 27] = [
    (
        "algorithm",
        "clamp min max minmax min_element max_element lower_bound upper_bound",
    ),
    ("array", "array"),
    ("atomic", "atomic* memory_order*"),
    ("barrier", "barrier"),
    ("bit", "bit_cast popcount countl_zero countr_zero"),
    ("chrono", "chrono"),
    ("complex", "complex"),
    (
        "concepts",
        "same_as integral floating_point signed_integral unsigned_integral convertible_to",
    ),
    ("cstddef", "size_t ptrdiff_t byte"),
    ("cstdint", "*int8_t *int16_t *int32_t *int64_t *intptr_t"),
    ("expected", "expected unexpected"),
    ("functional", "plus minus multiplies less greater invoke"),
    (
        "iterator",
        "*_iterator iterator_traits distance advance next prev",
    ),
    ("latch", "latch"),
    ("limits", "numeric_limits"),
    ("mdspan", "mdspan extents dextents"),
    ("numbers", "numbers"),
    ("numeric", "accumulate inner_product iota gcd lcm midpoint"),
    ("optional", "optional nullopt"),
    ("ratio", "ratio*"),
    ("semaphore", "*_semaphore"),
    ("span", "span"),
    ("string_view", "string_view"),
    ("tuple", "tuple make_tuple tie"),
    (
        "type_traits",
        "is_same* is_integral* is_floating_point* is_signed* is_unsigned* is_arithmetic* \
         enable_if* conditional* decay* remove_cv* remove_reference* integral_constant true_type \
         false_type",
    ),
    ("utility", "pair make_pair move forward swap declval"),
    ("variant", "variant* visit monostate holds_alternative"),
];

pub(super) fn hint(error: &Diagnostic, headers: &dyn Headers) -> Option<String> {
    for name in undeclared_names(error) {
        if let Some(header) = header_of(&name)
            && !headers.has_read(&header)
        {
            return Some(format!("add `#include <{header}>` before this"));
        }
    }
    if is_about_namespace(error)
        && names_in_line(error)
            .iter()
            .any(|name| name.starts_with(&["cuda", "std"]))
        && !headers.has_read("cuda/std/detail/__config")
    {
        return Some(
            "`cuda::std` is in libcu++: include the `<cuda/std/…>` that has this name".into(),
        );
    }
    None
}

/// The names that `error` may be about, each split at its `::`.
pub(super) fn undeclared_names(error: &Diagnostic) -> Vec<Vec<&str>> {
    if is_about_namespace(error) {
        let mut names = names_in_line(error);
        names.retain(|name| name.len() > 1 || matches!(name[0], "nvcuda" | "cooperative_groups"));
        return names;
    }
    let parts: Vec<_> = error.message.split('"').collect();
    let mut name: Vec<_> = match parts[..] {
        ["identifier ", name, " is undefined"] => return vec![vec![name]],
        [
            "namespace ",
            namespace,
            " has no member " | " has no member class ",
            member,
            "",
        ] => namespace.split("::").chain([member]).collect(),
        ["incomplete type ", class, ..] if class.starts_with("cuda::") => {
            let template = class.split('<').next().unwrap_or_default();
            template.split("::").collect()
        }
        // Older releases do not name the type.
        ["incomplete type is not allowed"] => {
            let line = error.source_line.as_deref().unwrap_or_default();
            let mut names = qualified_names(line);
            names.retain(|name| name.len() > 1 && name[0] == "cuda");
            return names;
        }
        _ => return Vec::new(),
    };
    // The libraries keep their names in inline namespaces, such as `cuda::std::__4`.
    name.retain(|part| !part.starts_with('_'));
    vec![name]
}

/// These errors do not say which name is no namespace, or which template a member's namespace lacks.
fn is_about_namespace(error: &Diagnostic) -> bool {
    error.message == "name must be a namespace name"
        || error.message == "qualified name is not allowed"
        || error.message == "name followed by \"::\" must be a class or namespace name"
}

/// The name at the error's column or, if it has none, each name on its line.
fn names_in_line(error: &Diagnostic) -> Vec<Vec<&str>> {
    let line = error.source_line.as_deref().unwrap_or_default();
    let Some(column) = error.column else {
        return qualified_names(line);
    };
    let index = column.saturating_sub(1) as usize;
    let start = line.char_indices().nth(index).map_or(0, |(start, _)| start);
    // The column of `cuda::std::array` is that of `std` if only `cuda` is declared.
    let before = line[..start].trim_end_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
    let mut names = qualified_names(&line[before.len()..]);
    names.truncate(1);
    names
}

fn qualified_names(line: &str) -> Vec<Vec<&str>> {
    let mut names: Vec<Vec<&str>> = Vec::new();
    let mut previous_end = 0;
    for word in words(line) {
        match names.last_mut() {
            Some(name) if line[previous_end..word.start].trim() == "::" => name.push(word.text),
            _ => names.push(vec![word.text]),
        }
        previous_end = word.end();
    }
    names
}

fn header_of(name: &[&str]) -> Option<String> {
    let header = match *name {
        ["nvcuda", ..] | ["wmma", _, ..] => "mma.h",
        ["cooperative_groups", "reduce", ..] => "cooperative_groups/reduce.h",
        [
            "cooperative_groups",
            "inclusive_scan" | "exclusive_scan",
            ..,
        ] => "cooperative_groups/scan.h",
        ["cooperative_groups", "memcpy_async", ..] => "cooperative_groups/memcpy_async.h",
        ["cooperative_groups", ..] => "cooperative_groups.h",
        ["cub", class, ..] if matches_any(CUB_CLASSES, class) => return Some(cub_header(class)),
        ["cub", _, ..] => "cub/cub.cuh",
        ["cuda", "std", member, ..] => {
            return Some(format!("cuda/std/{}", libcudacxx_header_of(member)?));
        }
        ["cuda", "atomic" | "atomic_ref" | "atomic_thread_fence", ..] => "cuda/atomic",
        ["cuda", "barrier" | "memcpy_async", ..] => "cuda/barrier",
        [
            "cuda",
            "pipeline" | "make_pipeline" | "pipeline_shared_state",
            ..,
        ] => "cuda/pipeline",
        ["cuda", "ptx", ..] => "cuda/ptx",
        [word] => {
            let mut families = FAMILIES.iter();
            families
                .find(|family| matches_any(family.patterns, word))?
                .header
        }
        _ => return None,
    };
    Some(header.to_owned())
}

/// The header in `cuda/std` that has `member`. The standard one has the same name.
pub(super) fn libcudacxx_header_of(member: &str) -> Option<&'static str> {
    let mut headers = LIBCUDACXX_STD.iter();
    let (header, _) = headers.find(|(_, patterns)| matches_any(patterns, member))?;
    Some(header)
}

fn matches_any(patterns: &str, word: &str) -> bool {
    patterns.split(' ').any(|pattern| {
        let Some((start, end)) = pattern.split_once('*') else {
            return word == pattern;
        };
        word.strip_prefix(start)
            .is_some_and(|rest| rest.ends_with(end))
    })
}

/// `cub/block/block_reduce.cuh` for `BlockReduce`.
fn cub_header(class: &str) -> String {
    let mut stem = String::new();
    for character in class.chars() {
        if character.is_ascii_uppercase() && !stem.is_empty() {
            stem.push('_');
        }
        stem.push(character.to_ascii_lowercase());
    }
    let folder = stem.split('_').next().unwrap_or_default();
    format!("cub/{folder}/{stem}.cuh")
}
