//! A kernel from each route runs on a real NVIDIA GPU, and gives the right numbers.

use std::process::Command;
use std::sync::Arc;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use rtc::InputKind;
use rtc::link::{CacheMode, Driver, JitOptions, Linker, Target};
use rtc_compiler::{Cuda, Emit, Link, Nvvm};

use crate::linkers::relocatable;
use crate::links;
use crate::support::*;

const VALUES: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
const HALVED: [f32; 4] = [0.5, 1.0, 1.5, 2.0];

fn arch() -> u32 {
    let capability = Driver::new()
        .unwrap()
        .device(0)
        .unwrap()
        .compute_capability()
        .unwrap();
    capability.major * 10 + capability.minor
}

fn context() -> Arc<CudaContext> {
    CudaContext::new(0).unwrap()
}

fn block(threads: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (threads, 1, 1),
        shared_mem_bytes: 0,
    }
}

fn load(image: &[u8], kernel: &str) -> cudarc::driver::CudaFunction {
    context()
        .load_module(Ptx::from_binary([image, &[0]].concat()))
        .unwrap()
        .load_function(kernel)
        .unwrap()
}

/// Runs a kernel whose one argument is an array of floats.
fn launch(image: &[u8], kernel: &str, threads: u32, values: &[f32]) -> Vec<f32> {
    let stream = context().default_stream();
    let mut array = stream.clone_htod(values).unwrap();
    // SAFETY: the kernel takes one pointer, and stays within the array.
    unsafe {
        stream
            .launch_builder(&load(image, kernel))
            .arg(&mut array)
            .launch(block(threads))
    }
    .unwrap();
    stream.clone_dtoh(&array).unwrap()
}

fn check_saxpy(image: &[u8]) {
    let stream = context().default_stream();
    let x = stream.clone_htod(&VALUES).unwrap();
    let mut y = stream.clone_htod(&[10f32; 4]).unwrap();
    // SAFETY: these are saxpy's arguments, and both arrays have four floats.
    unsafe {
        stream
            .launch_builder(&load(image, "saxpy"))
            .arg(&2f32)
            .arg(&x)
            .arg(&mut y)
            .arg(&4u32)
            .launch(block(32))
    }
    .unwrap();
    assert_eq!(stream.clone_dtoh(&y).unwrap(), [12.0, 14.0, 16.0, 18.0]);
}

fn current_context() -> rtc::link::sys::CUcontext {
    let mut current = std::ptr::null_mut();
    // SAFETY: the pointer is valid for writes.
    let status = unsafe { rtc::link::sys::cuCtxGetCurrent(&mut current) };
    assert_eq!(status, rtc::link::sys::CUresult::CUDA_SUCCESS);
    current
}

#[test]
#[ignore = "needs a GPU"]
fn nvrtc_to_ptx_and_to_a_cubin() {
    let compiled = thin("saxpy.cu", &[&format!("-arch=sm_{}", arch())]);
    check_saxpy(compiled.ptx().unwrap().as_bytes());
    check_saxpy(&compiled.cubin().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn libnvvm_with_libdevice() {
    let nvvm = rtc::nvvm::Nvvm::new().unwrap();
    let mut program = rtc::nvvm::Program::new(&nvvm).unwrap();
    program.add_module(sine(), "sine.ll").unwrap();
    program.add_libdevice(nvvm.libdevice().unwrap()).unwrap();
    let cubin = uncached().compile(Nvvm::new("sine.ll", sine())).unwrap();
    let compiled = program.compile(&[]).unwrap();
    let ptx = compiled.result().unwrap();
    for image in [&ptx, cubin.image()] {
        let values = launch(image, "sine", 1, &[1.0]);
        let error = (values[0] - 1f32.sin()).abs();
        assert!(error < 1e-6, "{values:?}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_from_bytes_a_reader_and_a_file() {
    let driver = Driver::new().unwrap();
    let plain = JitOptions::new();
    let folder = Folder::new();
    assert!(matches!(
        Linker::new(&driver, &plain),
        Err(rtc::Error::NoContext)
    ));
    let context = context();
    for kind in [InputKind::Ptx, InputKind::Cubin] {
        let caller = relocatable("caller.cu", kind, arch());
        let callee = relocatable("callee.cu", kind, arch());
        let saxpy = relocatable("saxpy.cu", kind, arch());
        let options = if kind == InputKind::Ptx {
            JitOptions::new().optimization_level(3)
        } else {
            JitOptions::new()
        };
        let mut linker = Linker::new(&driver, &JitOptions::new().verbose(true)).unwrap();
        linker.add_data(kind, &caller, "caller", &plain).unwrap();
        linker
            .add_reader(InputKind::Any, &callee[..], "callee", &options)
            .unwrap();
        linker
            .add_file(kind, folder.write("saxpy", saxpy), &plain)
            .unwrap();
        let cubin = linker.complete().unwrap();
        assert_eq!(current_context().cast(), context.cu_ctx());
        assert!(!linker.info_log().is_empty());
        assert!(!linker.wall_time().is_zero());
        assert!(matches!(linker.complete(), Err(rtc::Error::Finished)));
        assert_eq!(launch(&cubin, "apply", 4, &VALUES), HALVED);
        check_saxpy(&cubin);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_takes_its_options_and_leaves_the_context_alone() {
    let device = Driver::new().unwrap().device(0).unwrap();
    let ptx = [relocatable("saxpy.cu", InputKind::Ptx, 80), vec![0]].concat();
    let tuned = JitOptions::new()
        .max_registers(32)
        .line_info(true)
        .debug_info(false)
        .cache_mode(CacheMode::Global);
    let bounded = JitOptions::new()
        .max_threads_per_block(128)
        .min_ctas_per_sm(2)
        .override_directive_values(true);
    for (options, asked_threads) in [
        (tuned.target(Target::Sm(arch() as u16)), None),
        (bounded.target_from_context(), None),
        (JitOptions::new().threads_per_block(64), Some(64)),
    ] {
        let mut linker = Linker::on_device(&device, &options).unwrap();
        linker
            .add_data(InputKind::Ptx, &ptx, "saxpy", &JitOptions::new())
            .unwrap();
        assert!(current_context().is_null());
        let (cubin, linker) = std::thread::spawn(move || (linker.complete().unwrap(), linker))
            .join()
            .unwrap();
        match asked_threads {
            Some(asked) => assert!(linker.threads_per_block().unwrap() >= asked),
            None => assert_eq!(linker.threads_per_block(), None),
        }
        std::thread::spawn(move || check_saxpy(&cubin))
            .join()
            .unwrap();
    }
    let request = Cuda::file(input("saxpy.cu"));
    uncached().compile(&request).unwrap();
    in_process().compile(&request).unwrap();
    assert!(current_context().is_null());
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_outlives_the_owner_of_its_context() {
    alone(|_| (), link_after_the_owner_is_dropped);
}

fn link_after_the_owner_is_dropped() {
    let owner = context();
    let plain = JitOptions::new();
    let mut linker = Linker::new(&Driver::new().unwrap(), &plain).unwrap();
    drop(owner);
    let ptx = relocatable("saxpy.cu", InputKind::Ptx, 80);
    linker
        .add_data(InputKind::Ptx, ptx, "saxpy", &plain)
        .unwrap();
    check_saxpy(&linker.complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_notices_that_its_context_was_replaced() {
    alone(|_| (), replace_the_context_of_a_link);
}

fn replace_the_context_of_a_link() {
    use cudarc::driver::sys::{cuCtxCreate_v2, cuCtxDestroy_v2, cuDevicePrimaryCtxReset_v2};

    let driver = Driver::new().unwrap();
    let device = driver.device(0).unwrap();
    let plain = JitOptions::new();
    let ptx = relocatable("saxpy.cu", InputKind::Ptx, 80);
    let add = |linker: &mut Linker| linker.add_data(InputKind::Ptx, &ptx, "saxpy", &plain);
    let create_context = || {
        let mut context = std::ptr::null_mut();
        // SAFETY: the pointer is valid for writes.
        unsafe { cuCtxCreate_v2(&mut context, 0, device.as_raw()) }
            .result()
            .unwrap();
        context
    };

    let own_context = create_context();
    let mut linker = Linker::new(&driver, &plain).unwrap();
    add(&mut linker).unwrap();
    // SAFETY: nothing else uses the context.
    unsafe { cuCtxDestroy_v2(own_context) }.result().unwrap();
    create_context();
    assert!(matches!(add(&mut linker), Err(rtc::Error::NoContext)));

    let mut linker = Linker::on_device(&device, &plain).unwrap();
    add(&mut linker).unwrap();
    // SAFETY: nothing else in this process uses the primary context.
    unsafe { cuDevicePrimaryCtxReset_v2(device.as_raw()) }
        .result()
        .unwrap();
    let mut next = Linker::on_device(&device, &plain).unwrap();
    assert!(matches!(add(&mut linker), Err(rtc::Error::NoContext)));
    add(&mut next).unwrap();
    check_saxpy(&next.complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_lends_its_state() {
    use rtc::link::sys::{CUjitInputType, CUresult, cuLinkAddFile};

    let device = Driver::new().unwrap().device(0).unwrap();
    let folder = Folder::new();
    let file = folder.write("saxpy.ptx", relocatable("saxpy.cu", InputKind::Ptx, 80));
    let path = std::ffi::CString::new(file.to_str().unwrap()).unwrap();
    let mut linker = Linker::on_device(&device, &JitOptions::new()).unwrap();
    // SAFETY: the state is live, the path outlives it, and there are no options.
    let status = linker.with_raw(|state| unsafe {
        let none = std::ptr::null_mut();
        cuLinkAddFile(
            state,
            CUjitInputType::CU_JIT_INPUT_PTX,
            path.as_ptr(),
            0,
            none,
            none.cast(),
        )
    });
    assert_eq!(status.unwrap(), CUresult::CUDA_SUCCESS);
    check_saxpy(&linker.complete().unwrap());

    // Lending the state lets safe code complete a link that has no input.
    let mut empty = Linker::on_device(&device, &JitOptions::new()).unwrap();
    empty.with_raw(|_| ()).unwrap();
    assert_eq!(
        InputKind::detect(&empty.complete().unwrap()),
        Some(InputKind::Cubin)
    );
}

struct FinishedLink {
    result: rtc::Result<Vec<u8>>,
    error_log: String,
}

/// Links one input, and checks that the link cannot be used again.
fn link_one(driver: &Driver, options: &JitOptions, kind: InputKind, bytes: &[u8]) -> FinishedLink {
    let mut linker = Linker::on_device(&driver.device(0).unwrap(), options).unwrap();
    let result = match linker.add_data(kind, bytes, "input", &JitOptions::new()) {
        Ok(()) => linker.complete(),
        Err(error) => Err(error),
    };
    assert!(matches!(linker.complete(), Err(rtc::Error::Finished)));
    FinishedLink {
        result,
        error_log: linker.error_log(),
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_failures_are_named() {
    let driver = Driver::new().unwrap();
    let link = |kind, bytes: &[u8]| link_one(&driver, &JitOptions::new(), kind, bytes);

    let caller = relocatable("caller.cu", InputKind::Ptx, 80);
    let unresolved = link(InputKind::Ptx, &caller);
    let error = fails_with(unresolved.result, &["cuLinkComplete", "_Z5halvef"]);
    println!("{error}");
    assert_has(unresolved.error_log, &["_Z5halvef"]);

    let small_log = JitOptions::new().log_size(16);
    let log = link_one(&driver, &small_log, InputKind::Ptx, &caller).error_log;
    assert!(!log.is_empty());
    assert!(log.len() < 16, "{log}");

    let other_arch = if arch() / 10 == 8 { 75 } else { 80 };
    let cubin = relocatable("saxpy.cu", InputKind::Cubin, other_arch);
    let for_other_gpu = link(InputKind::Cubin, &cubin);
    fails_with(for_other_gpu.result, &["NO_BINARY_FOR_GPU"]);

    let cut = link(InputKind::Cubin, &cubin[..cubin.len() / 2]);
    fails_with(cut.result, &["cut short"]);

    let ptx = String::from_utf8(caller)
        .unwrap()
        .replace(".version ", ".version 9");
    let too_new = link(InputKind::Ptx, ptx.as_bytes());
    fails_with(too_new.result, &["UNSUPPORTED_PTX_VERSION"]);

    let lto_ir = relocatable("saxpy.cu", InputKind::LtoIr, 80);
    let with_lto_ir = link(InputKind::LtoIr, &lto_ir);
    fails_with(with_lto_ir.result, &["CUDA_ERROR"]);

    assert_has(driver.error_string(100), &["CUDA_ERROR_NO_DEVICE: "]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_driver_that_sees_no_gpu_says_so() {
    let hide_gpus = |command: &mut Command| {
        command.env("CUDA_VISIBLE_DEVICES", "");
    };
    alone(hide_gpus, || {
        assert!(matches!(Driver::new(), Err(rtc::Error::NoDevice)));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn nvjitlink_with_lto_and_a_fatbin() {
    let link = Link::new()
        .source(Cuda::file(input("caller.cu")))
        .source(Cuda::file(input("callee.cu")));
    for link in [
        link.clone(),
        link.clone().lto(true),
        link.clone().emit(Emit::Ptx),
        link.arch("sm_75").arch("native"),
    ] {
        let output = uncached().compile(link).unwrap();
        assert_eq!(launch(output.image(), "apply", 4, &VALUES), HALVED);
    }
    for second_arch in ["native", "compute_75"] {
        let request = Cuda::file(input("saxpy.cu"))
            .arch("sm_75")
            .arch(second_arch);
        let fatbin = uncached().compile(request).unwrap();
        assert_eq!(fatbin.emit(), Emit::Fatbin);
        check_saxpy(fatbin.image());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn without_nvjitlink_the_driver_links() {
    // A toolkit of another release keeps even a statically linked nvJitLink from being used.
    let folder = Folder::new();
    folder.write("include/cuda.h", "#define CUDA_VERSION 11070\n");
    let builder = with_workers().no_cache().toolkit(folder.root());
    let compiler = builder.build().unwrap();
    fails_with(compiler.nvjitlink(), &["has no nvJitLink"]);

    let ptx = |sample| relocatable(sample, InputKind::Ptx, 80);
    let caller = Link::new().image("caller.ptx", ptx("caller.cu"));
    fails_with(compiler.compile(&caller), &["halve(float)"]);
    let both = caller.image("callee.ptx", ptx("callee.cu"));
    let linked = compiler.compile(both).unwrap();
    assert_eq!(launch(linked.image(), "apply", 4, &VALUES), HALVED);
}

#[test]
#[ignore = "needs a GPU"]
fn cub_sums_a_block_with_and_without_a_precompiled_header() {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let shapes = [(128, 4), (256, 2), (64, 8)];
    let requests = shapes.map(|(threads, items)| {
        Cuda::file(input("block_sum.cu")).instantiate(format!("block_sum<{threads}, {items}>"))
    });
    let results = compiler.compile_all(requests);
    let numbers: Vec<_> = (0..512).map(|number| number as f32).collect();
    for ((threads, _), result) in shapes.into_iter().zip(results) {
        let output = result.unwrap();
        let stream = context().default_stream();
        let values = stream.clone_htod(&numbers).unwrap();
        let mut sum = stream.clone_htod(&[0f32]).unwrap();
        let (_, symbol) = output.symbols().next().unwrap();
        let kernel = load(output.image(), symbol);
        // SAFETY: one block reads 512 floats and writes one.
        unsafe {
            stream
                .launch_builder(&kernel)
                .arg(&values)
                .arg(&mut sum)
                .launch(block(threads))
        }
        .unwrap();
        assert_eq!(output.emit(), Emit::Cubin);
        assert_eq!(stream.clone_dtoh(&sum).unwrap(), [130_816.0]);
    }
    assert_eq!(compiler.stats().pch_reuses, 2);
}

#[test]
#[ignore = "needs a GPU"]
fn the_standard_headers_functions_give_the_right_values() {
    let output = uncached()
        .compile(Cuda::file(input("std/run_checks.cu")))
        .unwrap();
    let values = launch(output.image(), "run_checks", 1, &[0.0]);
    assert_eq!(values[0].to_bits(), 0, "the line of the first failure");
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_obeys_the_register_limit_of_a_fatbins_ptx() {
    let source = r#"
        extern "C" __global__ void hungry(float* values) {
            float held[100];
            #pragma unroll
            for (int i = 0; i < 100; i++) held[i] = ((volatile float*)values)[i];
            #pragma unroll
            for (int i = 0; i < 100; i++) ((volatile float*)values)[i] = held[99 - i];
        }"#;
    let registers_of = |request: Cuda| {
        let output = uncached().compile(request).unwrap();
        load(output.image(), "hungry").num_regs().unwrap()
    };
    let request = Cuda::new("hungry.cu", source)
        .arch(PTX_ARCH)
        .emit(Emit::Fatbin);
    assert!(registers_of(request.clone()) > 100);
    assert!(registers_of(request.max_registers(32)) <= 32);
}

#[test]
#[ignore = "needs a GPU"]
fn nvidias_opencl_from_source_and_from_binaries() {
    let nvidia = crate::opencl::devices()
        .into_iter()
        .find(|device| device.vendor().unwrap().contains("NVIDIA"));
    crate::opencl::round_trip(&nvidia.expect("NVIDIA's OpenCL is installed"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_bundle_launches_its_kernel_with_no_toolkit_in_reach() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc(
        &format!("compile saxpy.cu --arch {} --save-bundle k.rtcb", arch()),
        0,
    );
    run(&mut folder.command_without_toolkit("compile saxpy.cu"), 1);
    run(
        &mut folder.command_without_toolkit("compile saxpy.cu -o served --bundle k.rtcb"),
        0,
    );
    check_saxpy(&std::fs::read(folder.path("served")).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn a_bundle_for_an_older_gpu_runs_through_its_ptx() {
    assert!(arch() >= 90, "an older GPU would run the cubin");
    for flags in ["", "-G", "-Xfatbin -compress-all", "--no-compress"] {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        let record = format!("compile saxpy.cu --arch 8.0+PTX --save-bundle k.rtcb -- {flags}");
        folder.rtc(&record, 0);
        let serve = format!("compile saxpy.cu -o served --bundle k.rtcb --no-compile -- {flags}");
        run(&mut folder.command_without_toolkit(&serve), 0);
        check_saxpy(&std::fs::read(folder.path("served")).unwrap());
    }
}

mod readme {
    include!("readme_example.rs");

    #[test]
    #[ignore = "needs a GPU"]
    fn the_example_runs_with_no_arch() {
        let cache = crate::support::Folder::new();
        let use_own_cache = |command: &mut std::process::Command| {
            command.env("RTC_CACHE_DIR", cache.root());
        };
        crate::support::alone(use_own_cache, || main().unwrap());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lto_keeps_the_arithmetic_of_its_inputs() {
    // The square of 1 + 2⁻¹² is rounded to 1 + 2⁻¹¹, unless the sum is fused with it.
    let values = [
        1.0 + 2f32.powi(-12),
        -(1.0 + 2f32.powi(-11)),
        f32::MIN_POSITIVE,
    ];
    let source = Cuda::new(
        "k.cu",
        r#"extern "C" __global__ void k(float* v) { v[0] = v[0] * v[0] + v[1]; v[2] *= 0.5f; }"#,
    );
    let fused = 2f32.powi(-24);
    let subnormal = f32::MIN_POSITIVE / 2.0;
    for (source, sum, half) in [
        (source.clone(), fused, subnormal),
        (source.clone().option("-fmad=false"), 0.0, subnormal),
        (source.fast_math(true), fused, 0.0),
    ] {
        let ir = uncached().compile(source.clone().lto(true)).unwrap();
        for link in [
            Link::new().source(source.clone()).lto(true),
            Link::new().source(source).arch(format!("{}+PTX", arch())),
            Link::new().image("k", ir.image()),
        ] {
            let output = uncached().compile(link).unwrap();
            assert_eq!(
                launch(output.image(), "k", 1, &values),
                [sum, values[1], half]
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_callback_is_inlined_into_lto_ir() {
    let library = uncached().compile(links::library().lto(true)).unwrap();
    let link = Link::new().image("library", library.image());
    let output = uncached().compile(link.source(links::callback())).unwrap();
    assert!(!links::has_callback(&output));
    assert_eq!(
        launch(output.image(), "apply", 4, &VALUES),
        [2.0, 5.0, 8.0, 11.0]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn kernels_from_different_parts_share_their_variables() {
    let before = "static __device__ float& total() { static float sum; return sum; }";
    let text = crate::cores::split::many_kernels(
        before,
        "total() += @; v[1] = total(); v[2] = sin(double(@));",
    );
    for emit in [Emit::Cubin, Emit::Ptx] {
        let output = uncached()
            .compile(Cuda::new("k.cu", &text).emit(emit).keep_ptx(true))
            .unwrap();
        // Only a joined module lacks the comment that names each kernel.
        assert_lacks(output.ptx().unwrap(), ".globl");
        let context = context();
        let module = context
            .load_module(Ptx::from_binary(output.image().to_vec()))
            .unwrap();
        let stream = context.default_stream();
        let mut array = stream.alloc_zeros::<f32>(3).unwrap();
        for number in 0..32 {
            let kernel = module.load_function(&format!("k{number}")).unwrap();
            // SAFETY: the kernel takes one pointer, and writes three floats.
            unsafe {
                stream
                    .launch_builder(&kernel)
                    .arg(&mut array)
                    .launch(block(1))
            }
            .unwrap();
            let total = (number * (number + 1) / 2) as f32;
            let sine = f64::from(number).sin() as f32;
            assert_eq!(
                stream.clone_dtoh(&array).unwrap(),
                [number as f32, total, sine]
            );
        }
    }
}
