use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::{BuildInfo, Component, Error, Linkage, Search, SharedObject, Toolkit};

/// A table of function pointers, as `function_table!` declares it.
pub trait Table: Copy + 'static {
    /// The library that fills it.
    const COMPONENT: Component;

    /// Looks each function up. `None` if the first, which every version has, is missing.
    fn resolve(object: &SharedObject) -> Option<Self>;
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
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path.is_dir() {
            return Self::from_toolkit(&Toolkit::at(path)?);
        }
        Self::from_object(SharedObject::open_file(path, F::COMPONENT)?)
    }

    /// Opens `toolkit`'s copy of the library.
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

    /// The process's default library. A failure is not remembered, so installing it is enough.
    #[doc(hidden)]
    pub fn default_in(
        slot: &'static OnceLock<Self>,
        build: Option<&BuildInfo>,
        linked: Option<F>,
    ) -> Result<&'static Self, Error> {
        if let Some(library) = slot.get() {
            return Ok(library);
        }
        let library = if let (Some(functions), Some(build)) = (linked, build) {
            Self {
                functions,
                linkage: build.linkage,
                path: None,
            }
        } else if matches!(F::COMPONENT, Component::Driver | Component::OpenCl) {
            Self::from_object(SharedObject::open_system(F::COMPONENT)?)?
        } else {
            let search = build.into_iter().fold(Search::new(), Search::built_with);
            Self::from_toolkit(&search.find()?)?
        };
        Ok(slot.get_or_init(|| library))
    }

    fn from_object(object: SharedObject) -> Result<Self, Error> {
        let functions = F::resolve(&object).ok_or_else(|| Error::Open {
            component: F::COMPONENT,
            path: object.path.clone(),
            cause: "it does not export that library's functions".to_owned(),
        })?;
        Ok(Self {
            functions,
            linkage: Linkage::Load,
            path: Some(object.path),
        })
    }
}
