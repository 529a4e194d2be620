//! A resolved request, which is all that a worker is told, and what comes of running it.
//!
//! A [`Task`]'s encoding is hashed into cache keys, and an [`Artifact`]'s is the stored entry. So
//! changing either changes the cache's format; a test holds both still.

use std::ffi::OsString;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::util::seal::{Bytes, Digest};
use crate::{Arch, Emit};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) task: Task,
    pub(crate) libraries: Arc<Libraries>,
    pub(crate) pch: Option<Pch>,
}

/// Where each part of the toolkit is.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Libraries {
    pub(crate) nvrtc: Origin,
    pub(crate) builtins: Origin,
    pub(crate) nvvm: Origin,
    pub(crate) libdevice: Origin,
    pub(crate) nvjitlink: Origin,
    pub(crate) nvfatbin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// Linked statically, from archives with this fingerprint.
    Linked(String),
    File(OsString),
    /// The error to give if it is needed.
    Missing(String),
}

impl Default for Origin {
    fn default() -> Self {
        Self::Missing("OpenCL uses no CUDA toolkit".to_owned())
    }
}

/// A precompiled header that the task could use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pch {
    /// Covers everything that goes into it, so one with this key is never stale.
    pub(crate) key: Digest,
    /// The offset in the source at which it ends.
    pub(crate) stop: usize,
    /// How many more compiles it takes for making it to pay.
    pub(crate) pays_after: usize,
    /// Whether to make it if it is not there.
    pub(crate) create: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    Cuda(CudaTask),
    Nvvm(NvvmTask),
    Link(LinkTask),
    OpenCl(OpenClTask),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) archs: Vec<Arch>,
    pub(crate) emit: Emit,
    /// The archs are this machine's, and older PTX will do for one that the toolkit does not know.
    pub(crate) may_fall_back: bool,
    pub(crate) lto: bool,
    pub(crate) relocatable: bool,
}

impl Target {
    /// What is made for one arch: the whole output, or an entry of the fatbin.
    pub(crate) fn piece(&self, arch: Arch) -> Emit {
        match self.emit {
            Emit::Fatbin if self.lto => Emit::LtoIr,
            Emit::Fatbin if arch.is_virtual => Emit::Ptx,
            Emit::Fatbin => Emit::Cubin,
            emit => emit,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TextFile {
    pub(crate) name: Arc<str>,
    pub(crate) text: Arc<str>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Blob {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CudaTask {
    pub(crate) target: Target,
    pub(crate) source: TextFile,
    pub(crate) headers: Vec<TextFile>,
    pub(crate) options: Vec<String>,
    pub(crate) expressions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NvvmTask {
    pub(crate) target: Target,
    pub(crate) modules: Vec<Blob>,
    pub(crate) libdevice: bool,
    pub(crate) options: Vec<String>,
    /// For the step from PTX to a cubin.
    pub(crate) tuning: Tuning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinkTask {
    pub(crate) target: Target,
    pub(crate) inputs: Vec<Blob>,
    /// Whether to optimise across inputs. The target's `lto` would mean emitting LTO-IR.
    pub(crate) lto: bool,
    pub(crate) options: Vec<String>,
    pub(crate) tuning: Tuning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenClTask {
    /// Its position among all the platforms' devices.
    pub(crate) device: usize,
    /// Its name and versions, and its platform's.
    pub(crate) identity: String,
    pub(crate) source: Arc<str>,
    pub(crate) headers: Vec<TextFile>,
    pub(crate) options: Vec<String>,
}

/// The typed options that every CUDA library has in some spelling.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub(crate) fast_math: bool,
    pub(crate) line_info: bool,
    pub(crate) debug: bool,
    pub(crate) max_registers: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub(crate) emit: Emit,
    pub(crate) archs: Vec<Arch>,
    pub(crate) image: Bytes,
    pub(crate) log: String,
    /// Each name expression, and its lowered name.
    pub(crate) symbols: Vec<(String, String)>,
    pub(crate) kernels: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) artifact: Artifact,
    pub(crate) reused_pch: bool,
}

/// The options among `choices` whose condition holds.
pub(crate) fn flags<const N: usize>(choices: [(bool, &str); N]) -> Vec<String> {
    choices
        .into_iter()
        .filter(|(wanted, _)| *wanted)
        .map(|(_, flag)| flag.to_owned())
        .collect()
}

/// Options as `rtc` takes them.
pub(crate) fn as_strs(options: &[String]) -> Vec<&str> {
    options.iter().map(String::as_str).collect()
}
