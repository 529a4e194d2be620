//! The settings of a compiler, and their defaults.

use std::env;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;
use rtc_store::remote::Remote;

use super::bundling::Bundles;
use super::jobs::default_jobs;
use super::shared::Pipeline;
use crate::cache::bundle::Recorder;
use crate::cache::{Cache, Disk};
use crate::toolkit::Machine;
use crate::workers::Launcher;
use crate::{Bundle, Compiler, Error, RemoteCache, Result};

const DEFAULT_CACHE_BYTES: u64 = 2 << 30;

/// The settings of a [`Compiler`]. One made here beats its environment variable.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CompilerBuilder {
    toolkit: Option<PathBuf>,
    no_cache: bool,
    cache_dir: Option<PathBuf>,
    cache_size: Option<u64>,
    remote_cache: Option<RemoteCache>,
    jobs: Option<NonZero<usize>>,
    launcher: Option<Launcher>,
    no_precompiled_headers: bool,
    bundles: Vec<Bundle>,
    record_bundle: bool,
    no_compile: bool,
}

impl CompilerBuilder {
    /// Uses the toolkit under `root` rather than [searching](rtc::loader) for one.
    pub fn toolkit(self, root: impl Into<PathBuf>) -> Self {
        Self {
            toolkit: Some(root.into()),
            ..self
        }
    }

    /// Compiles every request afresh, and stores nothing.
    pub fn no_cache(self) -> Self {
        Self {
            no_cache: true,
            ..self
        }
    }

    /// The cache's folder. The default is `RTC_CACHE_DIR`, or else `gpu-rtc` in the user's cache
    /// folder.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            cache_dir: Some(folder.into()),
            ..self
        }
    }

    /// The most that the cache may take on disk, in bytes; 0 keeps it in memory only. The default is
    /// `RTC_CACHE_SIZE` (such as `500M`), or else 2 GiB.
    pub fn cache_size(self, bytes: u64) -> Self {
        Self {
            cache_size: Some(bytes),
            ..self
        }
    }

    /// A cache to share with other machines, which is asked after the one on disk. The default is
    /// `RTC_REMOTE_CACHE`, or else none.
    pub fn remote_cache(self, remote: RemoteCache) -> Self {
        Self {
            remote_cache: Some(remote),
            ..self
        }
    }

    /// How many requests may compile at once. The default, and 0, is one for each core, as far as
    /// there is 1 GiB of memory for each.
    pub fn jobs(self, count: usize) -> Self {
        Self {
            jobs: NonZero::new(count),
            ..self
        }
    }

    /// The program to start as a worker: this release's `rtc`, or one that calls
    /// [`init_workers`](crate::init_workers).
    ///
    /// The default is `RTC_WORKER`; or else this program, if it can serve; or else an `rtc` of
    /// this release on `PATH`; or else none.
    pub fn worker_program(self, program: impl Into<PathBuf>) -> Self {
        Self {
            launcher: Some(Launcher::Program(program.into())),
            ..self
        }
    }

    /// Compiles in this process and starts no other, as `RTC_WORKER=off` does.
    pub fn no_workers(self) -> Self {
        Self {
            launcher: Some(Launcher::InProcess),
            ..self
        }
    }

    /// Keeps no precompiled header, in memory or in the cache. That changes no result, but each compile
    /// then preprocesses its headers again.
    pub fn no_precompiled_headers(self) -> Self {
        Self {
            no_precompiled_headers: true,
            ..self
        }
    }

    /// Answers requests from `bundle` where it can, before the cache and with no toolkit. Of several
    /// bundles, a later one counts as newer, and is asked first.
    pub fn bundle(mut self, bundle: Bundle) -> Self {
        self.bundles.insert(0, bundle);
        self
    }

    /// Keeps every output in memory, hits included, for [`Compiler::save_bundle`].
    pub fn record_bundle(self) -> Self {
        Self {
            record_bundle: true,
            ..self
        }
    }

    /// Fails a request that no bundle or cache answers with [`ErrorKind::Miss`](crate::ErrorKind::Miss),
    /// which tells how it differs from the nearest entry in a bundle.
    pub fn no_compile(self) -> Self {
        Self {
            no_compile: true,
            ..self
        }
    }

    /// Makes the compiler. A wrong [`toolkit`](Self::toolkit) or a malformed variable is an error.
    /// A missing toolkit is one only when a request needs it.
    pub fn build(self) -> Result<Compiler> {
        let mut cache = None;
        if !self.no_cache {
            let remote = Remote::configured(self.remote_cache.clone()).map_err(Error::input)?;
            cache = Some(Cache::new(self.disk()?, remote));
        }
        let disk = cache.as_ref().and_then(|cache| cache.disk.as_ref());
        let machine = Machine::new(self.toolkit.clone(), disk.map(|disk| disk.root.clone()));
        if self.toolkit.is_some() {
            machine.setup()?;
        }
        let launcher = self.launcher.unwrap_or_else(default_launcher);
        let jobs = self.jobs.map_or_else(default_jobs, NonZero::get);
        let mut pipeline = Pipeline::new(machine, cache, launcher, jobs);
        pipeline.stores_headers = !self.no_precompiled_headers;
        pipeline.bundles = Bundles {
            loaded: self.bundles,
            recorder: self.record_bundle.then(Recorder::default),
            no_compile: self.no_compile,
        };
        Ok(Compiler(Arc::new(pipeline)))
    }

    /// `None` if the cache is to be in memory only, or the user has no folder for it.
    fn disk(&self) -> Result<Option<Disk>> {
        let size = match self.cache_size {
            Some(size) => size,
            None => default_cache_size()?,
        };
        if size > 0
            && let Some(folder) = self.cache_dir.clone().or_else(default_cache_dir)
            && let Ok(folder) = std::path::absolute(folder)
        {
            return Ok(Some(Disk::new(folder, size)));
        }
        Ok(None)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn default_launcher() -> Launcher {
    match variable("RTC_WORKER") {
        Some(program) if program.as_os_str() == "off" => Launcher::InProcess,
        Some(program) => Launcher::Program(program),
        None => Launcher::Automatic,
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    if let Some(folder) = variable("RTC_CACHE_DIR") {
        return Some(folder);
    }
    let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(folders.cache_dir().join("gpu-rtc"))
}

fn default_cache_size() -> Result<u64> {
    let Some(text) = variable("RTC_CACHE_SIZE") else {
        return Ok(DEFAULT_CACHE_BYTES);
    };
    text.to_str().and_then(parse_size).ok_or_else(|| {
        Error::input(format!(
            "RTC_CACHE_SIZE is {text:?}. Give a number of bytes, or one such as 500M or 2G."
        ))
    })
}

/// Every suffix counts in powers of 1024, whether or not it has the `i`.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_uppercase();
    let mut number = text
        .strip_suffix("IB")
        .or(text.strip_suffix('B'))
        .unwrap_or(&text);
    let mut unit = 1u64;
    for (suffix, bytes) in [
        ('K', 1 << 10),
        ('M', 1 << 20),
        ('G', 1 << 30),
        ('T', 1 << 40),
    ] {
        if let Some(rest) = number.strip_suffix(suffix) {
            number = rest;
            unit = bytes;
            break;
        }
    }
    let bytes = number.trim().parse::<f64>().ok()? * unit as f64;
    (bytes.is_finite() && bytes >= 0.0).then_some(bytes as u64)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [
            ("0", 0),
            ("4096", 4096),
            ("500M", 500 << 20),
            ("2 GiB", 2 << 30),
            ("1.5kb", 1536),
        ] {
            assert_eq!(parse_size(text), Some(bytes), "{text}");
        }
        for text in ["-1", "lots", "inf"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }
}
