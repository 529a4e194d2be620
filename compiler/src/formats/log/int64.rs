//! The hints for code that takes `int64_t` for a `long long`. In nvcc's mode on Linux it is a `long`.
//!
//! A log does not say which type a typedef stands for. So a hint is given where the error could hardly have
//! arisen if the two were one type.

use super::headers::Program;
use super::places;
use super::words::{has_word, words};
use crate::Diagnostic;

const CAUSE: &str = "in nvcc's mode on Linux, `int64_t` is `long` and not `long long`, and \
    `uint64_t` is `unsigned long`, like `size_t`";

/// Parts of the errors about two pointers or references, whose types the message quotes.
const MISMATCHES: [&str; 5] = [
    "cannot be used to initialize an entity of type",
    "cannot be assigned to an entity of type",
    "is incompatible with parameter of type",
    "cannot be initialized with a value of type",
    "operand types are incompatible",
];

const DUPLICATES: [&str; 3] = [
    "has already been defined",
    "invalid redeclaration of member function",
    "explicitly instantiated more than once",
];

/// One spelling of an integer type of 64 bits.
#[derive(Clone, Copy, PartialEq)]
struct Integer {
    spelling: Spelling,
    is_unsigned: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// `int64_t` and its kin.
    FixedWidth,
    /// Also `size_t` and `ptrdiff_t`.
    Long,
    LongLong,
}

impl Integer {
    /// Whether one is `long long` and the other is not, and nothing else tells them apart.
    fn is_mistaken_for(self, other: Self) -> bool {
        self.is_unsigned == other.is_unsigned
            && (self.spelling == Spelling::LongLong) != (other.spelling == Spelling::LongLong)
    }

    fn fixed_width_name(self) -> &'static str {
        if self.is_unsigned {
            "uint64_t"
        } else {
            "int64_t"
        }
    }

    fn long_long_name(self) -> &'static str {
        if self.is_unsigned {
            "unsigned long long"
        } else {
            "long long"
        }
    }
}

pub(super) fn hint(error: &Diagnostic, program: &Program<'_>) -> Option<String> {
    if cfg!(windows) {
        return None;
    }
    let message = &error.message;
    let edit = if message.contains("matches the argument list") {
        edit_of_call(error)?
    } else if MISMATCHES.iter().any(|part| message.contains(part)) {
        edit_of_pointer(message)?
    } else if DUPLICATES.iter().any(|part| message.contains(part)) {
        edit_of_duplicate(error, program)?
    } else if message.starts_with("incomplete type") || message.contains("has no member") {
        edit_of_specialisation(error, program)?
    } else {
        edit_of_line(error, program)?
    };
    Some(format!("{CAUSE}. {edit}"))
}

fn edit_of_call(error: &Diagnostic) -> Option<String> {
    let function = error.message.split('"').nth(1)?;
    let mut notes = error.notes.iter();
    let list = notes.find_map(|note| note.strip_prefix("argument types are: ("))?;
    let arguments: Vec<_> = list.strip_suffix(')')?.split(", ").collect();
    if function.starts_with("atomic") {
        return edit_of_atomic(function, &arguments);
    }

    let integers: Vec<_> = arguments.iter().filter_map(|each| integer(each)).collect();
    let first = *integers.first()?;
    if integers.iter().any(|other| other.is_mistaken_for(first)) {
        let name = first.fixed_width_name();
        return Some(format!(
            "Give the arguments one type, with a cast such as `({name})`"
        ));
    }
    // Each candidate of an ambiguous call is a note.
    for candidate in &error.notes {
        let Some(signature) = candidate.strip_prefix("function \"") else {
            continue;
        };
        let (_, rest) = signature.split_once('(')?;
        let (parameters, _) = rest.split_once(')')?;
        for (parameter, argument) in parameters.split(", ").zip(&arguments) {
            if let (Some(wanted), Some(given)) = (integer(parameter), integer(argument))
                && wanted.is_mistaken_for(given)
            {
                return Some(format!("Cast the argument with `({parameter})`"));
            }
        }
    }
    None
}

fn edit_of_atomic(function: &str, arguments: &[&str]) -> Option<String> {
    let (pointer, values) = arguments.split_first()?;
    let target = integer(pointer.strip_suffix(" *")?)?;
    let operation = function.split('_').next()?;
    let (value_count, has_signed_overload) = match operation {
        "atomicAdd" | "atomicExch" => (1, false),
        "atomicCAS" => (2, false),
        "atomicMin" | "atomicMax" | "atomicAnd" | "atomicOr" | "atomicXor" => (1, true),
        _ => return None,
    };
    if target.spelling == Spelling::LongLong
        || values.len() != value_count
        || values.iter().any(|value| value.ends_with('*'))
    {
        return None;
    }
    let taken = if has_signed_overload {
        target.long_long_name()
    } else {
        "unsigned long long"
    };
    Some(format!(
        "Cast the pointer with `({taken}*)`, which `{function}` takes"
    ))
}

fn edit_of_pointer(message: &str) -> Option<String> {
    let mut types = Vec::new();
    let mut parts = message.split('"');
    while let (Some(before), Some(quoted)) = (parts.next(), parts.next()) {
        if !before.ends_with("(aka ") {
            types.push(quoted);
        }
    }
    let [mut given, mut wanted] = types[..] else {
        return None;
    };
    if message.starts_with("a reference of type") {
        (given, wanted) = (wanted, given);
    }
    // A cast cannot mend a lost `const`, or a wrong number of `*`.
    let is_qualifier_lost = ["const", "volatile"]
        .iter()
        .any(|word| has_word(given, word) && !has_word(wanted, word));
    if is_qualifier_lost || given.matches('*').count() != wanted.matches('*').count() {
        return None;
    }
    if !pointee(given)?.is_mistaken_for(pointee(wanted)?) {
        return None;
    }
    Some(format!(
        "Declare both with one type, or convert with `reinterpret_cast<{wanted}>`"
    ))
}

fn pointee(pointer: &str) -> Option<Integer> {
    let (base, _) = pointer.split_once(['*', '&']).unwrap_or((pointer, ""));
    integer(
        base.trim_start_matches("const ")
            .trim_start_matches("volatile ")
            .trim_end(),
    )
}

fn edit_of_duplicate(error: &Diagnostic, program: &Program<'_>) -> Option<String> {
    let own = integers_in(error.source_line.as_deref()?);
    let is_twin = |line: &str| {
        let others = integers_in(line);
        let mut pairs = own.iter().zip(&others);
        others != own
            && others.len() == own.len()
            && pairs.all(|(a, b)| a.is_unsigned == b.is_unsigned && !a.is_mistaken_for(*b))
    };
    let has_twin = if let Some(place) = places::declarations(error).first() {
        let file = place.file.or(error.file.as_deref())?;
        is_twin(&program.users_line(file, place.line).text?)
    } else {
        // Not every such error says where the first definition is.
        let quoted = error.message.split('"').nth(1)?;
        let name = quoted.split(['<', '(']).next()?.rsplit("::").next()?;
        let mut earlier = program.lines_before(error);
        earlier.any(|line| has_word(line, name) && is_twin(line))
    };
    has_twin.then(|| "So the two definitions are for one type. Remove one".to_owned())
}

fn edit_of_specialisation(error: &Diagnostic, program: &Program<'_>) -> Option<String> {
    let quoted = error.message.split('"').nth(1);
    let text = quoted.or(error.source_line.as_deref())?;
    let (before, rest) = text.split_once('<')?;
    let template = words(before).pop()?.text;
    let given = integer(rest.split_once('>')?.0)?;
    let specialisation = format!("{template}<{}>", given.long_long_name());
    let mut earlier = program.lines_before(error);
    if given.spelling != Spelling::FixedWidth || !earlier.any(|line| line.contains(&specialisation))
    {
        return None;
    }
    Some(format!(
        "Specialise `{template}` for `{}` too",
        given.fixed_width_name()
    ))
}

/// For the errors that name no type.
fn edit_of_line(error: &Diagnostic, program: &Program<'_>) -> Option<String> {
    let line = error.source_line.as_deref()?;
    let has = |line: &str, spelling| integers_in(line).iter().any(|it| it.spelling == spelling);
    if error.message.starts_with("static assertion failed")
        && line.contains("is_same")
        && has(line, Spelling::FixedWidth)
        && has(line, Spelling::LongLong)
    {
        return Some("To compare their widths, use `sizeof`".to_owned());
    }
    if error.message == "invalid type conversion"
        && has_word(line, "static_cast")
        && has(line, Spelling::LongLong)
        && program
            .lines_before(error)
            .any(|line| has(line, Spelling::FixedWidth))
    {
        return Some("Between pointers to such types, use `reinterpret_cast`".to_owned());
    }
    None
}

/// Reads a type as NVRTC prints it.
fn integer(name: &str) -> Option<Integer> {
    let name = name
        .trim_start_matches("const ")
        .trim_start_matches("std::");
    let (spelling, is_unsigned) = match name {
        "int64_t" | "intptr_t" | "intmax_t" => (Spelling::FixedWidth, false),
        "uint64_t" | "uintptr_t" | "uintmax_t" => (Spelling::FixedWidth, true),
        "long" | "ptrdiff_t" => (Spelling::Long, false),
        "unsigned long" | "size_t" => (Spelling::Long, true),
        "long long" => (Spelling::LongLong, false),
        "unsigned long long" => (Spelling::LongLong, true),
        _ => return None,
    };
    Some(Integer {
        spelling,
        is_unsigned,
    })
}

/// The integer types of 64 bits that a source line names, in their order.
fn integers_in(line: &str) -> Vec<Integer> {
    let is_keyword = |word: &str| matches!(word, "unsigned" | "long");
    let mut names: Vec<String> = Vec::new();
    let mut keyword_end = None;
    for word in words(line) {
        let continues = keyword_end.is_some_and(|end| line[end..word.start].trim().is_empty());
        match names.last_mut() {
            Some(name) if continues && is_keyword(word.text) => *name += &format!(" {}", word.text),
            _ => names.push(word.text.to_owned()),
        }
        keyword_end = is_keyword(word.text).then(|| word.end());
    }
    names.iter().filter_map(|name| integer(name)).collect()
}
