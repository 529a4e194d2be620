//! The objects of `--message-format json`. The field names are the keys that tools read.

use std::collections::BTreeMap;
use std::path::Path;

use rtc_compiler::{Diagnostic, Output};
use serde::Serialize;

use crate::destination::kept_ptx_path;

#[derive(Serialize)]
#[serde(tag = "type", rename = "diagnostic")]
pub(super) struct DiagnosticRecord<'a> {
    input: Option<&'a str>,
    severity: String,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    code: Option<&'a str>,
    message: &'a str,
    notes: &'a [String],
    hint: Option<&'a str>,
    rendered: String,
}

impl<'a> DiagnosticRecord<'a> {
    pub(super) fn new(input: Option<&'a str>, diagnostic: &'a Diagnostic) -> Self {
        Self {
            input,
            severity: diagnostic.severity.to_string(),
            file: diagnostic.file.as_deref(),
            line: diagnostic.line,
            column: diagnostic.column,
            code: diagnostic.code.as_deref(),
            message: &diagnostic.message,
            notes: &diagnostic.notes,
            hint: diagnostic.hint.as_deref(),
            rendered: diagnostic.to_string(),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "output")]
pub(super) struct OutputRecord<'a> {
    input: &'a str,
    path: String,
    /// Where `--keep-ptx` wrote the PTX.
    ptx_path: Option<String>,
    emit: &'a str,
    archs: Vec<String>,
    size: usize,
    /// `nvrtc` or `nvcc`, for CUDA C++.
    mode: Option<String>,
    cached: bool,
    /// Why the result was not stored in the cache.
    not_cached: Option<&'a str>,
    kernels: &'a [String],
    /// Maps each instantiated expression to its symbol.
    symbols: BTreeMap<&'a str, &'a str>,
    /// Maps each evaluated expression to its value, as text, since JSON's readers round large integers.
    constants: BTreeMap<&'a str, String>,
}

impl<'a> OutputRecord<'a> {
    pub(super) fn new(input: &'a str, path: &Path, output: &'a Output) -> Self {
        Self {
            input,
            path: path.display().to_string(),
            ptx_path: kept_ptx_path(path, output).map(|path| path.display().to_string()),
            emit: output.emit().extension(),
            archs: output.archs().iter().map(ToString::to_string).collect(),
            size: output.file_contents().len(),
            mode: output.mode().map(|mode| mode.to_string()),
            cached: output.is_cached(),
            not_cached: output.not_cached(),
            kernels: output.kernels(),
            symbols: output.symbols().collect(),
            constants: constants_of(output),
        }
    }
}

pub(super) fn constants_of(output: &Output) -> BTreeMap<&str, String> {
    let mut constants = BTreeMap::new();
    if let Ok(signatures) = output.signatures() {
        for (expression, value) in &signatures.constants {
            constants.insert(expression.as_str(), value.to_string());
        }
    }
    constants
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "bindings")]
pub(super) struct BindingsRecord<'a> {
    input: &'a str,
    path: String,
    cached: bool,
    kernels: &'a [String],
}

impl<'a> BindingsRecord<'a> {
    pub(super) fn new(input: &'a str, path: &Path, output: &'a Output) -> Self {
        Self {
            input,
            path: path.display().to_string(),
            cached: output.is_cached(),
            kernels: output.kernels(),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "error")]
pub(super) struct ErrorRecord<'a> {
    /// An error has no input if it belongs to no one job, as a failure to write the depfile does.
    pub(super) input: Option<&'a str>,
    pub(super) kind: &'a str,
    pub(super) message: &'a str,
    pub(super) log: &'a str,
}
