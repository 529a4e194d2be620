//! A link in progress.

use std::ffi::CString;
use std::io::Read;
use std::path::Path;
use std::time::Duration;
use std::{mem, ptr, slice};

use super::context::Context;
use super::option_arrays::{OptionArrays, RawOptions};
use super::sys::{CUjit_option, CUjitInputType, CUlinkState};
use super::{Device, Driver, JitOptions};
use crate::call::{call, non_empty};
use crate::exit::RunningCall;
use crate::input::{OwnedInput, check_file};
use crate::threads::LinkThread;
use crate::{Error, InputKind, Result};

/// A link in progress.
///
/// It is `Send` and `Sync`, but all linkers make their calls on one thread, so they take turns, and
/// the calling thread's current context is never touched.
///
/// After a failure or [`complete`](Self::complete), adding or completing is [`Error::Finished`], but
/// the logs and the other values that the driver wrote can still be read.
#[derive(Debug)]
pub struct Linker {
    raw: CUlinkState,
    context: Context,
    thread: LinkThread,
    buffers: Buffers,
    has_input: bool,
    is_finished: bool,
}

/// Everything that the driver was given a pointer to. It keeps them until the link is destroyed.
#[derive(Debug, Default)]
struct Buffers {
    link_options: OptionArrays,
    input_options: Vec<OptionArrays>,
    inputs: Vec<OwnedInput>,
    paths: Vec<CString>,
}

// SAFETY: the link state is used only on the link thread, whichever thread owns the `Linker`.
unsafe impl Send for Linker {}
// SAFETY: a shared reference only reads buffers, which the driver writes to during calls, and every
// call takes `&mut self`.
unsafe impl Sync for Linker {}

impl Linker {
    /// Starts a link in the calling thread's current context, such as cudarc's.
    ///
    /// A primary context is kept alive until the linker is dropped. Any other must be current
    /// whenever the linker is used or dropped; otherwise calls fail, and the drop leaks the state.
    /// A driver for CUDA 11 cannot tell whether such a context still lives, so there the link runs in
    /// the primary context of the same GPU.
    ///
    /// # Errors
    ///
    /// [`Error::NoContext`] if the thread has no current context. Otherwise as for
    /// [`on_device`](Self::on_device).
    #[doc(
        alias = "cuLinkCreate",
        alias = "cuCtxGetCurrent",
        alias = "cuCtxGetDevice"
    )]
    #[doc(alias = "cuCtxGetId", alias = "cuDevicePrimaryCtxGetState")]
    pub fn new(driver: &Driver, options: &JitOptions) -> Result<Self> {
        Self::create(Context::current(driver)?, options)
    }

    /// Starts a link in `device`'s primary context, which is created if need be.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] if the driver refuses an option, [`Error::InvalidInput`] if a symbol in the
    /// options has a NUL, and [`Error::Thread`] if the thread cannot be started.
    #[doc(
        alias = "cuDevicePrimaryCtxRetain",
        alias = "cuDevicePrimaryCtxRelease"
    )]
    #[doc(alias = "cuCtxPushCurrent", alias = "cuCtxPopCurrent")]
    pub fn on_device(device: &Device, options: &JitOptions) -> Result<Self> {
        Self::create(Context::primary(device)?, options)
    }

    fn create(context: Context, options: &JitOptions) -> Result<Self> {
        let mut linker = Self {
            raw: ptr::null_mut(),
            context,
            thread: LinkThread::get()?,
            buffers: Buffers::default(),
            has_input: false,
            is_finished: false,
        };
        linker.buffers.link_options = OptionArrays::for_link(options)?;
        linker.step(|this| {
            let options = this.buffers.link_options.as_raw();
            let mut raw = ptr::null_mut();
            // SAFETY: both arrays have `count` entries, and they and the buffers outlive the state.
            unsafe {
                call!(
                    this.context.driver,
                    cuLinkCreate(options.count, options.options, options.values, &mut raw)
                )
            }?;
            this.raw = raw;
            Ok(())
        })?;
        Ok(linker)
    }

    /// Adds an input from memory, with options for it alone.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`] if the input fails [`InputKind::check`].
    /// - [`Error::Native`], with the error log, if the driver refuses it. A cubin with any option is
    ///   `CUDA_ERROR_INVALID_VALUE`, and one for another arch is `CUDA_ERROR_NO_BINARY_FOR_GPU` with an
    ///   empty log. Drivers for CUDA 12 and later refuse LTO-IR: link that with nvJitLink.
    /// - [`Error::NoContext`] if the link's context is [gone or not current](Self::new).
    /// - [`Error::Finished`] after a failure, or after the link's end.
    ///
    /// # Limits
    ///
    /// Damage that [the check](InputKind::check) cannot see can crash the library.
    #[doc(alias = "cuLinkAddData")]
    pub fn add_data(
        &mut self,
        kind: InputKind,
        data: impl AsRef<[u8]>,
        name: &str,
        options: &JitOptions,
    ) -> Result<()> {
        let data = data.as_ref();
        self.step(|this| {
            let (kind, mut input) = OwnedInput::checked(kind, data, name)?;
            let kind = input_type(kind)?;
            let options = this.begin_input(options)?;
            // SAFETY: the state is live and open. The checked bytes, name and options outlive it.
            let outcome = unsafe {
                call!(
                    this.context.driver,
                    cuLinkAddData(
                        this.raw,
                        kind,
                        input.data(),
                        input.size,
                        input.name(),
                        options.count,
                        options.options,
                        options.values
                    )
                )
            };
            this.buffers.inputs.push(input);
            outcome
        })
    }

    /// Reads `reader` to its end and [adds](Self::add_data) what it gave.
    ///
    /// # Errors
    ///
    /// As for [`add_data`](Self::add_data), and [`Error::Read`] if reading fails.
    pub fn add_reader(
        &mut self,
        kind: InputKind,
        mut reader: impl Read,
        name: &str,
        options: &JitOptions,
    ) -> Result<()> {
        if self.is_finished {
            return Err(Error::Finished);
        }
        let mut data = Vec::new();
        if let Err(source) = reader.read_to_end(&mut data) {
            self.is_finished = true;
            let path = name.into();
            return Err(Error::Read { path, source });
        }
        self.add_data(kind, data, name, options)
    }

    /// Adds an input from a file, with options for it alone.
    ///
    /// # Errors
    ///
    /// As for [`add_data`](Self::add_data), and [`Error::Read`] if the file cannot be read.
    ///
    /// # Limits
    ///
    /// Damage that [the check](InputKind::check) cannot see can crash the library.
    #[doc(alias = "cuLinkAddFile")]
    pub fn add_file(
        &mut self,
        kind: InputKind,
        path: impl AsRef<Path>,
        options: &JitOptions,
    ) -> Result<()> {
        let path = path.as_ref();
        self.step(|this| {
            let (kind, path) = check_file(kind, path)?;
            let kind = input_type(kind)?;
            let options = this.begin_input(options)?;
            // SAFETY: the state is live and open. The path and the options outlive it.
            let outcome = unsafe {
                call!(
                    this.context.driver,
                    cuLinkAddFile(
                        this.raw,
                        kind,
                        path.as_ptr(),
                        options.count,
                        options.options,
                        options.values
                    )
                )
            };
            this.buffers.paths.push(path);
            outcome
        })
    }

    /// Links what was added, and returns the cubin.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with the error log, if the link fails. [`Error::InvalidInput`] if nothing was
    /// added, and [`Error::EmptyOutput`] if no input has code for the target. [`Error::NoContext`] and
    /// [`Error::Finished`] as for [`add_data`](Self::add_data).
    #[doc(alias = "cuLinkComplete")]
    pub fn complete(&mut self) -> Result<Vec<u8>> {
        let cubin = self.step(|this| {
            if !this.has_input {
                return Err(Error::invalid("the link", "has no input. Add one first."));
            }
            let mut image = ptr::null_mut();
            let mut size = 0;
            // SAFETY: the state is live and open, and both pointers are valid for writes.
            unsafe {
                call!(
                    this.context.driver,
                    cuLinkComplete(this.raw, &mut image, &mut size)
                )
            }?;
            if image.is_null() {
                return Ok(Vec::new());
            }
            // SAFETY: the image has `size` bytes, and lasts as long as the state.
            Ok(unsafe { slice::from_raw_parts(image.cast(), size) }.to_vec())
        });
        self.is_finished = true;
        non_empty(
            cubin?,
            "cuLinkComplete",
            "no input holds code for the target",
        )
    }

    /// The messages so far that are not errors.
    pub fn info_log(&self) -> String {
        self.buffers.link_options.info_log.text()
    }

    /// The errors so far.
    pub fn error_log(&self) -> String {
        self.buffers.link_options.error_log.text()
    }

    /// The time that the driver says it spent compiling and linking.
    pub fn wall_time(&self) -> Duration {
        let options = &self.buffers.link_options;
        let bits = options.number(CUjit_option::CU_JIT_WALL_TIME).unwrap_or(0);
        let milliseconds = f32::from_bits(bits);
        Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default()
    }

    /// The block size that the driver compiled for, if [`JitOptions::threads_per_block`] was set:
    /// that of the last input to set it, or else the link's.
    pub fn threads_per_block(&self) -> Option<u32> {
        let option = CUjit_option::CU_JIT_THREADS_PER_BLOCK;
        for options in self.buffers.input_options.iter().rev() {
            if let Some(threads) = options.number(option) {
                return Some(threads);
            }
        }
        self.buffers.link_options.number(option)
    }

    /// Lends the `CUlinkState` to `use_state`, on the thread where all links run, and with the link's
    /// context current. Do not complete or destroy it there, nor wait for another thread that links.
    ///
    /// # Errors
    ///
    /// [`Error::NoContext`] and [`Error::Finished`] as for [`add_data`](Self::add_data).
    pub fn with_raw<T: Send>(
        &mut self,
        use_state: impl FnOnce(CUlinkState) -> T + Send,
    ) -> Result<T> {
        self.step(|this| {
            let _running = RunningCall::begin()?;
            // The caller may add an input, so `complete` has to leave the check to the driver.
            this.has_input = true;
            Ok(use_state(this.raw))
        })
    }

    /// Keeps an input's options for as long as the link, and gives them in the driver's form.
    fn begin_input(&mut self, options: &JitOptions) -> Result<RawOptions> {
        let mut arrays = OptionArrays::for_input(options)?;
        let raw = arrays.as_raw();
        self.buffers.input_options.push(arrays);
        self.has_input = true;
        Ok(raw)
    }

    /// Runs `work` [in the link's context](Self::in_context), unless the link is finished.
    fn step<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> Result<T> + Send) -> Result<T> {
        if self.is_finished {
            return Err(Error::Finished);
        }
        // A step that panics finishes the link too.
        self.is_finished = true;
        let outcome = self.in_context(work);
        self.is_finished = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| Ok(self.error_log())))
    }

    /// Runs `work` on the link thread, with the link's context current there.
    fn in_context<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Result<T> {
        self.context.check_alive()?;
        self.thread.clone().run(|| {
            // SAFETY: the calling thread has just checked the context, and is waiting.
            let _entered = unsafe { self.context.enter() }?;
            work(self)
        })
    }
}

impl Drop for Linker {
    #[doc(alias = "cuLinkDestroy")]
    fn drop(&mut self) {
        if self.raw.is_null() {
            return;
        }
        // SAFETY: the state is live, and nothing borrows from it any more.
        let outcome =
            self.in_context(|this| unsafe { call!(this.context.driver, cuLinkDestroy(this.raw)) });
        // The driver may still write to the buffers of a state that it has not destroyed.
        if outcome.is_err() {
            mem::forget(mem::take(&mut self.buffers));
        }
    }
}

fn input_type(kind: InputKind) -> Result<CUjitInputType> {
    match kind {
        InputKind::Cubin => Ok(CUjitInputType::CU_JIT_INPUT_CUBIN),
        InputKind::Ptx => Ok(CUjitInputType::CU_JIT_INPUT_PTX),
        InputKind::LtoIr => Ok(CUjitInputType::CU_JIT_INPUT_NVVM),
        InputKind::Fatbin => Ok(CUjitInputType::CU_JIT_INPUT_FATBINARY),
        InputKind::Object => Ok(CUjitInputType::CU_JIT_INPUT_OBJECT),
        InputKind::Library => Ok(CUjitInputType::CU_JIT_INPUT_LIBRARY),
        InputKind::Index | InputKind::Any => {
            Err(Error::invalid(kind.to_string(), "is for nvJitLink only"))
        }
    }
}
