//! The supplied headers against g++'s library, which is what nvcc uses on Linux.
//!
//! Both compilers answer the probes in `std/probes`, and may disagree only as stated here.

use std::collections::HashMap;
use std::process::Command;

use rtc_compiler::{Cuda, Dialect};

use crate::support::*;

const PROBES: &str = "std/probes/main.cpp";

struct Difference {
    reason: &'static str,
    /// It covers each question that contains one of these.
    questions: &'static [&'static str],
}

const STATED: &[Difference] = &[
    Difference {
        reason: "the 64-bit types and their macros are `long long`, as in libcu++",
        questions: &[
            "type int64_t",
            "type uint64_t",
            "type int_least64_t",
            "type uint_least64_t",
            "type int_fast64_t",
            "type uint_fast64_t",
            "type intptr_t",
            "type uintptr_t",
            "type intmax_t",
            "type uintmax_t",
            "type time_t",
            "type of LONG_M",
            "type of INT64_M",
            "type of INT_LEAST64_M",
            "type of INT_FAST64_M",
            "type of INTPTR_M",
            "type of INTMAX_M",
            "type of PTRDIFF_M",
        ],
    },
    Difference {
        reason: "the fast types have 16 and 32 bits, as in libcu++",
        questions: &[
            "int_fast16_t",
            "int_fast32_t",
            "INT_FAST16_M",
            "INT_FAST32_M",
        ],
    },
    Difference {
        reason: "libcu++ defines these macros again, so they have its spelling and its types",
        questions: &[
            "type of ULLONG_MAX",
            "type of INT8_C",
            "type of UINT8_C",
            "type of INT16_C",
            "type of UINT16_C",
            "type of INT64_C",
            "type of UINT64_C",
            "type of INTMAX_C",
            "type of UINTMAX_C",
        ],
    },
    Difference {
        reason: "a device treats `long double` as `double`",
        questions: &["value of DECIMAL_DIG", "numeric_limits<long double>"],
    },
    Difference {
        reason: "there are no feature-test macros, which would promise libcu++ a whole library",
        questions: &["__cpp_lib_"],
    },
    Difference {
        reason: "these overloads are built into NVRTC, with results of `int` and `float`",
        questions: &[
            "type of std::isfinite(1.0",
            "type of std::isinf(1.0",
            "type of std::isnan(1.0",
            "type of std::signbit(1.0",
            "type of std::pow(1.0f, 1)",
        ],
    },
    Difference {
        reason: "NVRTC itself answers these",
        questions: &[
            "is_convertible<Immortal, Immortal>",
            "is_trivially_constructible<bool, Explicit>",
            "is_trivially_constructible<int, Implicit>",
            "underlying_type<Loose>",
        ],
    },
    Difference {
        reason: "each library chooses these layouts, and released kernels have ours",
        questions: &[
            "sizeof(max_align_t)",
            "alignof(aligned_storage_t<4>)",
            "sizeof(array<int, 0>)",
            "sizeof(tuple<less<>, int>)",
            "&get<0>(layout)",
            "is_trivially_copyable_v<pair<int, int>>",
        ],
    },
    Difference {
        reason: "these accept more than they should, and released programs may rely on it",
        questions: &[
            "type of strchr(",
            "type of begin(declval<array<int, 1>>())",
            "is_convertible_v<int, tuple<OnlyExplicit>>",
        ],
    },
    Difference {
        reason: "the order of equal elements is unspecified, and C++20 compares NaN as C++17 does",
        questions: &["sort(a, z, ByHalf())", "a(NAN, 1)", "a{NAN, 1.0f}"],
    },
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
    let output = in_process().compile(request.option("-w")).unwrap();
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

fn stated_difference(question: &str) -> Option<&'static Difference> {
    STATED.iter().find(|difference| {
        difference
            .questions
            .iter()
            .any(|part| question.contains(part))
    })
}

#[test]
#[ignore = "needs g++"]
fn the_supplied_headers_answer_as_gccs_do() {
    let (dialect, dialect_option) = if since(12, 0) {
        (Dialect::Cpp20, "-std=c++20")
    } else {
        (Dialect::Cpp17, "-std=c++17")
    };
    let probes = ask_gcc(dialect_option);
    let answers = ask_nvrtc(dialect);
    assert!(probes.len() > 4500, "only {} probes ran", probes.len());
    assert_eq!(answers.len(), probes.len());

    let mut unstated = Vec::new();
    let mut reasons = Vec::new();
    for (
        Probe {
            question,
            gccs_answer,
        },
        answer,
    ) in probes.iter().zip(&answers)
    {
        if answer == gccs_answer {
            continue;
        }
        match stated_difference(question) {
            Some(difference) => reasons.push(difference.reason),
            None => unstated.push(format!("{question}: {answer}, but g++ says {gccs_answer}")),
        }
    }
    println!(
        "counts: {} probes, {} differ as stated",
        probes.len(),
        reasons.len()
    );
    assert!(unstated.is_empty(), "{}", unstated.join("\n"));
    for Difference { reason, .. } in STATED {
        assert!(reasons.contains(reason), "nothing differs because {reason}");
    }
}
