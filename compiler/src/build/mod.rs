//! Compiling kernels in a build script, with no nvcc and no host compiler.
//!
//! ```no_run
//! // build.rs
//! fn main() -> rtc_compiler::Result<()> {
//!     rtc_compiler::init_workers();
//!     rtc_compiler::build::Kernels::new("kernels").arch("compute_80").build()
//! }
//! ```
//!
//! The crate then embeds them, and needs nothing of this one at run time:
//!
//! ```text
//! mod kernels {
//!     include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
//! }
//! ```
//!
//! `kernels/saxpy.cu` becomes the module `saxpy`, and `kernels/nn/conv-2d.cu` becomes `nn_conv_2d`.
//! Each module has:
//!
//! | item | what it is |
//! | --- | --- |
//! | `IMAGE: &[u8]` | the [image](crate::Output::image), aligned to 16 bytes |
//! | `KERNELS: &[&str]` | its [kernels' symbols](crate::Output::kernels) |
//! | `SYMBOLS: &[(&str, &str)]` | each instantiated expression, with its symbol |
//! | `fn symbol(&str) -> Option<&'static str>` | the symbol of such an expression |

mod generate;

use std::fmt;
use std::path::{Path, PathBuf};

use rtc::loader::{Component, Search};

use crate::util::files;
use crate::{Compiler, Cuda, Error, Request, Result, Severity};

type Configure<'a> = Box<dyn Fn(&str, Cuda) -> Cuda + 'a>;

/// A folder of `.cu` files, to be compiled by a build script.
#[must_use = "nothing is compiled until `build` is called"]
pub struct Kernels<'a> {
    folder: PathBuf,
    file_name: String,
    steps: Vec<Configure<'a>>,
    include_dirs: Vec<PathBuf>,
    compiler: Option<Compiler>,
}

impl<'a> Kernels<'a> {
    /// Every `.cu` file in `folder` and below it. A relative path starts at the package's root.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            file_name: "kernels.rs".into(),
            steps: Vec::new(),
            include_dirs: Vec::new(),
            compiler: None,
        }
    }

    /// Adds an [arch](Cuda::arch) for every file. With none, the build machine needs a GPU.
    pub fn arch(self, arch: impl ToString) -> Self {
        let arch = arch.to_string();
        self.configure(move |_, request| request.arch(&arch))
    }

    /// Adds a folder to search for headers.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Changes each file's request, for any other option. `change` is also given the file's path
    /// inside the folder, with `/` between its parts.
    pub fn configure(mut self, change: impl Fn(&str, Cuda) -> Cuda + 'a) -> Self {
        self.steps.push(Box::new(change));
        self
    }

    /// The name of the Rust file in `OUT_DIR`, in place of `kernels.rs`.
    pub fn file_name(self, name: impl Into<String>) -> Self {
        Self {
            file_name: name.into(),
            ..self
        }
    }

    /// Uses this compiler rather than one with the default settings.
    pub fn compiler(self, compiler: &Compiler) -> Self {
        Self {
            compiler: Some(compiler.clone()),
            ..self
        }
    }

    /// Compiles the files, within Cargo's limit on jobs, and writes the Rust file. It shows warnings
    /// through Cargo, and has Cargo run the script again when a source, a header or the toolkit changes.
    pub fn build(self) -> Result<()> {
        let out_dir = std::env::var_os("OUT_DIR").map(PathBuf::from);
        let out_dir = out_dir.ok_or_else(|| {
            Error::input("OUT_DIR is not set. Call `Kernels::build` from a build script.")
        })?;
        let (names, requests) = self.requests()?;
        let modules = generate::module_names(&names)?;
        let compiler = self.compiler.clone().map_or_else(Compiler::new, Ok)?;
        self.watch_inputs(&requests, &compiler, &out_dir);

        let results = compiler.collect_batch(
            requests.into_iter().map(Request::from).collect(),
            cargos_jobserver().as_ref(),
        );
        let (mut outputs, mut failures) = (Vec::new(), Vec::<Error>::new());
        for result in results {
            match result {
                Ok(output) => outputs.push(output),
                Err(error) => failures.push(error),
            }
        }
        for output in &outputs {
            output.dependencies().iter().for_each(|path| watch(path));
            let warnings = output
                .diagnostics()
                .iter()
                .filter(|diagnostic| diagnostic.severity != Severity::Note);
            for warning in warnings.map(ToString::to_string) {
                warning
                    .split(['\n', '\r'])
                    .for_each(|line| println!("cargo::warning={line}"));
            }
        }
        let merged = failures.into_iter().reduce(|mut all, next| {
            all.message += &format!("\n{}", next.message);
            all.log += &next.log;
            all.diagnostics.extend(next.diagnostics);
            all
        });
        merged.map_or_else(
            || generate::write(&out_dir, &self.file_name, &modules, &outputs),
            Err,
        )
    }

    fn requests(&self) -> Result<(Vec<String>, Vec<Cuda>)> {
        let mut paths = files::all_under(&self.folder)
            .map_err(|cause| Error::io("list", &self.folder, &cause))?;
        // Editors and archivers leave hidden files that end in `.cu` too.
        let is_hidden = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
                && !is_hidden(path)
        });
        if paths.is_empty() {
            return Err(Error::input(format!(
                "{} has no .cu file",
                self.folder.display()
            )));
        }
        let request = |path: PathBuf| {
            let parts = path
                .strip_prefix(&self.folder)
                .unwrap_or(&path)
                .iter()
                .map(|part| part.to_string_lossy());
            let name = parts.collect::<Vec<_>>().join("/");
            let request = self
                .include_dirs
                .iter()
                .fold(Cuda::file(path), Cuda::include_dir);
            let request = self
                .steps
                .iter()
                .fold(request, |request, step| step(&name, request));
            (name, request)
        };
        Ok(paths.into_iter().map(request).unzip())
    }

    /// Folders are watched whole, since a new file in one can hide a header that is in use.
    fn watch_inputs(&self, requests: &[Cuda], compiler: &Compiler, out_dir: &Path) {
        let mut paths = std::collections::BTreeSet::from([self.folder.as_path()]);
        paths.extend(
            requests
                .iter()
                .flat_map(|request| &request.code.include_dirs)
                .map(PathBuf::as_path),
        );
        if let Ok(toolkit) = compiler.toolkit() {
            paths.extend(
                toolkit
                    .include_dirs()
                    .iter()
                    .map(PathBuf::as_path)
                    .chain(toolkit.library(Component::Nvrtc).ok()),
            );
        }
        // One that is missing, or holds the build's own output, would rerun the script every time.
        let out_dir = out_dir.canonicalize().unwrap_or_default();
        paths
            .into_iter()
            .filter(|path| {
                path.canonicalize()
                    .is_ok_and(|real| !out_dir.starts_with(real))
            })
            .for_each(watch);
        Search::VARIABLES
            .iter()
            .for_each(|variable| println!("cargo::rerun-if-env-changed={variable}"));
    }
}

impl fmt::Debug for Kernels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels")
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}

/// Cargo has no escapes, so for a path that cannot stand on its line, the folder above is watched.
fn watch(path: &Path) {
    let fits = |text: &&str| !text.contains(['\n', '\r']) && text.trim() == *text;
    let text = path
        .ancestors()
        .find_map(|path| path.to_str().filter(fits))
        .unwrap_or_default();
    println!(
        "cargo::rerun-if-changed={}",
        if text.is_empty() { "." } else { text }
    );
}

#[allow(unsafe_code)]
fn cargos_jobserver() -> Option<jobserver::Client> {
    // SAFETY: this trusts the descriptors that the environment names. Cargo keeps them open for the
    // whole of a build script, and the call checks that they are pipes and duplicates them.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}
