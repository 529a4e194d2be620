//! A fatbin in the making.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::NvFatbin;
use super::sys::nvFatbinHandle;
use crate::call::{call, fetch, non_empty};
use crate::input::OwnedInput;
use crate::strings::{c_string, c_strings, pointers_to};
use crate::{Error, InputKind, Result};

/// A fatbin in the making. It is `Send` but not `Sync`.
///
/// An `arch` is the bare number, such as `80` or `90a`. An `identifier` names the entry for tools.
/// `options` are those for the driver's compiler, as one line.
///
/// # Errors
///
/// Each `add_` method gives [`Error::InvalidInput`] if its input fails [`InputKind::check`] or a
/// string has a NUL, and [`Error::Native`] if nvFatbin refuses the input. After a failed add, every
/// later call is [`Error::Finished`], so that no fatbin quietly lacks an image.
#[derive(Debug)]
pub struct Fatbin {
    library: NvFatbin,
    raw: nvFatbinHandle,
    has_failed: bool,
    /// Images may have been added through a handle that was lent.
    was_lent: AtomicBool,
    // nvFatbin's manual does not say that it copies what it is given, so all of it is kept.
    inputs: Vec<OwnedInput>,
    strings: Vec<CString>,
}

// SAFETY: the handle has one owner, and nvFatbin keeps no state for it in any thread.
unsafe impl Send for Fatbin {}

/// The pointers to an input that the [`Fatbin`] keeps.
struct RawInput {
    code: *const c_void,
    size: usize,
    identifier: *const c_char,
}

impl Fatbin {
    /// Starts a fatbin with nvFatbin's own options, such as `-compress=false`.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] for an unknown option, and [`Error::InvalidInput`] for one with a NUL.
    #[doc(alias = "nvFatbinCreate")]
    pub fn new(library: &NvFatbin, options: &[&str]) -> Result<Self> {
        let mut fatbin = Self {
            library: library.clone(),
            raw: ptr::null_mut(),
            has_failed: false,
            was_lent: AtomicBool::new(false),
            inputs: Vec::new(),
            strings: c_strings("an option", options)?,
        };
        let mut options = pointers_to(&fatbin.strings);
        // SAFETY: the array has that many C strings, and the handle is valid for writes. A failure
        // may set it, and it is then destroyed as any other.
        unsafe {
            call!(
                library,
                nvFatbinCreate(&mut fatbin.raw, options.as_mut_ptr(), options.len())
            )
        }?;
        Ok(fatbin)
    }

    /// Adds PTX, with or without its closing NUL.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors).
    #[doc(alias = "nvFatbinAddPTX")]
    pub fn add_ptx(
        &mut self,
        ptx: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.step(|this| {
            let ptx = this.keep_checked(InputKind::Ptx, ptx.as_ref(), identifier)?;
            let arch = this.keep_string("the arch", arch)?;
            let options = this.keep_string("the options", options)?;
            // SAFETY: the handle is live, and the checked bytes and the strings last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddPTX(
                        this.raw,
                        ptx.code.cast(),
                        ptx.size,
                        arch,
                        ptx.identifier,
                        options
                    )
                )
            }
        })
    }

    /// Adds a cubin.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors). nvFatbin refuses a cubin that is not for `arch`.
    #[doc(alias = "nvFatbinAddCubin")]
    pub fn add_cubin(
        &mut self,
        cubin: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
    ) -> Result<()> {
        self.step(|this| {
            let cubin = this.keep_checked(InputKind::Cubin, cubin.as_ref(), identifier)?;
            let arch = this.keep_string("the arch", arch)?;
            // SAFETY: the handle is live, and the checked bytes and the strings last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddCubin(this.raw, cubin.code, cubin.size, arch, cubin.identifier)
                )
            }
        })
    }

    /// Adds LTO-IR.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors).
    #[doc(alias = "nvFatbinAddLTOIR")]
    pub fn add_lto_ir(
        &mut self,
        ir: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.step(|this| {
            let ir = this.keep_checked(InputKind::LtoIr, ir.as_ref(), identifier)?;
            let arch = this.keep_string("the arch", arch)?;
            let options = this.keep_string("the options", options)?;
            // SAFETY: the handle is live, and the checked bytes and the strings last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddLTOIR(this.raw, ir.code, ir.size, arch, ir.identifier, options)
                )
            }
        })
    }

    /// Adds an index file.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors), and [`Error::Unsupported`] before CUDA 12.5.
    #[doc(alias = "nvFatbinAddIndex")]
    pub fn add_index(&mut self, index: impl AsRef<[u8]>, identifier: &str) -> Result<()> {
        self.step(|this| {
            let index = this.keep_checked(InputKind::Index, index.as_ref(), identifier)?;
            // SAFETY: the handle is live, and the bytes and the string last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddIndex(this.raw, index.code, index.size, index.identifier)
                )
            }
        })
    }

    /// Adds the relocatable PTX in a host object.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors), and [`Error::Unsupported`] before CUDA 12.5.
    #[doc(alias = "nvFatbinAddReloc")]
    pub fn add_reloc(&mut self, object: impl AsRef<[u8]>) -> Result<()> {
        self.step(|this| {
            let object = this.keep_checked(InputKind::Object, object.as_ref(), "object")?;
            // SAFETY: the handle is live, and the checked bytes last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddReloc(this.raw, object.code, object.size)
                )
            }
        })
    }

    /// Adds Tile IR.
    ///
    /// # Errors
    ///
    /// As for [every input](Self#errors), and [`Error::Unsupported`] before CUDA 13.1.
    #[doc(alias = "nvFatbinAddTileIR")]
    pub fn add_tile_ir(
        &mut self,
        ir: impl AsRef<[u8]>,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.step(|this| {
            let ir = this.keep_input(OwnedInput::new(ir.as_ref(), identifier)?);
            let options = this.keep_string("the options", options)?;
            // SAFETY: the handle is live, and the bytes and the strings last as long as it.
            unsafe {
                call!(
                    this.library,
                    nvFatbinAddTileIR(this.raw, ir.code, ir.size, ir.identifier, options)
                )
            }
        })
    }

    /// The fatbin's bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Finished`] after a failed add, and [`Error::InvalidInput`] if nothing was added.
    #[doc(alias = "nvFatbinGet", alias = "nvFatbinSize")]
    pub fn finish(self) -> Result<Vec<u8>> {
        if self.has_failed {
            return Err(Error::Finished);
        }
        if self.inputs.is_empty() && !self.was_lent.load(Ordering::Relaxed) {
            return Err(Error::invalid("the fatbin", "has no image. Add one first."));
        }
        // SAFETY: the handle is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.library, self.raw, nvFatbinSize, nvFatbinGet) }?;
        non_empty(bytes, "nvFatbinGet", "no image was added")
    }

    /// The `nvFatbinHandle`, which is valid for as long as `self` is. Do not destroy it.
    pub fn as_raw(&self) -> nvFatbinHandle {
        self.was_lent.store(true, Ordering::Relaxed);
        self.raw
    }

    /// Runs `add`, unless an earlier one has failed.
    fn step(&mut self, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.has_failed {
            return Err(Error::Finished);
        }
        let outcome = add(self);
        self.has_failed = outcome.is_err();
        outcome
    }

    fn keep_checked(
        &mut self,
        kind: InputKind,
        bytes: &[u8],
        identifier: &str,
    ) -> Result<RawInput> {
        let (_, input) = OwnedInput::checked(kind, bytes, identifier)?;
        Ok(self.keep_input(input))
    }

    fn keep_input(&mut self, mut input: OwnedInput) -> RawInput {
        let raw = RawInput {
            code: input.data(),
            size: input.size,
            identifier: input.name(),
        };
        self.inputs.push(input);
        raw
    }

    fn keep_string(&mut self, what: &str, text: &str) -> Result<*const c_char> {
        let string = c_string(what, text)?;
        let pointer = string.as_ptr();
        self.strings.push(string);
        Ok(pointer)
    }
}

impl Drop for Fatbin {
    #[doc(alias = "nvFatbinDestroy")]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the handle is live, and nothing borrows from it any more.
            let _ = unsafe { call!(self.library, nvFatbinDestroy(&mut self.raw)) };
        }
    }
}
