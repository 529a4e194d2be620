//! Bad input gets an error that names it and the cause, and the next request works.

use std::fs;

use rtc_compiler::{Compiler, Cuda, Emit, ErrorKind, Link, Nvvm, Request, limits};

use crate::samples::can_link;
use crate::support::*;

#[track_caller]
fn refused(compiler: &Compiler, request: impl Into<Request>, parts: &[&str]) -> ErrorKind {
    let error = fails_with(compiler.compile(request), parts);
    // The message for a dead worker names the input too, but not the cause.
    assert_ne!(error.kind(), ErrorKind::Crash, "{error}");
    assert_eq!(stored(&compiler.compile(storing("", 1)).unwrap()), 1);
    error.kind()
}

#[test]
fn cut_empty_and_mismatched_images() {
    let compiler = uncached();
    let link = |bytes: &[u8]| {
        Link::new()
            .source(sample("caller.cu"))
            .image("bad input", bytes)
            .arch(ARCH)
    };
    refused(&compiler, link(b""), &["`bad input` is empty"]);
    refused(
        &compiler,
        link(b"Dear diary"),
        &["`bad input` is not PTX, a cubin"],
    );
    refused(
        &compiler,
        link(b".version 7.0\n\0.target sm_80"),
        &["`bad input`", "NUL"],
    );
    refused(&compiler, Link::new().arch(ARCH), &["no input"]);
    if !can_link(&compiler) || !since(12, 4) {
        return;
    }
    for emit in [Emit::Cubin, Emit::Fatbin, Emit::Ptx, Emit::LtoIr] {
        let callee = |arch| {
            compiler
                .compile(
                    Cuda::file(input("callee.cu"))
                        .arch(arch)
                        .relocatable(true)
                        .emit(emit),
                )
                .unwrap()
        };
        let whole = callee(ARCH).file_contents().to_vec();
        for length in [whole.len() - 9, whole.len() * 3 / 4, 30, 5] {
            refused(&compiler, link(&whole[..length]), &["bad input"]);
        }
        refused(&compiler, link(callee("sm_90").image()), &["bad input"]);
    }
    let in_a_fatbin = compiler
        .compile(sample("saxpy.cu").emit(Emit::Fatbin))
        .unwrap();
    refused(
        &compiler,
        link(in_a_fatbin.image()).source(sample("callee.cu")),
        &["bad input", "relocatable"],
    );
    let not_relocatable = compiler.compile(sample("saxpy.cu")).unwrap();
    refused(
        &compiler,
        link(not_relocatable.image()).source(sample("callee.cu")),
        &["bad input", "relocatable"],
    );
    let too_new = compiler
        .compile(sample("callee.cu").relocatable(true).emit(Emit::Ptx))
        .unwrap()
        .ptx()
        .unwrap()
        .replace(".version ", ".version 9");
    refused(&compiler, link(too_new.as_bytes()), &["bad input", "newer"]);
}

#[test]
fn the_contents_tell_an_images_kind_and_ptx_may_be_saved_any_way() {
    let (compiler, folder) = (uncached(), Folder::new());
    if !can_link(&compiler) {
        return;
    }
    let ptx = compiler
        .compile(sample("callee.cu").relocatable(true).emit(Emit::Ptx))
        .unwrap()
        .ptx()
        .unwrap()
        .to_owned();
    let saved: Vec<_> = format!("\u{feff}// é\n{ptx}")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let link = Link::new()
        .source(sample("caller.cu"))
        .file(folder.write("mislabelled.cubin", saved))
        .arch(ARCH);
    assert_eq!(compiler.compile(link).unwrap().kernels(), ["apply"]);
}

#[test]
fn ir_that_is_cut_empty_or_for_another_machine() {
    let compiler = uncached();
    let ir = |bytes: &[u8]| Nvvm::new("bad.ll", bytes).arch(PTX_ARCH);
    refused(&compiler, ir(b"\n"), &["bad.ll is empty"]);
    refused(&compiler, ir(&sine().as_bytes()[..300]), &["bad.ll:"]);
    refused(
        &compiler,
        ir(sine()
            .replace("nvptx64-nvidia-cuda", "x86_64-linux-gnu")
            .as_bytes()),
        &["bad.ll", "x86_64-linux-gnu", "nvptx64"],
    );
    refused(
        &compiler,
        ir(compiler.compile(sample("saxpy.cu")).unwrap().image()),
        &["bad.ll is a cubin"],
    );
    let bitcode = fs::read(toolkit().libdevice().unwrap()).unwrap();
    refused(
        &compiler,
        ir(&bitcode[..bitcode.len() / 2]),
        &["bad.ll", "cut short"],
    );
    let with_bitcode = ir(sine().as_bytes())
        .libdevice(false)
        .module("whole.bc", &bitcode);
    assert_eq!(compiler.compile(with_bitcode).unwrap().kernels(), ["sine"]);
    refused(
        &compiler,
        ir(&with_triple_changed(&bitcode)),
        &["bad.ll", "\"ovptx64"],
    );
}

/// Flips the lowest bit of the triple's `n`, which is stored as two chunks of six bits.
fn with_triple_changed(bitcode: &[u8]) -> Vec<u8> {
    let bit = |at: usize| bitcode[at / 8] >> (at % 8) & 1;
    let is_letter = |at: usize, letter: u8| {
        (0..12).all(|index| {
            u16::from(bit(at + index))
                == (u16::from(letter) & 31 | 32 | u16::from(letter >> 5) << 6) >> index & 1
        })
    };
    let at = (0..bitcode.len() * 8 - 60)
        .find(|&at| {
            (0..)
                .zip(b"nvptx")
                .all(|(index, &letter)| is_letter(at + 12 * index, letter))
        })
        .unwrap();
    let mut changed = bitcode.to_vec();
    changed[at / 8] ^= 1 << (at % 8);
    changed
}

#[test]
fn source_and_options_that_make_no_sense() {
    let compiler = uncached();
    refused(
        &compiler,
        Cuda::new("bad.cu", "int x;\nint\0y;").arch(ARCH),
        &["bad.cu", "NUL byte on line 2"],
    );
    refused(
        &compiler,
        Cuda::new("bad.cu", " \n").arch(ARCH),
        &["bad.cu is empty"],
    );
    refused(
        &compiler,
        storing("#include <h.h>", 1).header("h.h", "int a;\nint\0b;"),
        &["h.h has a NUL"],
    );
    refused(
        &compiler,
        storing("", 1).option("--nonsense"),
        &["k.cu", "--nonsense"],
    );
    refused(
        &compiler,
        storing("", 1).option("-I"),
        &["-I needs a value"],
    );
    refused(
        &compiler,
        storing(
            "template <int N> struct S { enum { n = S<N + 1>::n }; };",
            "S<0>::n",
        ),
        &["k.cu:1", "recursion"],
    );
    refused(
        &compiler,
        storing("#include <h.h>", 1).header("h.h", "#include <h.h>"),
        &["h.h", "includes itself"],
    );
    refused(
        &compiler,
        storing(
            "extern \"C\" __device__ int cuda_helper();",
            "cuda_helper()",
        ),
        &["cuda_helper"],
    );
    // A bad header that no condition leads to does no harm.
    assert_eq!(
        stored(
            &compiler
                .compile(
                    storing("#ifdef NEVER\n#include <h.h>\n#endif", 2).header("h.h", "int\0b;")
                )
                .unwrap()
        ),
        2
    );
}

#[cfg(target_os = "linux")]
#[test]
fn folders_devices_and_unreadable_files() {
    use std::os::unix::fs::PermissionsExt;
    let (compiler, folder) = (uncached(), Folder::new());
    let secret = folder.write("secret.cu", "int x;");
    fs::set_permissions(&secret, fs::Permissions::from_mode(0o000)).unwrap();
    run(
        std::process::Command::new("mkfifo").arg(folder.path("pipe.cu")),
        0,
    );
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
        assert_eq!(
            refused(&compiler, Cuda::file(&path).arch(ARCH), &[name, cause]),
            ErrorKind::Io
        );
        refused(&compiler, Nvvm::file(&path).arch(ARCH), &[name, cause]);
        refused(
            &compiler,
            Link::new().file(&path).arch(ARCH),
            &[name, cause],
        );
        refused(
            &compiler,
            storing(&format!("#include \"{name}\""), 1),
            &[name],
        );
    }
}

#[test]
fn counts_are_served_up_to_their_limits_and_refused_past_them() {
    let compiler = uncached();
    let chain = |depth: usize| {
        let link = |request: Cuda, level| {
            request.header(
                format!("{level}.h"),
                if level < depth {
                    format!("#include \"{}.h\"", level + 1)
                } else {
                    "#define N 5".into()
                },
            )
        };
        (1..=depth).fold(storing("#include \"1.h\"", "N"), link)
    };
    assert_eq!(
        stored(&compiler.compile(chain(limits::INCLUDE_DEPTH)).unwrap()),
        5
    );
    assert_eq!(
        refused(
            &compiler,
            chain(limits::INCLUDE_DEPTH + 1),
            &["201.h", "200 nested includes"]
        ),
        ErrorKind::Limit
    );

    let many = |count: usize| {
        let includes: String = (0..count)
            .map(|index| format!("#include <{index}.h>\n"))
            .collect();
        (0..count).fold(storing(&includes, 6), |request, index| {
            request.header(format!("{index}.h"), "")
        })
    };
    assert_eq!(stored(&compiler.compile(many(limits::HEADERS)).unwrap()), 6);
    assert_eq!(
        refused(&compiler, many(limits::HEADERS + 1), &["10000 headers"]),
        ErrorKind::Limit
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_file_is_refused_under_a_cap_on_memory_and_time() {
    let folder = Folder::new();
    folder.write("includes.cu", "#include \"huge.cu\"");
    for name in ["huge.cu", "huge.ll", "huge.ptx"] {
        fs::File::create(folder.path(name))
            .unwrap()
            .set_len(64 << 30)
            .unwrap();
    }
    for arguments in [
        "compile huge.cu",
        "compile includes.cu",
        "compile huge.ll",
        "link huge.ptx -o out",
    ] {
        let mut capped = std::process::Command::new("sh");
        capped.args([
            "-c",
            &format!("ulimit -d 200000; ulimit -t 5; exec \"$0\" {arguments} --arch 80 --no-cache"),
        ]);
        assert_has(
            run(capped.arg(rtc_program()).current_dir(folder.root()), 1).stderr,
            &["huge.", "past the limit"],
        );
    }
}

#[test]
fn a_source_of_tens_of_megabytes_compiles() {
    let table = "// generated: 0x1f, 0x2e, 0x3d, 0x4c, 0x5b, 0x6a, 0x79, 0x88\n".repeat(500_000);
    assert_eq!(
        stored(&uncached().compile(storing(&table, "__LINE__")).unwrap()),
        500_002
    );
}
