//! A request with its inputs read and its target resolved, for which no compiler has been loaded.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::{HeaderStore, Job, Task};
use crate::formats::log::SourceFile;
use crate::includes::text::decode::text_digest;
use crate::model::not_cached::NotCached;
use crate::model::target::Target;
use crate::request::Source;
use crate::toolkit::Machine;
use crate::toolkit::libraries::{Libraries, Origin};
use crate::util::hash::Digest;
use crate::{Diagnostic, Emit, Output, Result};

/// Saves a copy of a text from memory, by its name and contents, and gives the copy's path.
pub(crate) type SaveSource<'a> = &'a dyn Fn(&str, &[u8]) -> io::Result<String>;

/// What a back end is given to prepare a request with.
pub(crate) struct Preparation<'a> {
    pub(crate) machine: &'a Machine,
    /// The outputs of the request's [sources](super::sources).
    pub(crate) compiled_sources: Vec<Output>,
    pub(crate) save_source: SaveSource<'a>,
    /// Whether the request holds several of a sweep's variants.
    pub(crate) is_for_sweep: bool,
}

pub(crate) struct Prepared {
    pub(crate) job: Job,
    pub(crate) inputs: Inputs,
}

/// What the key and the report need to know of a job.
#[derive(Default)]
pub(crate) struct Inputs {
    /// The files that the request names.
    pub(crate) files: Vec<FileRead>,
    /// Whatever else the job got from this machine, such as its archs, encoded.
    pub(crate) resolved: Vec<u8>,
    /// The libraries that the job will use.
    pub(crate) libraries: Vec<fn(&Libraries) -> &Origin>,
    /// The size of all that was read, from files or from memory.
    pub(crate) bytes: usize,
    /// Why the result cannot be cached, if the request alone shows that.
    pub(crate) not_cached: Option<NotCached>,
    /// What is amiss with this machine, whatever comes of the job.
    pub(crate) warnings: Vec<Diagnostic>,
    /// The modules of IR, for their diagnostics.
    pub(crate) modules: Vec<SourceFile>,
    /// The outputs that a link takes symbols and warnings from.
    pub(crate) linked_outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub(crate) struct FileRead {
    pub(crate) path: PathBuf,
    /// Its [`text_digest`].
    pub(crate) digest: Digest,
}

impl Inputs {
    pub(super) fn read(&mut self, source: &Source, limit: u64) -> Result<Bytes> {
        let bytes = source.read(limit)?;
        self.bytes += bytes.len();
        if let Some(path) = source.path() {
            self.files.push(FileRead {
                path: path.clone(),
                digest: text_digest(&bytes),
            });
        }
        Ok(bytes)
    }

    /// Notes something that the job depends on, and that neither its request nor its files say.
    pub(super) fn depend_on(&mut self, value: &impl Serialize) {
        postcard::to_io(value, &mut self.resolved).expect("a vector has room for any value");
    }

    pub(super) fn depend_on_target(&mut self, target: &Target) {
        self.depend_on(target);
        if target.emit == Emit::Fatbin {
            self.libraries.push(|all| &all.nvfatbin);
        }
    }

    pub(super) fn with_task(self, task: Task, libraries: Arc<Libraries>) -> Prepared {
        let job = Job {
            task,
            fatbin: None,
            libraries,
            header_store: HeaderStore::Off,
        };
        Prepared { job, inputs: self }
    }
}
