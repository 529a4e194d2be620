//! Options in the driver's form: two arrays that it keeps, and writes to, until the link is destroyed.

use std::ffi::{CString, c_char, c_uint, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};

use super::JitOptions;
use super::options::Value;
use super::sys::CUjit_option;
use crate::Result;
use crate::call::c_count;
use crate::strings::{c_strings, pointers_to, text};

const DEFAULT_LOG_BYTES: u32 = 64 << 10;

/// Everything is on the heap, so moving this moves nothing that the driver points to. What the
/// driver writes to is made of atomics, which tells Rust that it changes behind a shared reference.
#[derive(Debug, Default)]
pub(super) struct OptionArrays {
    options: Vec<CUjit_option>,
    /// One word for each option: a number, or a pointer to one of the buffers below.
    values: Vec<AtomicPtr<c_void>>,
    names: Vec<CString>,
    name_arrays: Vec<Vec<*const c_char>>,
    pub(super) info_log: LogBuffer,
    pub(super) error_log: LogBuffer,
}

/// The three arguments that the driver's functions take their options in.
pub(super) struct RawOptions {
    pub(super) count: c_uint,
    pub(super) options: *mut CUjit_option,
    pub(super) values: *mut *mut c_void,
}

impl OptionArrays {
    pub(super) fn for_input(options: &JitOptions) -> Result<Self> {
        let mut arrays = Self::default();
        for (option, value) in &options.values {
            match value {
                Value::Number(number) => arrays.push_number(*option, *number),
                Value::Names {
                    names,
                    count_option,
                } => {
                    let names = c_strings("a symbol", names)?;
                    let mut pointers = pointers_to(&names);
                    arrays.push(*option, pointers.as_mut_ptr().cast());
                    arrays.push_number(*count_option, c_count(names.len())?);
                    arrays.names.extend(names);
                    arrays.name_arrays.push(pointers);
                }
            }
        }
        Ok(arrays)
    }

    /// `options`, and those that ask for both logs and for the wall time.
    pub(super) fn for_link(options: &JitOptions) -> Result<Self> {
        let mut arrays = Self::for_input(options)?;
        let log_bytes = options.log_size.unwrap_or(DEFAULT_LOG_BYTES).max(1);
        arrays.info_log = LogBuffer::new(log_bytes);
        arrays.error_log = LogBuffer::new(log_bytes);

        arrays.push(
            CUjit_option::CU_JIT_INFO_LOG_BUFFER,
            arrays.info_log.as_ptr(),
        );
        arrays.push_number(CUjit_option::CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, log_bytes);
        arrays.push(
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            arrays.error_log.as_ptr(),
        );
        arrays.push_number(CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_bytes);
        arrays.push_number(CUjit_option::CU_JIT_WALL_TIME, 0);
        Ok(arrays)
    }

    pub(super) fn as_raw(&mut self) -> RawOptions {
        RawOptions {
            // Each of the driver's few dozen options is there at most once.
            count: self.options.len() as c_uint,
            options: self.options.as_mut_ptr(),
            values: self.values.as_mut_ptr().cast(),
        }
    }

    /// The 32 bits in an option's word, where the driver may have written its answer. It writes at
    /// the start of the word, and CUDA's hosts are little-endian.
    pub(super) fn number(&self, option: CUjit_option) -> Option<u32> {
        let index = self.options.iter().position(|&other| other == option)?;
        Some(self.values[index].load(Relaxed).addr() as u32)
    }

    fn push_number(&mut self, option: CUjit_option, number: u32) {
        self.push(option, ptr::without_provenance_mut(number as usize));
    }

    fn push(&mut self, option: CUjit_option, value: *mut c_void) {
        self.options.push(option);
        self.values.push(AtomicPtr::new(value));
    }
}

#[derive(Debug, Default)]
pub(super) struct LogBuffer(Vec<AtomicU8>);

impl LogBuffer {
    /// It has one byte more than the driver is told of, so that even a full log ends in NUL.
    fn new(bytes: u32) -> Self {
        Self((0..=bytes).map(|_| AtomicU8::new(0)).collect())
    }

    fn as_ptr(&self) -> *mut c_void {
        self.0.as_ptr().cast_mut().cast()
    }

    pub(super) fn text(&self) -> String {
        let bytes = self.0.iter().map(|byte| byte.load(Relaxed));
        text(bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>())
    }
}
