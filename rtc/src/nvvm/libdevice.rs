//! Finding the libdevice that belongs to a libNVVM.

use std::path::{Path, PathBuf};

use rtc_loader::{Component, Search, Toolkit};

use super::Nvvm;
use crate::{Error, Result};

/// The deepest layout is `nvidia/cuda_nvcc/nvvm/bin/x64`, whose root is five folders up.
const MOST_FOLDERS_TO_ROOT: usize = 5;

impl Nvvm {
    /// The path of libdevice in the toolkit that this library is from.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the library's file is in no toolkit that has libdevice. For a
    /// linked library, [`Error::Load`] if the search finds none.
    pub fn libdevice(&self) -> Result<PathBuf> {
        let search = Search::new().built_with(&Self::BUILD_INFO);
        let Some(library) = self.path() else {
            return Ok(search.find()?.libdevice()?.to_owned());
        };
        for folder in library.ancestors().skip(1).take(MOST_FOLDERS_TO_ROOT) {
            if let Ok(toolkit) = Toolkit::at(folder)
                && let Some(libdevice) = libdevice_for(library, &toolkit)
            {
                return Ok(libdevice);
            }
        }
        // A symlink farm's real libraries are far from its libdevice.
        if let Ok(toolkit) = search.find()
            && let Some(libdevice) = libdevice_for(library, &toolkit)
        {
            return Ok(libdevice);
        }
        Err(Error::invalid(
            library.display().to_string(),
            "has no libdevice near it. Give libdevice's path yourself.",
        ))
    }
}

/// `toolkit`'s libdevice, if `library` is that toolkit's libNVVM.
fn libdevice_for(library: &Path, toolkit: &Toolkit) -> Option<PathBuf> {
    let toolkits_library = toolkit.library(Component::Nvvm).ok()?;
    if toolkits_library.canonicalize().ok()? != library {
        return None;
    }
    Some(toolkit.libdevice().ok()?.to_owned())
}
