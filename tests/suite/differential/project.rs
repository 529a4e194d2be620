//! A few sources and their headers, as requests to us and as calls of bare NVRTC.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rtc_compiler::Cuda;

use super::compile_bare;
use super::tree::Change;
use crate::bare_nvrtc::Outcome;
use crate::support::{since, toolkit, *};

/// The folder `last` has a file for each of these, so bare NVRTC too finds a `limits.h`.
pub const COMMON_NAMES: [&str; 6] = ["a.h", "b.h", "sub/a.h", "sub/c.h", "limits.h", "cstdint"];
/// On disk only `last` has these, and none of its files includes one. A file beside its includer
/// would beat bare NVRTC's folder of these headers, whereas a header in memory beats every file.
pub const MEMORY_NAMES: [&str; 2] = ["m.h", "memory/n.h"];
pub const SOURCE_COUNT: usize = 2;

const INCLUDE_DIRS: [&str; 3] = ["one", "two", "last"];
/// The tree that we compile.
const ORIGINAL: &str = "original";
/// The same tree with every file in plain UTF-8, for bare NVRTC.
const CLEAN: &str = "clean";
/// Where bare NVRTC finds the headers that we get in memory. No `..` from it reaches a tree.
const MEMORY_FOLDER: &str = "in/memory/headers";

const MACROS: &str = "\
#define STRING(name) #name
#define HAS(name) __has_include(name)
";

#[derive(Clone, Debug)]
pub enum Edit {
    Tree(Change),
    MemoryHeader { name: &'static str, text: String },
    Defines { variant: u8, chosen: &'static str },
    Source(SourceKind),
}

#[derive(Clone, Copy, Debug)]
pub enum SourceKind {
    File,
    Memory,
}

#[derive(Clone, Copy)]
pub enum Weight {
    Light,
    /// Enough of the toolkit for a precompiled header, from CUDA 12 on. Each step is much slower.
    Heavy,
}

pub struct Project {
    pub folder: Folder,
    history: Vec<Change>,
    memory_headers: BTreeMap<&'static str, String>,
    variant: u8,
    chosen: &'static str,
    source_kind: SourceKind,
}

impl Project {
    pub fn new(source_kind: SourceKind, weight: Weight) -> Self {
        let mut project = Self {
            folder: Folder::new(),
            history: Vec::new(),
            memory_headers: BTreeMap::new(),
            variant: 0,
            chosen: COMMON_NAMES[0],
            source_kind,
        };
        let library = match weight {
            Weight::Heavy if since(12, 0) => "#include <cuda/std/type_traits>\n",
            Weight::Heavy | Weight::Light => "",
        };
        project.change(Change::write("last/library.h", library));
        project.change(Change::write("last/macros.h", MACROS));
        for (position, name) in COMMON_NAMES.iter().chain(&MEMORY_NAMES).enumerate() {
            let text = mark(10_000 + position);
            project.change(Change::write(&format!("last/{name}"), &text));
        }
        for number in 0..SOURCE_COUNT {
            project.change(Change::write(&format!("src/k{number}.cu"), &source(number)));
        }
        project
    }

    pub fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Tree(change) => self.change(change),
            Edit::MemoryHeader { name, text } => {
                self.folder.write(&format!("{MEMORY_FOLDER}/{name}"), &text);
                self.memory_headers.insert(name, text);
            }
            Edit::Defines { variant, chosen } => {
                self.variant = variant;
                self.chosen = chosen;
            }
            Edit::Source(kind) => self.source_kind = kind,
        }
    }

    fn change(&mut self, change: Change) {
        let in_original = change.apply(&self.root());
        let in_clean = change.in_utf8().apply(&self.folder.path(CLEAN));
        assert_eq!(in_original.is_ok(), in_clean.is_ok(), "{change:?}");
        self.history.push(change);
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path(ORIGINAL)
    }

    pub fn copy_to(&self, root: &Path) {
        for change in &self.history {
            // A change that fails here failed in the original too.
            _ = change.apply(root);
        }
    }

    /// The request for a source of the tree at `root`.
    pub fn request(&self, root: &Path, number: usize) -> Cuda {
        let name = format!("k{number}.cu");
        let mut request = match self.source_kind {
            SourceKind::File => Cuda::file(root.join("src").join(name)),
            SourceKind::Memory => Cuda::new(name, source(number)),
        };
        for folder in INCLUDE_DIRS {
            request = request.include_dir(root.join(folder));
        }
        for (name, text) in &self.memory_headers {
            request = request.header(*name, text.as_str());
        }
        for (name, value) in self.defines(number) {
            request = request.define(name, value);
        }
        request.arch(PTX_ARCH)
    }

    /// What bare NVRTC makes of that source.
    pub fn reference(&self, number: usize) -> Outcome {
        let root = self.folder.path(CLEAN);
        // NVRTC looks for a quoted include beside the program's name.
        let source_folder = match self.source_kind {
            SourceKind::File => root.join("src"),
            SourceKind::Memory => root.join("absent"),
        };
        let mut folders = Vec::new();
        if !self.memory_headers.is_empty() {
            folders.push(self.folder.path(MEMORY_FOLDER));
        }
        folders.extend(INCLUDE_DIRS.map(|folder| root.join(folder)));
        folders.extend_from_slice(toolkit().include_dirs());
        let macros = self
            .defines(number)
            .map(|(name, value)| format!("{name}={value}"));
        let name = source_folder.join(format!("k{number}.cu"));
        compile_bare(&name, &source(number), &folders, &macros)
    }

    /// No header uses `OWN`. Some use `VARIANT`, which differs between the sources unless it is 0,
    /// and then they must not share a precompiled header.
    fn defines(&self, number: usize) -> [(&'static str, String); 3] {
        let variant = usize::from(self.variant) * (number + 1) % 3;
        [
            ("OWN", (100 * number).to_string()),
            ("VARIANT", variant.to_string()),
            ("CHOSEN", format!("\"{}\"", self.chosen)),
        ]
    }
}

/// Text that defines a variable when it is first read, and another when it is read again. So the
/// PTX shows which headers were read, in what order, and whether `#pragma once` knew one again.
pub fn mark(id: usize) -> String {
    format!(
        "#ifndef READ_{id}\n\
         #define READ_{id}\n\
         __device__ int read_{id};\n\
         #elif !defined(READ_AGAIN_{id})\n\
         #define READ_AGAIN_{id}\n\
         __device__ int read_again_{id};\n\
         #endif\n"
    )
}

fn source(number: usize) -> String {
    let mut text = format!("// Source {number}.\n#include <library.h>\n#include <macros.h>\n");
    text += "#include \"a.h\"\n#include <b.h>\n#include \"sub/a.h\"\n#include \"limits.h\"\n";
    text += "#include \"m.h\"\n";
    text += "#include \"sub/c.h\"\n#include <cstdint>\n#include \"b.h\"\n";
    storing_source(&text, "OWN + __LINE__")
}
