use std::ffi::CStr;
use std::ptr;

use super::Program;
use super::sys::nvrtcResult;
use crate::call::{call, fetch, non_empty};
use crate::strings::{c_string, text};
use crate::{Error, Result};

/// A program that compiled. Like [`Program`], it is `Send` but not `Sync`.
///
/// An output that the options did not ask for is [`Error::EmptyOutput`].
#[derive(Debug)]
pub struct Compiled(pub(super) Program);

/// What came of a compile's attempt to make a precompiled header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PchStatus {
    /// It made one.
    Created,
    /// It did not try.
    NotAttempted,
    /// The heap was smaller than [`Compiled::pch_heap_size_required`].
    HeapExhausted,
    /// Something else prevented it; the log tells what.
    Failed,
}

macro_rules! output {
    ($compiled:expr, $size:ident, $get:ident, $reason:literal) => {
        // SAFETY: the program is live, and the two functions are a pair.
        unsafe { fetch!($compiled.0.nvrtc, $compiled.0.raw, $size, $get) }
            .and_then(|bytes| non_empty(bytes, stringify!($get), $reason))
    };
}

impl Compiled {
    /// The warnings and remarks. Bytes that are not UTF-8 are read as Latin-1.
    #[doc(alias = "nvrtcGetProgramLog", alias = "nvrtcGetProgramLogSize")]
    pub fn log(&self) -> Result<String> {
        self.0.log()
    }

    /// The PTX, without its closing NUL.
    #[doc(alias = "nvrtcGetPTX", alias = "nvrtcGetPTXSize")]
    pub fn ptx(&self) -> Result<String> {
        output!(
            self,
            nvrtcGetPTXSize,
            nvrtcGetPTX,
            "there is no PTX with -dlto, -optix-ir or -fdevice-syntax-only"
        )
        .map(text)
    }

    /// The cubin.
    #[doc(alias = "nvrtcGetCUBIN", alias = "nvrtcGetCUBINSize")]
    pub fn cubin(&self) -> Result<Vec<u8>> {
        output!(
            self,
            nvrtcGetCUBINSize,
            nvrtcGetCUBIN,
            "a cubin needs -arch=sm_XY rather than compute_XY, and no -dlto"
        )
    }

    /// The IR for link-time optimisation.
    #[doc(alias = "nvrtcGetLTOIR", alias = "nvrtcGetLTOIRSize")]
    pub fn lto_ir(&self) -> Result<Vec<u8>> {
        output!(self, nvrtcGetLTOIRSize, nvrtcGetLTOIR, "LTO-IR needs -dlto")
    }

    /// The same as [`lto_ir`](Self::lto_ir), under the name that CUDA 11 and 12 have for it.
    #[doc(alias = "nvrtcGetNVVM", alias = "nvrtcGetNVVMSize")]
    pub fn nvvm(&self) -> Result<Vec<u8>> {
        output!(self, nvrtcGetNVVMSize, nvrtcGetNVVM, "NVVM IR needs -dlto")
    }

    /// The IR for OptiX.
    #[doc(alias = "nvrtcGetOptiXIR", alias = "nvrtcGetOptiXIRSize")]
    pub fn optix_ir(&self) -> Result<Vec<u8>> {
        output!(
            self,
            nvrtcGetOptiXIRSize,
            nvrtcGetOptiXIR,
            "OptiX IR needs -optix-ir"
        )
    }

    /// The Tile IR.
    #[doc(alias = "nvrtcGetTileIR", alias = "nvrtcGetTileIRSize")]
    pub fn tile_ir(&self) -> Result<Vec<u8>> {
        output!(
            self,
            nvrtcGetTileIRSize,
            nvrtcGetTileIR,
            "Tile IR needs -enable-tile and a __tile_global__ function"
        )
    }

    /// The symbol for an expression that was [added](Program::add_name_expression), spelled the same.
    ///
    /// The name belongs to the program:
    ///
    /// ```compile_fail,E0515
    /// fn name(compiled: rtc::nvrtc::Compiled) -> &'static str {
    ///     compiled.lowered_name("fill<3>").unwrap()
    /// }
    /// ```
    #[doc(alias = "nvrtcGetLoweredName")]
    pub fn lowered_name(&self, expression: &str) -> Result<&str> {
        let c_expression = c_string("the name expression", expression)?;
        let mut name = ptr::null();
        // SAFETY: the program is live, the string ends in NUL, and `name` is valid for writes.
        unsafe {
            call!(
                self.0.nvrtc,
                nvrtcGetLoweredName(self.0.raw, c_expression.as_ptr(), &mut name)
            )
        }
        .map_err(|error| {
            error.with_log(|| Ok(format!("`{expression}` was not added before the compile")))
        })?;
        // SAFETY: a name that is not null is a C string that lives as long as the program.
        let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().ok());
        name.flatten()
            .filter(|name| !name.is_empty())
            .ok_or(Error::EmptyOutput {
                function: "nvrtcGetLoweredName",
                reason: "the expression must name a kernel or the address of a variable",
            })
    }

    /// Whether the compile made a precompiled header.
    #[doc(alias = "nvrtcGetPCHCreateStatus")]
    pub fn pch_create_status(&self) -> Result<PchStatus> {
        // SAFETY: the program is live.
        let Err(error) = (unsafe { call!(self.0.nvrtc, nvrtcGetPCHCreateStatus(self.0.raw)) })
        else {
            return Ok(PchStatus::Created);
        };
        match error.code().map(|code| nvrtcResult(code as _)) {
            Some(nvrtcResult::NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED) => Ok(PchStatus::NotAttempted),
            Some(nvrtcResult::NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED) => {
                Ok(PchStatus::HeapExhausted)
            }
            Some(nvrtcResult::NVRTC_ERROR_PCH_CREATE) => Ok(PchStatus::Failed),
            _ => Err(error),
        }
    }

    /// The heap, in bytes, that this program's precompiled header needs.
    #[doc(alias = "nvrtcGetPCHHeapSizeRequired")]
    pub fn pch_heap_size_required(&self) -> Result<usize> {
        // In any other state NVRTC answers with a number that means nothing.
        if !matches!(
            self.pch_create_status()?,
            PchStatus::Created | PchStatus::HeapExhausted
        ) {
            let reason = "the compile made no precompiled header";
            return Err(Error::EmptyOutput {
                function: "nvrtcGetPCHHeapSizeRequired",
                reason,
            });
        }
        let mut size = 0;
        // SAFETY: the program is live, and the pointer is valid for writes.
        unsafe {
            call!(
                self.0.nvrtc,
                nvrtcGetPCHHeapSizeRequired(self.0.raw, &mut size)
            )
        }?;
        Ok(size)
    }
}
