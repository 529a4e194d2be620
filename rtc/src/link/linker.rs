use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::state::State;
use super::sys::CUjit_option;
use super::{Device, Driver, JitOptions};
use crate::input::{Kept, read_file};
use crate::strings::c_path;
use crate::threads::Confined;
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
    state: Confined<State>,
    context: Arc<Context>,
    finished: bool,
}

impl Linker {
    /// Starts a link in the calling thread's current context, such as cudarc's.
    ///
    /// A primary context is kept alive until the linker is dropped. Any other must be current
    /// whenever the linker is used or dropped; otherwise calls fail, and the drop leaks the state.
    #[doc(
        alias = "cuLinkCreate",
        alias = "cuCtxGetCurrent",
        alias = "cuCtxGetDevice"
    )]
    #[doc(alias = "cuDevicePrimaryCtxGetState")]
    pub fn new(driver: &Driver, options: &JitOptions) -> Result<Self> {
        Self::create(Context::current(driver)?, options)
    }

    /// Starts a link in `device`'s primary context, which is created if need be.
    #[doc(
        alias = "cuDevicePrimaryCtxRetain",
        alias = "cuDevicePrimaryCtxRelease"
    )]
    #[doc(alias = "cuCtxPushCurrent", alias = "cuCtxPopCurrent")]
    pub fn on_device(device: &Device, options: &JitOptions) -> Result<Self> {
        Self::create(Context::primary(device)?, options)
    }

    fn create(context: Context, options: &JitOptions) -> Result<Self> {
        let (context, options) = (Arc::new(context), options.clone());
        let shared = context.clone();
        let mut linker = Self {
            state: Confined::new(|| State::new(shared))?,
            context,
            finished: false,
        };
        linker.step(move |state| state.create(&options))?;
        Ok(linker)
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
        let (input, options) = (Kept::checked(kind, data.as_ref(), name), options.clone());
        self.step(move |state| {
            input.and_then(|(kind, input)| state.add_data(kind, input, &options))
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
        let read = reader.read_to_end(&mut data).map_err(|source| Error::Read {
            path: name.into(),
            source,
        });
        self.step(|_| read)?;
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
        let (path, options) = (path.as_ref().to_owned(), options.clone());
        self.step(move |state| {
            let kind = kind.check(&read_file(&path)?, &path.to_string_lossy())?;
            state.add_file(kind, c_path(&path)?, &options)
        })
    }

    /// Links what was added, and returns the cubin. An error holds the error log.
    #[doc(alias = "cuLinkComplete")]
    pub fn complete(&mut self) -> Result<Vec<u8>> {
        let cubin = self.step(State::complete);
        self.finished = true;
        cubin
    }

    /// The messages so far that are not errors.
    pub fn info_log(&self) -> String {
        self.read(|state| state.words.log(CUjit_option::CU_JIT_INFO_LOG_BUFFER))
    }

    /// The errors so far.
    pub fn error_log(&self) -> String {
        self.read(|state| state.words.log(CUjit_option::CU_JIT_ERROR_LOG_BUFFER))
    }

    /// The time that the driver says it spent compiling and linking.
    pub fn wall_time(&self) -> Duration {
        let bits = self.read(|state| state.words.number(CUjit_option::CU_JIT_WALL_TIME));
        Duration::try_from_secs_f32(f32::from_bits(bits.unwrap_or(0)) / 1000.0).unwrap_or_default()
    }

    /// The block size that the driver compiled for, if [`JitOptions::threads_per_block`] was set:
    /// that of the last input to set it, or else the link's.
    pub fn threads_per_block(&self) -> Option<u32> {
        self.read(|state| {
            let mut newest_first = state.input_words.iter().rev().chain([&state.words]);
            newest_first.find_map(|words| words.number(CUjit_option::CU_JIT_THREADS_PER_BLOCK))
        })
    }

    fn step<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut State) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.finished {
            return Err(Error::Finished);
        }
        let outcome = self
            .context
            .check_alive()
            .and_then(|()| self.state.with(work));
        self.finished = outcome.is_err();
        outcome.map_err(|error| error.with_log(|| Ok(self.error_log())))
    }

    fn read<T: Default + Send + 'static>(&self, read: fn(&State) -> T) -> T {
        self.state
            .with(move |state| Ok(read(state)))
            .unwrap_or_default()
    }
}

impl Drop for Linker {
    #[doc(alias = "cuLinkDestroy")]
    fn drop(&mut self) {
        if self.context.check_alive().is_err() {
            let _ = self.state.with(|state| {
                state.leak();
                Ok(())
            });
        }
    }
}
