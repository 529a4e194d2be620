//! `-w` and `-Werror` act on every warning, whoever gives it.

use rtc_compiler::{Cuda, Diagnostic, ErrorKind, Link, Nvvm, Output, Request, Severity};

use crate::support::*;

const NO_KERNEL: &str = "template <int> __global__ void t() {}";
const UNUSED: &str = "__device__ void f() { int unused; }";

fn has_warning(diagnostics: &[Diagnostic]) -> bool {
    let mut severities = diagnostics.iter().map(|each| each.severity);
    severities.any(|severity| severity == Severity::Warning)
}

/// A request of each back end for NVIDIA's GPUs, with `options`, and a part of the warning that it gets.
fn warned_requests(options: &str) -> Vec<(Request, &'static str)> {
    let mut no_kernel = Cuda::new("k.cu", NO_KERNEL).arch(PTX_ARCH);
    let mut unused = storing(UNUSED, 1);
    let mut like_nvcc = storing("", 1).like_nvcc(true).option("-Xptxas=-O1");
    let mut ir = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    let mut link = Link::new().source(storing("", 1)).arch(PTX_ARCH);
    let mut link_of_unused = Link::new().source(storing(UNUSED, 1)).arch(ARCH);
    for option in options.split_whitespace() {
        no_kernel = no_kernel.option(option);
        unused = unused.option(option);
        like_nvcc = like_nvcc.option(option);
        ir = ir.option(option);
        link = link.option(option);
        link_of_unused = link_of_unused.option(option);
    }
    let mut requests = vec![
        (no_kernel.into(), "has no kernel"),
        (unused.into(), "never referenced"),
        (like_nvcc.into(), "no effect on PTX"),
        (ir.option("-Xptxas=-O1").into(), "no effect on PTX"),
    ];
    if since(12, 0) {
        requests.push((link.option("-Xptxas=-O1").into(), "no effect on PTX"));
        requests.push((link_of_unused.into(), "never referenced"));
    }
    requests
}

#[track_caller]
fn warned(folder: &Folder, request: Request, part: &str) -> Output {
    let output = folder.cached().compile(request).unwrap();
    assert!(has_warning(output.diagnostics()));
    assert_has(format!("{:?}", output.diagnostics()), &[part]);
    output
}

#[test]
fn w_silences_every_warning_on_a_miss_and_on_a_hit() {
    let folder = Folder::new();
    for (request, part) in warned_requests("") {
        warned(&folder, request, part);
    }
    for options in ["-w", "--disable-warnings", "-Werror all-warnings -w"] {
        for (request, _) in warned_requests(options) {
            for is_cached in [false, true] {
                let output = folder.cached().compile(request.clone()).unwrap();
                assert_eq!(output.is_cached(), is_cached);
                let diagnostics = output.diagnostics();
                assert!(!has_warning(diagnostics), "{options}: {diagnostics:?}");
            }
        }
    }
}

#[test]
fn werror_makes_every_warning_an_error_whatever_the_cache_holds() {
    let folder = Folder::new();
    for (request, part) in warned_requests("") {
        warned(&folder, request, part);
    }
    for options in [
        "-Werror all-warnings",
        "-Werror all-warnings",
        "--Werror=cross-execution-space-call,all-warnings",
        "--warning-as-error=all-warnings",
        "--warning-as-error all-warnings",
    ] {
        for (request, part) in warned_requests(options) {
            let error = fails_with(folder.cached().compile(request), &[part, "-Werror"]);
            assert_eq!(error.kind(), ErrorKind::Compile);
            assert!(!has_warning(error.diagnostics()));
        }
    }
}

#[test]
fn werror_of_one_kind_leaves_our_warnings_alone() {
    let request = Cuda::new("k.cu", NO_KERNEL).arch(PTX_ARCH);
    let request = request.option("-Werror=reorder");
    warned(&Folder::new(), request.into(), "has no kernel");

    let ir = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    let result = uncached().compile(ir.option("-Werror=reorder"));
    fails_with(result, &["is for compiling CUDA C++"]);
}

#[test]
fn werror_passes_over_what_nvrtc_says_of_an_old_arch() {
    // CUDA 12.8 and 12.9 warn of this arch, and CUDA 13 has dropped it.
    let arch = if since(13, 0) { ARCH } else { "sm_70" };
    let request = Cuda::new("k.cu", storing_source("", 1)).arch(arch);
    let request = request.option("-Werror=all-warnings");
    let output = uncached().compile(request).unwrap();
    assert_eq!(output.kernels(), ["k"]);
}

#[test]
fn werror_fails_a_kernel_for_a_warning_of_ptxas() {
    let source = "__global__ void k(int* v) { volatile int a[99]; a[*v] = 1; *v = a[v[1]]; }";
    let request = Cuda::new("k.cu", source).arch(ARCH);
    let request = request.option("-Xptxas=-warn-lmem-usage");
    let result = uncached().compile(request.option("-Werror=all-warnings"));
    fails_with(result, &["Local memory used"]);
}

#[test]
fn the_command_takes_both_options() {
    let folder = Folder::new();
    folder.write("k.cu", NO_KERNEL);
    let compile = format!("compile k.cu --arch {ARCH}");
    assert_has(folder.rtc(&compile, 0).stderr, &["warning: k.cu has no"]);
    assert_lacks(folder.rtc(&format!("{compile} -- -w"), 0).stderr, "warning");
    let ran = folder.rtc(&format!("{compile} -- -Werror all-warnings"), 1);
    assert_has(ran.stderr, &["error: k.cu has no kernel"]);
}

#[test]
fn a_build_script_takes_both_options() {
    use rtc_compiler::build::Kernels;

    const OPTION: &str = "RTC_TEST_OPTION";
    if is_child() {
        let compiler = uncached();
        let kernels = Kernels::new("kernels").arch(PTX_ARCH).compiler(&compiler);
        let option = std::env::var(OPTION).unwrap();
        let kernels = kernels.configure(|_, request| request.option(&option));
        kernels.build().unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("kernels/k.cu", NO_KERNEL);
    let build_with = |option: &str, status| {
        let mut command = this_test_again();
        command.current_dir(folder.root()).env(OPTION, option);
        command.env("OUT_DIR", folder.path("kernels/.out"));
        std::fs::create_dir_all(folder.path("kernels/.out")).unwrap();
        run(&mut command, status)
    };
    assert_has(
        build_with("-O3", 0).stdout,
        &["cargo::warning", "no kernel"],
    );
    assert_lacks(build_with("-w", 0).stdout, "cargo::warning");
    let ran = build_with("-Werror=all-warnings", 101);
    assert_has(ran.stderr, &["error: ", "has no kernel"]);
}

mod opencl {
    use super::*;

    #[test]
    #[ignore = "needs OpenCL"]
    fn a_request_takes_both_options() {
        let request = rtc_compiler::OpenCl::new("k.cl", "int f(void) { return 1; }");
        warned(&Folder::new(), request.clone().into(), "has no kernel");
        let silent = uncached().compile(request.clone().option("-w")).unwrap();
        assert!(!has_warning(silent.diagnostics()));
        let result = uncached().compile(request.option("-Werror"));
        fails_with(result, &["has no kernel"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_warning_about_the_machine_is_silenced_but_never_an_error() {
    use crate::driver::{machine_with_driver, use_driver_of};

    let machine = machine_with_driver(rtc::Version::new(10, 2), &[80]);
    machine.write("k.cu", storing_source("", 1));
    let stderr_with = |options: &str| {
        let mut command = machine.command(&format!("compile k.cu -- {options}"));
        run(use_driver_of(&machine, &mut command), 0).stderr
    };
    assert_has(stderr_with("-Werror all-warnings"), &["warning", "driver"]);
    assert_lacks(stderr_with("-w"), "warning");
}

#[cfg(target_os = "linux")]
#[test]
fn a_warning_about_the_remote_cache_is_silenced_but_never_an_error() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", 1));
    let not_a_folder = format!("file://{}", folder.write("remote", "").display());
    let stderr_with = |options: &str| {
        let mut command = folder.command(&format!("compile k.cu --arch {ARCH} -- {options}"));
        run(command.env("RTC_REMOTE_CACHE", &not_a_folder), 0).stderr
    };
    assert_has(stderr_with("-Werror all-warnings"), &["remote cache"]);
    assert_lacks(stderr_with("-w"), "warning");
}
