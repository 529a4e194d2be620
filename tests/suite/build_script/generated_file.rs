//! Programs that rustc builds on the generated file.

use std::process::Command;

use rtc_compiler::build::Kernels;
use rtc_compiler::{Bindings, Cuda};

use super::{assert_has_once, build_script, folder_with, kernels};
use crate::support::*;

/// Builds a program whose `main` has these statements, with the generated file as the module
/// `kernels`. Gives the lines that it prints.
#[track_caller]
fn lines_printed_by(folder: &Folder, statements: &str) -> Vec<String> {
    let main = format!(
        r#"
        #![deny(warnings)]
        mod kernels {{
            include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
        }}
        use kernels::*;
        fn main() {{ {statements} }}
        "#
    );
    build_and_run(folder, &main)
}

#[track_caller]
fn build_and_run(folder: &Folder, main: &str) -> Vec<String> {
    folder.write("main.rs", main);
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2021", "main.rs"])
        .env("OUT_DIR", folder.path("out"))
        .current_dir(folder.root());
    run(&mut rustc, 0);
    let ran = run(&mut Command::new(folder.path("main")), 0);
    ran.stdout.lines().map(str::to_owned).collect()
}

/// Prints what the generated file holds. One image alone can be aligned by luck, so the program
/// looks at all four.
const USER_OF_THE_KERNELS: &str = r#"
    let images = [self_::IMAGE, r#type::IMAGE, nn_conv_2d::IMAGE, _1__cargo__rustc_cfg_evil_::IMAGE];
    println!("misalignment: {:?}", images.map(|image| image.as_ptr() as usize % 16));
    println!("last byte: {:?}", r#type::IMAGE.last());
    println!("kernels: {:?}", _1__cargo__rustc_cfg_evil_::KERNELS);
    println!("symbol: {:?}", nn_conv_2d::symbol(EXPRESSION));
"#;

#[test]
fn each_module_gets_its_own_bindings() {
    if is_child() {
        kernels(&uncached())
            .bindings(Bindings::new())
            .build()
            .unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("include/unused.h", "");
    folder.write(
        "kernels/a.cu",
        "struct Option { char c[3]; }; enum name { N }; __global__ void k(Option o, name n) {}",
    );
    folder.write(
        "kernels/b.cu",
        "struct Option { double d; }; extern \"C\" __global__ void k(Option o) {}",
    );
    run(&mut build_script(&folder), 0);
    let statements = r#"
        println!("{} {}", size_of::<a::Option>(), size_of::<b::Option>());
        println!("{} {}", Some(a::KArgs::SYMBOL) == a::symbol("k"), b::KArgs::SYMBOL);"#;
    assert_eq!(lines_printed_by(&folder, statements), ["3 8", "true k"]);
}

#[test]
fn the_generated_file_embeds_aligned_images_and_their_symbols() {
    const EXPRESSION: &str = "t<sizeof(\"\\\"]; evil\")>";
    if is_child() {
        let with_template = |name: &str, request: Cuda| {
            if name == "nn/conv-2d.cu" {
                request.instantiate(EXPRESSION)
            } else {
                request
            }
        };
        kernels(&uncached())
            .configure(with_template)
            .build()
            .unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("include/h.h", "#warning cargo::rustc-cfg=evil");
    folder.write(
        "kernels/nn/conv-2d.cu",
        "#include <h.h>\ntemplate <int> __global__ void t() {}",
    );
    folder.write("kernels/._junk.cu", [0, 5, 22, 7]);
    let odd = if cfg!(unix) {
        "kernels/1\"\ncargo::rustc-cfg=evil\n.cu"
    } else {
        "kernels/1__cargo__rustc_cfg_evil_.cu"
    };
    for name in ["kernels/type.cu", "kernels/self.cu", odd] {
        folder.write(name, source("saxpy.cu"));
    }
    let printed = run(&mut build_script(&folder), 0).stdout;
    assert_has(
        &printed,
        &[
            "cargo::rerun-if-changed=kernels\n",
            "cargo::rerun-if-changed=include\n",
            "h.h\n",
            "cargo::warning=warning",
        ],
    );
    for line in printed.lines() {
        assert!(!line.starts_with("cargo::rustc"), "{line}");
    }

    let main = USER_OF_THE_KERNELS.replace("EXPRESSION", &format!("{EXPRESSION:?}"));
    let lines = lines_printed_by(&folder, &main);
    let expected = [
        "misalignment: [0, 0, 0, 0]",
        "last byte: Some(0)",
        "kernels: [\"saxpy\"]",
        "symbol: Some(\"_Z1tILi9EEvv\")",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn the_generated_symbol_answers_as_an_outputs_does() {
    const SOURCE: &str = r#"
        extern "C" __global__ void plain() {}
        namespace geo { __global__ void fill(int*) {} }
        __global__ void overloaded(int) {}
        __global__ void overloaded(float) {}
        template <typename T, int N> __global__ void scale() {}
    "#;
    const EXPRESSION: &str = "scale<float, 1 + 2>";
    if is_child() {
        kernels(&uncached())
            .configure(|_, request| request.instantiate(EXPRESSION))
            .build()
            .unwrap();
        return;
    }
    let found = [
        "plain",
        "geo::fill",
        "geo :: fill",
        "_Z10overloadedi",
        EXPRESSION,
        "scale<float,1+2>",
        "scale<float, 3>",
    ];
    let not_found = ["overloaded", "fill", "scale", ""];
    let request = Cuda::new("k.cu", SOURCE).instantiate(EXPRESSION);
    let output = uncached().compile(request.arch(PTX_ARCH)).unwrap();
    let mut expected = Vec::new();
    for name in found {
        expected.push(output.symbol(name).unwrap());
    }
    for name in not_found {
        assert!(output.symbol(name).is_err(), "{name}");
        expected.push("none");
    }

    let folder = Folder::new();
    folder.write("kernels/k.cu", SOURCE);
    run(&mut build_script(&folder), 0);
    let names = [&found[..], &not_found].concat();
    let main = format!(
        r#"for name in {names:?} {{ println!("{{}}", k::symbol(name).unwrap_or("none")) }}"#
    );
    assert_eq!(lines_printed_by(&folder, &main), expected);
}

#[test]
fn modules_with_no_kernel_and_with_hundreds_build_without_warnings() {
    const TEMPLATE: &str = r#"
        namespace ns {
            enum Kind : int {};
            template <class T> __device__ void op() {}
            template <class T, Kind K, void (*F)(), char C> __global__ void k() {}
        }
    "#;
    let mut expressions = Vec::new();
    for kind in 0..40 {
        for character in ["'a'", "'A'", "' '", r"'\\'", r"'\''", r#"'"'"#, "'{'"] {
            let arguments = format!("float, (ns::Kind){kind}, &ns::op<int>, {character}");
            expressions.push(format!("ns::k<{arguments}>"));
        }
    }
    if is_child() {
        let with_instantiations = |name: &str, mut request: Cuda| {
            if name == "many.cu" {
                for expression in &expressions {
                    request = request.instantiate(expression);
                }
            }
            request
        };
        let kernels = kernels(&uncached());
        kernels.configure(with_instantiations).build_ptx().unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("kernels/many.cu", TEMPLATE);
    folder.write("kernels/none.cu", "__device__ int one() { return 1; }");
    run(&mut build_script(&folder), 0);
    let main = format!(
        r#"
        let symbols = {expressions:?}.map(|expression| many::symbol(expression).unwrap());
        println!("{{}}", std::collections::BTreeSet::from(symbols).len());
        println!("{{}}", symbols.iter().all(|symbol| many::KERNELS.contains(symbol)));
        println!("{{:?}} {{:?}} {{}}", none::KERNELS, none::symbol("one"), NONE.contains(".target"));
        "#
    );
    let expected = ["280", "true", "[] None true"];
    assert_eq!(lines_printed_by(&folder, &main), expected);
}

/// The crate's PTX files, as its build script would choose them.
fn candles_kernels() -> Kernels<'static> {
    Kernels::new(crate_sources("candle-kernels", "0.11.1").join("src"))
        .files(["*.cu"])
        .exclude(["mmvq_gguf.cu"])
        .file_name("ptx.rs")
        .compiler(&uncached())
}

/// Runs the calling test as candle-kernels' build script, and builds the crate's unedited `lib.rs` on
/// the result. Checks that each of its modules is PTX, and gives their numbers of kernels.
fn kernels_in_candles_library() -> Vec<usize> {
    let folder = Folder::new();
    run(build_script(&folder).env("CUDA_COMPUTE_CAP", "80"), 0);
    let library = crate_sources("candle-kernels", "0.11.1").join("src/lib.rs");
    let main = format!(
        r#"
        #[path = {library:?}]
        mod candle;
        use candle::*;
        fn main() {{
            for module in [
                AFFINE, BINARY, CAST, CONV, FILL, INDEXING, QUANTIZED, REDUCE, SORT, TERNARY, UNARY,
            ] {{
                assert!(module.ptx().contains(".target sm_80"));
                assert!(!module.ptx().contains('\0'));
                println!("{{}}", module.ptx().matches(".entry ").count());
            }}
        }}
        "#
    );
    let lines = build_and_run(&folder, &main);
    let modules = folder.read("out/ptx.rs").matches("pub mod ").count();
    assert_eq!(modules, lines.len(), "no other file must be compiled");
    lines.iter().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn candles_library_builds_on_the_generated_ptx() {
    if is_child() {
        // The other files take most of the time, so a stub stands for each.
        let with_stubs = |name: &str, request: Cuda| match name {
            "affine.cu" | "fill.cu" | "indexing.cu" | "sort.cu" | "ternary.cu" => request,
            _ => Cuda::new(name, storing_source("", 1)),
        };
        candles_kernels().configure(with_stubs).build_ptx().unwrap();
        return;
    }
    let counts = kernels_in_candles_library();
    let real_files = counts.iter().filter(|&&count| count > 3).count();
    assert_eq!(real_files, 5, "{counts:?}");
}

#[test]
#[ignore = "compiles all eleven files, which takes most of a minute"]
fn long_run_of_all_of_candles_ptx() {
    if is_child() {
        candles_kernels().build_ptx().unwrap();
        return;
    }
    let counts = kernels_in_candles_library();
    assert!(counts.iter().all(|&count| count > 3), "{counts:?}");
}

#[test]
fn docs_rs_gets_the_same_items_with_no_toolkit() {
    if is_child() {
        Kernels::new("kernels")
            .compiler(&uncached())
            .build_ptx()
            .unwrap();
        return;
    }
    let folder = folder_with(&["a.cu", "b.cu"]);
    let main = r#"
        const TEXTS: [&str; 2] = [A, b::PTX];
        println!("{:?}", TEXTS.map(|text| text.contains(".entry")));
        println!("{:?}", a::IMAGE.last());
        println!("{:?} {:?} {:?}", a::KERNELS, a::SYMBOLS, a::symbol("k"));
    "#;
    let mut command = build_script(&folder);
    command.env("CUDA_HOME", folder.path("no-toolkit"));
    command.env("CUDA_VISIBLE_DEVICES", "");
    let error = run(&mut command, 101).stderr;
    assert_has_once(&error, "could not compile");
    assert_has(&error, &["any of the 2 files: "]);

    let printed = run(command.env("DOCS_RS", "1"), 0).stdout;
    assert_has(
        printed,
        &[
            "cargo::rerun-if-env-changed=DOCS_RS\n",
            "cargo::warning=DOCS_RS is set",
        ],
    );
    let expected = ["[false, false]", "Some(0)", "[] [] None"];
    assert_eq!(lines_printed_by(&folder, main), expected);

    // Some people set the variable for real builds, to stop other crates from downloading.
    let mut with_toolkit = build_script(&folder);
    with_toolkit.env("DOCS_RS", "1").env("RTC_ARCH", "80");
    run(&mut with_toolkit, 0);
    let expected = ["[true, true]", "Some(0)", "[\"k\"] [] Some(\"k\")"];
    assert_eq!(lines_printed_by(&folder, main), expected);
}
