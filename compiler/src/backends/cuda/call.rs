//! One run of NVRTC.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

use rtc::nvrtc::{Compiled, Header, Nvrtc, Program};
use rtc_slicer::SIZE_LIMIT;

use super::CudaTask;
use super::layout::Layout;
use super::output_file::{OutputFile, Written};
use crate::backends::options::as_strs;
use crate::formats::log::{rename_files, with_carets_by_bytes};
use crate::includes::text::names::under_name;
use crate::includes::unit::Unit;
use crate::util::scratch::{Scratch, TEMP_DIR_VARIABLE};
use crate::{Error, ErrorKind, Result, limits};

/// The header, in NVRTC's memory, that holds what goes before the source.
pub(super) const PRELUDE: &str = "__rtc_prelude.h";

#[derive(Clone)]
pub(super) struct Call<'a> {
    pub(super) nvrtc: &'a Nvrtc,
    pub(super) task: &'a CudaTask,
    pub(super) layout: &'a Layout,
    pub(super) scratch: &'a Scratch,
    pub(super) options: Vec<String>,
    pub(super) prelude: &'a str,
    pub(super) source: &'a str,
}

pub(super) struct Response {
    pub(super) result: rtc::Result<Compiled>,
    /// It differs from the result only for a run of the preprocessor, whose result is always an error.
    pub(super) is_success: bool,
    pub(super) log: String,
    /// The text of the listing, or why there was nowhere to write one.
    pub(super) listing: io::Result<String>,
}

/// What a run of the preprocessor writes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Printed {
    Text,
    /// The definitions of the macros that stand at the end.
    Macros,
}

/// What NVRTC makes a program from.
pub(super) struct Source<'a> {
    pub(super) name: &'a str,
    pub(super) text: &'a str,
    pub(super) headers: &'a [Header<'a>],
    pub(super) expressions: &'a [String],
}

impl Call<'_> {
    /// Compiles the source as it is.
    pub(super) fn run(&self) -> Response {
        self.run_with(&self.program_text(), self.options.clone())
    }

    /// Only preprocesses the source, with `ending` after it, and gives the output too.
    pub(super) fn preprocess(&self, ending: &str, printed: Printed) -> Result<(Response, Written)> {
        let text = self.program_text().into_owned() + ending;
        only_preprocess(self.scratch, &self.options, printed, |options| {
            self.run_with(&text, options)
        })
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

    fn run_with(&self, source: &str, mut options: Vec<String>) -> Response {
        let mut headers = Vec::new();
        if !self.prelude.is_empty() {
            options.push(format!("--pre-include={PRELUDE}"));
            headers.push(Header::new(PRELUDE, self.prelude));
        }
        options.extend_from_slice(&self.layout.options);
        for (name, header) in &self.layout.in_memory {
            headers.push(Header::new(name, &header.text));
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
    with_carets_by_bytes(match result {
        Ok(compiled) => compiled.log().unwrap_or_default(),
        Err(error) => error.log().to_owned(),
    })
}

/// Has `run` call NVRTC with `options` and those that make it only preprocess.
pub(super) fn only_preprocess<T>(
    scratch: &Scratch,
    options: &[String],
    printed: Printed,
    run: impl FnOnce(Vec<String>) -> T,
) -> Result<(T, Written)> {
    let file = OutputFile::new(scratch).map_err(cannot_capture)?;
    // These are options of NVRTC's front end, which NVIDIA does not document.
    let mut options = options.to_vec();
    options.push("-Xcudafe=-E".to_owned());
    options.push(format!("-Xcudafe=--output={}", file.path().display()));
    match printed {
        // Together with a listing, the preprocessor gives no warnings unless it gives remarks too. The one
        // about an undefined macro in a condition would fill the log.
        Printed::Text => {
            options.extend(["-Xcudafe=--remarks", "-diag-suppress=193"].map(String::from))
        }
        Printed::Macros => options.push("-Xcudafe=--list_macros".to_owned()),
    }
    file.capture(SIZE_LIMIT as u64, || run(options))
        .map_err(cannot_capture)
}

fn cannot_capture(cause: io::Error) -> Error {
    let message = format!(
        "preprocessing takes a temporary file: {cause}. Set {TEMP_DIR_VARIABLE} to a folder that \
         can be written."
    );
    Error::new(ErrorKind::Io, message)
}

/// `log` with the program under the user's name for the source.
pub(super) fn in_users_terms(log: &str, program_name: &str, unit: &Unit) -> String {
    let names = HashMap::from([(program_name.to_owned(), unit.source_name())]);
    rename_files(log, &names)
}
