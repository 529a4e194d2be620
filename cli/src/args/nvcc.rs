//! nvcc's flags on the command line, where they belong after `--`.

use std::ffi::OsString;

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};

use super::Args;

const TAKE_RAW_OPTIONS: [&str; 4] = ["compile", "bindings", "link", "sweep"];
/// clap would take each of these flags for `-o` or `-j`, with the rest of the name as its value.
const LIKE_OUR_OWN: &str = "optix-ir opt-info optf odir objtemp jtd jobserver";
const NAME_ARCHS: &str = "arch gpu-architecture code gpu-code gencode generate-code";
const NAME_A_KIND: &str = "ptx cubin fatbin ltoir optix-ir tilebc";
/// The word after one of these is another tool's option, such as ptxas's own `-arch`.
const FOR_OTHER_TOOLS: &str = "Xptxas ptxas-options Xcompiler compiler-options";

/// Parses the command line. clap would read `-arch=sm_80` as a row of letters, and advise `-- -a`.
pub(crate) fn parse(words: &[OsString]) -> Result<Args, clap::Error> {
    let mut own = Vec::new();
    for word in words.iter().skip(1).take_while(|word| *word != "--") {
        own.push(word.to_string_lossy().into_owned());
    }
    let parsed = Args::try_parse_from(words);
    let Some(subcommand) = own.first() else {
        return parsed;
    };
    if !TAKE_RAW_OPTIONS.contains(&subcommand.as_str()) {
        return parsed;
    }
    if let Some(flag) = own.iter().find(|word| is_flag_among(word, LIKE_OUR_OWN)) {
        let error = clap::Error::new(ErrorKind::UnknownArgument).with_cmd(&Args::command());
        return Err(with_advice(error, subcommand, flag));
    }
    if let Err(error) = &parsed
        && error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(start)) = error.get(ContextKind::InvalidArg)
        && let Some(flag) = own.iter().find(|word| is_reported_as(word, start))
    {
        return parsed.map_err(|error| with_advice(error, subcommand, flag));
    }
    parsed
}

pub(super) fn names_archs(raw: &[String]) -> bool {
    has_flag(raw, NAME_ARCHS)
}

pub(super) fn names_a_kind(raw: &[String]) -> bool {
    has_flag(raw, NAME_A_KIND)
}

/// clap reports a long option without its value, and a short one by its first letter.
fn is_reported_as(word: &str, reported: &str) -> bool {
    match word.strip_prefix(reported) {
        Some(rest) if reported.starts_with("--") => rest.is_empty() || rest.starts_with('='),
        Some(_) => reported.starts_with('-'),
        None => false,
    }
}

fn with_advice(mut error: clap::Error, subcommand: &str, flag: &str) -> clap::Error {
    let advice = StyledStr::from(format!(
        "nvcc's flags go last, after `--`: rtc {subcommand} FILE [OPTIONS] -- {flag} ..."
    ));
    error.insert(ContextKind::InvalidArg, ContextValue::String(flag.into()));
    error.insert(
        ContextKind::Suggested,
        ContextValue::StyledStrs(vec![advice]),
    );
    error
}

fn has_flag(raw: &[String], names: &str) -> bool {
    let mut words = raw.iter().map(|word| word.trim());
    while let Some(word) = words.next() {
        if is_flag_among(word, names) {
            return true;
        }
        if is_flag_among(word, FOR_OTHER_TOOLS) && !word.contains(['=', ' ']) {
            words.next();
        }
    }
    false
}

fn is_flag_among(word: &str, names: &str) -> bool {
    let name = word.trim_start_matches('-').split(['=', ' ']).next();
    word.starts_with('-') && names.split(' ').any(|listed| Some(listed) == name)
}
