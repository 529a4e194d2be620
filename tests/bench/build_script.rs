//! All of candle-kernels in a build script, cold, against nvcc on every core. Both sides make cubins.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use gpu_rtc_tests::{candle, files_under, nvcc};
use rtc_compiler::build::Kernels;

use crate::code::{fail, kernel_names};
use crate::figures::{print_gain, rounds, timed};
use crate::interface::time_to_run;
use crate::ports::candle_folder;
use crate::{ARCH, cores, is_chosen, peers};

pub const NAME: &str = "build-script";

/// The first argument of a process that is to be the [`script`].
pub const CHILD: &str = "as-build-script";

/// What candle's own script passes.
const OPTIONS: [&str; 2] = ["-std=c++17", "-O3"];

pub fn script(files: &[String]) {
    let kernels = Kernels::new(candle_folder()).files(files);
    kernels.options(OPTIONS).arch(ARCH).build().unwrap();
}

/// nvcc's machine code is not always NVRTC's, so the kernels' names are compared.
pub fn of_candle() {
    if !peers::has_nvcc(NAME) {
        return;
    }
    let mut paths = Vec::new();
    for file in candle() {
        if is_chosen(NAME, file.stem()) {
            paths.push(file.path);
        }
    }
    // The longest files start first, so that no core is left with one at the end.
    paths.sort_by_key(|path| Reverse(path.metadata().unwrap().len()));
    let sources = candle_folder();

    let mut ours = Vec::new();
    let mut peer = Vec::new();
    for _ in 0..rounds() {
        let (time, theirs) = timed(|| nvcc_on_every_core(&paths));
        peer.push(time);

        let out_dir = tempfile::tempdir().unwrap();
        let cache = tempfile::tempdir().unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .arg(CHILD)
            .args(
                paths
                    .iter()
                    .map(|path| path.strip_prefix(&sources).unwrap()),
            )
            .env("OUT_DIR", out_dir.path())
            .env("NUM_JOBS", cores().to_string())
            .env("RTC_CACHE_DIR", cache.path());
        ours.push(time_to_run(&mut command));

        let mut cubins = Vec::new();
        for path in files_under(out_dir.path(), ".cubin") {
            cubins.push(fs::read(path).unwrap());
        }
        if names_in(&cubins) != names_in(&theirs) {
            fail("the build script's kernels are not nvcc's");
        }
    }
    let case = format!(
        "{} of candle's files in a build script against nvcc in {} processes",
        paths.len(),
        cores()
    );
    print_gain(&case, &ours, &peer);
}

/// The cubins, in no particular order.
fn nvcc_on_every_core(paths: &[PathBuf]) -> Vec<Vec<u8>> {
    let mut options = vec!["-cubin".to_owned(), format!("-arch={ARCH}")];
    options.extend(OPTIONS.map(str::to_owned));
    let next = AtomicUsize::new(0);
    let compile_some = || {
        let mut cubins = Vec::new();
        while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed)) {
            cubins.push(nvcc::compile(path, &options).unwrap());
        }
        cubins
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores()).map(|_| scope.spawn(compile_some)));
        let mut cubins = Vec::new();
        for thread in threads {
            cubins.extend(thread.join().unwrap());
        }
        cubins
    })
}

fn names_in(cubins: &[Vec<u8>]) -> Vec<Vec<String>> {
    let mut names = Vec::from_iter(cubins.iter().map(|cubin| kernel_names(cubin)));
    names.sort();
    names
}
