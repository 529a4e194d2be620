//! Command lines that were written for nvcc.

use crate::support::*;

#[test]
fn nvccs_flag_before_the_dashes_is_named_whole_and_shown_in_its_place() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for (arguments, flag) in [
        ("compile saxpy.cu -O3", "-O3"),
        ("compile -arch=sm_80 saxpy.cu", "-arch=sm_80"),
        ("compile saxpy.cu -Xcompiler -fPIC", "-Xcompiler"),
        ("compile saxpy.cu --ptx -- -O3", "--ptx"),
        ("link saxpy.cu -o k.cubin -lineinfo", "-lineinfo"),
        ("sweep saxpy.cu --param A=1 -std=c++17", "-std=c++17"),
        // These start as the command's own `-o` and `-j` do.
        ("compile saxpy.cu --arch 80 -optix-ir", "-optix-ir"),
        (
            "compile saxpy.cu --arch 80 -opt-info=inline",
            "-opt-info=inline",
        ),
        ("compile saxpy.cu --arch 80 -odir out", "-odir"),
        ("compile saxpy.cu --arch 80 -jtd=50", "-jtd=50"),
    ] {
        let ran = folder.rtc(arguments, 2);
        let named = format!("unexpected argument '{flag}'");
        assert_has(&ran.stderr, &[&named, "nvcc's", &format!(" -- {flag}")]);
        assert_lacks(&ran.stderr, "as a value");
    }
    assert_eq!(files_under(folder.root(), "").len(), 1);

    let misspelt = folder.rtc("compile saxpy.cu --fast_math", 2);
    assert_has(misspelt.stderr, &["'--fast-math'"]);
    assert_lacks(folder.rtc("inspect -O3 k.cubin", 2).stderr, "nvcc");
}

#[test]
fn the_short_options_that_nvcc_has_too_work_before_the_dashes() {
    let folder = Folder::new();
    folder.write("k.cpp", storing_source("", "VALUE"));
    folder.rtc("compile -x cu k.cpp --arch 80 -DVALUE=42 -I. -oout.ptx", 0);
    assert_has(folder.read("out.ptx"), &[" 42;"]);
}

#[test]
fn an_output_named_as_host_code_is_refused_unless_its_kind_is_given() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for arguments in [
        "compile saxpy.cu --arch 80 -o a.o",
        "compile saxpy.cu --arch 80 -o a.OBJ -- -c",
        "link saxpy.cu --arch 80 -o liba.so",
    ] {
        let ran = folder.rtc(arguments, 2);
        assert_has(ran.stderr, &["host's linker", "nvcc", "--emit"]);
    }
    assert_eq!(files_under(folder.root(), "").len(), 1);

    folder.rtc("compile saxpy.cu --arch 80 -o a.o --emit cubin", 0);
    assert_has(folder.read("a.o"), &["ELF"]);
    folder.rtc("compile saxpy.cu --arch 80 -o b.o -- --ptx", 0);
    assert_has(folder.read("b.o"), &[".entry saxpy"]);
}
