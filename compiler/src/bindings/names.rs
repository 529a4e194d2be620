//! Rust identifiers for C++'s names.
//!
//! Names that would be equal all get a digest of what they stand for, but for one that needed no change. So adding a
//! kernel never makes an existing name mean another kernel.

use std::collections::HashMap;

use crate::Output;
use crate::model::signature::Signatures;
use crate::util::hash::{digest_of_bytes, hex};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn for \
    gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type \
    typeof unsafe unsized use virtual where while yield";

/// These cannot be raw identifiers.
const PATH_KEYWORDS: &str = "_ crate self Self super";

/// What the generated code, or a build script's module around it, has at its top level or needs to see there.
const TOP_LEVEL: &str = "bool f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize str ConstPtr MutPtr \
    Aligned ALIGNED IMAGE KERNELS PTX SYMBOLS";

/// An enum's newtype is a value too, and no variable may have the name of one.
const VALUES: &str = "address arguments builder character config entry formatter function module name pointer stream \
    symbol wanted Ok Some";

/// A name to be given.
pub(super) struct Wish {
    /// It tells what is named from all else in its scope.
    key: String,
    wanted: String,
    /// Whether C++ has this very name for it, so that it keeps the name if others want it too.
    is_exact: bool,
}

/// The names at the top level. Kernels are listed by their symbols.
#[derive(Default)]
pub(super) struct TopLevel {
    pub(super) types: HashMap<String, String>,
    pub(super) constants: HashMap<String, String>,
    pub(super) arguments: HashMap<String, String>,
    pub(super) launches: HashMap<String, String>,
}

/// What a name at the top level is for, with its key in [`TopLevel`].
enum Item<'a> {
    Type(&'a str),
    Constant(&'a str),
    Arguments(&'a str),
    Launch(&'a str),
}

impl Wish {
    pub(super) fn new(name: &str) -> Self {
        let mut wish = Self::derived(name, identifier(name));
        wish.is_exact = wish.wanted == name;
        wish
    }

    /// For something that C++ does not name, or whose name something else has too.
    pub(super) fn made_up(wanted: &str) -> Self {
        Self::derived(wanted, identifier(wanted))
    }

    fn derived(key: &str, wanted: String) -> Self {
        let wish = Self {
            key: key.to_owned(),
            wanted,
            is_exact: false,
        };
        wish.avoiding(PATH_KEYWORDS)
    }

    fn avoiding(mut self, words: &str) -> Self {
        if has_word(words, &self.wanted) {
            self.wanted.push('_');
            self.is_exact = false;
        }
        self
    }
}

impl TopLevel {
    pub(super) fn new(output: &Output, signatures: &Signatures) -> Self {
        let mut wishes = Vec::new();
        for name in signatures.classes.keys() {
            wishes.push((Item::Type(name), Wish::new(name).avoiding(TOP_LEVEL)));
        }
        for name in signatures.enums.keys() {
            wishes.push((
                Item::Type(name),
                Wish::new(name).avoiding(TOP_LEVEL).avoiding(VALUES),
            ));
        }
        for expression in signatures.constants.keys() {
            let wish = Wish::derived(expression, upper_case(expression));
            wishes.push((Item::Constant(expression), wish.avoiding(TOP_LEVEL)));
        }
        // An expression has the names of its enumerators, where a symbol has their numbers.
        let mut expressions = HashMap::new();
        for (expression, symbol) in output.symbols() {
            if !expression.contains('(') {
                expressions.entry(symbol).or_insert(expression);
            }
        }
        for (symbol, kernel) in &signatures.kernels {
            let name = camel_case(expressions.get(&**symbol).copied().unwrap_or(&kernel.name));
            let types = Vec::from_iter(kernel.parameters.iter().map(|each| each.ty.to_string()));
            // An internal kernel's symbol may differ from one compile to the next.
            let key = format!("{}({})", kernel.name, types.join(", "));
            wishes.push((
                Item::Arguments(symbol),
                Wish::derived(&key, format!("{name}Args")),
            ));
            wishes.push((
                Item::Launch(symbol),
                Wish::derived(&key, format!("{name}Launch")),
            ));
        }

        let (items, wishes): (Vec<_>, Vec<_>) = wishes.into_iter().unzip();
        let mut names = Self::default();
        for (item, name) in items.into_iter().zip(grant(wishes)) {
            let (table, key) = match item {
                Item::Type(key) => (&mut names.types, key),
                Item::Constant(key) => (&mut names.constants, key),
                Item::Arguments(key) => (&mut names.arguments, key),
                Item::Launch(key) => (&mut names.launches, key),
            };
            table.insert(key.to_owned(), name);
        }
        names
    }
}

/// Distinct identifiers for one scope, in the order of the wishes.
pub(super) fn grant(wishes: Vec<Wish>) -> Vec<String> {
    let mut rivals = HashMap::<&str, usize>::new();
    for wish in &wishes {
        *rivals.entry(&wish.wanted).or_default() += 1;
    }
    let mut uses = HashMap::<String, usize>::new();
    let mut names = Vec::new();
    for Wish {
        key,
        wanted,
        is_exact,
    } in &wishes
    {
        let mut name = wanted.clone();
        if rivals[&**wanted] > 1 && !is_exact {
            name += &format!("_{}", &hex(&digest_of_bytes(key.as_bytes()))[..8]);
        }
        // Overloads may differ only in types that Rust does not tell apart, as `long` and `long long`.
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name += &format!("_{count}");
        }
        if has_word(KEYWORDS, &name) {
            name.insert_str(0, "r#");
        }
        names.push(name);
    }
    names
}

fn has_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|each| each == word)
}

/// The words of `name`, joined by underscores: `geo_Vec_float_3` for `geo::Vec<float, 3>`.
fn identifier(name: &str) -> String {
    let mut words = Vec::new();
    let mut word = String::new();
    let name = without_casts(name);
    for (at, character) in name.char_indices() {
        if character.is_ascii_alphanumeric() || character == '_' {
            word.push(character);
        } else if character == '$' || !character.is_ascii() {
            word += &format!("_u{:04x}", u32::from(character));
        } else {
            words.push(std::mem::take(&mut word));
            words.push(word_for(&name[..at], character, &name[at + 1..]).to_owned());
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    let mut joined = words.join("_");
    if !joined.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic()) {
        joined.insert(0, '_');
    }
    joined
}

/// What an operator is called between these two texts. It is empty for punctuation.
fn word_for(before: &str, operator: char, after: &str) -> &'static str {
    let is_in_operand = |character: char| character.is_alphanumeric() || "_()".contains(character);
    let after = after.trim_start();
    let has_right_operand =
        after.starts_with(is_in_operand) && !after.starts_with(')') && !after.starts_with("const");
    match operator {
        '-' if before
            .trim_end()
            .ends_with(|last| is_in_operand(last) && last != '(') =>
        {
            "minus"
        }
        '-' => "neg",
        '*' if has_right_operand => "times",
        '*' => "ptr",
        '+' => "plus",
        '/' => "over",
        _ => "",
    }
}

/// `K_BLOCK_SIZE` for `kBlockSize`.
fn upper_case(expression: &str) -> String {
    let mut name = String::new();
    let mut is_after_lower_case = false;
    for character in identifier(expression).chars() {
        if is_after_lower_case && character.is_ascii_uppercase() {
            name.push('_');
        }
        is_after_lower_case = character.is_ascii_lowercase();
        name.push(character.to_ascii_uppercase());
    }
    name
}

/// A demangled template argument has its type before it, as in `(unsigned long)3`.
fn without_casts(name: &str) -> String {
    let mut kept = String::new();
    for piece in name.split_inclusive(')') {
        if piece.starts_with(|first: char| first.is_ascii_digit() || first == '-')
            && kept.ends_with(')')
            && let Some(start) = kept.rfind('(')
        {
            kept.truncate(start);
        }
        kept += piece;
    }
    kept
}

/// `ScaleFloat3` for `scale<float, 3>`. An underscore stays between two numbers.
fn camel_case(name: &str) -> String {
    let mut joined = String::new();
    for word in identifier(name).split('_').filter(|word| !word.is_empty()) {
        let is_digit = |character: char| character.is_ascii_digit();
        if word.starts_with(is_digit) && (joined.is_empty() || joined.ends_with(is_digit)) {
            joined.push('_');
        }
        let (first, rest) = word.split_at(1);
        joined += &first.to_ascii_uppercase();
        joined += rest;
    }
    joined
}
