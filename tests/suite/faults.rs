//! Kills, a full disk and a vanishing cache. Every answer is right or a clear error.

use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::{self, Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, mem, thread};

use rtc_compiler::{Compiler, ErrorKind, Link, Nvvm, Output, Request};
use rustix::process::Signal;

use crate::support::*;

const WRITERS: usize = 8;
/// How many different requests the writers make.
const VALUES: i64 = 40;

/// Watches the parent, so that a writer ends with the test even if the test is killed.
fn write_to_the_cache_until_orphaned() {
    let mut random = fastrand::Rng::new();
    let parent = parent_id();
    while parent_id() == parent {
        let value = random.i64(0..VALUES);
        let compiler = Compiler::builder().no_workers().build().unwrap();
        assert_eq!(value_of(&compiler, storing("", value)), value);
        println!("answered");
    }
}

fn start_writer(folder: &Folder, answers: &fs::File) -> Child {
    this_test_again()
        .env("RTC_CACHE_DIR", folder.path("cache"))
        .env("RTC_CACHE_SIZE", "100K")
        .stdout(answers.try_clone().unwrap())
        .spawn()
        .unwrap()
}

fn kill_writer(mut writer: Child) -> ExitStatus {
    writer.kill().unwrap();
    writer.wait().unwrap()
}

/// Eight processes compile overlapping requests into one small cache, while they are killed at
/// random and the cache is removed every tenth time.
fn share_a_cache_under_fire(kills: usize) {
    if is_child() {
        write_to_the_cache_until_orphaned();
        return;
    }
    let folder = Folder::new();
    let answers = fs::File::options()
        .create(true)
        .append(true)
        .open(folder.path("answers"))
        .unwrap();
    let count_answers = || folder.read("answers").matches("answered").count();
    let mut writers = Vec::new();
    for _ in 0..WRITERS {
        writers.push(start_writer(&folder, &answers));
    }

    let mut random = fastrand::Rng::with_seed(1);
    let mut endings = Vec::new();
    let mut removals = 0;
    for round in 0..kills {
        let before = count_answers();
        eventually("the writers go on", || count_answers() > before);
        thread::sleep(Duration::from_millis(random.u64(..150)));
        let replacement = start_writer(&folder, &answers);
        let victim = mem::replace(&mut writers[random.usize(..WRITERS)], replacement);
        endings.push(kill_writer(victim));
        if round % 10 == 5 {
            removals += 1;
            // This can fail part of the way, since the writers go on adding files.
            let _ = fs::remove_dir_all(folder.path("cache"));
        }
    }
    for writer in writers {
        endings.push(kill_writer(writer));
    }

    for ending in endings {
        assert_eq!(
            ending.signal(),
            Some(Signal::KILL.as_raw()),
            "a writer crashed, or got a wrong answer or an error: {ending}"
        );
    }
    assert!(removals > 0, "the cache was never removed");
    let compiler = folder.cached();
    for value in 0..VALUES {
        assert_eq!(value_of(&compiler, storing("", value)), value);
    }
    println!(
        "counts: {} right answers through {kills} killed writers and {removals} removals of the cache",
        count_answers()
    );
}

#[test]
fn writers_are_killed_and_the_cache_is_removed() {
    share_a_cache_under_fire(25);
}

#[test]
#[ignore = "long"]
fn long_run_of_killed_writers() {
    share_a_cache_under_fire(500);
}

#[test]
fn a_full_disk_costs_only_speed_and_leaves_no_half_file() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.write("saxpy.cubin", "the last good one");
    // Writes past 512 bytes fail part of the way, as they do when a disk fills up.
    let with_little_room = |arguments: &str, status| {
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" compile saxpy.cu {arguments}");
        let mut command = Command::new("sh");
        command
            .args(["-c", &script])
            .arg(rtc_program())
            .current_dir(folder.root())
            .env("RTC_CACHE_DIR", folder.path("cache"));
        run(&mut command, status)
    };
    let to_stdout = with_little_room("--arch compute_80 -o -", 0);
    assert_has(to_stdout.stdout, &[".entry saxpy", "ret;"]);
    let to_file = with_little_room("--arch 80", 1);
    assert_has(to_file.stderr, &["cannot write saxpy.cubin"]);
    let to_full_device = with_little_room("--arch 80 -o /dev/full", 1);
    assert_has(to_full_device.stderr, &["No space left"]);

    assert_eq!(folder.read("saxpy.cubin"), "the last good one");
    let entries = folder.entries();
    assert!(entries.is_empty(), "{entries:?}");
    let partial_files = files_under(folder.root(), ".part");
    assert!(partial_files.is_empty(), "{partial_files:?}");
    let names = folder.root().read_dir().unwrap().count();
    assert_eq!(names, 3, "only the source, the cubin and the cache remain");
}

fn mixed_request(number: i64) -> Request {
    let value = number % 700;
    match number % 10 {
        0 => storing("", "missing").into(),
        1 => {
            let renamed = sine().replace("@sine", &format!("@sine{value}"));
            Nvvm::new("sine.ll", renamed).arch(PTX_ARCH).into()
        }
        2 if since(12, 0) => Link::new().source(storing("", value)).arch(PTX_ARCH).into(),
        _ => storing("", value).into(),
    }
}

/// Whether `result` is the answer to `mixed_request(number)`, or says that its worker was killed.
fn is_right(number: i64, result: &rtc_compiler::Result<Output>) -> bool {
    let value = number % 700;
    match result {
        Err(error) if error.kind() == ErrorKind::Crash => error.message().contains("SIGKILL"),
        Err(error) => number % 10 == 0 && error.to_string().contains("\"missing\""),
        Ok(output) => match number % 10 {
            0 => false,
            1 => output.kernels() == [format!("sine{value}")],
            _ => output.ptx().unwrap().contains(&format!(" {value};")),
        },
    }
}

/// Kills this process's workers at random until `done` is set, and gives the number of kills.
fn kill_workers_until(done: &AtomicBool) -> usize {
    let mut random = fastrand::Rng::with_seed(2);
    let mut kills = 0;
    while !done.load(Ordering::Relaxed) {
        thread::sleep(Duration::from_millis(random.u64(..400)));
        let Some(worker) = random.choice(children_of(process::id())) else {
            continue;
        };
        if signal(worker, Signal::KILL) {
            kills += 1;
        }
    }
    kills
}

/// What this process holds.
struct Usage {
    memory_kib: u64,
    open_files: usize,
}

impl Usage {
    fn now() -> Self {
        Self {
            memory_kib: process_status(process::id(), "VmRSS").unwrap(),
            open_files: fs::read_dir("/proc/self/fd").unwrap().count(),
        }
    }
}

fn kill_workers_through(requests: i64) {
    let folder = Folder::new();
    let compiler = with_workers()
        .jobs(3)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    let done = AtomicBool::new(false);
    let mut crashes = 0;
    let mut wrong = Vec::new();
    let mut usages = Vec::new();
    let kills = thread::scope(|scope| {
        let killer = scope.spawn(|| kill_workers_until(&done));
        for quarter in 0..4 {
            let start = quarter * requests / 4;
            let end = (quarter + 1) * requests / 4;
            compiler.compile_each((start..end).map(mixed_request), |index, result| {
                let number = start + index as i64;
                if let Err(error) = &result
                    && error.kind() == ErrorKind::Crash
                {
                    crashes += 1;
                }
                if !is_right(number, &result) {
                    wrong.push(format!("{number}: {result:?}"));
                }
            });
            usages.push(Usage::now());
        }
        done.store(true, Ordering::Relaxed);
        killer.join().unwrap()
    });
    assert!(wrong.is_empty(), "{wrong:#?}");

    let first = &usages[0];
    let last = &usages[3];
    println!(
        "counts: {requests} requests through {kills} killed workers, of which {crashes} failed \
         with the cause; memory {} to {} KiB; open files {} to {}",
        first.memory_kib, last.memory_kib, first.open_files, last.open_files
    );
    assert!(crashes > 0, "no kill reached a busy worker");
    assert!(crashes <= kills, "a kill must cost at most one request");
    assert!(last.memory_kib < first.memory_kib + (16 << 10));
    assert!(last.open_files <= first.open_files + 8);
}

#[test]
fn workers_are_killed_at_random() {
    alone(|_| (), || kill_workers_through(200));
}

#[test]
#[ignore = "long"]
fn long_run_of_killed_workers() {
    alone(|_| (), || kill_workers_through(2000));
}
