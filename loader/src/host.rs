//! Everything a search learns from the machine, in one value that tests can make up.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Version, driver};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Os {
    Linux,
    Windows,
    Mac,
}

impl Os {
    /// From Rust's name for an operating system.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "windows" => Self::Windows,
            "macos" => Self::Mac,
            _ => Self::Linux,
        }
    }

    pub(crate) fn current() -> Self {
        Self::named(env::consts::OS)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub(crate) os: Os,
    /// Rust's name for the processor.
    pub(crate) arch: String,
    /// Where `/usr`, `/opt` and `/etc` are.
    pub(crate) system_root: PathBuf,
    /// Stands in for the process's environment.
    pub(crate) environment: Option<HashMap<&'static str, OsString>>,
    /// Asks for the newest CUDA release that the GPU's driver supports.
    pub(crate) driver_release: fn() -> Option<Version>,
    /// Asks for the lowest compute capability among the GPUs.
    pub(crate) oldest_gpu: fn() -> Option<Version>,
}

impl Host {
    pub(crate) fn current() -> Self {
        Self {
            os: Os::current(),
            arch: env::consts::ARCH.to_owned(),
            system_root: "/".into(),
            environment: None,
            driver_release: driver::release,
            oldest_gpu: driver::oldest_gpu,
        }
    }

    /// A variable that holds one path. Empty counts as unset, as it does in a shell.
    pub(crate) fn path(&self, variable: &str) -> Option<PathBuf> {
        let value = match &self.environment {
            Some(environment) => environment.get(variable).cloned()?,
            None => env::var_os(variable)?,
        };
        if value.is_empty() {
            return None;
        }
        Some(value.into())
    }

    /// A variable that holds a list of paths. Relative ones are dropped, so that code is never
    /// loaded from wherever the process happens to be.
    pub(crate) fn paths(&self, variable: &str) -> Vec<PathBuf> {
        let list = self.path(variable).unwrap_or_default();
        env::split_paths(&list)
            .filter(|path| path.is_absolute())
            .collect()
    }

    /// The names that NVIDIA gives this processor under `targets/`.
    pub(crate) fn targets(&self) -> &'static [&'static str] {
        match self.arch.as_str() {
            "aarch64" => &["sbsa-linux", "aarch64-linux"],
            "powerpc64" => &["ppc64le-linux"],
            _ => &["x86_64-linux"],
        }
    }

    /// conda's name for this platform, which ends the names of some of its CUDA packages.
    pub(crate) fn conda_platform(&self) -> &'static str {
        match (self.os, self.arch.as_str()) {
            (Os::Windows, _) => "win-64",
            (_, "aarch64") => "linux-aarch64",
            (_, "powerpc64") => "linux-ppc64le",
            _ => "linux-64",
        }
    }
}
