//! A program after its compile, and its outputs.

use std::ffi::CStr;
use std::ptr;

use super::Program;
use super::sys::{nvrtcProgram, nvrtcResult};
use crate::call::{call, fetch, non_empty};
use crate::strings::{c_string, text};
use crate::{Error, Result};

/// A program that compiled. Like [`Program`], it is `Send` but not `Sync`.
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

impl Compiled {
    /// The warnings and remarks. Bytes that are not UTF-8 are read as Latin-1.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvrtcGetProgramLog", alias = "nvrtcGetProgramLogSize")]
    pub fn log(&self) -> Result<String> {
        self.0.log()
    }

    /// The PTX, without its closing NUL.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] if the options asked for IR instead, or for no code.
    #[doc(alias = "nvrtcGetPTX", alias = "nvrtcGetPTXSize")]
    pub fn ptx(&self) -> Result<String> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.0.nvrtc, self.0.raw, nvrtcGetPTXSize, nvrtcGetPTX) }?;
        let reason = "there is no PTX with -dlto, -optix-ir or -fdevice-syntax-only";
        Ok(text(non_empty(bytes, "nvrtcGetPTX", reason)?))
    }

    /// The cubin.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] with a virtual arch, or with `-dlto`.
    #[doc(alias = "nvrtcGetCUBIN", alias = "nvrtcGetCUBINSize")]
    pub fn cubin(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.0.nvrtc, self.0.raw, nvrtcGetCUBINSize, nvrtcGetCUBIN) }?;
        let reason = "a cubin needs -arch=sm_XY rather than compute_XY, and no -dlto";
        non_empty(bytes, "nvrtcGetCUBIN", reason)
    }

    /// The IR for link-time optimisation.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] without `-dlto`, and [`Error::Unsupported`] before CUDA 12.0.
    #[doc(alias = "nvrtcGetLTOIR", alias = "nvrtcGetLTOIRSize")]
    pub fn lto_ir(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.0.nvrtc, self.0.raw, nvrtcGetLTOIRSize, nvrtcGetLTOIR) }?;
        let reason = "LTO-IR needs -dlto";
        non_empty(bytes, "nvrtcGetLTOIR", reason)
    }

    /// The same as [`lto_ir`](Self::lto_ir), under the name that CUDA 11 and 12 have for it.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] without `-dlto`, and [`Error::Unsupported`] from CUDA 13.0 on.
    #[doc(alias = "nvrtcGetNVVM", alias = "nvrtcGetNVVMSize")]
    pub fn nvvm(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe { fetch!(self.0.nvrtc, self.0.raw, nvrtcGetNVVMSize, nvrtcGetNVVM) }?;
        let reason = "NVVM IR needs -dlto";
        non_empty(bytes, "nvrtcGetNVVM", reason)
    }

    /// The IR for OptiX.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] without `-optix-ir`, and [`Error::Unsupported`] before CUDA 12.0.
    #[doc(alias = "nvrtcGetOptiXIR", alias = "nvrtcGetOptiXIRSize")]
    pub fn optix_ir(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe {
            fetch!(
                self.0.nvrtc,
                self.0.raw,
                nvrtcGetOptiXIRSize,
                nvrtcGetOptiXIR
            )
        }?;
        let reason = "OptiX IR needs -optix-ir";
        non_empty(bytes, "nvrtcGetOptiXIR", reason)
    }

    /// The Tile IR.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] without a tile kernel, and [`Error::Unsupported`] before CUDA 13.2.
    #[doc(alias = "nvrtcGetTileIR", alias = "nvrtcGetTileIRSize")]
    pub fn tile_ir(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes =
            unsafe { fetch!(self.0.nvrtc, self.0.raw, nvrtcGetTileIRSize, nvrtcGetTileIR) }?;
        let reason = "Tile IR needs -enable-tile and a __tile_global__ function";
        non_empty(bytes, "nvrtcGetTileIR", reason)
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
    ///
    /// # Errors
    ///
    /// [`Error::Native`] if the expression was not added, and [`Error::EmptyOutput`] if it names
    /// neither a kernel nor the address of a variable.
    #[doc(alias = "nvrtcGetLoweredName")]
    pub fn lowered_name(&self, expression: &str) -> Result<&str> {
        let c_expression = c_string("the name expression", expression)?;
        let mut name = ptr::null();
        // SAFETY: the program is live, the string ends in NUL, and `name` is valid for writes.
        let outcome = unsafe {
            call!(
                self.0.nvrtc,
                nvrtcGetLoweredName(self.0.raw, c_expression.as_ptr(), &mut name)
            )
        };
        if let Err(error) = outcome {
            let explanation = format!("`{expression}` was not added before the compile");
            return Err(error.with_log(|| Ok(explanation)));
        }
        if !name.is_null() {
            // SAFETY: the name is a C string that lives as long as the program.
            let name = unsafe { CStr::from_ptr(name) };
            if let Ok(name) = name.to_str()
                && !name.is_empty()
            {
                return Ok(name);
            }
        }
        Err(Error::EmptyOutput {
            function: "nvrtcGetLoweredName",
            reason: "the expression must name a kernel or the address of a variable",
        })
    }

    /// Whether the compile made a precompiled header.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before CUDA 12.8.
    #[doc(alias = "nvrtcGetPCHCreateStatus")]
    pub fn pch_create_status(&self) -> Result<PchStatus> {
        // SAFETY: the program is live.
        let outcome = unsafe { call!(self.0.nvrtc, nvrtcGetPCHCreateStatus(self.0.raw)) };
        let Err(error) = outcome else {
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
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] unless the compile made a precompiled header or ran out of heap for
    /// one, and [`Error::Unsupported`] before CUDA 12.8.
    #[doc(alias = "nvrtcGetPCHHeapSizeRequired")]
    pub fn pch_heap_size_required(&self) -> Result<usize> {
        // In any other state NVRTC answers with a number that means nothing.
        if !matches!(
            self.pch_create_status()?,
            PchStatus::Created | PchStatus::HeapExhausted
        ) {
            return Err(Error::EmptyOutput {
                function: "nvrtcGetPCHHeapSizeRequired",
                reason: "the compile made no precompiled header",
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

    /// The `nvrtcProgram`, which is valid for as long as `self` is. Do not compile or destroy it.
    pub fn as_raw(&self) -> nvrtcProgram {
        self.0.raw
    }
}
