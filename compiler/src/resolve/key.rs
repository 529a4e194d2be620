//! The cache key: a hash of everything that a result depends on.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::Resolver;
use crate::Emit;
use crate::job::{Libraries, Origin, Task};
use crate::source::Known;
use crate::util::files::Stamp;
use crate::util::seal::{Bytes, Digest, digest_of};

/// Raise this when running the same task starts to give another result.
const RECIPE: u32 = 1;

/// Hashes of the variables that the compilers read.
#[derive(Debug)]
pub(super) struct Environment {
    cuda: Digest,
    opencl: Digest,
}

impl Environment {
    pub(super) fn read() -> Self {
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.sort();
        let digest = |prefixes: &[&str]| {
            let matters = |name: &OsString| {
                prefixes
                    .iter()
                    .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
            };
            digest_of(
                &variables
                    .iter()
                    .filter(|(name, _)| matters(name))
                    .collect::<Vec<_>>(),
            )
        };
        Self {
            cuda: digest(&[
                "NVRTC_",
                "NVVM_",
                "LIBNVVM_",
                "PTXAS_",
                "NVJITLINK_",
                "EDG_",
            ]),
            opencl: digest(&[
                "POCL_",
                "AMD_OCL_",
                "IGC_",
                "RUSTICL_",
                "CPATH",
                "C_INCLUDE_PATH",
            ]),
        }
    }
}

impl Resolver {
    /// A hash of what a task depends on besides itself, or `None` if that cannot be known. Each
    /// file that goes into it is noted in `read`.
    pub(super) fn surroundings(
        &self,
        task: &Task,
        libraries: &Libraries,
        headers: Vec<(String, Arc<Known>)>,
        records_paths: bool,
        read: &mut Vec<(PathBuf, Stamp)>,
    ) -> Option<Digest> {
        let (mut parts, target) = match task {
            Task::Cuda(task) => (vec![&libraries.nvrtc, &libraries.builtins], &task.target),
            Task::Nvvm(task) => {
                let assembles = task
                    .target
                    .archs
                    .iter()
                    .any(|&arch| task.target.piece(arch) == Emit::Cubin);
                let extras = [
                    (task.libdevice, &libraries.libdevice),
                    (assembles, &libraries.nvjitlink),
                ];
                let extras = extras
                    .into_iter()
                    .filter(|(used, _)| *used)
                    .map(|(_, part)| part);
                (extras.chain([&libraries.nvvm]).collect(), &task.target)
            }
            Task::Link(task) => (vec![&libraries.nvjitlink], &task.target),
            Task::OpenCl(_) => return Some(self.environment.opencl),
        };
        if target.emit == Emit::Fatbin {
            parts.push(&libraries.nvfatbin);
        }
        let builds = parts
            .into_iter()
            .map(|part| self.build_of(part, read))
            .collect::<Option<Vec<_>>>()?;
        // Line information holds absolute paths.
        let folder = if records_paths {
            Some(std::env::current_dir().ok()?.into_os_string())
        } else {
            None
        };
        let contents: Vec<_> = headers
            .iter()
            .map(|(path, known)| (path, &known.digest))
            .collect();
        let digest = digest_of(&(builds, contents, self.environment.cuda, folder));
        read.extend(
            headers
                .into_iter()
                .map(|(path, known)| (path.into(), known.stamp)),
        );
        Some(digest)
    }

    fn build_of(&self, part: &Origin, read: &mut Vec<(PathBuf, Stamp)>) -> Option<Bytes> {
        static FIRST_SEEN: LazyLock<Mutex<HashMap<OsString, Bytes>>> =
            LazyLock::new(Mutex::default);
        let path = match part {
            Origin::Linked(fingerprint) => return Some(fingerprint.into()),
            Origin::File(path) => path,
            // The task will fail, or go to the driver, whose build is not known.
            Origin::Missing(_) => return None,
        };
        let known = self.files().binary(path.as_ref())?;
        read.push((path.into(), known.stamp));
        // A library that was replaced on disk may still be the old one in this process or a worker.
        let mut first_seen = FIRST_SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        let first = first_seen
            .entry(path.clone())
            .or_insert_with(|| known.digest.clone());
        (*first == known.digest).then(|| known.digest.clone())
    }
}

pub(crate) fn key(task: &Task, surroundings: &Digest) -> Digest {
    digest_of(&(RECIPE, task, surroundings))
}

#[cfg(test)]
mod tests {
    use crate::job::*;
    use crate::util::seal::hex;
    use crate::{Arch, Emit};

    /// A change here orphans every user's cache.
    #[test]
    fn keys_are_those_of_format_1() {
        let archs = vec![Arch {
            number: 90,
            suffix: Some('a'),
            is_virtual: false,
        }];
        let target = Target {
            archs,
            emit: Emit::Cubin,
            may_fall_back: false,
            lto: false,
            relocatable: true,
        };
        let file = TextFile {
            name: "k.cu".into(),
            text: "text".into(),
        };
        let blobs = vec![Blob {
            name: "k".into(),
            bytes: "bytes".into(),
        }];
        let (options, headers) = (vec!["-w".to_owned()], vec![file.clone()]);
        let tuning = Tuning {
            line_info: true,
            max_registers: Some(64),
            ..Tuning::default()
        };
        let tasks = [
            Task::Cuda(CudaTask {
                target: target.clone(),
                source: file,
                headers: headers.clone(),
                options: options.clone(),
                expressions: vec!["k<1>".into()],
            }),
            Task::Nvvm(NvvmTask {
                target: target.clone(),
                modules: blobs.clone(),
                libdevice: true,
                options: options.clone(),
                tuning,
            }),
            Task::Link(LinkTask {
                target,
                inputs: blobs,
                lto: true,
                options: options.clone(),
                tuning,
            }),
            Task::OpenCl(OpenClTask {
                device: 1,
                identity: "cpu".into(),
                source: "text".into(),
                headers,
                options,
            }),
        ];
        let keys = tasks.map(|task| hex(&super::key(&task, &[7; 32]))[..16].to_owned());
        assert_eq!(
            keys,
            [
                "44b56c6b988a15b8",
                "0b79cc8bc4cb29d5",
                "d09fc2cd218b9087",
                "3b594c3b8e285980"
            ]
        );
    }
}
