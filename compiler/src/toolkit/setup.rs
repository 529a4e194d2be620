//! Choosing one toolkit, and which of its libraries are linked and which are opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rtc::Version;
use rtc::loader::{self, BuildInfo, Component, Search, Toolkit};
use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use super::libraries::{Libraries, Origin};
use crate::{Error, ErrorKind, Result};

/// A statically linked program can do without a toolkit.
type FoundToolkit = Result<Toolkit, loader::Error>;

#[derive(Debug)]
pub(crate) struct Setup {
    pub(crate) toolkit: FoundToolkit,
    pub(crate) libraries: Arc<Libraries>,
}

impl Setup {
    pub(super) fn find(root: Option<&Path>) -> Result<Self> {
        let toolkit = match root {
            Some(root) => Toolkit::at(root),
            None => Search::new().built_with(&Nvrtc::BUILD_INFO).find(),
        };
        if let Err(error) = &toolkit
            && linked(&toolkit, Nvrtc::BUILD_INFO).is_none()
        {
            return Err(error.clone().into());
        }
        let libraries = Libraries {
            nvrtc: linked_or_file(&toolkit, Nvrtc::BUILD_INFO, Component::Nvrtc),
            builtins: linked_or_file(&toolkit, Nvrtc::BUILD_INFO, Component::NvrtcBuiltins),
            nvvm: file(&toolkit, |toolkit| toolkit.library(Component::Nvvm)),
            libdevice: file(&toolkit, Toolkit::libdevice),
            nvjitlink: linked_or_file(&toolkit, NvJitLink::BUILD_INFO, Component::NvJitLink),
            nvfatbin: linked_or_file(&toolkit, NvFatbin::BUILD_INFO, Component::NvFatbin),
        };
        Ok(Self {
            toolkit,
            libraries: Arc::new(libraries),
        })
    }

    pub(super) fn include_dirs(&self) -> &[PathBuf] {
        match &self.toolkit {
            Ok(toolkit) => toolkit.include_dirs(),
            Err(_) => &[],
        }
    }

    /// The release of the toolkit or, without one, of the NVRTC that is linked in.
    pub(crate) fn release(&self) -> Option<Version> {
        match &self.toolkit {
            Ok(toolkit) => toolkit.version(),
            Err(_) => Nvrtc::BUILD_INFO.version,
        }
    }

    /// The archive that a kernel needs in order to launch another.
    pub(crate) fn device_runtime(&self) -> Result<PathBuf> {
        let name = if cfg!(windows) {
            "cudadevrt.lib"
        } else {
            "libcudadevrt.a"
        };
        if let Ok(toolkit) = &self.toolkit
            && let Ok(path) = toolkit.link_file(name)
        {
            return Ok(path);
        }
        let packages = match self.release() {
            Some(release) if release.major < 12 => {
                "the cuda-cudart packages of NVIDIA's repositories, but in no wheel"
            }
            Some(release) if release.major == 12 => {
                "conda's cuda-cudart-static, and in the wheel nvidia-cuda-runtime-cu12 of CUDA 12.9"
            }
            _ => "conda's cuda-cudart-static, and in the wheel nvidia-cuda-runtime",
        };
        let message = format!(
            "the code needs the device runtime, and the toolkit has no {name}. It comes with \
             NVIDIA's installer, and is in {packages}. Install that, or add the file to the link."
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    /// How to get `header`, if it is one of the toolkit's and is missing.
    pub(crate) fn header_remedy(&self, header: &str) -> Option<String> {
        loader::header_remedy(header, self.toolkit.as_ref().ok(), self.release())
    }
}

fn linked_or_file(toolkit: &FoundToolkit, build: BuildInfo, component: Component) -> Origin {
    match linked(toolkit, build) {
        Some(origin) => origin,
        None => file(toolkit, |toolkit| toolkit.library(component)),
    }
}

/// A toolkit of another release is loaded whole, rather than mixed with what is linked.
fn linked(toolkit: &FoundToolkit, build: BuildInfo) -> Option<Origin> {
    let fits = match toolkit {
        Ok(toolkit) => toolkit.version() == build.version,
        Err(error) => matches!(error, loader::Error::NotFound { .. }),
    };
    if !fits {
        return None;
    }
    Some(Origin::Linked(build.fingerprint?.to_owned()))
}

fn file(
    toolkit: &FoundToolkit,
    find: impl FnOnce(&Toolkit) -> Result<&Path, loader::Error>,
) -> Origin {
    match toolkit.as_ref().map(find) {
        Ok(Ok(path)) => Origin::File(path.into()),
        Ok(Err(error)) => Origin::Missing(error.to_string()),
        Err(error) => Origin::Missing(error.to_string()),
    }
}
