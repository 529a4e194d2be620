//! What a file with host code is given: a prelude, and stand-ins for the headers of host libraries. Their
//! text is in the crate's `include-host` folder.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock, OnceLock};

use super::scan::Scan;
use super::supplied;

macro_rules! files {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../include-host/", $name))),+)
    };
}

/// All the text that comes before a file. The processor's macros are first, since the standard headers
/// use them. The system's are last, since they would make libcu++ take NVRTC for another compiler.
pub(crate) const PRELUDE: &str = if cfg!(windows) {
    files!("prelude.h", "predefined/windows.h")
} else if cfg!(target_arch = "aarch64") {
    files!("predefined/aarch64.h", "prelude.h", "predefined/linux.h")
} else {
    files!("predefined/x86_64.h", "prelude.h", "predefined/linux.h")
};
pub(super) const TABLE: &str = include_str!("../../include-host/headers.txt");

pub(super) static HEADERS: LazyLock<BTreeMap<&str, HostHeader>> = LazyLock::new(read_table);

pub(super) struct HostHeader {
    pub(super) text: String,
    /// Whether it only adds to the toolkit's header of the same name.
    pub(super) is_wrapper: bool,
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
    let is_stand_in = HEADERS.get(name).is_some_and(|header| !header.is_wrapper);
    is_stand_in && supplied::text(name).is_none()
}

/// The keywords and built-in functions of GNU's dialect that the prelude defines.
pub(crate) fn gnu_words() -> impl Iterator<Item = &'static str> {
    macros_in(files!("prelude.h")).filter(|name| name.starts_with("__"))
}

/// Whether the prelude's own text defines the macro `name`, or may have a constant in its place.
pub(crate) fn is_predefined(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let mut names = HashSet::from_iter(macros_in(PRELUDE));
        for header in ["float.h", "__rtc_stdint_macros.h"] {
            names.extend(macros_in(supplied::text(header).unwrap_or_default()));
        }
        names
    });
    NAMES.contains(name)
}

/// If `name` may be different on `processor` and on this machine, the predefined macro that decides it.
pub(crate) fn processors_macro<'n>(name: &'n str, processor: &str) -> Option<&'n str> {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        HashSet::from_iter(macros_in(files!(
            "predefined/x86_64.h",
            "predefined/aarch64.h"
        )))
    });
    let starts: &[&str] = match processor {
        "powerpc64" => &["__powerpc", "__PPC", "__ppc", "_ARCH_PPC"],
        "riscv64" => &["__riscv"],
        _ => &[],
    };
    if NAMES.contains(name) || starts.iter().any(|start| name.starts_with(start)) {
        return Some(name);
    }
    // The standard headers define `LDBL_MAX` as `__LDBL_MAX__`, and so on.
    let is_derived = ["WCHAR_", "LDBL_", "DECIMAL_"]
        .iter()
        .any(|start| name.starts_with(start));
    if is_derived {
        return NAMES.get(format!("__{name}__").as_str()).copied();
    }
    None
}

pub(super) fn macros_in(text: &str) -> impl Iterator<Item = &str> {
    let definitions = text
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    definitions.filter_map(|definition| definition.split([' ', '(']).next())
}

/// A section of the table: some names, and the text that they share.
#[derive(Default)]
struct Section {
    names: Vec<&'static str>,
    has_wrappers: bool,
    text: String,
}

enum Line {
    Names(&'static str),
    NamesOfWrappers(&'static str),
    NamesForAnotherSystem,
    Text,
}

impl Line {
    fn of(line: &'static str) -> Self {
        match line.split_once(' ') {
            Some(("//:", names)) => Self::Names(names),
            Some(("//after:", names)) => Self::NamesOfWrappers(names),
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
        let kind = Line::of(line);
        if !matches!(kind, Line::Text) && !section.text.is_empty() {
            sections.push(std::mem::take(&mut section));
        }
        match kind {
            Line::Names(names) => section.names.extend(names.split(' ')),
            Line::NamesOfWrappers(names) => {
                section.names.extend(names.split(' '));
                section.has_wrappers = true;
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
        let text = &section.text;
        for (position, &name) in section.names.iter().enumerate() {
            let addition = if section.has_wrappers {
                let guard = format!("_RTC_WRAPPER_{number}_{position}");
                format!("#ifndef {guard}\n#define {guard}\n#include_next <{name}>\n{text}#endif\n")
            } else {
                let guard = format!("_RTC_HOST_SECTION_{number}");
                format!("#ifndef {guard}\n#define {guard}\n{text}#endif\n")
            };
            let header = headers.entry(name).or_insert_with(|| HostHeader {
                text: supplied::text(name).unwrap_or_default().to_owned(),
                is_wrapper: section.has_wrappers,
                scan: OnceLock::new(),
            });
            header.text += &addition;
        }
    }
    headers
}
