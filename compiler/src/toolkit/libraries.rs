//! Where each library of the toolkit is, and opening it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;
use rtc::nvvm::Nvvm;
use serde::{Deserialize, Serialize};

use crate::util::lock;
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Libraries {
    pub(crate) nvrtc: Origin,
    pub(crate) builtins: Origin,
    pub(crate) nvvm: Origin,
    pub(crate) libdevice: Origin,
    pub(crate) nvjitlink: Origin,
    pub(crate) nvfatbin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// Linked statically, from archives with this fingerprint.
    Linked(String),
    File(OsString),
    /// The error to give if it is needed.
    Missing(String),
}

impl Default for Origin {
    fn default() -> Self {
        Self::Missing("OpenCL uses no CUDA toolkit".to_owned())
    }
}

impl Origin {
    pub(crate) fn path(&self) -> Result<&Path> {
        let message = match self {
            Self::File(path) => return Ok(path.as_ref()),
            Self::Missing(message) => message,
            Self::Linked(_) => "a linked library has no file",
        };
        Err(Error::new(ErrorKind::Unavailable, message))
    }
}

impl Libraries {
    pub(crate) fn nvrtc(&self) -> Result<Nvrtc> {
        // Opening lists a folder, which would show in the time of a small kernel.
        static OPENED: Mutex<BTreeMap<PathBuf, Nvrtc>> = Mutex::new(BTreeMap::new());

        if let Origin::Linked(_) = self.nvrtc {
            return Ok(Nvrtc::new()?);
        }
        let path = self.nvrtc.path()?;
        let mut opened = lock(&OPENED);
        if let Some(nvrtc) = opened.get(path) {
            return Ok(nvrtc.clone());
        }
        let nvrtc = Nvrtc::open(path)?;
        opened.insert(path.to_owned(), nvrtc.clone());
        Ok(nvrtc)
    }

    pub(crate) fn nvjitlink(&self) -> Result<NvJitLink> {
        match self.nvjitlink {
            Origin::Linked(_) => Ok(NvJitLink::new()?),
            _ => Ok(NvJitLink::open(self.nvjitlink.path()?)?),
        }
    }

    pub(crate) fn nvvm(&self) -> Result<Nvvm> {
        Ok(Nvvm::open(self.nvvm.path()?)?)
    }

    pub(crate) fn nvfatbin(&self) -> Result<NvFatbin> {
        match self.nvfatbin {
            Origin::Linked(_) => Ok(NvFatbin::new()?),
            _ => Ok(NvFatbin::open(self.nvfatbin.path()?)?),
        }
    }

    /// Whether each library that is linked into this program has one of these fingerprints.
    pub(crate) fn are_served_by(&self, fingerprints: &[String]) -> bool {
        for origin in [&self.nvrtc, &self.nvjitlink, &self.nvfatbin] {
            if let Origin::Linked(fingerprint) = origin
                && !fingerprints.contains(fingerprint)
            {
                return false;
            }
        }
        true
    }
}
