//! The methods that `Nvrtc`, `Nvvm`, `NvJitLink` and `NvFatbin` have in common.

/// Goes inside the `impl` of a type that wraps an `Arc<sys::Library>`. It is a macro rather than a
/// trait, so that callers need no import and each type's docs show the methods.
macro_rules! library_methods {
    () => {
        /// What the build script found and decided, and why it did not link statically.
        pub const BUILD_INFO: rtc_loader::BuildInfo = sys::BUILD_INFO;

        /// The default library: the linked one, or else the one that the [search](crate::loader)
        /// finds.
        ///
        /// # Errors
        ///
        /// [`Error::Load`](crate::Error::Load) if there is none. It says how to install one.
        // Inline, so that only a program that calls this holds a static library.
        #[inline]
        pub fn new() -> $crate::Result<Self> {
            Ok(Self(sys::library()?.clone().into()))
        }

        /// Opens the library from its file, or from a toolkit's folder. Several toolkits can be
        /// open at once, and each stays open until the process ends.
        ///
        /// This runs the library's code, so trust the path as you would a program's.
        ///
        /// # Errors
        ///
        /// [`Error::Load`](crate::Error::Load) if the path does not lead to this library.
        pub fn open(path: impl AsRef<std::path::Path>) -> $crate::Result<Self> {
            Ok(Self(sys::Library::open(path)?.into()))
        }

        /// How the library is reached.
        pub fn linkage(&self) -> $crate::Linkage {
            self.0.linkage()
        }

        /// The file that was opened, or `None` if the library is linked.
        pub fn path(&self) -> Option<&std::path::Path> {
            self.0.path()
        }

        /// This library's C functions, for use with the raw handles that came from it.
        pub fn functions(&self) -> &sys::Functions {
            self.0.functions()
        }
    };
}

pub(crate) use library_methods;
