//! Choosing one toolkit, and which of its libraries are linked and which are opened.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rtc::Version;
use rtc::loader::{self, BuildInfo, Component, Search, Toolkit};
use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use crate::job::{Libraries, Origin};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub(crate) struct Setup {
    /// A statically linked program can do without one.
    pub(crate) toolkit: Result<Toolkit, loader::Error>,
    pub(crate) libraries: Arc<Libraries>,
    pub(crate) include_dirs: Vec<String>,
}

impl Setup {
    pub(crate) fn find(root: Option<&Path>) -> Result<Self> {
        let toolkit = match root {
            Some(root) => Toolkit::at(root),
            None => Search::new().built_with(&Nvrtc::BUILD_INFO).find(),
        };
        let linked = |build: BuildInfo| {
            // A toolkit of another release is loaded whole rather than mixed with what is linked.
            let fits = match &toolkit {
                Ok(toolkit) => toolkit.version() == build.version,
                Err(error) => matches!(error, loader::Error::NotFound { .. }),
            };
            build
                .fingerprint
                .filter(|_| fits)
                .map(|fingerprint| Origin::Linked(fingerprint.into()))
        };
        let nvrtc = linked(Nvrtc::BUILD_INFO);
        if let (None, Err(error)) = (&nvrtc, &toolkit) {
            return Err(error.clone().into());
        }
        let file = |find: &dyn Fn(&Toolkit) -> Result<&Path, loader::Error>| match toolkit
            .as_ref()
            .map_err(Clone::clone)
            .and_then(find)
        {
            Ok(path) => Origin::File(path.into()),
            Err(error) => Origin::Missing(error.to_string()),
        };
        let library = |component| file(&move |toolkit| toolkit.library(component));
        let libraries = Libraries {
            builtins: nvrtc
                .clone()
                .unwrap_or_else(|| library(Component::NvrtcBuiltins)),
            nvrtc: nvrtc.unwrap_or_else(|| library(Component::Nvrtc)),
            nvvm: library(Component::Nvvm),
            libdevice: file(&Toolkit::libdevice),
            nvjitlink: linked(NvJitLink::BUILD_INFO)
                .unwrap_or_else(|| library(Component::NvJitLink)),
            nvfatbin: linked(NvFatbin::BUILD_INFO).unwrap_or_else(|| library(Component::NvFatbin)),
        };
        let include_dirs = toolkit
            .iter()
            .flat_map(Toolkit::include_dirs)
            .map(|folder| option_path(folder))
            .collect::<Result<_>>()?;
        Ok(Self {
            toolkit,
            libraries: Arc::new(libraries),
            include_dirs,
        })
    }

    /// The release of the toolkit or, without one, of the NVRTC that is linked in.
    pub(crate) fn release(&self) -> Option<Version> {
        match &self.toolkit {
            Ok(toolkit) => toolkit.version(),
            Err(_) => Nvrtc::BUILD_INFO.version,
        }
    }

    /// How to get `header`, if it is one of the toolkit's and is missing.
    pub(crate) fn header_remedy(&self, header: &str) -> Option<String> {
        loader::header_remedy(header, self.toolkit.as_ref().ok(), self.release())
    }
}

/// Each folder once, as `#include_next` needs, and none of `searched_anyway`: people pass the
/// toolkit's own out of habit.
pub(crate) fn distinct_folders(lists: [&[PathBuf]; 2], searched_anyway: &[String]) -> Vec<PathBuf> {
    let mut folders = lists.concat();
    if !folders.is_empty() {
        let mut seen: HashSet<_> = searched_anyway
            .iter()
            .filter_map(|folder| Path::new(folder).canonicalize().ok())
            .collect();
        folders.retain(|folder| {
            folder
                .canonicalize()
                .ok()
                .is_none_or(|real| seen.insert(real))
        });
    }
    folders
}

/// A folder as a compiler's option can hold it.
pub(crate) fn option_path(folder: &Path) -> Result<String> {
    let absolute =
        std::path::absolute(folder).map_err(|cause| Error::io("find", folder, &cause))?;
    let text = absolute
        .into_os_string()
        .into_string()
        .ok()
        .filter(|text| !text.contains(['\n', '"']));
    text.ok_or_else(|| {
        Error::new(
            ErrorKind::Input,
            format!("the compiler cannot be given the folder {folder:?}. Rename it."),
        )
    })
}
