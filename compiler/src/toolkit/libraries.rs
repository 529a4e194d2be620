//! Opening the libraries that a job names.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;
use rtc::nvvm::Nvvm;

use crate::job::{Libraries, Origin};
use crate::{Error, ErrorKind, Result};

impl Origin {
    pub(crate) fn path(&self) -> Result<&Path> {
        match self {
            Self::File(path) => Ok(path.as_ref()),
            Self::Missing(why) => Err(Error::new(ErrorKind::Unavailable, why)),
            Self::Linked(_) => Err(Error::new(
                ErrorKind::Unavailable,
                "a linked library has no file",
            )),
        }
    }
}

impl Libraries {
    pub(crate) fn nvrtc(&self) -> Result<Nvrtc> {
        // Opening lists a folder, which would show in the time of a small kernel.
        static OPEN: Mutex<Vec<(OsString, Nvrtc)>> = Mutex::new(Vec::new());
        if let Origin::Linked(_) = self.nvrtc {
            return Ok(Nvrtc::new()?);
        }
        let path = self.nvrtc.path()?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, nvrtc)) = open.iter().find(|(other, _)| other == path) {
            return Ok(nvrtc.clone());
        }
        let nvrtc = Nvrtc::open(path)?;
        open.push((path.into(), nvrtc.clone()));
        Ok(nvrtc)
    }

    pub(crate) fn nvjitlink(&self) -> Result<NvJitLink> {
        Ok(match self.nvjitlink {
            Origin::Linked(_) => NvJitLink::new()?,
            _ => NvJitLink::open(self.nvjitlink.path()?)?,
        })
    }

    pub(crate) fn nvvm(&self) -> Result<Nvvm> {
        Ok(Nvvm::open(self.nvvm.path()?)?)
    }

    pub(crate) fn nvfatbin(&self) -> Result<NvFatbin> {
        Ok(match self.nvfatbin {
            Origin::Linked(_) => NvFatbin::new()?,
            _ => NvFatbin::open(self.nvfatbin.path()?)?,
        })
    }
}
