//! Precompiled headers, which change the time of a compile and nothing else.
//!
//! The driver knows which requests share their leading includes, and says so in a [`PchPlan`]. The
//! process that compiles knows the files, so its [`PchStore`] decides whether a header is made.

mod store;
mod suitability;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(super) use self::store::PchAttempt;
pub(in crate::backend) use self::store::PchStore;
use super::CudaTask;
use super::options::is_late;
use crate::source::macros::Macro;
use crate::source::scan::prefix;
use crate::util::hash::{Digest, digest_of};

/// What a request would share with others through a precompiled header.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Prefix {
    /// Covers the leading directives and the options, but neither the files nor `defines`.
    pub(crate) key: Digest,
    /// The macros that may differ between requests, as long as no header uses them. Requests with
    /// one key have the same names here, in the same order.
    pub(crate) defines: Vec<Macro>,
}

/// How much use a precompiled header is likely to get after this compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PchPlan {
    pub(crate) key: Digest,
    pub(crate) reuses: usize,
    /// The names of the macros whose values differ among those compiles.
    pub(crate) varying: BTreeSet<String>,
    pub(crate) reuses_with_same_defines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PchUse {
    None,
    Created,
    Reused,
}

impl Prefix {
    /// `None` if the task cannot use a precompiled header.
    pub(crate) fn of(task: &CudaTask) -> Option<Self> {
        // Line information would name the source that the header was made from.
        if task.target.archs.len() != 1 || task.has_line_info {
            return None;
        }
        let unit = &task.unit;
        let directives = prefix::directives(&unit.text[..prefix::end(&unit.text)?]);
        let mut defines = Vec::new();
        let mut macros = Vec::new();
        for each in &unit.macros {
            if is_late(each) {
                defines.push(each.clone());
                macros.push(each.name().to_owned());
            } else {
                macros.push(each.as_option());
            }
        }
        let files = (&unit.roots, &unit.headers, &unit.pre_includes);
        let key = digest_of(&(&task.target, &task.options, files, macros, directives));
        Some(Self { key, defines })
    }

    /// The names of the macros that have other values in `other`.
    pub(crate) fn differences(&self, other: &Self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (own, others) in self.defines.iter().zip(&other.defines) {
            if own != others {
                names.insert(own.name().to_owned());
            }
        }
        names
    }
}
