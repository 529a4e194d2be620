//! The supplied headers against g++'s library, which is what nvcc uses on Linux.
//!
//! Both compilers answer the probes in `std/probes`, and must agree on each.

use std::collections::HashMap;
use std::process::Command;

use rtc_compiler::{Cuda, Dialect};

use crate::support::*;

const PROBES: &str = "std/probes/main.cpp";

/// The compiler answers these and not its library. nvcc has NVRTC's front end, and answers as that does.
const ANSWERED_BY_THE_FRONT_END: [&str; 10] = [
    "totally_ordered<nullptr_t>",
    "three_way_comparable<int[2]>",
    "three_way_comparable<const int[2][3]>",
    "three_way_comparable<int[]>",
    "three_way_comparable<int (&)[2]>",
    "is_trivially_copyable_v<optional<const int>>",
    "is_trivially_constructible<bool, Explicit>::value",
    "is_trivially_constructible<int, Implicit>::value",
    "is_standard_layout_v<tuple<Empty, Empty, Empty>>",
    "is_standard_layout_v<tuple<char, AlsoEmpty, Empty>>",
];

struct Probe {
    question: String,
    gccs_answer: String,
}

fn ask_gcc(dialect_option: &str) -> Vec<Probe> {
    let folder = Folder::new();
    let program = folder.path("probes");
    let mut gcc = Command::new("g++");
    gcc.args([dialect_option, "-w", "-o"]);
    gcc.arg(&program).arg(input(PROBES));
    run(&mut gcc, 0);

    let mut probes = Vec::new();
    for line in run(&mut Command::new(program), 0).stdout.lines() {
        let (answer, question) = line.split_once(' ').unwrap();
        probes.push(Probe {
            question: question.to_owned(),
            gccs_answer: answer.to_owned(),
        });
    }
    probes
}

/// An answer that the optimiser did not fold comes back as the name of a register.
fn ask_nvrtc(dialect: Dialect) -> Vec<String> {
    let request = Cuda::file(input(PROBES)).arch(PTX_ARCH).dialect(dialect);
    let request = request.like_nvcc(true).option("-w");
    let output = in_process().compile(request).unwrap();
    let mut registers = HashMap::new();
    let mut answers = Vec::new();
    for line in output.ptx().unwrap().lines() {
        let words: Vec<_> = line
            .split([' ', '\t', ',', ';'])
            .filter(|word| !word.is_empty())
            .collect();
        match words[..] {
            ["mov.u64" | "mov.b64", register, value] => {
                registers.insert(register, value);
            }
            ["//", "answer", operand] => {
                let answer = registers.get(operand).copied().unwrap_or(operand);
                answers.push(answer.to_owned());
            }
            _ => {}
        }
    }
    answers
}

#[test]
#[ignore = "needs g++"]
fn the_supplied_headers_answer_as_gccs_do() {
    let mut dialects = vec![(Dialect::Cpp17, "-std=gnu++17")];
    if since(12, 0) {
        dialects.push((Dialect::Cpp20, "-std=c++20"));
    }
    for (dialect, dialect_option) in dialects {
        let probes = ask_gcc(dialect_option);
        let answers = ask_nvrtc(dialect);
        assert!(probes.len() > 6500, "only {} probes ran", probes.len());
        assert_eq!(answers.len(), probes.len());

        let mut differences = Vec::new();
        for (probe, answer) in probes.iter().zip(&answers) {
            if *answer != probe.gccs_answer
                && !ANSWERED_BY_THE_FRONT_END.contains(&&*probe.question)
            {
                differences.push(format!(
                    "{}: {answer}, but g++ says {}",
                    probe.question, probe.gccs_answer
                ));
            }
        }
        println!("counts: {} probes in {dialect:?}", probes.len());
        assert!(
            differences.is_empty(),
            "in {dialect:?}:\n{}",
            differences.join("\n")
        );
    }
}
