//! The key of a request in format 2: a hash of all that it depends on but its headers on disk.
//!
//! Each input is listed here by hand, and one that is unset adds nothing. So a new option changes no
//! key of a request that does not use it. No absolute path is among the inputs, except that of a
//! source's saved copy, which line information names.

use serde::Serialize;

use super::variables::{CUDA_VARIABLES, OPENCL_VARIABLES, variables};
use crate::Emit;
use crate::backends::{Input, Job, RESULT_VERSION, Task};
use crate::includes::header_set;
use crate::includes::text::names::folder_of;
use crate::model::not_cached::NotCached;
use crate::model::target::{Target, Tuning};
use crate::toolkit::file_index::FileIndex;
use crate::toolkit::libraries::Origin;
use crate::util::hash::{Digest, digest_of};

/// Digests of the variables that the compilers read.
#[derive(Debug)]
pub(super) struct Environment {
    cuda: Digest,
    opencl: Digest,
}

impl Environment {
    pub(super) fn read() -> Self {
        Self {
            cuda: digest_of(&variables(CUDA_VARIABLES)),
            opencl: digest_of(&variables(OPENCL_VARIABLES)),
        }
    }
}

pub(super) fn of(
    job: &Job,
    environment: &Environment,
    index: &FileIndex,
) -> Result<Digest, NotCached> {
    let libraries = &job.libraries;
    let mut key = KeyBuilder::new(index);
    match &job.task {
        Task::Cuda(task) => {
            key.add("cuda", &task.unit.without_paths());
            key.add("supplied headers", header_set::digest());
            key.add_list("options", &task.options);
            key.add_list("expressions", &task.expressions);
            key.add_flag("deny host code", task.denies_host_code);
            key.add_flag("keep PTX", task.keeps_ptx);
            key.add_target(&task.target, job)?;
            key.add_library("nvrtc", &libraries.nvrtc)?;
            key.add_library("builtins", &libraries.builtins)?;
            key.add("environment", &environment.cuda);
        }
        Task::Nvvm(task) => {
            key.add_inputs("module", &task.modules);
            key.add_list("options", &task.options);
            key.add_tuning(task.tuning);
            key.add_target(&task.target, job)?;
            key.add_library("nvvm", &libraries.nvvm)?;
            if task.libdevice {
                key.add_library("libdevice", &libraries.libdevice)?;
            }
            if task.target.has_piece(Emit::Cubin) {
                key.add_library("nvjitlink", &libraries.nvjitlink)?;
            }
            key.add("environment", &environment.cuda);
        }
        Task::Link(task) => {
            key.add_inputs("input", &task.inputs);
            key.add_list("options", &task.options);
            key.add_flag("optimise across inputs", task.lto);
            key.add_tuning(task.tuning);
            key.add_target(&task.target, job)?;
            key.add_library("nvjitlink", &libraries.nvjitlink)?;
            key.add("environment", &environment.cuda);
        }
        Task::OpenCl(task) => {
            key.add("opencl", &task.unit.without_paths());
            key.add_list("options", &task.options);
            key.add("device", &task.identity);
            key.add("environment", &environment.opencl);
        }
    }
    Ok(key.hasher.finalize().into())
}

struct KeyBuilder<'a> {
    hasher: blake3::Hasher,
    index: &'a FileIndex,
}

impl<'a> KeyBuilder<'a> {
    fn new(index: &'a FileIndex) -> Self {
        let mut key = Self {
            hasher: blake3::Hasher::new(),
            index,
        };
        key.add("recipe", &RESULT_VERSION);
        key
    }

    fn add(&mut self, name: &str, value: &impl Serialize) {
        postcard::to_io(&(name, value), &mut self.hasher).expect("hashing cannot fail");
    }

    fn add_flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.add(name, &());
        }
    }

    fn add_list(&mut self, name: &str, list: &[String]) {
        if !list.is_empty() {
            self.add(name, &list);
        }
    }

    fn add_library(&mut self, name: &str, library: &Origin) -> Result<(), NotCached> {
        let fingerprint = self.index.fingerprint(library)?;
        self.add(name, &fingerprint);
        Ok(())
    }

    fn add_inputs(&mut self, name: &str, inputs: &[Input]) {
        for input in inputs {
            let file_name = &input.name[folder_of(&input.name).len()..];
            self.add(name, &(file_name, &input.bytes));
        }
    }

    fn add_target(&mut self, target: &Target, job: &Job) -> Result<(), NotCached> {
        self.add("archs", &target.archs);
        self.add("emit", &target.emit);
        self.add_flag("may fall back", target.may_fall_back);
        self.add_flag("lto", target.lto);
        self.add_flag("relocatable", target.relocatable);
        if target.emit == Emit::Fatbin {
            self.add_library("nvfatbin", &job.libraries.nvfatbin)?;
        }
        Ok(())
    }

    fn add_tuning(&mut self, tuning: Tuning) {
        self.add_flag("fast math", tuning.fast_math);
        self.add_flag("line info", tuning.line_info);
        self.add_flag("debug", tuning.debug);
        if let Some(count) = tuning.max_registers {
            self.add("max registers", &count);
        }
    }
}
