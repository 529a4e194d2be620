//! Every handle's paths of success and failure, under valgrind.

use std::hint::black_box;
use std::mem::forget;
use std::process::Command;

use rtc::link::JitOptions;
use rtc::{InputKind, nvfatbin, nvjitlink, nvrtc, nvvm, opencl};

use crate::driver_linker::{RecordingDriver, link_and_read_back, refuse_an_input};
use crate::support::*;

/// How the names of Rust's functions start. CI builds without debug information, so valgrind has no
/// file names to go by.
const RUST_FUNCTIONS: [&str; 9] = [
    "__rust",
    "__rdl",
    "alloc::",
    "core::",
    "rtc",
    "std::alloc::",
    "std::sys::",
    "suite::",
    "<",
];

/// What makes each kind of handle. The C functions themselves often leave no frame.
const CONSTRUCTORS: [&str; 5] = [
    "nvrtc::program::Program::new",
    "nvvm::program::Program::new",
    "nvjitlink::linker::Linker::new",
    "nvfatbin::fatbin::Fatbin::new",
    "rtc::link::linker::Linker::create",
];

/// Valgrind's report of one error or leak. Its first line says which.
struct Report(Vec<String>);

impl Report {
    /// Whether Rust code made the access, or allocated or freed the memory.
    fn involves_rust(&self) -> bool {
        let mut is_top_of_stack = false;
        for line in &self.0 {
            is_top_of_stack |= line.contains(" at 0x");
            let is_allocator = line.contains("vgpreload") || line.contains("vg_replace");
            if !is_top_of_stack || is_allocator {
                continue;
            }
            is_top_of_stack = false;
            let function = line.split_once(": ").map_or("", |(_, function)| function);
            if line.contains(".rs:")
                || RUST_FUNCTIONS
                    .iter()
                    .any(|start| function.starts_with(start))
            {
                return true;
            }
        }
        false
    }

    /// Whether a library lost memory that it allocated while `constructor` made a handle.
    fn loses_handle_of(&self, constructor: &str) -> bool {
        self.0[0].contains("definitely lost")
            && !self.involves_rust()
            && self.0.iter().any(|frame| frame.contains(constructor))
    }

    fn is_ours(&self) -> bool {
        let loses_handle = CONSTRUCTORS.iter().any(|name| self.loses_handle_of(name));
        // OpenCL's objects are made by `clCreate` functions, which do leave a frame.
        loses_handle || self.loses_handle_of("Create") || self.involves_rust()
    }
}

/// Runs this test again under valgrind.
fn valgrind_reports() -> Vec<Report> {
    let test = this_test_again();
    let folder = Folder::new();
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args([
            "--leak-check=full",
            "--show-leak-kinds=definite",
            "--num-callers=30",
        ])
        .arg(format!("--log-file={}", folder.path("log").display()))
        .arg(test.get_program())
        .args(test.get_args());
    for (name, value) in test.get_envs() {
        valgrind.env(name, value.unwrap());
    }
    assert_has(run(&mut valgrind, 0).stdout, &["1 passed"]);

    let log = folder.read("log");
    assert_has(&log, &["ERROR SUMMARY"]);
    // Each line starts with `==<pid>== `, and an empty one ends a report.
    let lines: Vec<_> = log
        .lines()
        .map(|line| {
            line.split_once("== ")
                .map_or("", |(_, text)| text)
                .to_owned()
        })
        .collect();
    let mut reports = Vec::new();
    for paragraph in lines.split(String::is_empty) {
        if paragraph.iter().any(|line| line.contains(" at 0x")) {
            reports.push(Report(paragraph.to_vec()));
        }
    }
    reports
}

/// Runs `exercise` twice, so that what one round leaks is lost by the next, and expects no report of
/// ours. The libraries' own are only counted.
fn under_valgrind(exercise: fn()) {
    if is_child() {
        exercise();
        exercise();
        return;
    }
    let (ours, theirs): (Vec<_>, Vec<_>) =
        valgrind_reports().into_iter().partition(Report::is_ours);
    println!(
        "counts: valgrind made {} reports inside the libraries",
        theirs.len()
    );
    let ours: Vec<_> = ours.iter().map(|report| report.0.join("\n")).collect();
    assert!(ours.is_empty(), "{}", ours.join("\n\n"));
}

/// Shows that the other tests here can fail, in whatever way this binary was built.
#[test]
#[ignore = "needs valgrind"]
fn planted_faults_are_reported_as_ours() {
    if is_child() {
        plant_faults();
        return;
    }
    let reports = valgrind_reports();
    for fault in ["Invalid read", "12,345 bytes in 1 blocks"] {
        let is_fault = |report: &Report| report.0.iter().any(|line| line.contains(fault));
        let report = reports.iter().find(|report| is_fault(report));
        assert!(report.expect(fault).is_ours(), "{fault}");
    }
    for constructor in CONSTRUCTORS {
        if !since(12, 4)
            && (constructor.starts_with("nvjitlink") || constructor.starts_with("nvfatbin"))
        {
            continue;
        }
        let is_seen = reports
            .iter()
            .any(|report| report.loses_handle_of(constructor));
        assert!(is_seen, "no leak from {constructor} was seen");
    }
}

/// Loses a buffer and some handles of each kind, and gives C a string that was freed.
fn plant_faults() {
    forget(black_box(vec![1u8; 12_345]));
    let string = black_box(c"freed".to_owned());
    let freed = string.as_ptr();
    drop(string);
    // SAFETY: this is the planted fault. Valgrind keeps freed memory mapped, and reports the read.
    black_box(unsafe { libc::strlen(freed) });

    let fake = RecordingDriver::new();
    for _ in 0..3 {
        forget(nvrtc::Program::new(&nvrtc(), "", None, &[]).unwrap());
        forget(nvvm::Program::new(&nvvm::Nvvm::new().unwrap()).unwrap());
        forget(fake.linker(&JitOptions::new()));
        if since(12, 4) {
            let library = nvjitlink::NvJitLink::new().unwrap();
            forget(nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap());
            let library = nvfatbin::NvFatbin::new().unwrap();
            forget(nvfatbin::Fatbin::new(&library, &[]).unwrap());
        }
    }
}

#[test]
#[ignore = "needs valgrind"]
fn the_drivers_linker_on_a_recording_driver() {
    under_valgrind(|| {
        link_and_read_back(&RecordingDriver::new());
        refuse_an_input(&RecordingDriver::new());
    });
}

#[test]
#[ignore = "needs valgrind"]
fn nvrtc_and_the_linkers() {
    under_valgrind(|| {
        let compiled = exercise_nvrtc();
        let ptx = compiled.ptx().unwrap();
        let cubin = compiled.cubin().unwrap();
        let Some(library) = crate::linkers::nvfatbin() else {
            return;
        };
        let fatbin = exercise_nvfatbin(&library, &ptx, &cubin);
        exercise_nvjitlink(&ptx, &fatbin);
    });
}

fn exercise_nvrtc() -> nvrtc::Compiled {
    let new = |text: &str| {
        let headers = [nvrtc::Header::new("h", "")];
        nvrtc::Program::new(&nvrtc(), text, Some("k.cu"), &headers).unwrap()
    };
    drop(new(""));
    new("error").compile(&[]).unwrap_err();
    let mut program = new("template <int> __global__ void k() {}");
    program.add_name_expression("k<1>").unwrap();
    let callback = program.set_flow_callback(|| std::ops::ControlFlow::Continue(()));
    assert_eq!(callback.is_ok(), since(12, 8));
    let compiled = program.compile(&["-arch=sm_80", "-rdc=true"]).unwrap();
    compiled.lowered_name("k<1>").unwrap();
    compiled.lowered_name("j").unwrap_err();
    compiled.log().unwrap();
    compiled
}

fn exercise_nvfatbin(library: &nvfatbin::NvFatbin, ptx: &str, cubin: &[u8]) -> Vec<u8> {
    nvfatbin::Fatbin::new(library, &["-nonsense"]).unwrap_err();

    let mut other_arch = nvfatbin::Fatbin::new(library, &[]).unwrap();
    other_arch.add_cubin(cubin, "90", "k").unwrap_err();
    drop(other_arch);

    let mut fatbin = nvfatbin::Fatbin::new(library, &[]).unwrap();
    fatbin.add_cubin(cubin, "80", "k").unwrap();
    fatbin.add_ptx(ptx, "80", "k", "").unwrap();
    fatbin.finish().unwrap()
}

/// Each input's name is a temporary, so valgrind sees it if the linker is left with the caller's.
fn exercise_nvjitlink(ptx: &str, fatbin: &[u8]) {
    let library = nvjitlink::NvJitLink::new().unwrap();
    nvjitlink::Linker::new(&library, &["-nonsense"]).unwrap_err();

    for input in [ptx.as_bytes(), fatbin] {
        let mut linker = nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap();
        linker
            .add_data(InputKind::Any, input, &String::from("k"))
            .unwrap();
        linker.info_log().unwrap();
        let linked = linker.complete().unwrap();
        linked.cubin().unwrap();
    }

    let mut linker = nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap();
    let bad_ptx = b".version 7.0\nnonsense";
    linker
        .add_data(InputKind::Any, bad_ptx, &String::from("k"))
        .unwrap_err();
    linker.info_log().unwrap();
    linker.complete().unwrap_err();
}

#[test]
#[ignore = "needs valgrind"]
fn nvvm_programs() {
    under_valgrind(|| {
        let new = |ir: String| {
            let library = nvvm::Nvvm::new().unwrap();
            let mut program = nvvm::Program::new(&library).unwrap();
            program.add_module(ir, &String::from("k")).unwrap();
            program
        };
        let mut good = new(sine());
        good.verify(&[]).unwrap();
        good.compile(&[]).unwrap().ptx().unwrap();

        let mut bad = new("nonsense".to_owned());
        bad.verify(&[]).unwrap_err();
        bad.compile(&[]).unwrap_err();
    });
}

#[test]
#[ignore = "needs valgrind and OpenCL"]
fn opencl_programs() {
    under_valgrind(|| {
        let context = opencl::Context::new(&crate::opencl::devices()[..1]).unwrap();
        let new = |text: &str| opencl::Program::from_sources(&context, &[text]).unwrap();
        new("nonsense").build(&[], "").unwrap_err();
        let binaries = new(&source("scale.cl"))
            .build(&[], "")
            .unwrap()
            .binaries()
            .unwrap();
        let again = opencl::Program::from_binaries(&context, &[], &binaries).unwrap();
        drop(context);
        let built = again.build(&[], "").unwrap();
        assert_eq!(built.kernel_names().unwrap(), ["scale"]);
    });
}
