//! Many requests at once.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::parallel::in_parallel;
use super::pipeline::{InBatch, Lookup, Pipeline};
use crate::backend::Session;
use crate::backend::cuda::pch::{PchPlan, Prefix};
use crate::util::scratch::Scratch;
use crate::{Compiler, Output, Request, Result};

/// A request that the cache did not answer. Nothing of its job is kept, so that memory does not grow
/// with the batch.
struct Miss {
    position: usize,
    prefix: Option<Prefix>,
}

impl Compiler {
    /// Compiles requests side by side, and returns their results in the requests' order.
    ///
    /// Requests that begin with the same includes, and have the same options, share a precompiled
    /// header.
    pub fn compile_all(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
    ) -> Vec<Result<Output>> {
        let requests: Vec<_> = requests.into_iter().map(Into::into).collect();
        self.0.compile_all(&requests, None)
    }

    /// Like [`compile_all`](Self::compile_all), but calls `finished` on this thread with each
    /// request's position and result as soon as it has one.
    pub fn compile_each(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
        mut finished: impl FnMut(usize, Result<Output>),
    ) {
        let requests: Vec<_> = requests.into_iter().map(Into::into).collect();
        self.0.compile_each(&requests, None, &mut finished);
    }
}

impl Pipeline {
    pub(crate) fn compile_all(
        &self,
        requests: &[Request],
        jobserver: Option<&jobserver::Client>,
    ) -> Vec<Result<Output>> {
        let mut results = Vec::with_capacity(requests.len());
        self.compile_each(requests, jobserver, &mut |position, result| {
            results.push((position, result))
        });
        results.sort_unstable_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn compile_each(
        &self,
        requests: &[Request],
        jobserver: Option<&jobserver::Client>,
        finished: &mut dyn FnMut(usize, Result<Output>),
    ) {
        // The hits come first, which shows how many misses share each precompiled header.
        let mut misses = Vec::new();
        let look_up = |position: usize| match &requests[position] {
            request @ Request::Cuda(_) if requests.len() > 1 => self.look_up_early(request),
            _ => Lookup::Miss { prefix: None },
        };
        in_parallel(
            requests.len(),
            self.jobs,
            jobserver,
            look_up,
            |position, lookup| match lookup {
                Lookup::Hit(output) => finished(position, Ok(output)),
                Lookup::Failed(error) => finished(position, Err(error)),
                Lookup::Miss { prefix } => misses.push(Miss { position, prefix }),
            },
        );

        // A worker keeps few headers, so requests that share one go together, and these slow ones first.
        misses.sort_unstable_by(|a, b| {
            (Reverse(&a.prefix), a.position).cmp(&(Reverse(&b.prefix), b.position))
        });
        let plans = pch_plans(&misses);
        let session = Session::new(Scratch::unused_path());
        let compile = |index: usize| {
            let batch = InBatch {
                pch: plans[index].as_ref(),
                session: &session,
            };
            self.compile(&requests[misses[index].position], Some(&batch))
        };
        in_parallel(
            misses.len(),
            self.jobs,
            jobserver,
            compile,
            |index, result| {
                finished(misses[index].position, result);
            },
        );
    }
}

/// For each of the sorted `misses`, how many later ones could reuse its precompiled header.
fn pch_plans(misses: &[Miss]) -> Vec<Option<PchPlan>> {
    let key_of = |miss: &Miss| miss.prefix.as_ref().map(|prefix| prefix.key);
    let mut plans = Vec::new();
    for group in misses.chunk_by(|a, b| key_of(a) == key_of(b)) {
        let prefixes: Vec<_> = group
            .iter()
            .filter_map(|miss| miss.prefix.as_ref())
            .collect();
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
