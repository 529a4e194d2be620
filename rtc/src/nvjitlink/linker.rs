use std::path::Path;

use super::NvJitLink;
use super::handle::Handle;
use crate::call::{fetch, non_empty};
use crate::input::{Kept, read_file};
use crate::strings::{CStrings, c_path, text};
use crate::threads::Confined;
use crate::{Error, InputKind, Result};

/// A link in progress.
///
/// It is `Send` and `Sync`, but all linkers make their calls on one thread, so they take turns.
/// Called from several threads, nvJitLink crashes or, once it has refused a cubin, hangs.
///
/// nvJitLink would complete a link without an input that it refused. So after a failed add, every
/// later call is [`Error::Finished`]. Adding after the end would crash it, so that does not compile:
///
/// ```compile_fail,E0382
/// fn late(mut linker: rtc::nvjitlink::Linker) {
///     let _ = linker.complete();
///     let _ = linker.add_file(rtc::InputKind::Ptx, "late.ptx");
/// }
/// ```
#[derive(Debug)]
#[doc(alias = "nvJitLinkDestroy")]
pub struct Linker {
    handle: Confined<Handle>,
    failed: bool,
}

/// A link that completed.
#[derive(Debug)]
pub struct Linked(Linker);

impl Linker {
    /// Starts a link with nvJitLink's own options, of which `-arch` is required.
    ///
    /// # Limits
    ///
    /// CUDA 13 ends the process on some archs that do not exist.
    #[doc(alias = "nvJitLinkCreate")]
    pub fn new(library: &NvJitLink, options: &[&str]) -> Result<Self> {
        for arch in options
            .iter()
            .filter_map(|option| option.strip_prefix("-arch="))
        {
            if arch.chars().filter(char::is_ascii_digit).count() < 2 {
                return Err(Error::invalid(
                    format!("`{arch}`"),
                    "is not an arch such as sm_80",
                ));
            }
        }
        let (library, options) = (library.clone(), CStrings::new("an option", options)?);
        let mut linker = Self {
            handle: Confined::new(|| Handle::new(library, options))?,
            failed: false,
        };
        linker.step(Handle::create)?;
        Ok(linker)
    }

    /// Adds an input from memory, under the name that the logs are to use.
    #[doc(alias = "nvJitLinkAddData")]
    pub fn add_data(&mut self, kind: InputKind, data: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let input = Kept::checked(kind, data.as_ref(), name);
        self.step(|handle| input.and_then(|(kind, input)| handle.add_data(kind, input)))
    }

    /// Adds an input from a file.
    #[doc(alias = "nvJitLinkAddFile")]
    pub fn add_file(&mut self, kind: InputKind, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref().to_owned();
        self.step(move |handle| {
            let kind = kind.check(&read_file(&path)?, &path.to_string_lossy())?;
            handle.add_file(kind, c_path(&path)?)
        })
    }

    /// Links what was added. An error holds the error log.
    ///
    /// # Limits
    ///
    /// A symbol that is defined twice does not fail the link: nvJitLink only prints it on standard
    /// error, and says nothing if one definition is in LTO-IR and the other is not. CUDA 12.8 prints
    /// the name of an undefined symbol there too, rather than in the log. A cubin that is not
    /// relocatable is passed over in silence. After a duplicate symbol, a later link with LTO in
    /// the same process can crash.
    #[doc(alias = "nvJitLinkComplete")]
    pub fn complete(mut self) -> Result<Linked> {
        self.step(Handle::complete)?;
        Ok(Linked(self))
    }

    /// The errors so far.
    #[doc(alias = "nvJitLinkGetErrorLog", alias = "nvJitLinkGetErrorLogSize")]
    pub fn error_log(&self) -> Result<String> {
        self.handle.with(Handle::error_log)
    }

    /// The other messages so far.
    #[doc(alias = "nvJitLinkGetInfoLog", alias = "nvJitLinkGetInfoLogSize")]
    pub fn info_log(&self) -> Result<String> {
        self.handle.with(Handle::info_log)
    }

    fn step(
        &mut self,
        work: impl FnOnce(&mut Handle) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if self.failed {
            return Err(Error::Finished);
        }
        let outcome = self.handle.with(work);
        self.failed = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| self.error_log()))
    }
}

macro_rules! output {
    ($linked:expr, $size:ident, $get:ident, $reason:literal) => {
        $linked.0.handle.with(|handle| {
            // SAFETY: the handle is live, and the two functions are a pair.
            unsafe { fetch!(handle.library, handle.raw, $size, $get) }
                .map_err(|error| error.with_log(|| Ok($reason.to_owned())))
                .and_then(|bytes| non_empty(bytes, stringify!($get), $reason))
        })
    };
}

impl Linked {
    /// The cubin.
    #[doc(
        alias = "nvJitLinkGetLinkedCubin",
        alias = "nvJitLinkGetLinkedCubinSize"
    )]
    pub fn cubin(&self) -> Result<Vec<u8>> {
        output!(
            self,
            nvJitLinkGetLinkedCubinSize,
            nvJitLinkGetLinkedCubin,
            "a cubin needs -arch=sm_XY, inputs for that arch, and no -ptx"
        )
    }

    /// The PTX, without its closing NUL.
    #[doc(alias = "nvJitLinkGetLinkedPtx", alias = "nvJitLinkGetLinkedPtxSize")]
    pub fn ptx(&self) -> Result<String> {
        output!(
            self,
            nvJitLinkGetLinkedPtxSize,
            nvJitLinkGetLinkedPtx,
            "PTX needs -lto and -ptx, and only LTO-IR as input"
        )
        .map(text)
    }

    /// The linked LTO-IR.
    #[doc(
        alias = "nvJitLinkGetLinkedLTOIR",
        alias = "nvJitLinkGetLinkedLTOIRSize"
    )]
    pub fn lto_ir(&self) -> Result<Vec<u8>> {
        output!(
            self,
            nvJitLinkGetLinkedLTOIRSize,
            nvJitLinkGetLinkedLTOIR,
            "LTO-IR needs -lto, and only LTO-IR as input"
        )
    }

    /// See [`Linker::error_log`].
    pub fn error_log(&self) -> Result<String> {
        self.0.error_log()
    }

    /// See [`Linker::info_log`].
    pub fn info_log(&self) -> Result<String> {
        self.0.info_log()
    }
}
