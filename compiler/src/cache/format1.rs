//! Cache format 1, which is only read. Nothing in this file may change what it hashes or decodes.
//!
//! Its key covered the headers that a scanner had picked, and that scanner could pick the wrong ones.
//! So only the entries that depend on no header are used.

use std::env;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::backend::{self, Input, Job};
use crate::model::artifact::{self, Instantiation};
use crate::model::target;
use crate::source::scan::Scan;
use crate::source::text::names::under_name;
use crate::source::unit::Unit;
use crate::toolkit::file_index::FileIndex;
use crate::toolkit::libraries::Libraries;
use crate::util::bytes::Bytes;
use crate::util::checksum::Magic;
use crate::util::hash::{Digest, digest_of};
use crate::{Arch, Emit};

pub(super) const FOLDER: &str = "rtc-v1";
pub(super) const MAGIC: Magic = *b"rtc1";
/// How the names start of the variables that its keys cover.
pub(super) const CUDA_VARIABLES: [&str; 6] = [
    "NVRTC_",
    "NVVM_",
    "LIBNVVM_",
    "PTXAS_",
    "NVJITLINK_",
    "EDG_",
];
pub(super) const OPENCL_VARIABLES: [&str; 6] = [
    "POCL_",
    "AMD_OCL_",
    "IGC_",
    "RUSTICL_",
    "CPATH",
    "C_INCLUDE_PATH",
];
const RECIPE: u32 = 1;

#[derive(Debug)]
pub(super) struct Environment {
    pub(super) cuda: Digest,
    pub(super) opencl: Digest,
}

/// An entry.
#[derive(Deserialize)]
pub(super) struct Artifact {
    emit: Emit,
    archs: Vec<Arch>,
    image: Bytes,
    log: String,
    symbols: Vec<(String, String)>,
    kernels: Vec<String>,
}

#[derive(Serialize)]
enum Task {
    Cuda {
        target: Target,
        source: TextFile,
        headers: Vec<TextFile>,
        options: Vec<String>,
        expressions: Vec<String>,
    },
    Nvvm {
        target: Target,
        modules: Vec<Blob>,
        libdevice: bool,
        options: Vec<String>,
        tuning: Tuning,
    },
    Link {
        target: Target,
        inputs: Vec<Blob>,
        lto: bool,
        options: Vec<String>,
        tuning: Tuning,
    },
    OpenCl {
        device: usize,
        identity: String,
        source: String,
        headers: Vec<TextFile>,
        options: Vec<String>,
    },
}

#[derive(Clone, Serialize)]
struct Target {
    archs: Vec<Arch>,
    emit: Emit,
    may_fall_back: bool,
    lto: bool,
    relocatable: bool,
}

#[derive(Clone, Copy, Serialize)]
struct Tuning {
    fast_math: bool,
    line_info: bool,
    debug: bool,
    max_registers: Option<u32>,
}

#[derive(Clone, Serialize)]
struct TextFile {
    name: String,
    text: String,
}

#[derive(Clone, Serialize)]
struct Blob {
    name: String,
    bytes: Bytes,
}

/// The key of the entry that is what `job` would give, if format 1 could have one.
pub(super) fn key(job: &Job, environment: &Environment, index: &FileIndex) -> Option<Digest> {
    let task = task(&job.task)?;
    let toolchain = match task {
        Task::OpenCl { .. } => environment.opencl,
        _ => toolchain_digest(&job.task, &job.libraries, environment, index)?,
    };
    Some(digest_of(&(RECIPE, task, toolchain)))
}

fn task(task: &backend::Task) -> Option<Task> {
    match task {
        backend::Task::Cuda(task) if task.is_self_contained(&Scan::new(&task.unit.text)) => {
            Some(Task::Cuda {
                target: (&task.target).into(),
                source: TextFile {
                    name: task.unit.source_name(),
                    text: task.unit.text.to_string(),
                },
                headers: Vec::new(),
                options: task.options_in_format_1(),
                expressions: task.expressions.clone(),
            })
        }
        backend::Task::Nvvm(task) => Some(Task::Nvvm {
            target: (&task.target).into(),
            modules: blobs(&task.modules),
            libdevice: task.libdevice,
            options: task.options.clone(),
            tuning: task.tuning.into(),
        }),
        backend::Task::Link(task) => Some(Task::Link {
            target: (&task.target).into(),
            inputs: blobs(&task.inputs),
            lto: task.lto,
            options: task.options.clone(),
            tuning: task.tuning.into(),
        }),
        backend::Task::OpenCl(task) if needs_nothing_else(&task.unit) => Some(Task::OpenCl {
            device: task.device,
            identity: task.identity.clone(),
            source: under_name(&task.unit.source_name(), &task.unit.text),
            headers: Vec::new(),
            options: task.options.clone(),
        }),
        backend::Task::Cuda(_) | backend::Task::OpenCl(_) => None,
    }
}

fn needs_nothing_else(unit: &Unit) -> bool {
    unit.macros.is_empty() && !Scan::new(&unit.text).names_files()
}

fn toolchain_digest(
    task: &backend::Task,
    libraries: &Libraries,
    environment: &Environment,
    index: &FileIndex,
) -> Option<Digest> {
    let mut parts = Vec::new();
    let mut working_dir: Option<OsString> = None;
    let target = match task {
        backend::Task::Cuda(task) => {
            parts.extend([&libraries.nvrtc, &libraries.builtins]);
            if task.has_line_info {
                working_dir = Some(env::current_dir().ok()?.into());
            }
            &task.target
        }
        backend::Task::Nvvm(task) => {
            if task.libdevice {
                parts.push(&libraries.libdevice);
            }
            if task.target.has_piece(Emit::Cubin) {
                parts.push(&libraries.nvjitlink);
            }
            parts.push(&libraries.nvvm);
            &task.target
        }
        backend::Task::Link(task) => {
            parts.push(&libraries.nvjitlink);
            &task.target
        }
        backend::Task::OpenCl(_) => return None,
    };
    if target.emit == Emit::Fatbin {
        parts.push(&libraries.nvfatbin);
    }
    let mut builds = Vec::new();
    for part in parts {
        builds.push(index.fingerprint(part).ok()?);
    }
    let toolkit_headers: Vec<(String, Bytes)> = Vec::new();
    Some(digest_of(&(
        builds,
        toolkit_headers,
        environment.cuda,
        working_dir,
    )))
}

fn blobs(inputs: &[Input]) -> Vec<Blob> {
    let blob = |input: &Input| Blob {
        name: input.name.clone(),
        bytes: input.bytes.clone(),
    };
    inputs.iter().map(blob).collect()
}

impl From<&target::Target> for Target {
    fn from(target: &target::Target) -> Self {
        Self {
            archs: target.archs.clone(),
            emit: target.emit,
            may_fall_back: target.may_fall_back,
            lto: target.lto,
            relocatable: target.relocatable,
        }
    }
}

impl From<target::Tuning> for Tuning {
    fn from(tuning: target::Tuning) -> Self {
        Self {
            fast_math: tuning.fast_math,
            line_info: tuning.line_info,
            debug: tuning.debug,
            max_registers: tuning.max_registers,
        }
    }
}

impl From<Artifact> for artifact::Artifact {
    fn from(stored: Artifact) -> Self {
        let mut symbols = Vec::new();
        for (expression, symbol) in stored.symbols {
            symbols.push(Instantiation { expression, symbol });
        }
        Self {
            emit: stored.emit,
            archs: stored.archs,
            image: stored.image,
            ptx: None,
            has_entangled_kernels: false,
            log: stored.log,
            symbols,
            kernels: stored.kernels,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::checksum;
    use crate::util::hash::hex;

    #[test]
    fn keys_are_those_of_the_release() {
        let target = Target {
            archs: vec!["sm_90a".parse().unwrap()],
            emit: Emit::Cubin,
            may_fall_back: false,
            lto: false,
            relocatable: true,
        };
        let file = TextFile {
            name: "k.cu".into(),
            text: "text".into(),
        };
        let blob = Blob {
            name: "k".into(),
            bytes: "bytes".into(),
        };
        let tuning = Tuning {
            fast_math: false,
            line_info: true,
            debug: false,
            max_registers: Some(64),
        };
        let options = vec!["-w".to_owned()];
        let tasks = [
            Task::Cuda {
                target: target.clone(),
                source: file.clone(),
                headers: vec![file.clone()],
                options: options.clone(),
                expressions: vec!["k<1>".into()],
            },
            Task::Nvvm {
                target: target.clone(),
                modules: vec![blob.clone()],
                libdevice: true,
                options: options.clone(),
                tuning,
            },
            Task::Link {
                target,
                inputs: vec![blob],
                lto: true,
                options: options.clone(),
                tuning,
            },
            Task::OpenCl {
                device: 1,
                identity: "cpu".into(),
                source: "text".into(),
                headers: vec![file],
                options,
            },
        ];
        let keys = tasks.map(|task| hex(&digest_of(&(RECIPE, task, [7u8; 32])))[..16].to_owned());
        let released = [
            "44b56c6b988a15b8",
            "0b79cc8bc4cb29d5",
            "d09fc2cd218b9087",
            "3b594c3b8e285980",
        ];
        assert_eq!(keys, released);
    }

    #[test]
    fn an_entry_of_the_release_opens() {
        let digits = "727463314cdccbbe8b27280034038b9bb8ddfb6b97e0fb659336f6da9ac2cbfe6748c018\
                      0402500000640101660105696d616765036c6f6701046b3c313e0c5f5a316b494c693145\
                      457676010c5f5a316b494c693145457676";
        let mut bytes = Vec::new();
        for at in (0..digits.len()).step_by(2) {
            bytes.push(u8::from_str_radix(&digits[at..at + 2], 16).unwrap());
        }
        let stored: Artifact = checksum::decode(&MAGIC, &[7; 32], &bytes).unwrap();
        let expected = artifact::Artifact {
            emit: Emit::Fatbin,
            archs: vec![Arch::real(80), "compute_100f".parse().unwrap()],
            image: "image".into(),
            ptx: None,
            has_entangled_kernels: false,
            log: "log".into(),
            symbols: vec![Instantiation {
                expression: "k<1>".into(),
                symbol: "_Z1kILi1EEvv".into(),
            }],
            kernels: vec!["_Z1kILi1EEvv".into()],
        };
        assert_eq!(artifact::Artifact::from(stored), expected);
    }
}
