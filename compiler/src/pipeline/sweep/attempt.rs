//! One compile of a program, and what is to follow from it.

use super::blame;
use super::program::{Member, Program};
use crate::pipeline::context::{Context, Role};
use crate::{Error, ErrorKind, Output};

/// A program to compile.
pub(super) struct Attempt {
    pub(super) program: Program,
    /// The source is known not to fail by itself as an earlier attempt did.
    pub(super) is_source_cleared: bool,
}

pub(super) enum Verdict {
    Compiled(Output),
    /// The error is that of every member.
    Failed(Error),
    /// The members cannot stay together, and these are to be compiled instead.
    Split(Vec<Attempt>),
}

impl Attempt {
    /// `context` has the program's request.
    pub(super) fn run(&self, context: &mut Context) -> Verdict {
        let members = &self.program.members;
        if members.len() > 1 {
            context.role = Role::SharedProgram;
        }
        let error = match self.program.compile(context) {
            Ok(output) if !context.must_split_variants(&output) => {
                return Verdict::Compiled(output);
            }
            Ok(_) => {
                tracing::info!(
                    "each variant is compiled alone, since the code calls through pointers, dynamic shared memory may be aligned in several ways, or only some may need nvcc's mode"
                );
                let alone = members.iter().map(|member| vec![member.clone()]);
                return self.split_into(alone, true);
            }
            Err(error) if members.len() == 1 || context.ticket.check().is_err() => {
                return Verdict::Failed(error);
            }
            // Smaller programs would not be compiled either.
            Err(error)
                if error.kind() == ErrorKind::Miss || context.pipeline.machine.setup().is_err() =>
            {
                return Verdict::Failed(error);
            }
            Err(error) => error,
        };
        let suspects = blame::suspects(&error, members);
        let should_check_source = !self.is_source_cleared && !suspects.contains(&true);
        context.request = self.program.base_request();
        if should_check_source
            && let Err(alone) = context.answer()
            && blame::is_same_failure(&alone, &error)
        {
            return Verdict::Failed(error);
        }
        let parts = blame::split(members.clone(), &suspects);
        self.split_into(parts, self.is_source_cleared || should_check_source)
    }

    fn split_into(
        &self,
        parts: impl IntoIterator<Item = Vec<Member>>,
        is_source_cleared: bool,
    ) -> Verdict {
        let mut attempts = Vec::new();
        for members in parts {
            attempts.push(Self {
                program: self.program.with_members(members),
                is_source_cleared,
            });
        }
        Verdict::Split(attempts)
    }
}
