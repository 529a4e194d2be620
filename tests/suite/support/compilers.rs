//! The toolkit under test, and the compilers that use it.

use rtc::Version;
use rtc::loader::Toolkit;
use rtc::nvrtc::{Compiled, Nvrtc, Program};
use rtc_compiler::{Compiler, CompilerBuilder};

use super::{rtc_program, source};

pub fn nvrtc() -> Nvrtc {
    Nvrtc::new().unwrap_or_else(|error| panic!("{error}"))
}

pub fn toolkit() -> Toolkit {
    in_process().toolkit().unwrap().clone()
}

/// Whether the toolkit under test is this release or a later one.
pub fn since(major: u32, minor: u32) -> bool {
    nvrtc().version().unwrap() >= Version::new(major, minor)
}

/// Compiles a sample through the thin layer.
pub fn thin(sample: &str, options: &[&str]) -> Compiled {
    let program = Program::new(&nvrtc(), source(sample), Some(sample), &[]).unwrap();
    program.compile(options).unwrap()
}

pub fn with_workers() -> CompilerBuilder {
    Compiler::builder().worker_program(rtc_program()).jobs(2)
}

pub fn uncached() -> Compiler {
    with_workers().no_cache().build().unwrap()
}

pub fn in_process() -> Compiler {
    Compiler::builder().no_workers().no_cache().build().unwrap()
}
