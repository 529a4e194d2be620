//! PTX before its compile.

use std::ffi::CString;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::Arc;

use super::sys::nvPTXCompilerHandle;
use super::{Compiled, NvPtxCompiler};
use crate::call::{c_count, call, fetch};
use crate::flow::FlowCallback;
use crate::input::OwnedInput;
use crate::strings::{c_strings, pointers_to, text};
use crate::threads::on_large_stack;
use crate::{InputKind, Result};

/// PTX that has yet to be compiled. It is `Send`, but not `Sync`.
#[derive(Debug)]
pub struct Program {
    pub(super) library: NvPtxCompiler,
    pub(super) raw: nvPTXCompilerHandle,
    flow_callback: Option<Arc<FlowCallback>>,
    /// The manual does not say that the library copies the text.
    _ptx: OwnedInput,
}

// SAFETY: the handle has one owner, and the library keeps no state for it in any thread.
unsafe impl Send for Program {}

impl Program {
    /// Makes a program from PTX, with or without a closing NUL.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if it fails [`InputKind::check`].
    #[doc(alias = "nvPTXCompilerCreate")]
    pub fn new(library: &NvPtxCompiler, ptx: impl AsRef<[u8]>) -> Result<Self> {
        let (_, mut ptx) = OwnedInput::checked(InputKind::Ptx, ptx.as_ref(), "PTX")?;
        let mut raw = ptr::null_mut();
        // SAFETY: the text has that size, ends in NUL, and lasts as long as the handle.
        unsafe {
            call!(
                library,
                nvPTXCompilerCreate(&mut raw, ptx.size, ptx.data().cast())
            )
        }?;
        Ok(Self {
            library: library.clone(),
            raw,
            flow_callback: None,
            _ptx: ptx,
        })
    }

    /// Sets a function that the library calls now and then during the compile, perhaps on another
    /// thread. `Break` cancels the compile. A panic cancels it too, and then goes on from
    /// [`compile`](Self::compile).
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 12.8.
    ///
    /// # Limits
    ///
    /// Calls that it makes to this crate fail.
    #[doc(alias = "nvPTXCompilerSetFlowCallback")]
    pub fn set_flow_callback(
        &mut self,
        callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let callback = Arc::new(FlowCallback::new(callback));
        let payload = Arc::as_ptr(&callback).cast_mut().cast();
        // SAFETY: `self` keeps the payload until the handle is destroyed or the callback replaced.
        unsafe {
            call!(
                self.library,
                nvPTXCompilerSetFlowCallback(self.raw, Some(FlowCallback::call), payload)
            )
        }?;
        self.flow_callback = Some(callback);
        Ok(())
    }

    /// Compiles with ptxas's own options, such as `--gpu-name=sm_80`, on a thread with a large stack.
    ///
    /// # Errors
    ///
    /// [`Error::Native`](crate::Error::Native), with the error log, if the PTX or an option is wrong
    /// or the flow callback cancelled. [`Error::InvalidInput`](crate::Error::InvalidInput) if an option
    /// has a NUL, and [`Error::Thread`](crate::Error::Thread) if the thread cannot be started.
    ///
    /// # Limits
    ///
    /// A virtual arch gives no cubin, and fails with an empty log even if the PTX is right.
    #[doc(alias = "nvPTXCompilerCompile")]
    pub fn compile(mut self, options: &[&str]) -> Result<Compiled> {
        let options = c_strings("an option", options)?;
        let outcome = on_large_stack(|| self.compile_on_this_thread(&options));
        if let Some(callback) = &self.flow_callback {
            callback.resume_panic();
        }
        match outcome {
            Ok(()) => Ok(Compiled(self)),
            Err(error) => Err(error.with_log(|| self.error_log())),
        }
    }

    /// The `nvPTXCompilerHandle`, which is valid for as long as `self` is. Do not compile or destroy it.
    pub fn as_raw(&self) -> nvPTXCompilerHandle {
        self.raw
    }

    fn compile_on_this_thread(&mut self, options: &[CString]) -> Result<()> {
        let count = c_count(options.len())?;
        let options = pointers_to(options);
        // SAFETY: the handle is live and not yet compiled, and the array has `count` C strings.
        unsafe {
            call!(
                self.library,
                nvPTXCompilerCompile(self.raw, count, options.as_ptr())
            )
        }
    }

    pub(super) fn error_log(&self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let log = unsafe {
            fetch!(
                self.library,
                self.raw,
                nvPTXCompilerGetErrorLogSize,
                nvPTXCompilerGetErrorLog
            )
        }?;
        Ok(text(log))
    }
}

impl Drop for Program {
    #[doc(alias = "nvPTXCompilerDestroy")]
    fn drop(&mut self) {
        // SAFETY: the handle is live, and nothing borrows from it any more.
        let _ = unsafe { call!(self.library, nvPTXCompilerDestroy(&mut self.raw)) };
    }
}
