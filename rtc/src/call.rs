//! Calling into a library: looking the function up, checking its status, fetching sized data.

use crate::{Error, Result, Version};

/// Calls a function of `$api.functions()`, and gives whatever it returns.
macro_rules! call_raw {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $api.functions().$function {
            Some(_) if $crate::call::IN_CALLBACK.get() => Err($crate::call::reentered()),
            Some(function) => {
                let _running = $crate::exit::Running::enter();
                Ok(function($($argument),*))
            }
            None => Err($crate::Error::unsupported(stringify!($function))),
        }
    };
}

/// Calls a function that returns a status, and turns a failure into an error.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::call::call_raw!($api, $function($($argument),*)).and_then(|status| {
            $crate::call::check(stringify!($function), status.0 as i32, || $api.error_name(status))
        })
    };
}

/// Asks a handle for a size, then for that many bytes.
macro_rules! fetch {
    ($api:expr, $handle:expr, $size:ident, $get:ident) => {{
        let mut size = 0;
        $crate::call::call!($api, $size($handle, &mut size)).and_then(|()| {
            if size == 0 {
                return Ok(Vec::new());
            }
            // One to spare: some functions write a NUL that their size leaves out.
            let mut bytes = vec![0u8; size + 1];
            $crate::call::call!($api, $get($handle, bytes.as_mut_ptr().cast()))?;
            bytes.truncate(size);
            Ok(bytes)
        })
    }};
}

/// The accessors that every toolkit library's handle has.
macro_rules! library_methods {
    ($($sys:ident)::+) => {
        /// What the build script found and decided, and why it did not link statically.
        pub const BUILD_INFO: rtc_loader::BuildInfo = $($sys)::+::BUILD_INFO;

        /// The default library: the linked one, or else the first in the
        /// [search order](crate::loader).
        pub fn new() -> $crate::Result<Self> {
            Ok(Self(std::sync::Arc::new($($sys)::+::library()?.clone())))
        }

        /// Opens the library from its file, or from a toolkit's folder. Several toolkits can be
        /// open at once, and each stays open until the process ends.
        ///
        /// This runs the library's code, so trust the path as you would a program's.
        pub fn open(path: impl AsRef<std::path::Path>) -> $crate::Result<Self> {
            Ok(Self(std::sync::Arc::new($($sys)::+::Library::open(path)?)))
        }

        /// How the library is reached.
        pub fn linkage(&self) -> $crate::Linkage {
            self.0.linkage()
        }

        /// The file that was opened, or `None` if the library is linked.
        pub fn path(&self) -> Option<&std::path::Path> {
            self.0.path()
        }

        fn functions(&self) -> &$($sys)::+::Functions {
            self.0.functions()
        }
    };
}

pub(crate) use {call, call_raw, fetch, library_methods};

thread_local! {
    /// NVRTC forbids its flow callback to call the compilers.
    pub(crate) static IN_CALLBACK: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub(crate) fn reentered() -> Error {
    Error::invalid("a flow callback", "must not call this crate")
}

/// For a method that would lock, or change threads, before its call.
pub(crate) fn refuse_in_callback() -> Result<()> {
    if IN_CALLBACK.get() {
        Err(reentered())
    } else {
        Ok(())
    }
}

/// Zero is success in all of these libraries.
pub(crate) fn check(
    function: &'static str,
    code: i32,
    name: impl FnOnce() -> String,
) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    Err(Error::Native {
        function,
        code,
        name: name(),
        log: String::new(),
        devices: Vec::new(),
    })
}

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

pub(crate) fn version(major: i32, minor: i32) -> Version {
    Version::new(major.unsigned_abs(), minor.unsigned_abs())
}

/// A length as the integer type that C wants.
pub(crate) fn count<T: TryFrom<usize>>(length: usize) -> Result<T> {
    T::try_from(length).map_err(|_| Error::invalid("a list", "has more entries than C can count"))
}
