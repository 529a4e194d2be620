//! Following includes through the toolkit's headers, which the compiler reads from disk itself.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::toolkit_files::{Known, ToolkitFiles};
pub(crate) struct ToolkitWalk<'a> {
    folders: &'a [String],
    files: &'a ToolkitFiles,
    /// For the first part of a name (`cub`), the folders that have it. It spares most failed looks.
    tops: HashMap<String, Vec<&'a str>>,
    visited: HashSet<String>,
    /// Every header reached, in order. Those from `followed` on have includes yet to be followed.
    pub(crate) reached: Vec<(String, Arc<Known>)>,
    followed: usize,
}

impl<'a> ToolkitWalk<'a> {
    pub(crate) fn new(folders: &'a [String], files: &'a ToolkitFiles) -> Self {
        let (tops, visited) = Default::default();
        Self {
            folders,
            files,
            tops,
            visited,
            reached: Vec::new(),
            followed: 0,
        }
    }

    /// Seeks `name` in the toolkit's folders, and gives its path.
    pub(super) fn search(&mut self, name: &str) -> Option<String> {
        let top = name.split('/').next().unwrap_or(name);
        if !self.tops.contains_key(top) {
            let has_top = |folder: &&String| Path::new(folder).join(top).exists();
            self.tops.insert(
                top.to_owned(),
                self.folders
                    .iter()
                    .filter(has_top)
                    .map(String::as_str)
                    .collect(),
            );
        }
        let count = self.tops[top].len();
        (0..count).find_map(|index| self.visit(self.tops[top][index], name))
    }

    /// The next header whose includes are to be followed.
    pub(super) fn next(&mut self) -> Option<(String, Arc<Known>)> {
        let (path, known) = self.reached.get(self.followed)?.clone();
        self.followed += 1;
        for name in &known.system_headers {
            self.visit_in_each_system(&path, name);
        }
        Some((path, known))
    }

    /// Whichever back end the macros pick, its header is among these.
    fn visit_in_each_system(&mut self, path: &str, name: &str) {
        let Some(thrust) = self.top_folder(path) else {
            return;
        };
        let systems = Path::new(&thrust)
            .join("system")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut systems: Vec<_> = systems
            .filter_map(|system| system.path().into_os_string().into_string().ok())
            .collect();
        systems.sort();
        for system in systems {
            self.visit(&system, name);
            self.visit(&system, &format!("detail/{name}"));
        }
    }

    /// `…/include/thrust` for any header below it.
    fn top_folder(&self, path: &str) -> Option<String> {
        self.folders.iter().rev().find_map(|folder| {
            let (top, _) = path
                .strip_prefix(folder.as_str())?
                .strip_prefix('/')?
                .split_once('/')?;
            Some([folder, "/", top].concat())
        })
    }

    /// Seeks `name` beside the header at `path`.
    pub(super) fn beside(&mut self, path: &str, name: &str) -> bool {
        let folder = Path::new(path).parent().and_then(Path::to_str);
        folder.and_then(|folder| self.visit(folder, name)).is_some()
    }

    fn visit(&mut self, folder: &str, name: &str) -> Option<String> {
        let mut path = [folder, "/", name].concat();
        if name.contains("./") {
            // Otherwise headers that include each other through `..` would never end.
            path = Path::new(&path)
                .canonicalize()
                .ok()?
                .into_os_string()
                .into_string()
                .ok()?;
        }
        if !self.visited.contains(&path) {
            self.reached.push((path.clone(), self.files.header(&path)?));
            self.visited.insert(path.clone());
        }
        Some(path)
    }
}
