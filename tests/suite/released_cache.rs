//! A cache that the last release filled, in format 1.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::support::*;

/// The released `rtc` command, with the arguments and the environment of `command`.
fn released(command: &Command) -> Command {
    let program =
        env::var_os("RTC_TEST_RELEASED_COMMAND").expect("RTC_TEST_RELEASED_COMMAND is set");
    let mut released = Command::new(program);
    released
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => released.env(name, value),
            None => released.env_remove(name),
        };
    }
    released
}

fn fill(folder: &Folder, arguments: &str) {
    let record = output_record(released(&folder.command(arguments)));
    assert_eq!(record["cached"], false, "{arguments}");
}

fn format1_entries(folder: &Folder) -> Vec<PathBuf> {
    files_under(&folder.path("cache/rtc-v1"), ".result")
}

#[test]
#[ignore = "needs the released command"]
fn entries_that_depend_on_no_header_still_hit() {
    let folder = Folder::with_samples(&["saxpy.cu", "templates.cu"]);
    folder.write("sine.ll", sine());
    folder.write("own.cu", seeded_source(""));
    let mut requests = vec![
        "compile saxpy.cu --arch compute_80 -o saxpy.ptx",
        "compile saxpy.cu --arch 80 --line-info --fast-math -o out",
        "compile own.cu --arch compute_80 -o out",
        "compile sine.ll --arch compute_80 -o out",
    ];
    if since(12, 0) {
        requests.push("compile sine.ll --arch 80 -o out");
        requests.push("link saxpy.ptx --arch 80 -o out");
    }
    for arguments in &requests {
        fill(&folder, arguments);
    }
    let before = format1_entries(&folder);
    assert_eq!(before.len(), requests.len());
    for arguments in requests {
        let record = output_record(folder.command(arguments));
        assert_eq!(record["cached"], true, "{arguments}");
        // From 12.9 on, a fresh compile must give the same bytes, so its seed must be the release's.
        if since(12, 9) {
            let path = folder.path(record["path"].as_str().unwrap());
            let from_cache = fs::read(&path).unwrap();
            folder.rtc(&arguments.replace(" -o ", " --no-cache -o "), 0);
            assert!(fs::read(&path).unwrap() == from_cache, "{arguments}");
        }
    }
    assert_eq!(folder.entries(), before);
}

#[test]
#[ignore = "needs the released command and OpenCL"]
fn an_opencl_entry_still_hits() {
    let folder = Folder::with_samples(&["scale.cl"]);
    fill(&folder, "compile scale.cl");
    assert_eq!(
        output_record(folder.command("compile scale.cl"))["cached"],
        true
    );
}

#[test]
#[ignore = "needs the released command"]
fn other_entries_are_compiled_again_and_stay_intact() {
    let folder = Folder::with_samples(&["saxpy.cu", "half_scale.cu"]);
    let plain = "compile saxpy.cu --arch 80";
    let others = [
        "compile half_scale.cu --arch 80",
        "compile saxpy.cu --arch 80 -DN=1",
    ];
    fill(&folder, plain);
    for arguments in others {
        fill(&folder, arguments);
        assert_eq!(
            output_record(folder.command(arguments))["cached"],
            false,
            "{arguments}"
        );
        let by_the_release = output_record(released(&folder.command(arguments)));
        assert_eq!(by_the_release["cached"], true, "{arguments}");
    }
    let mut with_new_variable = folder.command(plain);
    with_new_variable.env("NV_NVVM_VERSION", "nvvm70");
    assert_eq!(output_record(with_new_variable)["cached"], false);
}

#[test]
#[ignore = "needs the released command"]
fn its_entries_are_counted_evicted_and_cleared() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for number in 0..4 {
        fill(&folder, &format!("compile saxpy.cu --arch 80 -DN={number}"));
    }
    let stats = folder.rtc("cache stats --json", 0).json_lines().remove(0);
    assert_eq!(stats["entries"], 4);

    let mut into_a_full_cache = folder.command("compile saxpy.cu --arch 80");
    into_a_full_cache.env("RTC_CACHE_SIZE", stats["bytes"].to_string());
    assert!(output_record(into_a_full_cache)["not_cached"].is_null());
    assert!((1..4).contains(&format1_entries(&folder).len()));

    folder.rtc("cache clear", 0);
    assert_eq!(folder.path("cache").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs the released command"]
fn the_released_command_is_refused_as_a_worker() {
    let program = env::var_os("RTC_TEST_RELEASED_COMMAND").unwrap();
    let compiler = rtc_compiler::Compiler::builder()
        .no_cache()
        .worker_program(program)
        .build()
        .unwrap();
    fails_with(
        compiler.compile(storing("", 1)),
        &["as a worker", "it is not release"],
    );
}
