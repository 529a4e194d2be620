//! Temporary folders and caches as containers and clusters have them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use crate::support::*;

/// Writes three sources whose header needs a temporary copy, and gives the command that compiles them.
fn batch_with_copies(folder: &Folder) -> Command {
    folder.write(
        "marked.h",
        "\u{feff}// NVRTC cannot read a byte order mark.",
    );
    for (value, name) in ["a.cu", "b.cu", "c.cu"].iter().enumerate() {
        folder.write(name, slow_source("#include \"marked.h\"", value));
    }
    fs::create_dir(folder.path("tmp")).unwrap();
    let mut command = folder.command("compile a.cu b.cu c.cu -j 1 --arch compute_80 --no-cache");
    command
        .env("TMPDIR", folder.path("tmp"))
        .stderr(Stdio::null());
    command
}

/// Waits until the worker of `rtc` has left files in the temporary folder, and gives its id.
fn worker_with_files(rtc: &Child, folder: &Folder) -> u32 {
    let worker = busy_worker(rtc.id());
    eventually("the worker writes a file", || {
        !files_under(&folder.path("tmp"), "marked.h").is_empty()
    });
    worker
}

#[test]
#[ignore = "needs user namespaces"]
fn namespaces_a_small_temporary_folder_costs_only_speed() {
    let folder = Folder::new();
    let rtc = batch_with_copies(&folder);
    // The first has room for the copies, and the second for nothing.
    for size in ["1m", "4k"] {
        let mount = format!("mount -t tmpfs -o size={size} tmpfs tmp && exec \"$@\"");
        let mut command = Command::new("unshare");
        command.args([
            "--user",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            &mount,
            "sh",
        ]);
        command.arg(rtc.get_program()).args(rtc.get_args());
        run(
            command
                .current_dir(folder.root())
                .env("TMPDIR", folder.path("tmp")),
            0,
        );
        assert_has(folder.read("c.ptx"), &[" 2;"]);
        fs::remove_file(folder.path("c.ptx")).unwrap();
    }
}

#[test]
fn a_later_run_removes_what_a_killed_one_left_and_nothing_else() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut rtc = batch_with_copies(&folder).spawn().unwrap();
    let worker = worker_with_files(&rtc, &folder);
    assert!(signal(worker, Signal::STOP));
    let other = folder.write(&format!("tmp/rtc-{}/notes.txt", "0".repeat(32)), "");
    let later_run = || {
        let mut command = folder.command("compile saxpy.cu --arch 80 --no-cache");
        run(command.env("TMPDIR", folder.path("tmp")), 0);
        files_under(&folder.path("tmp"), "")
    };
    let in_use = files_under(&folder.path("tmp"), "");
    assert_eq!(later_run(), in_use);

    rtc.kill().unwrap();
    rtc.wait().unwrap();
    signal(worker, Signal::KILL);
    eventually("the worker ends", || !is_running(worker));
    assert_eq!(later_run(), [other]);
}

#[test]
fn a_later_run_removes_what_a_killed_one_left_beside_an_output_or_a_bundle() {
    for arguments in ["-o out/killed", "--save-bundle out/killed"] {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        let users_own = folder.write("out/.rtc-config", "");
        let compile = "compile saxpy.cu --arch 80";
        folder.kill_rtc_at_rename(&format!("{compile} {arguments}"), "out/killed");
        assert!(files_under(&folder.path("out"), "").len() > 1);

        folder.rtc(&format!("{compile} -o out/later"), 0);
        let left = files_under(&folder.path("out"), "");
        assert_eq!(left, [users_own, folder.path("out/later")]);
    }
}

#[test]
fn a_later_run_removes_what_a_killed_one_left_in_the_cache() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let leftovers = || [".part", ".lock"].map(|ending| files_under(&folder.path("cache"), ending));
    folder.kill_rtc_at_rename("compile saxpy.cu --arch 80", ".result");
    assert!(!leftovers().concat().is_empty());

    folder.rtc("compile saxpy.cu --arch 86", 0);
    let left = leftovers().concat();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn a_folder_whose_lock_cannot_be_tried_is_removed_after_a_day() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let scratch = |digit: &str| format!("tmp/rtc-{}", digit.repeat(32));
    let recent = folder.write(&format!("{}/rtc-lock-elsewhere", scratch("0")), "");
    let not_ours = folder.write(&format!("{}/notes.txt", scratch("1")), "");
    folder.write(&format!("{}/rtc-lock-elsewhere", scratch("2")), "");
    let long_ago = SystemTime::now() - Duration::from_secs(25 * 3600);
    for digit in ["1", "2"] {
        let old = fs::File::open(folder.path(&scratch(digit))).unwrap();
        old.set_modified(long_ago).unwrap();
    }
    let mut command = folder.command("compile saxpy.cu --arch 80 --no-cache");
    run(command.env("TMPDIR", folder.path("tmp")), 0);
    assert_eq!(files_under(&folder.path("tmp"), ""), [recent, not_ours]);
}

#[test]
fn a_suspended_compile_does_not_block_the_same_request() {
    let folder = Folder::new();
    folder.write("k.cu", slow_source("", 1));
    let compile = || folder.command("compile k.cu --arch compute_80");
    let mut suspended = compile().stderr(Stdio::null()).spawn().unwrap();
    busy_worker(suspended.id());
    assert!(signal(suspended.id(), Signal::STOP));

    let mut other = compile().stderr(Stdio::null()).spawn().unwrap();
    eventually("the other compile ends", || {
        other.try_wait().unwrap().is_some()
    });
    assert!(other.wait().unwrap().success());
    assert_eq!(output_record(compile())["cached"], true);
    assert!(signal(suspended.id(), Signal::CONT));
    assert!(suspended.wait().unwrap().success());
}

#[test]
fn a_slow_compile_is_waited_for_while_its_host_runs() {
    let folder = Folder::new();
    folder.write("k.cu", slow_source("", 1));
    let compile = || folder.command("compile k.cu --arch compute_80");
    let mut first = compile().stderr(Stdio::null()).spawn().unwrap();
    let worker = busy_worker(first.id());
    assert!(signal(worker, Signal::STOP));
    std::thread::scope(|scope| {
        let second = scope.spawn(|| output_record(compile()));
        // The length of the wait is what is tested: a stalled process is given up after 10 s.
        std::thread::sleep(Duration::from_secs(13));
        assert!(signal(worker, Signal::CONT));
        assert_eq!(second.join().unwrap()["cached"], true);
    });
    assert!(first.wait().unwrap().success());
}

#[test]
fn a_cache_works_without_locks() {
    const AS_ON_LUSTRE: &str = "#include <errno.h>\n\
                                int flock(int file, int operation) { errno = ENOSYS; return -1; }";
    let folder = Folder::with_samples(&["half_scale.cu"]);
    let library = folder.shared_library("no_flock.so", AS_ON_LUSTRE);
    for is_cached in [false, true] {
        let mut command = folder.command("compile half_scale.cu --arch 80");
        command.env("LD_PRELOAD", &library);
        let record = output_record(command);
        assert!(record["not_cached"].is_null(), "{record}");
        assert_eq!(record["cached"], is_cached);
    }
    assert!(files_under(&folder.path("cache"), ".part").is_empty());
}

#[test]
fn an_abandoned_file_is_evicted_where_a_lock_needs_write_access() {
    const AS_ON_NFS: &str = "#include <errno.h>\n#include <fcntl.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n\
        int flock(int file, int operation) {\n\
            if ((fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) { errno = EBADF; return -1; }\n\
            return syscall(SYS_flock, file, operation);\n\
        }";
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let abandoned = folder.write(
        &format!("cache/rtc-v3/00/{}.part", "0".repeat(64)),
        vec![0; 1 << 20],
    );
    let mut command = folder.command("compile saxpy.cu --arch 80");
    command.env("LD_PRELOAD", folder.shared_library("nfs.so", AS_ON_NFS));
    run(command.env("RTC_CACHE_SIZE", "1M"), 0);
    assert!(!abandoned.exists());
}

#[test]
fn a_cache_that_is_ignored_says_why() {
    let folder = Folder::new();
    folder.cached().compile(storing("", 1)).unwrap();
    obey_permissions();
    // To its owner, this is what the folder that root made is to any other user.
    for (mode, reason) in [(0o000, "ermission denied"), (0o777, "everyone can write")] {
        fs::set_permissions(
            folder.path("cache/rtc-v3"),
            fs::Permissions::from_mode(mode),
        )
        .unwrap();
        let output = folder.cached().compile(storing("", 1)).unwrap();
        assert_has(output.not_cached().unwrap(), &[reason]);
        let usage = folder.cached().cache_usage().unwrap();
        assert_has(usage.problem.unwrap(), &[reason]);
    }
}
