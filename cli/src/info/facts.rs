//! What `rtc info` reports. The field names are the keys of `rtc info --json`.

use serde::Serialize;

use crate::tiers::{DiskTier, RemoteTier};

#[derive(Serialize)]
pub(super) struct Facts {
    pub(super) version: &'static str,
    /// If no toolkit was found, the first of the problems says why.
    pub(super) toolkit: Option<ToolkitFacts>,
    /// What carries the headers that the toolkit lacks.
    pub(super) carried_headers: Option<&'static str>,
    pub(super) libraries: Vec<LibraryFacts>,
    pub(super) archs: Vec<String>,
    /// The newest CUDA release that the driver supports.
    pub(super) driver: Option<String>,
    pub(super) driver_error: Option<String>,
    pub(super) gpus: Vec<GpuFacts>,
    pub(super) opencl_devices: Vec<OpenClDeviceFacts>,
    pub(super) opencl_error: Option<String>,
    pub(super) cache: Option<DiskTier>,
    pub(super) remote_cache: Option<RemoteTier>,
    pub(super) problems: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct ToolkitFacts {
    pub(super) root: String,
    pub(super) version: Option<String>,
    pub(super) reason: String,
    pub(super) passed_over: Vec<String>,
    pub(super) include_dirs: Vec<String>,
    pub(super) libdevice: Option<String>,
}

/// A library that could not be opened has an `error`, and no version, linkage or path.
#[derive(Serialize)]
pub(super) struct LibraryFacts {
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) linkage: Option<String>,
    pub(super) path: Option<String>,
    pub(super) fallback_reason: Option<&'static str>,
    pub(super) error: Option<String>,
}

#[derive(Serialize)]
pub(super) struct GpuFacts {
    pub(super) name: String,
    pub(super) arch: String,
}

#[derive(Serialize)]
pub(super) struct OpenClDeviceFacts {
    pub(super) name: String,
    pub(super) platform: String,
    pub(super) driver: String,
}
