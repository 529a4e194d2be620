//! The driver's link state, which is not `Send`. As with nvJitLink, completing a link on another
//! thread than the one that began it corrupts memory.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::{ptr, slice};

use super::JitOptions;
use super::context::Context;
use super::sys::{CUjit_option, CUjitInputType, CUlinkState};
use super::words::Words;
use crate::call::{call, non_empty};
use crate::input::Kept;
use crate::{Error, InputKind, Result};

#[derive(Debug)]
pub(super) struct State {
    raw: CUlinkState,
    // The driver keeps the pointers that it is given.
    pub(super) words: Words,
    pub(super) input_words: Vec<Words>,
    inputs: Vec<Kept>,
    paths: Vec<CString>,
    context: Arc<Context>,
}

impl State {
    /// [`create`](Self::create) must succeed before anything is added.
    pub(super) fn new(context: Arc<Context>) -> Self {
        let (words, input_words, inputs, paths) = Default::default();
        Self {
            raw: ptr::null_mut(),
            words,
            input_words,
            inputs,
            paths,
            context,
        }
    }

    pub(super) fn create(&mut self, options: &JitOptions) -> Result<()> {
        self.words = Words::for_link(options)?;
        let ((count, options, values), mut raw) = (self.words.arguments(), ptr::null_mut());
        // SAFETY: both arrays have `count` entries, and they and the buffers outlive the state.
        self.context.enter(|| unsafe {
            call!(
                self.context.driver,
                cuLinkCreate(count, options, values, &mut raw)
            )
        })?;
        self.raw = raw;
        Ok(())
    }

    pub(super) fn add_data(
        &mut self,
        kind: InputKind,
        mut input: Kept,
        options: &JitOptions,
    ) -> Result<()> {
        let (kind, (count, options, values)) = (input_type(kind)?, self.keep(options)?);
        // SAFETY: the state is live and open; the checked bytes, name and options outlive it.
        let outcome = self.context.enter(|| unsafe {
            call!(
                self.context.driver,
                cuLinkAddData(
                    self.raw,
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
        self.inputs.push(input);
        outcome
    }

    pub(super) fn add_file(
        &mut self,
        kind: InputKind,
        path: CString,
        options: &JitOptions,
    ) -> Result<()> {
        let (kind, (count, options, values)) = (input_type(kind)?, self.keep(options)?);
        // SAFETY: the state is live and open; the path and the options outlive it.
        let outcome = self.context.enter(|| unsafe {
            call!(
                self.context.driver,
                cuLinkAddFile(self.raw, kind, path.as_ptr(), count, options, values)
            )
        });
        self.paths.push(path);
        outcome
    }

    pub(super) fn complete(&mut self) -> Result<Vec<u8>> {
        if self.input_words.is_empty() {
            return Err(Error::invalid("the link", "has no input. Add one first."));
        }
        let (mut image, mut size) = (ptr::null_mut(), 0);
        // SAFETY: the state is live and open, and both pointers are valid for writes.
        self.context.enter(|| unsafe {
            call!(
                self.context.driver,
                cuLinkComplete(self.raw, &mut image, &mut size)
            )
        })?;
        // SAFETY: an image that is not null has `size` bytes, and lasts as long as the state.
        let cubin =
            (!image.is_null()).then(|| unsafe { slice::from_raw_parts(image.cast(), size) });
        non_empty(
            cubin.unwrap_or_default().to_vec(),
            "cuLinkComplete",
            "no input holds code for the target",
        )
    }

    /// Gives up the state without destroying it, for when its context may be gone.
    pub(super) fn leak(&mut self) {
        self.raw = ptr::null_mut();
    }

    fn keep(&mut self, options: &JitOptions) -> Result<(u32, *mut CUjit_option, *mut *mut c_void)> {
        let mut words = Words::for_input(options)?;
        let arguments = words.arguments();
        self.input_words.push(words);
        Ok(arguments)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the state is live, and nothing borrows from it any more.
            let _ = self
                .context
                .enter(|| unsafe { call!(self.context.driver, cuLinkDestroy(self.raw)) });
        }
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
