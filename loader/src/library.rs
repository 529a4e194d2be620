//! A native library as a table of function pointers.

use std::path::{Path, PathBuf};

use crate::{BuildInfo, Component, Error, Linkage, Search, SharedObject, Toolkit};

/// A table of function pointers, one for each function of a C library.
pub trait Table: Copy + 'static {
    /// The library that fills it.
    const COMPONENT: Component;

    /// The symbols of one function that every release has. A file with none is another library.
    const PROBE: &[&str];

    /// Looks each function up.
    fn resolve(object: &SharedObject) -> Self;

    /// The releases that have `function`, such as `CUDA 12.8 and later`.
    fn releases_with(function: &str) -> &'static str;
}

/// A native library as a table of function pointers, which stay valid until the process ends.
#[derive(Clone, Debug)]
pub struct Library<F> {
    functions: F,
    linkage: Linkage,
    path: Option<PathBuf>,
}

impl<F: Table> Library<F> {
    /// Opens the library from its file, or from a toolkit's folder.
    ///
    /// This runs the library's code, so trust the path as you would a program's.
    ///
    /// # Errors
    ///
    /// [`Error::Open`] if the file is not this library. For a folder, [`Error::WrongSetting`] if it
    /// holds no toolkit, and [`Error::MissingPart`] if the toolkit lacks the library.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path.is_dir() {
            return Self::from_toolkit(&Toolkit::at(path)?);
        }
        Self::from_object(SharedObject::open_file(path, F::COMPONENT)?)
    }

    /// Opens `toolkit`'s copy of the library.
    ///
    /// # Errors
    ///
    /// [`Error::MissingPart`] if the toolkit lacks it, and [`Error::Open`] if it cannot be opened.
    pub fn from_toolkit(toolkit: &Toolkit) -> Result<Self, Error> {
        Self::open(toolkit.library(F::COMPONENT)?)
    }

    /// The functions. One that this version of the library lacks is `None`.
    pub fn functions(&self) -> &F {
        &self.functions
    }

    /// How the library is reached.
    pub fn linkage(&self) -> Linkage {
        self.linkage
    }

    /// The file that was opened, or `None` if the library is linked.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// A `-sys` crate's default library: the `linked` one, or else the first that is found.
    #[doc(hidden)]
    pub fn linked_or_found(linked: Option<F>, build: &BuildInfo) -> Result<Self, Error> {
        if let Some(functions) = linked {
            return Ok(Self {
                functions,
                linkage: build.linkage,
                path: None,
            });
        }
        if F::COMPONENT == Component::Driver {
            return Self::from_system();
        }
        Self::from_toolkit(&Search::new().built_with(build).find()?)
    }

    /// Opens the driver or the OpenCL ICD loader, which come with the system.
    #[doc(hidden)]
    pub fn from_system() -> Result<Self, Error> {
        Self::from_object(SharedObject::open_system(F::COMPONENT)?)
    }

    fn from_object(object: SharedObject) -> Result<Self, Error> {
        if !object.exports_any(F::PROBE) {
            return Err(Error::Open {
                component: F::COMPONENT,
                path: object.path,
                cause: "it does not export that library's functions".to_owned(),
            });
        }
        Ok(Self {
            functions: F::resolve(&object),
            linkage: Linkage::Load,
            path: Some(object.path),
        })
    }
}
