//! nvJitLink's handle, which is not `Send`: all of a process's links must stay on one thread.
//!
//! `nvJitLinkCreate` leaves pointers in its thread's local storage. If another thread completes the
//! link they dangle, and the first thread's next link crashes. And a refused cubin leaves a
//! recursive lock held, so that every other thread's next link hangs.

use std::ffi::CString;
use std::ptr;

use super::NvJitLink;
use super::sys::{nvJitLinkHandle, nvJitLinkInputType};
use crate::call::{call, count, fetch};
use crate::input::Kept;
use crate::strings::{CStrings, text};
use crate::{InputKind, Result};

#[derive(Debug)]
pub(super) struct Handle {
    pub(super) library: NvJitLink,
    pub(super) raw: nvJitLinkHandle,
    // nvJitLink keeps the pointers that it is given.
    options: CStrings,
    inputs: Vec<Kept>,
    paths: Vec<CString>,
}

impl Handle {
    /// [`create`](Self::create) must succeed before anything is added.
    pub(super) fn new(library: NvJitLink, options: CStrings) -> Self {
        Self {
            library,
            raw: ptr::null_mut(),
            options,
            inputs: Vec::new(),
            paths: Vec::new(),
        }
    }

    pub(super) fn create(&mut self) -> Result<()> {
        let mut options = self.options.pointers();
        // SAFETY: the array has that many C strings. A failure may set the handle, which then holds
        // the log and is destroyed as any other.
        unsafe {
            call!(
                self.library,
                nvJitLinkCreate(&mut self.raw, count(options.len())?, options.as_mut_ptr())
            )
        }
    }

    pub(super) fn add_data(&mut self, kind: InputKind, mut input: Kept) -> Result<()> {
        // SAFETY: the handle is live, and the checked bytes and their name last as long as it.
        let outcome = unsafe {
            call!(
                self.library,
                nvJitLinkAddData(
                    self.raw,
                    input_type(kind),
                    input.data(),
                    input.size,
                    input.name()
                )
            )
        };
        self.inputs.push(input);
        outcome
    }

    pub(super) fn add_file(&mut self, kind: InputKind, path: CString) -> Result<()> {
        // SAFETY: the handle is live, and the path lasts as long as it.
        let outcome = unsafe {
            call!(
                self.library,
                nvJitLinkAddFile(self.raw, input_type(kind), path.as_ptr())
            )
        };
        self.paths.push(path);
        outcome
    }

    pub(super) fn complete(&mut self) -> Result<()> {
        if self.inputs.is_empty() && self.paths.is_empty() {
            return Err(crate::Error::invalid(
                "the link",
                "has no input. Add one first.",
            ));
        }
        // SAFETY: the handle is live, and `Linker` completes it at most once.
        unsafe { call!(self.library, nvJitLinkComplete(self.raw)) }
    }

    pub(super) fn error_log(&mut self) -> Result<String> {
        if self.raw.is_null() {
            return Ok(String::new());
        }
        // SAFETY: the handle is live, and the two functions are a pair.
        unsafe {
            fetch!(
                self.library,
                self.raw,
                nvJitLinkGetErrorLogSize,
                nvJitLinkGetErrorLog
            )
        }
        .map(text)
    }

    pub(super) fn info_log(&mut self) -> Result<String> {
        // SAFETY: the handle is live, and the two functions are a pair.
        unsafe {
            fetch!(
                self.library,
                self.raw,
                nvJitLinkGetInfoLogSize,
                nvJitLinkGetInfoLog
            )
        }
        .map(text)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the handle is live, and nothing borrows from it any more.
            let _ = unsafe { call!(self.library, nvJitLinkDestroy(&mut self.raw)) };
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
