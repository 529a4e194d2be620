//! A fleet that shares a real S3 server.

use std::process::Command;
use std::sync::mpsc;
use std::thread;

use gpu_rtc_tests::minio::{Minio, SECRET_KEY};
use serde_json::Value;

use crate::support::*;

const SHARED_SECRET: &str = "hunter2-shared";

/// A machine with its own checkout and an empty cache.
struct Node {
    folder: Folder,
    command: Command,
}

impl Node {
    fn new(server: &Minio, arguments: &str) -> Self {
        let folder = Folder::new();
        folder.write("value.h", "#define VALUE 7\n");
        folder.write("k.cu", storing_source("#include \"value.h\"", "VALUE"));
        let mut command = folder.command(arguments);
        server
            .serve(&mut command)
            .env("RTC_REMOTE_CACHE_SECRET", SHARED_SECRET);
        Self { folder, command }
    }

    fn compiling(server: &Minio) -> Self {
        Self::new(server, "compile k.cu --arch compute_80")
    }

    /// Checks the result, and gives what the command said.
    #[track_caller]
    fn compile(mut self) -> String {
        let stderr = run(&mut self.command, 0).stderr;
        assert_eq!(stored_in(&self.folder.read("k.ptx")), 7);
        assert!(stderr.matches("warning").count() <= 1, "{stderr}");
        assert_lacks(&stderr, SHARED_SECRET);
        assert_lacks(&stderr, SECRET_KEY);
        stderr
    }
}

/// Runs a fleet, and calls `disturb` when its first node has hit and the others are at work.
fn disturbed_fleet(disturb: impl FnOnce(&mut Minio)) -> Minio {
    let mut server = Minio::start();
    assert_lacks(Node::compiling(&server).compile(), "cached");
    let nodes: Vec<_> = (0..8).map(|_| Node::compiling(&server)).collect();
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        for node in nodes {
            let sender = sender.clone();
            scope.spawn(move || sender.send(node.compile()));
        }
        drop(sender);
        assert_has(finished.recv().unwrap(), &["cached"]);
        disturb(&mut server);
    });
    server
}

#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn objects_lie_under_the_prefix_and_are_there_when_the_command_ends() {
    let server = Minio::start();
    assert_lacks(Node::compiling(&server).compile(), "warning");
    let objects = server.objects();
    assert_eq!(objects.len(), 2);
    assert!(
        objects
            .iter()
            .all(|name| name.starts_with("team/cache/rtc-v3/"))
    );
}

#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn killing_the_server_costs_only_the_hits() {
    let server = disturbed_fleet(Minio::kill);
    assert_has(Node::compiling(&server).compile(), &["is not being used"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn freezing_the_server_costs_only_the_hits() {
    let server =
        disturbed_fleet(|server| assert!(signal(server.id(), rustix::process::Signal::STOP)));
    assert_has(Node::compiling(&server).compile(), &["too slow"]);
}

#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn damaging_the_objects_costs_only_the_hits() {
    let damage = |server: &mut Minio| {
        for name in server.objects() {
            server.change(&name, |bytes| {
                let last = bytes.last_mut().unwrap();
                *last = last.wrapping_add(1);
            });
        }
    };
    let mut server = disturbed_fleet(damage);
    damage(&mut server);
    assert_has(Node::compiling(&server).compile(), &["damaged"]);
    assert_has(Node::compiling(&server).compile(), &["cached"]);
}

#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn wrong_settings_are_named() {
    let server = Minio::start();
    for (name, value, cause) in [
        (
            "AWS_SECRET_ACCESS_KEY",
            "wrong",
            "the secret access key is wrong",
        ),
        ("AWS_ACCESS_KEY_ID", "wrong", "the access key is not known"),
        ("AWS_SKIP_SIGNATURE", "true", "access is denied"),
        (
            "RTC_REMOTE_CACHE",
            "s3://absent",
            "the bucket does not exist",
        ),
    ] {
        let mut node = Node::compiling(&server);
        node.command.env(name, value);
        assert_has(node.compile(), &[cause]);
    }
}

#[test]
#[ignore = "needs MinIO in RTC_TEST_MINIO"]
fn info_and_stats_tell_whether_it_answers_and_no_secret() {
    let mut server = Minio::start();
    for answers in [true, false] {
        let printed = |arguments| {
            let mut node = Node::new(&server, arguments);
            let stdout = run(&mut node.command, 0).stdout;
            assert_lacks(&stdout, "hunter2");
            stdout
        };
        for arguments in ["info --json", "cache stats --json"] {
            let facts: Value = serde_json::from_str(&printed(arguments)).unwrap();
            assert_eq!(facts["remote_cache"]["url"], "s3://kernels/team/cache");
            assert_eq!(facts["remote_cache"]["authenticated"], true);
            assert_eq!(facts["remote_cache"]["answers"], answers);
        }
        let verdict = if answers {
            ") answers"
        } else {
            "does not answer: connection refused"
        };
        for arguments in ["info", "cache stats"] {
            assert_has(printed(arguments), &["s3://kernels/team/cache", verdict]);
        }
        server.kill();
    }
}
