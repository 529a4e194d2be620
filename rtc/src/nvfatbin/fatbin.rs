use std::ffi::{CString, c_char};
use std::ptr;

use super::NvFatbin;
use super::sys::nvFatbinHandle;
use crate::call::{call, fetch, non_empty};
use crate::input::Kept;
use crate::strings::{CStrings, c_string};
use crate::{Error, InputKind, Result};

/// A fatbin in the making. It is `Send` but not `Sync`.
///
/// An `arch` is the bare number, such as `80` or `90a`. An `identifier` names the entry for tools.
/// `options` are those for the driver's compiler, as one line. After a failed add, every later call
/// is [`Error::Finished`], so that no fatbin quietly lacks an image.
#[derive(Debug)]
pub struct Fatbin {
    library: NvFatbin,
    raw: nvFatbinHandle,
    failed: bool,
    // The manual does not say that nvFatbin copies what it is given.
    options: CStrings,
    entries: Vec<Entry>,
}

// SAFETY: the handle has one owner, and nvFatbin keeps no state for it in any thread.
unsafe impl Send for Fatbin {}

#[derive(Debug)]
struct Entry {
    code: Kept,
    arch: CString,
    options: CString,
}

impl Entry {
    fn arch(&self) -> *const c_char {
        self.arch.as_ptr()
    }

    fn options(&self) -> *const c_char {
        self.options.as_ptr()
    }
}

impl Fatbin {
    /// Starts a fatbin with nvFatbin's own options, such as `-compress=false`.
    #[doc(alias = "nvFatbinCreate")]
    pub fn new(library: &NvFatbin, options: &[&str]) -> Result<Self> {
        let options = CStrings::new("an option", options)?;
        let (library, raw, entries) = (library.clone(), ptr::null_mut(), Vec::new());
        let mut fatbin = Self {
            library,
            raw,
            failed: false,
            options,
            entries,
        };
        let mut options = fatbin.options.pointers();
        // SAFETY: the array has that many C strings, and the handle is valid for writes.
        unsafe {
            call!(
                fatbin.library,
                nvFatbinCreate(&mut fatbin.raw, options.as_mut_ptr(), options.len())
            )
        }?;
        Ok(fatbin)
    }

    /// Adds PTX, with or without its closing NUL.
    #[doc(alias = "nvFatbinAddPTX")]
    pub fn add_ptx(
        &mut self,
        ptx: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.add(
            Some(InputKind::Ptx),
            ptx.as_ref(),
            [arch, identifier, options],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe {
                    call!(
                        api,
                        nvFatbinAddPTX(
                            raw,
                            e.code.data().cast(),
                            e.code.size,
                            e.arch(),
                            e.code.name(),
                            e.options()
                        )
                    )
                }
            },
        )
    }

    /// Adds a cubin.
    #[doc(alias = "nvFatbinAddCubin")]
    pub fn add_cubin(
        &mut self,
        cubin: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
    ) -> Result<()> {
        self.add(
            Some(InputKind::Cubin),
            cubin.as_ref(),
            [arch, identifier, ""],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe {
                    call!(
                        api,
                        nvFatbinAddCubin(raw, e.code.data(), e.code.size, e.arch(), e.code.name())
                    )
                }
            },
        )
    }

    /// Adds LTO-IR.
    #[doc(alias = "nvFatbinAddLTOIR")]
    pub fn add_lto_ir(
        &mut self,
        ir: impl AsRef<[u8]>,
        arch: &str,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.add(
            Some(InputKind::LtoIr),
            ir.as_ref(),
            [arch, identifier, options],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe {
                    call!(
                        api,
                        nvFatbinAddLTOIR(
                            raw,
                            e.code.data(),
                            e.code.size,
                            e.arch(),
                            e.code.name(),
                            e.options()
                        )
                    )
                }
            },
        )
    }

    /// Adds an index file.
    #[doc(alias = "nvFatbinAddIndex")]
    pub fn add_index(&mut self, index: impl AsRef<[u8]>, identifier: &str) -> Result<()> {
        self.add(
            Some(InputKind::Index),
            index.as_ref(),
            ["", identifier, ""],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe {
                    call!(
                        api,
                        nvFatbinAddIndex(raw, e.code.data(), e.code.size, e.code.name())
                    )
                }
            },
        )
    }

    /// Adds the relocatable PTX in a host object.
    #[doc(alias = "nvFatbinAddReloc")]
    pub fn add_reloc(&mut self, object: impl AsRef<[u8]>) -> Result<()> {
        self.add(
            Some(InputKind::Object),
            object.as_ref(),
            ["", "object", ""],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe { call!(api, nvFatbinAddReloc(raw, e.code.data(), e.code.size)) }
            },
        )
    }

    /// Adds Tile IR.
    #[doc(alias = "nvFatbinAddTileIR")]
    pub fn add_tile_ir(
        &mut self,
        ir: impl AsRef<[u8]>,
        identifier: &str,
        options: &str,
    ) -> Result<()> {
        self.add(
            None,
            ir.as_ref(),
            ["", identifier, options],
            |api, raw, e| {
                // SAFETY: see `add`.
                unsafe {
                    call!(
                        api,
                        nvFatbinAddTileIR(
                            raw,
                            e.code.data(),
                            e.code.size,
                            e.code.name(),
                            e.options()
                        )
                    )
                }
            },
        )
    }

    /// The fatbin's bytes.
    #[doc(alias = "nvFatbinGet", alias = "nvFatbinSize")]
    pub fn finish(self) -> Result<Vec<u8>> {
        if self.failed {
            return Err(Error::Finished);
        }
        if self.entries.is_empty() {
            return Err(Error::invalid("the fatbin", "has no image. Add one first."));
        }
        // SAFETY: the handle is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.library, self.raw, nvFatbinSize, nvFatbinGet) }?;
        non_empty(bytes, "nvFatbinGet", "no image was added")
    }

    /// `call` gets a live handle, and checked bytes and C strings that last as long as the handle.
    fn add(
        &mut self,
        kind: Option<InputKind>,
        bytes: &[u8],
        [arch, identifier, options]: [&str; 3],
        call: fn(&NvFatbin, nvFatbinHandle, &mut Entry) -> Result<()>,
    ) -> Result<()> {
        if std::mem::replace(&mut self.failed, true) {
            return Err(Error::Finished);
        }
        let code = match kind {
            Some(kind) => Kept::checked(kind, bytes, identifier)?.1,
            None => Kept::new(bytes, identifier)?,
        };
        let mut entry = Entry {
            code,
            arch: c_string("the arch", arch)?,
            options: c_string("the options", options)?,
        };
        let outcome = call(&self.library, self.raw, &mut entry);
        self.entries.push(entry);
        self.failed = outcome.is_err();
        outcome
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
