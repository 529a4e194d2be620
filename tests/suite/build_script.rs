//! The build-script helper, run as Cargo would run it. `scripts/outside` builds a real crate with it.

use std::process::Command;

use rtc_compiler::build::Kernels;
use rtc_compiler::{Compiler, Cuda};

use crate::support::*;

/// The calling test again, as a build script in `folder`.
fn build_script(folder: &Folder) -> Command {
    std::fs::create_dir_all(folder.path("out")).unwrap();
    let mut command = this_test_again();
    command.current_dir(folder.root());
    command.env("OUT_DIR", folder.path("out"));
    command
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
#![deny(warnings)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
use kernels::*;

fn main() {
    let images = [self_::IMAGE, r#type::IMAGE, nn_conv_2d::IMAGE, _1__cargo__rustc_cfg_evil_::IMAGE];
    println!("misalignment: {:?}", images.map(|image| image.as_ptr() as usize % 16));
    println!("last byte: {:?}", r#type::IMAGE.last());
    println!("kernels: {:?}", _1__cargo__rustc_cfg_evil_::KERNELS);
    println!("symbol: {:?}", nn_conv_2d::symbol(EXPRESSION));
}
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
    folder.write("main.rs", main);
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2021", "main.rs"])
        .env("OUT_DIR", folder.path("out"))
        .current_dir(folder.root());
    run(&mut rustc, 0);

    let ran = run(&mut Command::new(folder.path("main")), 0);
    let lines: Vec<_> = ran.stdout.lines().collect();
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
