//! Calling into a library: looking the function up, checking its status, and fetching sized data.
//!
//! The macros take a library, which is any value with the methods `functions` and `error_name`.
//! They are macros so that a call reads as it does in C, and its error can name the function. They
//! must be used inside `unsafe`.

use std::cell::Cell;

use rtc_loader::Table;

use crate::exit::RunningCall;
use crate::{Error, Result, Version};

/// `call_raw!(library, cFunction(arguments))` gives whatever the function returns, in a `Result`.
macro_rules! call_raw {
    ($library:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let functions = $library.functions();
        match $crate::call::begin(functions, stringify!($function), functions.$function) {
            Ok((function, _running)) => Ok(function($($argument),*)),
            Err(error) => Err(error),
        }
    }};
}

/// `call!(library, cFunction(arguments))` gives `Ok(())` if the function's status is success.
macro_rules! call {
    ($library:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $crate::call::call_raw!($library, $function($($argument),*)) {
            // Zero is success in all of these libraries.
            Ok(status) if status.0 == 0 => Ok(()),
            Ok(status) => Err($crate::Error::native(
                stringify!($function),
                status.0 as i32,
                $library.error_name(status),
            )),
            Err(error) => Err(error),
        }
    };
}

/// `fetch!(library, handle, cGetSize, cGet)` asks a handle for a size, and then for that many bytes.
macro_rules! fetch {
    ($library:expr, $handle:expr, $get_size:ident, $get:ident) => {
        $crate::call::read_sized(
            |size| $crate::call::call!($library, $get_size($handle, size)),
            |buffer| $crate::call::call!($library, $get($handle, buffer.cast())),
        )
    };
}

pub(crate) use {call, call_raw, fetch};

thread_local! {
    /// Whether this thread is in a flow callback, which must not call the compilers.
    pub(crate) static IN_FLOW_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// The function to call, and a guard to hold for as long as the call runs.
pub(crate) fn begin<T: Table, F>(
    _table: &T,
    name: &'static str,
    function: Option<F>,
) -> Result<(F, RunningCall)> {
    let Some(function) = function else {
        return Err(Error::Unsupported {
            function: name,
            available: T::releases_with(name),
            not_linked: None,
        });
    };
    refuse_in_flow_callback()?;
    Ok((function, RunningCall::begin()?))
}

/// A method that takes a lock, or changes threads, before its call has to check this first.
pub(crate) fn refuse_in_flow_callback() -> Result<()> {
    if IN_FLOW_CALLBACK.get() {
        return Err(Error::invalid(
            "a flow callback",
            "must not call this crate",
        ));
    }
    Ok(())
}

pub(crate) fn read_sized(
    get_size: impl FnOnce(*mut usize) -> Result<()>,
    get: impl FnOnce(*mut u8) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut size = 0;
    get_size(&mut size)?;
    if size == 0 {
        return Ok(Vec::new());
    }
    // Some functions write a NUL that their size leaves out, so there is one byte to spare.
    let mut bytes = vec![0; size + 1];
    get(bytes.as_mut_ptr())?;
    bytes.truncate(size);
    Ok(bytes)
}

/// Refuses an output of no bytes, or of only a NUL. `reason` says when `function` has one.
pub(crate) fn non_empty(
    bytes: Vec<u8>,
    function: &'static str,
    reason: &'static str,
) -> Result<Vec<u8>> {
    if bytes.iter().all(|&byte| byte == 0) {
        return Err(Error::EmptyOutput { function, reason });
    }
    Ok(bytes)
}

/// A version from two C `int`s.
pub(crate) fn version(major: i32, minor: i32) -> Version {
    Version::new(major.unsigned_abs(), minor.unsigned_abs())
}

/// A length as the integer type that C wants.
pub(crate) fn c_count<T: TryFrom<usize>>(length: usize) -> Result<T> {
    T::try_from(length).map_err(|_| Error::invalid("a list", "has more entries than C can count"))
}
