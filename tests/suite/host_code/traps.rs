//! Programs that are written to fool the slicer. Each stores 4 under nvcc.
//!
//! In the file, a line `== NAME` starts each trap. After the name may stand `c++20`, `rdc`, and one of
//! the words for an [`Outcome`] other than nvcc's.

use rtc_compiler::{Cuda, Dialect, ErrorKind, Output};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    AsNvcc,
    /// `refused`: it is an error.
    Refused,
    /// `differs`: its value or its symbols differ, for a reason that the manual states.
    Differs,
}

pub struct Trap {
    pub name: String,
    pub source: String,
    pub is_cpp20: bool,
    pub is_relocatable: bool,
    pub expected: Outcome,
}

impl Trap {
    pub fn request(&self) -> Cuda {
        let mut request = Cuda::new("t.cu", self.source.clone()).arch(PTX_ARCH);
        if self.is_cpp20 {
            request = request.dialect(Dialect::Cpp20);
        }
        request.relocatable(self.is_relocatable)
    }
}

pub fn all() -> Vec<Trap> {
    let text = format!("\n{}", source("programs/traps.txt"));
    let mut traps = Vec::new();
    for part in text.split("\n== ").skip(1) {
        let (heading, code) = part.split_once('\n').unwrap();
        let words: Vec<_> = heading.split(' ').collect();
        traps.push(Trap {
            name: words[0].to_owned(),
            source: format!(
                "#include <type_traits>\n#include <utility>\n{code}\nint main() {{ return 0; }}\n"
            ),
            is_cpp20: words.contains(&"c++20"),
            is_relocatable: words.contains(&"rdc"),
            expected: match words[words.len() - 1] {
                "refused" => Outcome::Refused,
                "differs" => Outcome::Differs,
                _ => Outcome::AsNvcc,
            },
        });
    }
    assert!(traps.len() > 250);
    traps
}

/// The constant that the kernel `get` stores.
pub fn stored_by_get(ptx: &str) -> Option<i64> {
    let mut entries = ptx.split(".entry ").skip(1);
    let entry = entries.find(|entry| entry.lines().next().unwrap().contains("get"))?;
    let mut lines = entry.lines();
    let store = lines.find(|line| line.contains("st.global") || line.contains("st.u32"))?;
    let operand = store.rsplit(' ').next()?.trim_end_matches(';');
    if let Ok(number) = operand.parse() {
        return Some(number);
    }
    let (_, rest) = entry.split_once(&format!("\t{operand}, "))?;
    rest.split(';').next()?.parse().ok()
}

fn outcome_of(result: &rtc_compiler::Result<Output>) -> Outcome {
    let output = match result {
        Ok(output) => output,
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Compile, "{error}");
            return Outcome::Refused;
        }
    };
    if stored_by_get(output.ptx().unwrap()) == Some(4) {
        Outcome::AsNvcc
    } else {
        Outcome::Differs
    }
}

#[test]
#[cfg_attr(windows, ignore = "the traps are written for nvcc on Linux")]
fn each_trap_has_the_outcome_in_its_heading() {
    let mut traps = all();
    traps.retain(|trap| !trap.is_cpp20 || since(12, 4));
    // Each trap takes several runs of NVRTC, so this has a worker for each core.
    let compiler = with_workers().jobs(0).no_cache().build().unwrap();
    let results = compiler.compile_all(traps.iter().map(Trap::request));
    let mut faults = Vec::new();
    for (trap, result) in traps.iter().zip(results) {
        let outcome = outcome_of(&result);
        let is_expected = match outcome {
            // The difference may be in its symbols, which `against_nvcc` compares.
            Outcome::AsNvcc if trap.expected == Outcome::Differs => true,
            // The headings are for CUDA 13, and an older NVRTC happens to get some of them right.
            Outcome::AsNvcc if !since(13, 0) => true,
            // Older toolkits refuse more, and lack some libraries.
            Outcome::Refused if !since(12, 9) => true,
            _ => outcome == trap.expected,
        };
        if !is_expected {
            let error = result
                .err()
                .map(|error| error.to_string())
                .unwrap_or_default();
            faults.push(format!("{} is {outcome:?} {error}", trap.name));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
