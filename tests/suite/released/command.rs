//! The released command's flags and JSON fields, and the command lines in its manual.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use rtc::Version;
use serde_json::Value;

use super::{released, released_manual};
use crate::driver::{machine_with_driver, use_driver_of};
use crate::support::*;

/// A command line, and a text in its output that shows that its flags took effect. They run in order.
const CASES: &[(&str, &str)] = &[
    ("--version", "rtc "),
    ("compile --help", "Usage"),
    (
        "compile saxpy.cu --emit ptx --output - --quiet",
        ".target sm_80",
    ),
    (
        "compile kernels/saxpy.cu --arch 86 --out-dir build --keep-ptx --message-format json",
        "build/saxpy.ptx",
    ),
    (
        "compile callee.cu --arch compute_80 --rdc -o -",
        ".visible .func",
    ),
    (
        "compile saxpy.txt --language cuda --arch compute_80 -o -",
        ".entry saxpy",
    ),
    (
        "compile scale.cl --device absent --message-format json",
        "absent",
    ),
    (
        "compile value.cu --arch compute_80 --include-dir include --define BLOCK=40 -o -",
        " 42;",
    ),
    (
        "compile value.cu --arch 80 -I include -D BLOCK=1 --depfile /dev/stdout",
        "include/two.h",
    ),
    (
        "compile scale.cu --arch 80 --instantiate scale<float,3> --message-format json",
        "_Z5scaleIfLi3EEvPT_",
    ),
    (
        "compile dialect.cu --arch compute_80 --std c++20 -o -",
        " 202002;",
    ),
    (
        "compile unmarked.cu --arch compute_80 --default-device --deny-host-code -o -",
        " 5;",
    ),
    (
        "compile host_code.cu --arch 80 --deny-host-code --message-format json",
        "\"kind\":\"compile\"",
    ),
    (
        "compile saxpy.cu --arch compute_80 --fast-math -o -",
        ".ftz",
    ),
    (
        "compile saxpy.cu --arch compute_80 --line-info -o -",
        ".loc",
    ),
    (
        "compile saxpy.cu --arch compute_80 --debug -o -",
        "sm_80, debug",
    ),
    (
        "compile saxpy.cu --arch 80 --max-registers 31 -- -Xptxas=-v",
        "31 of maxrregcount",
    ),
    (
        "compile saxpy.cu --arch 80 --lto --message-format json",
        "\"emit\":\"ltoir\"",
    ),
    (
        "compile endless.cu --arch 80 --timeout 0.1 --jobs 1 --message-format json",
        "\"kind\":\"timeout\"",
    ),
    (
        "compile warning_and_error.cu --arch 80 --message-format json",
        "\"line\":7",
    ),
    (
        "compile saxpy.cu --arch 89 --save-bundle a.rtcb --message-format json",
        "\"cached\":false",
    ),
    (
        "compile saxpy.cu --arch 89 --message-format json",
        "\"cached\":true",
    ),
    (
        "compile saxpy.cu --arch 89 --no-cache --message-format json",
        "\"cached\":false",
    ),
    (
        "compile saxpy.cu --arch 89 --no-cache --bundle a.rtcb --message-format json",
        "\"cached\":true",
    ),
    (
        "compile saxpy.cu --arch 75 --no-compile --message-format json",
        "\"kind\":\"miss\"",
    ),
    (
        "compile saxpy.cu --arch 80 --toolkit absent --message-format json",
        "absent",
    ),
    (
        "link caller.cu callee.ptx --arch 80 --output both.cubin --message-format json",
        "\"apply\"",
    ),
    (
        "sweep sum.cu --instantiate sum<{B}> --param B=32 --arch 80 --message-format json",
        "_Z3sumILi32EEvPi",
    ),
    (
        "sweep sum.cu --instantiate sum<{B}> --variant B=x --arch 80 --message-format json",
        "\"error\"",
    ),
    ("inspect both.cubin --json", "\"registers\""),
    ("bundle merge a.rtcb --output b.rtcb", ""),
    ("bundle list b.rtcb --json", "sm_89"),
    ("info --json", "Made-up"),
    ("cache clear", ""),
    ("cache stats --json", "\"entries\":0"),
];

/// The fields whose values may change from release to release, or from folder to folder.
const FREE_FIELDS: [&str; 12] = [
    "bytes",
    "dir",
    "error",
    "fallback_reason",
    "hint",
    "log",
    "message",
    "notes",
    "path",
    "rendered",
    "size",
    "version",
];

/// A machine with an A100, and with the files that the cases and the manual name.
fn machine() -> Folder {
    let folder = machine_with_driver(Version::new(99, 0), &[80]);
    for name in [
        "caller.cu",
        "callee.cu",
        "host_code.cu",
        "warning_and_error.cu",
        "scale.cl",
        "block_sum.cu",
    ] {
        folder.write(name, source(name));
    }
    let template = |head: &str, name: &str, pointee: &str| {
        format!("template <{head}> __global__ void {name}({pointee}* v) {{ *v = {{}}; }}")
    };
    let pair = "template <class A, class B> struct pair { A a; B b; };";
    folder.write("scale.cu", template("class T, int N", "scale", "T"));
    folder.write("sum.cu", template("int B", "sum", "int"));
    folder.write(
        "gemm.cu",
        pair.to_owned() + &template("class T, int N", "gemm", "T"),
    );
    folder.write("kernels/saxpy.cu", source("saxpy.cu"));
    folder.write("ggml-cuda/scale.cu", template("class T", "scale_f32", "T"));
    folder.write("saxpy.txt", source("saxpy.cu"));
    folder.write("include/two.h", "#define TWO 2");
    folder.write(
        "value.cu",
        storing_source("#include <two.h>", "BLOCK + TWO"),
    );
    folder.write("dialect.cu", storing_source("", "__cplusplus"));
    folder.write(
        "unmarked.cu",
        storing_source("int five() { return 5; }", "five()"),
    );
    folder.write("endless.cu", storing_source(&endless_macros(), "M39(1)"));
    let callee = folder.command("compile callee.cu --no-cache --arch compute_80 --rdc");
    run(&mut released(&callee), 0);
    folder
}

fn command_on(machine: &Folder, arguments: &str) -> Command {
    let mut command = machine.command(arguments);
    use_driver_of(machine, &mut command);
    command
}

/// Checks that `new` has each field of `old`, with the same value or, for a free field, the same type.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, is_free: bool, place: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (name, value) in old {
                let place = format!("{place}.{name}");
                let Some(kept) = new.get(name) else {
                    panic!("{place} is gone");
                };
                assert_keeps(value, kept, FREE_FIELDS.contains(&name.as_str()), &place);
            }
        }
        (Value::Array(old), Value::Array(new)) if !is_free => {
            assert_eq!(old.len(), new.len(), "{place}");
            for (old, new) in old.iter().zip(new) {
                assert_keeps(old, new, false, place);
            }
        }
        (Value::Null, _) | (_, Value::Null) if is_free => {}
        _ if is_free => assert_eq!(
            std::mem::discriminant(old),
            std::mem::discriminant(new),
            "{place}"
        ),
        _ => assert_eq!(old, new, "{place}"),
    }
}

fn records(stdout: &str) -> Value {
    let records = serde_json::Deserializer::from_str(stdout).into_iter();
    Value::Array(records.map(Result::unwrap).collect())
}

#[test]
#[ignore = "needs the last release"]
fn each_flag_acts_as_it_did_and_each_json_field_remains() {
    let old_machine = machine();
    let new_machine = machine();
    for (arguments, effect) in CASES {
        let old = released(&command_on(&old_machine, arguments))
            .output()
            .unwrap();
        let new = run(
            &mut command_on(&new_machine, arguments),
            old.status.code().unwrap(),
        );
        let mut printed = format!("{}{}", new.stdout, new.stderr);
        if arguments.ends_with("json") {
            let old_records = records(&String::from_utf8(old.stdout).unwrap());
            let new_records = records(&new.stdout);
            assert_keeps(&old_records, &new_records, false, arguments);
            printed = new_records.to_string();
        }
        assert!(
            printed.contains(effect),
            "`{arguments}` printed no {effect:?} in:\n{printed}"
        );
    }
}

/// The words of `text` that are flags, such as `-o` and `--arch`.
fn flags_in(text: &str) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    for line in text.lines() {
        let words = line
            .split_whitespace()
            .take_while(|word| word.starts_with('-'));
        flags.extend(words.map(|word| word.trim_end_matches(',').to_owned()));
    }
    flags
}

#[test]
#[ignore = "needs the last release"]
fn each_subcommand_has_its_flags_and_the_cases_try_them_all() {
    let folder = Folder::new();
    for subcommand in [
        "",
        "compile",
        "sweep",
        "link",
        "inspect",
        "info",
        "cache stats",
        "cache clear",
        "bundle list",
        "bundle merge",
    ] {
        let mut help = folder.command(&format!("{subcommand} --help"));
        let old_flags = flags_in(&run(&mut released(&help), 0).stdout);
        let new_flags = flags_in(&run(&mut help, 0).stdout);
        assert!(old_flags.contains("--help"));
        for flag in &old_flags {
            assert!(new_flags.contains(flag), "`{subcommand}` has lost {flag}");
            let is_tried = CASES
                .iter()
                .any(|(case, _)| case.split(' ').any(|word| word == flag));
            assert!(is_tried || !flag.starts_with("--"), "no case has {flag}");
        }
    }
}

#[test]
#[ignore = "needs the last release"]
fn the_manuals_command_lines_succeed() {
    let machine = machine();
    for bundle in ["app", "old", "new"] {
        let save = machine.command(&format!(
            "compile saxpy.cu --arch 80 --save-bundle {bundle}.rtcb"
        ));
        run(&mut released(&save), 0);
    }
    fs::create_dir(machine.path("bin")).unwrap();
    std::os::unix::fs::symlink(rtc_program(), machine.path("bin/rtc")).unwrap();
    let path = format!(
        "{}:{}",
        machine.path("bin").display(),
        env::var("PATH").unwrap()
    );

    let manual = released_manual();
    let lines: Vec<_> = manual
        .lines()
        .filter(|line| line.starts_with("rtc "))
        .collect();
    assert!(lines.len() >= 20, "{lines:?}");
    for line in lines {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(machine.root());
        shell
            .env("PATH", &path)
            .env("RTC_CACHE_DIR", machine.path("cache"));
        run(use_driver_of(&machine, &mut shell), 0);
    }
}
