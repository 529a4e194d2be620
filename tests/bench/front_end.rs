//! What someone who edits a kernel waits for: a first compile, and then each edit in a new process.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use gpu_rtc_tests::{rtc_program, source};
use rtc_compiler::{Compiler, Cuda};

use crate::processes::{Program, side_by_side};
use crate::{ARCH, assert_same_code, median, print_cost, print_gain, timed};

const ROUNDS: usize = 7;
const LAUNCHER: &str = "__global__ void nothing() {}\nvoid launch() { nothing<<<1, 1>>>(); }\n";

#[derive(Clone, Copy, Debug)]
enum Interface {
    Command,
    /// A new `Compiler`, which starts a new worker.
    Library,
}

/// The median times of the first compiles, each with an empty cache, and of the edits that follow them.
struct Times {
    first: Duration,
    edited: Duration,
    cubin: Vec<u8>,
}

pub fn heavy_headers() {
    let block_sum = source("block_sum.cu")
        + "template __global__ void block_sum<128, 4>(const float*, float*);\n";
    let mut samples = vec![("block_sum.cu", block_sum)];
    for name in ["cut/cub.cu", "cut/groups.cu", "cut/libcudacxx.cu"] {
        samples.push((name, source(name)));
    }
    for (name, text) in samples {
        let (peer, theirs) = bare(&text);
        for interface in [Interface::Command, Interface::Library] {
            let ours = time(interface, &text);
            assert_same_code(&ours.cubin, &theirs);
            print_gain(&format!("{name}, {interface:?}, first"), ours.first, peer);
            print_gain(&format!("{name}, {interface:?}, edited"), ours.edited, peer);
            let with_launcher = time(interface, &format!("{text}{LAUNCHER}"));
            let case = format!("{name}, {interface:?}, with a launcher against without");
            print_cost(&format!("{case}, first"), with_launcher.first, ours.first);
            print_cost(
                &format!("{case}, edited"),
                with_launcher.edited,
                ours.edited,
            );
        }
    }
}

/// Bare NVRTC has no `<stdint.h>`, so it gets the kernel without that.
pub fn small_kernel() {
    let text = source("saxpy.cu");
    let (peer, theirs) = bare(&text);
    for (name, before) in [
        ("saxpy.cu", ""),
        ("saxpy.cu with <stdint.h>", "#include <stdint.h>\n"),
    ] {
        for interface in [Interface::Command, Interface::Library] {
            let ours = time(interface, &format!("{before}{text}"));
            assert_same_code(&ours.cubin, &theirs);
            print_cost(&format!("{name}, {interface:?}, first"), ours.first, peer);
            print_cost(&format!("{name}, {interface:?}, edited"), ours.edited, peer);
        }
    }
}

/// The median time of a new process that calls NVRTC once, and its cubin.
fn bare(text: &str) -> (Duration, Vec<u8>) {
    let mut times = Vec::new();
    let mut cubin = Vec::new();
    for _ in 0..ROUNDS {
        let (time, mut cubins) = side_by_side(&[Program::new(text)], 1);
        times.push(time);
        cubin = cubins.remove(0);
    }
    (median(times), cubin)
}

fn time(interface: Interface, text: &str) -> Times {
    let mut firsts = Vec::new();
    let mut edits = Vec::new();
    let mut cubin = Vec::new();
    for _ in 0..ROUNDS {
        let folder = tempfile::tempdir().unwrap();
        firsts.push(compile(interface, folder.path(), text).0);
        let edited = format!("{text}constexpr int EDITED = 1;\n");
        let (time, image) = compile(interface, folder.path(), &edited);
        edits.push(time);
        cubin = image;
    }
    Times {
        first: median(firsts),
        edited: median(edits),
        cubin,
    }
}

fn compile(interface: Interface, folder: &Path, text: &str) -> (Duration, Vec<u8>) {
    let path = folder.join("k.cu");
    let cache = folder.join("cache");
    fs::write(&path, text).unwrap();
    match interface {
        Interface::Command => {
            let mut command = Command::new(rtc_program());
            command.args(["compile", "k.cu", "--arch", ARCH]);
            command
                .current_dir(folder)
                .env("RTC_CACHE_DIR", cache)
                .stderr(Stdio::null());
            let (time, status) = timed(|| command.status().unwrap());
            assert!(status.success());
            (time, fs::read(folder.join("k.cubin")).unwrap())
        }
        Interface::Library => timed(|| {
            let compiler = Compiler::builder().cache_dir(cache).build().unwrap();
            let output = compiler.compile(Cuda::file(path).arch(ARCH)).unwrap();
            assert!(!output.is_cached());
            output.image().to_vec()
        }),
    }
}
