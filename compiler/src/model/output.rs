use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formats::log::demangled_name;
use crate::job::Artifact;
use crate::util::files;
use crate::{Arch, Diagnostic, Emit, Error, Result};

/// What a request produced. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) artifact: Arc<Artifact>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) dependencies: Vec<PathBuf>,
    pub(crate) cached: bool,
}

impl Output {
    /// The image, ready for `cuModuleLoadData`: PTX ends in a NUL.
    ///
    /// In cudarc, that is `context.load_module(Ptx::from_binary(output.image().to_vec()))`.
    pub fn image(&self) -> &[u8] {
        &self.artifact.image
    }

    /// The image as a file holds it, which for PTX is without the NUL.
    pub fn file_contents(&self) -> &[u8] {
        self.ptx().map_or(self.image(), str::as_bytes)
    }

    /// The text, if the image is PTX.
    pub fn ptx(&self) -> Option<&str> {
        let text = self
            .image()
            .strip_suffix(&[0])
            .filter(|_| self.emit() == Emit::Ptx)?;
        str::from_utf8(text).ok()
    }

    /// Writes [`file_contents`](Self::file_contents) to `path`, whole or not at all.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_whole(path.as_ref(), self.file_contents())
    }

    /// The kind of image.
    pub fn emit(&self) -> Emit {
        self.artifact.emit
    }

    /// The archs that it was compiled for. OpenCL has none.
    pub fn archs(&self) -> &[Arch] {
        &self.artifact.archs
    }

    /// The name to give the driver for a kernel or a variable: for an expression that was
    /// [instantiated](crate::Cuda::instantiate), or for a kernel's plain name (`saxpy`, `geo::fill`).
    pub fn symbol(&self, expression: &str) -> Result<&str> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let mut symbols = self.symbols();
        if let Some((_, symbol)) = symbols
            .find(|(known, _)| *known == expression || squeezed(known) == squeezed(expression))
        {
            return Ok(symbol);
        }
        let named = |kernel: &&String| {
            *kernel == expression
                || demangled_name(kernel)
                    .is_some_and(|name| squeezed(&name) == squeezed(expression))
        };
        match self.kernels().iter().filter(named).collect::<Vec<_>>()[..] {
            [kernel] => Ok(kernel),
            [] => Err(Error::input(format!(
                "the image has no `{expression}`. Pass a template or a variable to `instantiate`. Its kernels are {:?}.",
                self.kernels()
            ))),
            ref several => Err(Error::input(format!(
                "`{expression}` is overloaded. Use one of {several:?}."
            ))),
        }
    }

    /// Each instantiated expression, with its symbol.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, &str)> {
        self.artifact
            .symbols
            .iter()
            .map(|(expression, symbol)| (&**expression, &**symbol))
    }

    /// The symbols of the image's kernels, sorted. They cannot be read from LTO-IR or OptiX IR.
    pub fn kernels(&self) -> &[String] {
        &self.artifact.kernels
    }

    /// The warnings and notes. A cached output has the same ones.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The library's own log, followed by anything that a worker printed.
    pub fn log(&self) -> &str {
        &self.artifact.log
    }

    /// Every file of yours that the request could have read. The toolkit's are left out.
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.dependencies
    }

    /// Whether it came from the cache.
    pub fn is_cached(&self) -> bool {
        self.cached
    }
}
