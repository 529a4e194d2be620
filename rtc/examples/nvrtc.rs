//! Compiles a templated kernel with a header from memory, and prints its symbol and its PTX.

use rtc::nvrtc::{Header, Nvrtc, Program};

const SOURCE: &str = r#"
#include "twice.cuh"
template <typename T> __global__ void double_all(T* v) { v[threadIdx.x] = twice(v[threadIdx.x]); }
"#;
const TWICE: &str = "template <typename T> __device__ T twice(T x) { return x + x; }";

fn main() -> rtc::Result<()> {
    let nvrtc = Nvrtc::new()?;
    println!("NVRTC {} ({})", nvrtc.version()?, nvrtc.linkage());
    let mut program = Program::new(
        &nvrtc,
        SOURCE,
        Some("double.cu"),
        &[Header::new("twice.cuh", TWICE)],
    )?;
    program.add_name_expression("double_all<float>")?;
    let compiled = program.compile(&["-arch=compute_80"])?;
    println!(
        "{}\n{}",
        compiled.lowered_name("double_all<float>")?,
        compiled.ptx()?
    );
    Ok(())
}
