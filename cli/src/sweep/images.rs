//! Writing each of a sweep's images once.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rtc_compiler::Output;

use crate::destination::Destination;
use crate::inputs::output_stem;
use crate::roles::Roles;

/// An image is named after its contents, so that no later sweep changes what a reported path holds.
pub(super) struct Images<'a> {
    folder: &'a Path,
    stem: &'a OsStr,
    written: HashMap<blake3::Hash, PathBuf>,
    /// Set once every variant has ended.
    pub(super) are_headers_known: bool,
}

impl<'a> Images<'a> {
    pub(super) fn new(folder: &'a Path, source: &'a Path) -> Self {
        Self {
            folder,
            stem: output_stem(source),
            written: HashMap::new(),
            are_headers_known: false,
        }
    }

    /// Gives `None`, and writes nothing, if the image has to wait for the variants that are running.
    pub(super) fn write(
        &mut self,
        job: &str,
        output: &Output,
        roles: &mut Roles,
    ) -> Result<Option<PathBuf>, String> {
        let hash = blake3::hash(output.file_contents());
        if let Some(path) = self.written.get(&hash) {
            return Ok(Some(path.clone()));
        }
        let mut name = self.stem.to_owned();
        name.push(format!("-{}", &hash.to_hex()[..16]));
        let destination = Destination::WithoutExtension(self.folder.join(name));
        if !self.are_headers_known && destination.may_replace_header(output) {
            return Ok(None);
        }
        let path = destination.write(job, output, roles)?;
        self.written.insert(hash, path.clone());
        Ok(Some(path))
    }
}
