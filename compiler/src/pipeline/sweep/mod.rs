//! Sweeps: many variants of one source, in few compiles.
//!
//! The [`space`] of variants is divided into groups with the same macros. What the cache lacks of a
//! group is [dealt](deal) out over [`program`]s, and one that fails is split by [`blame`].

mod attempt;
mod blame;
mod deal;
mod pasting;
mod program;
mod space;
mod unused;

use std::sync::Arc;
use std::time::Instant;

use tracing::info_span;

use self::attempt::{Attempt, Verdict};
use self::program::{Member, Program};
use self::space::Space;
use super::context::Context;
use super::feeder::{Feeder, Submission};
use crate::model::variant::CompiledVariant;
use crate::{Compiler, Error, Output, Result, Sweep, Variant};

/// The hits of one look-up are in memory together.
const MOST_IN_A_LOOK_UP: usize = 1024;

impl Compiler {
    /// Compiles the variants of a sweep on every core, and returns them in the sweep's order.
    ///
    /// ```
    /// use rtc_compiler::{Compiler, Cuda, Sweep};
    ///
    /// let source = "template <int N> __global__ void fill(int* v) { *v = N; }";
    /// let sweep = Sweep::new(Cuda::new("fill.cu", source).arch("sm_80"))
    ///     .instantiate("fill<{N}>")
    ///     .parameter("N", 1..=4);
    /// let variants = Compiler::builder().no_cache().build()?.sweep(&sweep)?;
    /// assert_eq!(variants[2].symbol()?, "_Z4fillILi3EEvPi");
    /// # Ok::<(), rtc_compiler::Error>(())
    /// ```
    ///
    /// Each variant is cached by itself, so a wider sweep compiles only what is new.
    ///
    /// # Errors
    ///
    /// Only for a sweep that is malformed, has a parameter that no file mentions, or is past the
    /// [limit](crate::limits::VARIANTS). A variant that does not compile has its own error.
    pub fn sweep(&self, sweep: &Sweep) -> Result<Vec<Variant>> {
        let mut variants = Vec::new();
        self.sweep_each(sweep, |variant| variants.push(variant))?;
        variants.sort_unstable_by_key(Variant::position);
        Ok(variants)
    }

    /// Like [`sweep`](Self::sweep), but calls `finished` on this thread with each variant as soon as it
    /// has a result.
    ///
    /// # Errors
    ///
    /// As for [`sweep`](Self::sweep). Then `finished` is never called.
    pub fn sweep_each(&self, sweep: &Sweep, mut finished: impl FnMut(Variant)) -> Result<()> {
        let mut run = Run {
            compiler: self,
            space: Space::new(sweep)?,
            finished: &mut finished,
            start: Instant::now(),
        };
        let _entered = info_span!("sweep", variants = sweep.variant_count()).entered();
        unused::check_macros(self, &run.space)?;
        let misses = run.look_up();
        let attempts = run.first_attempts(misses);
        run.compile(attempts);
        if let Some(cache) = &self.0.cache {
            cache.finish_sweep();
        }
        Ok(())
    }
}

struct Run<'a> {
    compiler: &'a Compiler,
    space: Space<'a>,
    finished: &'a mut dyn FnMut(Variant),
    start: Instant,
}

impl Run<'_> {
    /// Reports the hits, and gives the other variants of each group.
    fn look_up(&mut self) -> Vec<Program> {
        let mut misses = Vec::new();
        let mut parts = Vec::new();
        for (index, group) in self.space.groups().into_iter().enumerate() {
            let program = Program {
                base: Arc::new(group.request),
                members: Vec::new(),
            };
            for positions in group.positions.chunks(MOST_IN_A_LOOK_UP) {
                parts.push((index, program.with_members(self.members_at(positions))));
            }
            misses.push(program);
        }

        let pipeline = &self.compiler.0;
        let start = self.start;
        let mut feeder = Feeder::new(pipeline.queues.look_ups(), pipeline.jobs, None, parts);
        let submission_for = |(index, program): (usize, Program)| {
            let mut context = Context::new(pipeline, program.base_request());
            context.start = start;
            Submission {
                tag: (index, program.clone()),
                context,
                work: move |mut context: Context| program.look_up(&mut context),
            }
        };
        while let Some(((index, program), result)) = feeder.next(submission_for) {
            let outputs = match result {
                Ok(outputs) => outputs,
                Err(error) => {
                    self.report_all(&program, &Err(error));
                    continue;
                }
            };
            for (member, output) in program.members.into_iter().zip(outputs) {
                match output {
                    Some(output) => self.report(member.position, kernel_of(&member, output)),
                    None => misses[index].members.push(member),
                }
            }
        }
        misses.retain(|group| !group.members.is_empty());
        misses
    }

    /// Reports the variants whose values make no expression, and gives the others.
    fn members_at(&mut self, positions: &[usize]) -> Vec<Member> {
        let mut members = Vec::new();
        for &position in positions {
            match self.space.expression_at(position) {
                Ok(expression) => members.push(Member {
                    position,
                    expression,
                }),
                Err(error) => self.report(position, Err(error)),
            }
        }
        members
    }

    fn first_attempts(&self, misses: Vec<Program>) -> Vec<Attempt> {
        if misses.is_empty() {
            return Vec::new();
        }
        // In one process, NVRTC reads the headers of one program at a time.
        let compiler = self.compiler;
        let jobs = if !compiler.0.bundles.no_compile && compiler.uses_workers() {
            compiler.jobs()
        } else {
            1
        };
        let all_members = misses.iter().map(|group| group.members.len()).sum();
        let mut attempts = Vec::new();
        for mut group in misses {
            let mut members = std::mem::take(&mut group.members);
            members.sort_unstable_by_key(|member| member.position);
            for dealt in deal::deal(members, all_members, jobs) {
                attempts.push(Attempt {
                    program: group.with_members(dealt),
                    is_source_cleared: false,
                });
            }
        }
        attempts
    }

    fn compile(&mut self, attempts: Vec<Attempt>) {
        let pipeline = &self.compiler.0;
        let start = self.start;
        let session = Arc::new(pipeline.session());
        let mut feeder = Feeder::new(pipeline.queues.compiles(), pipeline.jobs, None, attempts);
        let submission_for = |attempt: Attempt| {
            let mut context = Context::new(pipeline, attempt.program.request().into());
            context.start = start;
            context.session = Some(session.clone());
            Submission {
                tag: attempt.program.clone(),
                context,
                work: move |mut context: Context| Ok(attempt.run(&mut context)),
            }
        };
        while let Some((program, verdict)) = feeder.next(submission_for) {
            match verdict.unwrap_or_else(Verdict::Failed) {
                Verdict::Compiled(output) => self.report_all(&program, &Ok(output)),
                Verdict::Failed(error) => self.report_all(&program, &Err(error)),
                // The parts go first, so that the caller soon learns of an error that all variants have.
                Verdict::Split(parts) => {
                    for part in parts.into_iter().rev() {
                        feeder.pending.push_front(part);
                    }
                }
            }
        }
    }

    fn report_all(&mut self, program: &Program, result: &Result<Output>) {
        for member in &program.members {
            let own = result.clone().and_then(|output| kernel_of(member, output));
            self.report(member.position, own);
        }
    }

    fn report(&mut self, position: usize, result: Result<CompiledVariant>) {
        let mut parameters = Vec::new();
        for (name, value) in self.space.sweep.parameters_at(position) {
            parameters.push((name.to_owned(), value.to_owned()));
        }
        (self.finished)(Variant {
            position,
            parameters,
            result,
        });
    }
}

/// Finds a member's kernel in the output of its program.
fn kernel_of(member: &Member, output: Output) -> Result<CompiledVariant> {
    let symbol = match (&member.expression, output.kernels()) {
        (Some(expression), _) => output.symbol(expression)?,
        (None, [kernel]) => kernel,
        (None, kernels) => {
            return Err(Error::input(format!(
                "the image has {} kernels. Name the sweep's with `instantiate` (`--instantiate`).",
                kernels.len()
            )));
        }
    };
    Ok(CompiledVariant {
        symbol: symbol.to_owned(),
        output,
    })
}
