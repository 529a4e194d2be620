//! Respelling GNU's statement expressions and compound literals in standard C++.

use std::ops::Range;

use super::edits::Edits;
use super::tokens::Tokens;

/// Names a type of several words, such as `unsigned int`, where the grammar wants one.
const TYPE_HELPER: &str = "template <class _Type> using __rtc_literal_type = _Type;";

/// nvcc moves from a statement expression's last value, even if that is an object from outside it. Where moving
/// is no different from copying, the built-in comma is used, which also takes `void` and bit-fields.
const VALUE_HELPER: &str = "struct __rtc_last_value {}; \
    template <bool> struct __rtc_if_moved {}; template <> struct __rtc_if_moved<true> { typedef int type; }; \
    template <class _Type, typename __rtc_if_moved<__is_class(_Type) && !__is_trivially_copyable(_Type)>::type = 0> \
    constexpr _Type&& operator,(__rtc_last_value, _Type& __value) { return static_cast<_Type&&>(__value); }";

/// After these, a `(` can only start an expression, unless they are part of an operator's name.
const BEFORE_EXPRESSION: [&str; 7] = ["=", "(", ",", "?", ":", "{", "return"];

/// A statement expression that is being read.
struct Open {
    brace: usize,
    /// The last of the loops in it that have begun ends here. Only a body in braces is known.
    loop_end: usize,
    /// Likewise for its loops and switches together.
    breakable_end: usize,
    /// Whether a lambda would give it another meaning.
    needs_its_function: bool,
}

pub(super) fn respell(tokens: &Tokens<'_>, users: &[Range<usize>], edits: &mut Edits) {
    let mut open: Vec<Open> = Vec::new();
    let mut has_literal = false;
    let mut has_lambda = false;
    for index in users.iter().cloned().flatten() {
        if edits.is_dropped[index] {
            continue;
        }
        if opens_statement_expression(tokens, index) {
            open.push(Open {
                brace: index,
                loop_end: 0,
                breakable_end: 0,
                needs_its_function: false,
            });
        } else if let Some(done) = open.pop_if(|last| tokens.partner(last.brace) == index) {
            if !done.needs_its_function {
                make_lambda(tokens, done.brace, edits);
                has_lambda = true;
            } else if let Some(outer) = open.last_mut() {
                outer.needs_its_function = true;
            }
        } else if let Some(innermost) = open.last_mut() {
            innermost.read(tokens, index);
        }
        // CUDA 11 leaves no space before what a macro gives, as in `extern "C"__global__`.
        if tokens.previous(index) == "\"C\""
            && tokens.previous(index - 1) == "extern"
            && tokens.is_word(index)
            && tokens.span(index - 1).end == tokens.span(index).start
        {
            edits.insert(index, "");
        }
        if starts_compound_literal(tokens, index) {
            let closing = tokens.partner(index);
            edits.replace(index..index + 1, "__rtc_literal_type<".to_owned());
            edits.replace(closing..closing + 1, ">".to_owned());
            has_literal = true;
        }
    }
    if has_lambda {
        edits.insert_at_start(VALUE_HELPER);
    }
    if has_literal {
        edits.insert_at_start(TYPE_HELPER);
    }
}

/// In `f({1, 2})` the braces hold no statement.
pub(super) fn opens_statement_expression(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.text(index) == "{"
        && tokens.previous(index) == "("
        && tokens.text(tokens.after(index)) == ")"
        && (tokens.group_has(index, ";")
            || matches!(tokens.text(index + 1), "if" | "for" | "while" | "switch"))
}

impl Open {
    fn read(&mut self, tokens: &Tokens<'_>, index: usize) {
        let end_of_body = |body: usize| match tokens.text(body) {
            "{" => tokens.partner(body),
            _ => 0,
        };
        match tokens.text(index) {
            "for" | "while" => {
                self.loop_end = self.loop_end.max(end_of_body(tokens.after(index + 1)));
            }
            "do" => self.loop_end = self.loop_end.max(end_of_body(index + 1)),
            "switch" => {
                let end = end_of_body(tokens.after(index + 1));
                self.breakable_end = self.breakable_end.max(end);
            }
            "continue" => self.needs_its_function |= index > self.loop_end,
            "break" => self.needs_its_function |= index > self.loop_end.max(self.breakable_end),
            "return" | "goto" | "alloca" | "__builtin_alloca" | "__func__" | "__FUNCTION__"
            | "__builtin_FUNCTION" => self.needs_its_function = true,
            _ => {}
        }
    }
}

/// A statement expression's value has no qualifiers and is no reference, as a deduced return type.
fn make_lambda(tokens: &Tokens<'_>, brace: usize, edits: &mut Edits) {
    edits.insert(brace, "[&]()");
    if let Some(start) = last_expression(tokens, brace) {
        let insertion = edits.insertions.entry(start).or_default();
        insertion.insert_str(0, "return ::__rtc_last_value(), (");
        edits.insert(tokens.partner(brace) - 1, ")");
    }
    edits.insert(tokens.after(brace), "()");
}

/// Where the last statement in the braces starts, if that is an expression.
fn last_expression(tokens: &Tokens<'_>, brace: usize) -> Option<usize> {
    let end = tokens.partner(brace);
    let mut last = None;
    // Whether the next statement belongs to an `if` or to a loop.
    let mut is_governed = false;
    let mut index = brace + 1;
    while index < end {
        let start = index;
        last = None;
        match tokens.text(start) {
            "if" | "for" | "while" | "switch" => {
                let is_constexpr = tokens.text(start + 1) == "constexpr";
                index = tokens.after(start + 1 + usize::from(is_constexpr));
                is_governed = true;
            }
            "else" | "do" => {
                index += 1;
                is_governed = true;
            }
            "{" | ";" => {
                index = tokens.after(start);
                is_governed = false;
            }
            word => {
                while index < end && tokens.text(index) != ";" {
                    index = tokens.after(index);
                }
                index += 1;
                if !is_governed && !matches!(word, "asm" | "static_assert" | "typedef" | "using") {
                    last = Some(start);
                }
                is_governed = false;
            }
        }
    }
    last
}

/// Whether `(TYPE){…}` starts at `index`. That of an array is left alone, since it lives otherwise in C++.
fn starts_compound_literal(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.text(index) == "("
        && BEFORE_EXPRESSION.contains(&tokens.previous(index))
        && tokens.text(tokens.after(index)) == "{"
        && !(index.saturating_sub(4)..index).any(|before| tokens.text(before) == "operator")
        && !tokens.group_has(index, "[")
}
