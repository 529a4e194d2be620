//! The standard headers that NVRTC lacks, and the names that nvcc provides with no include.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, OnceLock};

use memchr::memmem;

const INCLUDE: &str = "\n#include <";

macro_rules! headers {
    ($($name:literal)+) => {
        [$(($name, include_str!(concat!("../../include/", $name)))),+]
    };
}

/// Sorted by name.
const HEADERS: [(&str, &str); 56] = headers! {
    "__rtc_base.h" "__rtc_huge_val.h" "__rtc_infinity.h" "__rtc_integers.h" "__rtc_invoke.h"
    "__rtc_math_classify.h" "__rtc_math_overloads.h" "__rtc_min_max.h" "__rtc_nan.h"
    "__rtc_nonfinite.h" "__rtc_offsetof.h" "__rtc_promote.h" "__rtc_redefinable.h"
    "__rtc_std_math.h" "__rtc_swap.h" "__rtc_traits_core.h" "__rtc_tuple_like.h" "algorithm"
    "array" "assert.h" "cassert" "cctype" "cfloat" "cinttypes" "climits" "cmath" "cstdalign"
    "cstdbool" "cstddef" "cstdint" "cstdio" "cstdlib" "cstring" "ctime" "ctype.h" "cuda.h"
    "float.h" "functional" "initializer_list" "inttypes.h" "limits" "limits.h" "math.h" "new"
    "numeric" "stdalign.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h" "string.h"
    "time.h" "tuple" "type_traits" "utility"
};

/// NVRTC has this type only when asked, whereas nvcc always does.
pub(crate) const INT128_NAMES: [&str; 3] = ["__int128", "__int128_t", "__uint128_t"];

pub(crate) struct Header {
    pub(crate) text: Arc<str>,
    pub(crate) includes: Vec<&'static str>,
}

pub(crate) fn header(name: &str) -> Option<&'static Header> {
    static SCANNED: [OnceLock<Header>; HEADERS.len()] = [const { OnceLock::new() }; HEADERS.len()];
    let index = HEADERS.binary_search_by_key(&name, |(name, _)| name).ok()?;
    Some(SCANNED[index].get_or_init(|| {
        let text = HEADERS[index].1;
        // These write every include one way, and the full scanner would slow a process's first hit.
        let starts =
            memmem::find_iter(text.as_bytes(), INCLUDE).map(|at| &text[at + INCLUDE.len()..]);
        let includes = starts.filter_map(|rest| rest.split('>').next()).collect();
        Header {
            text: text.into(),
            includes,
        }
    }))
}

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    HEADERS.into_iter().map(|(name, _)| name)
}

/// Each name that needs no include under nvcc, and the line that provides it.
pub(crate) fn implicit() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../../include/implicit.txt")
        .lines()
        .filter_map(|line| line.split_once('\t'))
}

pub(super) fn implicit_name(word: &str) -> Option<&'static str> {
    static NAMES: LazyLock<std::collections::HashSet<&str>> = LazyLock::new(|| {
        implicit()
            .map(|(name, _)| name)
            .chain(INT128_NAMES)
            .collect()
    });
    NAMES.get(word).copied()
}

/// The lines for the names that code mentions without defining. Kernels written for NVRTC often
/// define such names themselves, and one that mentions none pays nothing.
pub(crate) fn prelude(mentions: &BTreeSet<&str>, defines: &BTreeSet<&str>) -> String {
    let mut lines = Vec::new();
    if !mentions.is_empty() {
        for (name, line) in implicit() {
            if mentions.contains(name) && !defines.contains(name) && !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_list_is_the_folder_in_order() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
        let files = crate::util::files::all_under(&folder).unwrap();
        let names = files
            .iter()
            .map(|file| file.file_name().unwrap().to_str().unwrap());
        let names: Vec<_> = names.filter(|&name| name != "implicit.txt").collect();
        assert_eq!(names, super::HEADERS.map(|(name, _)| name));
    }

    #[test]
    fn the_quick_search_finds_what_the_scanner_does() {
        for (name, text) in super::HEADERS {
            let scanned = crate::source::scan(text)
                .includes
                .into_iter()
                .filter(|include| !include.probe);
            assert_eq!(
                Vec::from_iter(scanned.map(|include| include.name)),
                super::header(name).unwrap().includes,
                "{name}"
            );
        }
    }
}
