//! Precompiled headers, which change the time of a compile and nothing else.
//!
//! The driver knows which requests share their leading includes, and says so in a [`PchPlan`]. The
//! process that compiles knows the files, so its [`PchStore`] decides whether a header is made.

mod store;
mod suitability;
mod usage;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(super) use self::store::PchAttempt;
pub(in crate::backends) use self::store::PchStore;
pub(crate) use self::usage::{NoPch, PchUse};
use super::CudaTask;
use super::options::follows_builtins;
use crate::includes::macros::Macro;
use crate::includes::scan::prefix;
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

impl Prefix {
    pub(crate) fn of(task: &CudaTask) -> Result<Self, NoPch> {
        if task.target.archs.len() != 1 {
            return Err(NoPch::SeveralArchs);
        }
        if task.has_line_info {
            return Err(NoPch::LineInfo);
        }
        let unit = &task.unit;
        let end = prefix::end(&unit.text).ok_or(NoPch::NoLeadingInclude)?;
        let directives = prefix::directives(&unit.text[..end]);
        let mut defines = Vec::new();
        let mut macros = Vec::new();
        for each in &unit.macros {
            if follows_builtins(each) {
                defines.push(each.clone());
                macros.push(each.name().to_owned());
            } else {
                macros.push(each.as_option());
            }
        }
        let files = (&unit.roots, &unit.headers, &unit.pre_includes);
        let key = digest_of(&(&task.target, &task.options, files, macros, directives));
        Ok(Self { key, defines })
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

/// For each of a batch's `prefixes`, among which equal ones stand together, how many later compiles
/// could reuse its precompiled header.
pub(crate) fn plans(prefixes: &[Option<&Prefix>]) -> Vec<Option<PchPlan>> {
    let key_of = |prefix: &Option<&Prefix>| prefix.map(|prefix| prefix.key);
    let mut plans = Vec::new();
    for group in prefixes.chunk_by(|a, b| key_of(a) == key_of(b)) {
        let prefixes: Vec<&Prefix> = group.iter().flatten().copied().collect();
        let Some(first) = prefixes.first() else {
            plans.extend(group.iter().map(|_| None));
            continue;
        };
        let mut varying = BTreeSet::new();
        for prefix in &prefixes {
            varying.extend(prefix.differences(first));
        }
        for (index, prefix) in prefixes.iter().enumerate() {
            let later = &prefixes[index + 1..];
            plans.push(Some(PchPlan {
                key: prefix.key,
                reuses: later.len(),
                varying: varying.clone(),
                reuses_with_same_defines: later.partition_point(|other| other == prefix),
            }));
        }
    }
    plans
}
