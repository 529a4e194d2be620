//! Bundles on the command line, where no toolkit is in reach.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn entries(folder: &Folder, bundle: &str) -> Vec<Value> {
    let text = folder
        .rtc(&format!("bundle list {bundle} --json"), 0)
        .stdout;
    let listing: Value = serde_json::from_str(&text).unwrap();
    listing["entries"].as_array().unwrap().clone()
}

/// A machine that has the bundle of `builder`, and nothing else.
fn node_of(builder: &Folder) -> Folder {
    let node = Folder::new();
    node.write("k.rtcb", fs::read(builder.path("k.rtcb")).unwrap());
    node
}

#[test]
fn a_machine_with_no_toolkit_and_no_source_gives_the_same_files() {
    let builder = Folder::with_samples(&["half_scale.cu", "saxpy.cu", "caller.cu", "callee.cu"]);
    let mut commands = vec!["compile half_scale.cu --arch 80 -o out"];
    if since(12, 4) {
        commands.push("compile saxpy.cu --arch all-major -o out");
        commands.push("link caller.cu callee.cu --arch 80 --lto -o out");
    }
    for command in commands {
        builder.rtc(&format!("{command} --save-bundle k.rtcb"), 0);
        run(&mut builder.command_without_toolkit(command), 1);
        let node = node_of(&builder);
        let record =
            output_record(node.command_without_toolkit(&format!("{command} --bundle k.rtcb")));
        assert_eq!(record["cached"], true);
        assert_eq!(node.read("out"), builder.read("out"), "{command}");
    }
}

#[test]
fn a_sweep_needs_no_toolkit_and_only_its_new_variant_fails() {
    let builder = Folder::new();
    builder.write(
        "t.cu",
        "template <int N> __global__ void t(int* v) { *v = N; }",
    );
    let sweep = "sweep t.cu --arch 80 --instantiate t<{N}> --message-format json --param N=1,2";
    builder.rtc(&format!("{sweep} --save-bundle k.rtcb"), 0);

    let node = node_of(&builder);
    let mut command =
        node.command_without_toolkit(&format!("{sweep},3,4 --bundle k.rtcb --no-compile"));
    let variants = run(&mut command, 1).json_lines();
    assert_eq!(variants.len(), 4);
    for variant in &variants[..2] {
        assert!(variant["registers"].as_u64().unwrap() > 0);
    }
    for variant in &variants[2..] {
        assert_eq!(variant["kind"], "miss");
        assert_has(&variant["error"], &["t<3>, t<4> here"]);
    }
}

#[test]
fn a_miss_with_no_toolkit_tells_both_causes() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80 --save-bundle k.rtcb", 0);
    let mut command = folder.command_without_toolkit("compile saxpy.cu --arch 86 --bundle k.rtcb");
    assert_has(run(&mut command, 1).stderr, &["CUDA_HOME", "sm_86 here"]);
    let error = run(command.args(["--no-compile", "--message-format=json"]), 1).json_lines();
    assert_eq!(error[0]["kind"], "miss");
}

#[test]
fn a_failed_job_does_not_keep_the_others_out_of_the_bundle() {
    let folder = Folder::with_samples(&["saxpy.cu", "warning_and_error.cu"]);
    folder.rtc(
        "compile saxpy.cu warning_and_error.cu --arch 80 --save-bundle k.rtcb",
        1,
    );
    assert_eq!(entries(&folder, "k.rtcb").len(), 1);
}

#[test]
fn bundles_are_merged_and_listed() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80 -D N=4 --save-bundle a.rtcb", 0);
    folder.rtc("compile saxpy.cu --arch 86 --save-bundle b.rtcb", 0);
    let entry = &entries(&folder, "a.rtcb")[0];
    assert_eq!(entry["name"], "saxpy.cu");
    assert_eq!(entry["archs"], json!(["sm_80"]));
    assert_eq!(entry["kernels"], json!(["saxpy"]));
    assert_eq!(entry["settings"]["macro N"], "-DN=4");
    assert_eq!(entry["toolkit"], nvrtc().version().unwrap().to_string());

    folder.rtc("bundle merge a.rtcb b.rtcb a.rtcb -o a.rtcb", 0);
    assert_eq!(entries(&folder, "a.rtcb").len(), 2);
    assert_has(
        folder.rtc("bundle list a.rtcb", 0).stdout,
        &["sm_80", "sm_86"],
    );
}

#[test]
fn a_bundle_that_cannot_be_used_is_an_error_even_with_a_toolkit() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.write("notes.txt", "notes");
    for (arguments, status, cause) in [
        ("--bundle absent.rtcb", 1, "cannot read absent.rtcb"),
        ("--bundle saxpy.cu", 1, "saxpy.cu is not a bundle"),
        ("--save-bundle saxpy.cu", 1, "saxpy.cu is one of the inputs"),
        ("--save-bundle notes.txt", 1, "is not a bundle"),
        (
            "--save-bundle absent/k.rtcb",
            1,
            "cannot write absent/k.rtcb",
        ),
        (
            "--save-bundle k.rtcb -o k.rtcb",
            2,
            "k.rtcb is a bundle, so the output of saxpy.cu",
        ),
    ] {
        let ran = folder.rtc(&format!("compile saxpy.cu --arch 80 {arguments}"), status);
        assert_has(ran.stderr, &[cause]);
    }
    assert_eq!(folder.read("saxpy.cu"), source("saxpy.cu"));
}

#[test]
fn a_merge_loses_nothing_that_is_at_its_output() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80 --save-bundle a.rtcb", 0);
    folder.rtc("compile saxpy.cu --arch 86 --save-bundle b.rtcb", 0);
    folder.rtc("bundle merge a.rtcb -o b.rtcb", 0);
    assert_eq!(entries(&folder, "b.rtcb").len(), 2);
    folder.rtc("bundle merge a.rtcb -o saxpy.cu", 1);
    assert_eq!(folder.read("saxpy.cu"), source("saxpy.cu"));
}
