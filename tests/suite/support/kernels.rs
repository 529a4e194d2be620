//! Sources and requests whose results are easy to check.

use std::fmt::Display;

use object::{Object, ObjectSection};
use rtc_compiler::{Compiler, Cuda, Output};

use super::{input, since, source};

/// An arch that every supported toolkit has.
pub const ARCH: &str = "sm_80";
pub const PTX_ARCH: &str = "compute_80";

/// `sine.ll` with the IR version that the toolkit reads.
pub fn sine() -> String {
    let ir = source("sine.ll");
    if since(12, 0) {
        ir
    } else {
        ir.replace("i32 2, i32 0", "i32 1, i32 9")
    }
}

pub fn sample(name: &str) -> Cuda {
    Cuda::file(input(name)).arch(ARCH)
}

/// A request for PTX whose one kernel stores `value`, after `before`.
pub fn storing(before: &str, value: impl Display) -> Cuda {
    Cuda::new("k.cu", storing_source(before, value)).arch(PTX_ARCH)
}

pub fn storing_source(before: &str, value: impl Display) -> String {
    format!("{before}\nextern \"C\" __global__ void k(int* v) {{ *v = {value}; }}\n")
}

/// The number that such a kernel stores.
#[track_caller]
pub fn stored(output: &Output) -> i64 {
    stored_in(output.ptx().unwrap())
}

/// The number that the first kernel in a part of such PTX stores.
#[track_caller]
pub fn stored_in(ptx: &str) -> i64 {
    for line in ptx.lines() {
        if !line.contains("mov.") && !line.contains("st.global") {
            continue;
        }
        let last_operand = line.rsplit(' ').next().unwrap();
        if let Ok(number) = last_operand.trim_end_matches(';').parse() {
            return number;
        }
    }
    panic!("no number is stored in {ptx}");
}

/// Compiles such a kernel, and gives the number that it stores.
#[track_caller]
pub fn value_of(compiler: &Compiler, request: Cuda) -> i64 {
    let output = compiler.compile(request).unwrap();
    stored(&output)
}

/// Takes longer to compile than any test waits, in little memory.
pub fn endless() -> Cuda {
    storing(&endless_macros(), "M39(1)")
}

/// Macros from `M0` to `M39`, of which each takes twice as long to expand as the one before.
pub fn endless_macros() -> String {
    let mut macros = "#define M0(x) x\n".to_owned();
    for level in 1..40 {
        let below = level - 1;
        macros += &format!("#define M{level}(x) M{below}(M{below}(x))\n");
    }
    macros
}

/// A source whose symbols hold NVRTC's random number. Only one with no ordinary definition has that.
pub fn seeded_source(before: &str) -> String {
    format!(
        "{before}\n\
         namespace {{ __device__ int own; }}\n\
         template <int> __global__ void t() {{ own++; }}\n\
         template __global__ void t<1>();\n"
    )
}

/// A source that stores `value`, and takes long enough for a test to act during its compile.
pub fn slow_source(before: &str, value: impl Display) -> String {
    let mut source = storing_source(before, value);
    for index in 0..300 {
        source += &format!("__global__ void f{index}(float* v) {{ *v = sinf(*v); }}\n");
    }
    source
}

pub fn slow_kernel(before: &str, value: impl Display) -> Cuda {
    Cuda::new("k.cu", slow_source(before, value)).arch(PTX_ARCH)
}

/// The instructions of one kernel of a cubin.
#[track_caller]
pub fn machine_code_of(cubin: &[u8], symbol: &str) -> Vec<u8> {
    let file = object::File::parse(cubin).unwrap();
    let section = file.section_by_name(&format!(".text.{symbol}")).unwrap();
    section.data().unwrap().to_vec()
}
