//! `rtc bundle`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rtc_compiler::{Bundle, BundleEntry};
use serde::Serialize;

use crate::args::BundleCommand;
use crate::failure::Failure;
use crate::{folders, json, stdio, table};

const HEADINGS: [&str; 7] = [
    "name", "image", "archs", "toolkit", "size", "kernels", "macros",
];
/// A sweep's image may hold hundreds of kernels.
const SHOWN_KERNELS: usize = 3;

/// The field names here and below are the keys of `rtc bundle list --json`.
#[derive(Serialize)]
struct Listing {
    entries: Vec<EntryRecord>,
}

#[derive(Serialize)]
struct EntryRecord {
    name: String,
    emit: String,
    archs: Vec<String>,
    toolkit: Option<String>,
    size: usize,
    kernels: Vec<String>,
    settings: BTreeMap<String, String>,
}

pub(crate) fn run(command: &BundleCommand) -> Result<(), Failure> {
    match command {
        BundleCommand::List { bundle, json: true } => {
            stdio::print(&format!("{}\n", json::pretty(&listing(bundle)?)))
        }
        BundleCommand::List {
            bundle,
            json: false,
        } => {
            let mut rows = vec![HEADINGS.map(str::to_owned)];
            rows.extend(listing(bundle)?.entries.into_iter().map(row));
            stdio::print(&table::render(&rows))
        }
        BundleCommand::Merge { bundles, output } => merge(bundles, output),
    }
}

fn merge(paths: &[PathBuf], output: &Path) -> Result<(), Failure> {
    folders::check_folder_of(output).map_err(Failure::Runtime)?;
    let mut merged = Bundle::default();
    for path in paths {
        merged.merge(&Bundle::open(path)?);
    }
    merged.add_to(output)?;
    Ok(())
}

fn listing(path: &Path) -> Result<Listing, Failure> {
    let entries = Bundle::open(path)?.entries().map(record).collect();
    Ok(Listing { entries })
}

fn record(entry: BundleEntry) -> EntryRecord {
    let output = entry.output();
    let mut settings = BTreeMap::new();
    for (name, value) in entry.settings() {
        settings.insert(name.to_owned(), value.to_owned());
    }
    EntryRecord {
        name: entry.name().to_owned(),
        emit: output.emit().to_string(),
        archs: output.archs().iter().map(ToString::to_string).collect(),
        toolkit: entry.toolkit().map(|release| release.to_string()),
        size: output.file_contents().len(),
        kernels: output.kernels().to_vec(),
        settings,
    }
}

fn row(entry: EntryRecord) -> [String; HEADINGS.len()] {
    let kernels = if entry.kernels.len() > SHOWN_KERNELS {
        format!("{} kernels", entry.kernels.len())
    } else {
        entry.kernels.join(", ")
    };
    let mut macros = Vec::new();
    for (name, value) in entry.settings {
        if name.starts_with("macro ") {
            macros.push(value);
        }
    }
    [
        entry.name,
        entry.emit,
        entry.archs.join(","),
        table::or_unknown(entry.toolkit),
        entry.size.to_string(),
        kernels,
        macros.join(" "),
    ]
}
