//! OpenCL's two ways of asking first for a size and then for the data.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::functions::Handle;
use crate::Result;

/// ICD loaders and PoCL set themselves up in the first listing, which is not safe to race.
static LISTING: Mutex<()> = Mutex::new(());

/// The value that a `clGet*Info` function gives, as an array of `T`. `ask` takes the function's last
/// three arguments: the buffer's size in bytes, the buffer, and where to write the value's size.
pub(super) fn info<T: Clone + Default>(
    ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>,
) -> Result<Vec<T>> {
    let mut size = 0;
    ask(0, ptr::null_mut(), &mut size)?;
    let mut value = vec![T::default(); size.div_ceil(size_of::<T>())];
    if size > 0 {
        ask(size, value.as_mut_ptr().cast(), ptr::null_mut())?;
    }
    Ok(value)
}

/// The handles that a `clGet*IDs` function lists. `ask` takes the function's last three arguments:
/// the array's length, the array, and where to write the count. The error `none_found` means none.
pub(super) fn list(
    none_found: i32,
    ask: impl Fn(u32, *mut Handle, *mut u32) -> Result<()>,
) -> Result<Vec<Handle>> {
    let _listing = LISTING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut count = 0;
    match ask(0, ptr::null_mut(), &mut count) {
        Ok(()) => {}
        Err(error) if error.code() == Some(none_found) => return Ok(Vec::new()),
        Err(error) => return Err(error),
    }
    let mut handles = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        ask(count, handles.as_mut_ptr(), ptr::null_mut())?;
    }
    Ok(handles)
}
