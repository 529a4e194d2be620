//! What Cargo tells a build script, and what it is told back.

use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) struct Target {
    pub(crate) os: String,
    pub(crate) arch: String,
    pub(crate) static_c_runtime: bool,
    pub(crate) out_dir: PathBuf,
}

impl Target {
    pub(crate) fn from_environment() -> Self {
        let cfg = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
        Self {
            os: cfg("OS"),
            arch: cfg("ARCH"),
            static_c_runtime: cfg("FEATURE")
                .split(',')
                .any(|feature| feature == "crt-static"),
            out_dir: env::var_os("OUT_DIR").unwrap_or_default().into(),
        }
    }

    pub(crate) fn is_windows(&self) -> bool {
        self.os == "windows"
    }
}

pub(crate) fn metadata(key: &str, value: impl Display) {
    instruct(&format!("metadata={key}={value}"));
}

pub(crate) fn rerun_if_changed(path: &Path) {
    instruct(&format!("rerun-if-changed={}", path.display()));
}

fn instruct(line: &str) {
    // Cargo has no escapes, so a line break in a path would start a directive.
    if !line.contains(['\n', '\r']) {
        println!("cargo::{line}");
    }
}
