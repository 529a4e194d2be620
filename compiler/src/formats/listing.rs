//! NVRTC's list of the headers that it opened.
//!
//! The front end writes one path on each line, indented by a space for each level of nesting. It
//! spells a path as the folder that it searched and then the include's own words, and it lists a
//! header again each time that it is included. None of this is documented, so a list counts only if
//! it is whole.

use std::borrow::Cow;

/// NVRTC reads these two headers of its own before and after all of the program.
pub(crate) const BUILT_IN_HEADER: &str = "__nv_nvrtc_builtin_header.h";
const LAST: &str = "__nv_name_map";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    /// It is 0 for a header that the source includes, or that is pre-included.
    pub(crate) depth: usize,
    pub(crate) path: String,
}

#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// In the order of the includes, without NVRTC's own headers.
    pub(crate) entries: Vec<Entry>,
    pub(crate) is_whole: bool,
}

impl Listing {
    pub(crate) fn parse(text: &str) -> Self {
        let mut lines: Vec<_> = text.lines().collect();
        let has_first = lines.first() == Some(&BUILT_IN_HEADER);
        let has_last = lines.last() == Some(&LAST);
        // A source that includes itself has the last one twice.
        lines.retain(|&line| line != BUILT_IN_HEADER && line.trim_start() != LAST);

        let mut listing = Self {
            entries: Vec::new(),
            is_whole: has_first && has_last,
        };
        let mut deepest_next = 0;
        for line in lines {
            let path = line.trim_start_matches(' ');
            let depth = line.len() - path.len();
            if depth > deepest_next || path.is_empty() {
                listing.is_whole = false;
                break;
            }
            deepest_next = depth + 1;
            let path = as_listed(path).into_owned();
            listing.entries.push(Entry { depth, path });
        }
        listing
    }
}

/// `text` with the separator that an entry's path has. Windows has two.
pub(crate) fn as_listed(text: &str) -> Cow<'_, str> {
    if cfg!(windows) && text.contains('\\') {
        Cow::Owned(text.replace('\\', "/"))
    } else {
        Cow::Borrowed(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_listing_gives_each_header_and_its_depth() {
        let listing = Listing::parse(&format!("{BUILT_IN_HEADER}\na.h\n in c/b.h\nc.h\n{LAST}\n"));
        assert!(listing.is_whole);
        let entries = listing.entries.iter();
        let found: Vec<_> = entries.map(|entry| (entry.depth, &*entry.path)).collect();
        assert_eq!(found, [(0, "a.h"), (1, "in c/b.h"), (0, "c.h")]);
    }

    #[test]
    fn a_listing_with_a_part_missing_is_not_whole() {
        for text in [
            String::new(),
            format!("{BUILT_IN_HEADER}\na.h\n"),
            format!("a.h\n{LAST}\n"),
            format!("{BUILT_IN_HEADER}\na.h\n  c.h\n{LAST}\n"),
        ] {
            assert!(!Listing::parse(&text).is_whole, "{text}");
        }
    }
}
