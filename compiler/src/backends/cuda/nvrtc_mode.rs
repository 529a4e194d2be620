//! NVRTC's mode, which gives bare NVRTC's program.
//!
//! Most sources are compiled as they are. One is [preprocessed] first if the toolkit's headers are worth
//! cutting, or if it may have a layout attribute that NVRTC would ignore.

use rtc_slicer::{Cut, Reference};

use super::causes::{Cause, failures};
use super::code::{self, Run};
use super::preprocessed::{self, Divided, Prelude, Preprocessed, Wanted};
use super::runner::Runner;
use super::{evidence, options, signatures, variants};
use crate::backends::pieces::{Piece, assemble};
use crate::backends::{HeaderUse, NoHeader};
use crate::includes::scan::shape::Shape;
use crate::includes::scan::words::mentions;
use crate::model::artifact::Artifact;
use crate::model::signature::Signatures;
use crate::util::contains;
use crate::{Emit, Error, Result};

/// The words whose values change if a header of the user's is compiled from its preprocessed text.
const COLUMN_WORDS: [&str; 2] = ["__builtin_COLUMN", "source_location"];

const SMALL_SOURCE_BYTES: usize = 1 << 10;

enum Cutting {
    Compiled(Piece),
    NotCut(NoHeader),
}

struct NvrtcMode<'r, 'a> {
    runner: &'r mut Runner<'a>,
    shape: &'r Shape,
    prelude: Prelude,
}

pub(super) fn compile(runner: &mut Runner<'_>, shape: &Shape) -> Result<Artifact> {
    let task = runner.task;
    let libraries = &runner.job.libraries;
    let mut prelude = String::new();
    // The list would keep a small source from being compiled with `--minimal`.
    let mentions_list = runner
        .tracker
        .users_texts()
        .any(|text| contains(text, "ARCH_LIST"));
    if mentions_list || runner.tracker.names_files() {
        prelude = options::arch_list_directives(&task.archs);
    }
    let mut mode = NvrtcMode {
        runner,
        shape,
        prelude: Prelude(prelude),
    };
    assemble(&task.target, libraries, |arch, kind| {
        let options = mode.runner.options_for(arch, kind);
        let piece = mode.piece(&options, kind)?;
        if task.wants_signatures {
            let header_use = mode.runner.header_use;
            mode.runner.signatures = Some(mode.signatures(&options, &piece));
            mode.runner.header_use = header_use;
        }
        Ok(piece)
    })
}

impl NvrtcMode<'_, '_> {
    fn piece(&mut self, options: &[String], kind: Emit) -> Result<Piece> {
        let reason = match self.compile_cut(options, kind) {
            Ok(Cutting::Compiled(piece)) => return Ok(piece),
            Ok(Cutting::NotCut(reason)) => reason,
            Err(error) if self.ends_this_mode(&error) => return Err(error),
            Err(_) => NoHeader::CutTextFailed,
        };
        self.runner.header_use = HeaderUse::None(reason);
        self.runner.tracker.take_findings();

        let mut piece = self.compile_as_written(options, kind);
        if let Ok(piece) = &mut piece
            && variants::may_align_dynamic_shared(self.runner.task, &self.runner.tracker)
        {
            piece.kernels_affect_one_another |= self.may_vary_shared_alignment(options);
        }
        if !self.may_ignore_attribute()
            || piece
                .as_ref()
                .is_err_and(|error| self.ends_this_mode(error))
        {
            return piece;
        }
        // An assertion on a size fails if the attribute was ignored, so a failure settles nothing.
        match self.compile_respelled(options, kind) {
            Ok(Some(respelled)) => Ok(respelled),
            Ok(None) => piece,
            Err(error) => piece.and(Err(error)),
        }
    }

    fn signatures(&mut self, options: &[String], piece: &Piece) -> Result<Signatures> {
        let wanted = Wanted::IfHeavy;
        let text =
            match preprocessed::divided(self.runner, self.shape, options, &self.prelude, wanted) {
                Ok(Divided::Text(text)) => text,
                Ok(Divided::Not(_)) | Err(_) => {
                    Preprocessed::whole(self.runner, options, &self.prelude)?
                }
            };
        let program = signatures::Program {
            text: &text,
            reference: Reference::Nvrtc,
            cut: Cut::SystemFiles,
            least_cut: Cut::Nothing,
            options,
            piece,
        };
        program.signatures(self.runner)
    }

    fn compile_as_written(&mut self, options: &[String], kind: Emit) -> Result<Piece> {
        let prelude = self.prelude.with_macros(self.runner.task);
        if self.is_small() || !code::can_be_reused(self.runner.task) {
            return self.runner.compile(options, &prelude, kind);
        }
        let text = match Preprocessed::whole(self.runner, options, &self.prelude) {
            Ok(text) => text,
            Err(error) if self.ends_this_mode(&error) => return Err(error),
            Err(_) => return self.runner.compile(options, &prelude, kind),
        };
        text.compile_uncut(self.runner, options, kind, |runner, run| match run {
            Run::Compile(more) => runner.compile(&[options, more].concat(), &prelude, kind),
            Run::OnlyLog(more) => runner.only_log(&[options, more].concat(), &prelude),
        })
    }

    /// Whether preprocessing the source first would cost more than it is likely to save.
    fn is_small(&self) -> bool {
        let files = self.runner.tracker.dependencies.files();
        let bytes: usize = files.map(|file| file.text.len()).sum();
        let expressions = &self.runner.task.expressions;
        bytes < SMALL_SOURCE_BYTES && expressions.len() < code::FEWEST_KERNELS
    }

    fn compile_cut(&mut self, options: &[String], kind: Emit) -> Result<Cutting> {
        if self.runner.task.needs_whole_text() {
            return Ok(Cutting::NotCut(NoHeader::OptionsNeedWholeText));
        }
        let wanted = Wanted::IfHeavy;
        let text =
            match preprocessed::divided(self.runner, self.shape, options, &self.prelude, wanted)? {
                Divided::Text(text) => text,
                Divided::Not(reason) => return Ok(Cutting::NotCut(reason)),
            };
        for header in self.runner.tracker.users_header_texts() {
            if COLUMN_WORDS.iter().any(|word| mentions(header, word)) {
                return Ok(Cutting::NotCut(NoHeader::UsesColumns));
            }
        }
        let slice = text.slice(self.runner, Reference::Nvrtc, Cut::SystemFiles)?;
        text.compile(self.runner, &slice, options.to_vec(), kind)
            .map(Cutting::Compiled)
    }

    /// Whether any other form of the text would fail as this one did, and nvcc's mode is to be tried.
    fn ends_this_mode(&self, error: &Error) -> bool {
        let mut failures = failures(&error.log).into_iter();
        !self.runner.task.denies_host_code
            && failures.any(|failure| {
                matches!(failure.cause, Cause::MissingHeader(_) | Cause::HostCode)
                    && evidence::obstacle_of(&failure, self.runner).is_some()
            })
    }

    fn may_vary_shared_alignment(&mut self, options: &[String]) -> bool {
        let slice = Preprocessed::whole(self.runner, options, &self.prelude)
            .and_then(|text| text.slice(self.runner, Reference::Nvrtc, Cut::Everywhere));
        // The program has compiled, so a text that cannot be sliced is no fault of it.
        self.runner.tracker.take_findings();
        slice.map_or(true, |slice| slice.may_vary_shared_alignment)
    }

    fn may_ignore_attribute(&self) -> bool {
        let mut texts = self.runner.tracker.users_texts();
        texts.any(rtc_slicer::may_ignore_attribute)
    }

    /// `None` if NVRTC ignores none of the attributes.
    fn compile_respelled(&mut self, options: &[String], kind: Emit) -> Result<Option<Piece>> {
        let text = Preprocessed::whole(self.runner, options, &self.prelude)?;
        let slice = text.slice_or_cut_more(self.runner, Reference::Nvrtc, Cut::Nothing)?;
        if !slice.is_respelled {
            return Ok(None);
        }
        text.compile(self.runner, &slice, options.to_vec(), kind)
            .map(Some)
    }
}
