//! Telling how a request differs from the nearest entry.

use std::collections::BTreeSet;

use super::Bundle;
use super::entry::{Entry, newer_settings_of};
use super::files::FileMismatch;
use super::look_up::Search;
use crate::backends::identity::Settings;
use crate::model::target::PortableTarget;

/// A sweep's program may have hundreds of expressions.
const SHOWN_EXPRESSIONS: usize = 4;

struct Differences {
    in_request: Vec<String>,
    in_files: Option<FileMismatch>,
}

impl Search<'_> {
    /// Why no bundle answers the request, as a sentence or a list.
    pub(crate) fn explain_miss(&mut self) -> String {
        let name = &self.request.name;
        let mut all = Vec::new();
        for bundle in self.bundles {
            for entry in bundle.0.entries_like(self.request, &self.expressions) {
                all.push(Differences {
                    in_request: self.differences_in_request(entry),
                    in_files: self.difference_in_files(bundle, entry),
                });
            }
        }
        let distance = |each: &Differences| (each.in_request.len(), each.in_files.is_some());
        let Some(nearest) = all.into_iter().min_by_key(distance) else {
            return format!("No bundle has an entry for {name}.");
        };
        let mut lines = nearest.in_request;
        lines.extend(nearest.in_files.map(|mismatch| mismatch.to_string()));
        if lines.is_empty() {
            return format!(
                "The bundle has {name} from several folders, whose headers differ and are not here."
            );
        }
        format!(
            "It differs from the nearest entry in a bundle:\n  {}",
            lines.join("\n  ")
        )
    }

    fn difference_in_files(&mut self, bundle: &Bundle, entry: &Entry) -> Option<FileMismatch> {
        if entry.folders.len() != self.request.folders.len() {
            return None;
        }
        self.local_files
            .compare(entry, &bundle.0.latest_files)
            .err()
    }

    fn differences_in_request(&self, entry: &Entry) -> Vec<String> {
        let mut differences = differences_in(&self.request.settings, &entry.settings);
        if self.target_fit(entry).is_none() {
            let mut recorded = shown_target(&entry.target);
            if entry.fell_back {
                recorded += " as older PTX";
            }
            differences.push(difference("target", &shown_target(&self.target), &recorded));
            if let Some(gpus) = &self.gpus
                && let Some(toolkit) = entry.toolkit()
                && gpus.are_covered_by(entry)
                && !gpus.driver_loads(entry)
            {
                differences.push(format!(
                    "driver: CUDA {} here, which cannot load the bundle's code from CUDA {toolkit}",
                    gpus.driver
                ));
            }
        }
        if let Some(recorded) = &entry.newer_settings {
            let settings = newer_settings_of(self.request, &entry.target);
            differences.extend(differences_in(&settings, recorded));
        }
        if self.expressions != entry.expressions {
            let here = shown_expressions(&self.expressions);
            let recorded = shown_expressions(&entry.expressions);
            differences.push(difference("instantiations", &here, &recorded));
        }
        differences
    }
}

fn differences_in(settings: &Settings, of_entry: &Settings) -> Vec<String> {
    let mut differences = Vec::new();
    let names: BTreeSet<_> = settings.keys().chain(of_entry.keys()).collect();
    for name in names {
        let here = settings.get(name);
        let recorded = of_entry.get(name);
        if here != recorded {
            differences.push(difference(name, &shown_value(here), &shown_value(recorded)));
        }
    }
    differences
}

fn difference(name: &str, here: &str, recorded: &str) -> String {
    format!("{name}: {here} here, but {recorded} in the bundle")
}

fn shown_value(value: Option<&String>) -> String {
    match value {
        Some(value) if !value.is_empty() => value.replace('\n', " "),
        _ => "unset".to_owned(),
    }
}

fn shown_target(target: &PortableTarget) -> String {
    format!("{} for {}", target.emit, target.archs.join(", "))
}

fn shown_expressions(expressions: &BTreeSet<String>) -> String {
    let shown: Vec<_> = expressions
        .iter()
        .take(SHOWN_EXPRESSIONS)
        .cloned()
        .collect();
    match expressions.len() - shown.len() {
        _ if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        hidden => format!("{} and {hidden} more", shown.join(", ")),
    }
}
