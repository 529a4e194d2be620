//! `rtc::opencl` and OpenCL requests, on every device there is.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel, create_kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use rtc::opencl::{Context, Device, OpenCl, Program};
use rtc_compiler::{Emit, Severity};

use crate::support::*;

pub fn devices() -> Vec<Device> {
    let platforms = OpenCl::new().unwrap().platforms().unwrap();
    let devices: Vec<_> = platforms
        .iter()
        .flat_map(|platform| platform.devices().unwrap())
        .collect();
    assert!(!devices.is_empty(), "there is no OpenCL device");
    devices
}

fn their_context(device: &Device) -> opencl3::context::Context {
    opencl3::context::Context::from_device(&opencl3::device::Device::new(device.as_raw())).unwrap()
}

/// Runs the kernel `scale` on 1, 2, 3, 4 with a factor of 3.
fn scaled(context: &opencl3::context::Context, program: *mut std::ffi::c_void) -> [f32; 4] {
    let mut values = [1.0, 2.0, 3.0, 4.0];
    let (queue, kernel) = (
        CommandQueue::create_default(context, 0).unwrap(),
        Kernel::new(create_kernel(program, c"scale").unwrap()),
    );
    // SAFETY: the buffer has four floats, as the kernel and the read expect.
    unsafe {
        let buffer =
            Buffer::<f32>::create(context, CL_MEM_COPY_HOST_PTR, 4, values.as_mut_ptr().cast())
                .unwrap();
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_arg(&3f32)
            .set_global_work_size(4)
            .enqueue_nd_range(&queue)
            .unwrap();
        queue
            .enqueue_read_buffer(&buffer, 1, 0, &mut values, &[])
            .unwrap();
    }
    values
}

/// From source, and from that program's binaries, in a context adopted from opencl3.
pub fn round_trip(device: &Device) {
    let theirs = their_context(device);
    // SAFETY: the context is live, and has a root device.
    let context = unsafe { Context::from_raw(&OpenCl::new().unwrap(), theirs.get()) }.unwrap();
    let text = source("scale.cl");
    let first = Program::from_sources(&context, &[&text[..20], "", &text[20..]])
        .unwrap()
        .build(&[], "")
        .unwrap();
    assert_eq!(
        (
            first.kernel_names().unwrap(),
            first.reports().unwrap()[0].status
        ),
        (vec!["scale".to_owned()], 0)
    );
    let second = Program::from_binaries(&context, &[], &first.binaries().unwrap())
        .unwrap()
        .build(&[], "")
        .unwrap();
    for built in [first, second] {
        assert_eq!(scaled(&theirs, built.as_raw()), [3.0, 6.0, 9.0, 12.0]);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn source_to_binaries_to_a_program_that_runs() {
    devices().iter().for_each(round_trip);
}

#[test]
#[ignore = "needs OpenCL"]
fn a_failed_build_reports_each_device() {
    for device in devices() {
        let context = Context::new(std::slice::from_ref(&device)).unwrap();
        let program =
            Program::from_sources(&context, &["__kernel void k() { missing = 1; }"]).unwrap();
        let rtc::Error::Native { devices, .. } = fails_with(
            program.build(&[], ""),
            &["CL_BUILD_PROGRAM_FAILURE", "missing"],
        ) else {
            panic!("it is not the driver's error")
        };
        assert!(
            devices.len() == 1
                && devices[0].device == device.name().unwrap()
                && devices[0].status == -2
        );
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn what_would_crash_a_driver_is_refused() {
    let device = devices().remove(0);
    let context = Context::new(std::slice::from_ref(&device)).unwrap();
    let program = || Program::from_sources(&context, &[&source("scale.cl")]).unwrap();
    fails_with(program().build(&[], "-w -I"), &["-I", "needs a value"]);
    fails_with(program().build(&[], "-D "), &["-D", "needs a value"]);
    fails_with(
        program().build(&[device.clone(), device], ""),
        &["named twice"],
    );
    fails_with(Program::from_sources(&context, &[]), &["at least one"]);
    fails_with(Program::from_sources(&context, &["a\0b"]), &["NUL"]);
    fails_with(Context::new(&[]), &["needs a device"]);
    let binary = program()
        .build(&[], "")
        .unwrap()
        .binaries()
        .unwrap()
        .remove(0);
    fails_with(
        Program::from_binaries(&context, &[], &[binary.clone(), binary]),
        &["has 2 for 1 devices"],
    );
    // SAFETY: it is null, which the ICD loader checks for.
    fails_with(
        unsafe { Context::from_raw(&OpenCl::new().unwrap(), ptr::null_mut()) },
        &["CL_INVALID_CONTEXT"],
    );
}

#[test]
#[ignore = "needs OpenCL"]
fn a_request_is_built_cached_and_never_stale() {
    let text = "#include \"my extra.h\"\n".to_owned()
        + &source("scale.cl").replace("*= factor", "*= factor * EXTRA * SIGN");
    for (position, device) in devices().iter().enumerate() {
        let folder = Folder::new();
        let request = rtc_compiler::OpenCl::file(folder.write("k.cl", &text))
            .include_dir(folder.path("a folder"));
        let (request, context) = (
            request.define("SIGN", "(0 - 1)").device(position),
            their_context(device),
        );
        for (extra, cached) in [(1, false), (1, true), (2, false)] {
            folder.write(
                "a folder/my extra.h",
                format!("\u{feff}#define EXTRA {extra}\r\n"),
            );
            let output = folder.cached().compile(&request).unwrap();
            assert_eq!(
                (output.is_cached(), output.emit(), output.kernels()),
                (cached, Emit::OpenClBinary, &["scale".to_owned()][..])
            );
            let program = opencl3::program::Program::create_and_build_from_binary(
                &context,
                &[output.image()],
                "",
            )
            .unwrap();
            assert_eq!(scaled(&context, program.get())[0], -3.0 * extra as f32);
        }
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn a_requests_diagnostics_keep_the_users_names() {
    for (position, device) in devices().iter().enumerate() {
        let request = rtc_compiler::OpenCl::new("é.cl", "#include \"h.h\"\n")
            .header("h.h", "\nvoid f() { missing = 1; }");
        let error = uncached().compile(request.device(position)).unwrap_err();
        let first = error
            .diagnostics()
            .iter()
            .find(|diagnostic| diagnostic.severity == Severity::Error)
            .unwrap();
        assert_eq!(
            (first.file.as_deref(), first.line, first.column),
            (Some("h.h"), Some(2), Some(12)),
            "{}",
            error.log()
        );
        let in_source =
            rtc_compiler::OpenCl::new("é.cl", "\nvoid f() { missing = N; }").define("N", 1);
        fails_with(
            uncached().compile(in_source.device(position)),
            &["é.cl:2:12"],
        );
        let by_name = rtc_compiler::OpenCl::file(input("scale.cl"))
            .device(device.name().unwrap().to_uppercase());
        assert_eq!(in_process().compile(by_name).unwrap().kernels(), ["scale"]);
    }
    let scale = rtc_compiler::OpenCl::file(input("scale.cl"));
    fails_with(
        uncached().compile(scale.clone().device("abacus")),
        &["\"abacus\"", &devices()[0].name().unwrap()],
    );
    fails_with(uncached().compile(scale.option("-I")), &["needs a value"]);
}

#[test]
#[ignore = "needs OpenCL"]
fn the_command_takes_cl_files_and_refuses_their_binaries() {
    let folder = Folder::with_samples(&["scale.cl"]);
    folder.rtc("compile scale.cl", 0);
    let binary = std::fs::read(folder.path("scale.clbin")).unwrap();
    folder.write("cut.cl", [&binary[..binary.len() / 2], &[0]].concat());
    assert_has(folder.rtc("compile cut.cl", 1).stderr, &["cut.cl"]);
    assert_has(
        folder.rtc("info", 0).stdout,
        &[&devices()[0].name().unwrap()],
    );
    // PoCL crashes on recursion, and other drivers refuse it or compile it. The command lives.
    folder.write("loop.cl", "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n__kernel void k(__global int* v) { *v = f(*v); }");
    let status = folder
        .command("compile loop.cl scale.cl --timeout 60 --out-dir out")
        .output()
        .unwrap()
        .status;
    assert!(matches!(status.code(), Some(0 | 1)) && folder.path("out/scale.clbin").exists());
}
