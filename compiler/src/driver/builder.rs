use std::env;
use std::num::NonZero;
use std::path::PathBuf;

use crate::cache::{Cache, Disk};
use crate::executor::Launcher;
use crate::{Compiler, Error, Result};

const DEFAULT_CACHE_BYTES: u64 = 2 << 30;
/// What a worker may need for a large kernel.
const WORKER_BYTES: u64 = 1 << 30;

/// The settings of a [`Compiler`]. One made here beats its environment variable.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CompilerBuilder {
    pub(crate) toolkit: Option<PathBuf>,
    no_cache: bool,
    cache_dir: Option<PathBuf>,
    cache_size: Option<u64>,
    jobs: Option<usize>,
    launcher: Option<Launcher>,
    pub(crate) no_precompiled_headers: bool,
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

    /// How many requests may compile at once. The default, and 0, is one for each core, as far as
    /// there is 1 GiB of memory for each.
    pub fn jobs(self, count: usize) -> Self {
        Self {
            jobs: Some(count).filter(|&count| count > 0),
            ..self
        }
    }

    /// The program to start as a worker: this release's `rtc`, or one that calls
    /// [`init_workers`](crate::init_workers).
    ///
    /// The default is `RTC_WORKER`; or else this program, if it has called `init_workers`; or else an
    /// `rtc` of this release on `PATH`; or else none.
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

    /// Never uses precompiled headers. They change no result, but each worker keeps up to two in
    /// the temporary folder, and CUB's takes 140 MB.
    pub fn no_precompiled_headers(self) -> Self {
        Self {
            no_precompiled_headers: true,
            ..self
        }
    }

    /// Makes the compiler. A wrong [`toolkit`](Self::toolkit) or a malformed variable is an error.
    /// A missing toolkit is one only when a request needs it.
    pub fn build(self) -> Result<Compiler> {
        let launcher = self
            .launcher
            .clone()
            .unwrap_or_else(|| match variable("RTC_WORKER") {
                Some(off) if off.as_os_str() == "off" => Launcher::InProcess,
                program => program.map_or(Launcher::Automatic, Launcher::Program),
            });
        let cache = if self.no_cache {
            None
        } else {
            Some(Cache::new(self.disk()?))
        };
        Compiler::assemble(
            &self,
            cache,
            launcher,
            self.jobs.unwrap_or_else(default_jobs),
        )
    }

    fn disk(&self) -> Result<Option<Disk>> {
        let size = match (self.cache_size, variable("RTC_CACHE_SIZE")) {
            (Some(size), _) => size,
            (None, None) => DEFAULT_CACHE_BYTES,
            (None, Some(text)) => text.to_str().and_then(parse_size).ok_or_else(|| {
                Error::input(format!(
                    "RTC_CACHE_SIZE is {text:?}. Give a number of bytes, or one such as 500M or 2G."
                ))
            })?,
        };
        let folder = self
            .cache_dir
            .clone()
            .or_else(|| variable("RTC_CACHE_DIR"))
            .or_else(users_cache_folder);
        Ok(folder
            .and_then(|folder| std::path::absolute(folder).ok())
            .filter(|_| size > 0)
            .map(|folder| Disk::new(folder, size)))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn users_cache_folder() -> Option<PathBuf> {
    let caches = match env::consts::OS {
        "windows" => variable("LOCALAPPDATA")?,
        "macos" => env::home_dir()?.join("Library/Caches"),
        _ => variable("XDG_CACHE_HOME")
            .filter(|path| path.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(".cache")))?,
    };
    Some(caches.join("gpu-rtc"))
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_uppercase();
    let text = text
        .strip_suffix("IB")
        .or(text.strip_suffix('B'))
        .unwrap_or(&text);
    let unit = (1..)
        .zip(['K', 'M', 'G', 'T'])
        .find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)));
    let (number, power) = unit.unwrap_or((text, 0));
    let bytes = number.trim().parse::<f64>().ok()? * 1024f64.powi(power);
    (bytes.is_finite() && bytes >= 0.0).then_some(bytes as u64)
}

fn default_jobs() -> usize {
    let number = |path, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.split_once(label)?
            .1
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    };
    let limits = [
        number("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10),
        // A container's limit, under either version of control groups.
        number("/sys/fs/cgroup/memory.max", ""),
        number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""),
    ];
    let fit = limits
        .into_iter()
        .flatten()
        .min()
        .map_or(usize::MAX, |bytes| (bytes / WORKER_BYTES) as usize);
    std::thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(fit)
        .max(1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_are_read_as_people_write_them() {
        let sizes =
            ["0", "4096", "500M", "2 GiB", "1.5kb", "-1", "lots", "inf"].map(super::parse_size);
        assert_eq!(
            sizes,
            [
                Some(0),
                Some(4096),
                Some(500 << 20),
                Some(2 << 30),
                Some(1536),
                None,
                None,
                None
            ]
        );
    }
}
