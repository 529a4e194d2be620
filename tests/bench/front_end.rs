//! What someone who edits a kernel waits for: a first compile, and then each edit in a new process.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use gpu_rtc_tests::{rtc_program, source};
use rtc_compiler::{Compiler, Cuda};

use crate::processes::{Program, side_by_side};
use crate::{ARCH, assert_same_code, median, print_cost, print_gain, timed};

const ROUNDS: usize = 5;
const LAUNCHER: &str = "__global__ void nothing() {}\nvoid launch() { nothing<<<1, 1>>>(); }\n";

#[derive(Clone, Copy, Debug)]
enum Interface {
    Command,
    /// A new `Compiler`, which starts a new worker.
    Library,
}

/// The times of one source through one interface. A first compile has an empty cache, and an edit follows it.
#[derive(Default)]
struct Times {
    firsts: Vec<Duration>,
    edits: Vec<Duration>,
}

/// The medians for two forms of one kernel, which took turns with bare NVRTC.
struct Medians {
    bare: Duration,
    first: [Duration; 2],
    edited: [Duration; 2],
}

pub fn heavy_headers() {
    let block_sum = source("block_sum.cu")
        + "template __global__ void block_sum<128, 4>(const float*, float*);\n";
    let mut samples = vec![("block_sum.cu", block_sum)];
    for name in ["cut/cub.cu", "cut/groups.cu", "cut/libcudacxx.cu"] {
        samples.push((name, source(name)));
    }
    for (name, text) in samples {
        for interface in [Interface::Command, Interface::Library] {
            let Medians {
                bare,
                first,
                edited,
            } = take_turns(interface, [&text, &format!("{text}{LAUNCHER}")]);
            let case = format!("{name}, {interface:?}");
            print_gain(&format!("{case}, first"), first[0], bare);
            print_gain(&format!("{case}, edited"), edited[0], bare);
            print_cost(
                &format!("{case}, first, with a launcher against without"),
                first[1],
                first[0],
            );
            print_cost(
                &format!("{case}, edited, with a launcher against without"),
                edited[1],
                edited[0],
            );
        }
    }
}

/// Bare NVRTC has no `<stdint.h>`, so it gets the kernel without that.
pub fn small_kernel() {
    let text = source("saxpy.cu");
    for interface in [Interface::Command, Interface::Library] {
        let medians = take_turns(interface, [&text, &format!("#include <stdint.h>\n{text}")]);
        for (form, name) in ["saxpy.cu", "saxpy.cu with <stdint.h>"].iter().enumerate() {
            let case = format!("{name}, {interface:?}");
            print_cost(&format!("{case}, first"), medians.first[form], medians.bare);
            print_cost(
                &format!("{case}, edited"),
                medians.edited[form],
                medians.bare,
            );
        }
    }
}

/// Bare NVRTC compiles the first of the `forms`, in a new process each time.
fn take_turns(interface: Interface, forms: [&str; 2]) -> Medians {
    let mut bare = Vec::new();
    let mut times: [Times; 2] = Default::default();
    for _ in 0..ROUNDS {
        let (time, theirs) = side_by_side(&[Program::new(forms[0])], 1);
        bare.push(time);
        for (text, times) in forms.iter().zip(&mut times) {
            let folder = tempfile::tempdir().unwrap();
            let (time, cubin) = compile(interface, folder.path(), text);
            times.firsts.push(time);
            // The launcher comes with a further kernel.
            if !text.ends_with(LAUNCHER) {
                assert_same_code(&cubin, &theirs[0]);
            }
            let edited = format!("{text}constexpr int EDITED = 1;\n");
            times
                .edits
                .push(compile(interface, folder.path(), &edited).0);
        }
    }
    Medians {
        bare: median(bare),
        first: times.each_ref().map(|each| median(each.firsts.clone())),
        edited: times.map(|each| median(each.edits)),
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
