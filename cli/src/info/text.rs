//! The facts, for people.

use super::facts::{Facts, LibraryFacts, ToolkitFacts};

const UNKNOWN: &str = "?";

#[derive(Default)]
struct Table {
    text: String,
}

impl Table {
    /// Adds a row, unless it has no value.
    fn row(&mut self, label: &str, value: &str) {
        if !value.is_empty() {
            self.text.push_str(&format!("{label:<10} {value}\n"));
        }
    }

    fn continuation(&mut self, value: &str) {
        self.row("", value);
    }
}

pub(super) fn describe(facts: &Facts) -> String {
    let mut table = Table::default();
    table.row("rtc", facts.version);
    match &facts.toolkit {
        Some(toolkit) => add_toolkit(&mut table, toolkit),
        None => table.row("toolkit", "none"),
    }
    if let Some(carrier) = facts.carried_headers {
        table.row(
            "headers",
            &format!("carried ({carrier}), for those that the toolkit lacks"),
        );
    }
    for library in &facts.libraries {
        add_library(&mut table, library);
    }
    table.row("archs", &facts.archs.join(" "));
    add_driver_and_gpus(&mut table, facts);
    add_opencl_devices(&mut table, facts);
    add_caches(&mut table, facts);

    let mut text = table.text;
    for problem in &facts.problems {
        text.push_str(&format!("\nproblem: {problem}\n"));
    }
    text
}

fn add_toolkit(table: &mut Table, toolkit: &ToolkitFacts) {
    let version = toolkit.version.as_deref().unwrap_or(UNKNOWN);
    table.row("toolkit", &format!("CUDA {version} at {}", toolkit.root));
    table.continuation(&format!("chosen from {}", toolkit.reason));
    for attempt in &toolkit.passed_over {
        table.continuation(&format!("passed over {attempt}"));
    }
    for folder in &toolkit.include_dirs {
        table.row("headers", folder);
    }
    table.row(
        "libdevice",
        toolkit.libdevice.as_deref().unwrap_or("missing"),
    );
}

fn add_library(table: &mut Table, library: &LibraryFacts) {
    table.row(&library.name, &describe_library(library));
    if let Some(reason) = library.fallback_reason {
        table.continuation(&format!("not static: when this was built, {reason}"));
    }
}

fn describe_library(library: &LibraryFacts) -> String {
    if library.error.is_some() {
        return "missing".to_owned();
    }
    let version = library.version.as_deref().unwrap_or(UNKNOWN);
    let linkage = library.linkage.as_deref().unwrap_or(UNKNOWN);
    match &library.path {
        Some(path) => format!("{version}, {linkage}, {path}"),
        None => format!("{version}, {linkage}"),
    }
}

fn add_driver_and_gpus(table: &mut Table, facts: &Facts) {
    match &facts.driver {
        Some(version) => table.row("driver", &format!("for CUDA {version}")),
        None => table.row("driver", facts.driver_error.as_deref().unwrap_or(UNKNOWN)),
    }
    for (index, gpu) in facts.gpus.iter().enumerate() {
        table.row("GPU", &format!("{index}: {} ({})", gpu.name, gpu.arch));
    }
}

fn add_opencl_devices(table: &mut Table, facts: &Facts) {
    if facts.opencl_devices.is_empty() {
        table.row(
            "OpenCL",
            facts.opencl_error.as_deref().unwrap_or("no device"),
        );
    }
    for (index, device) in facts.opencl_devices.iter().enumerate() {
        let description = format!("{} ({} {})", device.name, device.platform, device.driver);
        table.row("OpenCL", &format!("{index}: {description}"));
    }
}

fn add_caches(table: &mut Table, facts: &Facts) {
    match &facts.cache {
        Some(disk) => table.row(
            "cache",
            &format!("{}, {}", disk.describe_folder(), disk.describe_size()),
        ),
        None => table.row("cache", "in memory only"),
    }
    if let Some(remote) = &facts.remote_cache {
        table.row("remote", &remote.describe());
    }
}
