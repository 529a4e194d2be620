//! What a report has to know of a compile's headers, since no log says whose a file is.

use super::SourceFile;
use super::parse::{Files, IndexedFile, files_by_name};
use crate::Diagnostic;

/// A file may have thousands of errors, so the search for the cause of one goes only this far back.
const MOST_LINES_SEARCHED: usize = 1000;

/// Who gave a header that is not the user's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Provider {
    Toolkit,
    ThisCrate,
}

/// A line of one of the user's files.
#[derive(Clone, Debug)]
pub(crate) struct UsersLine {
    /// As the user spells it.
    pub(crate) file: String,
    pub(crate) number: u32,
    pub(crate) text: Option<String>,
}

/// The headers of one compile of CUDA C++.
pub(crate) trait Headers {
    /// Who has a header with the name that the log gives `file`. The user may have one too.
    fn provider_of(&self, file: &str) -> Option<Provider>;

    /// Whether the compile read the header that an include calls `name`.
    fn has_read(&self, name: &str) -> bool;

    fn is_macro_of_request(&self, name: &str) -> bool;

    /// The name under which `file`, as the user spells it, can be left out, if it lies in an include folder and
    /// has no device code.
    fn as_host_header(&self, file: &str) -> Option<String>;

    /// The user's include that led to `file`, if only one can have.
    fn include_that_led_to(&self, file: &str) -> Option<UsersLine>;
}

/// All the files that a log may name.
pub(super) struct Program<'a> {
    /// Each is here under the log's name for it, and under the user's.
    users_files: Files<'a>,
    pub(super) headers: &'a dyn Headers,
}

impl<'a> Program<'a> {
    pub(super) fn new(sources: &'a [SourceFile], headers: &'a dyn Headers) -> Self {
        let mut users_files = files_by_name(sources);
        for source in sources {
            let file = IndexedFile::new(source);
            users_files.entry(&source.shown).or_insert(file);
        }
        Self {
            users_files,
            headers,
        }
    }

    /// `None` for a file of the user's.
    pub(super) fn provider_of(&self, file: &str) -> Option<Provider> {
        if self.users_files.contains_key(file) {
            return None;
        }
        self.headers.provider_of(file)
    }

    /// Whether `diagnostic` lies in a header of the toolkit's or of this crate's.
    pub(super) fn is_in_library(&self, diagnostic: &Diagnostic) -> bool {
        let file = diagnostic.file.as_deref();
        file.is_some_and(|file| self.provider_of(file).is_some())
    }

    /// The lines above `diagnostic` in its file, the nearest first.
    pub(super) fn lines_before(&self, diagnostic: &Diagnostic) -> impl Iterator<Item = &str> {
        let name = diagnostic.file.as_deref().unwrap_or_default();
        let file = self.users_files.get(name);
        let numbers = (1..diagnostic.line.unwrap_or_default()).rev();
        numbers
            .take(MOST_LINES_SEARCHED)
            .filter_map(move |number| file?.line(number))
    }

    pub(super) fn users_line(&self, name: &str, number: u32) -> UsersLine {
        let file = self.users_files.get(name);
        UsersLine {
            file: file.map_or(name, |file| &file.source.shown).to_owned(),
            number,
            text: file.and_then(|file| file.line(number)).map(str::to_owned),
        }
    }
}
