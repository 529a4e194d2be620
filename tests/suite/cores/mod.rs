//! One request uses every core, and compiles only what has changed. Neither changes its result.

mod archs;
mod real_files;
pub mod split;
mod tokens;

use rtc_compiler::{Compiler, Cuda, Output};

use crate::support::*;

/// With this option a file is compiled whole.
const WHOLE: &str = "-Xptxas=--split-compile=1";

/// What the trace says of the code of each arch. The test must run [`alone`].
fn traced(compiler: &Compiler, request: &Cuda) -> (Output, Vec<String>) {
    let mut output = None;
    let trace = trace(&Folder::new(), || {
        output = Some(compiler.compile(request).unwrap())
    });
    let mut uses = Vec::new();
    for line in trace.lines() {
        if let Some((_, rest)) = line.split_once(" code=") {
            let end = [" mode=", "}:"]
                .iter()
                .filter_map(|end| rest.find(end))
                .min();
            uses.push(rest[..end.unwrap()].to_owned());
        }
    }
    uses.retain(|each| each != "none");
    (output.unwrap(), uses)
}

/// A comment that makes a source too large to be compiled without a look-up.
fn long_comment() -> String {
    format!("// {}\n", "padding ".repeat(200))
}

#[track_caller]
fn assert_same_kernels(ours: &Output, whole: &Output) {
    assert_eq!(ours.kernels(), whole.kernels());
    assert_eq!(
        Vec::from_iter(ours.symbols()),
        Vec::from_iter(whole.symbols())
    );
    for kernel in whole.kernels() {
        let is_same =
            machine_code_of(ours.image(), kernel) == machine_code_of(whole.image(), kernel);
        assert!(is_same, "the code of {kernel} differs");
    }
    assert_eq!(ours.facts().unwrap(), whole.facts().unwrap());
}
