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
    let mut devices = Vec::new();
    for platform in OpenCl::new().unwrap().platforms().unwrap() {
        devices.extend(platform.devices().unwrap());
    }
    assert!(!devices.is_empty(), "there is no OpenCL device");
    devices
}

fn their_context(device: &Device) -> opencl3::context::Context {
    let their_device = opencl3::device::Device::new(device.as_raw());
    opencl3::context::Context::from_device(&their_device).unwrap()
}

/// Runs the kernel `scale` on 1, 2, 3, 4 with a factor of 3.
fn scaled(context: &opencl3::context::Context, program: *mut std::ffi::c_void) -> [f32; 4] {
    let mut values = [1.0, 2.0, 3.0, 4.0];
    let queue = CommandQueue::create_default(context, 0).unwrap();
    let kernel = Kernel::new(create_kernel(program, c"scale").unwrap());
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
    let library = OpenCl::new().unwrap();
    let theirs = their_context(device);
    // SAFETY: the context is live, and has a root device.
    let context = unsafe { Context::from_raw(&library, theirs.get()) }.unwrap();
    let text = source("scale.cl");
    let program = Program::from_sources(&context, &[&text[..20], "", &text[20..]]).unwrap();
    let from_source = program.build(&[], "").unwrap();
    assert_eq!(from_source.kernel_names().unwrap(), ["scale"]);
    let reports = from_source.reports().unwrap();
    assert_eq!(reports[0].status, 0);

    let binaries = from_source.binaries().unwrap();
    let program = Program::from_binaries(&context, &[], &binaries).unwrap();
    let from_binaries = program.build(&[], "").unwrap();
    for built in [from_source, from_binaries] {
        assert_eq!(scaled(&theirs, built.as_raw()), [3.0, 6.0, 9.0, 12.0]);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn source_to_binaries_to_a_program_that_runs() {
    for device in devices() {
        round_trip(&device);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn a_failed_build_reports_each_device() {
    for device in devices() {
        let context = Context::new(std::slice::from_ref(&device)).unwrap();
        let program =
            Program::from_sources(&context, &["__kernel void k() { missing = 1; }"]).unwrap();
        let result = program.build(&[], "");
        let error = fails_with(result, &["CL_BUILD_PROGRAM_FAILURE", "missing"]);
        let rtc::Error::Native { devices, .. } = error else {
            panic!("it is not the driver's error: {error:?}");
        };
        assert_eq!(devices.len(), 1);
        assert_eq!(devices[0].device, device.name().unwrap());
        assert_eq!(devices[0].status, -2);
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
    let built = program().build(&[], "").unwrap();
    let binary = built.binaries().unwrap().remove(0);
    fails_with(
        Program::from_binaries(&context, &[], &[binary.clone(), binary]),
        &["has 2 for 1 devices"],
    );
    let library = OpenCl::new().unwrap();
    // SAFETY: it is null, which the ICD loader checks for.
    let null_context = unsafe { Context::from_raw(&library, ptr::null_mut()) };
    fails_with(null_context, &["CL_INVALID_CONTEXT"]);
}

#[test]
#[ignore = "needs OpenCL"]
fn a_request_is_built_cached_and_never_stale() {
    let kernel = source("scale.cl").replace("*= factor", "*= factor * EXTRA * SIGN");
    let text = format!("#include \"my extra.h\"\n{kernel}");
    for (position, device) in devices().iter().enumerate() {
        let folder = Folder::new();
        let request = rtc_compiler::OpenCl::file(folder.write("k.cl", &text))
            .include_dir(folder.path("a folder"))
            .define("SIGN", "(0 - 1)")
            .device(position);
        let context = their_context(device);
        for (extra, cached) in [(1, false), (1, true), (2, false)] {
            folder.write(
                "a folder/my extra.h",
                format!("\u{feff}#define EXTRA {extra}\r\n"),
            );
            let output = folder.cached().compile(&request).unwrap();
            assert_eq!(output.is_cached(), cached);
            assert_eq!(output.emit(), Emit::OpenClBinary);
            assert_eq!(output.kernels(), ["scale"]);
            let program = opencl3::program::Program::create_and_build_from_binary(
                &context,
                &[output.image()],
                "",
            )
            .unwrap();
            let values = scaled(&context, program.get());
            assert_eq!(values[0], -3.0 * extra as f32);
        }
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn a_requests_diagnostics_keep_the_users_names() {
    for position in 0..devices().len() {
        let in_header = rtc_compiler::OpenCl::new("é.cl", "#include \"h.h\"\n")
            .header("h.h", "\nvoid f() { missing = 1; }")
            .device(position);
        let error = uncached().compile(in_header).unwrap_err();
        let log = error.log();
        let first = error
            .diagnostics()
            .iter()
            .find(|diagnostic| diagnostic.severity == Severity::Error)
            .expect(log);
        assert_eq!(first.file.as_deref(), Some("h.h"), "{log}");
        assert_eq!(first.line, Some(2), "{log}");
        assert_eq!(first.column, Some(12), "{log}");

        let in_source = rtc_compiler::OpenCl::new("é.cl", "\nvoid f() { missing = N; }")
            .define("N", 1)
            .device(position);
        fails_with(uncached().compile(in_source), &["é.cl:2:12"]);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn a_request_chooses_its_device_by_name() {
    let scale = rtc_compiler::OpenCl::file(input("scale.cl"));
    for device in devices() {
        let name = device.name().unwrap().to_uppercase();
        let output = in_process().compile(scale.clone().device(name)).unwrap();
        assert_eq!(output.kernels(), ["scale"]);
    }
    let real_name = devices()[0].name().unwrap();
    let result = uncached().compile(scale.device("abacus"));
    fails_with(result, &["\"abacus\"", &real_name]);
}

#[test]
#[ignore = "needs OpenCL"]
fn a_requests_option_without_its_value_is_refused() {
    let request = rtc_compiler::OpenCl::file(input("scale.cl")).option("-I");
    fails_with(uncached().compile(request), &["needs a value"]);
}

#[test]
#[ignore = "needs OpenCL"]
fn the_command_takes_cl_files_and_refuses_their_binaries() {
    let folder = Folder::with_samples(&["scale.cl"]);
    let records = folder
        .rtc("compile scale.cl --message-format json", 0)
        .json_lines();
    assert_eq!(records[0]["kernels"], json!(["scale"]));
    let ran = folder.rtc("compile scale.clbin", 2);
    assert_has(
        ran.stderr,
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
    let mut command =
        folder.command("compile loop.cl scale.cl --timeout 60 --out-dir out --message-format json");
    #[cfg(target_os = "linux")]
    with_unlimited_stack(&mut command);
    let ran = command.output().unwrap();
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

#[cfg(unix)]
#[test]
#[ignore = "needs OpenCL"]
fn a_request_keeps_the_meaning_of_its_macros_and_links() {
    let folder = Folder::new();
    folder.write("a.h", "#pragma once\nstruct Once { int i; };");
    std::os::unix::fs::symlink("a.h", folder.path("link.h")).unwrap();
    let source = "#include \"a.h\"\n#include \"link.h\"\n\
                  #define MY_HAS_INCLUDE(x) 0\n\
                  #if MY_HAS_INCLUDE(\"a.h\")\n__kernel void wrong() {}\n\
                  #else\n__kernel void right() {}\n#endif\n";
    let request = rtc_compiler::OpenCl::file(folder.write("k.cl", source));
    assert_eq!(uncached().compile(request).unwrap().kernels(), ["right"]);
}

#[test]
#[ignore = "needs OpenCL"]
fn a_name_from_a_macro_is_searched_for_as_it_is_when_written_out() {
    let folder = Folder::new();
    for place in ["source", "include", "other"] {
        let kernel = format!("#pragma once\n__kernel void in_{place}() {{}}");
        folder.write(&format!("{place}/a.h"), kernel);
    }
    folder.write("source/empty.h", "");
    folder.write("source/outer.h", "#include <a.h>");
    folder.write("other/by_macro.h", "#include NAME");
    let request = |source: &str| {
        let path = folder.write("source/k.cl", source);
        rtc_compiler::OpenCl::file(path).include_dir(folder.path("include"))
    };
    let in_other_folder = "#define NAME \"a.h\"\n#include \"../other/by_macro.h\"\n";
    let after_another = format!("#define EMPTY \"empty.h\"\n#include EMPTY\n{in_other_folder}");
    for (source, kernel) in [
        ("#define NAME <a.h>\n#include NAME", "in_include"),
        ("#define NAME \"a.h\"\n#include NAME", "in_source"),
        ("#define NAME \"outer.h\"\n#include NAME", "in_include"),
        (
            "#define NAME <a.h>\n#include NAME\n#include <a.h>",
            "in_include",
        ),
        ("#define NAME <./a.h>\n#include NAME", "in_include"),
        (&after_another, "in_other"),
    ] {
        let output = uncached().compile(request(source)).unwrap();
        assert_eq!(output.kernels(), [kernel], "{source}");
    }
    let from_request = request("#include NAME").define("NAME", "<a.h>");
    assert_eq!(
        uncached().compile(from_request).unwrap().kernels(),
        ["in_include"]
    );

    let from_both_folders = format!("{in_other_folder}#include NAME");
    let in_either_form = "#define QUOTED \"a.h\"\n\
        #ifdef X\n#define NAME <a.h>\n#else\n#define NAME QUOTED\n#endif\n#include NAME";
    for source in [&from_both_folders, in_either_form] {
        let result = uncached().compile(request(source));
        fails_with(result, &["\"a.h\"", "two files", "Write the name out"]);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn folders_may_have_spaces_and_options_may_share_a_string() {
    let folder = Folder::new();
    let kernel = "__kernel void k(__global int* v) { *v = A + B; }";
    folder.write("my source/a.h", "#define A 1");
    folder.write("include/a.h", "#define A 1");
    folder.write(
        "my source/literal.cl",
        format!("#include \"a.h\"\n{kernel}"),
    );
    folder.write(
        "my source/computed.cl",
        format!("#define NAME \"a.h\"\n#include NAME\n{kernel}"),
    );
    folder.write("my source/searched.cl", format!("#include <a.h>\n{kernel}"));
    folder.write("my tmp/.keep", "");
    for name in ["literal", "computed", "searched"] {
        let mut command = folder.command("compile --no-cache");
        command.arg(format!("my source/{name}.cl"));
        command.args(["--", "-cl-mad-enable -I include -D B=2"]);
        run(command.env("TMPDIR", folder.path("my tmp")), 0);
    }

    folder.write("my source/a.h", "#error in the header");
    let mut command = folder.command("compile --no-cache");
    let ran = run(command.arg("my source/computed.cl"), 1);
    assert_has(ran.stderr, &["--> my source/", "a.h:1"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs OpenCL"]
fn a_host_may_ignore_its_childrens_signals() {
    use std::os::unix::process::CommandExt;

    let folder = Folder::with_samples(&["scale.cl"]);
    let mut command = folder.command("compile scale.cl");
    // PoCL starts a linker only for a kernel that its own cache lacks.
    command.env("POCL_CACHE_DIR", folder.path("pocl"));
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        });
    }
    assert_eq!(output_record(command)["kernels"], json!(["scale"]));
}

#[test]
#[ignore = "needs OpenCL"]
fn a_raw_definition_may_have_spaces_and_quotes() {
    let text = "__kernel void k(__global T* p) { *p = N; }";
    for position in 0..devices().len() {
        for options in [
            &["-DT=unsigned int", "-DN=1"][..],
            &["-D T=\"unsigned int\" -DN=1 + 1 -w"],
        ] {
            let mut request = rtc_compiler::OpenCl::new("k.cl", text).device(position);
            for option in options {
                request = request.option(*option);
            }
            assert_eq!(uncached().compile(request).unwrap().kernels(), ["k"]);
        }
    }
}
