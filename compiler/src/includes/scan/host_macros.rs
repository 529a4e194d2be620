//! Finding the conditions that may take another branch than they do under nvcc.

use std::iter;

use crate::util::contains;
use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

/// How the macros start that nvcc's host compiler or its library defines, and that NVRTC lacks.
const OF_HOST_COMPILER: [&str; 30] = [
    "M_PIf",
    "M_PIl",
    "__GNUC",
    "__GNUG__",
    "__GXX_",
    "__GLIBC",
    "_GLIBCXX_",
    "__cpp_lib_",
    "_GNU_SOURCE",
    "_POSIX_",
    "_XOPEN_",
    "PATH_MAX",
    "__BYTE_ORDER",
    "BYTE_ORDER",
    "__ORDER_",
    "__LITTLE_ENDIAN",
    "LITTLE_ENDIAN",
    "__SIZEOF_LONG",
    "__SIZEOF_POINTER__",
    "__SIZEOF_SIZE_T__",
    "__SIZEOF_INT__",
    "__CHAR_BIT__",
    "__WORDSIZE",
    "_LP64",
    "__COUNTER__",
    "__OPTIMIZE__",
    "__ELF__",
    "__SSE2__",
    "THRUST_VERSION",
    if cfg!(windows) {
        "_MSC_VER"
    } else {
        "__VERSION__"
    },
];

/// The macros of this platform. A file whose host code is set aside has them, as it has `__NVCC__`.
pub(crate) const OF_PLATFORM: &[&str] = if cfg!(windows) {
    &["_WIN32"]
} else if cfg!(target_arch = "aarch64") {
    &["__linux__", "__linux", "__unix__", "__unix", "__aarch64__"]
} else {
    &[
        "__linux__",
        "__linux",
        "__unix__",
        "__unix",
        "__x86_64__",
        "__amd64__",
    ]
};

pub(crate) const NVCC: &str = "__NVCC__";
pub(crate) const NVRTC: &str = "__CUDACC_RTC__";

/// Which of nvcc's macros a compile has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Predefined {
    Nvrtc,
    NvrtcAndPlatform,
}

/// Each of nvcc's macros that the compile lacks and that a condition tests, and the line of that.
pub(crate) fn tested(text: &str, predefined: Predefined) -> Vec<(String, u32)> {
    let mut missing = OF_HOST_COMPILER.to_vec();
    if predefined == Predefined::Nvrtc {
        // Whoever wrote a file for NVRTC too has chosen its branches there.
        if contains(text, NVRTC) {
            return Vec::new();
        }
        missing.push(NVCC);
        missing.extend(OF_PLATFORM);
    }
    missing.retain(|start| contains(text, start));
    let mut tests: Vec<(String, u32)> = Vec::new();
    if missing.is_empty() {
        return tests;
    }

    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    while let Some(token) = lexer.next() {
        if token != Token::Mark(b'#') || !is_condition(lexer.next_on_line()) {
            continue;
        }
        let mut ahead = lexer.clone();
        if iter::from_fn(|| ahead.next_on_line()).any(|token| token == Token::Word(NVRTC)) {
            continue;
        }
        while let Some(token) = lexer.next_on_line() {
            if let Token::Word(word) = token
                && let Some(position) = missing.iter().position(|start| word.starts_with(start))
            {
                let before = &text.as_bytes()[..joined.original_offset(lexer.start())];
                let line = memchr::memchr_iter(b'\n', before).count() + 1;
                tests.push((word.to_owned(), line as u32));
                missing.swap_remove(position);
            }
        }
    }
    tests
}

fn is_condition(keyword: Option<Token<'_>>) -> bool {
    matches!(
        keyword,
        Some(Token::Word(
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef"
        ))
    )
}
