//! Plumbing that knows nothing of compilers.

pub(crate) mod ascii_paths;
pub(crate) mod files;
pub(crate) mod metadata;
pub(crate) mod scratch;

pub(crate) use rtc_store::{checksum, hash, lock, per_process};

pub(crate) fn contains(haystack: impl AsRef<[u8]>, needle: &str) -> bool {
    memchr::memmem::find(haystack.as_ref(), needle.as_bytes()).is_some()
}
