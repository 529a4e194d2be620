//! Getting a program's code with the least work: from the cache by its tokens, in parts side by side, or whole.
//!
//! Which of the last two is taken follows from the request alone, so what is cached and how many cores there
//! are change only the time.

mod assembly;
mod split;
mod store;
mod threads;

use rtc::Version;
use rtc_slicer::Kernels;

use self::store::Store;
use super::CudaTask;
use super::causes::without_front_ends_messages;
use super::runner::Runner;
use crate::backends::code_use::{CodeUse, NoSplit};
use crate::backends::pieces::Piece;
use crate::formats::log::diagnostics;
use crate::util::count_of;
use crate::{Emit, Result};

/// Makes NVRTC stop after its front end, from this release on.
const SYNTAX_ONLY: &str = "--fdevice-syntax-only";
const FIRST_WITH_SYNTAX_ONLY: Version = Version::new(12, 4);

/// With fewer kernels than this, neither a split nor ptxas's threads gain anything.
pub(super) const FEWEST_KERNELS: usize = 4;

/// A program, preprocessed.
pub(super) struct Program<'a> {
    pub(super) text: &'a str,
    pub(super) expressions: &'a [String],
    pub(super) options: &'a [String],
    pub(super) kind: Emit,
    /// Whether the preprocessor gave a warning, of which `text` has no trace.
    pub(super) preprocessor_warned: bool,
}

impl Program<'_> {
    /// Whether the request says itself how many threads NVRTC or ptxas is to use.
    fn has_own_split(&self) -> bool {
        self.options
            .iter()
            .any(|option| option.contains("split-compile"))
    }
}

/// What to do with the program in the form that gives the user's lines and columns.
#[derive(Clone, Copy)]
pub(super) enum Run<'a> {
    /// Compile it with these further options.
    Compile(&'a [String]),
    /// Give a piece with nothing but the log of a run with these further options.
    OnlyLog(&'a [String]),
}

/// Whether the request's code depends only on its tokens, and is worth finding again.
pub(super) fn can_be_reused(task: &CudaTask) -> bool {
    !task.has_variants && !task.needs_more_than_tokens()
}

pub(super) fn compile(
    runner: &mut Runner<'_>,
    program: &Program<'_>,
    mut original: impl FnMut(&mut Runner<'_>, Run<'_>) -> Result<Piece>,
) -> Result<Piece> {
    let Some(tokens) = rtc_slicer::canonical(program.text) else {
        runner.code_use = CodeUse::Whole(NoSplit::DependsOnPlaces);
        return original(runner, Run::Compile(&[]));
    };
    let store = Store::new(runner);
    let key = store.key(&tokens, program.expressions, program.options);
    let mut found = store.get(&key);
    if runner.release < FIRST_WITH_SYNTAX_ONLY {
        found = found.filter(|code| !code.front_end_warned && !program.preprocessor_warned);
    }
    // The front end takes little of the time, and gives its messages at the lines that the files have now.
    let syntax_only = [SYNTAX_ONLY.to_owned()];
    let mut front_ends_log =
        |runner: &mut Runner<'_>| Ok(original(runner, Run::OnlyLog(&syntax_only))?.log);
    let (code, log) = match found {
        Some(code) => {
            runner.code_use = CodeUse::Reused;
            if code.front_end_warned || program.preprocessor_warned {
                (code, front_ends_log(runner)?)
            } else {
                (code, String::new())
            }
        }
        None => {
            let kernels = kernels_of(runner, program);
            match split::compile(runner, program, &kernels, &store, front_ends_log) {
                Ok((code, log)) => (store.put(&key, code), log),
                Err(reason) => {
                    runner.code_use = CodeUse::Whole(reason);
                    let count = kernels.list.len() + program.expressions.len();
                    let options = threads::options(runner, program, count);
                    let piece = original(runner, Run::Compile(&options))?;
                    if let Some(code) = Code::of(piece.clone()) {
                        store.put(&key, code);
                    }
                    return Ok(piece);
                }
            }
        }
    };

    let mut piece = code.piece;
    // The request may spell its expressions in another way than the one that the code was made for.
    for (instantiation, requested) in piece.symbols.iter_mut().zip(&runner.task.expressions) {
        instantiation.expression.clone_from(requested);
    }
    runner.note_embedded_paths(&piece);
    piece.log.insert_str(0, &log);
    Ok(piece)
}

/// A piece whose log names no line of the source.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Code {
    piece: Piece,
    front_end_warned: bool,
}

impl Code {
    /// `None` if the back end warned of a line, which only a compile of the whole text does again.
    fn of(mut piece: Piece) -> Option<Self> {
        let log = without_front_ends_messages(&piece.log);
        if diagnostics(&log, &[])
            .iter()
            .any(|each| each.line.is_some())
        {
            return None;
        }
        let front_end_warned = log.len() < piece.log.len();
        piece.log = log;
        Some(Self {
            piece,
            front_end_warned,
        })
    }
}

fn kernels_of(runner: &Runner<'_>, program: &Program<'_>) -> Kernels {
    // Most programs have few kernels, and this spares reading their declarations.
    if count_of(program.text, "global") + program.expressions.len() < FEWEST_KERNELS {
        return Kernels::default();
    }
    rtc_slicer::kernels(program.text, &|name| runner.is_system_file(name)).unwrap_or_default()
}
