//! A native library as a table of function pointers.

use std::path::{Path, PathBuf};

use crate::shared_object::SharedObject;
use crate::{BuildInfo, Component, Error, Linkage, LinkedSymbols, Search, Symbols, Toolkit};

/// A table of function pointers, one for each function of a C library.
pub trait Table: Copy + 'static {
    /// The library that fills it.
    const COMPONENT: Component;

    /// The symbols of one function that every release has. A file with none is another library.
    const PROBE: &[&str];

    /// Looks each function up.
    fn resolve(symbols: &Symbols) -> Self;

    /// The releases that have `function`, such as `CUDA 12.8 and later`.
    fn releases_with(function: &str) -> &'static str;
}

/// A native library as a table of function pointers, which stay valid until the process ends.
#[derive(Clone, Debug)]
pub struct Library<F> {
    functions: F,
    symbols: Symbols,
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

    /// Looks up any symbol by its exact name, such as a function that [`functions`](Self::functions)
    /// leaves out. Where a header renames a function, as `cuda.h` does `cuMemAllocPitch` to
    /// `cuMemAllocPitch_v2`, ask for the new name: the old one has another signature.
    ///
    /// A library that is linked into the program has the functions that its header declares.
    ///
    /// # Safety
    ///
    /// `T` must be the symbol's type: an `unsafe extern "C" fn` with its signature, or a raw pointer.
    pub unsafe fn symbol<T: Copy>(&self, name: &str) -> Option<T> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.symbols.first_of(&[name]) }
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
    pub fn linked_or_found(
        linked: Option<LinkedSymbols>,
        build: &BuildInfo,
    ) -> Result<Self, Error> {
        if let Some(linked) = linked {
            return Ok(Self::new(Symbols::linked(linked), build.linkage, None));
        }
        if F::COMPONENT.is_only_an_archive() {
            return Err(Error::NotLinked {
                component: F::COMPONENT,
                reason: build.fallback_reason.unwrap_or_default(),
            });
        }
        if F::COMPONENT == Component::Driver {
            let mut driver = Self::from_system()?;
            driver.linkage = build.linkage;
            return Ok(driver);
        }
        Self::from_toolkit(&Search::new().built_with(build).find()?)
    }

    /// Opens the driver or the OpenCL ICD loader, which come with the system.
    #[doc(hidden)]
    pub fn from_system() -> Result<Self, Error> {
        Self::from_object(SharedObject::open_system(F::COMPONENT)?)
    }

    fn from_object(object: SharedObject) -> Result<Self, Error> {
        if F::PROBE.iter().all(|name| object.address(name).is_none()) {
            return Err(Error::Open {
                component: F::COMPONENT,
                path: object.path,
                cause: "it does not export that library's functions".to_owned(),
            });
        }
        let path = Some(object.path.clone());
        Ok(Self::new(Symbols::opened(object), Linkage::Load, path))
    }

    fn new(symbols: Symbols, linkage: Linkage, path: Option<PathBuf>) -> Self {
        Self {
            functions: F::resolve(&symbols),
            symbols,
            linkage,
            path,
        }
    }
}
