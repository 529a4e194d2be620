//! One run of NVRTC.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

use rtc::nvrtc::{Compiled, Header, Nvrtc, Program};
use rtc_slicer::SIZE_LIMIT;

use super::CudaTask;
use super::layout::Layout;
use super::options::follows_builtins;
use super::output_file::{OutputFile, Written};
use crate::backends::options::as_strs;
use crate::formats::log::rename_files;
use crate::includes::macros::Macro;
use crate::includes::text::names::under_name;
use crate::limits;
use crate::util::scratch::Scratch;

/// The header, in NVRTC's memory, that holds the implicit names and the request's macros.
pub(super) const PRELUDE: &str = "__rtc_prelude.h";
/// An empty header, whose line in a listing shows where a precompiled header ends.
pub(super) const PCH_END: &str = "__rtc_pch_end.h";

#[derive(Clone)]
pub(super) struct Call<'a> {
    pub(super) nvrtc: &'a Nvrtc,
    pub(super) task: &'a CudaTask,
    pub(super) layout: &'a Layout,
    pub(super) scratch: &'a Scratch,
    pub(super) options: Vec<String>,
    pub(super) source: &'a str,
    /// The lines that provide implicit names.
    pub(super) additions: String,
}

pub(super) struct Response {
    pub(super) result: rtc::Result<Compiled>,
    /// It differs from the result only for a run of the preprocessor, whose result is always an error.
    pub(super) is_success: bool,
    pub(super) log: String,
    /// The text of the listing, or why there was nowhere to write one.
    pub(super) listing: io::Result<String>,
}

/// What NVRTC makes a program from.
pub(super) struct Source<'a> {
    pub(super) name: &'a str,
    pub(super) text: &'a str,
    pub(super) headers: &'a [Header<'a>],
    pub(super) expressions: &'a [String],
}

impl Call<'_> {
    pub(super) fn macros_after_builtins(&self) -> impl Iterator<Item = &Macro> {
        self.task
            .unit
            .macros
            .iter()
            .filter(|each| follows_builtins(each))
    }

    /// Compiles the source as it is.
    pub(super) fn run(&self) -> Response {
        self.run_with(
            &self.program_text(),
            &self.directives_after_builtins(),
            None,
        )
    }

    /// Only preprocesses the source, with `ending` after it, and gives the output too.
    pub(super) fn preprocess(&self, ending: &str) -> io::Result<(Response, Written)> {
        let file = OutputFile::new(self.scratch)?;
        let mut call = self.clone();
        // These are options of NVRTC's front end, which NVIDIA does not document.
        let output = format!("-Xcudafe=--output={}", file.path().display());
        call.options.extend(["-Xcudafe=-E".to_owned(), output]);
        let text = self.program_text().into_owned() + ending;
        file.capture(SIZE_LIMIT as u64, || {
            call.run_with(&text, &self.directives_after_builtins(), None)
        })
    }

    fn directives_after_builtins(&self) -> String {
        self.macros_after_builtins()
            .map(Macro::as_directive)
            .collect()
    }

    fn program_text(&self) -> Cow<'_, str> {
        let name = self.task.unit.source_name();
        if let Some(path) = &self.layout.source_copy {
            format!("#include \"{path}\"\n").into()
        } else if self.layout.program_name == name {
            self.source.into()
        } else {
            under_name(&name, self.source).into()
        }
    }

    /// Compiles `source` in its place, after the directives `macros`.
    pub(super) fn run_with(
        &self,
        source: &str,
        macros: &str,
        pch_option: Option<String>,
    ) -> Response {
        let mut options = self.options.clone();
        let mut headers = Vec::new();
        let prelude = format!("{}{macros}", self.additions);
        if !prelude.is_empty() {
            options.push(format!("--pre-include={PRELUDE}"));
            headers.push(Header::new(PRELUDE, &prelude));
        }
        options.extend_from_slice(&self.layout.options);
        for (name, header) in &self.layout.in_memory {
            headers.push(Header::new(name, &header.text));
        }
        if let Some(option) = pch_option {
            options.push(option);
            headers.push(Header::new(PCH_END, ""));
        }
        let listing_file = OutputFile::new(self.scratch);
        if let Ok(file) = &listing_file {
            // These are options of NVRTC's front end, which NVIDIA does not document.
            options.push("-Xcudafe=-H".to_owned());
            options.push(format!("-Xcudafe=--error_output={}", file.path().display()));
        }

        let program = Source {
            name: &self.layout.program_name,
            text: source,
            headers: &headers,
            expressions: &self.task.expressions,
        };
        let result = program.compile(self.nvrtc, &options);
        Response {
            is_success: result.is_ok(),
            log: log_of(&result),
            result,
            listing: listing_file.and_then(|file| file.read(limits::SOURCE_BYTES)),
        }
    }

    /// `log` with the source under the user's name for it.
    pub(super) fn in_users_terms(&self, log: &str) -> String {
        let names = HashMap::from([(
            self.layout.program_name.clone(),
            self.task.unit.source_name(),
        )]);
        rename_files(log, &names)
    }
}

impl Source<'_> {
    pub(super) fn compile(&self, nvrtc: &Nvrtc, options: &[String]) -> rtc::Result<Compiled> {
        let mut program = Program::new(nvrtc, self.text, Some(self.name), self.headers)?;
        for expression in self.expressions {
            program.add_name_expression(expression)?;
        }
        program.compile(&as_strs(options))
    }
}

pub(super) fn log_of(result: &rtc::Result<Compiled>) -> String {
    match result {
        Ok(compiled) => compiled.log().unwrap_or_default(),
        Err(error) => error.log().to_owned(),
    }
}
