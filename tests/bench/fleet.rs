//! Machines that share a remote cache, each with its own checkout and an empty local cache.

use std::process::Command;
use std::{fs, thread};

use gpu_rtc_tests::minio::Minio;
use gpu_rtc_tests::{cutlass, files_under, rtc_program, source};
use serde_json::Value;

use crate::ARCH;
use crate::figures::{print_gain, timed};

const FOLLOWERS: usize = 31;
const ROUNDS_ALONE: usize = 5;

struct Node {
    checkout: tempfile::TempDir,
    command: Command,
}

impl Node {
    /// The checkout has its own copy of CUTLASS.
    fn new(server: &Minio) -> Self {
        let checkout = tempfile::tempdir().unwrap();
        let library = cutlass();
        for file in files_under(&library, "") {
            let copy = checkout
                .path()
                .join("cutlass")
                .join(file.strip_prefix(&library).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(file, copy).unwrap();
        }
        let kernel = checkout.path().join("tile_gemm.cu");
        fs::write(&kernel, source("libraries/tile_gemm.cu")).unwrap();
        let mut command = Command::new(rtc_program());
        command
            .args([
                "compile",
                "--arch",
                ARCH,
                "--message-format=json",
                "-o",
                "out.cubin",
            ])
            .args([
                "--instantiate",
                "tile_gemm<64, 64, 32>",
                "--default-device",
                "-I",
            ])
            .args([checkout.path().join("cutlass"), kernel])
            .current_dir(checkout.path())
            .env("RTC_CACHE_DIR", checkout.path().join("cache"))
            .env("RTC_REMOTE_CACHE_SECRET", "shared");
        server.serve(&mut command);
        Self { checkout, command }
    }

    /// Whether it was a hit.
    fn compile(&mut self) -> bool {
        let ran = self.command.output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        let printed = String::from_utf8(ran.stdout).unwrap();
        let record: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        record["cached"] == true
    }

    fn image(&self) -> Vec<u8> {
        fs::read(self.checkout.path().join("out.cubin")).unwrap()
    }
}

pub fn tile_gemm() {
    let server = Minio::start();
    let mut first = Node::new(&server);
    let (compile_time, is_hit) = timed(|| first.compile());
    assert!(!is_hit);

    let mut followers: Vec<_> = (0..FOLLOWERS).map(|_| Node::new(&server)).collect();
    let (together, ()) = timed(|| {
        thread::scope(|scope| {
            for node in &mut followers {
                scope.spawn(|| assert!(node.compile(), "a follower missed"));
            }
        });
    });
    assert!(followers.iter().all(|node| node.image() == first.image()));
    println!("{FOLLOWERS} more processes side by side, all hits: {together:.2?}");

    let mut times = Vec::new();
    for _ in 0..ROUNDS_ALONE {
        let mut node = Node::new(&server);
        let (time, is_hit) = timed(|| node.compile());
        assert!(is_hit);
        times.push(time);
    }
    print_gain(
        "one process alone, a remote hit against that compile",
        &times,
        &[compile_time],
    );
}
