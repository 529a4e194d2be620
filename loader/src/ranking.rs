//! Choosing among the toolkits that a search found.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::Path;

use crate::parts::{self, Part};
use crate::{Toolkit, Version};

/// The faults that count before missing parts do, the worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    lacks_nvrtc: bool,
    is_unsupported: bool,
    lacks_needed_archive: bool,
    is_too_new_for_driver: bool,
}

/// Who is searching.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// A build script that links NVRTC statically if it can.
    Build,
    /// A build script that fails unless it can link NVRTC statically.
    StaticBuild,
    /// A running program, with the toolkit that its build chose.
    Run { built_with: Option<&'a Path> },
}

pub(crate) struct Ranking<'a> {
    /// The driver's release, if it can matter.
    driver: Option<Version>,
    purpose: Purpose<'a>,
}

impl<'a> Ranking<'a> {
    pub(crate) fn new(toolkits: &[&Toolkit], purpose: Purpose<'a>) -> Self {
        let mut majors = BTreeSet::new();
        for toolkit in toolkits {
            if let Some(release) = toolkit.version {
                majors.insert(release.major);
            }
        }
        // Asking the driver means loading it, which is wasted if all are of one major release.
        let driver = if majors.len() > 1 {
            (toolkits[0].host.driver_release)()
        } else {
            None
        };
        Self { driver, purpose }
    }

    /// The best of `toolkits`, as an index. Among equals it is the first.
    pub(crate) fn best(&self, toolkits: &[&Toolkit]) -> Option<usize> {
        let mut best = None;
        for (index, toolkit) in toolkits.iter().enumerate() {
            if best.is_none_or(|best| self.beats(toolkit, toolkits[best])) {
                best = Some(index);
            }
        }
        best
    }

    /// Why `toolkit` lost to one that came after it.
    pub(crate) fn rejection(&self, toolkit: &Toolkit) -> String {
        let faults = self.faults(toolkit);
        let missing = Part::missing_from(toolkit);
        match (toolkit.version, self.driver) {
            (Some(release), _) if faults.is_unsupported => {
                format!("it is CUDA {release}, which is too old")
            }
            (Some(release), Some(driver)) if faults.is_too_new_for_driver => {
                format!("it is CUDA {release}, whose code a driver for CUDA {driver} cannot load")
            }
            _ if faults.lacks_needed_archive => "it lacks NVRTC's static archive".to_owned(),
            _ if missing.is_empty() => "a later toolkit has more parts".to_owned(),
            _ => format!("it lacks {}", parts::list(&missing)),
        }
    }

    fn beats(&self, later: &Toolkit, earlier: &Toolkit) -> bool {
        match self.faults(later).cmp(&self.faults(earlier)) {
            Ordering::Less => true,
            Ordering::Greater => false,
            Ordering::Equal => {
                let missing = self.missing_parts(earlier);
                // An old release is complete with fewer parts, and may then add nothing.
                let adds_a_part = missing.iter().any(|part| part.is_in(later));
                adds_a_part && self.missing_parts(later).len() < missing.len()
            }
        }
    }

    fn faults(&self, toolkit: &Toolkit) -> Faults {
        let needs_archive = matches!(self.purpose, Purpose::StaticBuild);
        Faults {
            lacks_nvrtc: !Part::Nvrtc.is_in(toolkit),
            is_unsupported: toolkit.is_unsupported(),
            lacks_needed_archive: needs_archive && !toolkit.has_static_nvrtc(),
            is_too_new_for_driver: self.is_too_new_for_driver(toolkit),
        }
    }

    /// Whoever installed NVRTC's archive means to link it, whatever else that toolkit lacks. The
    /// program then keeps to that toolkit, so that it does not load another one's libraries.
    fn missing_parts(&self, toolkit: &Toolkit) -> Vec<Part> {
        let is_for_linking = match self.purpose {
            Purpose::Build | Purpose::StaticBuild => true,
            Purpose::Run { built_with } => built_with == Some(&toolkit.root),
        };
        if is_for_linking && toolkit.has_static_nvrtc() {
            return Vec::new();
        }
        Part::missing_from(toolkit)
    }

    /// A driver loads the cubins of every toolkit of its own major release, and of older ones.
    fn is_too_new_for_driver(&self, toolkit: &Toolkit) -> bool {
        match (self.driver, toolkit.version) {
            (Some(driver), Some(release)) => release.major > driver.major,
            _ => false,
        }
    }
}
