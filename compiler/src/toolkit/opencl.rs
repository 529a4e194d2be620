//! Choosing an OpenCL device.

use rtc::opencl::{Device, OpenCl};

use crate::{Error, ErrorKind, Result};

pub(crate) struct ChosenDevice {
    pub(crate) device: Device,
    /// Its position among all the platforms' devices.
    pub(crate) position: usize,
    /// Its name and versions, and its platform's, which tell its compiler from another.
    pub(crate) identity: String,
}

/// `wanted` is a position, or a part of a name. Without it, the first device is chosen.
pub(crate) fn choose_device(wanted: Option<&str>) -> Result<ChosenDevice> {
    let mut passed_over = Vec::new();
    for platform in OpenCl::new()?.platforms()? {
        // One vendor's broken driver must not hide the others'.
        for device in platform.devices().unwrap_or_default() {
            let name = device.name()?;
            let position = passed_over.len();
            if wanted.is_some_and(|wanted| !is_match(wanted, position, &name)) {
                passed_over.push(name);
                continue;
            }
            let identity = [
                name,
                device.vendor()?,
                device.version()?,
                device.driver_version()?,
                platform.version()?,
            ];
            return Ok(ChosenDevice {
                device,
                position,
                identity: identity.join("\n"),
            });
        }
    }
    let message = match wanted {
        Some(wanted) if !passed_over.is_empty() => {
            format!("no OpenCL device is {wanted:?}. The devices, from 0, are {passed_over:?}.")
        }
        _ => "there is no OpenCL device. Install your GPU's OpenCL driver or, for the CPU, PoCL."
            .to_owned(),
    };
    Err(Error::new(ErrorKind::Unavailable, message))
}

fn is_match(wanted: &str, position: usize, name: &str) -> bool {
    match wanted.parse::<usize>() {
        Ok(wanted_position) => wanted_position == position,
        Err(_) => name.to_lowercase().contains(&wanted.to_lowercase()),
    }
}
