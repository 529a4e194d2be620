//! The variants that share one compile: looking them up, and compiling them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::backends::cuda::pch::Prefix;
use crate::backends::{Prepared, Task};
use crate::cache::Cache;
use crate::pipeline::bundling::Bundling;
use crate::pipeline::caching::Caching;
use crate::pipeline::context::Context;
use crate::pipeline::stages::{Pipeline, cached_output};
use crate::util::hash::Digest;
use crate::{Cuda, Output, Request, Result};

/// Variants that have the same macros.
#[derive(Clone)]
pub(super) struct Program {
    /// The sweep's request with the macros, and with no variant's expression.
    pub(super) base: Arc<Cuda>,
    pub(super) members: Vec<Member>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) position: usize,
    pub(super) expression: Option<String>,
}

/// What the bundles and the cache hold of a program's members.
pub(super) struct Found {
    /// One for each member.
    pub(super) outputs: Vec<Option<Output>>,
    pub(super) prefix: Option<Prefix>,
}

impl Program {
    pub(super) fn with_members(&self, members: Vec<Member>) -> Self {
        Self {
            base: self.base.clone(),
            members,
        }
    }

    pub(super) fn base_request(&self) -> Request {
        Request::from(&*self.base)
    }

    /// Finds each member in whichever program it was compiled in.
    pub(super) fn look_up(&self, pipeline: &Arc<Pipeline>, context: &mut Context) -> Result<Found> {
        let request = self.base_request();
        let mut bundling = Bundling::of(pipeline, &request, context)?;
        let mut found = Found {
            outputs: self.look_up_in_bundles(&bundling, context),
            prefix: None,
        };
        if found.outputs.iter().all(Option::is_some) {
            return Ok(found);
        }
        match pipeline.prepare(&request, context) {
            Ok(prepared) => {
                self.look_up_in_cache(
                    pipeline,
                    &prepared,
                    &mut bundling,
                    &mut found.outputs,
                    context,
                );
                found.prefix = pipeline.prefix(&prepared).ok();
            }
            Err(error) if pipeline.bundles.is_unused() => return Err(error),
            // The hits stand, and compiling the others gives this error with what the bundles lack.
            Err(_) => {}
        }
        Ok(found)
    }

    fn look_up_in_bundles(
        &self,
        bundling: &Bundling<'_>,
        context: &mut Context,
    ) -> Vec<Option<Output>> {
        let variants = bundling.look_up_variants(context);
        let mut recorded = HashSet::new();
        let mut outputs = Vec::new();
        for member in &self.members {
            let hit = variants.get(member.name());
            if let Some(hit) = hit
                && recorded.insert(Arc::as_ptr(&hit.entry))
            {
                bundling.record_hit(hit);
            }
            outputs.push(hit.map(|hit| bundling.serve(hit, context)));
        }
        outputs
    }

    /// Fills in those of the members' `outputs` that the cache has.
    fn look_up_in_cache(
        &self,
        pipeline: &Pipeline,
        prepared: &Prepared,
        bundling: &mut Bundling<'_>,
        outputs: &mut [Option<Output>],
        context: &mut Context,
    ) {
        let Caching::On { cache, key: base } =
            Caching::of(pipeline.cache.as_ref(), prepared, context)
        else {
            return;
        };
        let mut missing: Vec<_> = self.members.iter().zip(outputs).collect();
        missing.retain(|(_, output)| output.is_none());
        let names: Vec<_> = missing.iter().map(|(member, _)| member.name()).collect();
        let programs = cache.programs_of(&base, &names, &|| context.ticket.check().is_err());
        let request = self.base_request();
        // Checking a program's files takes far longer than finding its key.
        let mut output_by_program = HashMap::new();
        for ((_, output), program) in missing.into_iter().zip(programs) {
            let Some(key) = program else {
                continue;
            };
            let known = output_by_program.entry(key).or_insert_with(|| {
                let hit = Caching::On { cache, key }.look_up(&prepared.job, context)?;
                let output = cached_output(&request, prepared, hit, context);
                bundling.record(&output);
                Some(output)
            });
            *output = known.clone();
            if output.is_some() {
                pipeline.hits.fetch_add(1, Relaxed);
            }
        }
    }

    /// Compiles all the members at once, and tells the cache and the bundle where each of them is.
    pub(super) fn compile(
        &self,
        pipeline: &Arc<Pipeline>,
        context: &mut Context,
    ) -> Result<Output> {
        let mut request = Cuda::clone(&self.base);
        for expression in self.members.iter().flat_map(|member| &member.expression) {
            request = request.instantiate(expression);
        }
        let request = Request::from(request);
        let mut bundling = Bundling::of(pipeline, &request, context)?;
        let result = self.compile_as(&request, pipeline, context);
        let output = result.map_err(|error| bundling.explain(&request, error))?;
        if self.can_share(&output) {
            bundling.record(&output);
            return Ok(pipeline.with_remote_warning(output, context));
        }
        Ok(output)
    }

    fn compile_as(
        &self,
        request: &Request,
        pipeline: &Arc<Pipeline>,
        context: &mut Context,
    ) -> Result<Output> {
        let prepared = pipeline.prepare(request, context)?;
        // Both keys come from one reading of the source, which may be edited at any time.
        let keys = self.keys(pipeline.cache.as_ref(), &prepared, context);
        let output = pipeline.compile_prepared(request, prepared, context)?;
        if let Some(Keys {
            cache,
            base,
            program,
        }) = keys
            && self.can_share(&output)
        {
            let names: Vec<_> = self.members.iter().map(Member::name).collect();
            cache.set_program_of(&base, &names, &program);
        }
        Ok(output)
    }

    /// Whether each member's kernel has the facts in `output` that it would have alone.
    pub(super) fn can_share(&self, output: &Output) -> bool {
        self.members.len() == 1 || !output.artifact.kernels_share_resources
    }

    fn keys<'a>(
        &self,
        cache: Option<&'a Cache>,
        prepared: &Prepared,
        context: &mut Context,
    ) -> Option<Keys<'a>> {
        let Caching::On { cache, key } = Caching::of(cache, prepared, context) else {
            return None;
        };
        let mut base_job = prepared.job.clone();
        if let Task::Cuda(task) = &mut base_job.task {
            task.expressions.clone_from(&self.base.expressions);
        }
        Some(Keys {
            cache,
            base: cache.key(&base_job).ok()?,
            program: key,
        })
    }
}

struct Keys<'a> {
    cache: &'a Cache,
    base: Digest,
    program: Digest,
}

impl Member {
    fn name(&self) -> &str {
        self.expression.as_deref().unwrap_or_default()
    }
}
