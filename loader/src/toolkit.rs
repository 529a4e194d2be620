//! A toolkit, and the questions that it answers.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::host::Host;
use crate::parts::{self, Part};
use crate::{Attempt, Component, Error, Search, Version, install};

const OLDEST_SUPPORTED: Version = Version::new(11, 8);

/// One coherent set of CUDA libraries, headers and libdevice. Any part may be missing.
#[derive(Clone, Debug)]
pub struct Toolkit {
    pub(crate) root: PathBuf,
    pub(crate) version: Option<Version>,
    /// pip lets nvJitLink's wheel be of another minor release than NVRTC's.
    pub(crate) nvjitlink_version: Option<Version>,
    pub(crate) libraries: BTreeMap<Component, PathBuf>,
    /// Whether the program has this release's NVRTC linked in, and so needs no file of it.
    pub(crate) is_nvrtc_linked: bool,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) nvvm_include_dirs: Vec<PathBuf>,
    pub(crate) library_dirs: Vec<PathBuf>,
    pub(crate) libdevice: Option<PathBuf>,
    pub(crate) mismatches: Vec<String>,
    pub(crate) reason: String,
    pub(crate) passed_over: Vec<Attempt>,
    /// The machine that the remedies are for.
    pub(crate) host: Host,
}

impl Toolkit {
    /// The toolkit that the [search](crate) chooses. [`Search`] has the options.
    ///
    /// # Errors
    ///
    /// As for [`Search::find`].
    pub fn find() -> Result<Self, Error> {
        Search::new().find()
    }

    /// The toolkit under `root`, in any layout: an installer's folder, a conda environment, a
    /// virtualenv or a site-packages folder.
    ///
    /// # Errors
    ///
    /// [`Error::WrongSetting`] if `root` holds no toolkit.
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
    ///
    /// # Errors
    ///
    /// [`Error::MissingPart`], with the command that adds the library.
    pub fn library(&self, component: Component) -> Result<&Path, Error> {
        match self.libraries.get(&component) {
            Some(path) => Ok(path),
            None => {
                let remedy = install::for_part(self, Part::with_library(component));
                Err(self.lacks(&component.to_string(), remedy))
            }
        }
    }

    /// The path of libdevice's bitcode.
    ///
    /// # Errors
    ///
    /// [`Error::MissingPart`], with the command that adds libdevice.
    pub fn libdevice(&self) -> Result<&Path, Error> {
        match &self.libdevice {
            Some(path) => Ok(path),
            None => Err(self.lacks("libdevice", install::for_part(self, Some(Part::Nvvm)))),
        }
    }

    /// The folders to search for the toolkit's headers, CUB's and libcu++'s among them.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The path of a header such as `nvrtc.h` or `nvvm.h`.
    ///
    /// # Errors
    ///
    /// [`Error::MissingPart`], with the package that has the header.
    pub fn header(&self, name: &str) -> Result<PathBuf, Error> {
        self.find_header(name)
            .ok_or_else(|| self.lacks(name, install::for_part(self, Part::with_header(name))))
    }

    /// The path of a file for a linker, such as `libnvrtc_static.a` or `stubs/libcuda.so`.
    ///
    /// # Errors
    ///
    /// [`Error::MissingPart`], with the packages that have such files.
    pub fn link_file(&self, name: &str) -> Result<PathBuf, Error> {
        find_file(&self.library_dirs, name)
            .ok_or_else(|| self.lacks(name, install::for_link_file(self, name)))
    }

    /// The place in the search order that gave this toolkit, such as `CUDA_HOME`.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The places that were tried first, and why each was rejected.
    pub fn passed_over(&self) -> &[Attempt] {
        &self.passed_over
    }

    /// A sentence for each set of headers that is of another release than NVRTC.
    pub fn mismatches(&self) -> &[String] {
        &self.mismatches
    }

    /// Everything that is amiss with the toolkit, each with its remedy.
    #[doc(hidden)]
    pub fn problems(&self) -> Vec<String> {
        if self.is_unsupported() {
            let remedy = install::for_other_release(&self.host);
            return vec![format!(
                "the toolkit is older than CUDA {OLDEST_SUPPORTED}.\n{remedy}"
            )];
        }
        let mut problems = Vec::new();
        let missing = Part::missing_from(self);
        if let Some(&first) = missing.first() {
            let remedy = install::for_part(self, Some(first));
            problems.push(format!(
                "the toolkit lacks {}.\n{remedy}",
                parts::list(&missing)
            ));
        }
        for part in [Part::NvJitLink, Part::NvFatbin] {
            if self.predates(part) {
                let remedy = install::for_part(self, Some(part));
                problems.push(format!("the toolkit has no {part}.\n{remedy}"));
                break;
            }
        }
        for mismatch in &self.mismatches {
            let remedy = install::for_mismatch(self, Part::RuntimeHeaders);
            problems.push(format!("{mismatch}.\n{remedy}"));
        }
        problems.extend(self.outdated_linker());
        problems
    }

    /// If nvJitLink is older than NVRTC, a message that says so and gives the remedy.
    #[doc(hidden)]
    pub fn outdated_linker(&self) -> Option<String> {
        let nvjitlink = self.nvjitlink_version?;
        let nvrtc = self.version?;
        if nvjitlink >= nvrtc {
            return None;
        }
        Some(format!(
            "nvJitLink {nvjitlink} is older than NVRTC {nvrtc}, and may refuse its code.\n{}",
            install::for_mismatch(self, Part::NvJitLink)
        ))
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        self.version
            .is_some_and(|release| release < OLDEST_SUPPORTED)
    }

    /// Whether the toolkit is of a release from before `part` existed.
    pub(crate) fn predates(&self, part: Part) -> bool {
        self.version
            .is_some_and(|release| release < part.first_release())
    }

    pub(crate) fn find_header(&self, name: &str) -> Option<PathBuf> {
        find_file(&self.include_dirs, name).or_else(|| find_file(&self.nvvm_include_dirs, name))
    }

    pub(crate) fn has_static_nvrtc(&self) -> bool {
        let names = ["libnvrtc_static.a", "nvrtc_static.lib"];
        names
            .iter()
            .any(|name| find_file(&self.library_dirs, name).is_some())
    }

    fn lacks(&self, part: &str, remedy: String) -> Error {
        Error::MissingPart {
            part: part.to_owned(),
            toolkit: self.to_string(),
            remedy,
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

fn find_file(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    let mut paths = folders.iter().map(|folder| folder.join(name));
    paths.find(|path| path.is_file())
}
