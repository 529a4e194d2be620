//! Each of the toolkit's headers, included alone.

use std::collections::BTreeSet;

use rtc_compiler::Compiler;

use super::compile_bare;
use crate::bare_nvrtc::Outcome;
use crate::support::*;

/// How many headers the sample compiles. One of CUB's can take several seconds.
const SAMPLE_SIZE: usize = 8;
const STORED: i64 = 7;

/// The name of every file in the toolkit's include folders, in a seeded random order.
fn shuffled_names() -> Vec<String> {
    let toolkit = toolkit();
    let mut names = BTreeSet::new();
    for folder in toolkit.include_dirs() {
        for file in files_under(folder, "") {
            // From CUDA 13 on one include folder lies in another, and its files are named from itself.
            let folders = toolkit.include_dirs().iter();
            let names_of_file = folders.filter_map(|folder| file.strip_prefix(folder).ok());
            let shortest = names_of_file.min_by_key(|name| name.as_os_str().len());
            names.insert(shortest.unwrap().to_str().unwrap().replace('\\', "/"));
        }
    }
    let mut names = Vec::from_iter(names);
    fastrand::Rng::with_seed(0).shuffle(&mut names);
    names
}

/// Fails with what is wrong, unless the request compiles and is then a hit.
fn check_ours(compiler: &Compiler, include: &str) -> Result<(), String> {
    let request = storing(include, STORED);
    let fresh = match compiler.compile(&request) {
        Ok(output) => output,
        Err(error) => return Err(format!("it does not compile: {error}")),
    };
    if fresh.kernels().iter().all(|kernel| kernel != "k") {
        return Err("the kernel is missing".to_owned());
    }
    if let Some(reason) = fresh.not_cached() {
        return Err(format!("it is not cached: {reason}"));
    }
    let again = compiler.compile(&request).unwrap();
    if !again.is_cached() {
        return Err("the second compile is a miss".to_owned());
    }
    if again.image() != fresh.image() {
        return Err("the hit has other code".to_owned());
    }
    Ok(())
}

/// Checks the first `limit` headers that bare NVRTC compiles, and gives how many there were. The
/// others are for the host, or cannot be included alone.
fn compare_headers(limit: usize) -> usize {
    let toolkit = toolkit();
    let folder = Folder::new();
    let compiler = folder.cached();
    let mut rejected = 0;
    let mut compared = 0;
    let mut faults = Vec::new();
    for name in shuffled_names() {
        if compared == limit {
            break;
        }
        let include = format!("#include <{name}>");
        let source = storing_source(&include, STORED);
        let reference = compile_bare(&folder.path("k.cu"), &source, toolkit.include_dirs(), &[]);
        if let Outcome::Failed { .. } = reference {
            println!("{name}: bare NVRTC rejects it");
            rejected += 1;
            continue;
        }
        compared += 1;
        match check_ours(&compiler, &include) {
            Ok(()) => println!("{name}: both compile it"),
            Err(fault) => {
                println!("{name}: only bare NVRTC is right, since {fault}");
                faults.push(name);
            }
        }
    }
    println!("counts: {compared} headers compared, and {rejected} that bare NVRTC rejects");
    assert!(faults.is_empty(), "we are wrong about {faults:?}");
    compared
}

#[test]
fn a_sample_of_the_headers_that_bare_nvrtc_compiles_is_compiled_and_cached() {
    alone(
        |_| {},
        || assert_eq!(compare_headers(SAMPLE_SIZE), SAMPLE_SIZE),
    );
}

#[test]
#[ignore = "compiles up to 2,500 headers twice, which takes tens of minutes"]
fn long_run_of_every_header_that_bare_nvrtc_compiles() {
    alone(
        |_| {},
        || assert!(compare_headers(usize::MAX) > SAMPLE_SIZE),
    );
}
