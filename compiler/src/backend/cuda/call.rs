//! One run of NVRTC.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use rtc::nvrtc::{Compiled, Header, Nvrtc, Program};
use tempfile::TempPath;

use super::CudaTask;
use super::layout::Layout;
use super::options::is_late;
use super::staging::folder_for_nvrtc;
use crate::backend::options::as_strs;
use crate::formats::log::rename_files;
use crate::source::macros::Macro;
use crate::source::text::names::under_name;
use crate::util::scratch::Scratch;

/// The header, in NVRTC's memory, that holds the implicit names and the request's macros.
pub(super) const PRELUDE: &str = "__rtc_prelude.h";
/// An empty header, whose line in a listing shows where a precompiled header ends.
pub(super) const PCH_END: &str = "__rtc_pch_end.h";

pub(super) struct Call<'a> {
    pub(super) nvrtc: &'a Nvrtc,
    pub(super) task: &'a CudaTask,
    pub(super) layout: &'a Layout,
    pub(super) scratch: &'a Scratch,
    pub(super) options: Vec<String>,
    pub(super) source: &'a str,
    /// The lines that provide implicit names.
    pub(super) additions: String,
}

pub(super) struct Response {
    pub(super) result: rtc::Result<Compiled>,
    pub(super) log: String,
    /// The text of the listing, or why there was nowhere to write one.
    pub(super) listing: io::Result<String>,
}

/// Somewhere for NVRTC to write its listing.
enum ListingFile {
    /// It needs no temporary folder, and is reached through `/proc`.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    InMemory {
        path: PathBuf,
        _open: File,
    },
    OnDisk(TempPath),
}

impl Call<'_> {
    pub(super) fn late_macros(&self) -> impl Iterator<Item = &Macro> {
        self.task.unit.macros.iter().filter(|each| is_late(each))
    }

    /// Compiles the source as it is.
    pub(super) fn run(&self) -> Response {
        let macros: String = self.late_macros().map(Macro::as_directive).collect();
        let name = self.task.unit.source_name();
        if let Some(path) = &self.layout.source_copy {
            self.run_with(&format!("#include \"{path}\"\n"), &macros, None)
        } else if self.layout.program_name == name {
            self.run_with(self.source, &macros, None)
        } else {
            self.run_with(&under_name(&name, self.source), &macros, None)
        }
    }

    /// Compiles `source` in its place, after the directives `macros`.
    pub(super) fn run_with(
        &self,
        source: &str,
        macros: &str,
        pch_option: Option<String>,
    ) -> Response {
        let mut options = self.options.clone();
        let mut headers = Vec::new();
        let prelude = format!("{}{macros}", self.additions);
        if !prelude.is_empty() {
            options.push(format!("--pre-include={PRELUDE}"));
            headers.push(Header::new(PRELUDE, &prelude));
        }
        options.extend_from_slice(&self.layout.options);
        for (name, header) in &self.layout.in_memory {
            headers.push(Header::new(name, &header.text));
        }
        if let Some(option) = pch_option {
            options.push(option);
            headers.push(Header::new(PCH_END, ""));
        }
        let listing_file = ListingFile::new(self.scratch);
        if let Ok(file) = &listing_file {
            // These are options of NVRTC's front end, which NVIDIA does not document.
            options.push("-Xcudafe=-H".to_owned());
            options.push(format!("-Xcudafe=--error_output={}", file.path().display()));
        }

        let result = self.compile(source, &headers, &options);
        let log = match &result {
            Ok(compiled) => compiled.log().unwrap_or_default(),
            Err(error) => error.log().to_owned(),
        };
        let listing = listing_file.and_then(|file| fs::read(file.path()));
        Response {
            result,
            log,
            listing: listing.map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n")),
        }
    }

    /// `log` with the source under the user's name for it.
    pub(super) fn in_users_terms(&self, log: &str) -> String {
        let names = HashMap::from([(
            self.layout.program_name.clone(),
            self.task.unit.source_name(),
        )]);
        rename_files(log, &names)
    }

    fn compile(
        &self,
        source: &str,
        headers: &[Header<'_>],
        options: &[String],
    ) -> rtc::Result<Compiled> {
        let mut program =
            Program::new(self.nvrtc, source, Some(&self.layout.program_name), headers)?;
        for expression in &self.task.expressions {
            program.add_name_expression(expression)?;
        }
        program.compile(&as_strs(options))
    }
}

impl ListingFile {
    fn new(scratch: &Scratch) -> io::Result<Self> {
        if let Some(file) = Self::in_memory() {
            return Ok(file);
        }
        let file = tempfile::NamedTempFile::new_in(folder_for_nvrtc(scratch)?)?;
        Ok(Self::OnDisk(file.into_temp_path()))
    }

    #[cfg(target_os = "linux")]
    fn in_memory() -> Option<Self> {
        use rustix::fs::{MemfdFlags, memfd_create};

        let file = File::from(memfd_create("rtc-listing", MemfdFlags::CLOEXEC).ok()?);
        let path = crate::util::files::path_of_open(&file)?;
        // A file that NVRTC cannot open fails the compile.
        File::options().write(true).open(&path).ok()?;
        Some(Self::InMemory { path, _open: file })
    }

    #[cfg(not(target_os = "linux"))]
    fn in_memory() -> Option<Self> {
        None
    }

    fn path(&self) -> &std::path::Path {
        match self {
            Self::InMemory { path, .. } => path,
            Self::OnDisk(path) => path,
        }
    }
}
