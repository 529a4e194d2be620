//! Choosing among the toolkits that a search found.

use crate::parts::{self, Part};
use crate::{Toolkit, Version};

/// How far a toolkit is from doing the whole job. The least wins, and the fields count in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shortfall {
    lacks_nvrtc: bool,
    is_too_new_for_driver: bool,
    missing_parts: usize,
}

pub(crate) struct Ranking {
    /// The driver's release, if it can matter.
    driver: Option<Version>,
    /// Whether a build script is searching.
    is_for_build: bool,
}

impl Ranking {
    pub(crate) fn new(toolkits: &[&Toolkit], is_for_build: bool) -> Self {
        // Asking the driver means loading it, which is wasted if all are of one major release.
        let major = |toolkit: &Toolkit| toolkit.version.map(|version| version.major);
        let differing = toolkits
            .windows(2)
            .find(|pair| major(pair[0]) != major(pair[1]));
        let driver = match differing {
            Some(pair) => (pair[0].host.driver_release)(),
            None => None,
        };
        Self {
            driver,
            is_for_build,
        }
    }

    /// The best of `toolkits`, as an index. Among equals it is the first.
    pub(crate) fn best(&self, toolkits: &[&Toolkit]) -> Option<usize> {
        (0..toolkits.len()).min_by_key(|&index| self.shortfall(toolkits[index]))
    }

    /// Why `toolkit` lost to one that came after it.
    pub(crate) fn rejection(&self, toolkit: &Toolkit) -> String {
        match (self.driver, toolkit.version) {
            (Some(driver), Some(release)) if self.is_too_new_for_driver(toolkit) => {
                format!("it is CUDA {release}, whose code a driver for CUDA {driver} cannot load")
            }
            _ => format!("it lacks {}", parts::list(&Part::missing_from(toolkit))),
        }
    }

    fn shortfall(&self, toolkit: &Toolkit) -> Shortfall {
        // Whoever installed NVRTC's archive means to link it, whatever else that toolkit lacks.
        let missing_parts = if self.is_for_build && toolkit.has_static_nvrtc() {
            0
        } else {
            Part::missing_from(toolkit).len()
        };
        Shortfall {
            lacks_nvrtc: !Part::Nvrtc.is_in(toolkit),
            is_too_new_for_driver: self.is_too_new_for_driver(toolkit),
            missing_parts,
        }
    }

    /// A driver loads the cubins of every toolkit of its own major release, and of older ones.
    fn is_too_new_for_driver(&self, toolkit: &Toolkit) -> bool {
        match (self.driver, toolkit.version) {
            (Some(driver), Some(release)) => release.major > driver.major,
            _ => false,
        }
    }
}
