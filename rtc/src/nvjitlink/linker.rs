use std::ffi::CString;
use std::path::Path;
use std::ptr;

use super::NvJitLink;
use super::sys::{nvJitLinkHandle, nvJitLinkInputType};
use crate::call::{call, count, fetch, non_empty, on_large_stack};
use crate::input::{Kept, read_file};
use crate::strings::{CStrings, c_path, text};
use crate::{Error, InputKind, Result};

/// A link in progress. It is `Send` but not `Sync`.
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
pub struct Linker {
    library: NvJitLink,
    raw: nvJitLinkHandle,
    failed: bool,
    // nvJitLink keeps the pointers that it is given.
    options: CStrings,
    inputs: Vec<Kept>,
    paths: Vec<CString>,
}

// SAFETY: the handle has one owner, and nvJitLink keeps no state for it in any thread.
unsafe impl Send for Linker {}

/// A link that completed. It is `Send` but not `Sync`.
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
        for arch in options.iter().filter_map(|option| option.strip_prefix("-arch=")) {
            if arch.chars().filter(char::is_ascii_digit).count() < 2 {
                return Err(Error::invalid(format!("`{arch}`"), "is not an arch such as sm_80"));
            }
        }
        let mut linker = Self {
            library: library.clone(),
            raw: ptr::null_mut(),
            failed: false,
            options: CStrings::new("an option", options)?,
            inputs: Vec::new(),
            paths: Vec::new(),
        };
        let mut options = linker.options.pointers();
        // SAFETY: the array has that many C strings. A failure may set the handle, which holds the
        // log and is then destroyed with `linker`.
        unsafe {
            call!(
                library,
                nvJitLinkCreate(&mut linker.raw, count(options.len())?, options.as_mut_ptr())
            )
        }
        .map_err(|error| error.with_log(|| linker.error_log()))?;
        Ok(linker)
    }

    /// Adds an input from memory, under the name that the logs are to use.
    #[doc(alias = "nvJitLinkAddData")]
    pub fn add_data(&mut self, kind: InputKind, data: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let data = data.as_ref();
        self.step(|linker| {
            let (kind, mut input) = Kept::checked(kind, data, name)?;
            // SAFETY: the handle is live, and the checked bytes and their name last as long as it.
            let outcome = unsafe {
                call!(
                    linker.library,
                    nvJitLinkAddData(
                        linker.raw,
                        input_type(kind),
                        input.data(),
                        input.size,
                        input.name()
                    )
                )
            };
            linker.inputs.push(input);
            outcome
        })
    }

    /// Adds an input from a file.
    #[doc(alias = "nvJitLinkAddFile")]
    pub fn add_file(&mut self, kind: InputKind, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.step(|linker| {
            let kind = kind.check(&read_file(path)?, &path.to_string_lossy())?;
            let path = c_path(path)?;
            // SAFETY: the handle is live, and the path lasts as long as it.
            let outcome = unsafe {
                call!(linker.library, nvJitLinkAddFile(linker.raw, input_type(kind), path.as_ptr()))
            };
            linker.paths.push(path);
            outcome
        })
    }

    /// Links what was added. An error holds the error log.
    ///
    /// # Limits
    ///
    /// A symbol that is defined twice does not fail the link: nvJitLink only prints it on standard
    /// error. CUDA 12.8 prints the name of an undefined symbol there too, rather than in the log.
    #[doc(alias = "nvJitLinkComplete")]
    pub fn complete(mut self) -> Result<Linked> {
        if !self.failed && self.inputs.is_empty() && self.paths.is_empty() {
            return Err(Error::invalid("the link", "has no input. Add one first."));
        }
        // SAFETY: the handle is live, and has not been completed.
        self.step(|linker| unsafe { call!(linker.library, nvJitLinkComplete(linker.raw)) })?;
        Ok(Linked(self))
    }

    /// The errors so far.
    #[doc(alias = "nvJitLinkGetErrorLog", alias = "nvJitLinkGetErrorLogSize")]
    pub fn error_log(&self) -> Result<String> {
        if self.raw.is_null() {
            return Ok(String::new());
        }
        // SAFETY: the handle is live, and the two functions are a pair.
        unsafe { fetch!(self.library, self.raw, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog) }
            .map(text)
    }

    /// The other messages so far.
    #[doc(alias = "nvJitLinkGetInfoLog", alias = "nvJitLinkGetInfoLogSize")]
    pub fn info_log(&self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        unsafe { fetch!(self.library, self.raw, nvJitLinkGetInfoLogSize, nvJitLinkGetInfoLog) }
            .map(text)
    }

    fn step(&mut self, work: impl FnOnce(&mut Self) -> Result<()> + Send) -> Result<()> {
        if self.failed {
            return Err(Error::Finished);
        }
        let linker = &mut *self;
        let outcome = on_large_stack(move || work(linker));
        self.failed = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| self.error_log()))
    }
}

impl Drop for Linker {
    #[doc(alias = "nvJitLinkDestroy")]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the handle is live, and nothing borrows from it any more.
            let _ = unsafe { call!(self.library, nvJitLinkDestroy(&mut self.raw)) };
        }
    }
}

macro_rules! output {
    ($linked:expr, $size:ident, $get:ident, $reason:literal) => {
        // SAFETY: the handle is live, and the two functions are a pair.
        unsafe { fetch!($linked.0.library, $linked.0.raw, $size, $get) }
            .map_err(|error| error.with_log(|| Ok($reason.to_owned())))
            .and_then(|bytes| non_empty(bytes, stringify!($get), $reason))
    };
}

impl Linked {
    /// The cubin.
    #[doc(alias = "nvJitLinkGetLinkedCubin", alias = "nvJitLinkGetLinkedCubinSize")]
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
    #[doc(alias = "nvJitLinkGetLinkedLTOIR", alias = "nvJitLinkGetLinkedLTOIRSize")]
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

fn input_type(kind: InputKind) -> nvJitLinkInputType {
    match kind {
        InputKind::Cubin => nvJitLinkInputType::NVJITLINK_INPUT_CUBIN,
        InputKind::Ptx => nvJitLinkInputType::NVJITLINK_INPUT_PTX,
        InputKind::LtoIr => nvJitLinkInputType::NVJITLINK_INPUT_LTOIR,
        InputKind::Fatbin => nvJitLinkInputType::NVJITLINK_INPUT_FATBIN,
        InputKind::Object => nvJitLinkInputType::NVJITLINK_INPUT_OBJECT,
        InputKind::Library => nvJitLinkInputType::NVJITLINK_INPUT_LIBRARY,
        InputKind::Index => nvJitLinkInputType::NVJITLINK_INPUT_INDEX,
        InputKind::Any => nvJitLinkInputType::NVJITLINK_INPUT_ANY,
    }
}
