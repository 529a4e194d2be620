//! The build-script helper, run as Cargo would run it. `scripts/outside` builds a real crate with it.

use std::process::Command;

use rtc_compiler::build::Kernels;
use rtc_compiler::{Compiler, Cuda, Emit};

use crate::support::*;

/// The calling test again, as a build script in `folder`.
fn build_script(folder: &Folder) -> Command {
    std::fs::create_dir_all(folder.path("out")).unwrap();
    let mut command = this_test_again();
    command.current_dir(folder.root());
    command.env("OUT_DIR", folder.path("out"));
    for variable in ["RTC_ARCH", "CUDA_COMPUTE_CAP", "DOCS_RS"] {
        command.env_remove(variable);
    }
    command
}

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

/// A folder whose `kernels` has a small kernel under each of these names.
fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        folder.write(&format!("kernels/{name}"), storing_source("", 1));
    }
    folder
}

#[track_caller]
fn assert_has_once(text: &str, part: &str) {
    assert_eq!(text.matches(part).count(), 1, "{part:?} in:\n{text}");
}

fn kernels(compiler: &Compiler) -> Kernels<'static> {
    Kernels::new("kernels")
        .include_dir("include")
        .arch(PTX_ARCH)
        .compiler(compiler)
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
fn every_failure_is_reported() {
    if is_child() {
        kernels(&uncached()).build().unwrap();
        return;
    }
    let folder = Folder::new();
    let ran = run(&mut build_script(&folder), 101);
    assert_has(ran.stderr, &["cannot list kernels"]);

    folder.write("kernels/a.cu", storing_source("", "first"));
    folder.write("kernels/b.cu", storing_source("", "second"));
    let ran = run(&mut build_script(&folder), 101);
    assert_has(ran.stderr, &["\"first\"", "\"second\""]);

    // On a file system that ignores case, `A.CU` would replace `a.cu`.
    if cfg!(target_os = "linux") {
        folder.write("kernels/A.CU", "");
        let ran = run(&mut build_script(&folder), 101);
        assert_has(ran.stderr, &["both be the module `a`"]);
    }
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

/// Builds `kernels`, and gives the names of the modules that were generated.
fn modules_of(kernels: Kernels<'_>) -> Vec<String> {
    kernels.build().unwrap();
    let code = std::fs::read_to_string("out/kernels.rs").unwrap();
    let mut modules = Vec::new();
    for line in code.lines() {
        if let Some(rest) = line.strip_prefix("pub mod r#") {
            modules.push(rest.trim_end_matches(" {").to_owned());
        }
    }
    modules
}

/// Runs `script` as the build script of a folder with these kernels.
#[track_caller]
fn in_build_script(names: &[&str], script: impl FnOnce()) {
    if is_child() {
        script();
        return;
    }
    let folder = folder_with(names);
    let ran = run(&mut build_script(&folder), 0);
    assert_has(ran.stdout, &["1 passed"]);
}

#[test]
fn files_are_chosen_by_name_and_by_glob() {
    let names = ["a.cu", "b1.cu", "b[1].cu", "nn/c.cu", "nn/old/d.cu"];
    in_build_script(&names, || {
        let compiler = in_process();
        let all = || kernels(&compiler);
        assert_eq!(modules_of(all().files(["*.cu"])), ["a", "b1", "b_1_"]);
        assert_eq!(modules_of(all().files(["b[1].cu"])), ["b_1_"]);
        assert_eq!(modules_of(all().files(["b[0-9].cu"])), ["b1"]);
        assert_eq!(modules_of(all().files(["nn/**"])), ["nn_c", "nn_old_d"]);

        let overlapping = all().files(["nn/c.cu", "a.cu"]).files(["**/a.cu"]);
        assert_eq!(modules_of(overlapping), ["a", "nn_c"]);
        let excluding = all().exclude(["b*"]).exclude(["**/d.cu"]);
        assert_eq!(modules_of(excluding), ["a", "nn_c"]);
        let both = all().exclude(["nn/old/*", "a.cu"]).files(["nn/**"]);
        assert_eq!(modules_of(both), ["nn_c"]);
    });
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    in_build_script(&["a.cu", "nn/c.cu"], || {
        let compiler = in_process();
        let all = || kernels(&compiler);
        fails_with(
            all().files(["a.cu", "A.cu"]).build(),
            &["\"A.cu\" in `files` matches no .cu file"],
        );
        fails_with(
            all().exclude(["c*.cu"]).build(),
            &["\"c*.cu\" in `exclude` matches no", "`**/`"],
        );
        fails_with(
            all().arch_for("kernels/a.cu", ARCH).build(),
            &["in `arch_for` matches no", "such as \"a.cu\""],
        );
        fails_with(all().files(["[a.cu"]).build(), &["is not a glob"]);
        fails_with(all().exclude(["**"]).build(), &["leave no file"]);
        fails_with(all().files([""; 0]).build(), &["leave no file"]);
    });
}

#[test]
fn a_file_can_have_archs_of_its_own() {
    in_build_script(&["a.cu", "b.cu"], || {
        let compiler = in_process();
        let with_own = || kernels(&compiler).arch_for("b.cu", "compute_86");
        with_own().build().unwrap();
        let read = |path| std::fs::read_to_string(path).unwrap();
        assert_has(read("out/kernels.rs.a.ptx"), &[".target sm_80"]);
        assert_has(read("out/kernels.rs.b.ptx"), &[".target sm_86"]);

        let error = fails_with(
            with_own().arch_for("b*", "75").build_ptx(),
            &["b.cu: several archs"],
        );
        assert_lacks(error, "a.cu");
    });
}

#[test]
fn build_ptx_refuses_another_kind_of_image() {
    in_build_script(&["a.cu"], || {
        let kernels = kernels(&in_process()).configure(|_, request| request.emit(Emit::Cubin));
        fails_with(kernels.build_ptx(), &["\"a.cu\" is set to emit cubin"]);
    });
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
fn a_file_with_no_arch_takes_it_from_the_environment() {
    if is_child() {
        let with_one_arch = |name: &str, request: Cuda| match name {
            "named.cu" => request.arch(PTX_ARCH),
            _ => request,
        };
        Kernels::new("kernels")
            .configure(with_one_arch)
            .compiler(&uncached())
            .build()
            .unwrap();
        return;
    }
    let folder = folder_with(&["named.cu", "unnamed.cu"]);
    let mut command = build_script(&folder);
    command.env("CUDA_COMPUTE_CAP", "compute_86");

    let printed = run(command.env("RTC_ARCH", "compute_75"), 0).stdout;
    assert_has(
        printed,
        &[
            "cargo::rerun-if-env-changed=RTC_ARCH\n",
            "cargo::rerun-if-env-changed=CUDA_COMPUTE_CAP\n",
        ],
    );
    let unnamed = folder.read("out/kernels.rs.unnamed.ptx");
    assert_has(unnamed, &[".target sm_75"]);
    assert_has(folder.read("out/kernels.rs.named.ptx"), &[".target sm_80"]);
    // Code that used such a constant would build under one value of the variable, and not another.
    assert_has_once(&folder.read("out/kernels.rs"), "const PTX");

    run(command.env("RTC_ARCH", ""), 0);
    let unnamed = folder.read("out/kernels.rs.unnamed.ptx");
    assert_has(unnamed, &[".target sm_86"]);
}

#[test]
fn an_error_says_where_the_arch_came_from() {
    if is_child() {
        let kernels = Kernels::new("kernels").compiler(&uncached());
        kernels.build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu", "b.cu"]);
    let mut command = build_script(&folder);
    command.env("CUDA_VISIBLE_DEVICES", "");

    let no_gpu = run(&mut command, 101).stderr;
    assert_has_once(&no_gpu, "there is no GPU");
    assert_has_once(&no_gpu, "set RTC_ARCH or CUDA_COMPUTE_CAP");

    let unsupported = run(command.env("CUDA_COMPUTE_CAP", "21"), 101).stderr;
    assert_has_once(&unsupported, "does not support sm_21");
    assert_has_once(&unsupported, "CUDA_COMPUTE_CAP=\"21\"");

    let malformed = run(command.env("RTC_ARCH", "hopper"), 101).stderr;
    assert_has_once(&malformed, "is not an arch");
    assert_has_once(&malformed, "RTC_ARCH=\"hopper\"");
}

#[test]
fn what_the_files_share_is_reported_once() {
    if is_child() {
        kernels(&uncached()).build().unwrap();
        return;
    }
    let folder = Folder::new();
    for name in ["kernels/a.cu", "kernels/b.cu"] {
        folder.write(name, storing_source("#include <h.h>", 1));
    }
    folder.write("kernels/sound.cu", storing_source("", 1));

    folder.write("include/h.h", "#warning outdated");
    let printed = run(&mut build_script(&folder), 0).stdout;
    assert_has_once(&printed, "cargo::warning=warning");

    folder.write("include/h.h", "__device__ int broken = missing;");
    let error = run(&mut build_script(&folder), 101).stderr;
    assert_has_once(&error, "\"missing\" is undefined");
    assert_has_once(&error, "could not compile");
    assert_has(&error, &["a.cu", "b.cu"]);
    assert_lacks(&error, "sound.cu");
}

#[test]
fn a_note_is_logged_and_is_not_a_warning() {
    if is_child() {
        Kernels::new("kernels")
            .arch(ARCH)
            .configure(|_, request| request.option("-Xptxas=-v"))
            .compiler(&uncached())
            .build()
            .unwrap();
        return;
    }
    let ran = run(&mut build_script(&folder_with(&["a.cu"])), 0);
    assert_has(ran.stderr, &["note: ", "registers"]);
    assert_lacks(ran.stdout, "cargo::warning");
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

#[cfg(unix)]
#[test]
fn cargos_jobserver_limits_the_workers() {
    use std::io::Write;

    if is_child() {
        let compiler = with_workers().no_cache().jobs(4).build().unwrap();
        kernels(&compiler).build().unwrap();
        println!("workers: {}", compiler.stats().workers_started);
        return;
    }
    let folder = Folder::new();
    for number in 0..12 {
        folder.write(&format!("kernels/k{number}.cu"), source("half_scale.cu"));
    }
    let fifo = folder.path("tokens");
    run(Command::new("mkfifo").arg(&fifo), 0);
    let mut tokens = std::fs::File::options()
        .read(true)
        .write(true)
        .open(&fifo)
        .unwrap();
    let flags = format!("-j --jobserver-auth=fifo:{}", fifo.display());
    let mut command = build_script(&folder);
    command.env("CARGO_MAKEFLAGS", flags);

    let without_tokens = run(&mut command, 0);
    assert_has(without_tokens.stdout, &["workers: 1"]);

    tokens.write_all(b"+").unwrap();
    let with_one_token = run(&mut command, 0);
    assert_has(with_one_token.stdout, &["workers: 2"]);
}
