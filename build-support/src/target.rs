//! The platform that Cargo is building for.

use std::env;
use std::path::PathBuf;

#[cfg_attr(not(feature = "bindgen"), allow(dead_code))]
pub(crate) struct Target {
    pub(crate) os: String,
    pub(crate) arch: String,
    /// `gnu`, `musl` or `msvc`.
    pub(crate) c_library: String,
    pub(crate) has_static_c_runtime: bool,
    pub(crate) out_dir: PathBuf,
}

impl Target {
    pub(crate) fn from_environment() -> Self {
        let features = target_cfg("FEATURE");
        Self {
            os: target_cfg("OS"),
            arch: target_cfg("ARCH"),
            c_library: target_cfg("ENV"),
            has_static_c_runtime: features.split(',').any(|feature| feature == "crt-static"),
            out_dir: env::var_os("OUT_DIR").unwrap_or_default().into(),
        }
    }

    #[cfg(feature = "bindgen")]
    pub(crate) fn is_windows(&self) -> bool {
        self.os == "windows"
    }
}

fn target_cfg(name: &str) -> String {
    env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default()
}
