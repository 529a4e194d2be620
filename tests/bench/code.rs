//! Checking that both sides made the same machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use gpu_rtc_tests::nvcc;
use object::{Object, ObjectSection};

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// A failed check does not end the run, since the other figures take minutes to get. It fails the run at its end.
pub fn fail(message: &str) {
    println!("FAILED CHECK: {message}");
    HAS_FAILED.store(true, Ordering::Relaxed);
}

pub fn has_failed() -> bool {
    HAS_FAILED.load(Ordering::Relaxed)
}

pub fn check_same_code(ours: &[u8], theirs: &[u8]) {
    let different = different_functions(ours, theirs);
    if !different.is_empty() {
        fail(&format!("the code of {different:?} is not the peer's"));
    }
}

/// The functions of either cubin whose code the other lacks. Symbols hold file names and random numbers, so
/// only the code is compared.
pub fn different_functions(left: &[u8], right: &[u8]) -> BTreeSet<String> {
    let left = machine_code(left);
    let right = machine_code(right);
    let mut names = BTreeSet::new();
    for (one, other) in [(&left, &right), (&right, &left)] {
        for (name, code) in one {
            let is_same = match other.get(name) {
                Some(other_code) => other_code == code,
                None => other.values().any(|other_code| other_code == code),
            };
            if !is_same {
                names.insert(name.clone());
            }
        }
    }
    names
}

/// For two sides that share out the same kernels differently among their cubins.
pub fn check_same_kernels(ours: &[impl AsRef<[u8]>], theirs: &[Vec<u8>]) {
    if all_code(ours) != all_code(theirs) {
        fail("the kernels are not the peer's");
    }
}

fn all_code(cubins: &[impl AsRef<[u8]>]) -> BTreeSet<&[u8]> {
    let mut code = BTreeSet::new();
    for cubin in cubins {
        code.extend(machine_code(cubin.as_ref()).into_values());
    }
    code
}

/// The code of each of a cubin's functions, by its symbol.
fn machine_code(cubin: &[u8]) -> BTreeMap<String, &[u8]> {
    let file = object::File::parse(cubin).unwrap();
    let mut code = BTreeMap::new();
    for section in file.sections() {
        if let Some(symbol) = section.name().unwrap().strip_prefix(".text.") {
            code.insert(symbol.to_owned(), section.data().unwrap());
        }
    }
    assert!(!code.is_empty(), "the output has no code");
    code
}

/// The kernels' names, without those that CUB's or Thrust's launchers make. Only a kernel has a constant bank
/// for its parameters.
pub fn kernel_names(cubin: &[u8]) -> Vec<String> {
    let file = object::File::parse(cubin).unwrap();
    let mut symbols = Vec::new();
    for section in file.sections() {
        symbols.extend(section.name().unwrap().strip_prefix(".nv.constant0."));
    }
    let mut names = nvcc::demangled(&symbols);
    names.retain(|name| !nvcc::is_librarys(name));
    names.sort();
    names
}
