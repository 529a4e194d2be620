//! Stands in for `tools` without the feature `bindgen`, where nothing can be linked.

use std::path::{Path, PathBuf};

use crate::NativeLibrary;

const NEEDS_FEATURE: &str = "the feature `bindgen` is off";

pub(crate) fn pkg_config_folders() -> Vec<PathBuf> {
    Vec::new()
}

pub(crate) fn bind(_: &NativeLibrary, _: &Path) -> Result<String, String> {
    Err(NEEDS_FEATURE.to_owned())
}

pub(crate) fn fingerprint(_: &[PathBuf]) -> Result<String, String> {
    Err(NEEDS_FEATURE.to_owned())
}

pub(crate) fn fold(_: &[PathBuf], _: &str, _: &Path) -> Result<(), String> {
    Err(NEEDS_FEATURE.to_owned())
}
