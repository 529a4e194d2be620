//! The one place that calls the dynamic loader.

use std::error::Error as _;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use crate::folders::{Folder, LibraryFile};
use crate::host::{Host, Os};
use crate::{Component, Error};

/// An open shared library. It is never closed: NVIDIA's libraries leave threads and exit handlers
/// behind, and staying open makes every function pointer taken from it `'static`.
#[derive(Debug)]
pub(crate) struct SharedObject {
    handle: ManuallyDrop<libloading::Library>,
    pub(crate) path: PathBuf,
}

impl SharedObject {
    /// Opens the file at `path`.
    pub(crate) fn open_file(path: &Path, component: Component) -> Result<Self, Error> {
        let cannot_open = |cause| Error::Open {
            component,
            path: path.to_owned(),
            cause,
        };
        let real_path = path
            .canonicalize()
            .map_err(|error| cannot_open(error.to_string()))?;
        // NVRTC asks the dynamic loader for its builtins by name, which works once they are open.
        if component == Component::Nvrtc
            && let Some(builtins) = builtins_beside(&real_path, path)
        {
            Self::open_file(&builtins, Component::NvrtcBuiltins)?;
        }
        Self::open(&real_path).map_err(cannot_open)
    }

    /// Opens the system's driver or OpenCL ICD loader.
    pub(crate) fn open_system(component: Component) -> Result<Self, Error> {
        let host = Host::current();
        let names = component.system_names(host.os).iter();
        let mut paths: Vec<_> = names.map(PathBuf::from).collect();
        if component == Component::OpenCl
            && let Some(conda) = host.path("CONDA_PREFIX")
        {
            paths.push(conda.join("lib/libOpenCL.so.1"));
        }

        let mut causes = Vec::new();
        for path in paths {
            match Self::open(&path) {
                Ok(object) => return Ok(object),
                Err(cause) => causes.push(cause),
            }
        }
        let Some(cause) = causes.into_iter().next() else {
            return Err(Error::NoCudaOnPlatform);
        };
        let remedy = match component {
            Component::Driver => "Install NVIDIA's GPU driver; in a container, pass the GPU in.",
            _ => "Install your GPU's OpenCL driver or, for the CPU, PoCL (pocl-opencl-icd).",
        };
        Err(Error::NotInstalled {
            component,
            cause,
            remedy: remedy.to_owned(),
        })
    }

    /// The error is what the dynamic loader said.
    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: this runs the library's initialisers. Naming a library is trusting it, as naming
        // a program is, and it is never closed, so its finalisers run only at exit.
        match unsafe { libloading::Library::new(path) } {
            Ok(handle) => Ok(Self {
                handle: ManuallyDrop::new(handle),
                path: path.to_owned(),
            }),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// The address of a symbol, which stays valid because the library is never closed.
    pub(crate) fn address(&self, name: &str) -> Option<NonNull<c_void>> {
        // SAFETY: any symbol's address is a valid `*mut c_void`, and it is not read.
        let symbol = unsafe { self.handle.get::<*mut c_void>(name) }.ok()?;
        NonNull::new(*symbol)
    }
}

/// The builtins beside NVRTC's real file, or else beside the symlink through which it was named.
fn builtins_beside(real_path: &Path, given_path: &Path) -> Option<PathBuf> {
    let os = Os::current();
    let file_name = real_path.file_name()?.to_str()?;
    let nvrtc = LibraryFile {
        path: real_path.to_owned(),
        version: Component::Nvrtc
            .version_in_name(file_name, os)
            .unwrap_or_default(),
    };
    for path in [real_path, given_path] {
        if let Some(builtins) = Folder::list(path.parent()?, os).builtins_of(&nvrtc) {
            return Some(builtins.path);
        }
    }
    None
}
