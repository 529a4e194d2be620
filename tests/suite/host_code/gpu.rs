//! Kernels from public files with launchers run on a GPU, and give the right numbers.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use super::assert_was_set_aside;
use crate::support::*;

const ONE_WARP: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (32, 1, 1),
    shared_mem_bytes: 1024,
};
const VALUES: [f32; 4] = [1.0, 7.0, -3.0, 4.0];

/// Loads a plain kernel, or an instantiation that a launcher makes, from one of candle's or ggml's files.
fn load(stem: &str, kernel: &str) -> (Arc<CudaStream>, CudaFunction) {
    let mut files = ggml().into_iter().chain(candle());
    let request = files.find(|file| file.stem() == stem).unwrap().request();
    let output = uncached().compile(request).unwrap();
    assert_was_set_aside(&output);
    let context = CudaContext::new(0).unwrap();
    let image = Ptx::from_binary(output.image().to_vec());
    let module = context.load_module(image).unwrap();
    let function = module.load_function(output.symbol(kernel).unwrap());
    (context.default_stream(), function.unwrap())
}

#[test]
#[ignore = "needs a GPU"]
fn ggmls_arange() {
    let (stream, kernel) = load("arange", "arange_f32");
    let mut result = stream.alloc_zeros::<f32>(4).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&mut result).arg(&4i32).arg(&1f32).arg(&0.5f32);
    // SAFETY: these are the kernel's arguments, and the array has the length that it is given.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&result).unwrap(), [1.0, 1.5, 2.0, 2.5]);
}

#[test]
#[ignore = "needs a GPU"]
fn ggmls_scale() {
    let (stream, kernel) = load("scale", "scale_f32<float>");
    let values = stream.clone_htod(&VALUES).unwrap();
    let mut result = stream.alloc_zeros::<f32>(4).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&values).arg(&mut result);
    launch.arg(&2f32).arg(&1f32).arg(&4i64);
    // SAFETY: these are the kernel's arguments, and the arrays have the length that it is given.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&result).unwrap(), [3.0, 15.0, -5.0, 9.0]);
}

#[test]
#[ignore = "needs a GPU"]
fn ggmls_clamp() {
    let (stream, kernel) = load("clamp", "op_clamp_kernel<float>");
    let values = stream.clone_htod(&VALUES).unwrap();
    let mut result = stream.alloc_zeros::<f32>(4).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&values).arg(&mut result);
    launch.arg(&0f32).arg(&5f32).arg(&4i32);
    // SAFETY: these are the kernel's arguments, and the arrays have the length that it is given.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&result).unwrap(), [1.0, 5.0, 0.0, 4.0]);
}

#[test]
#[ignore = "needs a GPU"]
fn ggmls_argmax() {
    let (stream, kernel) = load("argmax", "argmax_f32");
    let values = stream.clone_htod(&VALUES).unwrap();
    let mut result = stream.alloc_zeros::<i32>(1).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&values).arg(&mut result).arg(&4i64);
    // SAFETY: these are the kernel's arguments. One block reads one row of four, and writes one index.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&result).unwrap(), [1]);
}

#[test]
#[ignore = "needs a GPU"]
fn ggmls_argsort() {
    let (stream, kernel) = load("argsort", "k_argsort_f32_i32<GGML_SORT_ORDER_ASC>");
    let values = stream.clone_htod(&VALUES).unwrap();
    let mut result = stream.alloc_zeros::<i32>(4).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&values).arg(&mut result).arg(&4i32).arg(&32i32);
    // SAFETY: these are the kernel's arguments. The row of four is padded to one warp, in shared memory.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&result).unwrap(), [2, 0, 3, 1]);
}

#[test]
#[ignore = "needs a GPU"]
fn candles_count_of_tokens() {
    let (stream, kernel) = load("moe_wmma", "count_tokens_per_expert_kernel");
    let experts = stream.clone_htod(&[0i32, 2, 2, 2, 1, 0]).unwrap();
    let mut counts = stream.alloc_zeros::<i32>(3).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&experts).arg(&mut counts).arg(&6i32);
    // SAFETY: these are the kernel's arguments, and each expert has a count.
    unsafe { launch.launch(ONE_WARP) }.unwrap();
    assert_eq!(stream.clone_dtoh(&counts).unwrap(), [2, 1, 3]);
}
