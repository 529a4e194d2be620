//! Launches through generated code alone give the right numbers.

use std::ffi::CString;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaModule, CudaStream, DevicePtr, DevicePtrMut, LaunchConfig, result,
};
use cudarc::nvrtc::Ptx;
use rtc_compiler::{Cuda, Output};

use super::generated::*;
use crate::support::*;

/// What `mixed` stores, given the arguments below.
const EXPECTED: [f64; 16] = [
    7.0, 2.5, 1.0, 0.125, -3.0, 9.0, 1.5, 22.0, -5.0, -2.0, 65.0, 1e100, 0.75, 6.0, 5e9, -300.0,
];

const SIXTEEN_THREADS: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (16, 1, 1),
    shared_mem_bytes: 0,
};

fn compiled() -> Output {
    uncached()
        .compile(Cuda::new("typed.cu", source("typed.cu")))
        .unwrap()
}

fn load() -> (Arc<CudaModule>, Arc<CudaStream>) {
    let context = CudaContext::new(0).unwrap();
    let module = context.load_module(Ptx::from_binary(compiled().image().to_vec()));
    (module.unwrap(), context.default_stream())
}

/// All but the kernel's own two pointers.
fn values(weights: u64) -> MixedArgs {
    MixedArgs {
        params: Params {
            rows: 7,
            weights: ConstPtr::new(weights),
            is_negated: true,
            eps: 0.125,
            bias: -3.0,
            tint: float4 {
                w: 9.0,
                ..Default::default()
            },
            gain: __half { __x: 0x3e00 },
            ..Default::default()
        },
        r#in: ConstPtr::NULL,
        small: -5,
        out: MutPtr::NULL,
        mode: Mode::Multiply,
        packed: Packed {
            tag: 65,
            value: 1e100,
        },
        alpha: 0.75,
        word: Word {
            bits: 6.0_f32.to_bits(),
        },
        count: 5_000_000_000,
        pair: short2 { x: 0, y: -300 },
    }
}

#[test]
#[ignore = "needs a GPU"]
fn ten_mixed_parameters_with_cudarcs_slices() {
    let (module, stream) = load();
    let weights = stream.clone_htod(&[0.0_f32, 2.5]).unwrap();
    let input = stream.clone_htod(&[0, 11, 22]).unwrap();
    let mut out = stream.alloc_zeros::<f64>(16).unwrap();
    let given = values(weights.device_ptr(&stream).0);
    let launch = MixedLaunch {
        params: given.params,
        r#in: &input.slice(1..),
        small: given.small,
        out: &mut out,
        mode: given.mode,
        packed: given.packed,
        alpha: given.alpha,
        word: given.word,
        count: given.count,
        pair: given.pair,
    };
    // SAFETY: the kernel reads the second element of each input, and writes one for each thread.
    unsafe { launch.launch(&module, &stream, SIXTEEN_THREADS) }.unwrap();
    assert_eq!(stream.clone_dtoh(&out).unwrap(), EXPECTED);
}

#[test]
#[ignore = "needs a GPU"]
fn ten_mixed_parameters_with_the_drivers_own_call() {
    let (_, stream) = load();
    let weights = stream.clone_htod(&[0.0_f32, 2.5]).unwrap();
    let input = stream.clone_htod(&[11, 22]).unwrap();
    let mut out = stream.alloc_zeros::<f64>(16).unwrap();
    let mut arguments = MixedArgs {
        r#in: ConstPtr::new(input.device_ptr(&stream).0),
        out: MutPtr::new(out.device_ptr_mut(&stream).0),
        ..values(weights.device_ptr(&stream).0)
    };
    let symbol = CString::new(MixedArgs::SYMBOL).unwrap();
    // SAFETY: the image is whole, and the kernel stays within the arrays as above.
    unsafe {
        let module = result::module::load_data(compiled().image().as_ptr().cast()).unwrap();
        let function = result::module::get_function(module, symbol).unwrap();
        let pointers = &mut arguments.pointers();
        result::launch_kernel(
            function,
            (1, 1, 1),
            (16, 1, 1),
            0,
            stream.cu_stream(),
            pointers,
        )
        .unwrap();
    }
    assert_eq!(stream.clone_dtoh(&out).unwrap(), EXPECTED);
}

#[test]
#[ignore = "needs a GPU"]
fn a_template() {
    let (module, stream) = load();
    let mut values = stream.clone_htod(&[3.0_f32; 16]).unwrap();
    let launch = ScaleFloatLaunch {
        values: &mut values,
        factor: 2.0,
    };
    // SAFETY: there is a value for each thread.
    unsafe { launch.launch(&module, &stream, SIXTEEN_THREADS) }.unwrap();
    assert_eq!(stream.clone_dtoh(&values).unwrap(), [6.0; 16]);
}
