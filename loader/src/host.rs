//! Everything a search learns from the machine, in one value that tests can make up.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Os {
    Linux,
    Windows,
    Mac,
}

impl Os {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "windows" => Self::Windows,
            "macos" => Self::Mac,
            _ => Self::Linux,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub(crate) os: Os,
    pub(crate) arch: String,
    /// Where `/usr`, `/opt` and `/etc` are.
    pub(crate) system_root: PathBuf,
    /// Stands in for the process's environment.
    pub(crate) environment: Option<HashMap<&'static str, OsString>>,
}

impl Host {
    pub(crate) fn current() -> Self {
        Self {
            os: Os::named(std::env::consts::OS),
            arch: std::env::consts::ARCH.to_owned(),
            system_root: "/".into(),
            environment: None,
        }
    }

    /// A variable that holds one path. Empty counts as unset, as it does in a shell.
    pub(crate) fn path(&self, variable: &str) -> Option<PathBuf> {
        let value = match &self.environment {
            Some(environment) => environment.get(variable).cloned(),
            None => std::env::var_os(variable),
        };
        value.filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// A variable that holds a list of paths. Relative ones are dropped: code is never loaded from
    /// wherever the process happens to be.
    pub(crate) fn paths(&self, variable: &str) -> Vec<PathBuf> {
        let list = self.path(variable).unwrap_or_default();
        std::env::split_paths(&list)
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
}
