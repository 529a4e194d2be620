//! Compiles twelve variants of a kernel and picks the fastest. Given an arch, it only compiles.

use std::time::Instant;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use rtc_compiler::{Compiler, Cuda};

const SOURCE: &str = "
template <int Block, int Items>
__global__ void __launch_bounds__(Block) twice(float* v) {
    for (int k = 0; k < Items; ++k) v[(blockIdx.x * Items + k) * Block + threadIdx.x] *= 2;
}";
const LENGTH: u32 = 1 << 24;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rtc_compiler::init_workers();
    let arch = std::env::args().nth(1);
    let shapes: Vec<(u32, u32)> =
        [64, 128, 256, 512].into_iter().flat_map(|block| [1, 4, 16].map(|items| (block, items))).collect();
    let name = |&(block, items): &(u32, u32)| format!("twice<{block}, {items}>");
    let base = Cuda::new("twice.cu", SOURCE).arch(arch.as_deref().unwrap_or("native"));

    let compiler = Compiler::new()?;
    let results = compiler.compile_all(shapes.iter().map(|shape| base.clone().instantiate(name(shape))));
    let outputs = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    println!("{} variants, workers: {}", outputs.len(), compiler.uses_workers());
    if arch.is_some() {
        return Ok(());
    }

    let context = CudaContext::new(0)?;
    let stream = context.default_stream();
    let mut values = stream.alloc_zeros::<f32>(LENGTH as usize)?;
    let mut times = Vec::new();
    for (shape @ &(block, items), output) in shapes.iter().zip(&outputs) {
        let module = context.load_module(Ptx::from_binary(output.image().to_vec()))?;
        let kernel = module.load_function(output.symbol(&name(shape))?)?;
        let config = LaunchConfig { grid_dim: (LENGTH / block / items, 1, 1), block_dim: (block, 1, 1), shared_mem_bytes: 0 };
        let start = Instant::now();
        for _ in 0..100 {
            // SAFETY: the kernel takes one pointer, and the grid covers exactly the array.
            unsafe { stream.launch_builder(&kernel).arg(&mut values).launch(config) }?;
        }
        stream.synchronize()?;
        times.push((start.elapsed() / 100, name(shape)));
    }
    println!("fastest: {:?}", times.iter().min());
    Ok(())
}
