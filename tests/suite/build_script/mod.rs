//! The build-script helper, run as Cargo would run it. `scripts/outside` builds a real crate with it.

mod archs;
mod cross;
mod generated_file;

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
    command.env_remove("NVCC_PREPEND_FLAGS");
    command.env_remove("NVCC_APPEND_FLAGS");
    command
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
fn the_folders_of_raw_options_and_the_compilers_variables_are_watched() {
    if is_child() {
        let with_folders = |_: &str, request: Cuda| {
            let request = request.option("-Ijoined").option("-I").option("apart");
            request.option("--include-path=long")
        };
        let kernels = kernels(&uncached()).configure(with_folders);
        kernels.build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu"]);
    for name in ["joined", "apart", "long"] {
        folder.write(&format!("{name}/unused.h"), "");
    }
    let mut command = build_script(&folder);
    command.env("PTXAS_MADE_UP", "1").env("POCL_MADE_UP", "1");
    let printed = run(command.env_remove("NVRTC_APPEND_FLAGS"), 0).stdout;
    assert_has(
        &printed,
        &[
            "cargo::rerun-if-changed=joined\n",
            "cargo::rerun-if-changed=apart\n",
            "cargo::rerun-if-changed=long\n",
            "cargo::rerun-if-env-changed=PTXAS_MADE_UP\n",
            "cargo::rerun-if-env-changed=NVRTC_APPEND_FLAGS\n",
            "cargo::rerun-if-env-changed=LLVM_OVERRIDE_PRODUCER\n",
        ],
    );
    assert_lacks(&printed, "POCL_MADE_UP");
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
fn a_file_that_fails_still_shows_its_warnings() {
    if is_child() {
        kernels(&uncached()).build().unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("kernels/a.cu", source("warning_and_error.cu"));
    let printed = run(&mut build_script(&folder), 101).stdout;
    assert_has_once(&printed, "cargo::warning=warning[177]");
    assert_lacks(&printed, "cargo::warning=error");
}

#[test]
fn the_scripts_flags_name_archs_as_arch_does() {
    if is_child() {
        Kernels::new("kernels")
            .configure(|_, request| request.option("-arch=compute_80"))
            .compiler(&uncached())
            .build()
            .unwrap();
        return;
    }
    let folder = folder_with(&["a.cu"]);
    run(build_script(&folder).env("CUDA_COMPUTE_CAP", "86"), 0);
    assert_has(folder.read("out/kernels.rs.a.ptx"), &[".target sm_80"]);
    assert_has(folder.read("out/kernels.rs"), &["const PTX"]);
}

#[test]
fn several_options_are_taken_at_once_and_in_order() {
    in_build_script(&["a.cu"], || {
        std::fs::write("kernels/a.cu", storing_source("", "A + B")).unwrap();
        kernels(&in_process())
            .options(["-O3", "-Xcompiler", "-fPIC", "-DA=1", "-DB=1"])
            .configure(|_, request| request.define("A", 40).define("B", 0))
            .options(vec![format!("-DB={}", 2)])
            .build()
            .unwrap();
        let ptx = std::fs::read_to_string("out/kernels.rs.a.ptx").unwrap();
        assert_has(ptx, &[" 42;"]);
    });
}

#[test]
fn the_generated_file_must_lie_in_out_dir() {
    in_build_script(&["a.cu"], || {
        let whole_path = std::path::absolute("out/ptx.rs").unwrap();
        for name in ["src/lib.rs", whole_path.to_str().unwrap()] {
            let built = kernels(&in_process()).file_name(name).build();
            fails_with(built, &["`file_name`", "OUT_DIR"]);
        }
    });
}

#[test]
fn nvccs_variables_add_flags_before_and_after_the_scripts() {
    if is_child() {
        let own = |request: Cuda| request.define("B", 2).option("-DC=2");
        kernels(&uncached())
            .configure(|_, request| own(request).dialect(rtc_compiler::Dialect::Cpp14))
            .build()
            .unwrap();
        return;
    }
    let folder = Folder::new();
    let check = "static_assert(A == 1 && B == 2 && C == 3 && __cplusplus == 201402, \"\");";
    folder.write("kernels/a.cu", storing_source(check, 1));
    let mut command = build_script(&folder);
    command.env("NVCC_PREPEND_FLAGS", " -ccbin g++  -DA=1 -std c++11 -DB=1");
    command.env("NVCC_APPEND_FLAGS", "-DC=3");
    let watched = [
        "cargo::rerun-if-env-changed=NVCC_PREPEND_FLAGS\n",
        "cargo::rerun-if-env-changed=NVCC_APPEND_FLAGS\n",
    ];
    assert_has(run(&mut command, 0).stdout, &watched);

    command.env("NVCC_APPEND_FLAGS", "-keep");
    let error = run(&mut command, 101).stderr;
    assert_has(error, &["-keep", "NVCC_APPEND_FLAGS"]);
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
