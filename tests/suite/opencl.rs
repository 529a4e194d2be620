//! `rtc::opencl` and OpenCL requests, on every device there is.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel, create_kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use rtc::opencl::{Context, Device, OpenCl, Program};
use rtc_compiler::{Emit, Severity};
use serde_json::{Value, json};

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
    let records = folder
        .rtc("compile scale.cl --message-format json", 0)
        .json_lines();
    assert_eq!(records[0]["kernels"], json!(["scale"]));
    assert_has(
        folder.rtc("compile scale.clbin", 2).stderr,
        &["scale.clbin is not a .cu, .ll, .bc or .cl file"],
    );

    let binary = std::fs::read(folder.path("scale.clbin")).unwrap();
    folder.write("whole.cl", &binary);
    folder.write("half.cl", &binary[..binary.len() / 2]);
    for name in ["whole.cl", "half.cl"] {
        let records = folder
            .rtc(&format!("compile {name} --message-format json"), 1)
            .json_lines();
        let error = records.last().unwrap();
        // NVIDIA's binaries are PTX. That is text, so the driver gets it as source and rejects it.
        if binary[..binary.len() / 2].contains(&0) {
            assert_eq!(error["kind"], "input", "{error}");
            assert_has(&error["message"], &[name, "check that the file is text"]);
        } else {
            assert!(
                matches!(error["kind"].as_str(), Some("input" | "compile")),
                "{error}"
            );
            assert_has(&error["message"], &[name]);
        }
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn the_command_lists_every_device() {
    let listing = Folder::new().rtc("info", 0).stdout;
    for device in devices() {
        assert_has(&listing, &[&device.name().unwrap()]);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn a_recursive_function_costs_at_most_its_own_file() {
    let folder = Folder::with_samples(&["scale.cl"]);
    folder.write("loop.cl", "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n__kernel void k(__global int* v) { *v = f(*v); }");
    let ran = folder
        .command("compile loop.cl scale.cl --timeout 60 --out-dir out --message-format json")
        .output()
        .unwrap();
    let records: Vec<Value> = serde_json::Deserializer::from_slice(&ran.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    let is_outcome =
        |record: &&Value| record["input"] == "loop.cl" && record["type"] != "diagnostic";
    let outcome = records
        .iter()
        .find(is_outcome)
        .expect("loop.cl is reported");
    assert!(folder.path("out/scale.clbin").exists());

    // OpenCL C forbids recursion. PoCL 3 crashes on it and PoCL 7 refuses it, but another driver
    // may compile it.
    let platform = devices()[0].platform().unwrap().name().unwrap();
    if outcome["type"] == "output" {
        assert_ne!(platform, "Portable Computing Language");
        assert_eq!(ran.status.code(), Some(0));
        assert_eq!(outcome["kernels"], json!(["k"]));
    } else {
        assert_eq!(ran.status.code(), Some(1));
        assert!(
            matches!(outcome["kind"].as_str(), Some("compile" | "crash")),
            "{outcome}"
        );
        assert!(!folder.path("out/loop.clbin").exists());
    }
}
