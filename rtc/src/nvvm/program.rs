use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;

use super::{Nvvm, sys};
use crate::call::{call, count, fetch, non_empty};
use crate::input::{Kept, read_file};
use crate::strings::{CStrings, text};
use crate::threads::on_large_stack;
use crate::{Error, Result};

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
    modules: Vec<Kept>,
}

// SAFETY: the handle has one owner, and libNVVM keeps no state for it in any thread.
unsafe impl Send for Program {}

/// A program that compiled. It is `Send` but not `Sync`.
#[derive(Debug)]
pub struct Compiled(Program);

impl Program {
    /// Makes an empty program.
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
    #[doc(alias = "nvvmAddModuleToProgram")]
    pub fn add_module(&mut self, module: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let mut module = keep(module.as_ref(), name)?;
        // SAFETY: the program is live, and it keeps the bytes and the name for as long as it is.
        let outcome = unsafe {
            call!(
                self.nvvm,
                nvvmAddModuleToProgram(self.raw, module.data().cast(), module.size, module.name())
            )
        };
        self.modules.push(module);
        outcome.map_err(|error| error.with_log(|| self.log()))
    }

    /// Adds a module from which only what the other modules use is taken.
    #[doc(alias = "nvvmLazyAddModuleToProgram")]
    pub fn lazy_add_module(&mut self, module: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let mut module = keep(module.as_ref(), name)?;
        // SAFETY: the program is live, and it keeps the bytes and the name for as long as it is.
        let outcome = unsafe {
            call!(
                self.nvvm,
                nvvmLazyAddModuleToProgram(
                    self.raw,
                    module.data().cast(),
                    module.size,
                    module.name()
                )
            )
        };
        self.modules.push(module);
        outcome.map_err(|error| error.with_log(|| self.log()))
    }

    /// Lazily adds libdevice from `path`. [`Nvvm::libdevice`] gives the toolkit's own.
    pub fn add_libdevice(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.lazy_add_module(read_file(path.as_ref())?, "libdevice")
    }

    /// Checks the modules against the rules of NVVM IR, and returns the log.
    ///
    /// # Limits
    ///
    /// A malformed data layout can end the process.
    #[doc(alias = "nvvmVerifyProgram")]
    pub fn verify(&mut self, options: &[&str]) -> Result<String> {
        self.run(options, |program, count, options| {
            // SAFETY: the program is live, and the array has `count` C strings.
            unsafe { call!(program.nvvm, nvvmVerifyProgram(program.raw, count, options)) }
        })?;
        self.log()
    }

    /// Links and compiles the modules with libNVVM's own options. An error holds the log.
    ///
    /// # Limits
    ///
    /// - Without libdevice, a call of `__nv_sinf` compiles, to PTX with an unresolved `.extern`.
    /// - A malformed data layout can end the process, and cyclic IR can hang it.
    /// - IR for a triple other than `nvptx64` may crash it, or pass in silence.
    /// - A failed compile leaks up to 500 KB.
    #[doc(alias = "nvvmCompileProgram")]
    pub fn compile(mut self, options: &[&str]) -> Result<Compiled> {
        self.run(options, |program, count, options| {
            // SAFETY: the program is live, and the array has `count` C strings.
            unsafe {
                call!(
                    program.nvvm,
                    nvvmCompileProgram(program.raw, count, options)
                )
            }
        })?;
        Ok(Compiled(self))
    }

    fn run(
        &mut self,
        options: &[&str],
        call: fn(&Self, i32, *mut *const std::ffi::c_char) -> Result<()>,
    ) -> Result<()> {
        let options = CStrings::new("an option", options)?;
        // The other thread borrows the handle, while `self` keeps the modules and waits.
        let lent = ManuallyDrop::new(Self {
            nvvm: self.nvvm.clone(),
            raw: self.raw,
            modules: Vec::new(),
        });
        let outcome = on_large_stack(move || {
            let mut lent = ManuallyDrop::into_inner(lent);
            let mut options = options.pointers();
            let outcome =
                count(options.len()).and_then(|count| call(&lent, count, options.as_mut_ptr()));
            lent.raw = ptr::null_mut();
            outcome
        });
        outcome.map_err(|error| error.with_log(|| self.log()))
    }

    fn log(&self) -> Result<String> {
        // SAFETY: the program is live, and the two functions are a pair.
        unsafe {
            fetch!(
                self.nvvm,
                self.raw,
                nvvmGetProgramLogSize,
                nvvmGetProgramLog
            )
        }
        .map(text)
    }
}

impl Drop for Program {
    #[doc(alias = "nvvmDestroyProgram")]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the program is live, and nothing borrows from it any more.
            let _ = unsafe { call!(self.nvvm, nvvmDestroyProgram(&mut self.raw)) };
        }
    }
}

impl Compiled {
    /// The result: PTX with its closing NUL or, with `-gen-lto`, LTO-IR.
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
    pub fn ptx(&self) -> Result<String> {
        let result = self.result()?;
        crate::InputKind::Ptx.check(&result, "libNVVM's result")?;
        Ok(text(result))
    }

    /// The compile's warnings.
    #[doc(alias = "nvvmGetProgramLog", alias = "nvvmGetProgramLogSize")]
    pub fn log(&self) -> Result<String> {
        self.0.log()
    }
}

fn keep(module: &[u8], name: &str) -> Result<Kept> {
    if module.is_empty() {
        return Err(Error::invalid(format!("the module `{name}`"), "is empty"));
    }
    Kept::new(module, name)
}
