//! Clean copies of the user's files, for when NVRTC would misread one or cannot be given its folder.
//!
//! One clean copy earlier on the include path would lose to the original beside its includer. So all
//! are copied, into a tree with the shape of the real one, where `..` and links lead where they did.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::staging::Item;
use crate::source::roots::{Location, Roots};
use crate::source::survey::Survey;
use crate::source::text::names::under_name;
use crate::source::user_file::UserFile;
use crate::util::metadata::FileIdentity;

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) items: Vec<Item>,
    created: HashSet<PathBuf>,
    copies: HashMap<FileIdentity, PathBuf>,
}

impl Mirror {
    pub(super) fn of(survey: &Survey<'_>) -> io::Result<Self> {
        let roots = &survey.unit.roots;
        let mut mirror = Self::default();
        for (position, root) in roots.iter().enumerate() {
            // An include folder need not exist.
            if root.is_users_folder()
                && let Ok(real_folder) = real_path(root.folder())
            {
                let copy = mirror.add_folder(&real_folder);
                mirror.add_link(entrance(roots, position), copy);
            }
        }
        for (location, &position) in &survey.positions {
            if roots[location.root].is_users_folder() {
                mirror.add_file(survey, location, &survey.headers[position])?;
            }
        }
        Ok(mirror)
    }

    fn add_file(
        &mut self,
        survey: &Survey<'_>,
        location: &Location,
        file: &UserFile,
    ) -> io::Result<()> {
        let spelled = Path::new(&location.path);
        let mut folder = real_path(survey.unit.roots[location.root].folder())?;
        for part in spelled.parent().unwrap_or(spelled).components() {
            let entered = folder.join(part);
            folder = real_path(&entered)?;
            let copy = self.add_folder(&folder);
            if let Component::Normal(_) = part {
                self.add_link(in_tree(&entered), copy);
            }
        }
        let path = in_tree(&folder).join(spelled.file_name().unwrap_or_default());
        if !self.created.insert(path.clone()) {
            return Ok(());
        }
        if let Some(identity) = &file.identity {
            if let Some(original) = self.copies.get(identity).cloned() {
                self.items.push(Item::HardLink { path, original });
                return Ok(());
            }
            self.copies.insert(identity.clone(), path.clone());
        }
        let text = under_name(&survey.unit.header_name(&file.location), &file.text);
        self.items.push(Item::File { path, text });
        Ok(())
    }

    /// Gives the path of the folder's copy.
    fn add_folder(&mut self, real_folder: &Path) -> PathBuf {
        let copy = in_tree(real_folder);
        if self.created.insert(copy.clone()) {
            self.items.push(Item::Folder(copy.clone()));
        }
        copy
    }

    fn add_link(&mut self, path: PathBuf, target: PathBuf) {
        if self.created.insert(path.clone()) {
            self.items.push(Item::FolderLink { path, target });
        }
    }
}

/// The path in a mirror through which a root is entered. It is plain whatever the root's name is.
pub(super) fn entrance(roots: &Roots, root: usize) -> PathBuf {
    if cfg!(unix) {
        return format!("root-{root}").into();
    }
    in_tree(&real_path(roots[root].folder()).unwrap_or_default())
}

/// The path in a mirror of what is at the absolute path `real`.
pub(super) fn in_tree(real: &Path) -> PathBuf {
    let mut path = PathBuf::from("tree");
    for part in real.components() {
        match part {
            Component::RootDir => {}
            Component::Prefix(drive) => {
                path.push(
                    drive
                        .as_os_str()
                        .to_string_lossy()
                        .replace([':', '\\', '?'], "_"),
                );
            }
            _ => path.push(part),
        }
    }
    path
}

fn real_path(folder: &Path) -> io::Result<PathBuf> {
    let folder = Path::new(".").join(folder);
    if cfg!(unix) {
        folder.canonicalize()
    } else {
        std::path::absolute(folder)
    }
}
