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
    let warns_on_line_5 = "#include <limits>\n\
                           #ifndef VALUE\n\
                           #define VALUE 1\n\
                           #endif\n\
                           __device__ void spare() { int unused; }";
    let text = storing_source(warns_on_line_5, "VALUE");
    for name in HOSTILE {
        let request = Cuda::new(name, &text)
            .header(format!("{name}.h"), "#error")
            .arch(PTX_ARCH);
        let output = compiler.compile(request).unwrap();
        assert_eq!(stored(&output), 1, "{name:?}");
        let [warning] = output.diagnostics() else {
            panic!("expected one diagnostic for {name:?}: {}", output.log());
        };
        assert_eq!(warning.file.as_deref(), Some(name));
        assert_eq!(warning.line, Some(5), "{name:?}");

        let ir = Nvvm::new(name, sine()).arch(PTX_ARCH);
        let from_ir = compiler.compile(ir).unwrap();
        assert_eq!(from_ir.kernels(), ["sine"]);
        if since(12, 0) {
            let link = Link::new().image(name, output.image()).arch(ARCH);
            compiler.compile(link).unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
fn a_folders_name_is_only_a_name() {
    let compiler = uncached();
    let folder = Folder::new();
    for name in HOSTILE {
        let header = folder.write(
            &format!("{name}_/h.h"),
            "#include \"beside.h\"\n#warning here",
        );
        folder.write(&format!("{name}_/beside.h"), "#define VALUE 1");
        let request = storing("#include <h.h>", "VALUE").include_dir(header.parent().unwrap());
        let output = compiler.compile(request).unwrap();
        assert_eq!(stored(&output), 1, "{name:?}");
        let warning = &output.diagnostics()[0];
        assert_eq!(warning.file.as_deref(), header.to_str());
    }
}

#[test]
fn a_define_or_an_expression_stays_on_its_line() {
    let compiler = in_process();
    let quoted = "\"a -G, \\\"b\\\" /* --std=c++03\"";
    let request = storing("", "sizeof(TEXT)").define("TEXT", quoted);
    assert_eq!(value_of(&compiler, request), 25);

    for text in [
        "1\n#include </etc/passwd>",
        "1 \\",
        "1 /*",
        "R\"(",
        "1\0",
        "1\r",
    ] {
        let in_define = storing("", 1).define("N", text);
        let error = fails_with(compiler.compile(in_define), &["N", "one line"]);
        assert_eq!(error.kind(), ErrorKind::Input);
        let in_expression = storing("", 1).instantiate(text);
        fails_with(compiler.compile(in_expression), &["one line"]);
    }
    for name in ["", "-G", "A=1", "A B", "1A", "A(x", "A(x) -G"] {
        let request = storing("", 1).define(name, 1);
        fails_with(compiler.compile(request), &["not a macro's name"]);
    }
}

#[cfg(unix)]
#[test]
fn json_and_depfiles_survive_any_path() {
    let folder = Folder::new();
    let name = "./-a \"b\"\n\\.cu";
    folder.write(name, source("warning_and_error.cu"));
    let mut with_json = folder.command("compile --arch 80 --message-format json");
    let records = run(with_json.arg(name), 1).json_lines();
    assert_eq!(records.len(), 3);
    assert_eq!(records[0]["file"], name);
    assert_eq!(records[2]["input"], name);

    let saxpy = source("saxpy.cu");
    folder.write(name, &saxpy);
    let mut with_depfile = folder.command("compile --arch 80 -o k.cubin --depfile k.d");
    let ran = run(with_depfile.arg(name), 1);
    assert_has(ran.stderr, &["Make has no way"]);
    assert!(!folder.path("k.d").exists());

    folder.write("odd $#%: (1)/h.h", "");
    folder.write("my k.cu", format!("#include <h.h>\n{saxpy}"));
    let mut with_odd_folder = folder.command("compile --arch 80 --depfile k.d -I");
    with_odd_folder.env_remove("MAKELEVEL");
    run(with_odd_folder.args(["odd $#%: (1)", "my k.cu"]), 0);
    assert_eq!(
        folder.read("k.d"),
        "my\\ k.cubin: my\\ k.cu odd\\ $$\\#%\\:\\ (1)/h.h\nodd\\ $$\\#%\\:\\ (1)/h.h:\n"
    );
}
