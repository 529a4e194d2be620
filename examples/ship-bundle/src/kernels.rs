//! The requests. The build script and the program must make the same ones, so both use this file.

use rtc_compiler::Cuda;

pub const SCALE: &str = "scale<3>";

const SOURCE: &str = r#"
#include <cuda_fp16.h>

template <int N> __global__ void scale(float* values) {
    values[threadIdx.x] = __half2float(__float2half(values[threadIdx.x] * N));
}
"#;

pub fn scale(arch: &str) -> Cuda {
    Cuda::new("scale.cu", SOURCE).instantiate(SCALE).arch(arch)
}
