//! The `rtc` command.

mod arch_variable;
#[cfg(unix)]
mod build_tools;
mod from_nvcc;
mod overwriting;

use std::fs::{self, File};

use serde_json::Value;

use crate::samples::can_link;
use crate::support::*;

#[test]
fn outputs_are_named_after_their_inputs() {
    let folder = Folder::with_samples(&["saxpy.cu", "templates.cu"]);
    folder.write("v1.2.ll", sine());
    let ran = folder.rtc(
        "compile saxpy.cu v1.2.ll --arch compute_80 --out-dir new/out",
        0,
    );
    assert_has(folder.read("new/out/saxpy.ptx"), &[".entry saxpy"]);
    let sine_ptx = folder.read("new/out/v1.2.ptx");
    assert_has(&sine_ptx, &[".entry sine"]);
    assert_lacks(&sine_ptx, "\0");
    assert_eq!(ran.stdout, "");
    assert_lacks(ran.stderr, "\x1b");

    let ran = folder.rtc(
        "compile templates.cu --arch 8.0 --instantiate geo::scale<float,3>",
        0,
    );
    assert_has(
        ran.stderr,
        &["templates.cubin", "_ZN3geo5scaleIfLi3EEEvPT_"],
    );
}

#[test]
fn a_quiet_compile_writes_the_named_output_and_prints_nothing() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let ran = folder.rtc("compile saxpy.cu --arch 80 -o k.ptx -q", 0);
    assert_eq!(ran.stderr, "");
    assert_has(folder.read("k.ptx"), &[".entry saxpy"]);
}

#[track_caller]
fn rtc_with_stdin(folder: &Folder, arguments: &str, text: &str) -> Ran {
    let stdin = File::open(folder.write("in", text)).unwrap();
    run(folder.command(arguments).stdin(stdin), 0)
}

#[test]
fn a_dash_is_a_standard_stream() {
    let folder = Folder::new();
    folder.write("here.h", "#define HERE 30");
    let cuda = storing_source("#include \"here.h\"", "HERE + A + B");
    let arguments = "compile - --arch compute_80 -DA -D B=11 -- -w";
    let ran = rtc_with_stdin(&folder, arguments, &cuda);
    assert_has(ran.stdout, &[" 42;"]);

    let arguments = "compile - -x nvvm --arch compute_80 -o - --message-format json";
    let ran = rtc_with_stdin(&folder, arguments, &sine());
    assert_has(ran.stdout, &[".entry sine"]);
    assert!(ran.stderr.starts_with('{'), "{}", ran.stderr);
}

#[test]
fn wrong_usage_is_status_2_and_writes_nothing() {
    let folder = Folder::with_samples(&["saxpy.cu", "scale.cl"]);
    for (arguments, problem) in [
        ("", "Examples:"),
        ("compile", "<FILE>"),
        ("compile saxpy.cu --arch sm_8", "not an arch"),
        ("compile saxpy.cu --emit exe", "ptx, cubin"),
        ("compile saxpy.cu --timeout 0", "seconds"),
        ("compile saxpy.cu other/saxpy.ll --arch 80", "the same file"),
        ("compile saxpy.cu b.cu -o out", "--out-dir"),
        ("compile saxpy.txt", "-x"),
        ("compile scale.cl --arch 80", "--device"),
        ("link saxpy.cu --arch 80", "--output"),
        ("link scale.cl -o out", "cannot be linked"),
    ] {
        let ran = folder.rtc(arguments, 2);
        assert_has(ran.stderr, &[problem]);
    }
    assert_eq!(files_under(folder.root(), "").len(), 2);
}

#[test]
fn a_failed_job_is_status_1_and_spares_the_rest() {
    let folder = Folder::with_samples(&["saxpy.cu", "warning_and_error.cu"]);
    folder.write("warning_and_error.cubin", "the last good one");
    let ran = folder.rtc(
        "compile warning_and_error.cu gone.cu saxpy.cu --arch 80 -j 2",
        1,
    );
    assert_has(
        ran.stderr,
        &[
            "warning[177]",
            "--> warning_and_error.cu:7",
            "cannot read gone.cu",
        ],
    );
    assert!(folder.path("saxpy.cubin").exists());
    assert_eq!(folder.read("warning_and_error.cubin"), "the last good one");
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for option in ["-o", "--depfile"] {
        let ran = folder.rtc(&format!("compile saxpy.cu --arch 80 {option} saxpy.cu"), 1);
        assert_has(ran.stderr, &["one of the inputs"]);
        assert_eq!(folder.read("saxpy.cu"), source("saxpy.cu"));
    }
}

#[test]
fn an_output_that_cannot_be_written_is_status_1() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    fs::create_dir(folder.path("k.cubin")).unwrap();
    let ran = folder.rtc("compile saxpy.cu --arch 80 -o k.cubin", 1);
    assert_has(ran.stderr, &["cannot write k.cubin"]);
}

#[test]
fn a_missing_folder_is_named_before_anything_is_compiled() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", "N + undeclared"));
    let missing = "cannot write gone/k: the folder gone does not exist";
    for (arguments, problem) in [
        ("compile k.cu -o gone/k", missing),
        ("compile k.cu --depfile gone/k", missing),
        ("compile k.cu --save-bundle gone/k", missing),
        ("link k.cu -o gone/k", missing),
        ("sweep k.cu --param N=1 --save-bundle gone/k", missing),
        ("compile k.cu -o k.cu/k", "k.cu is not a folder"),
        (
            "compile k.cu --out-dir k.cu/out",
            "cannot create the folder",
        ),
    ] {
        let ran = folder.rtc(&format!("{arguments} --arch 80"), 1);
        assert_has(&ran.stderr, &[problem]);
        assert_lacks(&ran.stderr, "undeclared");
    }
    let merging = folder.rtc("bundle merge a.rtcb -o gone/k", 1);
    assert_has(merging.stderr, &[missing]);
}

#[test]
fn a_depfile_may_lie_in_the_folder_that_is_made_for_the_outputs() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc(
        "compile saxpy.cu --arch 80 --out-dir a/b --depfile a/k.d",
        0,
    );
    assert_has(folder.read("a/k.d"), &["saxpy.cubin: saxpy.cu"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_to_standard_output_gives_its_cause() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let full_device = File::options().write(true).open("/dev/full").unwrap();
    let mut command = folder.command("compile saxpy.cu --arch 80 -o -");
    let ran = run(command.stdout(full_device), 1);
    assert_has(
        ran.stderr,
        &["cannot write to standard output: No space left"],
    );
}

#[test]
fn a_depfile_that_is_the_output_is_wrong_usage() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    fs::create_dir(folder.path("sub")).unwrap();
    for subcommand in ["compile", "link"] {
        for depfile in ["k.cubin", "./k.cubin", "sub/../k.cubin"] {
            let arguments =
                format!("{subcommand} saxpy.cu --arch 80 -o k.cubin --depfile {depfile}");
            let ran = folder.rtc(&arguments, 2);
            assert_has(
                ran.stderr,
                &[depfile, "the output of saxpy.cu", "the depfile"],
            );
            assert!(!folder.path("k.cubin").exists());
        }
    }
}

#[test]
fn a_depfile_never_replaces_an_output_named_after_its_input() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let ran = folder.rtc("compile saxpy.cu --arch compute_80 --depfile saxpy.ptx", 1);
    assert_has(ran.stderr, &["saxpy.ptx is the output of saxpy.cu"]);
    assert_has(folder.read("saxpy.ptx"), &[".entry saxpy"]);
}

#[test]
#[cfg(unix)]
fn a_depfile_has_the_permissions_of_any_new_file() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80 --depfile k.d", 0);
    let depfile = fs::metadata(folder.path("k.d")).unwrap();
    let ordinary = fs::metadata(folder.write("ordinary", "")).unwrap();
    assert_eq!(depfile.permissions(), ordinary.permissions());
}

#[test]
fn a_depfile_that_cannot_be_written_is_a_json_error() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let arguments = "compile saxpy.cu --arch 80 --depfile gone/k.d --message-format json";
    let ran = folder.rtc(arguments, 1);
    let records = ran.json_lines();
    let error = records.last().unwrap();
    assert_eq!(error["type"], "error");
    assert_eq!(error["kind"], "io");
    assert_eq!(error["input"], Value::Null);
    assert_has(&error["message"], &["cannot write gone/k.d"]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_links_depfile_has_empty_rules_only_for_headers() {
    if !can_link(&uncached()) {
        return;
    }
    let folder = Folder::with_samples(&["caller.cu", "callee.cu"]);
    folder.write("value.h", "#define VALUE 1");
    folder.write("k.cu", storing_source("#include \"value.h\"", "VALUE"));
    folder.rtc("compile callee.cu --arch 80 --rdc", 0);
    let arguments = "link caller.cu ./k.cu callee.cubin --arch 80 -o all.cubin --depfile all.d";
    folder.rtc(arguments, 0);

    let depfile = folder.read("all.d");
    let empty_rules: Vec<_> = depfile.lines().filter(|line| line.ends_with(':')).collect();
    assert_eq!(empty_rules.len(), 1, "{depfile}");
    assert_has(empty_rules[0], &["value.h:"]);
}

#[test]
fn a_compile_past_its_time_limit_is_status_1() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let ran = folder.rtc("compile saxpy.cu --arch 80 --no-cache --timeout 0.0001", 1);
    assert_has(ran.stderr, &["time limit"]);
}

/// The names of a JSON object's fields, with spaces between them.
fn field_names(record: &Value) -> String {
    let fields = record.as_object().unwrap();
    let names: Vec<_> = fields.keys().map(String::as_str).collect();
    names.join(" ")
}

#[test]
fn json_has_the_documented_fields() {
    let folder = Folder::with_samples(&["saxpy.cu", "warning_and_error.cu"]);
    let arguments = "compile saxpy.cu warning_and_error.cu --arch 80 -j 1 --message-format json";
    let mut records = folder.rtc(arguments, 1).json_lines();
    // The second job may finish while the first is being stored.
    records.sort_by_key(|record| record["input"].to_string());
    let [output, warning, error, failure] = records.as_slice() else {
        panic!("expected four records: {records:?}");
    };

    assert_eq!(
        field_names(output),
        "archs cached constants emit input kernels mode not_cached path ptx_path size symbols type"
    );
    let cubin = fs::metadata(folder.path("saxpy.cubin")).unwrap();
    assert_eq!(output["size"], cubin.len());

    let diagnostic_fields = "code column file hint input line message notes rendered severity type";
    assert_eq!(field_names(warning), diagnostic_fields);
    assert_eq!(field_names(error), diagnostic_fields);
    assert_eq!(warning["line"], 2);

    assert_eq!(field_names(failure), "input kind log message type");
    assert_eq!(failure["kind"], "compile");
}

#[test]
fn info_as_json_has_the_documented_fields() {
    let folder = Folder::new();
    let ran = folder.rtc("info --json", 0);
    let info: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        field_names(&info),
        "archs cache carried_headers driver driver_error gpus libraries opencl_devices \
         opencl_error problems remote_cache toolkit version"
    );
    let library = &info["libraries"][0];
    assert_eq!(library["version"], nvrtc().version().unwrap().to_string());
    assert_eq!(library["linkage"], nvrtc().linkage().to_string());
}

#[test]
fn link_takes_sources_and_images() {
    let folder = Folder::with_samples(&["caller.cu", "callee.cu"]);
    folder.rtc("compile callee.cu --arch 80 --rdc", 0);
    if !can_link(&uncached()) {
        return;
    }
    let arguments = "link caller.cu callee.cubin --arch 80 -o both.cubin --depfile both.d --message-format json";
    let records = folder.rtc(arguments, 0).json_lines();
    assert_eq!(records[0]["kernels"][0], "apply");
    let depfile = folder.read("both.d");
    assert!(
        depfile.starts_with("both.cubin: caller.cu callee.cubin\n"),
        "{depfile}"
    );

    let without_callee = folder.rtc("link caller.cu --arch 80 -o alone.cubin", 1);
    assert_has(without_callee.stderr, &["halve(float)"]);
}

#[test]
fn info_is_useful_with_nothing_installed() {
    let folder = Folder::new();
    let without_toolkit = run(folder.command("info").env("CUDA_HOME", folder.root()), 0);
    assert_has(
        without_toolkit.stdout,
        &["toolkit    none", "problem: CUDA_HOME", "pip install"],
    );
    let with_toolkit = folder.rtc("info", 0);
    assert_has(with_toolkit.stdout, &["chosen from", "sm_80"]);
}

#[cfg(unix)]
#[test]
fn a_depfile_is_written_through_a_link_or_a_device() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.write("real.d", "");
    std::os::unix::fs::symlink("real.d", folder.path("link.d")).unwrap();
    folder.rtc("compile saxpy.cu --arch 80 --depfile link.d", 0);
    assert_has(folder.read("real.d"), &["saxpy.cubin: saxpy.cu"]);

    std::os::unix::fs::symlink("/dev/stdout", folder.path("out.d")).unwrap();
    let ran = folder.rtc("compile saxpy.cu --arch 80 --depfile out.d", 0);
    assert_has(ran.stdout, &["saxpy.cubin: saxpy.cu"]);
}

#[test]
fn a_percent_sign_in_an_output_is_escaped_only_for_make() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut command = folder.command("compile saxpy.cu --arch 80 -o 5%.cubin --depfile k.d");
    run(command.env_remove("MAKELEVEL"), 0);
    assert_eq!(folder.read("k.d"), "5%.cubin: saxpy.cu\n");
    run(command.env("MAKELEVEL", "1"), 0);
    assert_eq!(folder.read("k.d"), "5\\%.cubin: saxpy.cu\n");
}

#[cfg(unix)]
#[test]
fn a_depfile_that_is_a_link_destroys_nothing() {
    use std::os::unix::fs::symlink;

    let folder = Folder::with_samples(&["saxpy.cu"]);
    symlink("saxpy.cubin", folder.path("output.d")).unwrap();
    symlink("saxpy.cu", folder.path("input.d")).unwrap();
    for name in ["output.d", "input.d"] {
        let mut command = folder.command(&format!("compile saxpy.cu --arch 80 --depfile {name}"));
        let ran = command.output().unwrap();
        assert_has(String::from_utf8_lossy(&ran.stderr), &["error", name]);
    }
    assert_has(folder.read("saxpy.cubin"), &["ELF"]);
    assert_eq!(folder.read("saxpy.cu"), source("saxpy.cu"));

    symlink("absent.d", folder.path("dangling.d")).unwrap();
    folder.rtc("compile saxpy.cu --arch 80 --depfile dangling.d", 0);
    assert_has(folder.read("absent.d"), &["saxpy.cubin: saxpy.cu"]);

    let log = std::fs::File::options()
        .append(true)
        .open(folder.write("log", "earlier\n"));
    let mut command = folder.command("compile saxpy.cu --arch 80 --depfile /dev/stdout");
    run(command.stdout(log.unwrap()), 0);
    assert_eq!(folder.read("log"), "earlier\nsaxpy.cubin: saxpy.cu\n");
}

#[test]
fn the_ptx_can_be_kept_beside_the_cubin() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let record = output_record(folder.command("compile saxpy.cu --arch sm_80 --keep-ptx"));
    assert_eq!(record["ptx_path"], "saxpy.ptx");
    assert_has(folder.read("saxpy.cubin"), &["ELF"]);
    assert_has(folder.read("saxpy.ptx"), &[".entry saxpy"]);
    let one_name = folder.rtc(
        "compile saxpy.cu --arch sm_80 --keep-ptx --emit cubin -o k.ptx",
        1,
    );
    assert_has(one_name.stderr, &["k.ptx is the output of", "the kept PTX"]);
    folder.rtc("compile saxpy.cu --arch sm_80 --keep-ptx -o -", 2);
}
