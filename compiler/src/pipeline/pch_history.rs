//! Guessing from earlier single calls whether a precompiled header will be reused. A batch knows.

use std::collections::BTreeSet;
use std::num::NonZero;

use lru::LruCache;

use crate::backends::pch::{PchPlan, Prefix};
use crate::util::hash::Digest;

const REMEMBERED_PREFIXES: NonZero<usize> = NonZero::new(1024).unwrap();

#[derive(Debug)]
pub(super) struct PchHistory(LruCache<Digest, Past>);

/// The compiles so far with one key.
#[derive(Debug)]
struct Past {
    count: usize,
    last: Prefix,
    /// How many in a row have had the defines of `last`.
    count_like_last: usize,
    varying: BTreeSet<String>,
}

impl PchHistory {
    pub(super) fn new() -> Self {
        Self(LruCache::new(REMEMBERED_PREFIXES))
    }

    /// Notes a compile. Assumes that includes which have been seen N times will be seen N more times.
    pub(super) fn plan(&mut self, prefix: Prefix) -> PchPlan {
        let past = self.0.get_or_insert_mut(prefix.key, || Past {
            count: 0,
            last: prefix.clone(),
            count_like_last: 0,
            varying: BTreeSet::new(),
        });
        if past.last != prefix {
            past.varying.extend(prefix.differences(&past.last));
            past.count_like_last = 0;
        }
        let plan = PchPlan {
            key: prefix.key,
            reuses: past.count.saturating_sub(1),
            varying: past.varying.clone(),
            reuses_with_same_defines: past.count_like_last.saturating_sub(1),
        };
        past.count += 1;
        past.count_like_last += 1;
        past.last = prefix;
        plan
    }
}
