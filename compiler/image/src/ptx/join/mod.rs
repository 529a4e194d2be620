//! Joining the PTX of the parts of one program, each of which has the code of only some of its kernels.

mod order;

use std::collections::{HashMap, HashSet};

use super::tokens::Tokens;
use super::{Kind, Parser, calls_through_pointers};
use crate::demangle_all;

/// The comment that a kernel has in the parts that leave its body out.
pub const EMPTY_KERNEL_MARK: &str = "// __rtc_empty";

/// How the names start that a compiler numbers through a module. They are string literals and functions' names.
const NUMBERED_NAMES: [&str; 2] = [LITERAL, "__unnamed_"];
const LITERAL: &str = "$str";

/// How the labels start that have their function's number.
const NUMBERED_LABELS: [&str; 3] = ["$L__BB", "__local_depot", "$L__tmp"];

/// The start of the namespace that is made up for a file's static symbols.
const FILES_NAMESPACE: &str = "_INTERNAL_";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Role {
    /// A variable, or a function's prototype.
    Declaration,
    Function,
    Kernel,
}

/// One statement outside any function.
struct Item {
    role: Role,
    name: String,
    text: String,
    /// How many parts have it.
    copies: usize,
    /// The part that its text is from.
    part: usize,
}

#[derive(Default)]
struct Joined {
    items: Vec<Item>,
    positions: HashMap<(Role, String), usize>,
    /// For each part, the place that it gives to the item at each position.
    places_in_parts: Vec<HashMap<usize, usize>>,
    /// The name of each string, by its declaration without that name's number.
    strings: HashMap<String, String>,
    shared_variables: HashSet<String>,
    files_namespace: Option<String>,
}

/// One module with the kernels of all the `parts`, and one copy of each variable and function. `instantiations`
/// are the symbols of the kernels that only one part has, in the order that the whole would give them.
///
/// # Errors
///
/// What the parts share, if a kernel could then have other code than in a compile of the whole.
pub fn join(parts: &[&str], instantiations: &[&str]) -> Result<String, String> {
    let mut joined = Joined::default();
    let mut header = "";
    for (number, part) in parts.iter().enumerate() {
        if calls_through_pointers(part.as_bytes()) {
            return Err("calls through pointers".to_owned());
        }
        let items;
        (header, items) = items_of(part, number).ok_or("PTX that cannot be read")?;
        joined.add_part(items)?;
    }
    joined.check_kernels()?;
    let mut ptx = format!("{header}\n");
    for item in joined.in_order(instantiations) {
        ptx += &item.text;
        ptx += "\n";
    }
    Ok(ptx)
}

impl Joined {
    fn add_part(&mut self, items: Vec<Item>) -> Result<(), String> {
        let mut new_names = HashMap::new();
        let mut shared_variables = HashSet::new();
        let mut places = HashMap::new();
        for mut item in items {
            if let Some(start) = numbered_start(&item.name) {
                // A temporary that a static reference is bound to gets such a name too, and may be written.
                if start != LITERAL && !is_functions_name(&item.text) {
                    return Err("a variable with no name".to_owned());
                }
                let next = format!("{start}${}", self.strings.len());
                let name = self
                    .strings
                    .entry(item.text.replacen(&item.name, start, 1))
                    .or_insert(next);
                new_names.insert(item.name, name.clone());
                item.name = name.clone();
            }
            item.text = renamed(item.text, &new_names);
            shared_variables.extend(shared_variables_in(&item.text));
            self.check_files_namespace(&item.name)?;
            places.insert(self.add(item)?, places.len());
        }
        self.places_in_parts.push(places);
        // One that several kernels use is laid out once for them all.
        for name in shared_variables {
            if let Some(name) = self.shared_variables.replace(name) {
                return Err(format!("the shared variable `{}`", demangle_all(&name)));
            }
        }
        Ok(())
    }

    /// Gives its position.
    fn add(&mut self, item: Item) -> Result<usize, String> {
        let key = (item.role, item.name.clone());
        let position = *self.positions.entry(key).or_insert(self.items.len());
        let Some(earlier) = self.items.get_mut(position) else {
            self.items.push(item);
            return Ok(position);
        };
        earlier.copies += 1;
        if item.role == Role::Kernel {
            if earlier.text.contains(EMPTY_KERNEL_MARK) {
                earlier.text = item.text;
                earlier.part = item.part;
            }
        } else if without_numbers(&earlier.text) != without_numbers(&item.text) {
            // A function that is not inlined is fitted to the calls that a part has.
            return Err(format!(
                "`{}`, which differs between them",
                demangle_all(&item.name)
            ));
        }
        Ok(position)
    }

    /// If that namespace had two names, one static variable would become two.
    fn check_files_namespace(&mut self, symbol: &str) -> Result<(), String> {
        let Some((before, rest)) = symbol.split_once(FILES_NAMESPACE) else {
            return Ok(());
        };
        let digits = &before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let length = digits
            .parse()
            .unwrap_or(0_usize)
            .saturating_sub(FILES_NAMESPACE.len());
        let namespace = rest.get(..length).unwrap_or(rest);
        if self
            .files_namespace
            .get_or_insert_with(|| namespace.to_owned())
            != namespace
        {
            return Err("static symbols that they name differently".to_owned());
        }
        Ok(())
    }

    /// Each kernel must have its body, and none may be used by other code.
    fn check_kernels(&self) -> Result<(), String> {
        let kernels = self.items.iter().filter(|item| item.role == Role::Kernel);
        let names: HashSet<_> = kernels.map(|kernel| kernel.name.as_str()).collect();
        for item in &self.items {
            if item.text.contains(EMPTY_KERNEL_MARK) {
                return Err(format!(
                    "`{}`, whose body none of them has",
                    demangle_all(&item.name)
                ));
            }
            let is_other_kernel = |word: &&str| *word != item.name && names.contains(word);
            if let Some(kernel) = words(&item.text).find(is_other_kernel) {
                return Err(format!("the address of `{}`", demangle_all(kernel)));
            }
        }
        Ok(())
    }
}

/// The text before the first declaration, and the declarations. Kernels' prototypes are left out.
fn items_of(ptx: &str, part: usize) -> Option<(&str, Vec<Item>)> {
    let mut parser = Parser::new(ptx.as_bytes());
    let mut starts = Vec::new();
    while let Some(declaration) = parser.next().ok()? {
        let start = ptx.len() - declaration.specifiers?.bytes_left();
        let role = match (declaration.kind, declaration.has_block) {
            (Kind::Kernel, true) => Some(Role::Kernel),
            (Kind::Kernel, false) => None,
            (Kind::Function, true) => Some(Role::Function),
            _ => Some(Role::Declaration),
        };
        starts.push((start, role, declaration.name));
    }
    let mut items = Vec::new();
    let mut end = ptx.len();
    for &(start, role, name) in starts.iter().rev() {
        if let Some(role) = role {
            // What comes before its first directive is comments.
            let text = &ptx[start..end];
            let text = text[text.find("\n.").unwrap_or(0)..].trim();
            items.push(Item {
                role,
                name: name.to_owned(),
                text: text.to_owned(),
                copies: 1,
                part,
            });
        }
        end = start;
    }
    items.reverse();
    Some((&ptx[..end], items))
}

/// Whether this declares text, as `__func__` does.
fn is_functions_name(declaration: &str) -> bool {
    let Some((head, values)) = declaration.split_once('{') else {
        return false;
    };
    let bytes = Vec::from_iter(words(values).map(str::parse::<u8>));
    let is_text = bytes
        .iter()
        .all(|byte| byte.as_ref().is_ok_and(|byte| *byte == 0 || *byte >= b' '));
    let has_nul = bytes.last() == Some(&Ok(0)) || head.contains(&format!("[{}]", bytes.len() + 1));
    head.contains(".align 1 .b8") && is_text && has_nul
}

fn numbered_start(name: &str) -> Option<&'static str> {
    NUMBERED_NAMES
        .into_iter()
        .find(|start| name.starts_with(start))
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '%' | '.')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    // Registers and instructions are most of the words, and no symbol starts as they do or has a dot.
    let words = text.split(|character| !is_in_word(character));
    words.filter(|word| !word.is_empty() && !word.starts_with('%') && !word.contains('.'))
}

fn renamed(text: String, new_names: &HashMap<String, String>) -> String {
    if !NUMBERED_NAMES.iter().any(|start| text.contains(start)) {
        return text;
    }
    let mut renamed = String::with_capacity(text.len());
    for piece in text.split_inclusive(|character| !is_in_word(character)) {
        let word = piece.trim_end_matches(|character| !is_in_word(character));
        renamed += new_names.get(word).map_or(word, String::as_str);
        renamed += &piece[word.len()..];
    }
    renamed
}

/// The static ones, which a kernel declares in its body if no other kernel uses them.
fn shared_variables_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in text.lines() {
        if line.trim_start().starts_with(".shared ")
            && let Some(declarator) = line.rsplit(' ').next()
        {
            names.extend(words(declarator).next().map(str::to_owned));
        }
    }
    names
}

/// Its tokens, without the number that a function has from its place in the module.
fn without_numbers(text: &str) -> Vec<&str> {
    let mut tokens = Tokens::new(text.as_bytes());
    let mut words = Vec::new();
    while let Ok(Some(token)) = tokens.next() {
        let rest = NUMBERED_LABELS
            .iter()
            .find_map(|start| token.strip_prefix(start));
        words.push(rest.map_or(token, |rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
        }));
    }
    words
}
