//! What a file with host code is given: a prelude, and stand-ins for the headers of host libraries. Their
//! text is in the crate's `include-host` folder.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use super::scan::Scan;
use super::supplied;

pub(crate) const PRELUDE: &str = include_str!("../../include-host/prelude.h");
pub(super) const TABLE: &str = include_str!("../../include-host/headers.txt");

pub(super) static HEADERS: LazyLock<BTreeMap<&str, HostHeader>> = LazyLock::new(read_table);

pub(super) struct HostHeader {
    pub(super) text: String,
    scan: OnceLock<Arc<Scan>>,
}

impl HostHeader {
    pub(super) fn scan(&self) -> Arc<Scan> {
        self.scan
            .get_or_init(|| Scan::new(&self.text).into())
            .clone()
    }
}

/// Whether there is a stand-in of this name, and no supplied header.
pub(crate) fn is_only_for_host_code(name: &str) -> bool {
    HEADERS.contains_key(name) && supplied::text(name).is_none()
}

/// The keywords and built-in functions of GNU's dialect that the prelude defines.
pub(crate) fn gnu_words() -> impl Iterator<Item = &'static str> {
    let definitions = PRELUDE
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    let names = definitions.filter_map(|definition| definition.split([' ', '(']).next());
    names.filter(|name| name.starts_with("__"))
}

/// A section of the table: some names, and the text that they share.
#[derive(Default)]
struct Section {
    names: Vec<&'static str>,
    text: String,
}

enum Line {
    Names(&'static str),
    NamesForAnotherSystem,
    Text,
}

impl Line {
    fn of(line: &'static str) -> Self {
        match line.split_once(' ') {
            Some(("//:", names)) => Self::Names(names),
            Some(("//unix:", names)) if cfg!(unix) => Self::Names(names),
            Some(("//windows:", names)) if cfg!(windows) => Self::Names(names),
            Some(("//unix:" | "//windows:", _)) => Self::NamesForAnotherSystem,
            _ => Self::Text,
        }
    }
}

fn sections() -> Vec<Section> {
    let mut sections = Vec::new();
    let mut section = Section::default();
    for line in TABLE.lines() {
        match Line::of(line) {
            Line::Names(names) => {
                if !section.text.is_empty() {
                    sections.push(std::mem::take(&mut section));
                }
                section.names.extend(names.split(' '));
            }
            Line::NamesForAnotherSystem => {}
            Line::Text => section.text += &format!("{line}\n"),
        }
    }
    sections.push(section);
    sections
}

fn read_table() -> BTreeMap<&'static str, HostHeader> {
    let mut headers = BTreeMap::new();
    for (number, section) in sections().iter().enumerate() {
        let guard = format!("_RTC_HOST_SECTION_{number}");
        for &name in &section.names {
            let own_text = supplied::text(name).unwrap_or_default();
            let header = HostHeader {
                text: format!(
                    "{own_text}#ifndef {guard}\n#define {guard}\n{}#endif\n",
                    section.text
                ),
                scan: OnceLock::new(),
            };
            headers.insert(name, header);
        }
    }
    headers
}
