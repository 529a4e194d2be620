//! Clean copies of the user's files, for when NVRTC would misread one or cannot be given its folder.
//!
//! One clean copy earlier on the include path would lose to the original beside its includer. So all
//! are copied, into a tree with the shape of the real one, where `..` and links lead where they did.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::staging::Item;
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::roots::{Location, Roots, SOURCE};
use crate::includes::text::names::under_name;
use crate::includes::user_file::UserFile;
use crate::util::ascii_paths;
use crate::util::metadata::FileIdentity;

pub(super) const SOURCE_COPY: &str = "__rtc_source";

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) items: Vec<Item>,
    created: HashSet<PathBuf>,
    real_folders: BTreeSet<PathBuf>,
    copies: HashMap<FileIdentity, PathBuf>,
}

impl Mirror {
    pub(super) fn of(dependencies: &DependencyScan<'_>) -> io::Result<Self> {
        let roots = &dependencies.unit.roots;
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
        for (location, &position) in &dependencies.positions {
            if roots[location.root].is_users_folder() {
                let file = &dependencies.headers[dependencies.first_of_same_file(position)];
                mirror.add_file(dependencies, location, file)?;
            }
        }
        Ok(mirror)
    }

    /// Adds a link to every other file and folder, so that any `__has_include` gets the right answer.
    pub(super) fn link_the_rest(&mut self) {
        for folder in self.real_folders.clone() {
            let mut entries: Vec<_> = fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect();
            entries.sort();
            for real in entries {
                if !self.real_folders.contains(&real) {
                    self.add_link(in_tree(&real), real);
                }
            }
        }
    }

    /// Adds a copy of the source, in its own folder, under the name `SOURCE_COPY`.
    pub(super) fn add_source(&mut self, dependencies: &DependencyScan<'_>) {
        let unit = dependencies.unit;
        self.items.push(Item::File {
            path: entrance(&unit.roots, SOURCE).join(SOURCE_COPY),
            text: under_name(&unit.source_name(), &dependencies.source.text),
        });
    }

    fn add_file(
        &mut self,
        dependencies: &DependencyScan<'_>,
        location: &Location,
        file: &UserFile,
    ) -> io::Result<()> {
        let spelled = Path::new(&location.path);
        let mut folder = real_path(dependencies.unit.roots[location.root].folder())?;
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
        let text = under_name(&dependencies.unit.header_name(&file.location), &file.text);
        self.items.push(Item::File { path, text });
        Ok(())
    }

    /// Gives the path of the folder's copy.
    fn add_folder(&mut self, real_folder: &Path) -> PathBuf {
        let copy = in_tree(real_folder);
        self.real_folders
            .extend(real_folder.ancestors().map(Path::to_owned));
        if self.created.insert(copy.clone()) {
            self.items.push(Item::Folder(copy.clone()));
        }
        copy
    }

    fn add_link(&mut self, path: PathBuf, target: PathBuf) {
        if self.created.insert(path.clone()) {
            self.items.push(Item::SymbolicLink { path, target });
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
            Component::Normal(name) if !name.is_ascii() && cfg!(windows) => {
                path.push(ascii_paths::escaped(&name.to_string_lossy()));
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
