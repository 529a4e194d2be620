//! A result is stored only if its files, and the links to them, stood still during the compile.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Child, Stdio};

use rustix::fs::inotify;
use rustix::process::Signal;

use crate::support::*;

/// Makes `clock_gettime` run `SKEW` seconds ahead of the clock that stamps files.
const SKEWED_CLOCK: &str = "
    #include <stdlib.h>
    #include <sys/syscall.h>
    #include <time.h>
    #include <unistd.h>
    int clock_gettime(clockid_t clock, struct timespec* time) {
        int result = syscall(SYS_clock_gettime, clock, time);
        if (clock == CLOCK_REALTIME) time->tv_sec += atoi(getenv(\"SKEW\"));
        return result;
    }";

/// It takes the preprocessor no time, and the compiler a second or so.
const SLOW_TEMPLATE: &str = "
    template <int D, int I> struct S { enum { v = S<D - 1, 2 * I>::v + S<D - 1, 2 * I + 1>::v }; };
    template <int I> struct S<0, I> { enum { v = 1 }; };
    static_assert(S<13, 1>::v > 0);";

const COMPILE: &str = "compile k.cu --arch compute_80 -I current";

/// A project whose include folder is a link to the first of two versions.
fn project(include: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", slow_source(include, "N") + SLOW_TEMPLATE);
    folder.write("v1/config.h", "#define N 1");
    folder.write("v2/config.h", "#define N 2");
    symlink("v1", folder.path("current")).unwrap();
    folder
}

fn point_link_at(folder: &Folder, version: &str) {
    symlink(version, folder.path("next")).unwrap();
    fs::rename(folder.path("next"), folder.path("current")).unwrap();
}

/// Makes `change` while the command's worker is stopped in its compile, and gives the command's record.
fn with_change(command: Child, change: impl FnOnce()) -> serde_json::Value {
    let worker = busy_worker(command.id());
    // Only then has the compiler surely read the headers, whether or not it preprocessed them first.
    let start = processor_ticks(worker);
    eventually("the compile gets on", || {
        processor_ticks(worker) > start + 20
    });
    assert!(signal(worker, Signal::STOP));
    change();
    assert!(signal(worker, Signal::CONT));
    let stdout = command.wait_with_output().unwrap().stdout;
    let records = serde_json::Deserializer::from_slice(&stdout).into_iter();
    let mut records = records.map(Result::unwrap);
    let is_output = |record: &serde_json::Value| record["type"] == "output";
    records.find(is_output).unwrap()
}

fn start(mut command: std::process::Command) -> Child {
    command.arg("--message-format=json");
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command.spawn().unwrap()
}

fn value_after_compile(folder: &Folder, options: &str) -> i64 {
    stored_in(&folder.rtc(&format!("{COMPILE} -o - {options}"), 0).stdout)
}

#[test]
fn a_link_that_flips_under_a_header_that_a_macro_names_poisons_nothing() {
    let folder = project("#define CONFIG \"config.h\"\n#include CONFIG");
    let command = start(folder.command(&format!("{COMPILE} --save-bundle k.rtcb")));
    let record = with_change(command, || point_link_at(&folder, "v2"));
    assert_has(&record["not_cached"], &["changed during the compile"]);
    assert_eq!(value_after_compile(&folder, "--bundle k.rtcb"), 2);
}

#[test]
fn a_link_that_flips_there_and_back_is_noticed() {
    let folder = project("#include \"config.h\"");
    let record = with_change(start(folder.command(COMPILE)), || {
        point_link_at(&folder, "v2");
        point_link_at(&folder, "v1");
    });
    assert_has(&record["not_cached"], &["current changed during"]);
}

#[test]
fn a_folder_that_is_swapped_and_put_back_poisons_nothing() {
    let folder = project("");
    // The compiler gets to the include only after the swap, and ends only after it is undone.
    let later = SLOW_TEMPLATE
        .replace("S<", "T<")
        .replace("struct S ", "struct T ");
    let source = storing_source("#include <config.h>", "N");
    folder.write("k.cu", format!("{SLOW_TEMPLATE}\n{source}{later}"));
    let swap = || {
        for [from, to] in [["v1", "spare"], ["v2", "v1"], ["spare", "v2"]] {
            fs::rename(folder.path(from), folder.path(to)).unwrap();
        }
    };
    let watch = inotify::init(inotify::CreateFlags::NONBLOCK).unwrap();
    inotify::add_watch(
        &watch,
        folder.path("v2/config.h"),
        inotify::WatchFlags::OPEN,
    )
    .unwrap();
    let command = start(folder.command(COMPILE));
    let worker = busy_worker(command.id());
    swap();
    eventually("the other header is opened", || {
        rustix::io::read(&watch, &mut [0; 256]).is_ok()
    });
    assert!(is_compiling(worker));
    swap();
    assert!(command.wait_with_output().unwrap().status.success());
    assert_eq!(value_after_compile(&folder, ""), 1);
}

#[test]
fn an_edit_is_noticed_although_the_files_clock_is_behind() {
    let folder = project("#define CONFIG \"config.h\"\n#include CONFIG");
    let clock = folder.shared_library("clock.so", SKEWED_CLOCK);
    let mut command = folder.command(COMPILE);
    command.env("LD_PRELOAD", clock).env("SKEW", "600");
    let record = with_change(start(command), || {
        folder.write("v1/config.h", "#define N 3");
    });
    assert_has(&record["not_cached"], &["config.h changed during"]);
    assert_eq!(value_after_compile(&folder, ""), 3);
}

#[test]
fn files_whose_clock_is_ahead_are_cached() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("#include \"config.h\"", "N"));
    folder.write("config.h", "#define N 1");
    let clock = folder.shared_library("clock.so", SKEWED_CLOCK);
    let mut command = folder.command("compile k.cu --arch compute_80");
    command.env("LD_PRELOAD", clock).env("SKEW", "-600");
    assert_eq!(
        output_record(command)["not_cached"],
        serde_json::Value::Null
    );
}

#[test]
fn a_huge_header_that_a_macro_names_is_refused() {
    alone(|_| (), refuse_huge_header);
}

fn refuse_huge_header() {
    let folder = Folder::new();
    let header = fs::File::create(folder.path("big.h")).unwrap();
    header.set_len(50 << 30).unwrap();
    let include = "#define NAME(stem) #stem\n#include NAME(big.h)";
    folder.write("k.cu", storing_source(include, 1));
    let mut command = folder.command("compile k.cu --arch compute_80");
    // Without the limit under test, this one keeps NVRTC from taking all the memory there is.
    let ran = run(with_memory_limit(&mut command, 2 << 30), 1);
    assert_has(ran.stderr, &["big.h is past the limit of 256 MiB"]);

    // Without a worker, only a name that is spelled out is known in time.
    folder.write(
        "k.cu",
        storing_source("#define NAME \"big.h\"\n#include NAME", 1),
    );
    let ran = run(command.env("RTC_WORKER", "off"), 1);
    assert_has(ran.stderr, &["big.h is past the limit of 256 MiB"]);
    let peak_kib = peak_memory_of_children();
    assert!(peak_kib < 500 << 10, "{peak_kib} KiB");
}
