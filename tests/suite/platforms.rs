//! What is hard on Windows or under an emulator. These tests run everywhere, and `scripts/platforms`
//! runs them there.

use std::path::Path;
use std::time::Duration;
use std::{env, process, thread};

use rtc_compiler::{Compiler, Cuda, JobHandle};

use crate::support::*;

/// No code page of Windows has all of these letters.
const FOREIGN: &str = "Jürgen 日本";

#[test]
fn sources_and_include_folders_may_have_any_name() {
    let folder = Folder::new();
    let includes = "#include \"beside.h\"\n#include <far.h>\n#warning in the source";
    let source = folder.write(
        &format!("{FOREIGN}/größe.cu"),
        storing_source(includes, "BESIDE + FAR"),
    );
    folder.write(&format!("{FOREIGN}/beside.h"), "#include \"../up.h\"");
    folder.write("up.h", "#define BESIDE 1");
    let far = folder.write("вдали/far.h", "#warning in the header\n#define FAR 10");
    let request = Cuda::file(&source)
        .include_dir(folder.path("вдали"))
        .arch(PTX_ARCH);
    folder.assert_misses_then_hits(&request, 11);

    let output = folder.cached().compile(&request).unwrap();
    let mut named_files = Vec::new();
    for diagnostic in output.diagnostics() {
        named_files.push(Path::new(diagnostic.file.as_deref().unwrap()));
    }
    assert_eq!(named_files, [&far, &source]);

    folder.write("вдали/far.h", "#define FAR 20");
    folder.assert_misses_then_hits(&request, 21);
}

#[test]
fn a_source_with_no_include_may_have_any_name() {
    let folder = Folder::new();
    let text = storing_source("#warning here", 1);
    let name = format!("{FOREIGN}/größe.cu");
    let file = folder.write(&name, &text);
    for request in [Cuda::file(file), Cuda::new(&name, &text)] {
        let output = uncached().compile(request.arch(PTX_ARCH)).unwrap();
        assert_eq!(stored(&output), 1);
        assert_has(output.diagnostics()[0].file.as_ref().unwrap(), &[&name]);
    }
}

#[test]
fn an_include_that_is_not_ascii_works_or_says_why_not() {
    let folder = Folder::new();
    folder.write("größe.h", "#define N 1");
    let request = storing("#include <größe.h>", "N").include_dir(folder.root());
    let result = uncached().compile(request);
    if cfg!(windows) {
        fails_with(result, &["ASCII", "Rename"]);
    } else {
        assert_eq!(stored(&result.unwrap()), 1);
    }
}

#[test]
fn the_toolkit_the_temporary_folder_and_the_cache_may_have_any_name() {
    let folder = Folder::new();
    folder.copy_toolkit(&format!("{FOREIGN}/kit"));
    folder.write(&format!("{FOREIGN}/kit/include/lib.h"), "#define N 7");
    folder.write(&format!("{FOREIGN}/temp/made"), "");
    folder.write(
        "k.cu",
        storing_source("#include <lib.h>\n#include <limits.h>", "N + CHAR_BIT"),
    );
    let home = folder.path(FOREIGN);
    for is_cached in [false, true] {
        let mut command = folder.command("compile k.cu --arch compute_80 --toolkit");
        command.arg(home.join("kit"));
        command.env("RTC_CACHE_DIR", home.join("cache"));
        for variable in ["TMPDIR", "TMP"] {
            command.env(variable, home.join("temp"));
        }
        assert_eq!(output_record(command)["cached"], is_cached);
        assert_has(folder.read("k.ptx"), &[" 15;"]);
    }
}

#[test]
fn headers_behind_a_canonical_path_and_a_step_up_do_not_go_stale() {
    let folder = Folder::new();
    folder.copy_toolkit("kit");
    folder.write("kit/include/lib/outer.h", "#include \"../inner.h\"");
    folder.write("own/lib/own.h", "#include \"../own_inner.h\"");
    folder.write(
        "k.cu",
        storing_source("#include <lib/outer.h>\n#include <lib/own.h>", "A + B"),
    );
    // On Windows this starts with `\\?\`, after which `/` and `..` mean nothing.
    let root = folder.root().canonicalize().unwrap();
    let is_hit = || {
        let mut command = folder.command("compile --arch compute_80");
        command.arg(root.join("k.cu"));
        command.arg("--toolkit").arg(root.join("kit"));
        command.arg("-I").arg(root.join("own"));
        output_record(command)["cached"].as_bool().unwrap()
    };
    for (a, b) in [(1, 10), (2, 10), (2, 20)] {
        folder.write("kit/include/inner.h", format!("#define A {a}"));
        folder.write("own/own_inner.h", format!("#define B {b}"));
        assert!(!is_hit());
        assert_has(folder.read("k.ptx"), &[&format!(" {};", a + b)]);
        assert!(is_hit());
    }
}

#[test]
fn many_writers_of_one_output_all_succeed() {
    let folder = Folder::new();
    let output = uncached().compile(storing("", 1)).unwrap();
    let path = folder.path("k.ptx");
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..50 {
                    output.write_to(&path).unwrap();
                }
            });
        }
    });
    assert_eq!(folder.read("k.ptx"), output.ptx().unwrap());
    assert_eq!(files_under(folder.root(), ""), [path]);
}

#[cfg(windows)]
#[test]
fn the_command_expands_a_wildcard_since_no_shell_does() {
    let folder = Folder::new();
    folder.write("a.cu", storing_source("", 1));
    folder.write("b.cu", storing_source("", 2));
    folder.rtc("compile *.cu --arch compute_80", 0);
    assert_has(folder.read("a.ptx"), &[" 1;"]);
    assert_has(folder.read("b.ptx"), &[" 2;"]);
}

#[test]
fn the_command_is_its_own_worker() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", 1));
    // A time limit is refused where there are no workers.
    folder.rtc("compile k.cu --arch compute_80 --timeout 600", 0);
    assert_has(folder.read("k.ptx"), &[" 1;"]);
}

/// Ends a process just after `stop` has cancelled a job whose worker is starting.
fn leave_while_a_worker_starts(stop: fn(&Compiler, &JobHandle)) {
    if is_child() {
        let compiler = uncached();
        let job = compiler.submit(endless());
        eventually("a worker starts", || compiler.stats().workers_started > 0);
        let delay_ms = env::var("DELAY_MS").unwrap().parse().unwrap();
        thread::sleep(Duration::from_millis(delay_ms));
        stop(&compiler, &job);
        process::exit(0);
    }
    for delay_ms in [0, 5, 10, 20, 40, 80] {
        let mut command = this_test_again();
        command.env("DELAY_MS", delay_ms.to_string());
        // On Windows a worker inherits the child's pipes, so they close only when it has ended too.
        let reader = thread::spawn(move || run(&mut command, 0));
        eventually("the child's pipes close", || reader.is_finished());
        reader.join().unwrap();
    }
}

#[test]
fn a_cancelled_job_leaves_no_worker_half_started() {
    leave_while_a_worker_starts(|_, job| job.cancel());
}

#[test]
fn a_cancelled_compiler_leaves_no_worker_half_started() {
    leave_while_a_worker_starts(|compiler, _| compiler.cancel());
}

#[test]
fn an_include_with_backslashes_is_cached() {
    let folder = Folder::new();
    let request = storing("#include <sub\\h.h>", "N").include_dir(folder.root());
    for value in [1, 2] {
        folder.write("sub/h.h", format!("#define N {value}"));
        folder.assert_misses_then_hits(&request, value);
    }
}
