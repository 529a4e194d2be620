//! Launches a kernel through the code that `build.rs` has generated.

use cudarc::driver::{CudaContext, DriverError, LaunchConfig, sys};
use cudarc::nvrtc::Ptx;

use kernels::affine::{Affine, ApplyFloatLaunch, BLOCK, IMAGE, KERNELS};

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() -> Result<(), DriverError> {
    println!("built {KERNELS:?} in {} bytes", IMAGE.len());
    // SAFETY: this only tries to open NVIDIA's driver.
    if !unsafe { sys::is_culib_present() } {
        println!("there is no CUDA driver to launch it with");
        return Ok(());
    }

    let context = CudaContext::new(0)?;
    let module = context.load_module(Ptx::from_binary(IMAGE.to_vec()))?;
    let stream = context.default_stream();
    let input = stream.clone_htod(&[-2.0_f32, 0.0, 1.0, 3.0])?;
    let mut output = stream.alloc_zeros::<f32>(input.len())?;

    let count = input.len() as u32;
    let launch = ApplyFloatLaunch {
        input: &input,
        output: &mut output,
        count,
        map: Affine {
            scale: 2.0,
            bias: 1.0,
            clamp: true,
        },
    };
    let config = LaunchConfig {
        grid_dim: (count.div_ceil(BLOCK), 1, 1),
        block_dim: (BLOCK, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: both slices have `count` elements.
    unsafe { launch.launch(&module, &stream, config) }?;

    println!("{:?}", stream.clone_dtoh(&output)?);
    Ok(())
}
