//! Copies of sources from memory, for line information to name.
//!
//! A profiler shows a line by opening the file that the image names. Each copy is named by its
//! contents, and is counted, evicted and cleared as any other file of the cache.

use std::fs;
use std::io;

use super::Cache;
use crate::includes::text::names::{folder_of, printable};
use crate::util::files;
use crate::util::hash::{digest_of_bytes, hex};

impl Cache {
    /// Gives the copy's path, as a compiler can be told it.
    pub(crate) fn save_source(&self, name: &str, contents: &[u8]) -> io::Result<String> {
        let Some(disk) = &self.disk else {
            return Err(io::Error::other("the cache has no folder"));
        };
        let digest = hex(&digest_of_bytes(contents));
        let file_name = name[folder_of(name).len()..]
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        let path = disk
            .folder
            .join(&digest[..2])
            .join(format!("{digest}-{file_name}"));
        if fs::metadata(&path).is_ok_and(|metadata| metadata.len() == contents.len() as u64) {
            files::touch(&path);
        } else if contents.len() as u64 > disk.limit / 2 {
            // Storing the result would evict it at once.
            return Err(io::Error::other("it is larger than half the cache"));
        } else {
            disk.create_folders_above(&path)?;
            disk.make_room(contents.len() as u64)?;
            files::write_whole(&path, contents)?;
        }
        let spelled = path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        if printable(&spelled) != spelled || path.to_str().is_none() {
            return Err(io::Error::other(
                "the compiler cannot be given the name of the cache's folder",
            ));
        }
        Ok(spelled)
    }
}
