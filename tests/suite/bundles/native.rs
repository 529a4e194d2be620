//! Requests for this machine's GPU. The driver here is a fake; `gpu` has the real one.

use rtc::Version;

use crate::driver::{machine_with_driver, use_driver_of};
use crate::support::*;

/// A machine with one GPU, and a bundle that was recorded with `arguments`.
fn node(driver: Version, gpu: u32, arguments: &str) -> Folder {
    let node = machine_with_driver(driver, &[gpu]);
    let mut command = node.command(&format!(
        "compile saxpy.cu -o recorded --save-bundle k.rtcb {arguments}"
    ));
    run(use_driver_of(&node, &mut command), 0);
    node
}

fn serve(node: &Folder, arguments: &str, status: i32) -> Ran {
    let arguments = format!("compile saxpy.cu -o served --bundle k.rtcb --no-compile {arguments}");
    run(
        use_driver_of(node, &mut node.command_without_toolkit(&arguments)),
        status,
    )
}

fn release() -> Version {
    nvrtc().version().unwrap()
}

#[test]
fn native_takes_what_was_recorded_for_its_arch() {
    let mut recordings = vec!["", "--arch sm_86"];
    if since(12, 4) {
        recordings.push("--arch sm_80,sm_86");
    }
    for arguments in recordings {
        let node = node(release(), 86, arguments);
        serve(&node, "", 0);
        assert_eq!(node.read("served"), node.read("recorded"), "{arguments}");
    }
}

#[test]
fn native_on_another_gpu_is_a_miss() {
    let node = node(release(), 86, "--arch sm_80");
    let miss = serve(&node, "", 1).stderr;
    assert_has(
        miss,
        &["cubin for sm_86 here, but cubin for sm_80 in the bundle"],
    );
}

#[test]
fn ptx_that_stood_in_for_an_unknown_gpu_serves_only_native() {
    let node = node(release(), 990, "");
    serve(&node, "", 0);
    assert_has(node.read("served"), &[".target sm_"]);
    assert_has(serve(&node, "--arch sm_990", 1).stderr, &["as older PTX"]);
}

#[test]
fn a_driver_too_old_for_the_recorded_toolkit_is_warned_of() {
    let older = Version::new(release().major - 1, 0);
    let node = node(older, 86, "--arch sm_86");
    assert_has(serve(&node, "", 0).stderr, &["warning", "driver"]);
}

#[test]
fn a_recording_with_ptx_answers_on_each_gpu_that_can_run_it() {
    let mut cases = vec![("compute_80", 90, true), ("compute_80", 75, false)];
    if since(12, 4) {
        cases.extend([
            ("8.0+PTX", 86, true),
            ("8.0+PTX", 90, true),
            ("8.0+PTX", 75, false),
            ("8.0,8.6", 90, false),
            ("9.0a+PTX", 90, true),
            ("9.0a+PTX", 100, false),
            ("8.0+PTX,9.0a+PTX", 100, true),
        ]);
    }
    if since(12, 9) {
        cases.extend([("10.0f+PTX", 103, true), ("10.0f+PTX", 120, false)]);
    }
    for (archs, gpu, answers) in cases {
        let node = node(release(), gpu, &format!("--arch {archs}"));
        if answers {
            assert!(!serve(&node, "", 0).stderr.contains("warning"));
            assert_eq!(node.read("served"), node.read("recorded"), "{archs}");
        } else {
            assert_has(serve(&node, "", 1).stderr, &["target: "]);
        }
    }
}

#[test]
fn ptx_answers_neither_a_named_arch_nor_a_request_for_a_cubin() {
    let node = node(release(), 90, "--arch compute_80");
    assert_has(serve(&node, "--arch sm_90", 1).stderr, &["target: "]);
    assert_has(serve(&node, "--emit cubin", 1).stderr, &["target: "]);
}

#[test]
fn ptx_that_is_too_new_for_the_driver_does_not_answer() {
    if since(12, 4) && release().minor > 0 {
        let older = Version::new(release().major, release().minor - 1);
        let miss = serve(&node(older, 90, "--arch 8.0+PTX"), "", 1).stderr;
        assert_has(miss, &[&format!("driver: CUDA {older} here")]);
        // This GPU runs the cubin, which any driver of the same major release loads.
        serve(&node(older, 86, "--arch 8.0+PTX"), "", 0);
        let oldest = Version::new(release().major - 1, 8);
        serve(&node(oldest, 86, "--arch 8.0+PTX"), "", 1);
    }
}

#[test]
fn the_nearest_arch_answers() {
    let node = node(release(), 90, "--arch compute_75");
    for (arch, expected) in [
        ("compute_86", "sm_86"),
        ("compute_80", "sm_86"),
        ("sm_90", "sm_90"),
    ] {
        let record = format!("compile saxpy.cu -o recorded --save-bundle k.rtcb --arch {arch}");
        node.rtc(&record, 0);
        serve(&node, "", 0);
        let served = std::fs::read(node.path("served")).unwrap();
        let arch = rtc_compiler::inspect(&served).unwrap()[0].arch;
        assert_eq!(format!("sm_{}", arch.number()), expected);
    }
}
