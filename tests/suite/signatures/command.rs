//! `rtc bindings`, and `rtc compile`'s options for signatures.

use crate::support::*;

const GENERATE: &str = "bindings typed.cu --arch sm_80 --cudarc --evaluate sizeof(Params)";

/// If this fails after a change that was meant, run that command in `tests/inputs` to write the file again.
#[test]
fn the_bindings_that_the_suite_uses_are_current() {
    let folder = Folder::with_samples(&["typed.cu"]);
    let expected = include_str!("generated.rs");
    assert!(folder.rtc(GENERATE, 0).stdout == expected);

    let ran = folder.rtc(
        &format!("{GENERATE} -o typed.rs --depfile typed.d --message-format json"),
        0,
    );
    let record = &ran.json_lines()[0];
    assert_eq!(
        (&record["type"], &record["cached"]),
        (&"bindings".into(), &true.into())
    );
    assert!(folder.read("typed.rs") == expected);
    assert_has(folder.read("typed.d"), &["typed.rs: typed.cu"]);
}

#[test]
fn only_its_own_file_is_replaced() {
    let folder = Folder::with_samples(&["saxpy.cu", "sine.ll"]);
    folder.write("main.rs", "fn main() {}");
    let ran = folder.rtc("bindings saxpy.cu --arch sm_80 -o main.rs", 1);
    assert_has(
        ran.stderr,
        &["main.rs has code that `rtc bindings` did not write"],
    );
    assert_eq!(folder.read("main.rs"), "fn main() {}");
    folder.rtc("bindings saxpy.cu --arch sm_80 -o saxpy.cu", 1);
    assert_has(folder.rtc("bindings sine.ll", 2).stderr, &["not CUDA C++"]);

    folder.rtc("bindings saxpy.cu --arch sm_80 -o saxpy.rs", 0);
    folder.rtc(
        "bindings saxpy.cu --arch sm_80 -o saxpy.rs --evaluate 7*6",
        0,
    );
    assert_has(folder.read("saxpy.rs"), &["i32 = 42;"]);
}

#[test]
fn compile_prints_constants_and_records_signatures() {
    let folder = Folder::with_samples(&["typed.cu"]);
    let ran = folder.rtc("compile typed.cu --arch sm_80 --evaluate sizeof(Packed)", 0);
    assert_has(ran.stderr, &["sizeof(Packed) = 9"]);
    let record = output_record(folder.command("compile typed.cu --arch sm_80 --evaluate -1"));
    assert_eq!(record["constants"]["-1"], "-1");

    folder.rtc(
        "compile typed.cu --arch sm_80 --signatures --save-bundle app.rtcb",
        0,
    );
    let mut command =
        folder.command_without_toolkit("bindings typed.cu --arch sm_80 --bundle app.rtcb");
    assert_has(run(&mut command, 0).stdout, &["pub struct MixedArgs"]);
}

#[test]
fn the_tutorial_is_the_example() {
    let read = |path: &str| std::fs::read_to_string(repository(path)).unwrap();
    let tutorial = read("docs/tutorial.md");
    for file in ["kernels/affine.cu", "build.rs", "src/main.rs"] {
        assert!(
            tutorial.contains(&read(&format!("examples/embed-kernels/{file}"))),
            "{file}"
        );
    }
}
