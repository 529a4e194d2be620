//! The second look-up, by a program's tokens.

use rtc_compiler::Cuda;

use super::{long_comment, traced};
use crate::support::*;

const REUSED: &str = "reused, since its tokens are the same";

fn request(text: &str) -> Cuda {
    Cuda::new("k.cu", long_comment() + text).arch(PTX_ARCH)
}

#[test]
fn an_edit_that_keeps_the_kernels_tokens_compiles_nothing() {
    alone(
        |_| (),
        || {
            let kernel = storing_source("#define UNUSED 1", "3 + 4");
            let launcher = "void launch(int* v) { k<<<1, 1>>>(v); }";
            for (before, after) in [
                (kernel.clone(), format!("// A comment.\n\n{kernel}")),
                (kernel.clone(), kernel.replace("3 + 4", "3 /* and */\n+4")),
                (kernel.clone(), kernel.replace("UNUSED 1", "UNUSED 2")),
                (
                    format!("#include <stdint.h>\n{kernel}"),
                    format!("#include <stdint.h>\n//\n{kernel}"),
                ),
                (
                    kernel.clone() + launcher,
                    kernel.clone() + &launcher.replace("1, 1", "2, 64"),
                ),
            ] {
                let folder = Folder::new();
                folder.cached().compile(request(&before)).unwrap();
                let (output, uses) = traced(&folder.cached(), &request(&after));
                assert_eq!(uses, [REUSED], "{after}");
                assert_eq!(stored(&output), 7);
                if since(12, 9) {
                    assert_eq!(
                        output.image(),
                        uncached().compile(request(&after)).unwrap().image()
                    );
                }
            }
        },
    );
}

#[test]
fn an_edit_that_may_change_the_code_is_compiled() {
    let unrolled = "#define N 2\n__global__ void k(int* v) {\n_Pragma(\"unroll N\")\nfor (int i = 0; i < *v; i++) v[i + 1] *= 3; }";
    let raw = "__global__ void k() { printf(R\"(a\\n\nb)\"); printf(R\"(a\n\\nb)\"); }";
    let line = if since(12, 9) {
        "__builtin_LINE()"
    } else {
        "__LINE__"
    };
    for (before, old, new) in [
        (storing_source("#define N 1", "N"), "N 1", "N 2"),
        (storing_source("//", "__LINE__"), "//", "\n"),
        (storing_source("//", line), "//", "\n"),
        (storing_source("", "v[1]- --v[2]"), "- --", "-- -"),
        (storing_source("", "sizeof \"a b\""), "a b", "a  b"),
        (unrolled.to_owned(), "N 2", "N 4"),
        (
            raw.to_owned(),
            "printf(R\"(a\\n\nb)\"); printf(R\"(a\n\\nb)\");",
            "printf(R\"(a\n\\nb)\"); printf(R\"(a\\n\nb)\");",
        ),
    ] {
        let folder = Folder::new();
        let after = request(&before.replace(old, new));
        let first = folder.cached().compile(request(&before)).unwrap();
        let edited = folder.cached().compile(&after).unwrap();
        assert_ne!(edited.ptx(), first.ptx(), "{before}");
        assert_eq!(
            edited.ptx(),
            uncached().compile(&after).unwrap().ptx(),
            "{before}"
        );
    }
}

#[test]
fn a_hits_warnings_are_at_the_edited_lines() {
    for include in ["", "#include <stdint.h>"] {
        let folder = Folder::new();
        let mut text = format!("{include}\n__global__ void k() {{ int unused; }}\n");
        for (addition, lines) in [
            ("", vec![3]),
            ("\n\n", vec![5]),
            ("#warning new\n", vec![2, 6]),
        ] {
            text = text.replacen('\n', &format!("\n{addition}"), 1);
            let request = Cuda::new("k.cu", long_comment() + &text)
                .arch(ARCH)
                .option("-Xptxas=-v");
            let output = folder.cached().compile(&request).unwrap();
            let mut found =
                Vec::from_iter(output.diagnostics().iter().filter_map(|each| each.line));
            found.sort_unstable();
            assert_eq!(found.len(), lines.len(), "{}", output.log());
            assert_eq!(found.last(), lines.last());
            let fresh = uncached().compile(&request).unwrap();
            assert_eq!(output.diagnostics()[0], fresh.diagnostics()[0]);
            assert_has(output.log(), &["registers"]);
        }
    }
}
