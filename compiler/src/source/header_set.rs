//! Which headers this crate gives a compile.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use super::scan::Scan;
use super::supplied;
use crate::util::hash::{Digest, digest_of};

/// What comes before a file whose host code is set aside.
pub(crate) const HOST_PRELUDE: &str = include_str!("../../include-host/prelude.h");
const HOST_TABLE: &str = include_str!("../../include-host/headers.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderSet {
    /// The [supplied] headers.
    ForDeviceCode,
    /// Those, and stand-ins for the headers that only host code uses. `cuda.h` is the toolkit's own.
    ForHostCode,
}

struct HostHeader {
    text: String,
    scan: OnceLock<Arc<Scan>>,
}

static HOST_HEADERS: LazyLock<BTreeMap<&str, HostHeader>> = LazyLock::new(read_host_table);

impl HeaderSet {
    pub(crate) fn text(self, name: &str) -> Option<&'static str> {
        match self.host_header(name) {
            Some(header) => Some(&header.text),
            None if self.leaves_out(name) => None,
            None => supplied::text(name),
        }
    }

    pub(crate) fn scan(self, name: &str) -> Option<Arc<Scan>> {
        match self.host_header(name) {
            Some(header) => {
                let scan = header.scan.get_or_init(|| Scan::new(&header.text).into());
                Some(scan.clone())
            }
            None if self.leaves_out(name) => None,
            None => supplied::scan(name),
        }
    }

    /// Each name and its text.
    pub(crate) fn headers(self) -> BTreeMap<&'static str, &'static str> {
        let mut headers = BTreeMap::from(supplied::HEADERS);
        headers.retain(|name, _| !self.leaves_out(name));
        if self == Self::ForHostCode {
            for (name, header) in HOST_HEADERS.iter() {
                headers.insert(name, &header.text);
            }
        }
        headers
    }

    fn host_header(self, name: &str) -> Option<&'static HostHeader> {
        match self {
            Self::ForDeviceCode => None,
            Self::ForHostCode => HOST_HEADERS.get(name),
        }
    }

    fn leaves_out(self, name: &str) -> bool {
        self == Self::ForHostCode && name == "cuda.h"
    }
}

/// Whether only the set for host code has this header.
pub(crate) fn is_for_host_code(name: &str) -> bool {
    HOST_HEADERS.contains_key(name) && supplied::text(name).is_none()
}

/// A digest of all that this crate may add to a program.
pub(crate) fn digest() -> &'static Digest {
    static DIGEST: LazyLock<Digest> =
        LazyLock::new(|| digest_of(&(supplied::digest(), HOST_PRELUDE, HOST_TABLE)));
    &DIGEST
}

/// A section of the table: some names, and the text that they share.
#[derive(Default)]
struct Section {
    names: Vec<&'static str>,
    text: String,
}

/// The headers that `line` names for this system, if it is a line of names.
fn names_on(line: &str) -> Option<&str> {
    let (marker, names) = line.split_once(' ')?;
    let is_for_this_system = match marker {
        "//:" => true,
        "//unix:" => cfg!(unix),
        "//windows:" => cfg!(windows),
        _ => return None,
    };
    Some(if is_for_this_system { names } else { "" })
}

fn read_host_table() -> BTreeMap<&'static str, HostHeader> {
    let mut sections = vec![Section::default()];
    let mut is_after_names = false;
    for line in HOST_TABLE.lines() {
        let names = names_on(line);
        if names.is_some() && !is_after_names {
            sections.push(Section::default());
        }
        is_after_names = names.is_some();
        if let Some(section) = sections.last_mut() {
            match names {
                Some(names) => section.names.extend(names.split_whitespace()),
                None => section.text += &format!("{line}\n"),
            }
        }
    }

    let mut headers = BTreeMap::new();
    for (number, section) in sections.iter().enumerate() {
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
