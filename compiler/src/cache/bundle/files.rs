//! Comparing an entry's files with this machine's.
//!
//! A file that is here must be as recorded. One that is not here was not shipped, and is taken as
//! last recorded, provided that the request would have looked for it in the recorded place.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::contents::Contents;
use super::description::{Description, InputFile};
use super::entry::{Entry, RecordedFile};
use crate::includes::finder::Presence;
use crate::includes::roots::tidy;
use crate::limits;
use crate::model::observed::FileState;
use crate::util::files;
use crate::util::hash::{Digest, digest_of_bytes};

/// How sure it is that an entry's files are the request's. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    AllPresent,
    /// Some are absent, and the request spells their folders as the recorded one did.
    SameFolders,
    /// Some are absent, and their folders have moved together with a source that is here.
    MovedFolders,
}

#[derive(Debug)]
pub(super) enum FileMismatch {
    Changed(PathBuf),
    Unreadable(PathBuf),
    Appeared(PathBuf),
    /// It is absent, and the bundle has seen a later version of it.
    Superseded(PathBuf),
    /// It is absent, and was recorded in another folder.
    Elsewhere {
        here: PathBuf,
        recorded: String,
    },
}

/// This machine's files. Each is read once, however many entries name it.
#[derive(Debug, Default)]
pub(crate) struct LocalFiles(HashMap<PathBuf, Content>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Absent,
    Unreadable,
    Read {
        bytes: Digest,
        /// Its [`text_digest`], which is what a bundle records.
        text: Digest,
    },
}

impl LocalFiles {
    /// Reads the files that the request names now, so that a later edit can be noticed.
    pub(crate) fn with_inputs_of(description: &Description) -> Self {
        let mut files = Self::default();
        for input in &description.inputs {
            files.content(&description.input_path(input));
        }
        files
    }

    pub(super) fn content(&mut self, path: &Path) -> Content {
        *self.0.entry(path.to_owned()).or_insert_with(|| {
            if !is_file(path) {
                return Content::Absent;
            }
            match files::read(path, limits::LINK_INPUT_BYTES) {
                Ok(bytes) => Content::Read {
                    bytes: digest_of_bytes(&bytes),
                    text: text_digest(&bytes),
                },
                Err(_) => Content::Unreadable,
            }
        })
    }

    /// The entry must have as many folders as the description.
    pub(super) fn compare(
        &mut self,
        description: &Description,
        entry: &Entry,
        contents: &Contents,
    ) -> Result<Evidence, FileMismatch> {
        let mut absent = Vec::new();
        for file in &entry.files {
            let path = description.path(file);
            match file.state {
                FileState::Absent if is_file(&path) => return Err(FileMismatch::Appeared(path)),
                FileState::Found if is_file(&path) => {}
                FileState::Absent | FileState::Found => absent.push(file),
                FileState::Read(recorded) => match self.content(&path) {
                    Content::Read { text, .. } if text == recorded => {}
                    Content::Read { .. } => return Err(FileMismatch::Changed(path)),
                    Content::Unreadable => return Err(FileMismatch::Unreadable(path)),
                    Content::Absent => absent.push(file),
                },
            }
        }
        let mut evidence = Evidence::AllPresent;
        for file in absent {
            if file.state != FileState::Absent {
                evidence = evidence.max(self.compare_folder(description, entry, file)?);
            }
            if !contents.is_latest(entry, file) {
                return Err(FileMismatch::Superseded(description.path(file)));
            }
            if let FileState::Read(_) = file.state {
                self.check_is_not_replaced(description, entry, file)?;
            }
        }
        Ok(evidence)
    }

    /// Two folders may each have a `kernel.cu`, so a name alone does not tell an absent file.
    fn compare_folder(
        &mut self,
        description: &Description,
        entry: &Entry,
        absent: &RecordedFile,
    ) -> Result<Evidence, FileMismatch> {
        let here = &description.folders[absent.folder].path;
        let recorded = &entry.folders[absent.folder];
        if spelling(here) == *recorded {
            return Ok(Evidence::SameFolders);
        }
        for input in &description.inputs {
            let anchor = spelling(&description.folders[input.folder].path);
            let recorded_anchor = &entry.folders[input.folder];
            if route(&anchor, &spelling(here)) == route(recorded_anchor, recorded)
                && self.content(&description.input_path(input)) != Content::Absent
            {
                return Ok(Evidence::MovedFolders);
            }
        }
        Err(FileMismatch::Elsewhere {
            here: description.path(absent),
            recorded: entry.spelling(absent),
        })
    }

    /// With a header gone, a compile would take another of its name from an include folder.
    fn check_is_not_replaced(
        &mut self,
        description: &Description,
        entry: &Entry,
        absent: &RecordedFile,
    ) -> Result<(), FileMismatch> {
        // The `#include` may have named any last part of the path.
        let mut names = vec![absent.path.as_str()];
        for (slash, _) in absent.path.match_indices('/') {
            names.push(&absent.path[slash + 1..]);
        }
        for folder in description
            .folders
            .iter()
            .filter(|folder| folder.is_searched)
        {
            for name in &names {
                let path = tidy(&folder.path.join(name));
                if let Content::Read { text, .. } = self.content(&path)
                    && !entry
                        .files
                        .iter()
                        .any(|file| file.state == FileState::Read(text))
                {
                    return Err(FileMismatch::Changed(path));
                }
            }
        }
        Ok(())
    }
}

impl Description {
    pub(super) fn path(&self, file: &RecordedFile) -> PathBuf {
        tidy(&self.folders[file.folder].path.join(&file.path))
    }

    pub(super) fn input_path(&self, input: &InputFile) -> PathBuf {
        tidy(&self.folders[input.folder].path.join(&input.name))
    }

    /// Those of the entry's files that are here, each once.
    pub(super) fn dependencies(&self, entry: &Entry) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let mut paths = Vec::new();
        for file in &entry.files {
            let path = self.path(file);
            if file.state != FileState::Absent && is_file(&path) && seen.insert(path.clone()) {
                paths.push(path);
            }
        }
        paths
    }
}

impl fmt::Display for FileMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(path) => write!(f, "{} has changed", path.display()),
            Self::Unreadable(path) => write!(f, "{} cannot be read", path.display()),
            Self::Appeared(path) => write!(
                f,
                "{} is here, and was not when the entry was recorded",
                path.display()
            ),
            Self::Superseded(path) => write!(
                f,
                "{} is not here, and the bundle has since recorded another version of it",
                path.display()
            ),
            Self::Elsewhere { here, recorded } => {
                write!(
                    f,
                    "{} is not here, and was recorded as {recorded}",
                    here.display()
                )
            }
        }
    }
}

/// A digest in which a text's byte order mark and Windows line ends do not count, since Git and editors
/// add them to a checkout.
pub(super) fn text_digest(bytes: &[u8]) -> Digest {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => {
            let text = text.strip_prefix('\u{feff}').unwrap_or(text);
            digest_of_bytes(text.replace("\r\n", "\n").as_bytes())
        }
        _ => digest_of_bytes(bytes),
    }
}

/// A path as a bundle holds it, which is the same on every system.
pub(super) fn spelling(path: &Path) -> String {
    let text = tidy(path).to_string_lossy().into_owned();
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

fn is_file(path: &Path) -> bool {
    Presence::on_disk(path) == Presence::File
}

/// The way from one folder to another: how many steps up, and then which folders down.
fn route(from: &str, to: &str) -> (usize, PathBuf) {
    let from = Path::new(from);
    let to = Path::new(to);
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    (
        from.iter().count() - shared,
        to.iter().skip(shared).collect(),
    )
}
