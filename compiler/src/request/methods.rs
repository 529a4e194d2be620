//! The builder methods that several kinds of request share.

macro_rules! common_methods {
    ($library:literal) => {
        #[doc = concat!("Adds one of ", $library, " own options, for what has no method here.")]
        ///
        /// Except for OpenCL, nvcc's flags are taken too. Each is translated, left out if it is only
        /// about host code, or refused with what replaces it.
        ///
        /// An option that may read or write a file turns the cache off for the request, and
        /// [`not_cached`](crate::Output::not_cached) then names it.
        pub fn option(mut self, option: impl Into<String>) -> Self {
            self.common.options.push(option.into());
            self
        }

        /// Fails the request if it runs for longer than this. Only a worker can be stopped, so
        /// without [workers](crate::init_workers) a request with a time limit is an error.
        /// The time spent waiting for a free worker does not count.
        pub fn timeout(mut self, limit: std::time::Duration) -> Self {
            self.common.timeout = Some(limit);
            self
        }

        /// Fails the request if it has not finished by then, however long it has had to wait.
        /// Without [workers](crate::init_workers), a compile that has begun runs to its end.
        pub fn deadline(mut self, deadline: std::time::Instant) -> Self {
            self.common.deadline = Some(deadline);
            self
        }

        /// Lets the request start before those that wait with a lower priority. The default is 0.
        /// No running compile is stopped for it.
        pub fn priority(mut self, priority: i32) -> Self {
            self.common.priority = priority;
            self
        }
    };
}

macro_rules! codegen_methods {
    () => {
        /// Adds an arch: `sm_90`, `sm_90a`, `compute_80`, `90`, `9.0`, an [`Arch`](crate::Arch), or
        /// `native`. Several give a fatbin.
        ///
        /// It also takes lists as PyTorch and CMake write them (`8.0;8.6+PTX`, `80-real;90-virtual`),
        /// nvcc's `all` and `all-major`, and `native-specific`, which is `sm_90a` on an H100.
        ///
        /// The default is `native`: a cubin for this machine's GPU, a fatbin if it has several kinds,
        /// or the toolkit's newest PTX for a GPU that is newer than the toolkit.
        pub fn arch(mut self, arch: impl ToString) -> Self {
            self.codegen.archs.push(arch.to_string());
            self
        }

        /// Sets the kind of image, which otherwise follows from the archs.
        pub fn emit(mut self, emit: crate::Emit) -> Self {
            self.codegen.emit = Some(emit);
            self
        }

        /// Whether to trade accuracy for speed in floating-point arithmetic.
        pub fn fast_math(mut self, on: bool) -> Self {
            self.codegen.tuning.fast_math = on;
            self
        }

        /// Whether to record source lines, for profilers.
        pub fn line_info(mut self, on: bool) -> Self {
            self.codegen.tuning.line_info = on;
            self
        }

        /// Whether to write debug information and leave the code unoptimised.
        pub fn debug(mut self, on: bool) -> Self {
            self.codegen.tuning.debug = on;
            self
        }

        /// The most registers that a thread may use.
        pub fn max_registers(mut self, count: u32) -> Self {
            self.codegen.tuning.max_registers = Some(count);
            self
        }
    };
}

macro_rules! linkable_methods {
    () => {
        /// Whether the code may call, and be called from, other inputs of a [`Link`](crate::Link).
        pub fn relocatable(mut self, on: bool) -> Self {
            self.codegen.relocatable = on;
            self
        }

        /// Whether to emit LTO-IR, for a [`Link`](crate::Link) to optimise.
        pub fn lto(mut self, on: bool) -> Self {
            self.codegen.lto = on;
            self
        }
    };
}

macro_rules! code_methods {
    () => {
        /// A request for source in memory, under the file name that diagnostics are to use. Its
        /// includes are searched for in the request's headers and include folders, not in the current one.
        ///
        /// Source and headers may be UTF-8, or UTF-16 with its mark, with any line ending. Comments may
        /// hold other bytes.
        pub fn new(name: impl Into<String>, source: impl AsRef<[u8]>) -> Self {
            Self::with_source(super::Source::in_memory(name, source))
        }

        /// A request for a file, which is read each time the request is compiled.
        pub fn file(path: impl Into<std::path::PathBuf>) -> Self {
            Self::with_source(super::Source::File(path.into()))
        }

        /// Adds a header from memory. It beats any file, and any earlier header, of that name.
        pub fn header(mut self, name: impl Into<String>, source: impl AsRef<[u8]>) -> Self {
            self.code
                .headers
                .push((name.into(), bytes::Bytes::copy_from_slice(source.as_ref())));
            self
        }

        /// Adds a folder to search for headers, after the ones added so far.
        pub fn include_dir(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
            let setting = super::Setting::IncludeDir(folder.into());
            self.code.add(setting, &self.common);
            self
        }

        /// Defines a macro, in place of any earlier one of that name. The value is one line.
        pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
            let setting = super::Setting::Define {
                name: name.into(),
                value: value.to_string(),
            };
            self.code.add(setting, &self.common);
            self
        }
    };
}
