//! Kills, a full disk and a vanishing cache. Every answer is right or a clear error.

use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use rtc_compiler::{Compiler, ErrorKind, Link, Nvvm, Request};
use rustix::process::Signal;

use crate::support::*;

/// Eight processes compile overlapping requests into one small cache, while they are killed at
/// random and the cache is removed every tenth time.
fn share_a_cache_under_fire(kills: usize) {
    if is_child() {
        let (mut random, compiler) = (fastrand::Rng::new(), || {
            Compiler::builder().no_workers().build().unwrap()
        });
        // It ends with the test, however that ends.
        let parent = std::os::unix::process::parent_id();
        while std::os::unix::process::parent_id() == parent {
            let value = random.i64(0..40);
            assert_eq!(
                stored(&compiler().compile(storing("", value)).unwrap()),
                value
            );
            println!("answered");
        }
        return;
    }
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let answers = fs::File::options()
        .create(true)
        .append(true)
        .open(folder.path("answers"))
        .unwrap();
    let start = || {
        this_test_again()
            .env("RTC_CACHE_DIR", folder.path("cache"))
            .env("RTC_CACHE_SIZE", "100K")
            .stdout(Stdio::from(answers.try_clone().unwrap()))
            .spawn()
            .unwrap()
    };
    let count = || folder.read("answers").matches("answered").count();
    let mut writers: Vec<_> = (0..8).map(|_| start()).collect();
    let (mut removals, mut ended_alone) = (0, 0);
    let mut kill = |mut writer: process::Child| {
        writer.kill().unwrap();
        if writer.wait().unwrap().signal() != Some(Signal::KILL.as_raw()) {
            ended_alone += 1;
        }
    };
    for round in 0..kills {
        let before = count();
        eventually("the writers go on", || count() > before);
        thread::sleep(Duration::from_millis(random.u64(..150)));
        kill(std::mem::replace(&mut writers[random.usize(..8)], start()));
        if round % 10 == 5 {
            removals += 1;
            // This can fail part of the way, since the writers go on adding files.
            let _ = fs::remove_dir_all(folder.path("cache"));
        }
    }
    writers.into_iter().for_each(kill);
    assert_eq!(
        ended_alone, 0,
        "a writer crashed, or got a wrong answer or an error"
    );
    assert!(removals > 0, "the cache was never removed");
    let compiler = folder.cached();
    (0..40).for_each(|value| {
        assert_eq!(
            stored(&compiler.compile(storing("", value)).unwrap()),
            value
        )
    });
    println!(
        "counts: {} right answers through {kills} killed writers and {removals} removals of the cache",
        count()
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
        let mut command = Command::new("sh");
        command
            .args([
                "-c",
                &format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" compile saxpy.cu {arguments}"),
            ])
            .arg(rtc_program());
        run(
            command
                .current_dir(folder.root())
                .env("RTC_CACHE_DIR", folder.path("cache")),
            status,
        )
    };
    assert_has(
        with_little_room("--arch compute_80 -o -", 0).stdout,
        &[".entry saxpy", "ret;"],
    );
    assert_has(
        with_little_room("--arch 80", 1).stderr,
        &["cannot write saxpy.cubin"],
    );
    assert_has(
        with_little_room("--arch 80 -o /dev/full", 1).stderr,
        &["No space left"],
    );
    assert!(folder.read("saxpy.cubin") == "the last good one" && folder.entries().is_empty());
    assert!(
        files_under(folder.root(), ".part").is_empty()
            && folder.root().read_dir().unwrap().count() == 3
    );
}

fn mixed_request(number: i64) -> Request {
    let value = number % 700;
    match number % 10 {
        0 => storing("", "missing").into(),
        1 => Nvvm::new("sine.ll", sine().replace("@sine", &format!("@sine{value}")))
            .arch(PTX_ARCH)
            .into(),
        2 if since(12, 0) => Link::new().source(storing("", value)).arch(PTX_ARCH).into(),
        _ => storing("", value).into(),
    }
}

fn kill_workers_through(requests: i64) {
    let folder = Folder::new();
    let compiler = with_workers()
        .jobs(3)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    let (done, mut crashes, mut samples) = (AtomicBool::new(false), 0, Vec::new());
    let kills = thread::scope(|scope| {
        let killer = scope.spawn(|| {
            let (mut random, mut kills) = (fastrand::Rng::with_seed(2), 0);
            while !done.load(Ordering::Relaxed) {
                thread::sleep(Duration::from_millis(random.u64(..400)));
                kills += usize::from(
                    random
                        .choice(children_of(process::id()))
                        .is_some_and(|worker| signal(worker, Signal::KILL)),
                );
            }
            kills
        });
        let mut wrong = Vec::new();
        for part in 0..4 {
            let numbers: Vec<_> = (part * requests / 4..(part + 1) * requests / 4).collect();
            compiler.compile_each(
                numbers.iter().map(|&number| mixed_request(number)),
                |index, result| {
                    let (number, value) = (numbers[index], numbers[index] % 700);
                    let is_right = match (&result, number % 10) {
                        (Err(error), _) if error.kind() == ErrorKind::Crash => {
                            crashes += 1;
                            error.message().contains("SIGKILL")
                        }
                        (Err(error), 0) => error.to_string().contains("\"missing\""),
                        (Ok(output), 1) => output.kernels() == [format!("sine{value}")],
                        (Ok(output), 2..) => output.ptx().unwrap().contains(&format!(" {value};")),
                        _ => false,
                    };
                    wrong.extend((!is_right).then(|| format!("{number}: {result:?}")));
                },
            );
            samples.push((
                process_status(process::id(), "VmRSS").unwrap(),
                fs::read_dir("/proc/self/fd").unwrap().count(),
            ));
        }
        done.store(true, Ordering::Relaxed);
        assert_eq!(wrong, [""; 0]);
        killer.join().unwrap()
    });
    let ((first_memory, first_files), (last_memory, last_files)) = (samples[0], samples[3]);
    println!(
        "counts: {requests} requests through {kills} killed workers, of which {crashes} failed with the cause; memory {first_memory} to {last_memory} KiB; open files {first_files} to {last_files}"
    );
    assert!(
        crashes > 0
            && crashes <= kills
            && last_memory < first_memory + (16 << 10)
            && last_files <= first_files + 8
    );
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
