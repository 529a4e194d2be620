//! One of the user's files, read and made fit for a compiler.

use std::sync::Arc;

use super::roots::{Location, MEMORY, RootKind, SOURCE};
use super::scan::{Include, Scan, replace_includes};
use super::text::decode::{Language, decode};
use super::text::names::{normalised, printable};
use super::unit::{MemoryHeader, Unit};
use crate::util::hash::{Digest, digest_of_bytes};
use crate::util::metadata::FileIdentity;
use crate::{Error, ErrorKind, Result, limits};
use rtc_slicer::lexer::with_plain_spaces;

#[derive(Debug)]
pub(crate) struct UserFile {
    /// The first place at which it was found.
    pub(crate) location: Location,
    /// As the compiler is to see it.
    pub(crate) text: Arc<str>,
    pub(crate) scan: Arc<Scan>,
    /// Whether the compiler would misread the file itself, or could not read it.
    pub(crate) needs_copy: bool,
    /// Of the bytes on disk. `None` if it is in memory, or cannot be read.
    pub(crate) digest: Option<Digest>,
    pub(crate) identity: Option<FileIdentity>,
}

impl UserFile {
    pub(super) fn source(unit: &Unit) -> Self {
        let mut file = Self::new(unit.source_location(), unit.text.clone());
        file.use_forward_slashes();
        // Source from memory has no folder on disk, but `lib/k.cu` has the header `lib/a.h` beside it.
        let root = &unit.roots[SOURCE];
        if root.kind == RootKind::Name && !root.prefix.is_empty() {
            file.respell(|include| {
                let name = normalised(&format!("{}{}", root.prefix, include.header.name));
                let is_beside = include.header.is_quoted && unit.headers.contains_key(&name);
                is_beside.then_some(name)
            });
        }
        file
    }

    /// Reads a header that is on disk or in memory.
    ///
    /// One that is unreadable, or is not text, becomes an `#error`. So it is an error only if a
    /// condition really leads to it.
    pub(crate) fn header(unit: &Unit, location: &Location) -> Result<Self> {
        if location.root == MEMORY
            && let Some(header) = unit.memory_header(&location.path)
        {
            return Ok(Self::from_memory(location, header));
        }
        let path = unit.roots.shown_path(location);
        let mut file = match limits::read_file(&path, limits::SOURCE_BYTES) {
            Ok(bytes) => {
                let mut file = Self::decoded(location, &path.to_string_lossy(), &bytes);
                file.digest = Some(digest_of_bytes(&bytes));
                file
            }
            Err(error) if error.kind == ErrorKind::Limit => return Err(error),
            Err(error) => Self::failing(location, &error),
        };
        file.identity = FileIdentity::of(&path);
        Ok(file)
    }

    pub(crate) fn from_memory(location: &Location, header: &MemoryHeader) -> Self {
        Self::decoded(location, &header.name, &header.bytes)
    }

    fn decoded(location: &Location, shown: &str, bytes: &[u8]) -> Self {
        let text = match decode(shown, bytes, Language::Cpp) {
            Ok(text) => text,
            Err(error) => return Self::failing(location, &error),
        };
        let mut file = Self::new(location.clone(), with_plain_spaces(text).into());
        file.use_forward_slashes();
        // Compilers read CRLF themselves.
        file.needs_copy = file.text.as_bytes() != bytes
            && !str::from_utf8(bytes).is_ok_and(|text| text.replace("\r\n", "\n") == *file.text);
        file
    }

    fn failing(location: &Location, error: &Error) -> Self {
        let text = format!("#error \"{}\"\n", printable(&error.message));
        let mut file = Self::new(location.clone(), text.into());
        file.needs_copy = true;
        file
    }

    fn new(location: Location, text: Arc<str>) -> Self {
        Self {
            location,
            scan: Arc::new(Scan::new(&text)),
            text,
            needs_copy: false,
            digest: None,
            identity: None,
        }
    }

    /// Code written on Windows spells paths with backslashes.
    fn use_forward_slashes(&mut self) {
        if !cfg!(windows) {
            self.respell(|include| {
                let name = &include.header.name;
                name.contains('\\').then(|| name.replace('\\', "/"))
            });
        }
    }

    /// Changes the name in each include and probe that `new_name` has one for.
    fn respell(&mut self, new_name: impl Fn(&Include) -> Option<String>) {
        let includes = || self.scan.includes.iter().chain(&self.scan.probes);
        if !includes().any(|include| new_name(include).is_some()) {
            return;
        }
        let text = replace_includes(&self.text, includes(), |include| {
            let new_name = new_name(include)?;
            let directive = self.text[include.span.clone()].replace("\\\n", "");
            let (before, after) = directive.rsplit_once(&include.header.name)?;
            Some(format!("{before}{new_name}{after}").replace('\n', " "))
        });
        self.scan = Arc::new(Scan::new(&text));
        self.text = text.into();
    }
}
