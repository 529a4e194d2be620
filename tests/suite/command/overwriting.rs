//! The command writes over no source, header, input or bundle, and over nothing else that it writes.

use std::fs;

use crate::samples::can_link;
use crate::support::*;

const HEADER: &str = "#define VALUE 3\n";

/// `user.cu` includes `k.ptx`, which is also the name of the PTX of `k.cu`.
fn folder_with_header_named_like_an_output() -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", 1));
    folder.write("k.ptx", HEADER);
    folder.write("user.cu", storing_source("#include \"k.ptx\"", "VALUE"));
    folder
}

#[test]
fn another_jobs_header_is_kept_whichever_job_ends_first() {
    for files in ["user.cu k.cu", "k.cu user.cu"] {
        for (options, role) in [
            ("--arch compute_80", "the output of k.cu"),
            ("--arch 80 --keep-ptx", "the kept PTX of k.cu"),
        ] {
            let folder = folder_with_header_named_like_an_output();
            let ran = folder.rtc(&format!("compile {files} {options} -j1"), 1);
            assert_has(ran.stderr, &["k.ptx is a header of user.cu", role]);
            assert_eq!(folder.read("k.ptx"), HEADER);
            assert_has(folder.read("user.ptx"), &[" 3;"]);
        }
    }
}

#[test]
fn a_header_that_a_failed_job_never_reached_is_kept() {
    let folder = folder_with_header_named_like_an_output();
    folder.write("user.cu", "#include \"absent.h\"\n#include \"k.ptx\"\n");
    let ran = folder.rtc("compile k.cu user.cu --arch compute_80 -j1", 1);
    assert_has(ran.stderr, &["k.ptx may be a header of user.cu"]);
    assert_eq!(folder.read("k.ptx"), HEADER);
}

#[test]
fn text_that_no_job_reads_is_replaced() {
    let folder = folder_with_header_named_like_an_output();
    folder.write("user.cu", storing_source("", 2));
    folder.rtc("compile k.cu user.cu --arch compute_80 --depfile k.d", 0);
    assert_has(folder.read("k.ptx"), &[".entry"]);
    assert_has(folder.read("k.d"), &["k.ptx: k.cu"]);
}

#[test]
fn an_earlier_output_is_replaced_although_another_job_fails() {
    let folder = Folder::with_samples(&["warning_and_error.cu"]);
    folder.write("k.cu", storing_source("", 1111));
    folder.rtc("compile k.cu --arch 80 --keep-ptx", 0);
    let old_cubin = fs::read(folder.path("k.cubin")).unwrap();

    folder.write("k.cu", storing_source("", 2222));
    let arguments = "compile warning_and_error.cu k.cu --arch 80 --keep-ptx -j1";
    folder.rtc(arguments, 1);
    assert_has(folder.read("k.ptx"), &["2222"]);
    assert_ne!(fs::read(folder.path("k.cubin")).unwrap(), old_cubin);
}

#[test]
fn another_jobs_source_is_kept() {
    let folder = Folder::new();
    let source = storing_source("", 1);
    folder.write("k.cu", &source);
    folder.write("other.txt", &source);
    fs::hard_link(folder.path("other.txt"), folder.path("k.ptx")).unwrap();
    let ran = folder.rtc("compile -x cuda k.cu other.txt --arch compute_80", 1);
    assert_has(ran.stderr, &["one of the inputs", "the output of k.cu"]);
    assert_eq!(folder.read("k.ptx"), source);
}

#[test]
fn a_source_that_the_command_does_not_name_is_kept() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for name in ["a.cu", "a.cuh", "a.H", "a.ll", "a.cl"] {
        folder.write(name, HEADER);
        for option in ["-o", "--depfile", "--save-bundle"] {
            let ran = folder.rtc(&format!("compile --arch 80 {option} {name} saxpy.cu"), 1);
            assert_has(ran.stderr, &[&format!("{name} is a source")]);
            assert_eq!(folder.read(name), HEADER);
        }
    }
}

#[test]
fn a_source_is_kept_although_its_path_ends_in_a_dot() {
    let folder = Folder::with_samples(&["saxpy.cu", "callee.cu"]);
    for (name, role) in [("saxpy.cu", "one of the inputs"), ("callee.cu", "a source")] {
        let ran = folder.rtc(&format!("compile saxpy.cu --arch 80 -o {name}/."), 1);
        assert_has(ran.stderr, &[role]);
        assert_eq!(folder.read(name), source(name));
    }
}

#[test]
fn an_output_with_a_sources_extension_can_be_made_again() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for options in ["--lto -o k.bc", "--emit ptx -o k.h"] {
        let arguments = format!("compile saxpy.cu --arch 80 {options}");
        folder.rtc(&arguments, 0);
        assert_eq!(output_record(folder.command(&arguments))["cached"], true);
    }
}

#[test]
fn a_bundle_is_kept_whether_or_not_the_command_names_it() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let save = "compile saxpy.cu --arch 80 -o first --save-bundle saxpy.cubin";
    folder.rtc(save, 0);
    let bundle = fs::read(folder.path("saxpy.cubin")).unwrap();
    for options in ["--bundle ./saxpy.cubin", "", "-o out --depfile saxpy.cubin"] {
        let ran = folder.rtc(&format!("compile saxpy.cu --arch 80 {options}"), 1);
        assert_has(ran.stderr, &["saxpy.cubin is a bundle"]);
        assert_eq!(fs::read(folder.path("saxpy.cubin")).unwrap(), bundle);
    }
}

#[test]
fn an_output_does_not_take_the_place_of_a_bundle_that_is_yet_to_be_saved() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let arguments = "compile saxpy.cu --arch 80 --out-dir new/.. --save-bundle saxpy.cubin";
    let ran = folder.rtc(arguments, 1);
    assert_has(ran.stderr, &["is a bundle", "the output of saxpy.cu"]);
    folder.rtc("bundle list saxpy.cubin", 0);
}

#[test]
fn a_saved_bundle_does_not_replace_an_empty_header() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("k.cu", storing_source("#include \"empty\"", 1));
    let ran = folder.rtc("compile k.cu --arch 80 --save-bundle empty", 1);
    assert_has(ran.stderr, &["empty is a header of k.cu", "a bundle"]);
    assert_eq!(folder.read("empty"), "");
}

#[test]
fn the_depfile_does_not_replace_the_kept_ptx() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let arguments = "compile saxpy.cu --arch 80 --keep-ptx --depfile saxpy.ptx";
    let ran = folder.rtc(arguments, 1);
    assert_has(ran.stderr, &["the kept PTX of saxpy.cu", "the depfile"]);
    assert_has(folder.read("saxpy.ptx"), &[".entry saxpy"]);
}

#[test]
fn a_links_input_is_kept() {
    if !can_link(&uncached()) {
        return;
    }
    let folder = Folder::with_samples(&["caller.cu", "callee.cu"]);
    folder.rtc("compile callee.cu --arch 80 --rdc", 0);
    let input = fs::read(folder.path("callee.cubin")).unwrap();
    let ran = folder.rtc("link caller.cu callee.cubin --arch 80 -o ./callee.cubin", 1);
    assert_has(ran.stderr, &["one of the inputs", "the output of"]);
    assert_eq!(fs::read(folder.path("callee.cubin")).unwrap(), input);
}

#[test]
fn a_sweeps_image_replaces_no_header_of_another_variant() {
    let folder = Folder::new();
    let sweep = "sweep k.cu --arch 80 -j1 --message-format json --param N=1";
    folder.write("k.cu", storing_source("", "N"));
    let records = folder.rtc(sweep, 0).json_lines();
    let image = records[0]["path"].as_str().unwrap();

    folder.write(image, HEADER);
    let include = format!("#if N == 2\n#include \"{image}\"\n#endif");
    folder.write("k.cu", storing_source(&include, "N"));
    let ran = folder.rtc(&format!("{sweep},2"), 1);
    assert_has(ran.stdout, &["is a header of k.cu"]);
    assert_eq!(folder.read(image), HEADER);
}

#[cfg(unix)]
#[test]
fn two_outputs_do_not_meet_through_a_link() {
    let folder = Folder::new();
    folder.write("a.cu", storing_source("", 1111));
    folder.write("b.cu", storing_source("", 2222));
    std::os::unix::fs::symlink("a.ptx", folder.path("b.ptx")).unwrap();
    let ran = folder.rtc("compile a.cu b.cu --arch compute_80", 1);
    assert_has(ran.stderr, &["the output of a.cu", "the output of b.cu"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_file_behind_standard_input_is_kept() {
    let folder = Folder::new();
    let source = storing_source("", 1);
    let stdin = fs::File::open(folder.write("k.txt", &source)).unwrap();
    let mut command = folder.command("compile - --arch 80 -o k.txt");
    assert_has(run(command.stdin(stdin), 1).stderr, &["one of the inputs"]);
    assert_eq!(folder.read("k.txt"), source);
}
