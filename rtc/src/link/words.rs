//! Options in the driver's form: two arrays that it keeps, and writes to, until the link is destroyed.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr;

use super::JitOptions;
use super::options::Value;
use super::sys::CUjit_option;
use crate::Result;
use crate::call::count;
use crate::strings::{CStrings, c_string, text};

const DEFAULT_LOG_SIZE: u32 = 64 << 10;

/// Everything is on the heap, so moving this moves nothing that the driver points to.
#[derive(Debug, Default)]
pub(super) struct Words {
    options: Vec<CUjit_option>,
    values: Vec<Cell<*mut c_void>>,
    names: Vec<(CStrings, Vec<*const c_char>)>,
    logs: Vec<(CUjit_option, Vec<Cell<u8>>)>,
}

impl Words {
    pub(super) fn for_input(options: &JitOptions) -> Result<Self> {
        let mut words = Self::default();
        for (option, value) in &options.values {
            match value {
                Value::Number(number) => words.push_number(*option, *number),
                Value::Names(names, count_option) => {
                    let strings: CStrings = names
                        .iter()
                        .map(|name| c_string("a symbol", name))
                        .collect::<Result<_>>()?;
                    let mut pointers = strings.pointers();
                    words.push(*option, pointers.as_mut_ptr().cast());
                    words.push_number(*count_option, count(names.len())?);
                    words.names.push((strings, pointers));
                }
            }
        }
        Ok(words)
    }

    pub(super) fn for_link(options: &JitOptions) -> Result<Self> {
        let mut words = Self::for_input(options)?;
        let size = options.log_size.unwrap_or(DEFAULT_LOG_SIZE).max(1);
        for (buffer_option, size_option) in [
            (
                CUjit_option::CU_JIT_INFO_LOG_BUFFER,
                CUjit_option::CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
            ),
            (
                CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
                CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            ),
        ] {
            let mut buffer = vec![Cell::new(0); size as usize + 1];
            words.push(buffer_option, buffer.as_mut_ptr().cast());
            words.push_number(size_option, size);
            words.logs.push((buffer_option, buffer));
        }
        words.push_number(CUjit_option::CU_JIT_WALL_TIME, 0);
        Ok(words)
    }

    /// The three arguments that the driver's functions take.
    pub(super) fn arguments(&mut self) -> (u32, *mut CUjit_option, *mut *mut c_void) {
        (
            self.options.len() as u32,
            self.options.as_mut_ptr(),
            self.values.as_mut_ptr().cast(),
        )
    }

    /// The driver writes 32 bits at the start of a word, and CUDA's hosts are little-endian.
    pub(super) fn number(&self, option: CUjit_option) -> Option<u32> {
        let index = self.options.iter().position(|&other| other == option)?;
        Some(self.values[index].get().addr() as u32)
    }

    pub(super) fn log(&self, option: CUjit_option) -> String {
        let buffer = self
            .logs
            .iter()
            .filter(|(other, _)| *other == option)
            .flat_map(|(_, log)| log);
        text(
            buffer
                .map(Cell::get)
                .take_while(|&byte| byte != 0)
                .collect::<Vec<_>>(),
        )
    }

    fn push_number(&mut self, option: CUjit_option, number: u32) {
        self.push(option, ptr::without_provenance_mut(number as usize));
    }

    fn push(&mut self, option: CUjit_option, value: *mut c_void) {
        self.options.push(option);
        self.values.push(Cell::new(value));
    }
}
