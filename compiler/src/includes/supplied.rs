//! The standard headers that NVRTC lacks. Their text is in the crate's `include` folder.

use std::sync::{Arc, OnceLock};

use super::scan::Scan;

macro_rules! headers {
    ($($name:literal)+) => {
        [$(($name, include_str!(concat!("../../include/", $name)))),+]
    };
}

/// Each name and its text, sorted by name.
pub(crate) const HEADERS: [(&str, &str); 68] = headers! {
    "__rtc_address_of.h" "__rtc_base.h" "__rtc_contiguous.h" "__rtc_integers.h" "__rtc_invoke.h"
    "__rtc_iterator.h" "__rtc_math.h" "__rtc_min_max.h" "__rtc_nonfinite.h" "__rtc_shared_macros.h"
    "__rtc_stdint_macros.h" "__rtc_swap.h" "__rtc_traits_core.h" "__rtc_tuple_like.h"
    "__rtc_unasked.h" "algorithm" "array" "assert.h" "atomic" "bit" "bitset" "cassert" "cctype"
    "cfloat" "chrono" "cinttypes" "climits" "cmath" "compare" "concepts" "cstdalign" "cstdbool"
    "cstddef" "cstdint" "cstdio" "cstdlib" "cstring" "ctime" "ctype.h" "cuda.h" "float.h"
    "functional" "initializer_list" "inttypes.h" "iterator" "limits" "limits.h" "math.h" "new"
    "numbers" "numeric" "optional" "ratio" "source_location" "span" "stdalign.h" "stdbool.h"
    "stddef.h" "stdint.h" "stdio.h" "stdlib.h" "string.h" "string_view" "time.h" "tuple"
    "type_traits" "utility" "variant"
};

pub(crate) fn text(name: &str) -> Option<&'static str> {
    Some(HEADERS[position(name)?].1)
}

pub(crate) fn scan(name: &str) -> Option<Arc<Scan>> {
    static SCANS: [OnceLock<Arc<Scan>>; HEADERS.len()] = [const { OnceLock::new() }; HEADERS.len()];
    let position = position(name)?;
    let scan = SCANS[position].get_or_init(|| Arc::new(Scan::new(HEADERS[position].1)));
    Some(scan.clone())
}

fn position(name: &str) -> Option<usize> {
    HEADERS.binary_search_by_key(&name, |(name, _)| name).ok()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn the_list_is_the_folder_in_order() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
        let mut names = Vec::new();
        for file in crate::util::files::all_under(&folder).unwrap() {
            names.push(file.file_name().unwrap().to_str().unwrap().to_owned());
        }
        assert_eq!(names, super::HEADERS.map(|(name, _)| name));
    }
}
