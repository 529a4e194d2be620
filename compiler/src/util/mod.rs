//! Plumbing that knows nothing of compilers.

pub(crate) mod ascii_paths;
pub(crate) mod files;
pub(crate) mod metadata;
pub(crate) mod scratch;

pub(crate) use rtc_store::{checksum, hash, lock, per_process};

/// How often `part` is in `text`.
pub(crate) fn count_of(text: &str, part: &str) -> usize {
    memchr::memmem::find_iter(text.as_bytes(), part).count()
}

pub(crate) fn contains(haystack: impl AsRef<[u8]>, needle: &str) -> bool {
    memchr::memmem::find(haystack.as_ref(), needle.as_bytes()).is_some()
}
