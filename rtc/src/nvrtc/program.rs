//! A program before its compile.

use std::ffi::CString;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::{Arc, PoisonError};

use super::{Compiled, Nvrtc, PCH_HEAP, sys};
use crate::call::{c_count, call, fetch};
use crate::flow::FlowCallback;
use crate::strings::{c_string, c_strings, pointers_to, text};
use crate::threads::on_large_stack;
use crate::{Error, Result};

/// A header held in memory.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    name: &'a str,
    source: &'a [u8],
}

impl<'a> Header<'a> {
    /// A header that an `#include` of exactly `name` finds, before any file.
    pub fn new(name: &'a str, source: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            name,
            source: source.as_ref(),
        }
    }
}

/// A program that has yet to be compiled.
///
/// It is `Send`, since NVRTC ties a program to no thread, but not `Sync`, since NVRTC does not
/// promise that two threads can use one program at once.
///
/// A second compile would leave stale outputs, so [`compile`](Self::compile) consumes it:
///
/// ```compile_fail,E0382
/// fn twice(program: rtc::nvrtc::Program) {
///     let _ = program.compile(&[]);
///     let _ = program.compile(&[]);
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn shared(program: &rtc::nvrtc::Program) -> &dyn Sync { program }
/// ```
#[derive(Debug)]
pub struct Program {
    pub(super) nvrtc: Nvrtc,
    pub(super) raw: sys::nvrtcProgram,
    flow_callback: Option<Arc<FlowCallback>>,
    /// Every string that NVRTC was given. Its manual does not say that it copies them.
    strings: Vec<CString>,
}

// SAFETY: the handle has one owner, and NVRTC keeps no state for it in any thread.
unsafe impl Send for Program {}

impl Program {
    /// Makes a program from its source, the file name for diagnostics, and headers in memory.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if a name has a NUL, or a text has a NUL or a byte 0xFF. NVRTC would
    /// stop reading there in silence.
    #[doc(alias = "nvrtcCreateProgram")]
    pub fn new(
        nvrtc: &Nvrtc,
        source: impl AsRef<[u8]>,
        name: Option<&str>,
        headers: &[Header<'_>],
    ) -> Result<Self> {
        let source = source_text("the source", source.as_ref())?;
        let name = match name {
            Some(name) => Some(c_string("the program's name", name)?),
            None => None,
        };
        let mut header_texts = Vec::new();
        let mut header_names = Vec::new();
        for header in headers {
            let what = format!("the header `{}`", header.name);
            header_texts.push(source_text(&what, header.source)?);
            header_names.push(c_string("a header's name", header.name)?);
        }

        let mut raw = ptr::null_mut();
        // SAFETY: the strings end in NUL, the name may be null, and both arrays have the length given.
        unsafe {
            call!(
                nvrtc,
                nvrtcCreateProgram(
                    &mut raw,
                    source.as_ptr(),
                    name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                    c_count(headers.len())?,
                    pointers_to(&header_texts).as_ptr(),
                    pointers_to(&header_names).as_ptr(),
                )
            )
        }?;

        let mut strings = vec![source];
        strings.extend(name);
        strings.extend(header_texts);
        strings.extend(header_names);
        Ok(Self {
            nvrtc: nvrtc.clone(),
            raw,
            flow_callback: None,
            strings,
        })
    }

    /// Asks for a kernel (`scale<float, 3>`) or a variable (`&gravity`) to be instantiated, and for
    /// its [lowered name](Compiled::lowered_name) to be kept.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the expression has a NUL. One that names nothing fails the compile.
    #[doc(alias = "nvrtcAddNameExpression")]
    pub fn add_name_expression(&mut self, expression: &str) -> Result<()> {
        let expression = c_string("the name expression", expression)?;
        let pointer = expression.as_ptr();
        // SAFETY: the program is live, and the string ends in NUL.
        unsafe { call!(self.nvrtc, nvrtcAddNameExpression(self.raw, pointer)) }?;
        self.strings.push(expression);
        Ok(())
    }

    /// Sets a function that NVRTC calls now and then during the compile, perhaps on another thread.
    /// `Break` cancels the compile. A panic cancels it too, and then goes on from
    /// [`compile`](Self::compile).
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before CUDA 12.8.
    ///
    /// # Limits
    ///
    /// NVRTC first calls it after the front end. Calls that it makes to this crate fail.
    #[doc(alias = "nvrtcSetFlowCallback")]
    pub fn set_flow_callback(
        &mut self,
        callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let callback = Arc::new(FlowCallback::new(callback));
        let payload = Arc::as_ptr(&callback).cast_mut().cast();
        // SAFETY: `self` keeps the payload until the program is destroyed or the callback replaced.
        unsafe {
            call!(
                self.nvrtc,
                nvrtcSetFlowCallback(self.raw, Some(FlowCallback::call), payload)
            )
        }?;
        self.flow_callback = Some(callback);
        Ok(())
    }

    /// Compiles with NVRTC's own options, on a thread with a large stack.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with the log, if the source or an option is wrong or the flow callback
    /// cancelled. [`Error::InvalidInput`] if an option has a NUL, and [`Error::Thread`] if the thread
    /// cannot be started.
    ///
    /// # Limits
    ///
    /// - Headers that NVRTC reads from disk are not checked for 0xFF or a byte order mark.
    /// - NVRTC may raise the process's stack limit unless given `-modify-stack-limit=false`.
    /// - CUDA 11.8 to 12.9 replace the SIGINT and SIGTERM handlers while they compile, and 11.8
    ///   changes the locale.
    /// - A precompiled header is reused even after its headers were edited.
    /// - A child forked during a compile hangs if it compiles.
    #[doc(alias = "nvrtcCompileProgram")]
    pub fn compile(mut self, options: &[&str]) -> Result<Compiled> {
        let options = c_strings("an option", options)?;
        let outcome = on_large_stack(|| self.compile_on_this_thread(&options));
        if let Some(callback) = &self.flow_callback {
            callback.resume_panic();
        }
        match outcome {
            Ok(()) => Ok(Compiled(self)),
            Err(error) => Err(error.with_log(|| self.log())),
        }
    }

    /// The `nvrtcProgram`, which is valid for as long as `self` is. Do not compile or destroy it.
    pub fn as_raw(&self) -> sys::nvrtcProgram {
        self.raw
    }

    fn compile_on_this_thread(&mut self, options: &[CString]) -> Result<()> {
        let count = c_count(options.len())?;
        let options = pointers_to(options);
        let _heap = PCH_HEAP.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the program is live and not yet compiled, and the array has `count` C strings.
        unsafe {
            call!(
                self.nvrtc,
                nvrtcCompileProgram(self.raw, count, options.as_ptr())
            )
        }
    }

    pub(super) fn log(&self) -> Result<String> {
        // SAFETY: the program is live, and the two functions are a pair.
        let log = unsafe {
            fetch!(
                self.nvrtc,
                self.raw,
                nvrtcGetProgramLogSize,
                nvrtcGetProgramLog
            )
        }?;
        Ok(text(log))
    }
}

impl Drop for Program {
    #[doc(alias = "nvrtcDestroyProgram")]
    fn drop(&mut self) {
        // SAFETY: the program is live, and nothing borrows from it any more.
        let _ = unsafe { call!(self.nvrtc, nvrtcDestroyProgram(&mut self.raw)) };
    }
}

fn source_text(what: &str, bytes: &[u8]) -> Result<CString> {
    let source = c_string(what, bytes)?;
    if bytes.contains(&0xFF) {
        let problem = "has a byte 0xFF, where NVRTC would stop reading. Convert it to UTF-8.";
        return Err(Error::invalid(what, problem));
    }
    Ok(source)
}
