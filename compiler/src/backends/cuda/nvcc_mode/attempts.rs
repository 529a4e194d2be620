//! Compiling a sliced text, and again with a remedy for each thing that NVRTC refuses and nvcc takes.
//!
//! Each [`Remedy`] is applied at most once, and only to a text that has failed for the lack of it.

use std::collections::HashSet;

use rtc::Version;
use rtc_slicer::Slice;
use rtc_slicer::dialect::{self, Form};

use crate::backends::cuda::causes::{Cause, Failure, failures};
use crate::backends::cuda::preprocessed::{Flat, Preprocessed};
use crate::backends::cuda::runner::Runner;
use crate::backends::pieces::Piece;
use crate::model::finding::{Finding, Place};
use crate::model::output::without_spaces;
use crate::util::contains;
use crate::{Emit, Error, ErrorKind, Result};

/// NVRTC only warns of some narrowing, as nvcc does. But SFINAE then takes it for valid too, which nvcc's
/// does not.
const NARROWING_IS_AN_ERROR: &str = "-diag-error=2361";
pub(in crate::backends::cuda) const NARROWING_IS_A_WARNING: &str = "-diag-warn=2361";

const FIRST_WITH_CPP20: Version = Version::new(12, 0);

/// These follow C++20's own option. The first two are options of NVRTC's front end, which NVIDIA does not
/// document. The warnings are about what C++20 deprecates.
const AS_IN_CPP17: [&str; 3] = [
    "-Xcudafe=--no_char8_t",
    "-Xcudafe=--no_concepts",
    "-diag-suppress=445,2908,3008,3010,3011,3012,3013,3531",
];

#[derive(Clone, Copy, PartialEq)]
enum Remedy {
    AllowNarrowing,
    EnableFloat128,
    /// The text has been preprocessed already, so no macro changes.
    ParseAsCpp20,
}

struct Attempts<'r, 'a> {
    runner: &'r mut Runner<'a>,
    flat: Flat,
    options: &'r mut Vec<String>,
    kind: Emit,
    applied: Vec<Remedy>,
}

/// Leaves `options` as the remedies have made them.
pub(super) fn compile_text(
    runner: &mut Runner<'_>,
    text: &Preprocessed,
    slice: &Slice,
    options: &mut Vec<String>,
    kind: Emit,
) -> Result<Piece> {
    options.push(NARROWING_IS_AN_ERROR.to_owned());
    let mut error = match text.compile(runner, slice, options.clone(), kind) {
        Ok(piece) => return Ok(piece),
        Err(error) => error,
    };
    let mut attempts = Attempts {
        runner,
        flat: text.flatten(slice),
        options,
        kind,
        applied: Vec::new(),
    };
    loop {
        let failures = failures(&error.log);
        if !attempts.apply_remedies(&failures)? {
            return attempts
                .name_managed_variables(&failures)
                .unwrap_or(Err(error));
        }
        let options = attempts.options.clone();
        error = match attempts.flat.compile(attempts.runner, options, kind) {
            Ok(piece) => return Ok(piece),
            Err(error) => error,
        };
    }
}

impl Attempts<'_, '_> {
    /// Whether there was a new remedy. It fails if the text has a form for which there is none.
    fn apply_remedies(&mut self, failures: &[Failure]) -> Result<bool> {
        let count = self.applied.len();
        let has = |cause| failures.iter().any(|failure| failure.cause == cause);
        if let Some((form, place)) = self.first_form(failures) {
            self.parse_as_cpp20_or_refuse(form, place)?;
        }
        if has(Cause::Narrowing) && self.begin(Remedy::AllowNarrowing) {
            self.options.retain(|each| each != NARROWING_IS_AN_ERROR);
            self.options.push(NARROWING_IS_A_WARNING.to_owned());
            self.flat.text = dialect::with_strict_traits(&self.flat.text);
        }
        if has(Cause::Float128) && self.begin(Remedy::EnableFloat128) {
            self.options.push("-device-float128".to_owned());
        }
        Ok(self.applied.len() > count)
    }

    fn begin(&mut self, remedy: Remedy) -> bool {
        let is_new = !self.applied.contains(&remedy);
        if is_new {
            self.applied.push(remedy);
        }
        is_new
    }

    /// The form that the first error is about, but for those with other remedies. Later errors may follow from it.
    fn first_form(&self, failures: &[Failure]) -> Option<(Lacking, Place)> {
        let mut others = failures.iter();
        let first =
            others.find(|each| !matches!(each.cause, Cause::Narrowing | Cause::Float128))?;
        let place = first.place.clone()?;
        let has_cpp20 =
            self.runner.task.has_cpp20() || self.applied.contains(&Remedy::ParseAsCpp20);
        if first.cause == Cause::CapturedBinding && !has_cpp20 {
            let form = Lacking::Cpp20("a lambda that captures a structured binding");
            return Some((form, place));
        }
        if first.cause != Cause::Syntax {
            return None;
        }
        for (form, at) in dialect::forms(&self.flat.text) {
            let lacking = Lacking::of(form);
            if at.file == place.file
                && at.line == place.line
                && !(has_cpp20 && matches!(lacking, Lacking::Cpp20(_)))
            {
                return Some((lacking, place));
            }
        }
        None
    }

    fn parse_as_cpp20_or_refuse(&mut self, form: Lacking, place: Place) -> Result<()> {
        let cause = match form {
            Lacking::Gnu(cause) => cause.to_owned(),
            Lacking::Cpp20(name) => match self.obstacle_to_cpp20() {
                Some(obstacle) => format!("NVRTC takes {name} only in C++20{obstacle}"),
                None => {
                    self.begin(Remedy::ParseAsCpp20);
                    switch_to_cpp20(self.options);
                    return Ok(());
                }
            },
        };
        let finding = Finding::CannotSlice { place, cause };
        self.runner.tracker.add_finding(finding);
        Err(Error::new(
            ErrorKind::Compile,
            "it has a form that NVRTC lacks",
        ))
    }

    /// The end of the error's sentence, with the way out.
    fn obstacle_to_cpp20(&self) -> Option<String> {
        const WAY_OUT: &str = "Set `dialect(Dialect::Cpp20)` (`--std c++20`)";

        if self.runner.release < FIRST_WITH_CPP20 {
            return Some(", which needs CUDA 12. Use a newer toolkit".to_owned());
        }
        if !self.options.iter().any(|option| is_cpp17(option)) {
            return Some(format!(". {WAY_OUT}"));
        }
        let files = self.runner.tracker.users_files();
        let users: HashSet<_> = files.map(|file| file.name).collect();
        let is_system_file = |name: &str| !users.contains(name);
        let found = dialect::first_difference_in_cpp20(&self.flat.text, &is_system_file)?;
        Some(format!(
            ", where {} at {}:{} may mean something else. {WAY_OUT} if the file is right in that dialect too",
            found.what, found.at.file, found.at.line
        ))
    }

    /// NVRTC gives no symbol for a managed variable, whose address is no constant. So those symbols come from a
    /// compile in which the variables are plain, and the image from one that does not ask for them.
    fn name_managed_variables(&mut self, failures: &[Failure]) -> Option<Result<Piece>> {
        let refused = unread_expressions(failures);
        let mut plain = self.flat.clone();
        if !refused.is_empty() {
            plain.text = dialect::without_managed(&self.flat.text);
        }
        if plain.text == self.flat.text {
            return None;
        }
        let named = plain.compile(self.runner, self.options.clone(), self.kind);
        let mut symbols = named.ok()?.symbols;

        let is_refused = |expression: &String| refused.contains(&without_spaces(expression));
        self.flat.expressions.retain(|each| !is_refused(each));
        let result = self
            .flat
            .compile(self.runner, self.options.clone(), self.kind);
        let Ok(mut piece) = result else {
            return Some(result);
        };
        let mut others = piece.symbols.into_iter();
        for (instantiation, expression) in symbols.iter_mut().zip(&plain.expressions) {
            if !is_refused(expression) {
                instantiation.symbol = others.next()?.symbol;
            } else if !contains(&piece.image[..], &instantiation.symbol) {
                return None;
            }
        }
        piece.symbols = symbols;
        Some(Ok(piece))
    }
}

/// A form that NVRTC has refused.
#[derive(Clone, Copy)]
enum Lacking {
    /// C++20 has the form with this name.
    Cpp20(&'static str),
    /// No dialect has it. This is the whole message.
    Gnu(&'static str),
}

impl Lacking {
    fn of(form: Form) -> Self {
        match form {
            Form::DesignatedInitialiser => Self::Cpp20("a designated initialiser"),
            Form::TemplateLambda => Self::Cpp20("a lambda with template parameters"),
            Form::StatementExpression => Self::Gnu(
                "NVRTC has no statement expressions, and this one cannot become a lambda, since it may \
                 jump out of itself or uses its function's name or stack. Write it as plain statements",
            ),
            Form::CaseRange => Self::Gnu(
                "NVRTC has no ranges in a `case`. List each value, or test the range with an `if`",
            ),
        }
    }
}

/// For a text whose code is never used: reads it as C++20 if it has a form that NVRTC takes only there.
pub(super) fn allow_cpp20_forms(text: &str, release: Version, options: &mut Vec<String>) {
    let is_cpp20s = |(form, _)| matches!(Lacking::of(form), Lacking::Cpp20(_));
    if release >= FIRST_WITH_CPP20
        && options.iter().any(|option| is_cpp17(option))
        && dialect::forms(text).into_iter().any(is_cpp20s)
    {
        switch_to_cpp20(options);
    }
}

fn switch_to_cpp20(options: &mut Vec<String>) {
    options.retain(|option| !is_cpp17(option));
    options.push("-std=c++20".to_owned());
    options.extend(AS_IN_CPP17.map(String::from));
}

fn is_cpp17(option: &str) -> bool {
    option.ends_with("c++17")
}

/// The expressions to instantiate that NVRTC could not read, without their spaces.
pub(super) fn unread_expressions(failures: &[Failure]) -> HashSet<String> {
    let mut expressions = HashSet::new();
    for failure in failures {
        if let Cause::UnreadExpression(expression) = &failure.cause {
            expressions.insert(without_spaces(expression));
        }
    }
    expressions
}
