//! Whether this machine's GPUs can run an image that was recorded for older ones.
//!
//! The driver takes a cubin that a GPU can run if the image has one, and otherwise compiles its PTX.

use std::cmp::Reverse;

use rtc::Version;

use super::entry::{COMPRESSION, Entry};
use crate::Arch;

/// Tegra's GPUs run no other arch's cubins, nor do others run theirs.
const TEGRA_ARCHS: [u32; 5] = [53, 62, 72, 87, 101];

/// What a request for `native` is to run on.
pub(super) struct NativeGpus {
    pub(super) archs: Vec<Arch>,
    /// The newest CUDA release that their driver supports.
    pub(super) driver: Version,
}

impl NativeGpus {
    /// Whether the entry has PTX for each GPU that it has no cubin of the very arch for. Only PTX shows
    /// that a recording was meant for other GPUs than it names.
    pub(super) fn are_covered_by(&self, entry: &Entry) -> bool {
        self.archs.iter().all(|&gpu| {
            let mut archs = entry.artifact.archs.iter();
            archs.any(|&arch| arch == gpu || (arch.is_virtual && runs_on(arch, gpu)))
        })
    }

    /// Within a major release, a driver loads every cubin, but no newer PTX.
    pub(super) fn driver_loads(&self, entry: &Entry) -> bool {
        let Some(toolkit) = entry.toolkit() else {
            return false;
        };
        if toolkit <= self.driver {
            return true;
        }
        let has_cubin_for = |&gpu: &Arch| {
            let mut archs = entry.artifact.archs.iter();
            archs.any(|&arch| !arch.is_virtual && runs_on(arch, gpu))
        };
        // These forms of compression came within a major release, so its older drivers lack them.
        let settings = entry.newer_settings.clone().unwrap_or_default();
        let compression = settings.get(COMPRESSION).map_or("", String::as_str);
        let has_recent_form =
            compression.contains("-compress-mode") || compression.contains("-concat");
        toolkit.major == self.driver.major
            && !has_recent_form
            && self.archs.iter().all(has_cubin_for)
    }

    /// Orders entries so that the one with the newest code for these GPUs comes first.
    pub(super) fn rank(&self, entry: &Entry) -> Reverse<u32> {
        let mut newest = 0;
        for &arch in &entry.artifact.archs {
            if self.archs.iter().any(|&gpu| runs_on(arch, gpu)) {
                newest = newest.max(arch.number);
            }
        }
        Reverse(newest)
    }
}

fn runs_on(code: Arch, gpu: Arch) -> bool {
    if code.number == gpu.number {
        return true;
    }
    if code.number > gpu.number || code.suffix == Some('a') {
        return false;
    }
    if code.is_virtual && code.suffix.is_none() {
        return true;
    }
    // A cubin, and PTX with the suffix `f`, stay within their family.
    code.number / 10 == gpu.number / 10
        && !TEGRA_ARCHS.contains(&code.number)
        && !TEGRA_ARCHS.contains(&gpu.number)
}
