use std::ffi::CString;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::{Arc, PoisonError};

use super::flow::Flow;
use super::{Compiled, Nvrtc, PCH_HEAP, sys};
use crate::call::{call, count, fetch};
use crate::strings::{CStrings, c_string, text};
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
    flow: Option<Arc<Flow>>,
    /// The manual does not say that NVRTC copies what it is given.
    kept: Vec<CString>,
}

// SAFETY: the handle has one owner, and NVRTC keeps no state for it in any thread.
unsafe impl Send for Program {}

impl Program {
    /// Makes a program from its source, the file name for diagnostics, and headers in memory.
    ///
    /// A NUL or a byte 0xFF in the text is an error: NVRTC would stop reading there in silence.
    #[doc(alias = "nvrtcCreateProgram")]
    pub fn new(
        nvrtc: &Nvrtc,
        source: impl AsRef<[u8]>,
        name: Option<&str>,
        headers: &[Header<'_>],
    ) -> Result<Self> {
        let source = source_text("the source", source.as_ref())?;
        let name = name
            .map(|name| c_string("the program's name", name))
            .transpose()?;
        let (mut texts, mut names) = (Vec::new(), Vec::new());
        for header in headers {
            texts.push(source_text(
                &format!("the header `{}`", header.name),
                header.source,
            )?);
            names.push(c_string("a header's name", header.name)?);
        }
        let pointers =
            |strings: &[CString]| strings.iter().map(|text| text.as_ptr()).collect::<Vec<_>>();
        let (text_pointers, name_pointers) = (pointers(&texts), pointers(&names));
        let mut raw = ptr::null_mut();
        // SAFETY: the strings end in NUL, the name may be null, and both arrays have the length given.
        unsafe {
            call!(
                nvrtc,
                nvrtcCreateProgram(
                    &mut raw,
                    source.as_ptr(),
                    name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                    count(headers.len())?,
                    text_pointers.as_ptr(),
                    name_pointers.as_ptr(),
                )
            )
        }?;
        let kept = [source]
            .into_iter()
            .chain(name)
            .chain(texts)
            .chain(names)
            .collect();
        Ok(Self {
            nvrtc: nvrtc.clone(),
            raw,
            flow: None,
            kept,
        })
    }

    /// Asks for a kernel (`scale<float, 3>`) or a variable (`&gravity`) to be instantiated, and for
    /// its [lowered name](Compiled::lowered_name) to be kept.
    #[doc(alias = "nvrtcAddNameExpression")]
    pub fn add_name_expression(&mut self, expression: &str) -> Result<()> {
        let expression = c_string("the name expression", expression)?;
        // SAFETY: the program is live and the string ends in NUL.
        unsafe {
            call!(
                self.nvrtc,
                nvrtcAddNameExpression(self.raw, expression.as_ptr())
            )
        }?;
        self.kept.push(expression);
        Ok(())
    }

    /// Sets a function that NVRTC calls now and then during the compile, perhaps on another thread.
    /// `Break` cancels the compile. A panic cancels it too, and then goes on from
    /// [`compile`](Self::compile).
    ///
    /// # Limits
    ///
    /// NVRTC first calls it after the front end. Calls that it makes to this crate fail.
    #[doc(alias = "nvrtcSetFlowCallback")]
    pub fn set_flow_callback(
        &mut self,
        callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let flow = Arc::new(Flow::new(callback));
        let payload = Arc::as_ptr(&flow).cast_mut().cast();
        // SAFETY: `self` keeps the payload until the program is destroyed or the callback replaced.
        unsafe {
            call!(
                self.nvrtc,
                nvrtcSetFlowCallback(self.raw, Some(Flow::call), payload)
            )
        }?;
        self.flow = Some(flow);
        Ok(())
    }

    /// Compiles with NVRTC's own options, on a thread with a large stack. An error holds the log.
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
    pub fn compile(self, options: &[&str]) -> Result<Compiled> {
        let options = CStrings::new("an option", options)?;
        let (program, outcome) = on_large_stack(move || {
            let program = self;
            let options = options.pointers();
            let count = count(options.len())?;
            let _heap = PCH_HEAP.read().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: the program is live and not yet compiled; the array has `count` C strings.
            let outcome = unsafe {
                call!(
                    program.nvrtc,
                    nvrtcCompileProgram(program.raw, count, options.as_ptr())
                )
            };
            Ok((program, outcome))
        })?;
        program.flow.iter().for_each(|flow| flow.resume_panic());
        outcome.map_err(|error| error.with_log(|| program.log()))?;
        Ok(Compiled(program))
    }

    pub(super) fn log(&self) -> Result<String> {
        // SAFETY: the program is live, and the two functions are a pair.
        unsafe {
            fetch!(
                self.nvrtc,
                self.raw,
                nvrtcGetProgramLogSize,
                nvrtcGetProgramLog
            )
        }
        .map(text)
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
    if !bytes.contains(&0xFF) {
        return Ok(source);
    }
    Err(Error::invalid(
        what,
        "has a byte 0xFF, where NVRTC would stop reading. Convert it to UTF-8.",
    ))
}
