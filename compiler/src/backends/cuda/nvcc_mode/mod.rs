//! nvcc's mode, which gives the program that nvcc gives with GCC, or an error.
//!
//! NVRTC [preprocesses](super::preprocessed) the file behind what nvcc would include and define. The
//! [slicer](rtc_slicer) sets any host code aside and respells what NVRTC would misread, and NVRTC compiles
//! that with all unmarked code taken for device code.

mod attempts;
mod failure;
mod gnu_preprocessor;
mod launches;

use std::collections::BTreeSet;

use rtc_image::Symbols;
use rtc_slicer::{Cut, Reference, Summary};

pub(super) use self::attempts::NARROWING_IS_A_WARNING;
use self::attempts::compile_text;
use self::launches::Launches;
use super::evidence::{NVRTC_MACRO, Obstacle};
use super::preprocessed::{self, Divided, Prelude, Preprocessed, Wanted, place_of};
use super::runner::Runner;
use super::{options, signatures};
use crate::backends::options::has_named;
use crate::backends::pieces::{Piece, assemble};
use crate::backends::{HeaderUse, NoHeader};
use crate::includes::header_set::HeaderSet;
use crate::includes::host_headers;
use crate::includes::macros::Macro;
use crate::includes::roots::RootKind;
use crate::includes::scan::shape::Shape;
use crate::includes::scan::words::{mentions, remove_mentioned};
use crate::includes::tracker::Tracker;
use crate::model::artifact::Artifact;
use crate::model::finding::{Finding, LaunchMiss, Place};
use crate::{Arch, Emit, Error, ErrorKind, Result};

/// "Declared but never referenced" and "set but never used" are wrong once the host code is gone.
const NO_UNUSED_WARNINGS: &str = "-diag-suppress=177,550";
/// A program's macro replaces the prelude's, and libcu++ defines some of those again.
const NO_REDEFINITION_WARNINGS: &str = "-diag-suppress=47";
/// nvcc lets a name have a `$`. This is an option of NVRTC's front end, which NVIDIA does not document.
const DOLLARS_IN_NAMES: &str = "-Xcudafe=--dollar";

const REFERENCE: Reference = if cfg!(windows) {
    Reference::NvccOnWindows
} else {
    Reference::Nvcc
};

struct NvccMode<'r, 'a> {
    runner: &'r mut Runner<'a>,
    shape: &'r Shape,
    has_host_code: bool,
    /// It is `None` until the text has been sliced.
    summary: Option<Summary>,
    /// The launches that gave nothing.
    misses: Vec<Finding>,
    has_found_instantiation: bool,
}

/// `obstacle` is what is known to keep NVRTC's mode from compiling the file.
pub(super) fn compile(
    runner: &mut Runner<'_>,
    shape: &Shape,
    obstacle: Obstacle,
) -> Result<Artifact> {
    runner.tracker.start_again_with(HeaderSet::Supplied)?;
    let task = runner.task;
    let libraries = &runner.job.libraries;
    let mut mode = NvccMode {
        runner,
        shape,
        has_host_code: obstacle == Obstacle::HostCode,
        summary: None,
        misses: Vec::new(),
        has_found_instantiation: false,
    };
    let result = assemble(&task.target, libraries, |arch, kind| mode.piece(arch, kind));
    mode.finish(result)
}

/// Code for NVRTC, such as CUTLASS, may declare `FP_NAN` and its kin, which must then not be macros.
#[derive(Clone, Copy, PartialEq)]
enum FpMacros {
    Defined,
    Withheld,
}

impl FpMacros {
    fn for_texts<'a>(mut texts: impl Iterator<Item = &'a str>) -> Self {
        if texts.any(|text| mentions(text, "FP_NAN") && mentions(text, NVRTC_MACRO)) {
            Self::Withheld
        } else {
            Self::Defined
        }
    }
}

impl NvccMode<'_, '_> {
    fn piece(&mut self, arch: Arch, kind: Emit) -> Result<Piece> {
        let mut options = self.options_for(arch, kind);
        let mut text = self.preprocess(&options)?;
        let host_include = first_host_include(&self.runner.tracker);
        self.has_host_code |= host_include.is_some();
        let cut = if self.has_host_code {
            Cut::Everywhere
        } else {
            Cut::EverywhereIfHostCode
        };
        let mut slice = text.slice_or_cut_more(self.runner, REFERENCE, cut)?;
        let host_code = slice.summary.first_host_code.clone().map(place_of);
        self.has_host_code |= host_code.is_some();
        if self.runner.task.denies_host_code
            && let Some(place) = host_code.or(host_include)
        {
            self.runner
                .tracker
                .add_finding(Finding::HostCodeIsDenied { place });
            return Err(Error::new(ErrorKind::Compile, "it has host code"));
        }
        gnu_preprocessor::check_packings(&slice.summary, &mut self.runner.tracker)?;
        let should_search = self.has_host_code
            && slice.summary.uses_kernel_template
            && self.runner.task.expressions.is_empty();
        self.summary = Some(std::mem::take(&mut slice.summary));

        if self.has_host_code {
            options.push(NO_UNUSED_WARNINGS.to_owned());
        }
        let piece = if should_search {
            self.compile_with_launches(&mut text, &mut options, kind)?
        } else {
            compile_text(self.runner, &text, &slice, &mut options, kind)?
        };
        // Relocatable code may leave a symbol undefined, but not that of a host function.
        let undefined = Symbols::of(&piece.image).unwrap_or_default().undefined;
        let summary = self.summary.get_or_insert_default();
        failure::check_calls(&undefined, summary, &mut self.runner.tracker)?;
        if self.runner.task.wants_signatures {
            let program = signatures::Program {
                text: &text,
                reference: REFERENCE,
                cut: Cut::Everywhere,
                least_cut: cut,
                options: &options,
                piece: &piece,
            };
            self.runner.signatures = Some(program.signatures(self.runner));
        }
        Ok(piece)
    }

    /// An expression causes at most two repeats: one to add a cast, and one to give it up.
    fn compile_with_launches(
        &mut self,
        text: &mut Preprocessed,
        options: &mut Vec<String>,
        kind: Emit,
    ) -> Result<Piece> {
        let mut launches = Launches::search(self.runner, text, REFERENCE, options)?;
        let first_options = options.clone();
        let result = loop {
            text.instantiate(launches.expressions());
            let mut slice = text.slice(self.runner, REFERENCE, Cut::Everywhere)?;
            self.summary = Some(std::mem::take(&mut slice.summary));
            options.clone_from(&first_options);
            match compile_text(self.runner, text, &slice, options, kind) {
                Err(error) if launches.mend_unread(&error) => {}
                result => break result,
            }
        };
        self.has_found_instantiation = !launches.expressions().is_empty();
        self.misses = launches.misses;
        result
    }

    fn options_for(&mut self, arch: Arch, kind: Emit) -> Vec<String> {
        let mut options = self.runner.options_for(arch, kind);
        if !self.runner.task.has_default_device() {
            options.push("-default-device".to_owned());
        }
        if cfg!(unix) && !has_named(&options, "device-int128") {
            options.push("-device-int128".to_owned());
        }
        options.push(NO_REDEFINITION_WARNINGS.to_owned());
        options.push(DOLLARS_IN_NAMES.to_owned());
        options
    }

    fn prelude(&self, fp_macros: FpMacros) -> Prelude {
        let task = self.runner.task;
        let mut prelude = options::arch_list_directives(&task.archs);
        if task.has_strict_dialect {
            prelude += "#define _RTC_STRICT_DIALECT\n";
        }
        if fp_macros == FpMacros::Withheld {
            prelude += "#define _RTC_WITHHOLD_FP_MACROS\n";
        }
        prelude += host_headers::PRELUDE;
        // The request's `-U` came before the prelude, so it has to be repeated.
        for each in &task.unit.macros {
            if matches!(each, Macro::Undefined(_)) && host_headers::is_predefined(each.name()) {
                prelude += &each.as_directive();
            }
        }
        Prelude(prelude)
    }

    /// Only the files that were opened may decide how this is done, since the manifest has no others. So the
    /// first run goes by a guess, and shows whether another is needed.
    fn preprocess(&mut self, options: &[String]) -> Result<Preprocessed> {
        let scanned = self.runner.tracker.dependencies.files();
        let guess = FpMacros::for_texts(scanned.map(|file| &*file.text));
        let result = self.preprocess_behind(&self.prelude(guess), options);
        let fp_macros = FpMacros::for_texts(self.runner.tracker.users_texts());
        if gnu_preprocessor::is_needed(&self.runner.tracker) {
            self.runner.header_use = HeaderUse::None(NoHeader::NeedsGnuPreprocessor);
            let options = [options, &[gnu_preprocessor::OPTION.to_owned()]].concat();
            let prelude = Prelude(
                gnu_preprocessor::preamble(&self.runner.tracker) + &self.prelude(fp_macros).0,
            );
            Preprocessed::whole(self.runner, &options, &prelude)
        } else if fp_macros != guess {
            self.preprocess_behind(&self.prelude(fp_macros), options)
        } else {
            result
        }
    }

    fn preprocess_behind(&mut self, prelude: &Prelude, options: &[String]) -> Result<Preprocessed> {
        match preprocessed::divided(self.runner, self.shape, options, prelude, Wanted::Always)? {
            Divided::Text(text) => Ok(text),
            Divided::Not(reason) => {
                self.runner.header_use = HeaderUse::None(reason);
                Preprocessed::whole(self.runner, options, prelude)
            }
        }
    }

    /// Notes that host code was set aside, and says of a failure what the user can do about it.
    fn finish(self, result: Result<Artifact>) -> Result<Artifact> {
        let task = self.runner.task;
        let tracker = &mut self.runner.tracker;
        let summary = match self.summary {
            Some(summary) if self.has_host_code => summary,
            _ => return result.map_err(|error| failure::blame_thrust(error, tracker)),
        };
        let is_empty = !summary.has_kernel
            && !self.has_found_instantiation
            && task.expressions.is_empty()
            && !task.target.relocatable
            && !task.may_lack_kernels;
        // A header's templates may be meant for other files, but the source's own can only be meant for this one.
        let source = task.unit.source_name();
        let has_own_template = summary
            .kernel_templates
            .values()
            .any(|file| *file == source);
        let lacks_kernels = is_empty && (has_own_template || !self.misses.is_empty());
        // What the slicer did not understand may be a kernel with a mistake, which the errors name.
        if lacks_kernels && (result.is_ok() || !summary.has_unparsed_declarations) {
            return Err(failure::no_kernel(summary, self.misses, tracker));
        }
        let artifact = result.map_err(|error| failure::explain(error, &summary, tracker))?;

        let mut templates =
            BTreeSet::from_iter(summary.variable_templates.iter().map(String::as_str));
        if task.expressions.is_empty() {
            for miss in self.misses {
                tracker.add_finding(miss);
            }
            for launch in summary.library_launches {
                tracker.add_finding(launches::miss(launch, LaunchMiss::Library));
            }
        } else {
            templates.extend(summary.kernel_templates.keys().map(String::as_str));
        }
        for expression in &task.expressions {
            remove_mentioned(&mut templates, expression);
        }
        let templates = templates.into_iter().map(str::to_owned).collect();
        tracker.add_finding(Finding::HostCodeWasSetAside { templates });
        Ok(artifact)
    }
}

/// The first include in the user's files that led to the stand-in for a host's header.
fn first_host_include(tracker: &Tracker<'_>) -> Option<Place> {
    let roots = &tracker.dependencies.unit.roots;
    let was_opened = |name: &str| {
        let mut opened = tracker.opened_headers();
        opened.any(|file| roots[file.root].kind == RootKind::Supplied && file.path == name)
    };
    for file in tracker.users_files() {
        for include in &file.scan.includes {
            let name = &include.header.name;
            if host_headers::is_only_for_host_code(name) && was_opened(name) {
                return Some(file.place_at(include.span.start));
            }
        }
    }
    None
}
