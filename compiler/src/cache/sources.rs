//! Copies of sources from memory, for line information to name.
//!
//! A profiler shows a line by opening the file that the image names.

use std::io;

use super::Cache;
use crate::includes::text::names::{folder_of, printable};

impl Cache {
    /// Gives the copy's path, as a compiler can be told it.
    pub(crate) fn save_source(&self, name: &str, contents: &[u8]) -> io::Result<String> {
        let Some(disk) = &self.disk else {
            return Err(io::Error::other("the cache has no folder"));
        };
        let path = disk.save_copy(&name[folder_of(name).len()..], contents)?;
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
