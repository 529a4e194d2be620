//! Bad input gets an error that names it and the cause, and the next request works.

use std::fs;
#[cfg(target_os = "linux")]
use std::process::Command;

use rtc_compiler::{Compiler, Cuda, Emit, ErrorKind, Link, Nvvm, Output, Request, limits};

use crate::samples::{can_link, can_make_fatbins};
use crate::support::*;

/// Checks that the request fails with a message that has `parts`, and that the next one works.
#[track_caller]
fn refused(compiler: &Compiler, request: impl Into<Request>, parts: &[&str]) -> ErrorKind {
    let error = fails_with(compiler.compile(request), parts);
    // The message for a dead worker names the input too, but not the cause.
    assert_ne!(error.kind(), ErrorKind::Crash, "{error}");
    assert_eq!(value_of(compiler, storing("", 1)), 1);
    error.kind()
}

/// A link of `caller.cu` with an image named `bad input`.
fn link_with(image: &[u8]) -> Link {
    Link::new()
        .source(sample("caller.cu"))
        .image("bad input", image)
        .arch(ARCH)
}

fn relocatable_callee(compiler: &Compiler, arch: &str, emit: Emit) -> Output {
    let request = Cuda::file(input("callee.cu"))
        .arch(arch)
        .relocatable(true)
        .emit(emit);
    compiler.compile(request).unwrap()
}

#[test]
fn cut_empty_and_mismatched_images() {
    let compiler = uncached();
    refused(&compiler, link_with(b""), &["`bad input` is empty"]);
    refused(
        &compiler,
        link_with(b"Dear diary"),
        &["`bad input` is not PTX, a cubin"],
    );
    let with_nul = link_with(b".version 7.0\n\0.target sm_80");
    refused(&compiler, with_nul, &["`bad input`", "NUL"]);
    refused(&compiler, Link::new().arch(ARCH), &["no input"]);
    if !can_link(&compiler) || !can_make_fatbins(&compiler) {
        return;
    }

    for emit in [Emit::Cubin, Emit::Fatbin, Emit::Ptx, Emit::LtoIr] {
        let callee = relocatable_callee(&compiler, ARCH, emit);
        let whole = callee.file_contents();
        for length in [whole.len() - 9, whole.len() * 3 / 4, 30, 5] {
            refused(&compiler, link_with(&whole[..length]), &["bad input"]);
        }
        let other_arch = relocatable_callee(&compiler, "sm_90", emit);
        refused(&compiler, link_with(other_arch.image()), &["bad input"]);
    }

    for request in [sample("saxpy.cu").emit(Emit::Fatbin), sample("saxpy.cu")] {
        let not_relocatable = compiler.compile(request).unwrap();
        let link = link_with(not_relocatable.image()).source(sample("callee.cu"));
        refused(&compiler, link, &["bad input", "relocatable"]);
    }

    let callee = relocatable_callee(&compiler, ARCH, Emit::Ptx);
    let too_new = callee.ptx().unwrap().replace(".version ", ".version 9");
    refused(
        &compiler,
        link_with(too_new.as_bytes()),
        &["bad input", "newer"],
    );
}

#[test]
fn the_contents_tell_an_images_kind_and_ptx_may_be_saved_any_way() {
    let compiler = uncached();
    if !can_link(&compiler) {
        return;
    }
    let callee = relocatable_callee(&compiler, ARCH, Emit::Ptx);
    let ptx = callee.ptx().unwrap();
    let windows_text = format!("\u{feff}// é\n{ptx}").replace('\n', "\r\n");
    let utf16: Vec<_> = windows_text
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let folder = Folder::new();
    let file = folder.write("mislabelled.cubin", utf16);

    let link = Link::new()
        .source(sample("caller.cu"))
        .file(file)
        .arch(ARCH);
    let output = compiler.compile(link).unwrap();
    assert_eq!(output.kernels(), ["apply"]);
}

#[test]
fn ir_that_is_cut_empty_or_for_another_machine() {
    let compiler = uncached();
    let ir = |bytes: &[u8]| Nvvm::new("bad.ll", bytes).arch(PTX_ARCH);
    let text = sine();
    refused(&compiler, ir(b"\n"), &["bad.ll is empty"]);
    refused(&compiler, ir(&text.as_bytes()[..300]), &["bad.ll:"]);

    let for_x86 = text.replace("nvptx64-nvidia-cuda", "x86_64-linux-gnu");
    refused(
        &compiler,
        ir(for_x86.as_bytes()),
        &["bad.ll", "x86_64-linux-gnu", "nvptx64"],
    );

    let cubin = compiler.compile(sample("saxpy.cu")).unwrap();
    refused(&compiler, ir(cubin.image()), &["bad.ll is a cubin"]);

    let bitcode = fs::read(toolkit().libdevice().unwrap()).unwrap();
    let half = &bitcode[..bitcode.len() / 2];
    refused(&compiler, ir(half), &["bad.ll", "cut short"]);

    let with_bitcode = ir(text.as_bytes())
        .libdevice(false)
        .module("whole.bc", &bitcode);
    let output = compiler.compile(with_bitcode).unwrap();
    assert_eq!(output.kernels(), ["sine"]);

    let other_triple = with_triple_changed(&bitcode);
    refused(&compiler, ir(&other_triple), &["bad.ll", "\"ovptx64"]);
}

/// Flips the lowest bit of the `n` in the triple's `nvptx`.
fn with_triple_changed(bitcode: &[u8]) -> Vec<u8> {
    let wanted = bits_of_text(b"nvptx");
    let mut bits = Vec::new();
    for &byte in bitcode {
        push_bits(&mut bits, byte, 8);
    }
    let position = bits
        .windows(wanted.len())
        .position(|window| window == wanted)
        .expect("the bitcode has a triple");
    let mut changed = bitcode.to_vec();
    changed[position / 8] ^= 1 << (position % 8);
    changed
}

/// Bitcode stores a letter as two chunks of six bits. Each chunk has five bits of the letter, and a
/// sixth that says whether another chunk follows.
fn bits_of_text(text: &[u8]) -> Vec<u8> {
    const ANOTHER_CHUNK_FOLLOWS: u8 = 0b10_0000;
    let mut bits = Vec::new();
    for letter in text {
        push_bits(&mut bits, (letter & 0b1_1111) | ANOTHER_CHUNK_FOLLOWS, 6);
        push_bits(&mut bits, letter >> 5, 6);
    }
    bits
}

/// Appends the lowest `count` bits of `value`, lowest first.
fn push_bits(bits: &mut Vec<u8>, value: u8, count: u8) {
    for index in 0..count {
        bits.push((value >> index) & 1);
    }
}

#[test]
fn source_and_options_that_make_no_sense() {
    let compiler = uncached();
    let nul_in_source = Cuda::new("bad.cu", "int x;\nint\0y;").arch(ARCH);
    refused(&compiler, nul_in_source, &["bad.cu", "NUL byte on line 2"]);

    let blank = Cuda::new("bad.cu", " \n").arch(ARCH);
    refused(&compiler, blank, &["bad.cu is empty"]);

    let nul_in_header = storing("#include <h.h>", 1).header("h.h", "int a;\nint\0b;");
    refused(&compiler, nul_in_header, &["h.h has a NUL"]);

    let unknown_option = storing("", 1).option("--nonsense");
    refused(&compiler, unknown_option, &["k.cu", "--nonsense"]);

    let missing_value = storing("", 1).option("-I");
    refused(&compiler, missing_value, &["-I needs a value"]);

    let template = "template <int N> struct S { enum { n = S<N + 1>::n }; };";
    let endless_template = storing(template, "S<0>::n");
    refused(&compiler, endless_template, &["k.cu:1", "recursion"]);

    let endless_include = storing("#include <h.h>", 1).header("h.h", "#include <h.h>");
    refused(&compiler, endless_include, &["h.h", "includes itself"]);

    let declaration = "extern \"C\" __device__ int cuda_helper();";
    let undefined_function = storing(declaration, "cuda_helper()");
    refused(&compiler, undefined_function, &["cuda_helper"]);
}

#[test]
fn a_bad_header_that_no_condition_leads_to_does_no_harm() {
    let request = storing("#ifdef NEVER\n#include <h.h>\n#endif", 2).header("h.h", "int\0b;");
    assert_eq!(value_of(&uncached(), request), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn folders_devices_and_unreadable_files() {
    use std::os::unix::fs::PermissionsExt;
    let compiler = uncached();
    let folder = Folder::new();
    let secret = folder.write("secret.cu", "int x;");
    fs::set_permissions(&secret, fs::Permissions::from_mode(0o000)).unwrap();
    run(Command::new("mkfifo").arg(folder.path("pipe.cu")), 0);
    obey_permissions();
    let cases = [
        (folder.root().to_owned(), "a folder"),
        (folder.path("gone.cu"), "No such file"),
        (secret, "Permission denied"),
        (folder.path("pipe.cu"), "not a regular file"),
        ("/dev/zero".into(), "not a regular file"),
    ];
    for (path, cause) in cases {
        let name = path.to_str().unwrap();
        let kind = refused(&compiler, Cuda::file(&path).arch(ARCH), &[name, cause]);
        assert_eq!(kind, ErrorKind::Io);
        refused(&compiler, Nvvm::file(&path).arch(ARCH), &[name, cause]);
        let link = Link::new().file(&path).arch(ARCH);
        refused(&compiler, link, &[name, cause]);
        let includes_it = storing(&format!("#include \"{name}\""), 1);
        // A worker of root's would get back the right to read any file.
        refused(&in_process(), includes_it, &[name]);
    }
}

/// A request that stores 5, which it gets from the last of `depth` nested headers.
fn with_nested_headers(depth: usize) -> Cuda {
    let mut request = storing("#include \"1.h\"", "N");
    for level in 1..depth {
        let next = level + 1;
        request = request.header(format!("{level}.h"), format!("#include \"{next}.h\""));
    }
    request.header(format!("{depth}.h"), "#define N 5")
}

/// A request that stores 6, and includes `count` empty headers.
fn with_many_headers(count: usize) -> Cuda {
    let mut includes = String::new();
    for index in 0..count {
        includes += &format!("#include <{index}.h>\n");
    }
    let mut request = storing(&includes, 6);
    for index in 0..count {
        request = request.header(format!("{index}.h"), "");
    }
    request
}

#[test]
fn counts_are_served_up_to_their_limits_and_refused_past_them() {
    let compiler = uncached();
    let deepest = with_nested_headers(limits::INCLUDE_DEPTH);
    assert_eq!(value_of(&compiler, deepest), 5);
    let too_deep = with_nested_headers(limits::INCLUDE_DEPTH + 1);
    let kind = refused(&compiler, too_deep, &["201.h", "200 nested includes"]);
    assert_eq!(kind, ErrorKind::Limit);

    let most = with_many_headers(limits::HEADERS);
    assert_eq!(value_of(&compiler, most), 6);
    let too_many = with_many_headers(limits::HEADERS + 1);
    let kind = refused(&compiler, too_many, &["10000 headers"]);
    assert_eq!(kind, ErrorKind::Limit);
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_file_is_refused_under_a_cap_on_memory_and_time() {
    let folder = Folder::new();
    folder.write("includes.cu", "#include \"huge.cu\"");
    for name in ["huge.cu", "huge.ll", "huge.ptx"] {
        let file = fs::File::create(folder.path(name)).unwrap();
        file.set_len(64 << 30).unwrap();
    }
    for arguments in [
        "compile huge.cu",
        "compile includes.cu",
        "compile huge.ll",
        "link huge.ptx -o out",
    ] {
        let script =
            format!("ulimit -d 200000; ulimit -t 5; exec \"$0\" {arguments} --arch 80 --no-cache");
        let mut capped = Command::new("sh");
        capped.args(["-c", &script]).arg(rtc_program());
        capped.current_dir(folder.root());
        let ran = run(&mut capped, 1);
        assert_has(ran.stderr, &["huge.", "past the limit"]);
    }
}

#[test]
fn a_source_of_tens_of_megabytes_compiles() {
    let table = "// generated: 0x1f, 0x2e, 0x3d, 0x4c, 0x5b, 0x6a, 0x79, 0x88\n".repeat(500_000);
    let request = storing(&table, "__LINE__");
    assert_eq!(value_of(&uncached(), request), 500_002);
}
