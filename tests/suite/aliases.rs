//! Every C function can be found by its name in `rtc`'s docs, and in the manual's table.

use std::collections::BTreeMap;
use std::fs;

use crate::support::*;

/// Each C name, and the Rust item that carries it as an alias.
fn aliases() -> BTreeMap<String, String> {
    let mut aliases = BTreeMap::new();
    for file in files_under(&repository("rtc/src"), ".rs") {
        let module = file
            .parent()
            .unwrap()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let (mut owner, mut pending) = (String::new(), Vec::new());
        for line in fs::read_to_string(&file).unwrap().lines().map(str::trim) {
            let word_after = |start: &str| {
                line.split_once(start)?
                    .1
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            };
            if line.starts_with("impl ") {
                owner = line
                    .trim_end_matches(" {")
                    .rsplit(' ')
                    .next()
                    .unwrap()
                    .to_owned();
            } else if line.starts_with("#[doc(alias") {
                pending.extend(line.split('"').skip(1).step_by(2).map(str::to_owned));
            } else if let Some(name) = word_after("fn ")
                .or(word_after("pub struct "))
                .filter(|_| !line.starts_with("//"))
            {
                let item = match name {
                    "drop" => format!("dropping `{module}::{owner}`"),
                    _ if line.contains("struct") => format!("dropping `{module}::{name}`"),
                    _ => format!("`{module}::{owner}::{name}`"),
                };
                aliases.extend(pending.drain(..).map(|alias| (alias, item.clone())));
            }
        }
    }
    aliases
}

/// The C names of the functions in bindgen's output, or in a function list.
pub fn functions_in(code: &str, keyword: &str) -> Vec<String> {
    let name = |tail: &str| {
        let symbol = tail
            .split(['(', '['])
            .next()
            .unwrap()
            .trim_end_matches("_v2");
        symbol
            .trim_start_matches('_')
            .trim_end_matches(|c: char| c == '_' || c.is_ascii_digit())
            .to_owned()
    };
    code.split(keyword).skip(1).map(name).collect()
}

pub fn assert_all_have_aliases(functions: &[String]) {
    let aliases = aliases();
    let missing: Vec<_> = functions
        .iter()
        .filter(|function| !aliases.contains_key(*function))
        .collect();
    assert!(missing.is_empty(), "no doc(alias) in rtc names {missing:?}");
}

#[test]
fn every_function_of_the_newest_headers_has_an_alias() {
    let files = ["nvrtc-sys", "nvvm-sys", "cuda-link-sys"]
        .map(|name| files_under(&repository(name).join("bindings"), "_functions.rs"));
    assert_eq!(files.concat().len(), 5);
    for file in files.concat() {
        let functions = functions_in(&fs::read_to_string(file).unwrap(), "pub fn ");
        assert!(functions.len() > 10);
        assert_all_have_aliases(&functions);
    }
    let opencl = fs::read_to_string(repository("rtc/src/opencl/functions.rs")).unwrap();
    let opencl: Vec<_> = functions_in(&opencl, "    fn cl")
        .iter()
        .map(|name| format!("cl{name}"))
        .collect();
    assert!(opencl.len() > 10);
    assert_all_have_aliases(&opencl);
}

#[test]
fn the_manuals_table_is_current() {
    let mut page = "# C function to Rust method\n\nEach C function, and the item of the crate `rtc` that calls it. \
                    Searching rustdoc for the C name finds the same.\n`scripts/regenerate` writes this page.\n\n\
                    | C | Rust |\n| --- | --- |\n"
        .to_owned();
    page.extend(
        aliases()
            .iter()
            .map(|(function, item)| format!("| `{function}` | {item} |\n")),
    );
    assert_generated("docs/c-functions.md", &page);
}

/// Compares a committed file with what it should be or, under `scripts/regenerate`, rewrites it.
pub fn assert_generated(file: &str, text: &str) {
    if std::env::var_os("RTC_REGENERATE").is_some() {
        fs::write(repository(file), text).unwrap();
    }
    assert!(
        fs::read_to_string(repository(file)).unwrap() == text,
        "{file} is out of date: run scripts/regenerate"
    );
}

#[test]
fn the_readmes_example_is_the_one_that_runs_on_a_gpu() {
    let example = include_str!("readme_example.rs");
    assert!(
        example.lines().count() <= 10
            && fs::read_to_string(repository("README.md"))
                .unwrap()
                .contains(example)
    );
}
