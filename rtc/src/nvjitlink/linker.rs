//! A link in progress.

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use super::sys::{nvJitLinkHandle, nvJitLinkInputType};
use super::{Linked, NvJitLink};
use crate::call::{c_count, call, fetch};
use crate::exit::RunningCall;
use crate::input::{OwnedInput, check_file};
use crate::strings::{c_strings, pointers_to, text};
use crate::threads::LinkThread;
use crate::{Error, InputKind, Result};

/// A link in progress.
///
/// It is `Send` and `Sync`, but all linkers make their calls on one thread, so they take turns.
/// Called from several threads, nvJitLink crashes or, once it has refused a cubin, hangs.
///
/// nvJitLink would complete a link without an input that it refused. So after a failed add, every
/// later add is [`Error::Finished`], and so is completing. Adding after the end would crash it, so
/// that does not compile:
///
/// ```compile_fail,E0382
/// fn late(mut linker: rtc::nvjitlink::Linker) {
///     let _ = linker.complete();
///     let _ = linker.add_file(rtc::InputKind::Ptx, "late.ptx");
/// }
/// ```
#[derive(Debug)]
pub struct Linker {
    library: NvJitLink,
    raw: nvJitLinkHandle,
    thread: LinkThread,
    has_input: bool,
    has_failed: bool,
    // nvJitLink keeps the pointers that it is given.
    inputs: Vec<OwnedInput>,
    strings: Vec<CString>,
}

// SAFETY: the handle is used only on the link thread, whichever thread owns the `Linker`.
unsafe impl Send for Linker {}
// SAFETY: the link thread makes one call at a time, whichever threads ask for them.
unsafe impl Sync for Linker {}

impl Linker {
    /// Starts a link with nvJitLink's own options, of which `-arch` is required.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] if an option is unknown or `-arch` is missing. [`Error::InvalidInput`] if the
    /// arch is malformed or an option has a NUL, and [`Error::Thread`] if the thread cannot be started.
    ///
    /// # Limits
    ///
    /// CUDA 13 ends the process on some archs that do not exist.
    #[doc(alias = "nvJitLinkCreate")]
    pub fn new(library: &NvJitLink, options: &[&str]) -> Result<Self> {
        for option in options {
            // CUDA 13 ends the process on `-arch=sm_8`.
            if let Some(arch) = option.strip_prefix("-arch=")
                && arch.chars().filter(char::is_ascii_digit).count() < 2
            {
                return Err(Error::invalid(
                    format!("`{arch}`"),
                    "is not an arch such as sm_80",
                ));
            }
        }
        let mut linker = Self {
            library: library.clone(),
            raw: ptr::null_mut(),
            strings: c_strings("an option", options)?,
            thread: LinkThread::get()?,
            has_input: false,
            has_failed: false,
            inputs: Vec::new(),
        };
        linker.step(|this| {
            let count = c_count(this.strings.len())?;
            let mut options = pointers_to(&this.strings);
            // SAFETY: the array has `count` C strings. A failure may set the handle, which then
            // holds the log and is destroyed as any other.
            unsafe {
                call!(
                    this.library,
                    nvJitLinkCreate(&mut this.raw, count, options.as_mut_ptr())
                )
            }
        })?;
        Ok(linker)
    }

    /// Adds an input from memory, under the name that the logs are to use.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if it fails [`InputKind::check`]. [`Error::Native`], with the error log,
    /// if nvJitLink refuses it. [`Error::Finished`] after an earlier failure.
    ///
    /// # Limits
    ///
    /// Damage that [the check](InputKind::check) cannot see can crash the library.
    #[doc(alias = "nvJitLinkAddData")]
    pub fn add_data(&mut self, kind: InputKind, data: impl AsRef<[u8]>, name: &str) -> Result<()> {
        let data = data.as_ref();
        self.step(|this| {
            let (kind, mut input) = OwnedInput::checked(kind, data, name)?;
            let kind = input_type(kind);
            // SAFETY: the handle is live, and the checked bytes and their name last as long as it.
            let outcome = unsafe {
                call!(
                    this.library,
                    nvJitLinkAddData(this.raw, kind, input.data(), input.size, input.name())
                )
            };
            this.inputs.push(input);
            this.has_input = true;
            outcome
        })
    }

    /// Adds an input from a file.
    ///
    /// # Errors
    ///
    /// As for [`add_data`](Self::add_data), and [`Error::Read`] if the file cannot be read.
    ///
    /// # Limits
    ///
    /// Damage that [the check](InputKind::check) cannot see can crash the library.
    #[doc(alias = "nvJitLinkAddFile")]
    pub fn add_file(&mut self, kind: InputKind, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.step(|this| {
            let (kind, path) = check_file(kind, path)?;
            let kind = input_type(kind);
            // SAFETY: the handle is live, and the path lasts as long as it.
            let outcome = unsafe {
                call!(
                    this.library,
                    nvJitLinkAddFile(this.raw, kind, path.as_ptr())
                )
            };
            this.strings.push(path);
            this.has_input = true;
            outcome
        })
    }

    /// Links what was added.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with the error log, if the link fails. [`Error::InvalidInput`] if nothing was
    /// added, and [`Error::Finished`] after a failed add.
    ///
    /// # Limits
    ///
    /// A symbol that is defined twice does not fail the link: nvJitLink only prints it on standard
    /// error, and says nothing if one definition is in LTO-IR and the other is not. CUDA 12.8 prints
    /// the name of an undefined symbol there too, rather than in the log. A cubin that is not
    /// relocatable is passed over in silence. After a duplicate symbol, a later link with LTO in
    /// the same process can crash.
    #[doc(alias = "nvJitLinkComplete")]
    pub fn complete(mut self) -> Result<Linked> {
        self.step(|this| {
            if !this.has_input {
                return Err(Error::invalid("the link", "has no input. Add one first."));
            }
            // SAFETY: the handle is live, and this method consumes the linker.
            unsafe { call!(this.library, nvJitLinkComplete(this.raw)) }
        })?;
        Ok(Linked(self))
    }

    /// The errors so far.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvJitLinkGetErrorLog", alias = "nvJitLinkGetErrorLogSize")]
    pub fn error_log(&self) -> Result<String> {
        // `new` asks for the log of a failed `nvJitLinkCreate`, which may have made no handle.
        if self.raw.is_null() {
            return Ok(String::new());
        }
        // SAFETY: the handle is live, and the two functions are a pair.
        let log = self.on_link_thread(|library, raw| unsafe {
            fetch!(library, raw, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog)
        })?;
        Ok(text(log))
    }

    /// The other messages so far.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvJitLinkGetInfoLog", alias = "nvJitLinkGetInfoLogSize")]
    pub fn info_log(&self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        let log = self.on_link_thread(|library, raw| unsafe {
            fetch!(library, raw, nvJitLinkGetInfoLogSize, nvJitLinkGetInfoLog)
        })?;
        Ok(text(log))
    }

    /// Lends the `nvJitLinkHandle` to `use_handle`, on the thread where all links run. Do not
    /// complete or destroy it there, nor wait for another thread that links.
    ///
    /// # Errors
    ///
    /// [`Error::Finished`] after a failed add.
    pub fn with_raw<T: Send>(
        &mut self,
        use_handle: impl FnOnce(nvJitLinkHandle) -> T + Send,
    ) -> Result<T> {
        self.step(|this| {
            let _running = RunningCall::begin()?;
            // The caller may add an input, so `complete` has to leave the check to nvJitLink.
            this.has_input = true;
            Ok(use_handle(this.raw))
        })
    }

    /// Runs `work` on the link thread, even after a failed step.
    pub(super) fn on_link_thread<T: Send>(
        &self,
        work: impl FnOnce(&NvJitLink, nvJitLinkHandle) -> Result<T> + Send,
    ) -> Result<T> {
        self.thread.run(move || work(&self.library, self.raw))
    }

    /// Runs `work` on the link thread, unless an earlier step has failed.
    fn step<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> Result<T> + Send) -> Result<T> {
        if self.has_failed {
            return Err(Error::Finished);
        }
        // A step that panics counts as failed too.
        self.has_failed = true;
        let outcome = self.thread.clone().run(|| work(self));
        self.has_failed = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| self.error_log()))
    }
}

impl Drop for Linker {
    #[doc(alias = "nvJitLinkDestroy")]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the handle is live, and nothing borrows from it any more.
            let _ = self.on_link_thread(|library, mut raw| unsafe {
                call!(library, nvJitLinkDestroy(&mut raw))
            });
        }
    }
}

fn input_type(kind: InputKind) -> nvJitLinkInputType {
    match kind {
        InputKind::Cubin => nvJitLinkInputType::NVJITLINK_INPUT_CUBIN,
        InputKind::Ptx => nvJitLinkInputType::NVJITLINK_INPUT_PTX,
        InputKind::LtoIr => nvJitLinkInputType::NVJITLINK_INPUT_LTOIR,
        InputKind::Fatbin => nvJitLinkInputType::NVJITLINK_INPUT_FATBIN,
        InputKind::Object => nvJitLinkInputType::NVJITLINK_INPUT_OBJECT,
        InputKind::Library => nvJitLinkInputType::NVJITLINK_INPUT_LIBRARY,
        InputKind::Index => nvJitLinkInputType::NVJITLINK_INPUT_INDEX,
        InputKind::Any => nvJitLinkInputType::NVJITLINK_INPUT_ANY,
    }
}
