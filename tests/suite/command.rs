//! The `rtc` command.

use std::fs::{self, File};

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
    assert_has(folder.read("new/out/v1.2.ptx"), &[".entry sine"]);
    assert!(!folder.read("new/out/v1.2.ptx").contains('\0'));
    assert!(ran.stdout.is_empty() && !ran.stderr.contains('\x1b'));
    let ran = folder.rtc(
        "compile templates.cu --arch 8.0 --instantiate geo::scale<float,3>",
        0,
    );
    assert_has(
        ran.stderr,
        &["templates.cubin", "_ZN3geo5scaleIfLi3EEEvPT_"],
    );
    assert_eq!(
        folder
            .rtc("compile saxpy.cu --arch 80 -o k.ptx -q", 0)
            .stderr,
        ""
    );
    assert_has(folder.read("k.ptx"), &[".entry saxpy"]);
}

#[test]
fn a_dash_is_a_standard_stream() {
    let folder = Folder::new();
    folder.write("here.h", "#define HERE 30");
    let piped =
        File::open(folder.write("in", storing_source("#include \"here.h\"", "HERE + A + B")))
            .unwrap();
    assert_has(
        run(
            folder
                .command("compile - --arch compute_80 -DA -D B=11 -- -w")
                .stdin(piped),
            0,
        )
        .stdout,
        &[" 42;"],
    );
    let piped = File::open(folder.write("in", sine())).unwrap();
    let ran = run(
        folder
            .command("compile - -x nvvm --arch compute_80 -o - --message-format json")
            .stdin(piped),
        0,
    );
    assert!(ran.stdout.contains(".entry sine") && ran.stderr.starts_with('{'));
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
        assert_has(folder.rtc(arguments, 2).stderr, &[problem]);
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
    assert!(
        folder.path("saxpy.cubin").exists()
            && folder.read("warning_and_error.cubin") == "the last good one"
    );
    assert_has(
        folder
            .rtc("compile saxpy.cu --arch 80 -o saxpy.cu", 1)
            .stderr,
        &["one of the inputs"],
    );
    assert_has(
        folder
            .rtc("compile saxpy.cu --arch 80 --depfile saxpy.cu", 1)
            .stderr,
        &["one of the inputs"],
    );
    assert_eq!(folder.read("saxpy.cu"), source("saxpy.cu"));
    assert_has(
        folder
            .rtc("compile saxpy.cu --arch 80 -o gone/k.cubin", 1)
            .stderr,
        &["cannot write gone/k.cubin"],
    );
    assert_has(
        folder
            .rtc("compile saxpy.cu --arch 80 --no-cache --timeout 0.0001", 1)
            .stderr,
        &["time limit"],
    );
}

#[test]
fn json_has_the_documented_fields() {
    let folder = Folder::with_samples(&["saxpy.cu", "warning_and_error.cu"]);
    let mut records = folder
        .rtc(
            "compile saxpy.cu warning_and_error.cu --arch 80 -j 1 --message-format json",
            1,
        )
        .json_lines();
    records.push(serde_json::from_str(&folder.rtc("info --json", 0).stdout).unwrap());
    let fields: Vec<_> = records
        .iter()
        .map(|record| {
            record
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    let diagnostic = "code column file hint input line message notes rendered severity type";
    let info = "archs driver driver_error gpus libraries opencl_devices opencl_error problems toolkit version";
    assert_eq!(
        fields,
        [
            "archs cached emit input kernels path size symbols type",
            diagnostic,
            diagnostic,
            "input kind log message type",
            info
        ]
    );
    assert!(
        records[0]["size"] == fs::metadata(folder.path("saxpy.cubin")).unwrap().len()
            && records[1]["line"] == 2
            && records[3]["kind"] == "compile"
    );
    assert_eq!(
        records[4]["libraries"][0]["version"],
        nvrtc().version().unwrap().to_string()
    );
    assert_eq!(
        records[4]["libraries"][0]["linkage"],
        nvrtc().linkage().to_string()
    );
}

#[test]
fn link_takes_sources_and_images() {
    let folder = Folder::with_samples(&["caller.cu", "callee.cu"]);
    folder.rtc("compile callee.cu --arch 80 --rdc", 0);
    if crate::samples::can_link(&uncached()) {
        let records = folder.rtc("link caller.cu callee.cubin --arch 80 -o both.cubin --depfile both.d --message-format json", 0).json_lines();
        assert!(
            records[0]["kernels"][0] == "apply"
                && folder
                    .read("both.d")
                    .starts_with("both.cubin: caller.cu callee.cubin\n")
        );
        assert_has(
            folder
                .rtc("link caller.cu --arch 80 -o alone.cubin", 1)
                .stderr,
            &["halve(float)"],
        );
    }
}

#[test]
fn info_is_useful_with_nothing_installed() {
    let folder = Folder::new();
    assert_has(
        run(folder.command("info").env("CUDA_HOME", folder.root()), 0).stdout,
        &["toolkit    none", "problem: CUDA_HOME", "pip install"],
    );
    assert_has(folder.rtc("info", 0).stdout, &["chosen from", "sm_80"]);
}
