//! Changes to a tree of files. Making the same ones in another folder gives a copy, links and all.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Each path is relative to the tree's root.
#[derive(Clone, Debug)]
pub enum Change {
    /// Writes in place, so that every link to the file shows the new text.
    Write {
        path: String,
        text: String,
        encoding: Encoding,
    },
    Remove {
        path: String,
    },
    Rename {
        from: String,
        to: String,
    },
    /// `#pragma once` takes a copy for another file, and a link for the same one.
    Copy {
        from: String,
        to: String,
    },
    HardLink {
        from: String,
        to: String,
    },
    /// The target is a file or a folder, and need not exist.
    Symlink {
        target: String,
        link: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
}

impl Change {
    pub fn write(path: &str, text: &str) -> Self {
        Self::Write {
            path: path.to_owned(),
            text: text.to_owned(),
            encoding: Encoding::Utf8,
        }
    }

    /// The same change, with any text in the encoding that bare NVRTC reads.
    pub fn in_utf8(&self) -> Self {
        match self {
            Self::Write { path, text, .. } => Self::write(path, text),
            _ => self.clone(),
        }
    }

    /// Fails if the tree does not allow the change, as when a file to be moved is absent.
    pub fn apply(&self, root: &Path) -> io::Result<()> {
        match self {
            Self::Write {
                path,
                text,
                encoding,
            } => fs::write(with_parent(root, path), encoding.encode(text)),
            Self::Remove { path } => fs::remove_file(root.join(path)),
            Self::Rename { from, to } => {
                // A relative link that moved to another depth could lead out of the tree.
                let from = root.join(from).canonicalize()?;
                fs::rename(from, with_parent(root, to))
            }
            Self::Copy { from, to } => {
                let bytes = fs::read(root.join(from))?;
                fs::write(vacated(root, to), bytes)
            }
            Self::HardLink { from, to } => {
                let from = root.join(from).canonicalize()?;
                fs::hard_link(from, vacated(root, to))
            }
            Self::Symlink { target, link } => {
                let to_root = "../".repeat(link.matches('/').count());
                symlink(to_root + target, vacated(root, link))
            }
        }
    }
}

impl Encoding {
    fn encode(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => marked.into(),
            Self::Utf16 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// Whether the file was saved in an encoding other than plain UTF-8.
pub fn has_byte_order_mark(file: &Path) -> bool {
    let bytes = fs::read(file).unwrap();
    bytes.starts_with(b"\xef\xbb\xbf") || bytes.starts_with(b"\xff\xfe")
}

/// Creates the folder that `path` is to be in.
fn with_parent(root: &Path, path: &str) -> PathBuf {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

/// Removes any file or link at `path`.
fn vacated(root: &Path, path: &str) -> PathBuf {
    let path = with_parent(root, path);
    if path.symlink_metadata().is_ok() {
        fs::remove_file(&path).unwrap();
    }
    path
}
