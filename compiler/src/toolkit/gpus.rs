//! This machine's NVIDIA GPUs.

use rtc::Version;
use rtc::link::Driver;

use crate::{Arch, Error, ErrorKind, Result};

#[derive(Debug)]
pub(super) struct Gpus {
    /// The arch of each. It is never empty.
    pub(super) archs: Vec<Arch>,
    /// The newest CUDA release that their driver supports.
    pub(super) driver: Version,
}

impl Gpus {
    pub(super) fn find() -> Result<Self> {
        Self::ask_driver().map_err(|cause| {
            let message = format!(
                "there is no GPU to take the arch from. Name one: `.arch(\"sm_80\")` on the request, \
                 or `--arch sm_80`.\nCause: {cause}"
            );
            Error::new(ErrorKind::Arch, message).with_source(cause)
        })
    }

    fn ask_driver() -> rtc::Result<Self> {
        let driver = Driver::new()?;
        let mut archs = Vec::new();
        for ordinal in 0..driver.device_count()? {
            let capability = driver.device(ordinal)?.compute_capability()?;
            archs.push(Arch::real(capability.major * 10 + capability.minor));
        }
        if archs.is_empty() {
            return Err(rtc::Error::NoDevice);
        }
        Ok(Self {
            archs,
            driver: driver.version()?,
        })
    }
}
