//! NVRTC's errors as typed causes. Nothing else in this back end goes by their wording.

use rtc_image::demangle_all;

use crate::Diagnostic;
use crate::formats::listing::BUILT_IN_HEADER;
use crate::formats::log::{diagnostics, instantiations, missing_header};
use crate::model::finding::Place;

/// NVRTC gives a preprocessor's warnings only if there is an error too, so each run ends with one,
/// under this name for its file.
pub(super) const LAST_ERROR: &str = "__rtc_last_error";

/// A part of the line with which NVRTC counts the errors.
pub(super) const SUMMARY: &str = " detected in the compilation of ";

/// Parts of the errors about what only nvcc takes in device code.
const DIALECT_MESSAGES: [&str; 5] = [
    "a parameter is not allowed",
    "static and nonstatic member functions with same parameter types",
    "annotation on lambda",
    "\"register\" storage class",
    "--device-int128",
];

/// How the errors start that a form gives which NVRTC cannot parse.
const SYNTAX_MESSAGES: [&str; 2] = ["expected ", "explicit lambda template parameters"];

/// Inside `namespace std { }`, NVRTC does not name a missing template or base class.
const MISSING_TEMPLATE_MESSAGES: [&str; 2] = [
    "not a class or struct name",
    "a template argument list is not allowed in a declaration of a primary template",
];

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) cause: Cause,
    pub(super) place: Option<Place>,
    /// Whether it arose in an expression to instantiate, or in a template's instantiation.
    pub(super) is_in_instantiation: bool,
    pub(super) is_about_thrust: bool,
    /// The lines whose code may be what NVRTC cannot take, the innermost first.
    pub(super) suspects: Vec<Place>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Cause {
    MissingHeader(String),
    /// A function or a variable is not marked for the device.
    HostCode,
    /// A launch or a `main` was taken for device code.
    Launcher,
    /// A keyword, an annotation or a type that only nvcc takes.
    Dialect,
    /// A device variable's value is not known until the program runs.
    DynamicInitialiser,
    /// A conversion in braces loses precision.
    Narrowing,
    /// `__float128` needs an option.
    Float128,
    CapturedBinding,
    Syntax,
    IncompleteType,
    NotConstant,
    UnknownName(String),
    UnknownNameInStd,
    /// A template or a base class is missing, and the message does not say which.
    MissingTemplate,
    /// No overload of the function with this name fits, or several do.
    NoSingleOverload(String),
    /// The text from the start of the function's signature.
    UndefinedFunction(String),
    /// The text of an expression to instantiate that gives no constant address, as that of a managed variable does not.
    UnreadExpression(String),
    /// It says nothing of the program: NVRTC's own header has errors under GCC's preprocessor, and
    /// the [`LAST_ERROR`] is made on purpose.
    Incidental,
    Other,
}

/// One for each error in `log`.
pub(super) fn failures(log: &str) -> Vec<Failure> {
    let mut failures = Vec::new();
    for error in diagnostics(log, &[]) {
        if !error.is_error() {
            continue;
        }
        let cause = cause_of(&error);
        let suspects = suspects_of(&error);
        let file = error.file.unwrap_or_default();
        let names_thrust = file.contains("thrust/") || error.message.contains("\"thrust");
        failures.push(Failure {
            is_in_instantiation: error.notes.iter().any(|note| note.contains("instantiat")),
            is_about_thrust: names_thrust && !matches!(cause, Cause::MissingHeader(_)),
            suspects,
            place: error.line.map(|line| Place { file, line }),
            cause,
        });
    }
    failures
}

/// The stand-in for a host type fails in its own header, so the suspects are what instantiates it. Any
/// other assertion or instantiation that fails is one that device code asks for.
fn suspects_of(error: &Diagnostic) -> Vec<Place> {
    let (Some(own_file), Some(line)) = (&error.file, error.line) else {
        return Vec::new();
    };
    let mut suspects = Vec::new();
    if error.message.contains("of the host type") {
        for place in instantiations(error) {
            suspects.push(Place {
                file: place.file.unwrap_or(own_file).to_owned(),
                line: place.line,
            });
        }
    } else if !error.message.starts_with("static assertion failed")
        && instantiations(error).is_empty()
    {
        let file = own_file.clone();
        suspects.push(Place { file, line });
    }
    suspects
}

fn cause_of(error: &Diagnostic) -> Cause {
    let message = demangle_all(&error.message);
    let is_incidental = match &error.file {
        Some(file) => file == BUILT_IN_HEADER || file == LAST_ERROR,
        None => message.starts_with("invalid redeclaration of type name"),
    };
    if is_incidental {
        Cause::Incidental
    } else if let Some(header) = missing_header(&message) {
        Cause::MissingHeader(header.to_owned())
    } else if message.contains("not allowed in JIT mode") {
        Cause::HostCode
    } else if message.contains("kernel launch") || message.contains("function main ") {
        Cause::Launcher
    } else if DIALECT_MESSAGES.iter().any(|part| message.contains(part)) {
        Cause::Dialect
    } else if message.starts_with("invalid narrowing conversion") {
        Cause::Narrowing
    } else if message.contains("--device-float128\" flag") {
        Cause::Float128
    } else if message == "structured binding cannot be captured" {
        Cause::CapturedBinding
    } else if SYNTAX_MESSAGES
        .iter()
        .any(|start| message.starts_with(start))
    {
        Cause::Syntax
    } else if message.starts_with("incomplete type") {
        Cause::IncompleteType
    } else if message == "expression must have a constant value" {
        Cause::NotConstant
    } else if message.starts_with("dynamic initialization is not supported") {
        Cause::DynamicInitialiser
    } else if MISSING_TEMPLATE_MESSAGES.contains(&message.as_str()) {
        Cause::MissingTemplate
    } else if let Some((_, rest)) = message.split_once("Unresolved extern function '") {
        Cause::UndefinedFunction(rest.to_owned())
    } else if let Some((_, text)) = message.split_once("Input name expression was: \"") {
        Cause::UnreadExpression(text.strip_suffix('"').unwrap_or(text).to_owned())
    } else if let Some(signature) = message.strip_suffix("was referenced but not defined") {
        Cause::UndefinedFunction(signature.to_owned())
    } else {
        cause_about_name(&message)
    }
}

fn cause_about_name(message: &str) -> Cause {
    match message.split('"').collect::<Vec<_>>()[..] {
        [
            "more than one instance of overloaded function "
            | "no instance of overloaded function "
            | "no instance of function template ",
            name,
            ..,
        ] => {
            let unqualified = name.rsplit("::").next().unwrap_or(name);
            Cause::NoSingleOverload(unqualified.to_owned())
        }
        ["namespace ", "std", " has no member ", ..] => Cause::UnknownNameInStd,
        ["the global scope has no ", name, ..] | ["identifier ", name, " is undefined", ..] => {
            Cause::UnknownName(name.to_owned())
        }
        _ => match message.strip_suffix(" is not a template") {
            Some(name) => Cause::UnknownName(name.to_owned()),
            None => Cause::Other,
        },
    }
}

/// `log` without its [incidental](Cause::Incidental) errors, its remarks and the count of errors.
pub(super) fn without_incidental(log: &str) -> String {
    let mut kept = String::new();
    let mut is_dropping = false;
    for line in log.split_inclusive('\n') {
        if !line.starts_with([' ', '\n']) {
            let mut failures = failures(line).into_iter();
            is_dropping = failures.any(|failure| failure.cause == Cause::Incidental)
                || line.contains("): remark")
                || line.contains(SUMMARY);
        }
        if !is_dropping {
            kept += line;
        }
    }
    kept
}

/// Whether every error in `log` is incidental. This goes by NVRTC's count, since a file's name may look like an error.
pub(super) fn has_only_incidental(log: &str) -> bool {
    let mut lines = log.lines().rev();
    let Some(summary) = lines.find(|line| line.contains(SUMMARY)) else {
        return false;
    };
    let failures = failures(log);
    let incidental = failures
        .iter()
        .filter(|each| each.cause == Cause::Incidental);
    summary.starts_with(&format!("{} error", incidental.count()))
}

/// The `log` of a compile that succeeded, without the front end's messages, which have a line and a number.
pub(super) fn without_front_ends_messages(log: &str) -> String {
    let mut kept = String::new();
    let mut is_dropping = false;
    for line in log.split_inclusive('\n') {
        if !line.starts_with([' ', '\n']) {
            let is_front_ends = |each: &Diagnostic| each.line.is_some() && each.code.is_some();
            // CUDA 11 goes on with `(3): here`, and a remark says how to suppress the warnings.
            is_dropping = line.starts_with('(')
                || line.starts_with("Remark: ")
                || diagnostics(line, &[]).iter().any(is_front_ends);
        }
        if !is_dropping {
            kept += line;
        }
    }
    kept
}
