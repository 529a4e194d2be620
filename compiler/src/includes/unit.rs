//! A source, with all that the preprocessor is told about it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::macros::{Macro, Macros};
use super::roots::{Location, MEMORY, RootKind, Roots, SOURCE, is_host_compilers};
use super::text::decode::{Language, decode, decode_lossily, text_digest};
use super::text::names::{folder_of, normalised, printable};
use crate::formats::log::SourceFile;
use crate::request::Code;
use crate::util::files;
use crate::{Error, Result, limits};
use rtc_slicer::lexer::with_plain_spaces;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub(crate) roots: Roots,
    /// The source's name, as the request gave it.
    pub(crate) shown_name: String,
    /// The last part of that name, made printable.
    pub(crate) file_name: String,
    /// The path of a copy of the source, if it is from memory and line information is to name that.
    pub(crate) saved_as: Option<String>,
    /// The source, decoded.
    pub(crate) text: Arc<str>,
    /// By their [normalised] names.
    pub(crate) headers: BTreeMap<String, MemoryHeader>,
    /// Each macro is here once.
    pub(crate) macros: Vec<Macro>,
    pub(crate) pre_includes: Vec<PreInclude>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MemoryHeader {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
    /// As for the source.
    saved_as: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum PreInclude {
    /// It is searched for in the working directory, and then as any include is.
    Name(String),
    /// It was given by an absolute path.
    File(Location),
}

/// The preprocessor's options, typed and raw together, in the order given.
#[derive(Debug, Default)]
pub(crate) struct PreprocessorOptions {
    pub(crate) include_dirs: Vec<PathBuf>,
    /// Those of `-isystem`, which are searched after the toolkit's.
    pub(crate) system_include_dirs: Vec<PathBuf>,
    pub(crate) macros: Macros,
    pub(crate) pre_includes: Vec<String>,
}

impl MemoryHeader {
    fn name_in_logs(&self) -> String {
        match &self.saved_as {
            Some(path) => path.clone(),
            None => printable(&self.name),
        }
    }
}

impl PreInclude {
    /// What the compiler is told to pre-include. For a file, that is a header in its memory which
    /// includes the file.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::File(location) => format!("__rtc_pre_include_{}.h", location.root),
        }
    }
}

impl Unit {
    /// `bytes` are the source's. OpenCL has no `toolkit_dirs`, and gets no supplied headers either.
    pub(crate) fn new(
        code: &Code,
        bytes: &[u8],
        options: PreprocessorOptions,
        toolkit_dirs: Option<&[PathBuf]>,
    ) -> Result<Self> {
        let shown_name = code.source.name();
        let name = printable(&shown_name);
        let text = decode(&shown_name, bytes, Language::Cpp)?;
        if text.trim().is_empty() {
            return Err(Error::input(format!("{shown_name} is empty")));
        }

        let mut roots = Roots::of_source(&code.source);
        let mut include_dirs = Vec::new();
        let mut system_dirs = options.system_include_dirs;
        for folder in options.include_dirs {
            // GCC searches its own folders last even if `-I` names them.
            if toolkit_dirs.is_some() && is_host_compilers(&folder) {
                system_dirs.push(folder);
            } else {
                include_dirs.push(folder);
            }
        }
        roots.add_include_dirs(&include_dirs, toolkit_dirs)?;
        roots.add_system_dirs(&system_dirs);
        let mut pre_includes = Vec::new();
        for name in options.pre_includes {
            pre_includes.push(pre_include(name, &mut roots));
        }
        Ok(Self {
            roots,
            shown_name,
            saved_as: None,
            file_name: name[folder_of(&name).len()..].to_owned(),
            text: with_plain_spaces(text).into(),
            headers: memory_headers(code),
            macros: options.macros.into_list(),
            pre_includes,
        })
    }

    /// All that the request says about the source, but for where its folders are. Two requests with
    /// one cache key must have the same.
    pub(crate) fn without_paths(&self) -> impl Serialize {
        let mut headers = Vec::new();
        for (name, header) in &self.headers {
            headers.push((name, text_digest(&header.bytes)));
        }
        // A source in memory has the headers in memory beside it, so there its folder matters.
        let mut folder = "";
        if self.roots[SOURCE].kind == RootKind::Name && !self.headers.is_empty() {
            folder = &self.roots[SOURCE].prefix;
        }
        let source = (folder, &self.file_name, &self.saved_as, &self.text);
        (source, headers, &self.macros, &self.pre_includes)
    }

    /// What this machine's folders have made of the request, as a part of its cache key.
    pub(crate) fn resolution(&self) -> impl Serialize {
        let roots = self.roots.iter();
        let root_kinds: Vec<_> = roots
            .map(|root| (root.kind, root.is_host_compilers))
            .collect();
        let headers = self.headers.values();
        let saved_headers: Vec<_> = headers.map(|header| &header.saved_as).collect();
        (
            root_kinds,
            &self.pre_includes,
            &self.saved_as,
            saved_headers,
        )
    }

    pub(crate) fn source_location(&self) -> Location {
        Location::new(SOURCE, &self.file_name)
    }

    /// The source's name in logs and in `__FILE__`.
    pub(crate) fn source_name(&self) -> String {
        match &self.saved_as {
            Some(path) => path.clone(),
            None => self.roots.spelling(&self.source_location()),
        }
    }

    /// Saves the source and the headers that are in memory, and renames each to the path that `save`
    /// gives. A text is left alone if its name is already that of a file with the same contents.
    pub(crate) fn save_texts(
        &mut self,
        save: impl Fn(&str, &[u8]) -> io::Result<String>,
    ) -> io::Result<()> {
        let save_if_absent = |name: &str, bytes: &[u8]| {
            if files::read(name.as_ref(), limits::SOURCE_BYTES).is_ok_and(|held| held == bytes) {
                return Ok(None);
            }
            save(&printable(name), bytes).map(Some)
        };
        if self.roots[SOURCE].kind == RootKind::Name {
            self.saved_as = save_if_absent(&self.shown_name, self.text.as_bytes())?;
        }
        for header in self.headers.values_mut() {
            header.saved_as = save_if_absent(&header.name, &header.bytes)?;
        }
        Ok(())
    }

    /// Adds a header in memory, unless there is one of that name.
    pub(crate) fn add_header(&mut self, name: &str, text: String) {
        let header = MemoryHeader {
            name: name.to_owned(),
            bytes: text.into(),
            saved_as: None,
        };
        self.headers.entry(normalised(name)).or_insert(header);
    }

    pub(crate) fn memory_header(&self, path: &str) -> Option<&MemoryHeader> {
        if self.headers.is_empty() {
            return None;
        }
        self.headers.get(&normalised(path))
    }

    /// The name in logs and in `__FILE__` of a header that is there.
    pub(crate) fn header_name(&self, location: &Location) -> String {
        if location.root == MEMORY
            && let Some(header) = self.memory_header(&location.path)
        {
            return header.name_in_logs();
        }
        self.roots.spelling(location)
    }

    /// The macros, as the directives that would have the same effect.
    pub(crate) fn macro_directives(&self) -> String {
        self.macros.iter().map(Macro::as_directive).collect()
    }

    /// The source, and those of the headers in memory and of `files` that `is_wanted` by their names.
    pub(crate) fn source_files<'a>(
        &self,
        files: impl IntoIterator<Item = &'a Location>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<SourceFile> {
        let mut sources = Vec::new();
        for location in files {
            let name = self.roots.spelling(location);
            if is_wanted(&name) {
                let path = self.roots.shown_path(location);
                let bytes = limits::read_file(&path, limits::SOURCE_BYTES).unwrap_or_default();
                sources.push(source_file(name, path.display().to_string(), &bytes));
            }
        }
        for header in self.headers.values() {
            let name = header.name_in_logs();
            if is_wanted(&name) {
                sources.push(source_file(name, header.name.clone(), &header.bytes));
            }
        }
        sources.push(SourceFile {
            name: self.source_name(),
            shown: self.shown_name.clone(),
            text: self.text.clone(),
        });
        sources
    }
}

pub(crate) fn source_file(name: String, shown: String, bytes: &[u8]) -> SourceFile {
    let text = with_plain_spaces(decode_lossily(bytes)).into();
    SourceFile { name, shown, text }
}

fn memory_headers(code: &Code) -> BTreeMap<String, MemoryHeader> {
    let mut headers = BTreeMap::new();
    for (name, bytes) in &code.headers {
        let header = MemoryHeader {
            name: name.clone(),
            bytes: bytes.clone(),
            saved_as: None,
        };
        headers.insert(normalised(name), header);
    }
    headers
}

fn pre_include(name: String, roots: &mut Roots) -> PreInclude {
    let path = Path::new(&name);
    if path.is_absolute()
        && let Some(folder) = path.parent()
        && let Some(file_name) = path.file_name()
    {
        let root = roots.add_folder(folder);
        return PreInclude::File(Location::new(root, &file_name.to_string_lossy()));
    }
    PreInclude::Name(name)
}
