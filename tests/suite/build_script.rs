//! The build-script helper, run as Cargo would run it. `scripts/outside` builds a real crate with it.

use std::process::Command;

use rtc_compiler::build::Kernels;

use crate::support::*;

/// Runs the calling test again as a build script in `folder`.
fn as_build_script(folder: &Folder, status: i32) -> Ran {
    std::fs::create_dir_all(folder.path("out")).unwrap();
    run(
        this_test_again()
            .current_dir(folder.root())
            .env("OUT_DIR", folder.path("out")),
        status,
    )
}

fn kernels(compiler: &rtc_compiler::Compiler) -> Kernels<'static> {
    Kernels::new("kernels")
        .include_dir("include")
        .arch(PTX_ARCH)
        .compiler(compiler)
}

#[test]
fn the_generated_file_embeds_aligned_images_and_their_symbols() {
    const EXPRESSION: &str = "t<sizeof(\"\\\"]; evil\")>";
    if is_child() {
        let with_template = |name: &str, request: rtc_compiler::Cuda| {
            if name == "nn/conv-2d.cu" {
                request.instantiate(EXPRESSION)
            } else {
                request
            }
        };
        return kernels(&uncached())
            .configure(with_template)
            .build()
            .unwrap();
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
    let printed = as_build_script(&folder, 0).stdout;
    assert_has(
        &printed,
        &[
            "cargo::rerun-if-changed=kernels\n",
            "cargo::rerun-if-changed=include\n",
            "h.h\n",
            "cargo::warning=warning",
        ],
    );
    assert!(!printed.lines().any(|line| line.starts_with("cargo::rustc")));

    // One image alone can be aligned by luck, so the program looks at all four.
    folder.write("main.rs", format!(
        "#![deny(warnings)]\nmod kernels {{ include!(concat!(env!(\"OUT_DIR\"), \"/kernels.rs\")); }}\nuse kernels::*;\n\
         fn main() {{ let images = [self_::IMAGE, r#type::IMAGE, nn_conv_2d::IMAGE, _1__cargo__rustc_cfg_evil_::IMAGE];\n\
         println!(\"{{:?}} {{:?}} {{:?}} {{:?}}\", images.map(|image| image.as_ptr() as usize % 16), r#type::IMAGE.last(), \
         _1__cargo__rustc_cfg_evil_::KERNELS, nn_conv_2d::symbol({EXPRESSION:?})); }}"
    ));
    run(
        Command::new("rustc")
            .args(["--edition=2021", "main.rs"])
            .env("OUT_DIR", folder.path("out"))
            .current_dir(folder.root()),
        0,
    );
    assert_eq!(
        run(&mut Command::new(folder.path("main")), 0).stdout,
        "[0, 0, 0, 0] Some(0) [\"saxpy\"] Some(\"_Z1tILi9EEvv\")\n"
    );
}

#[test]
fn every_failure_is_reported() {
    if is_child() {
        return kernels(&uncached()).build().unwrap();
    }
    let folder = Folder::new();
    assert_has(
        as_build_script(&folder, 101).stderr,
        &["cannot list kernels"],
    );
    folder.write("kernels/a.cu", storing_source("", "first"));
    folder.write("kernels/b.cu", storing_source("", "second"));
    assert_has(
        as_build_script(&folder, 101).stderr,
        &["\"first\"", "\"second\""],
    );
    folder.write("kernels/A.CU", "");
    if cfg!(target_os = "linux") {
        assert_has(
            as_build_script(&folder, 101).stderr,
            &["both be the module `a`"],
        );
    }
}

#[cfg(unix)]
#[test]
fn cargos_jobserver_limits_the_workers() {
    if is_child() {
        let compiler = with_workers().no_cache().jobs(4).build().unwrap();
        kernels(&compiler).build().unwrap();
        return println!("workers: {}", compiler.stats().workers_started);
    }
    let folder = Folder::new();
    (0..12).for_each(|number| {
        _ = folder.write(&format!("kernels/k{number}.cu"), source("half_scale.cu"))
    });
    folder.write("out/keep", "");
    run(Command::new("mkfifo").arg(folder.path("tokens")), 0);
    let mut tokens = std::fs::File::options()
        .read(true)
        .write(true)
        .open(folder.path("tokens"))
        .unwrap();
    for (more_tokens, workers) in [("", "workers: 1"), ("+", "workers: 2")] {
        std::io::Write::write_all(&mut tokens, more_tokens.as_bytes()).unwrap();
        let mut command = this_test_again();
        command.env(
            "CARGO_MAKEFLAGS",
            format!(
                "-j --jobserver-auth=fifo:{}",
                folder.path("tokens").display()
            ),
        );
        assert_has(
            run(
                command
                    .current_dir(folder.root())
                    .env("OUT_DIR", folder.path("out")),
                0,
            )
            .stdout,
            &[workers],
        );
    }
}
