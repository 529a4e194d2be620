//! Every kernel of a real file has the same code from a split as from a compile of the whole.

use std::collections::HashMap;
use std::thread;

use rtc_compiler::{Compiler, Output};

use super::{WHOLE, traced};
use crate::support::*;

/// Gives how many of the files were split.
fn compare(files: Vec<RealFile>) -> usize {
    let compiler = with_workers().jobs(thread::available_parallelism().unwrap().get());
    let compiler = &compiler.no_cache().build().unwrap();
    thread::scope(|scope| {
        let threads = Vec::from_iter(
            files
                .iter()
                .map(|file| scope.spawn(move || is_split_soundly(compiler, file))),
        );
        threads
            .into_iter()
            .map(|thread| usize::from(thread.join().unwrap()))
            .sum()
    })
}

fn is_split_soundly(compiler: &Compiler, file: &RealFile) -> bool {
    let request = file.request().arch(ARCH).keep_ptx(true);
    let (ours, uses) = traced(compiler, &request);
    let code_use = uses.last().unwrap();
    if !code_use.starts_with("split") {
        println!("counts: {}: {code_use}", file.stem());
        return false;
    }
    let whole = compiler.compile(request.option(WHOLE)).unwrap();
    assert_eq!(ours.kernels(), whole.kernels());
    assert_eq!(ours.facts().unwrap(), whole.facts().unwrap());
    let mut moved = 0;
    for kernel in whole.kernels() {
        let [code, expected] = [&ours, &whole].map(|each| machine_code_of(each.image(), kernel));
        if code != expected {
            // The code holds the slot of each string's address, and a split may have fewer copies of a string.
            let ptx = ptx_with_strings(&ours, kernel);
            assert!(
                ptx.iter().any(|word| word.contains("] = {")),
                "{kernel} has no string"
            );
            assert!(ptx == ptx_with_strings(&whole, kernel), "{kernel} differs");
            assert_eq!(code.len(), expected.len(), "{kernel}");
            moved += 1;
        }
    }
    println!(
        "counts: {}: {code_use}; strings moved in {moved} of {} kernels",
        file.stem(),
        whole.kernels().len()
    );
    true
}

/// The words of a kernel's PTX, with each string's bytes for its name, and without the function's number.
fn ptx_with_strings<'a>(output: &'a Output, kernel: &str) -> Vec<&'a str> {
    let ptx = output.ptx().unwrap();
    let mut strings = HashMap::new();
    for declaration in ptx
        .lines()
        .filter_map(|line| line.strip_prefix(".global .align 1 .b8 "))
    {
        if declaration.starts_with("$str") || declaration.starts_with("__unnamed_") {
            strings.extend(declaration.split_once('['));
        }
    }
    let (_, rest) = ptx.split_once(&format!(".entry {kernel}(")).unwrap();
    let (body, _) = rest.split_once("\n}\n").unwrap();
    let mut words = Vec::new();
    for line in body.lines() {
        let code = line.split("//").next().unwrap();
        for word in code.split([' ', '\t', ',', ';', '[', ']']) {
            let label = word
                .strip_prefix("$L__BB")
                .or(word.strip_prefix("__local_depot"));
            words.push(match label {
                Some(numbered) => numbered.trim_start_matches(|c: char| c.is_ascii_digit()),
                None => strings.get(word).unwrap_or(&word),
            });
        }
    }
    words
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
#[ignore = "takes about half an hour of a core, and needs CUDA 12.8 or later with cuBLAS"]
fn long_run_of_all_of_candles_and_a_sample_of_ggmls() {
    alone(
        |_| (),
        || {
            let files = candle().into_iter().chain(ggml().into_iter().step_by(4));
            assert!(compare(files.collect()) >= 10);
        },
    );
}
