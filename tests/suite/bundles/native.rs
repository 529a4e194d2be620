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
