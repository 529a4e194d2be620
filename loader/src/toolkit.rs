use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Attempt, Component, Error, Search, Version};

/// One coherent set of CUDA libraries, headers and libdevice. Any part may be missing.
#[derive(Clone, Debug)]
pub struct Toolkit {
    pub(crate) root: PathBuf,
    pub(crate) version: Option<Version>,
    pub(crate) libraries: BTreeMap<Component, PathBuf>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) nvvm_include_dirs: Vec<PathBuf>,
    pub(crate) library_dirs: Vec<PathBuf>,
    pub(crate) libdevice: Option<PathBuf>,
    pub(crate) mismatches: Vec<String>,
    pub(crate) reason: String,
    pub(crate) passed_over: Vec<Attempt>,
}

impl Toolkit {
    /// The first toolkit in the [search order](crate). [`Search`] has the options.
    pub fn find() -> Result<Self, Error> {
        Search::new().find()
    }

    /// The toolkit under `root`, in any layout: an installer's folder, a conda environment, a
    /// virtualenv or a site-packages folder.
    pub fn at(root: impl AsRef<Path>) -> Result<Self, Error> {
        Search::new().only(root.as_ref(), "the path given")
    }

    /// The folder that holds the toolkit. [`Toolkit::at`] reads the same toolkit back from it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The CUDA release, unless the toolkit has neither NVRTC nor `cuda.h` to tell it from.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// The path of a shared library, with symbolic links resolved.
    pub fn library(&self, component: Component) -> Result<&Path, Error> {
        let path = self.libraries.get(&component).map(PathBuf::as_path);
        path.ok_or_else(|| self.lacks(&component.to_string()))
    }

    /// The path of libdevice's bitcode.
    pub fn libdevice(&self) -> Result<&Path, Error> {
        self.libdevice
            .as_deref()
            .ok_or_else(|| self.lacks("libdevice"))
    }

    /// The folders to search for the toolkit's headers, CUB's and libcu++'s among them.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The path of a header such as `nvrtc.h` or `nvvm.h`.
    pub fn header(&self, name: &str) -> Result<PathBuf, Error> {
        self.file_in(
            self.include_dirs.iter().chain(&self.nvvm_include_dirs),
            name,
        )
    }

    /// The path of a file for a linker, such as `libnvrtc_static.a` or `stubs/libcuda.so`.
    pub fn link_file(&self, name: &str) -> Result<PathBuf, Error> {
        self.file_in(self.library_dirs.iter(), name)
    }

    /// The place in the search order that gave this toolkit, such as `CUDA_HOME`.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The places that were tried first, and why each was rejected.
    pub fn passed_over(&self) -> &[Attempt] {
        &self.passed_over
    }

    /// Parts of this install that belong to different releases, a sentence each.
    pub fn mismatches(&self) -> &[String] {
        &self.mismatches
    }

    fn file_in<'a>(
        &self,
        folders: impl Iterator<Item = &'a PathBuf>,
        name: &str,
    ) -> Result<PathBuf, Error> {
        let mut paths = folders.map(|folder| folder.join(name));
        paths
            .find(|path| path.is_file())
            .ok_or_else(|| self.lacks(name))
    }

    fn lacks(&self, part: &str) -> Error {
        Error::MissingPart {
            part: part.to_owned(),
            toolkit: self.to_string(),
            remedy: crate::install::completing(self, part),
        }
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version {
            Some(version) => write!(f, "CUDA {version}")?,
            None => f.write_str("CUDA")?,
        }
        write!(f, " at {} (from {})", self.root.display(), self.reason)
    }
}
