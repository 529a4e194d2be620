//! What a request produced.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::artifact::{Artifact, Instantiation};
use super::signature::{Constant, Signature, Signatures};
use crate::util::files;
use crate::{Arch, Argument, Diagnostic, Emit, Error, KernelFacts, Mode, Result, Timings};

/// What a request produced. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) artifact: Arc<Artifact>,
    pub(crate) diagnostics: Arc<[Diagnostic]>,
    pub(crate) dependencies: Arc<[PathBuf]>,
    pub(crate) timings: Timings,
    pub(crate) is_cached: bool,
    pub(crate) not_cached: Option<String>,
    facts: Arc<Tables>,
}

/// What is worked out from the artifact when it is first asked for. Clones of an output share it.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    names: OnceLock<Names>,
    facts: OnceLock<Result<Facts>>,
    signatures: OnceLock<Result<Signatures>>,
}

#[derive(Debug, Default)]
struct Names {
    /// The symbol of each instantiated expression.
    as_written: HashMap<String, String>,
    /// The symbols that each expression, kernel's symbol and plain name can mean.
    without_spaces: BTreeMap<String, Vec<String>>,
}

#[derive(Debug)]
struct Facts {
    kernels: Vec<KernelFacts>,
    /// The position among `kernels` that `facts_of` gives for each symbol.
    by_symbol: HashMap<String, usize>,
}

impl Output {
    pub(crate) fn new(
        artifact: Arc<Artifact>,
        diagnostics: Vec<Diagnostic>,
        dependencies: Vec<PathBuf>,
    ) -> Self {
        Self {
            artifact,
            diagnostics: diagnostics.into(),
            dependencies: dependencies.into(),
            timings: Timings::default(),
            is_cached: false,
            not_cached: None,
            facts: Arc::default(),
        }
    }

    /// The image, ready for `cuModuleLoadData`: PTX ends in a NUL.
    ///
    /// In cudarc, that is `context.load_module(Ptx::from_binary(output.image().to_vec()))`.
    pub fn image(&self) -> &[u8] {
        &self.artifact.image
    }

    /// The image as a file holds it, which for PTX is without the NUL.
    pub fn file_contents(&self) -> &[u8] {
        match self.ptx() {
            Some(ptx) if self.emit() == Emit::Ptx => ptx.as_bytes(),
            _ => self.image(),
        }
    }

    /// The text, if the image is PTX or the request [keeps](crate::Cuda::keep_ptx) its PTX.
    pub fn ptx(&self) -> Option<&str> {
        if self.emit() != Emit::Ptx {
            return self.artifact.ptx.as_deref();
        }
        str::from_utf8(self.image().strip_suffix(&[0])?).ok()
    }

    /// Writes [`file_contents`](Self::file_contents) to `path`, whole or not at all.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io), which leaves an existing file as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        files::write_whole(path, self.file_contents())
            .map_err(|cause| Error::io("write", path, cause))
    }

    /// The kind of image.
    pub fn emit(&self) -> Emit {
        self.artifact.emit
    }

    /// Whether a CUDA source got bare NVRTC's meaning or nvcc's. It is `None` for any other request,
    /// and for an entry of a bundle whose release had no modes.
    pub fn mode(&self) -> Option<Mode> {
        self.artifact.mode
    }

    /// The archs that it was compiled for. OpenCL has none.
    pub fn archs(&self) -> &[Arch] {
        &self.artifact.archs
    }

    /// The name to give the driver for a kernel or a variable: for an expression that was
    /// [instantiated](crate::Cuda::instantiate), or for a kernel's plain name (`saxpy`, `geo::fill`).
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the image has no such name, or several
    /// kernels have it.
    pub fn symbol(&self, expression: &str) -> Result<&str> {
        let names = self.names();
        if let Some(symbol) = names.as_written.get(expression) {
            return Ok(symbol);
        }
        let matches = names.without_spaces.get(&without_spaces(expression));
        let matches = matches.map(Vec::as_slice).unwrap_or_default();
        match matches {
            [kernel] => Ok(kernel),
            [] => Err(Error::input(format!(
                "the image has no `{expression}`. Pass a template or a variable to `instantiate`. \
                 Its kernels are {:?}.",
                self.kernels()
            ))),
            _ => Err(Error::input(format!(
                "`{expression}` is overloaded. Use one of {matches:?}."
            ))),
        }
    }

    /// Each name that [`symbol`](Self::symbol) accepts, without its white space, and its symbol.
    pub(crate) fn symbols_by_name(&self) -> Vec<(String, &str)> {
        let mut table = Vec::new();
        for (name, symbols) in &self.names().without_spaces {
            if let [symbol] = &symbols[..] {
                table.push((name.clone(), symbol.as_str()));
            }
        }
        table
    }

    fn names(&self) -> &Names {
        self.facts.names.get_or_init(|| Names::of(&self.artifact))
    }

    /// Each instantiated expression, with its symbol. If the request names none, they are those that its
    /// launchers make.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, &str)> {
        let instantiations = self.artifact.symbols.iter();
        instantiations.map(|each| (each.expression.as_str(), each.symbol.as_str()))
    }

    /// The symbols of the image's kernels, sorted. They cannot be read from LTO-IR, OptiX IR or
    /// Tile IR.
    pub fn kernels(&self) -> &[String] {
        &self.artifact.kernels
    }

    /// The facts about each of the [`kernels`](Self::kernels) on each arch, as [`inspect`](crate::inspect) gives them,
    /// and with the spills that the log reports. The image is read at the first call, and clones share
    /// the answer.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) for LTO-IR, OptiX IR, Tile IR and OpenCL's
    /// binaries, which tell nothing about their kernels. The errors of [`inspect`](crate::inspect) apply too.
    pub fn facts(&self) -> Result<&[KernelFacts]> {
        Ok(&self.indexed_facts()?.kernels)
    }

    /// The facts about one kernel, which is named by its symbol or as for [`symbol`](Self::symbol). In a
    /// fatbin they are those of the first arch with machine code, or else of the first PTX.
    ///
    /// # Errors
    ///
    /// Those of [`facts`](Self::facts) and of [`symbol`](Self::symbol), and
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the name is a variable's.
    pub fn facts_of(&self, kernel: &str) -> Result<&KernelFacts> {
        let facts = self.indexed_facts()?;
        // Looking for a symbol first saves demangling every kernel's name.
        let mut position = facts.by_symbol.get(kernel);
        if position.is_none() {
            position = facts.by_symbol.get(self.symbol(kernel)?);
        }
        match position {
            Some(&position) => Ok(&facts.kernels[position]),
            None => Err(not_a_kernel(kernel)),
        }
    }

    fn indexed_facts(&self) -> Result<&Facts> {
        let facts = self.facts.facts.get_or_init(|| self.read_facts());
        facts.as_ref().map_err(Clone::clone)
    }

    fn read_facts(&self) -> Result<Facts> {
        let mut kernels = match self.emit() {
            Emit::Cubin | Emit::Fatbin | Emit::Ptx => rtc_image::inspect(self.image())?,
            Emit::LtoIr => return Err(rtc_image::Error::tells_nothing("LTO-IR").into()),
            Emit::OptixIr => return Err(rtc_image::Error::tells_nothing("OptiX IR").into()),
            Emit::TileIr => return Err(rtc_image::Error::tells_nothing("Tile IR").into()),
            Emit::OpenClBinary => {
                return Err(rtc_image::Error::tells_nothing("an OpenCL binary").into());
            }
        };
        // A link's image can also hold the device runtime's own kernels, which `kernels` leaves out.
        kernels.retain(|kernel| self.kernels().binary_search(&kernel.symbol).is_ok());
        rtc_image::add_spills(self.log(), &mut kernels);
        let mut by_symbol = HashMap::new();
        for (position, kernel) in kernels.iter().enumerate() {
            let chosen = by_symbol.entry(kernel.symbol.clone()).or_insert(position);
            if kernels[*chosen].arch.is_virtual && !kernel.arch.is_virtual {
                *chosen = position;
            }
        }
        Ok(Facts {
            kernels: kernels.into_iter().map(KernelFacts::new).collect(),
            by_symbol,
        })
    }

    /// The kernels' signatures, with the layouts of their classes.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) unless the request [asked](crate::Cuda::signatures) for them.
    pub fn signatures(&self) -> Result<&Signatures> {
        let Some(encoded) = &self.artifact.signatures else {
            return Err(Error::input(
                "the output has no signatures. Ask for them with `Cuda::signatures(true)`, on a request \
                 that is not a link's source.",
            ));
        };
        let decoded = self
            .facts
            .signatures
            .get_or_init(|| Signatures::decode(encoded));
        decoded.as_ref().map_err(Clone::clone)
    }

    /// The signature of one kernel, which is named by its symbol or as for [`symbol`](Self::symbol).
    ///
    /// # Errors
    ///
    /// Those of [`signatures`](Self::signatures) and of [`symbol`](Self::symbol), and
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the name is a variable's.
    pub fn signature(&self, kernel: &str) -> Result<&Signature> {
        let found = self.signatures()?.kernels.get(self.symbol(kernel)?);
        found.ok_or_else(|| not_a_kernel(kernel))
    }

    /// The value of an expression that the request [evaluates](crate::Cuda::evaluate), spelt as it was there.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the request did not have that expression.
    pub fn constant(&self, expression: &str) -> Result<Constant> {
        if self.artifact.signatures.is_some()
            && let Some(constant) = self.signatures()?.constants.get(expression)
        {
            return Ok(*constant);
        }
        Err(Error::input(format!(
            "the output has no value for `{expression}`. Pass it to `Cuda::evaluate`, spelt in the same way."
        )))
    }

    /// Checks the types of a launch's arguments against the kernel's [signature](Self::signature).
    /// [`Argument`] lists what passes for what.
    ///
    /// ```
    /// use rtc_compiler::{Argument, Compiler, Cuda};
    ///
    /// let source = "__global__ void scale(float* values, float factor) {}";
    /// let request = Cuda::new("scale.cu", source).arch("sm_80").signatures(true);
    /// let output = Compiler::builder().no_cache().build()?.compile(request)?;
    /// let arguments = [Argument::of_type::<*mut f32>(), Argument::of(&2)];
    /// assert_eq!(
    ///     output.check_arguments("scale", &arguments).unwrap_err().message(),
    ///     "parameter 2 of the kernel `scale` is `float factor`, but was given `i32`"
    /// );
    /// # Ok::<(), rtc_compiler::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`signature`](Self::signature), and [`ErrorKind::Input`](crate::ErrorKind::Input) for the first
    /// argument that does not fit.
    pub fn check_arguments(&self, kernel: &str, arguments: &[Argument]) -> Result<()> {
        self.signatures()?
            .check_arguments(self.signature(kernel)?, arguments)
    }

    /// Checks a Rust struct, as [`fields!`](crate::fields) describes it, against a class that a kernel's parameter
    /// holds or points to.
    ///
    /// # Errors
    ///
    /// Those of [`signatures`](Self::signatures), and [`ErrorKind::Input`](crate::ErrorKind::Input) if there is no
    /// such class, or for the first field that differs.
    pub fn check_struct(&self, class: &str, fields: &Argument) -> Result<()> {
        self.signatures()?.check_struct(class, fields)
    }

    /// The warnings and notes. A cached output has the same ones.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The library's own log, followed by anything that a worker printed.
    pub fn log(&self) -> &str {
        &self.artifact.log
    }

    /// The files of yours that the result depends on, the source first: those that the compiler
    /// read, and those that `__has_include` found. The toolkit's are left out.
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.dependencies
    }

    /// How long each stage of this request took. A cached output has those of the hit.
    pub fn timings(&self) -> Timings {
        self.timings
    }

    /// Whether it came from the cache, or from a [`Bundle`](crate::Bundle).
    pub fn is_cached(&self) -> bool {
        self.is_cached
    }

    /// Why the result was not stored, so that the same request will be compiled again. It is `None`
    /// if the result was stored or came from the cache, and if the cache is turned off. A link also
    /// has the reason of any of its sources.
    pub fn not_cached(&self) -> Option<&str> {
        self.not_cached.as_deref()
    }

    /// Adds `diagnostic` after the others, unless it is among them.
    pub(crate) fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics = [&self.diagnostics[..], &[diagnostic]].concat().into();
        }
    }
}

impl Names {
    fn of(artifact: &Artifact) -> Self {
        let mut names = Self::default();
        for kernel in &artifact.kernels {
            let mut spellings = vec![kernel.clone()];
            if let Some(plain_name) = rtc_image::plain_name(kernel) {
                spellings.push(without_spaces(&plain_name));
            }
            for spelling in spellings {
                let symbols = names.without_spaces.entry(spelling).or_default();
                symbols.push(kernel.clone());
            }
        }
        // An instantiated expression hides a kernel's name, and the first of two equal ones wins.
        for Instantiation { expression, symbol } in artifact.symbols.iter().rev() {
            names.as_written.insert(expression.clone(), symbol.clone());
            let spelling = without_spaces(expression);
            names.without_spaces.insert(spelling, vec![symbol.clone()]);
        }
        names
    }
}

fn not_a_kernel(name: &str) -> Error {
    Error::input(format!("`{name}` is not one of the image's kernels"))
}

pub(crate) fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
