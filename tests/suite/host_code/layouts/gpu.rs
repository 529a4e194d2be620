//! A kernel reads structs from bytes that are laid out as nvcc would lay them out.

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use rtc_compiler::{Cuda, Output};

use crate::support::*;

const SOURCE: &str = r#"
#include <cuda_fp16.h>
#include <stdint.h>
typedef struct { float x, y, z; } __align__(16) Point;
struct Header { uint8_t kind; uint32_t size; } __attribute__((packed));
struct __align__(8) Body { float4 position; float mass; };
struct __attribute__((packed)) Block { uint8_t kind; __half scale; };
#pragma pack(push, 4)
struct Voxel { uint32_t x : 21, y : 21, z : 21; };
#pragma pack(1)
struct Frame { uint8_t tag; float data[3] __attribute__((aligned(16))); };
#pragma pack(pop)

extern "C" __global__ void second(const unsigned char* bytes, int* values) {
    values[0] = ((const Point*)bytes)[1].y;
    values[1] = ((const Header*)(bytes + 64))[1].size;
    values[2] = ((const Body*)(bytes + 128))[1].mass;
    values[3] = __half2float(((const Block*)(bytes + 192))[1].scale);
    values[4] = ((const Voxel*)(bytes + 256))[1].y;
    values[5] = ((const Voxel*)(bytes + 256))[1].z;
    values[6] = ((const Frame*)(bytes + 320))[1].data[2];
}
"#;

/// Each array of two structs has 64 bytes to itself. Only the members that the kernel reads are set.
fn bytes() -> Vec<u8> {
    const HALF_FOUR: u16 = 0x4400;
    let mut bytes = vec![0; 6 * 64];
    let mut set = |offset: usize, value: &[u8]| {
        bytes[offset..offset + value.len()].copy_from_slice(value);
    };
    set(16 + 4, &1f32.to_le_bytes());
    set(64 + 5 + 1, &2u32.to_le_bytes());
    set(128 + 32 + 16, &3f32.to_le_bytes());
    set(192 + 4 + 2, &HALF_FOUR.to_le_bytes());
    set(256 + 8, &(0x10_0005u64 << 21 | 6 << 42).to_le_bytes());
    set(320 + 32 + 16 + 8, &7f32.to_le_bytes());
    bytes
}

fn compile() -> Output {
    let request = Cuda::new("k.cu", SOURCE).like_nvcc(true);
    uncached().compile(request).unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_reads_what_the_host_laid_out() {
    let context = CudaContext::new(0).unwrap();
    let image = Ptx::from_binary(compile().image().to_vec());
    let module = context.load_module(image).unwrap();
    let kernel = module.load_function("second").unwrap();
    let stream = context.default_stream();
    let bytes = stream.clone_htod(&bytes()).unwrap();
    let mut values = stream.alloc_zeros::<i32>(7).unwrap();
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&bytes).arg(&mut values);
    let one_thread = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (1, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: these are the kernel's arguments. It reads within the 384 bytes, and writes seven values.
    unsafe { launch.launch(one_thread) }.unwrap();
    let values = stream.clone_dtoh(&values).unwrap();
    assert_eq!(values, [1, 2, 3, 4, 0x10_0005, 6, 7]);
}
