//! The variants that share one compile: looking them up, and compiling them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::backends::identity::Identity;
use crate::pipeline::caching::Key;
use crate::pipeline::context::Context;
use crate::pipeline::stages::KeyedJob;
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

    /// The request that instantiates every member.
    pub(super) fn request(&self) -> Cuda {
        let mut request = Cuda::clone(&self.base);
        for expression in self.members.iter().flat_map(|member| &member.expression) {
            request = request.instantiate(expression);
        }
        request
    }

    /// Finds each member's output in whichever program it was compiled in. `context` has the base request.
    pub(super) fn look_up(&self, context: &mut Context) -> Result<Vec<Option<Output>>> {
        let identity = context.identify()?;
        let mut outputs = self.look_up_in_bundles(&identity, context)?;
        if outputs.iter().all(Option::is_some) {
            return Ok(outputs);
        }
        match context.prepare(&identity) {
            Ok(job) => self.look_up_in_cache(&identity, &job, &mut outputs, context),
            // The hits stand, and compiling the others gives this error with what the bundles lack.
            Err(_) if context.asks_bundles() => {}
            Err(error) => return Err(error),
        }
        Ok(outputs)
    }

    fn look_up_in_bundles(
        &self,
        identity: &Identity,
        context: &mut Context,
    ) -> Result<Vec<Option<Output>>> {
        let variants = context.look_up_variants(identity)?;
        let mut recorded = HashSet::new();
        let mut outputs = Vec::new();
        for member in &self.members {
            let hit = variants.get(member.name());
            if let Some(hit) = hit
                && recorded.insert(Arc::as_ptr(&hit.entry))
            {
                context.record_hit(hit);
            }
            outputs.push(hit.map(|hit| context.serve(identity, hit)));
        }
        Ok(outputs)
    }

    /// Fills in those of the members' `outputs` that the cache has.
    fn look_up_in_cache(
        &self,
        identity: &Identity,
        job: &KeyedJob,
        outputs: &mut [Option<Output>],
        context: &mut Context,
    ) {
        let (&Key::Known { base, key }, Some(cache)) = (&job.key, &context.pipeline.cache) else {
            return;
        };
        let mut missing: Vec<_> = self.members.iter().zip(outputs).collect();
        missing.retain(|(_, output)| output.is_none());
        let names: Vec<_> = missing.iter().map(|(member, _)| member.name()).collect();
        let programs = cache.programs_of(&key, &names, &|| context.ticket.check().is_err());
        // Checking a program's files takes far longer than finding its key.
        let mut output_by_program: HashMap<Digest, _> = HashMap::new();
        for ((member, output), program) in missing.into_iter().zip(programs) {
            let Some(key) = program else {
                continue;
            };
            let known = output_by_program.entry(key).or_insert_with(|| {
                context.has_asked_remote = false;
                let answer = context.look_up_key(&Key::Known { base, key }, job)?;
                let mut program_identity = identity.clone();
                // With no expression, the symbols are those that launchers made, which no request names.
                if member.expression.is_some() {
                    let symbols = answer.output.symbols();
                    program_identity.expressions = symbols
                        .map(|(expression, _)| expression.to_owned())
                        .collect();
                }
                context.record(&program_identity, &answer);
                Some(answer.output)
            });
            *output = known.clone();
            if output.is_some() {
                context.pipeline.hits.fetch_add(1, Relaxed);
            }
        }
    }

    /// Compiles all the members at once, and tells the cache where each of them is. `context` has the
    /// program's [`request`](Self::request).
    pub(super) fn compile(&self, context: &mut Context) -> Result<Output> {
        let answer = context.answer()?;
        if let (Some(base), Some(cache)) = (answer.key_base, &context.pipeline.cache)
            && !context.must_split_variants(&answer.output)
        {
            let names: Vec<_> = self.members.iter().map(Member::name).collect();
            let program = base.with(&self.request().expressions);
            cache.set_program_of(&base.with(&self.base.expressions), &names, &program);
        }
        Ok(answer.output)
    }
}

impl Member {
    fn name(&self) -> &str {
        self.expression.as_deref().unwrap_or_default()
    }
}
