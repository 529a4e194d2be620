//! Every kernel of a real file has the same machine code from a split as from a compile of the whole.

use super::{WHOLE, assert_same_kernels, traced};
use crate::support::*;

/// Gives how many of the files were split.
fn compare(files: Vec<RealFile>) -> usize {
    let compiler = with_workers().jobs(std::thread::available_parallelism().unwrap().get());
    let compiler = compiler.no_cache().build().unwrap();
    let wholes = compiler.compile_all(
        files
            .iter()
            .map(|file| file.request().arch(ARCH).option(WHOLE)),
    );
    let mut split = 0;
    for (file, whole) in files.iter().zip(wholes) {
        let (output, uses) = traced(&compiler, &file.request().arch(ARCH));
        println!("counts: {}: {}", file.stem(), uses[0]);
        assert_same_kernels(&output, &whole.unwrap());
        split += usize::from(uses[0].starts_with("split"));
    }
    split
}

#[test]
#[ignore = "needs CUDA 12.8 or later"]
fn since_12_8_two_of_candles() {
    alone(
        |_| (),
        || {
            let mut files = candle();
            files.retain(|file| ["conv", "indexing"].contains(&file.stem()));
            assert_eq!(compare(files), 2);
        },
    );
}

#[test]
#[ignore = "takes ten minutes of a core, and needs CUDA 12.8 or later"]
fn long_run_of_all_of_candles_and_a_sample_of_ggmls() {
    alone(
        |_| (),
        || {
            let files = candle().into_iter().chain(ggml().into_iter().step_by(4));
            assert!(compare(files.collect()) >= 10);
        },
    );
}
