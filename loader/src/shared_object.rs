//! The one place that calls the dynamic loader.

use std::error::Error as _;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use crate::folders::{self, LibraryFile};
use crate::host::{Host, Os};
use crate::{Component, Error};

/// An open shared library. It is never closed: NVIDIA's libraries leave threads and exit handlers
/// behind, and staying open makes every function pointer taken from it `'static`.
#[derive(Debug)]
pub struct SharedObject {
    handle: ManuallyDrop<libloading::Library>,
    pub(crate) path: PathBuf,
}

impl SharedObject {
    /// Opens the file at `path`, after whatever it would fail to find by itself.
    pub(crate) fn open_file(path: &Path, component: Component) -> Result<Self, Error> {
        let failed = |cause| Error::Open {
            component,
            path: path.to_owned(),
            cause,
        };
        let real = path
            .canonicalize()
            .map_err(|error| failed(error.to_string()))?;
        if let Some(builtins) = builtins_of(&real, path).filter(|_| component == Component::Nvrtc) {
            Self::open_file(&builtins, Component::NvrtcBuiltins)?;
        }
        Self::open(&real).map_err(failed)
    }

    /// Opens the system's driver or ICD loader. `None` for a library that toolkits hold.
    pub(crate) fn open_system(component: Component) -> Option<Result<Self, Error>> {
        let host = Host::current();
        let mut paths: Vec<_> = component
            .system_names(host.os)?
            .iter()
            .map(PathBuf::from)
            .collect();
        if component == Component::OpenCl {
            paths.extend(
                host.path("CONDA_PREFIX")
                    .map(|conda| conda.join("lib/libOpenCL.so.1")),
            );
        }
        let mut first_cause = None;
        for path in paths {
            match Self::open(&path) {
                Ok(object) => return Some(Ok(object)),
                Err(cause) => first_cause = first_cause.or(Some(cause)),
            }
        }
        let remedy = match component {
            Component::Driver => "Install NVIDIA's GPU driver; in a container, pass the GPU in.",
            _ => "Install your GPU's OpenCL driver or, for the CPU, PoCL (pocl-opencl-icd).",
        };
        Some(Err(first_cause.map_or(Error::NoCudaOnPlatform, |cause| {
            Error::NotInstalled {
                component,
                cause,
                remedy: remedy.to_owned(),
            }
        })))
    }

    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: this runs the library's initialisers. Naming a library is trusting it, as naming
        // a program is, and it is never closed, so its finalisers run only at exit.
        match unsafe { libloading::Library::new(path) } {
            Ok(handle) => Ok(Self {
                handle: ManuallyDrop::new(handle),
                path: path.to_owned(),
            }),
            Err(error) => Err(error
                .source()
                .map_or(error.to_string(), ToString::to_string)),
        }
    }

    /// The address of the first of `names` that the library exports, or null.
    pub fn symbol(&self, names: &[&str]) -> *const c_void {
        // SAFETY: any symbol's address is a valid `*const c_void`, and it is not read here.
        let address = |name: &&str| unsafe { self.handle.get::<*const c_void>(*name) }.ok();
        names
            .iter()
            .find_map(address)
            .map_or(std::ptr::null(), |symbol| *symbol)
    }
}

/// NVRTC asks the dynamic loader for its builtins by name, which works once they are open.
fn builtins_of(real: &Path, given: &Path) -> Option<PathBuf> {
    let os = Os::named(std::env::consts::OS);
    let version = Component::Nvrtc.version_in_name(real.file_name()?.to_str()?, os);
    let nvrtc = LibraryFile {
        path: real.to_owned(),
        version: version.unwrap_or_default(),
    };
    let beside = |path: &Path| folders::builtins(path.parent()?, &nvrtc, os);
    Some(beside(real).or_else(|| beside(given))?.path)
}
