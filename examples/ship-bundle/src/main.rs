//! Launches a kernel from the bundle inside this program. It needs a driver, and no toolkit.
//!
//! Given an arch such as `sm_80`, it only looks the kernel up, which needs no GPU.

mod kernels;

use std::error::Error;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use rtc_compiler::{Bundle, Compiler, Output};

const BUNDLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.rtcb"));

fn main() -> Result<(), Box<dyn Error>> {
    let arch = std::env::args().nth(1);
    let builder = Compiler::builder().bundle(Bundle::from_bytes(BUNDLE)?);
    let compiler = builder.no_cache().no_compile().build()?;
    let output = compiler.compile(kernels::scale(arch.as_deref().unwrap_or("native")))?;
    println!(
        "{} came from the bundle, for {}",
        kernels::SCALE,
        output.archs()[0]
    );
    if arch.is_none() {
        println!("it gives {:?}", launch(&output, &[1.0, 2.0, 3.0])?);
    }
    Ok(())
}

fn launch(output: &Output, values: &[f32]) -> Result<Vec<f32>, Box<dyn Error>> {
    let context = CudaContext::new(0)?;
    let module = context.load_module(Ptx::from_binary(output.image().to_vec()))?;
    let kernel = module.load_function(output.symbol(kernels::SCALE)?)?;
    let stream = context.default_stream();
    let mut array = stream.clone_htod(values)?;
    let config = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (values.len().try_into()?, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: the kernel takes one array of floats, and each thread touches only its own element.
    unsafe {
        stream
            .launch_builder(&kernel)
            .arg(&mut array)
            .launch(config)
    }?;
    Ok(stream.clone_dtoh(&array)?)
}
