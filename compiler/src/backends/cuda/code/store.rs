//! Keeping the code of programs and of their parts in the cache on disk. No failure here is an error.

use std::sync::Arc;

use rtc_store::{Disk, Kind, Store as _, Value};

use super::Code;
use crate::backends::HeaderStore;
use crate::backends::cuda::layout::plain_program_name;
use crate::backends::cuda::runner::Runner;
use crate::util::hash::{Digest, digest_of, digest_of_bytes};

pub(super) struct Store {
    disk: Option<Disk>,
    /// What all the keys of one job have in common.
    base: Digest,
}

impl Value for Code {
    const KIND: Kind = Kind::Code;

    fn bytes_in_memory(&self) -> usize {
        self.piece.image.len()
    }
}

impl Store {
    pub(super) fn new(runner: &Runner<'_>) -> Self {
        let HeaderStore::OnDisk(folder) = &runner.job.header_store else {
            return Self {
                disk: None,
                base: Digest::default(),
            };
        };
        let task = runner.task;
        // Static symbols have the program's name in them.
        let name = plain_program_name(&task.unit);
        let file_name = name.rsplit(['/', '\\']).next();
        Self {
            disk: Some(folder.disk()),
            base: digest_of(&(folder.compiler, file_name, task.keeps_ptx)),
        }
    }

    pub(super) fn key(&self, tokens: &str, expressions: &[String], options: &[String]) -> Digest {
        digest_of(&(
            self.base,
            digest_of_bytes(tokens.as_bytes()),
            expressions,
            options,
        ))
    }

    pub(super) fn get(&self, key: &Digest) -> Option<Code> {
        self.disk.as_ref()?.get(key).map(Arc::unwrap_or_clone)
    }

    /// Gives `code` back.
    pub(super) fn put(&self, key: &Digest, code: Code) -> Code {
        let code = Arc::new(code);
        if let Some(disk) = &self.disk {
            let _ = disk.put(key, code.clone());
        }
        Arc::unwrap_or_clone(code)
    }
}
