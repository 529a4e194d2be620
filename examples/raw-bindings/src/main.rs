//! Compiles two sources with NVRTC, links them with nvJitLink and, if there is a GPU, launches the
//! kernel with the driver. It uses only the `-sys` crates.

mod compile;
mod launch;
mod link;

const KERNEL: &std::ffi::CStr = cr#"
extern __device__ float scaled(float);
extern "C" __global__ void apply(float* v) { v[threadIdx.x] = scaled(v[threadIdx.x]); }
"#;
const HELPER: &std::ffi::CStr = cr#"
__device__ float factor;
__device__ float scaled(float x) { return factor * x; }
"#;

type Result<T> = std::result::Result<T, String>;

/// Makes one C call, and returns an error that names it unless its status is zero.
macro_rules! check {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let status = $function($($argument),*);
        if status.0 != 0 {
            return Err(format!("{} failed with {status}", stringify!($function)));
        }
    }};
}
use check;

fn main() -> std::process::ExitCode {
    match run() {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    // The C-named functions can only return a status; this says why a library is missing.
    nvrtc_sys::library().map_err(|error| error.to_string())?;
    cuda_link_sys::nvjitlink::library().map_err(|error| error.to_string())?;

    let gpu = launch::Gpu::first();
    let arch = gpu.as_ref().map_or(80, |gpu| gpu.arch);
    let parts = [
        compile::relocatable(KERNEL, arch)?,
        compile::relocatable(HELPER, arch)?,
    ];
    let cubin = link::link(&parts, arch)?;
    println!(
        "linkage {}, header {}, a cubin of {} bytes",
        env!("LINKAGE"),
        env!("HAS_HEADER"),
        cubin.len()
    );

    match gpu {
        Ok(gpu) => {
            let mut values = [1.0, 2.0, 3.0, 4.0];
            gpu.apply(&cubin, 2.5, &mut values)?;
            println!("sm_{arch} computed {values:?}");
            assert_eq!(values, [2.5, 5.0, 7.5, 10.0]);
        }
        Err(cause) => println!("there is no GPU to launch it on: {cause}"),
    }
    Ok(())
}
