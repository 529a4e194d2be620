//! What is told of each variant, as JSON or as a row of a table. The field names are the JSON's keys.

use std::path::PathBuf;

use rtc_compiler::{Error, Severity, Variant};
use serde::{Serialize, Serializer};

use crate::report::kind_name;
use crate::stdio::ERROR_LABEL;
use crate::table::{self, or_unknown};

const HEADINGS: [&str; 6] = ["registers", "shared", "local", "cached", "file", "symbol"];

#[derive(Serialize)]
#[serde(tag = "type", rename = "variant")]
pub(super) struct VariantRecord {
    position: usize,
    #[serde(serialize_with = "as_object")]
    parameters: Vec<(String, String)>,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Written(Written),
    Failed(Failed),
}

#[derive(Serialize)]
struct Written {
    symbol: String,
    path: String,
    registers: Option<u32>,
    shared_bytes: Option<u64>,
    local_bytes: Option<u64>,
    mode: Option<String>,
    cached: bool,
    not_cached: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Failed {
    /// The message, with the errors among the diagnostics.
    error: String,
    kind: String,
    #[serde(skip)]
    message: String,
    /// One line for the table.
    #[serde(skip)]
    cause: String,
}

impl Failed {
    pub(super) fn of_compile(error: &Error) -> Self {
        let mut diagnostics = error.diagnostics().iter();
        let first = diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error);
        let cause = first.map_or(error.message(), |diagnostic| &diagnostic.message);
        Self {
            error: error.to_string(),
            kind: kind_name(error.kind()),
            message: error.message().to_owned(),
            cause: cause.lines().next().unwrap_or_default().to_owned(),
        }
    }

    pub(super) fn of_write(message: String) -> Self {
        Self {
            error: message.clone(),
            kind: "io".to_owned(),
            cause: message.clone(),
            message,
        }
    }
}

impl VariantRecord {
    /// `path` is where the variant's image was written.
    pub(super) fn new(variant: &Variant, path: Result<PathBuf, Failed>) -> Self {
        let outcome = match path.and_then(|path| written(variant, path)) {
            Ok(written) => Outcome::Written(written),
            Err(failed) => Outcome::Failed(failed),
        };
        let mut parameters = Vec::new();
        for (name, value) in variant.parameters() {
            parameters.push((name.to_owned(), value.to_owned()));
        }
        Self {
            position: variant.position(),
            parameters,
            outcome,
        }
    }

    /// What a person should read besides the table.
    pub(super) fn message(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Failed(failed) => Some(format!("{ERROR_LABEL} {}", failed.message)),
            Outcome::Written(written) => {
                let reason = written.not_cached.as_ref()?;
                Some(format!("this will be compiled again next time: {reason}"))
            }
        }
    }
}

fn written(variant: &Variant, path: PathBuf) -> Result<Written, Failed> {
    let output = variant
        .output()
        .map_err(|error| Failed::of_compile(&error))?;
    // IR tells no facts, and is no less of a result for that.
    let facts = variant.facts().ok();
    Ok(Written {
        symbol: variant.symbol().unwrap_or_default().to_owned(),
        path: path.display().to_string(),
        registers: facts.and_then(|facts| facts.registers),
        shared_bytes: facts.and_then(|facts| facts.shared_bytes),
        local_bytes: facts.and_then(|facts| facts.local_bytes),
        cached: output.is_cached(),
        mode: output.mode().map(|mode| mode.to_string()),
        not_cached: output.not_cached().map(str::to_owned),
    })
}

fn as_object<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The variants in the sweep's order. A failed one has its cause in the last column.
pub(super) fn table(mut records: Vec<VariantRecord>) -> String {
    records.sort_unstable_by_key(|record| record.position);
    let mut names = Vec::new();
    for (name, _) in records.iter().flat_map(|record| &record.parameters) {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    let mut rows = vec![[names.clone(), HEADINGS.map(str::to_owned).into()].concat()];
    for record in records {
        let mut row = Vec::new();
        for name in &names {
            let own = record.parameters.iter().find(|(own, _)| own == name);
            row.push(own.map_or("-", |(_, value)| value).to_owned());
        }
        match record.outcome {
            Outcome::Written(written) => row.extend([
                or_unknown(written.registers),
                or_unknown(written.shared_bytes),
                or_unknown(written.local_bytes),
                if written.cached { "yes" } else { "no" }.to_owned(),
                written.path,
                written.symbol,
            ]),
            Outcome::Failed(failed) => {
                row.extend(vec!["-".to_owned(); HEADINGS.len() - 1]);
                row.push(format!("error: {}", failed.cause));
            }
        }
        rows.push(row);
    }
    table::render(&rows)
}
