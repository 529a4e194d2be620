//! Noticing that a file, or a link on its path, has changed since it was first looked at.
//!
//! The file system's own metadata is compared, before and after. This machine's clock plays no part,
//! because a file server has another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::roots::tidy;
use crate::model::not_cached::NotCached;
use crate::util::metadata::FileMetadata;

/// What was at each watched path, and at each step on the way to it.
#[derive(Debug, Default)]
pub(crate) struct Stamps(BTreeMap<PathBuf, Stamp>);

#[derive(Debug, PartialEq)]
enum Stamp {
    Absent,
    Folder(FileMetadata),
    Link(FileMetadata),
    File(FileMetadata),
}

impl Stamp {
    fn of(path: &Path) -> Self {
        match fs::symlink_metadata(path) {
            Err(_) => Self::Absent,
            Ok(metadata) if metadata.is_dir() => Self::Folder(FileMetadata::new(&metadata)),
            Ok(metadata) if metadata.is_symlink() => Self::Link(FileMetadata::new(&metadata)),
            Ok(metadata) => Self::File(FileMetadata::new(&metadata)),
        }
    }
}

impl Stamps {
    /// Stamps whatever on the way to `path` has no stamp yet. Call it before the file is read.
    pub(crate) fn watch(&mut self, path: &Path) {
        let mut reached = PathBuf::new();
        for part in path.components() {
            reached.push(part);
            if self.0.contains_key(&reached) {
                continue;
            }
            let stamp = Stamp::of(&reached);
            // A link that leads nowhere may be a loop, which must not be followed.
            let should_follow = matches!(stamp, Stamp::Link(_)) && reached.exists();
            self.0.insert(reached.clone(), stamp);
            if should_follow && let Ok(target) = fs::read_link(&reached) {
                self.watch(&reached.with_file_name(target));
            }
        }
    }

    /// Why a result that was made from the watched files cannot be stored, if it cannot.
    pub(crate) fn first_change(&self) -> Option<NotCached> {
        let mut doubt = None;
        for (path, before) in &self.0 {
            let name = || tidy(path).display().to_string();
            match (before, Stamp::of(path)) {
                (Stamp::Folder(before), Stamp::Folder(now))
                    if now.may_have_been_renamed_since(before) =>
                {
                    doubt = Some(NotCached::FolderMayHaveMoved { folder: name() });
                }
                // Writing into a folder changes its times, and harms nothing.
                (Stamp::Folder(_), Stamp::Folder(_)) => {}
                (before, now) if *before != now => {
                    return Some(NotCached::FileChanged { file: name() });
                }
                _ => {}
            }
        }
        doubt
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_behind_a_link_is_watched_and_a_loop_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("v1")).unwrap();
        fs::write(path("v1/a.h"), "").unwrap();
        symlink("v1", path("inner")).unwrap();
        symlink("inner", path("outer")).unwrap();
        symlink("v1/../loop", path("loop")).unwrap();
        let mut stamps = Stamps::default();
        stamps.watch(&path("outer/a.h"));
        stamps.watch(&path("loop"));
        fs::write(path("v1/output"), "").unwrap();
        assert_eq!(stamps.first_change(), None);

        symlink("./v1", path("next")).unwrap();
        fs::rename(path("next"), path("inner")).unwrap();
        let file = path("inner").display().to_string();
        assert_eq!(stamps.first_change(), Some(NotCached::FileChanged { file }));
    }
}
