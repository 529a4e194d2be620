//! Joining the PTX of the parts of one program, each of which has the code of only some of its kernels.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::tokens::Tokens;
use super::{Kind, Parser, calls_through_pointers};
use crate::demangle_all;

/// The comment that a kernel has in the parts that leave its body out.
pub const EMPTY_KERNEL_MARK: &str = "// __rtc_empty";

/// How the names start that a compiler numbers through a module. They are strings.
const NUMBERED_NAMES: [&str; 2] = ["$str", "__unnamed_"];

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
    parts: usize,
}

#[derive(Default)]
struct Joined {
    items: Vec<Item>,
    positions: HashMap<(Role, String), usize>,
    /// The name of each string, by its declaration without that name.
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
    for part in parts {
        if calls_through_pointers(part.as_bytes()) {
            return Err("calls through pointers".to_owned());
        }
        let items;
        (header, items) = items_of(part).ok_or("PTX that cannot be read")?;
        joined.add_part(items)?;
    }
    joined.check_kernels()?;
    let mut ptx = format!("{header}\n");
    for item in joined.in_order(parts.len(), instantiations) {
        ptx += &item.text;
        ptx += "\n";
    }
    Ok(ptx)
}

impl Joined {
    fn add_part(&mut self, items: Vec<Item>) -> Result<(), String> {
        let mut new_names = HashMap::new();
        let mut shared_variables = HashSet::new();
        for mut item in items {
            if is_numbered(&item.name) {
                let next = format!("$str${}", self.strings.len());
                let name = self
                    .strings
                    .entry(item.text.replacen(&item.name, "", 1))
                    .or_insert(next);
                new_names.insert(
                    std::mem::replace(&mut item.name, name.clone()),
                    name.clone(),
                );
            }
            item.text = renamed(item.text, &new_names);
            shared_variables.extend(shared_variables_in(&item.text));
            self.check_files_namespace(&item.name)?;
            self.add(item)?;
        }
        // One that several kernels use is laid out once for them all.
        for name in shared_variables {
            if let Some(name) = self.shared_variables.replace(name) {
                return Err(format!("the shared variable `{}`", demangle_all(&name)));
            }
        }
        Ok(())
    }

    fn add(&mut self, item: Item) -> Result<(), String> {
        let earlier = match self.positions.entry((item.role, item.name.clone())) {
            Entry::Occupied(entry) => &mut self.items[*entry.get()],
            Entry::Vacant(entry) => {
                entry.insert(self.items.len());
                self.items.push(item);
                return Ok(());
            }
        };
        earlier.parts += 1;
        if item.role == Role::Kernel {
            if earlier.text.contains(EMPTY_KERNEL_MARK) {
                earlier.text = item.text;
            }
        } else if without_numbers(&earlier.text) != without_numbers(&item.text) {
            // A function that is not inlined is fitted to the calls that a part has.
            return Err(format!(
                "`{}`, which differs between them",
                demangle_all(&item.name)
            ));
        }
        Ok(())
    }

    /// The order of the whole, which decides where the machine code finds each variable's address. There the
    /// file's own variables come first, and then the others as the kernels come to them.
    fn in_order(&self, part_count: usize, instantiations: &[&str]) -> Vec<&Item> {
        let mut first_users = Vec::new();
        let mut kernels = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            if item.parts < part_count || is_numbered(&item.name) {
                continue;
            }
            match item.role {
                Role::Declaration => first_users.push(position),
                Role::Kernel => kernels.push(position),
                Role::Function => {}
            }
        }
        for &symbol in instantiations {
            kernels.extend(self.positions.get(&(Role::Kernel, symbol.to_owned())));
        }
        let mut ranks = vec![usize::MAX; self.items.len()];
        self.rank_with_what_they_use(first_users, 0, &mut ranks);
        for (rank, kernel) in kernels.into_iter().enumerate() {
            self.rank_with_what_they_use(vec![kernel], rank + 1, &mut ranks);
        }
        let mut positions = Vec::from_iter(0..self.items.len());
        positions.sort_by_key(|&position| (self.items[position].role, ranks[position]));
        positions
            .into_iter()
            .map(|position| &self.items[position])
            .collect()
    }

    fn rank_with_what_they_use(&self, mut pending: Vec<usize>, rank: usize, ranks: &mut [usize]) {
        while let Some(position) = pending.pop() {
            if ranks[position] <= rank {
                continue;
            }
            ranks[position] = rank;
            for word in HashSet::<&str>::from_iter(words(&self.items[position].text)) {
                for role in [Role::Declaration, Role::Function] {
                    pending.extend(self.positions.get(&(role, word.to_owned())));
                }
            }
        }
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
fn items_of(ptx: &str) -> Option<(&str, Vec<Item>)> {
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
                parts: 1,
            });
        }
        end = start;
    }
    items.reverse();
    Some((&ptx[..end], items))
}

fn is_numbered(name: &str) -> bool {
    NUMBERED_NAMES.iter().any(|start| name.starts_with(start))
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
