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

mod cargo;
mod generate;

use std::fmt;
use std::path::{Path, PathBuf};

use crate::util::files;
use crate::{Compiler, Cuda, Error, Request, Result};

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
        let Some(out_dir) = std::env::var_os("OUT_DIR").map(PathBuf::from) else {
            return Err(Error::input(
                "OUT_DIR is not set. Call `Kernels::build` from a build script.",
            ));
        };
        let mut names = Vec::new();
        let mut requests = Vec::new();
        for path in self.sources()? {
            let name = self.name_of(&path);
            requests.push(self.request(path, &name));
            names.push(name);
        }
        let modules = generate::module_names(&names)?;
        let compiler = match &self.compiler {
            Some(compiler) => compiler.clone(),
            None => Compiler::new()?,
        };
        cargo::watch_folders(&self.folder, &requests, &compiler, &out_dir);

        let requests: Vec<_> = requests.into_iter().map(Request::from).collect();
        let mut outputs = Vec::new();
        let mut failure: Option<Error> = None;
        for result in compiler
            .0
            .compile_all(&requests, cargo::jobserver().as_ref())
        {
            match (result, &mut failure) {
                (Ok(output), _) => {
                    cargo::report(&output);
                    outputs.push(output);
                }
                (Err(error), Some(first)) => {
                    first.message += &format!("\n{}", error.message);
                    first.log += &error.log;
                    first.diagnostics.extend(error.diagnostics);
                }
                (Err(error), None) => failure = Some(error),
            }
        }
        match failure {
            Some(error) => Err(error),
            None => generate::write(&out_dir, &self.file_name, &modules, &outputs),
        }
    }

    fn sources(&self) -> Result<Vec<PathBuf>> {
        let mut paths = files::all_under(&self.folder)
            .map_err(|cause| Error::io("list", &self.folder, cause))?;
        paths.retain(|path| is_source(path));
        if paths.is_empty() {
            return Err(Error::input(format!(
                "{} has no .cu file",
                self.folder.display()
            )));
        }
        Ok(paths)
    }

    /// The path inside the folder, with `/` between its parts.
    fn name_of(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.folder).unwrap_or(path);
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        parts.join("/")
    }

    fn request(&self, path: PathBuf, name: &str) -> Cuda {
        let mut request = Cuda::file(path);
        for folder in &self.include_dirs {
            request = request.include_dir(folder);
        }
        for step in &self.steps {
            request = step(name, request);
        }
        request
    }
}

impl fmt::Debug for Kernels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels")
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}

fn is_source(path: &Path) -> bool {
    // Editors and archivers leave hidden files that end in `.cu` too.
    let is_hidden = path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden
        && path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
}
