use std::ffi::CString;
use std::io::Read;
use std::path::Path;
use std::time::Duration;
use std::{ptr, slice};

use super::context::Context;
use super::sys::{CUjit_option, CUjitInputType, CUlinkState};
use super::words::Words;
use super::{Device, Driver, JitOptions};
use crate::call::{call, non_empty};
use crate::input::{Kept, read_file};
use crate::strings::c_path;
use crate::{Error, InputKind, Result};

/// A link in progress. It is `Send` but not `Sync`, and every call leaves the thread's current
/// context as it found it.
///
/// After a failure or [`complete`](Self::complete), adding or completing is [`Error::Finished`], but
/// the logs and the other values that the driver wrote can still be read.
///
/// ```compile_fail,E0277
/// fn shared(linker: &rtc::link::Linker) -> &dyn Sync { linker }
/// ```
#[derive(Debug)]
pub struct Linker {
    raw: CUlinkState,
    finished: bool,
    // The driver keeps the pointers that it is given.
    words: Words,
    input_words: Vec<Words>,
    inputs: Vec<Kept>,
    paths: Vec<CString>,
    context: Context,
}

// SAFETY: the state and everything it points to have one owner, and the driver lets any thread use
// it. The context is made current, or checked to be, on each call.
unsafe impl Send for Linker {}

impl Linker {
    /// Starts a link in the calling thread's current context, such as cudarc's.
    ///
    /// A primary context is kept alive until the linker is dropped. Any other must be current
    /// whenever the linker is used or dropped; otherwise calls fail, and the drop leaks the state.
    #[doc(alias = "cuLinkCreate", alias = "cuCtxGetCurrent", alias = "cuCtxGetDevice")]
    #[doc(alias = "cuDevicePrimaryCtxGetState")]
    pub fn new(driver: &Driver, options: &JitOptions) -> Result<Self> {
        Self::create(Context::current(driver)?, options)
    }

    /// Starts a link in `device`'s primary context, which is created if need be.
    #[doc(alias = "cuDevicePrimaryCtxRetain", alias = "cuDevicePrimaryCtxRelease")]
    #[doc(alias = "cuCtxPushCurrent", alias = "cuCtxPopCurrent")]
    pub fn on_device(device: &Device, options: &JitOptions) -> Result<Self> {
        Self::create(Context::primary(device)?, options)
    }

    fn create(context: Context, options: &JitOptions) -> Result<Self> {
        let (mut words, mut raw) = (Words::for_link(options)?, ptr::null_mut());
        let (count, options, values) = words.arguments();
        // SAFETY: both arrays have `count` entries, and they and the buffers outlive the state.
        let created = context.enter(|| unsafe {
            call!(context.driver, cuLinkCreate(count, options, values, &mut raw))
        });
        created.map_err(|error| {
            error.with_log(|| Ok(words.log(CUjit_option::CU_JIT_ERROR_LOG_BUFFER)))
        })?;
        let (input_words, inputs, paths) = Default::default();
        Ok(Self { raw, finished: false, words, input_words, inputs, paths, context })
    }

    /// Adds an input from memory, with options for it alone.
    ///
    /// # Limits
    ///
    /// A cubin takes no options: any is `CUDA_ERROR_INVALID_VALUE`.
    /// A cubin for another arch is `CUDA_ERROR_NO_BINARY_FOR_GPU` with an empty log. Drivers for
    /// CUDA 12 and later refuse LTO-IR: link that with nvJitLink.
    #[doc(alias = "cuLinkAddData")]
    pub fn add_data(
        &mut self,
        kind: InputKind,
        data: impl AsRef<[u8]>,
        name: &str,
        options: &JitOptions,
    ) -> Result<()> {
        self.step(|linker| {
            let (kind, mut input) = Kept::checked(kind, data.as_ref(), name)?;
            let (kind, (count, options, values)) = (input_type(kind)?, linker.keep(options)?);
            // SAFETY: the state is live and open; the checked bytes, name and options outlive it.
            let outcome = linker.context.enter(|| unsafe {
                call!(
                    linker.context.driver,
                    cuLinkAddData(
                        linker.raw,
                        kind,
                        input.data(),
                        input.size,
                        input.name(),
                        count,
                        options,
                        values
                    )
                )
            });
            linker.inputs.push(input);
            outcome
        })
    }

    /// Reads `reader` to its end and [adds](Self::add_data) what it gave.
    pub fn add_reader(
        &mut self,
        kind: InputKind,
        mut reader: impl Read,
        name: &str,
        options: &JitOptions,
    ) -> Result<()> {
        let mut data = Vec::new();
        self.step(|_| {
            reader
                .read_to_end(&mut data)
                .map_err(|source| Error::Read { path: name.into(), source })
        })?;
        self.add_data(kind, data, name, options)
    }

    /// Adds an input from a file, with options for it alone.
    #[doc(alias = "cuLinkAddFile")]
    pub fn add_file(
        &mut self,
        kind: InputKind,
        path: impl AsRef<Path>,
        options: &JitOptions,
    ) -> Result<()> {
        let path = path.as_ref();
        self.step(|linker| {
            let kind = input_type(kind.check(&read_file(path)?, &path.to_string_lossy())?)?;
            let (path, (count, options, values)) = (c_path(path)?, linker.keep(options)?);
            // SAFETY: the state is live and open; the path and the options outlive it.
            let outcome = linker.context.enter(|| unsafe {
                call!(
                    linker.context.driver,
                    cuLinkAddFile(linker.raw, kind, path.as_ptr(), count, options, values)
                )
            });
            linker.paths.push(path);
            outcome
        })
    }

    /// Links what was added, and returns the cubin. An error holds the error log.
    #[doc(alias = "cuLinkComplete")]
    pub fn complete(&mut self) -> Result<Vec<u8>> {
        let (mut image, mut size) = (ptr::null_mut(), 0);
        self.step(|linker| {
            if linker.input_words.is_empty() {
                return Err(Error::invalid("the link", "has no input. Add one first."));
            }
            // SAFETY: the state is live and open, and both pointers are valid for writes.
            linker.context.enter(|| unsafe {
                call!(linker.context.driver, cuLinkComplete(linker.raw, &mut image, &mut size))
            })
        })?;
        self.finished = true;
        let cubin = if image.is_null() {
            &[]
        } else {
            // SAFETY: the image has `size` bytes, and lasts as long as the state.
            unsafe { slice::from_raw_parts(image.cast::<u8>(), size) }
        };
        non_empty(cubin.to_vec(), "cuLinkComplete", "no input holds code for the target")
    }

    /// The messages so far that are not errors.
    pub fn info_log(&self) -> String {
        self.words.log(CUjit_option::CU_JIT_INFO_LOG_BUFFER)
    }

    /// The errors so far.
    pub fn error_log(&self) -> String {
        self.words.log(CUjit_option::CU_JIT_ERROR_LOG_BUFFER)
    }

    /// The time that the driver says it spent compiling and linking.
    pub fn wall_time(&self) -> Duration {
        let milliseconds =
            f32::from_bits(self.words.number(CUjit_option::CU_JIT_WALL_TIME).unwrap_or(0));
        Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default()
    }

    /// The block size that the driver compiled for, if [`JitOptions::threads_per_block`] was set:
    /// that of the last input to set it, or else the link's.
    pub fn threads_per_block(&self) -> Option<u32> {
        let mut newest_first = self.input_words.iter().rev().chain([&self.words]);
        newest_first.find_map(|words| words.number(CUjit_option::CU_JIT_THREADS_PER_BLOCK))
    }

    fn keep(
        &mut self,
        options: &JitOptions,
    ) -> Result<(u32, *mut CUjit_option, *mut *mut std::ffi::c_void)> {
        let mut words = Words::for_input(options)?;
        let arguments = words.arguments();
        self.input_words.push(words);
        Ok(arguments)
    }

    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if std::mem::replace(&mut self.finished, true) {
            return Err(Error::Finished);
        }
        let outcome = work(self);
        self.finished = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| Ok(self.error_log())))
    }
}

impl Drop for Linker {
    #[doc(alias = "cuLinkDestroy")]
    fn drop(&mut self) {
        // SAFETY: the state is live, and nothing borrows from it any more.
        let _ =
            self.context.enter(|| unsafe { call!(self.context.driver, cuLinkDestroy(self.raw)) });
    }
}

fn input_type(kind: InputKind) -> Result<CUjitInputType> {
    Ok(match kind {
        InputKind::Cubin => CUjitInputType::CU_JIT_INPUT_CUBIN,
        InputKind::Ptx => CUjitInputType::CU_JIT_INPUT_PTX,
        InputKind::LtoIr => CUjitInputType::CU_JIT_INPUT_NVVM,
        InputKind::Fatbin => CUjitInputType::CU_JIT_INPUT_FATBINARY,
        InputKind::Object => CUjitInputType::CU_JIT_INPUT_OBJECT,
        InputKind::Library => CUjitInputType::CU_JIT_INPUT_LIBRARY,
        InputKind::Index | InputKind::Any => {
            return Err(Error::invalid(kind.to_string(), "is for nvJitLink only"));
        }
    })
}
