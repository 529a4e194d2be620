//! Users' text stays text.

use rtc_compiler::{Cuda, ErrorKind, Link, Nvvm};

use crate::support::*;

const HOSTILE: [&str; 9] = [
    "-DVALUE=9.cu",
    "--help",
    "a\" -G \"b.cu",
    "a\n#define VALUE 9\n.cu",
    "x(1): error: y.cu",
    "back\\",
    "??/",
    "limits",
    "",
];

#[test]
fn a_name_is_only_a_name() {
    let compiler = uncached();
    for name in HOSTILE {
        let text = storing_source(
            "#include <limits>\n#ifndef VALUE\n#define VALUE 1\n#endif\n__device__ void spare() { int unused; }",
            "VALUE",
        );
        let output = compiler
            .compile(
                Cuda::new(name, text)
                    .header(format!("{name}.h"), "#error")
                    .arch(PTX_ARCH),
            )
            .unwrap();
        assert_eq!(stored(&output), 1, "{name:?}");
        let found: Vec<_> = output
            .diagnostics()
            .iter()
            .map(|diagnostic| (diagnostic.file.as_deref(), diagnostic.line))
            .collect();
        assert_eq!(found, [(Some(name), Some(5))], "{}", output.log());
        assert_eq!(
            compiler
                .compile(Nvvm::new(name, sine()).arch(PTX_ARCH))
                .unwrap()
                .kernels(),
            ["sine"]
        );
        if since(12, 0) {
            compiler
                .compile(Link::new().image(name, output.image()).arch(ARCH))
                .unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
fn a_folders_name_is_only_a_name() {
    let (compiler, folder) = (uncached(), Folder::new());
    for name in HOSTILE {
        let header = folder.write(
            &format!("{name}_/h.h"),
            "#include \"beside.h\"\n#warning here",
        );
        folder.write(&format!("{name}_/beside.h"), "#define VALUE 1");
        let output = compiler
            .compile(storing("#include <h.h>", "VALUE").include_dir(header.parent().unwrap()))
            .unwrap();
        assert_eq!(
            (stored(&output), output.diagnostics()[0].file.as_deref()),
            (1, header.to_str())
        );
    }
}

#[test]
fn a_define_or_an_expression_stays_on_its_line() {
    let compiler = in_process();
    let quoted = "\"a -G, \\\"b\\\" /* --std=c++03\"";
    assert_eq!(
        stored(
            &compiler
                .compile(storing("", "sizeof(TEXT)").define("TEXT", quoted))
                .unwrap()
        ),
        25
    );
    for text in [
        "1\n#include </etc/passwd>",
        "1 \\",
        "1 /*",
        "R\"(",
        "1\0",
        "1\r",
    ] {
        assert_eq!(
            fails_with(
                compiler.compile(storing("", 1).define("N", text)),
                &["N", "one line"]
            )
            .kind(),
            ErrorKind::Input
        );
        fails_with(
            compiler.compile(storing("", 1).instantiate(text)),
            &["one line"],
        );
    }
    for name in ["", "-G", "A=1", "A B", "1A", "A(x", "A(x) -G"] {
        fails_with(
            compiler.compile(storing("", 1).define(name, 1)),
            &["not a macro's name"],
        );
    }
}

#[cfg(unix)]
#[test]
fn json_and_depfiles_survive_any_path() {
    let folder = Folder::new();
    let name = "./-a \"b\"\n\\.cu";
    folder.write(name, source("warning_and_error.cu"));
    let records = run(
        folder
            .command("compile --arch 80 --message-format json")
            .arg(name),
        1,
    )
    .json_lines();
    assert!(records.len() == 3 && records[0]["file"] == name && records[2]["input"] == name);

    folder.write(name, source("saxpy.cu"));
    assert_has(
        run(
            folder
                .command("compile --arch 80 -o k.cubin --depfile k.d")
                .arg(name),
            1,
        )
        .stderr,
        &["Make has no way"],
    );
    assert!(!folder.path("k.d").exists());

    folder.write("odd $#%: (1)/h.h", "");
    folder.write(
        "my k.cu",
        "#include <h.h>\n".to_owned() + &source("saxpy.cu"),
    );
    run(
        folder
            .command("compile --arch 80 --depfile k.d -I")
            .args(["odd $#%: (1)", "my k.cu"]),
        0,
    );
    assert_eq!(
        folder.read("k.d"),
        "my\\ k.cubin: my\\ k.cu odd\\ $$\\#%\\:\\ (1)/h.h\nodd\\ $$\\#\\%\\:\\ (1)/h.h:\n"
    );
}
