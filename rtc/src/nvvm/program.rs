//! A program of NVVM IR, before and after its compile.

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use super::{Nvvm, sys};
use crate::call::{c_count, call, fetch, non_empty};
use crate::input::{OwnedInput, read_file};
use crate::strings::{c_strings, pointers_to, text};
use crate::threads::on_large_stack;
use crate::{Error, InputKind, Result};

/// Modules of IR that have yet to be compiled. It is `Send` but not `Sync`.
///
/// ```compile_fail,E0382
/// fn twice(program: rtc::nvvm::Program) {
///     let _ = program.compile(&[]);
///     let _ = program.compile(&[]);
/// }
/// ```
#[derive(Debug)]
pub struct Program {
    nvvm: Nvvm,
    raw: sys::nvvmProgram,
    modules: Vec<OwnedInput>,
}

// SAFETY: the handle has one owner, and libNVVM keeps no state for it in any thread.
unsafe impl Send for Program {}

/// A program that compiled. It is `Send` but not `Sync`.
#[derive(Debug)]
pub struct Compiled(Program);

impl Program {
    /// Makes an empty program.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvvmCreateProgram")]
    pub fn new(nvvm: &Nvvm) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(nvvm, nvvmCreateProgram(&mut raw)) }?;
        Ok(Self {
            nvvm: nvvm.clone(),
            raw,
            modules: Vec::new(),
        })
    }

    /// Adds a module of text or bitcode, under the name that the log is to use.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the module is empty, or the name has a NUL. libNVVM parses the
    /// module only when it verifies or compiles.
    #[doc(alias = "nvvmAddModuleToProgram")]
    pub fn add_module(&mut self, module: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let mut module = copy_module(module.as_ref(), name)?;
        let data = module.data().cast();
        // SAFETY: the program is live, and it keeps the bytes and the name for as long as it is.
        let outcome = unsafe {
            call!(
                self.nvvm,
                nvvmAddModuleToProgram(self.raw, data, module.size, module.name())
            )
        };
        self.modules.push(module);
        self.with_log(outcome)
    }

    /// Adds a module from which only what the other modules use is taken.
    ///
    /// # Errors
    ///
    /// As for [`add_module`](Self::add_module).
    #[doc(alias = "nvvmLazyAddModuleToProgram")]
    pub fn lazy_add_module(&mut self, module: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let mut module = copy_module(module.as_ref(), name)?;
        let data = module.data().cast();
        // SAFETY: the program is live, and it keeps the bytes and the name for as long as it is.
        let outcome = unsafe {
            call!(
                self.nvvm,
                nvvmLazyAddModuleToProgram(self.raw, data, module.size, module.name())
            )
        };
        self.modules.push(module);
        self.with_log(outcome)
    }

    /// Lazily adds libdevice from `path`. [`Nvvm::libdevice`] gives the toolkit's own.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if the file cannot be read, and [`Error::InvalidInput`] if it is empty.
    pub fn add_libdevice(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.lazy_add_module(read_file(path.as_ref())?, "libdevice")
    }

    /// Checks the modules against the rules of NVVM IR, and returns the log.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    ///
    /// # Limits
    ///
    /// A malformed data layout can end the process.
    #[doc(alias = "nvvmVerifyProgram")]
    pub fn verify(&mut self, options: &[&str]) -> Result<String> {
        let options = c_strings("an option", options)?;
        let outcome = on_large_stack(|| self.verify_on_this_thread(&options));
        self.with_log(outcome)?;
        self.log()
    }

    /// Links and compiles the modules with libNVVM's own options, on a thread with a large stack.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with the log, if a module or an option is wrong. [`Error::InvalidInput`] if
    /// an option has a NUL, and [`Error::Thread`] if the thread cannot be started.
    ///
    /// # Limits
    ///
    /// - Without libdevice, a call of `__nv_sinf` compiles, to PTX with an unresolved `.extern`.
    /// - A malformed data layout can end the process, and cyclic IR can hang it.
    /// - IR for a triple other than `nvptx64` may crash it, or pass in silence.
    /// - A failed compile leaks up to 500 KB.
    #[doc(alias = "nvvmCompileProgram")]
    pub fn compile(mut self, options: &[&str]) -> Result<Compiled> {
        let options = c_strings("an option", options)?;
        let outcome = on_large_stack(|| self.compile_on_this_thread(&options));
        self.with_log(outcome)?;
        Ok(Compiled(self))
    }

    /// The `nvvmProgram`, which is valid for as long as `self` is. Do not destroy it.
    pub fn as_raw(&self) -> sys::nvvmProgram {
        self.raw
    }

    fn verify_on_this_thread(&mut self, options: &[CString]) -> Result<()> {
        let count = c_count(options.len())?;
        let mut options = pointers_to(options);
        // SAFETY: the program is live, and the array has `count` C strings.
        unsafe {
            call!(
                self.nvvm,
                nvvmVerifyProgram(self.raw, count, options.as_mut_ptr())
            )
        }
    }

    fn compile_on_this_thread(&mut self, options: &[CString]) -> Result<()> {
        let count = c_count(options.len())?;
        let mut options = pointers_to(options);
        // SAFETY: the program is live, and the array has `count` C strings.
        unsafe {
            call!(
                self.nvvm,
                nvvmCompileProgram(self.raw, count, options.as_mut_ptr())
            )
        }
    }

    fn with_log(&self, outcome: Result<()>) -> Result<()> {
        outcome.map_err(|error| error.with_log(|| self.log()))
    }

    fn log(&self) -> Result<String> {
        // SAFETY: the program is live, and the two functions are a pair.
        let log = unsafe {
            fetch!(
                self.nvvm,
                self.raw,
                nvvmGetProgramLogSize,
                nvvmGetProgramLog
            )
        }?;
        Ok(text(log))
    }
}

impl Drop for Program {
    #[doc(alias = "nvvmDestroyProgram")]
    fn drop(&mut self) {
        // SAFETY: the program is live, and nothing borrows from it any more.
        let _ = unsafe { call!(self.nvvm, nvvmDestroyProgram(&mut self.raw)) };
    }
}

impl Compiled {
    /// The result: PTX with its closing NUL or, with `-gen-lto`, LTO-IR.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] if the options asked for no output.
    #[doc(alias = "nvvmGetCompiledResult", alias = "nvvmGetCompiledResultSize")]
    pub fn result(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live, and the two functions are a pair.
        let bytes = unsafe {
            fetch!(
                self.0.nvvm,
                self.0.raw,
                nvvmGetCompiledResultSize,
                nvvmGetCompiledResult
            )
        }?;
        non_empty(
            bytes,
            "nvvmGetCompiledResult",
            "the options asked for no output",
        )
    }

    /// The [`result`](Self::result) as PTX, without its closing NUL.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the result is LTO-IR, and [`Error::EmptyOutput`] if there is none.
    pub fn ptx(&self) -> Result<String> {
        let result = self.result()?;
        InputKind::Ptx.check(&result, "libNVVM's result")?;
        Ok(text(result))
    }

    /// The compile's warnings.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvvmGetProgramLog", alias = "nvvmGetProgramLogSize")]
    pub fn log(&self) -> Result<String> {
        self.0.log()
    }

    /// The `nvvmProgram`, which is valid for as long as `self` is. Do not destroy it.
    pub fn as_raw(&self) -> sys::nvvmProgram {
        self.0.raw
    }
}

fn copy_module(module: &[u8], name: &str) -> Result<OwnedInput> {
    if module.is_empty() {
        return Err(Error::invalid(format!("the module `{name}`"), "is empty"));
    }
    OwnedInput::new(module, name)
}
