//! Finding the file that an include means.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Folder, Found, Identity, Place, Snapshot};
use crate::model::request::Source;
use crate::source::names::normal;
use crate::source::{decode, printable, standard};
use crate::util::files;
use crate::{ErrorKind, Result, limits};

impl Snapshot<'_> {
    /// The search order: beside the including file, in memory, the include folders, the standard
    /// headers, the toolkit.
    pub(super) fn find(
        &mut self,
        name: &str,
        quoted: bool,
        next: bool,
        from: &Place,
    ) -> Result<Found> {
        let depth = from.depth + 1;
        let mut own = None;
        if !next && !self.in_memory.is_empty() {
            if let (true, Folder::Memory(folder)) = (quoted, &from.folder) {
                own = self.memory_file(&format!("{folder}/{name}"), depth)?;
            }
            if own.is_none() {
                own = self.memory_file(name, depth)?;
            }
        }
        // Code written on Windows spells paths with backslashes.
        let path = if name.contains('\\') {
            &name.replace('\\', "/")
        } else {
            name
        };
        let path = Path::new(path);
        match &from.folder {
            _ if own.is_some() => {}
            _ if path.is_absolute() => own = self.disk_file(path.to_owned(), 0, depth)?,
            Folder::Disk(folder) if quoted && !next => {
                own = self.disk_file(folder.join(path), from.next_dir, depth)?
            }
            _ => {}
        }
        for (index, folder) in
            self.include_dirs
                .iter()
                .enumerate()
                .skip(if next { from.next_dir } else { 0 })
        {
            if own.is_none() {
                own = self.disk_file(folder.join(path), index + 1, depth)?;
            }
        }
        Ok(match (own, self.toolkit()) {
            (Some(index), _) => Found::Own(index),
            (None, None) => Found::Nothing,
            (None, Some(toolkit)) => match standard::header(name) {
                Some(header) => Found::Standard(header),
                None => toolkit.search(name).map_or(Found::Nothing, Found::Toolkit),
            },
        })
    }

    fn memory_file(&mut self, name: &str, depth: usize) -> Result<Option<usize>> {
        let key = normal(name);
        let Some(&(name, bytes)) = self.in_memory.get(&key) else {
            return Ok(None);
        };
        let place = Place {
            folder: Folder::Memory(format!("{key}/..")),
            next_dir: 0,
            depth,
        };
        self.file_once(Identity::Memory(key), |snapshot| {
            files::within(limits::SOURCE_BYTES, bytes.len() as u64, name)?;
            snapshot.add(
                name,
                name.to_owned(),
                text_or_error(decode(name, bytes)),
                place,
            )
        })
    }

    fn disk_file(&mut self, path: PathBuf, next_dir: usize, depth: usize) -> Result<Option<usize>> {
        if let Some(&known) = self.by_path.get(&path) {
            return Ok(known);
        }
        let mut found = None;
        if path.metadata().is_ok_and(|metadata| !metadata.is_dir()) {
            found = self.file_once(Identity::of(&path), |snapshot| {
                let path: PathBuf = path
                    .components()
                    .skip_while(|part| part.as_os_str() == ".")
                    .collect();
                let shown = path.display().to_string();
                let text = match Source::File(path.clone())
                    .contents(limits::SOURCE_BYTES, &mut snapshot.read)
                {
                    Err(error) if error.kind == ErrorKind::Limit => return Err(error),
                    Err(error) => text_or_error(Err(error)),
                    Ok(bytes) => text_or_error(decode(&shown, &bytes)),
                };
                // No header asks for `./name`, so this copy cannot stand in for another file.
                let name = if path.is_absolute() {
                    shown.clone()
                } else {
                    format!("./{shown}")
                };
                let folder = Folder::Disk(path.parent().unwrap_or(&path).to_owned());
                snapshot.add(
                    &name,
                    shown,
                    text,
                    Place {
                        folder,
                        next_dir,
                        depth,
                    },
                )
            })?;
        }
        self.by_path.insert(path, found);
        Ok(found)
    }

    /// A file has one copy however it is reached, as `#pragma once` needs.
    fn file_once(
        &mut self,
        identity: Identity,
        add: impl FnOnce(&mut Self) -> Result<usize>,
    ) -> Result<Option<usize>> {
        if let Some(&index) = self.by_identity.get(&identity) {
            return Ok(Some(index));
        }
        let index = add(self)?;
        self.by_identity.insert(identity, index);
        Ok(Some(index))
    }
}

/// A header that cannot be read is an error only if a condition really leads to it.
fn text_or_error(text: Result<std::borrow::Cow<'_, str>>) -> Arc<str> {
    text.map_or_else(
        |error| format!("#error \"{}\"\n", printable(&error.message)).into(),
        Arc::from,
    )
}
