//! Requests to compile CUDA C++.

use super::{Code, Codegen, Common, Source};

/// A version of C++.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// C++11.
    Cpp11,
    /// C++14.
    Cpp14,
    /// C++17, the default on every toolkit.
    #[default]
    Cpp17,
    /// C++20, from CUDA 12.0 on.
    Cpp20,
    /// C++23, in the newest toolkits.
    Cpp23,
}

/// A request to compile CUDA C++ with NVRTC.
///
/// ```
/// let request = rtc_compiler::Cuda::file("kernels/scale.cu")
///     .include_dir("kernels/include")
///     .define("BLOCK", 256)
///     .instantiate("geo::scale<float, 3>")
///     .fast_math(true);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cuda {
    pub(crate) code: Code,
    pub(crate) codegen: Codegen,
    pub(crate) common: Common,
    pub(crate) expressions: Vec<String>,
    pub(crate) dialect: Dialect,
    pub(crate) default_device: bool,
    pub(crate) deny_host_code: bool,
    pub(crate) host_headers: Vec<String>,
    pub(crate) like_nvcc: bool,
    pub(crate) keep_ptx: bool,
    pub(crate) signatures: bool,
    pub(crate) constants: Vec<String>,
    /// The processor of a build script's target, if that is not this machine's.
    pub(crate) other_processor: Option<String>,
}

impl Cuda {
    code_methods!();

    /// Instantiates a kernel template (`scale<float, 3>`) or keeps a variable (`&gravity`), and
    /// records its [symbol](crate::Output::symbol).
    pub fn instantiate(mut self, expression: impl Into<String>) -> Self {
        let expression = expression.into();
        if !self.expressions.contains(&expression) {
            self.expressions.push(expression);
        }
        self
    }

    /// Sets the version of C++.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Whether functions and variables with no `__device__` or `__host__` count as device code.
    pub fn default_device(self, on: bool) -> Self {
        Self {
            default_device: on,
            ..self
        }
    }

    /// Whether host code is an error, as it is for bare NVRTC. By default, a file that NVRTC refuses for
    /// its launchers, its `main` or its host headers has those set aside, and its kernels compiled.
    pub fn deny_host_code(self, on: bool) -> Self {
        Self {
            deny_host_code: on,
            ..self
        }
    }

    /// Leaves out a header that only host code uses, whether it is missing or does not compile. `name` is as
    /// an include has it (`zmq.h`), or is a folder of such names (`boost/asio/`).
    ///
    /// Device code that needs one of its declarations fails. A condition finds the header, but none of its macros.
    pub fn host_header(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if let Err(position) = self.host_headers.binary_search(&name) {
            self.host_headers.insert(position, name);
        }
        self
    }

    /// Whether the source gets nvcc's meaning even if bare NVRTC compiles it. The two differ in some
    /// layouts, in `pow` of an integer, and in the macros that are predefined.
    pub fn like_nvcc(self, on: bool) -> Self {
        Self {
            like_nvcc: on,
            ..self
        }
    }

    /// Whether [`Output::ptx`](crate::Output::ptx) is to give the PTX that a cubin was made from. It
    /// takes no second compile. For a fatbin it is that of the last arch.
    pub fn keep_ptx(self, on: bool) -> Self {
        Self {
            keep_ptx: on,
            ..self
        }
    }

    /// Whether the output is to have each kernel's [`signature`](crate::signature). They come from a further compile
    /// without the kernels' bodies, so the image stays the same. It must be a cubin, PTX or a fatbin of those.
    pub fn signatures(self, on: bool) -> Self {
        Self {
            signatures: on,
            ..self
        }
    }

    /// Asks for the [value](crate::Output::constant) of a constant expression, such as `sizeof(Tile<64>)` or a macro,
    /// at the end of the source. It must be a number, a `bool` or an enum. This turns [`signatures`](Self::signatures) on.
    pub fn evaluate(mut self, expression: impl Into<String>) -> Self {
        let expression = expression.into();
        if let Err(position) = self.constants.binary_search(&expression) {
            self.constants.insert(position, expression);
        }
        self
    }

    codegen_methods!();
    linkable_methods!();
    common_methods!("NVRTC's");

    fn with_source(source: Source) -> Self {
        Self {
            code: Code::new(source),
            codegen: Codegen::default(),
            common: Common::default(),
            expressions: Vec::new(),
            dialect: Dialect::default(),
            default_device: false,
            deny_host_code: false,
            host_headers: Vec::new(),
            like_nvcc: false,
            keep_ptx: false,
            signatures: false,
            constants: Vec::new(),
            other_processor: None,
        }
    }
}
