//! PTX after its compile, and its outputs.

use super::Program;
use super::sys::nvPTXCompilerHandle;
use crate::Result;
use crate::call::{fetch, non_empty};
use crate::strings::text;

/// A program that compiled. Like [`Program`], it is `Send` but not `Sync`.
#[derive(Debug)]
pub struct Compiled(pub(super) Program);

impl Compiled {
    /// The cubin.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`](crate::Error::EmptyOutput) if the options asked for no code.
    #[doc(
        alias = "nvPTXCompilerGetCompiledProgram",
        alias = "nvPTXCompilerGetCompiledProgramSize"
    )]
    pub fn cubin(&self) -> Result<Vec<u8>> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let bytes = unsafe {
            fetch!(
                self.0.library,
                self.0.raw,
                nvPTXCompilerGetCompiledProgramSize,
                nvPTXCompilerGetCompiledProgram
            )
        }?;
        let reason = "the options asked for no code";
        non_empty(bytes, "nvPTXCompilerGetCompiledProgram", reason)
    }

    /// The errors that did not fail the compile.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(
        alias = "nvPTXCompilerGetErrorLog",
        alias = "nvPTXCompilerGetErrorLogSize"
    )]
    pub fn error_log(&self) -> Result<String> {
        self.0.error_log()
    }

    /// The other messages, such as those that `--verbose` asks for.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(
        alias = "nvPTXCompilerGetInfoLog",
        alias = "nvPTXCompilerGetInfoLogSize"
    )]
    pub fn info_log(&self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let log = unsafe {
            fetch!(
                self.0.library,
                self.0.raw,
                nvPTXCompilerGetInfoLogSize,
                nvPTXCompilerGetInfoLog
            )
        }?;
        Ok(text(log))
    }

    /// The `nvPTXCompilerHandle`, which is valid for as long as `self` is. Do not compile or destroy it.
    pub fn as_raw(&self) -> nvPTXCompilerHandle {
        self.0.raw
    }
}
