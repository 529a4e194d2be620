//! Workers in a program that never calls `init_workers`, as this one does not.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::process::{self, Command};
use std::time::Duration;

use rtc_compiler::{Compiler, ErrorKind, Nvvm};
use rustix::process::Signal;

use super::{
    a_new_compiler_uses_workers, link_a_duplicate_that_only_stderr_tells_of, through_the_loader,
};
use crate::support::*;

const ARGUMENT: &str = "--rtc-worker-before-main";
/// Names the file in which this program's constructor and destructor record that they ran.
const EVENTS: &str = "RTC_TEST_EVENTS";
const OBSTACLE: &str = "RTC_TEST_OBSTACLE";

// SAFETY: the section holds pointers to functions that run before `main`.
#[unsafe(link_section = ".init_array")]
#[used]
static CONSTRUCTOR: extern "C" fn() = record_start;

// SAFETY: the section holds pointers to functions that `exit` runs.
#[unsafe(link_section = ".fini_array")]
#[used]
static DESTRUCTOR: extern "C" fn() = record_end;

extern "C" fn record_start() {
    record("start\n");
}

extern "C" fn record_end() {
    record("end\n");
}

fn record(event: &str) {
    if let Some(path) = env::var_os(EVENTS) {
        let file = OpenOptions::new().create(true).append(true).open(path);
        file.unwrap().write_all(event.as_bytes()).unwrap();
    }
}

/// Leaves this program as the only one that could serve.
fn with_no_other_worker(command: &mut Command) {
    command.env("PATH", "/absent").env_remove("RTC_WORKER");
}

fn default_compiler() -> Compiler {
    Compiler::builder().no_cache().jobs(1).build().unwrap()
}

/// In a static build, the compile shows that NVIDIA's constructors ran before the worker's.
#[test]
fn this_program_serves_and_has_time_limits() {
    alone(with_no_other_worker, || {
        let compiler = default_compiler();
        let too_slow = endless().timeout(Duration::from_millis(300));
        let error = fails_with(compiler.compile(too_slow), &["time limit of 300ms"]);
        assert_eq!(error.kind(), ErrorKind::Timeout);
        let output = compiler.compile(sample("saxpy.cu")).unwrap();
        assert_eq!(output.kernels(), ["saxpy"]);
        assert_eq!(compiler.stats().workers_started, 2);

        let workers = children_of(process::id());
        assert_eq!(workers.len(), 1);
        let program = fs::read_link(format!("/proc/{}/exe", workers[0])).unwrap();
        assert_eq!(program, env::current_exe().unwrap());

        let status = fs::read_to_string(format!("/proc/{}/status", workers[0])).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let ignored = u64::from_str_radix(mask.unwrap().trim(), 16).unwrap();
        assert_ne!(ignored & 1 << (libc::SIGPIPE - 1), 0);
    });
}

#[test]
fn a_link_cannot_hide_a_duplicate_symbol() {
    // The test makes its input with the C compiler, so it keeps its `PATH`.
    alone(
        |command| _ = command.env_remove("RTC_WORKER"),
        || link_a_duplicate_that_only_stderr_tells_of(Compiler::builder()),
    );
}

#[test]
fn nothing_of_the_host_runs_in_a_worker() {
    if is_child() {
        let compiler = default_compiler();
        assert_eq!(value_of(&compiler, storing("", 1)), 1);
        assert!(compiler.uses_workers());
        // Before CUDA 13, libNVVM calls `exit` for this layout.
        let fatal = sine().replace("e-p:64:64:64", "e-p:63:7");
        let request = Nvvm::new("fatal.ll", fatal).arch(PTX_ARCH);
        fails_with(compiler.compile(request), &["fatal.ll"]);
        assert_eq!(compiler.stats().workers_started, 1);
        return;
    }
    let folder = Folder::new();
    let mut command = this_test_again();
    with_no_other_worker(&mut command);
    run(command.env(EVENTS, folder.path("events")), 0);
    // `main` comes after the constructors.
    assert_eq!(folder.read("events"), "start\nend\n");
}

#[track_caller]
fn assert_starts_no_process(compiler: &Compiler) {
    assert_eq!(value_of(compiler, storing("", 1)), 1);
    assert!(!compiler.uses_workers());
    assert_eq!(compiler.stats().workers_started, 0);
}

#[test]
fn the_builder_turns_workers_off() {
    assert_starts_no_process(&in_process());
}

#[test]
fn the_variable_turns_workers_off() {
    alone(
        |command| _ = command.env("RTC_WORKER", "off"),
        || assert_starts_no_process(&default_compiler()),
    );
}

#[test]
fn the_loader_that_started_a_program_is_not_started_again() {
    through_the_loader(|| assert_starts_no_process(&default_compiler()));
}

#[test]
fn a_child_that_inherits_a_workers_variables_runs_its_main() {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("RTC_WORKER_MARKER", "marker");
    command.env("RTC_WORKER_SCRATCH", "/absent/scratch");
    assert_has(run(command.arg("--help"), 0).stdout, &["--exact"]);
}

#[test]
fn a_program_serves_after_its_file_is_replaced() {
    if is_child() {
        let own_file = env::current_exe().unwrap();
        assert_eq!(own_file.file_name(), Some(OsStr::new("second name")));
        fs::remove_file(&own_file).unwrap();
        fs::write(&own_file, "another release").unwrap();
        assert!(a_new_compiler_uses_workers());
        return;
    }
    // A hard link has to be on the same file system.
    let program = env::current_exe().unwrap();
    let folder = tempfile::tempdir_in(program.parent().unwrap()).unwrap();
    let link = folder.path().join("second name");
    fs::hard_link(program, &link).unwrap();
    let mut command = this_test_through(Command::new(link));
    with_no_other_worker(&mut command);
    assert_has(run(&mut command, 0).stdout, &["1 passed"]);
}

/// Runs `body` in a process whose workers end at once if the file in the variable [`OBSTACLE`] exists.
fn with_obstacle(body: impl FnOnce(&OsStr)) {
    let ends_workers = format!(
        "#include <stdlib.h>
        #include <unistd.h>
        __attribute__((constructor)) static void end_workers(void) {{
            if (getenv(\"RTC_WORKER_MARKER\") && !access(getenv({OBSTACLE:?}), F_OK)) _Exit(1);
        }}"
    );
    let folder = Folder::new();
    let set_up = |command: &mut Command| {
        with_no_other_worker(command);
        command.env(
            "LD_PRELOAD",
            folder.shared_library("ends.so", &ends_workers),
        );
        command.env(OBSTACLE, folder.path("obstacle"));
    };
    alone(set_up, || body(&env::var_os(OBSTACLE).unwrap()));
}

#[test]
fn a_program_that_cannot_start_again_still_compiles() {
    with_obstacle(|obstacle| {
        fs::write(obstacle, "").unwrap();
        let compiler = default_compiler();
        assert_eq!(value_of(&compiler, storing("", 1)), 1);
        assert!(!compiler.uses_workers());
        assert_eq!(compiler.stats().workers_started, 1);
    });
}

#[test]
fn a_program_that_can_no_longer_start_again_still_compiles() {
    with_obstacle(|obstacle| {
        let compiler = default_compiler();
        assert_eq!(value_of(&compiler, storing("", 1)), 1);
        fs::write(obstacle, "").unwrap();
        let worker = children_of(process::id())[0];
        assert!(signal(worker, Signal::KILL));
        eventually("the worker ends", || !is_running(worker));

        assert_eq!(value_of(&compiler, storing("", 2)), 2);
        let limited = storing("", 3).timeout(Duration::from_secs(60));
        fails_with(compiler.compile(limited), &["as a worker"]);
    });
}

#[test]
fn a_worker_that_has_lost_its_variables_does_not_run_main() {
    let folder = Folder::new();
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(ARGUMENT).env(EVENTS, folder.path("events"));
    run(command.env_remove("RTC_WORKER_MARKER"), 1);
    assert!(!folder.path("events").exists());
}

/// Builds the constructor's file alone, as an rlib, and then `user` with full optimisation. The whole
/// crate would take minutes.
fn link_constructor(folder: &Folder, user: &str, crate_type: &str, output: &str) {
    let library = format!(
        "#[path = {:?}] mod before_main;
        mod protocol {{ pub const BEFORE_MAIN_ARGUMENT: &str = {ARGUMENT:?}; }}
        mod serve {{
            pub const RUNNING_PROGRAM: &str = \"/proc/self/exe\";
            pub fn serve_if_configured() {{ println!(\"served\"); std::process::exit(0) }}
        }}
        pub fn report() {{ println!(\"can serve: {{}}\", before_main::can_serve()) }}",
        repository("compiler/src/workers/before_main.rs")
    );
    folder.write("library.rs", library);
    folder.write("user.rs", user);
    let rustc = || {
        let mut command = Command::new("rustc");
        command.current_dir(folder.root());
        command.args(["--edition=2024", "-O"]);
        command
    };
    run(rustc().args(["library.rs", "--crate-type=rlib"]), 0);
    let mut command = rustc();
    command.args(["user.rs", "-Clto", "--extern=library=liblibrary.rlib"]);
    run(command.args(["--crate-type", crate_type, "-o", output]), 0);
}

#[test]
fn the_constructor_survives_link_time_optimisation() {
    let folder = Folder::new();
    link_constructor(&folder, "fn main() { library::report() }", "bin", "host");
    let mut host = Command::new(folder.path("host"));
    assert_eq!(run(&mut host, 0).stdout, "can serve: true\n");
    assert_eq!(run(host.arg(ARGUMENT), 0).stdout, "served\n");
}

#[test]
fn a_shared_library_neither_starts_its_host_nor_takes_it_over() {
    let folder = Folder::new();
    let exports = "#[unsafe(no_mangle)] extern \"C\" fn report() { library::report() }";
    link_constructor(&folder, exports, "cdylib", "libuser.so");
    folder.write("host.c", "void report(void);\nint main(void) { report(); }");
    let mut cc = Command::new("cc");
    cc.current_dir(folder.root()).args(["host.c", "-o", "host"]);
    run(cc.arg(folder.path("libuser.so")), 0);

    let mut host = Command::new(folder.path("host"));
    assert_eq!(run(&mut host, 0).stdout, "can serve: false\n");
    assert_eq!(run(host.arg(ARGUMENT), 0).stdout, "can serve: false\n");
}
