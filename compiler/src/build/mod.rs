//! Compiling kernels in a build script, with no nvcc and no host compiler.
//!
//! ```no_run
//! // build.rs
//! fn main() -> rtc_compiler::Result<()> {
//!     rtc_compiler::build::Kernels::new("kernels")
//!         .arch("sm_80")
//!         .arch("sm_90")
//!         .arch("compute_90")
//!         .build()
//! }
//! ```
//!
//! That gives each file a fatbin, with two cubins and with PTX for newer GPUs. PTX alone would fail
//! on a driver that is older than the toolkit. Host code, such as a function that launches a kernel,
//! is not compiled.
//!
//! The crate then embeds the images, and needs nothing of this one at run time:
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
//! | `SYMBOLS: &[(&str, &str)]` | each expression that was instantiated, by the script or by a launcher, with its symbol |
//! | `fn symbol(&str) -> Option<&'static str>` | the [symbol](crate::Output::symbol) of such an expression, or of a kernel's plain name |
//! | `PTX: &str` | the text, if the script asks for PTX: with [`build_ptx`](Kernels::build_ptx), [`emit`](Cuda::emit) or one `compute_` arch |
//!
//! [`bindings`](Kernels::bindings) adds a struct for each kernel's arguments, and one for each class that they need.
//!
//! As nvcc does, it adds the flags in `NVCC_PREPEND_FLAGS` and `NVCC_APPEND_FLAGS` to each file's options.
//!
//! # Patterns
//!
//! A pattern is a file's path inside the folder, with `/` between its parts, or a glob for such paths.
//! `*`, `?` and `[a-z]` match within one part, and `**/` matches any number of folders. So `*.cu` is
//! the files directly in the folder, `nn/**` is all below `nn`, and `**/test_*.cu` is such files at
//! any depth. A pattern that matches no `.cu` file of the folder is an error.
//!
//! # On docs.rs
//!
//! If `DOCS_RS` is set and the files cannot be compiled, as when there is no toolkit, the same items are
//! generated and a warning gives the cause. They have no kernels and no bindings, and no driver will load their images.

mod cargo;
mod cross;
mod failure;
mod file;
mod generate;
mod nvcc_variables;
mod sources;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use self::file::KernelFile;
use self::generate::{Contents, Mode};
use self::sources::{Source, Sources};
use crate::pipeline::batch::Owner;
use crate::{Arch, Bindings, Compiler, Cuda, Emit, Error, Output, Request, Result};

type Configure<'a> = Box<dyn Fn(&str, Cuda) -> Cuda + 'a>;

/// A change to each file's request. They are made in the order given, since a closure may return
/// another request than the one that it got.
enum Step<'a> {
    Arch(String),
    Option(String),
    Configure(Configure<'a>),
}

/// An arch for the files that a pattern matches.
struct OwnArch {
    pattern: String,
    arch: String,
}

/// A folder of `.cu` files, to be compiled by a build script.
#[must_use = "nothing is compiled until `build` is called"]
pub struct Kernels<'a> {
    folder: PathBuf,
    file_name: String,
    /// The patterns given to `files`. It is `None` until that is called.
    wanted: Option<Vec<String>>,
    excluded: Vec<String>,
    own_archs: Vec<OwnArch>,
    default_archs: Vec<String>,
    steps: Vec<Step<'a>>,
    include_dirs: Vec<PathBuf>,
    allows_other_long: bool,
    bindings: Option<Bindings>,
    compiler: Option<Compiler>,
}

impl<'a> Kernels<'a> {
    /// Every `.cu` file in `folder` and below it. A relative path starts at the package's root.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            file_name: "kernels.rs".into(),
            wanted: None,
            excluded: Vec::new(),
            own_archs: Vec::new(),
            default_archs: Vec::new(),
            steps: Vec::new(),
            include_dirs: Vec::new(),
            allows_other_long: false,
            bindings: None,
            compiler: None,
        }
    }

    /// Compiles only the files that one of these [patterns](self#patterns) matches, or one from
    /// another call.
    pub fn files(mut self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let wanted = self.wanted.get_or_insert_default();
        for pattern in patterns {
            wanted.push(pattern.as_ref().to_owned());
        }
        self
    }

    /// Leaves out the files that one of these [patterns](self#patterns) matches, even if
    /// [`files`](Self::files) names them.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for pattern in patterns {
            self.excluded.push(pattern.as_ref().to_owned());
        }
        self
    }

    /// Adds an [arch](Cuda::arch) for every file but those that [have their own](Self::arch_for).
    ///
    /// A file with no arch takes it from the variable `RTC_ARCH`, or else from `CUDA_COMPUTE_CAP`, or
    /// else from [`default_arch`](Self::default_arch), or else from the build machine's GPU.
    pub fn arch(mut self, arch: impl ToString) -> Self {
        self.steps.push(Step::Arch(arch.to_string()));
        self
    }

    /// Adds an arch for the files that a [pattern](self#patterns) matches. They then get none from
    /// [`arch`](Self::arch) or from the environment.
    pub fn arch_for(mut self, pattern: impl Into<String>, arch: impl ToString) -> Self {
        self.own_archs.push(OwnArch {
            pattern: pattern.into(),
            arch: arch.to_string(),
        });
        self
    }

    /// Adds an arch for the files that get none from the script or from the environment, in place of the
    /// build machine's GPU. The crate then builds anywhere, and its users can still set `RTC_ARCH`.
    pub fn default_arch(mut self, arch: impl ToString) -> Self {
        self.default_archs.push(arch.to_string());
        self
    }

    /// Adds these [options](Cuda::option) for every file. They may be nvcc's flags, as in
    /// `["-O3", "--use_fast_math", "-Xcompiler", "-fPIC"]`.
    pub fn options(mut self, options: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for option in options {
            self.steps.push(Step::Option(option.as_ref().to_owned()));
        }
        self
    }

    /// Adds a folder to search for headers.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Leaves out [a header, or a folder of them](Cuda::host_header), that only host code uses.
    pub fn host_header(self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.configure(move |_, request| request.host_header(&name))
    }

    /// Changes each file's request, for any other option. `change` is also given the file's path
    /// inside the folder, with `/` between its parts.
    pub fn configure(mut self, change: impl Fn(&str, Cuda) -> Cuda + 'a) -> Self {
        self.steps.push(Step::Configure(Box::new(change)));
        self
    }

    /// Puts [Rust types](Bindings) for its kernels' arguments into each module, so that a launch is checked when the
    /// crate is compiled.
    pub fn bindings(self, bindings: Bindings) -> Self {
        Self {
            bindings: Some(bindings),
            ..self
        }
    }

    /// The name of the Rust file in `OUT_DIR`, in place of `kernels.rs`.
    pub fn file_name(self, name: impl Into<String>) -> Self {
        Self {
            file_name: name.into(),
            ..self
        }
    }

    /// Whether to build for a target whose `long` has another width than the build machine's, as Windows
    /// has beside Linux. The kernels get the build machine's, so by default that is an error. Allow it if
    /// no kernel depends on that width.
    pub fn allow_other_long(self, on: bool) -> Self {
        Self {
            allows_other_long: on,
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

    /// The archs that the files have between them, as the calls so far and the environment decide, with
    /// `native` and `all` resolved. They are sorted, so the oldest is first. Nothing is compiled.
    ///
    /// # Errors
    ///
    /// If an arch or a pattern is malformed, or a file has no arch and there is no GPU. On
    /// [docs.rs](self#on-docsrs), archs that cannot be resolved are left out instead.
    pub fn archs(&self) -> Result<Vec<Arch>> {
        let sources = Sources::list(&self.folder)?;
        let chosen = sources.choose(self.wanted.as_deref(), &self.excluded)?;
        self.resolve_archs(&sources, chosen)
    }

    /// Like [`archs`](Self::archs), for the files that a [pattern](self#patterns) matches. They may be
    /// [excluded](Self::exclude) ones, such as those that the script gives to nvcc.
    pub fn archs_of(&self, pattern: &str) -> Result<Vec<Arch>> {
        let sources = Sources::list(&self.folder)?;
        self.resolve_archs(&sources, sources.named_by("archs_of", pattern)?)
    }

    /// Compiles the files, within Cargo's limit on jobs, and writes the Rust file. It shows warnings
    /// through Cargo, and has Cargo run the script again when a source, a header or the toolkit changes.
    ///
    /// # Errors
    ///
    /// The error covers every file that failed, and states a cause that they share once. A target with
    /// [another `long`](Self::allow_other_long) is an error too, and so is a processor's macro or `wchar_t` if the
    /// target has another processor.
    pub fn build(self) -> Result<()> {
        self.build_in(Mode::Images)
    }

    /// Like [`build`](Self::build), but compiles each file to PTX, even for an arch such as `80` or
    /// `sm_80`. Beside each module it also generates a constant with the text: `SAXPY: &str` for
    /// `saxpy.cu`. A driver refuses PTX from a toolkit that is newer than itself.
    ///
    /// # Errors
    ///
    /// Also if a file has several archs, or is set to [`emit`](Cuda::emit) something else.
    pub fn build_ptx(self) -> Result<()> {
        self.build_in(Mode::Ptx)
    }

    fn build_in(self, mode: Mode) -> Result<()> {
        let Some(out_dir) = std::env::var_os("OUT_DIR").map(PathBuf::from) else {
            return Err(Error::input(
                "OUT_DIR is not set. Call `Kernels::build` from a build script.",
            ));
        };
        generate::check_file_name(&out_dir, &self.file_name)?;
        let sources = Sources::list(&self.folder)?;
        let chosen = sources.choose(self.wanted.as_deref(), &self.excluded)?;
        let files = self.kernel_files(&sources, chosen, mode)?;
        cargo::watch_variables(&files);
        let compiled = self.compile(&files, &out_dir);
        let contents: Vec<_> = match &compiled {
            Ok(outputs) => {
                let contents = outputs
                    .iter()
                    .map(|output| Contents::of(output, self.bindings));
                contents.collect::<Result<_>>()?
            }
            // The variable alone is no reason to skip the compile: some people set it for real
            // builds, to keep other crates from downloading.
            Err(error) if cargo::is_docs_rs() => {
                cargo::warn(&format!(
                    "DOCS_RS is set, so placeholders stand for the kernels, and cannot be loaded.\n\
                     Cause: {error}"
                ));
                files.iter().map(|_| Contents::placeholder()).collect()
            }
            Err(error) => return Err(error.clone()),
        };
        generate::write(&out_dir, &self.file_name, mode, &files, &contents)
    }

    fn resolve_archs(&self, sources: &Sources<'_>, chosen: Vec<&Source>) -> Result<Vec<Arch>> {
        let files = self.kernel_files(sources, chosen, Mode::Images)?;
        cargo::watch_variables(&files);
        let mut archs = BTreeSet::new();
        let compiler = self.given_or_new_compiler()?;
        for file in &files {
            match file.archs(&compiler) {
                Ok(own) => archs.extend(own),
                // The build then gives the cause in its warning.
                Err(_) if cargo::is_docs_rs() => {}
                Err(error) => return Err(failure::with_arch_origin(error, file)),
            }
        }
        Ok(Vec::from_iter(archs))
    }

    /// The `chosen` files with their requests, for which no toolkit is needed.
    fn kernel_files(
        &self,
        sources: &Sources<'_>,
        chosen: Vec<&Source>,
        mode: Mode,
    ) -> Result<Vec<KernelFile>> {
        let names: Vec<_> = chosen.iter().map(|source| source.name.as_str()).collect();
        let modules = generate::module_names(&names)?;

        let mut own_archs: HashMap<&str, Vec<&str>> = HashMap::new();
        for OwnArch { pattern, arch } in &self.own_archs {
            for source in sources.named_by("arch_for", pattern)? {
                own_archs.entry(&source.name).or_default().push(arch);
            }
        }

        let mut files = Vec::new();
        for (source, module) in chosen.into_iter().zip(modules) {
            let archs = own_archs.remove(source.name.as_str()).unwrap_or_default();
            let mut request = self.request(source, &archs);
            if mode == Mode::Ptx {
                request = emitting_ptx(request, &source.name)?;
            }
            files.push(KernelFile::new(module, request, &self.default_archs)?);
        }
        Ok(files)
    }

    fn request(&self, source: &Source, own_archs: &[&str]) -> Cuda {
        let mut request = Cuda::file(&source.path);
        if let Some(option) = cross::char_option() {
            request = request.option(option);
        }
        for folder in &self.include_dirs {
            request = request.include_dir(folder);
        }
        for step in &self.steps {
            match step {
                Step::Arch(arch) if own_archs.is_empty() => request = request.arch(arch),
                Step::Arch(_) => {}
                Step::Option(option) => request = request.option(option),
                Step::Configure(change) => request = change(&source.name, request),
            }
        }
        for arch in own_archs {
            request = request.arch(arch);
        }
        request.signatures |= self.bindings.is_some();
        request.other_processor = cross::other_processor();
        request
    }

    fn given_or_new_compiler(&self) -> Result<Compiler> {
        match &self.compiler {
            Some(compiler) => Ok(compiler.clone()),
            None => Compiler::new(),
        }
    }

    fn compile(&self, files: &[KernelFile], out_dir: &Path) -> Result<Vec<Output>> {
        if !self.allows_other_long {
            cross::check_long()?;
        }
        let compiler = self.given_or_new_compiler()?;
        cargo::watch_folders(&self.folder, files, &compiler, out_dir);
        let requests: Vec<_> = files
            .iter()
            .map(|file| Request::from(&file.request))
            .collect();
        let jobserver = cargo::jobserver();
        let results = compiler
            .0
            .compile_all(requests, Owner::BuildScript(jobserver.as_ref()));
        cargo::report(&results);
        failure::outputs_or_error(files, results)
    }
}

impl fmt::Debug for Kernels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels")
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}

fn emitting_ptx(request: Cuda, name: &str) -> Result<Cuda> {
    match request.codegen.emit {
        None | Some(Emit::Ptx) => Ok(request.emit(Emit::Ptx)),
        Some(other) => Err(Error::input(format!(
            "`build_ptx` gives PTX, but {name:?} is set to emit {other}. Call `build` instead."
        ))),
    }
}
