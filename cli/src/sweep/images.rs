//! Writing each of a sweep's images once.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rtc_compiler::Output;

use crate::destination::Destination;
use crate::inputs::output_stem;

/// An image is named after its contents, so that no later sweep changes what a reported path holds.
pub(super) struct Images<'a> {
    folder: &'a Path,
    stem: &'a OsStr,
    written: HashMap<blake3::Hash, PathBuf>,
}

impl<'a> Images<'a> {
    pub(super) fn new(folder: &'a Path, source: &'a Path) -> Self {
        Self {
            folder,
            stem: output_stem(source),
            written: HashMap::new(),
        }
    }

    pub(super) fn write(&mut self, output: &Output) -> Result<PathBuf, String> {
        let hash = blake3::hash(output.file_contents());
        if let Some(path) = self.written.get(&hash) {
            return Ok(path.clone());
        }
        let mut name = self.stem.to_owned();
        name.push(format!("-{}", &hash.to_hex()[..16]));
        let path = Destination::WithoutExtension(self.folder.join(name)).write(output)?;
        self.written.insert(hash, path.clone());
        Ok(path)
    }
}
