//! The namespaces of a text, with their aliases and the using-directives that open them.
//!
//! Declarations are filed under a namespace's key, which is its last name. An inline or unnamed namespace has
//! its parent's key. Two namespaces with one key only make a lookup find more.

use std::collections::HashMap;

use super::context::Names;
use super::declaration::{Declaration, Kind};
use super::tokens::Tokens;

/// The key of the global namespace, whose number is 0.
pub(super) const GLOBAL: &str = "";

/// How many aliases of aliases are followed.
const LONGEST_ALIAS_CHAIN: usize = 8;

pub(super) struct Namespace<'a> {
    pub(super) parent: Option<usize>,
    pub(super) key: &'a str,
    /// The first key on the way to it that is not the global one, if there is one.
    pub(super) outermost: Option<&'a str>,
    pub(super) depth: usize,
}

pub(super) struct Namespaces<'a> {
    pub(super) list: Vec<Namespace<'a>>,
    /// For each declaration, the number of the namespace that it is in, or that it opens.
    pub(super) numbers: Vec<usize>,
    /// For each namespace's number and the name of one in it, the number of that one.
    children: HashMap<(usize, &'a str), usize>,
    /// For each name of a namespace or of an alias, itself or the name that it stands for. A name with
    /// several meanings has `None`.
    meanings: HashMap<&'a str, Option<&'a str>>,
    /// For each key, the index of the first using-directive outside a function that names it.
    opened_at: HashMap<&'a str, usize>,
    /// The index of the first such directive whose namespace is not certain.
    all_opened_at: Option<usize>,
}

impl<'a> Namespaces<'a> {
    pub(super) fn new(tokens: &Tokens<'a>, declarations: &[Declaration<'a>]) -> Self {
        let global = Namespace {
            parent: None,
            key: GLOBAL,
            outermost: None,
            depth: 0,
        };
        let mut namespaces = Self {
            list: vec![global],
            numbers: Vec::new(),
            children: HashMap::new(),
            meanings: HashMap::new(),
            opened_at: HashMap::new(),
            all_opened_at: None,
        };
        // An inline namespace may be opened again without the keyword.
        let mut inline = Names::from([""]);
        for declaration in declarations {
            if declaration.kind == Kind::Namespace && declaration.specifiers.is_inline {
                inline.extend(&declaration.names);
            }
        }
        for declaration in declarations {
            let around = declaration.namespace;
            let mut number = around.map_or(0, |position| namespaces.numbers[position]);
            if declaration.kind == Kind::Namespace {
                let is_unnamed = declaration.names.is_empty();
                let names: &[&str] = if is_unnamed {
                    &[""]
                } else {
                    &declaration.names
                };
                for name in names {
                    number = namespaces.enter(number, name, &inline);
                }
            }
            namespaces.numbers.push(number);
        }
        // An alias may be declared in a function's body too.
        for index in 0..tokens.len() {
            if tokens.text(index) == "namespace" && tokens.text(index + 2) == "=" {
                namespaces.add_meaning(tokens.text(index + 1), last_name(tokens, index + 3));
            }
        }
        for declaration in declarations {
            if matches!(declaration.kind, Kind::Nameless | Kind::Doubtful) {
                namespaces.add_directives(tokens, declaration);
            }
        }
        namespaces
    }

    /// The text's own spelling of `word`, if that is the name of a namespace or of an alias of one.
    pub(super) fn known_name(&self, word: &str) -> Option<&'a str> {
        self.meanings.get_key_value(word).map(|(&name, _)| name)
    }

    /// The key of the namespace that `name` means, if that is certain.
    pub(super) fn key_of_name(&self, mut name: &'a str) -> Option<&'a str> {
        for _ in 0..LONGEST_ALIAS_CHAIN {
            match self.meanings.get(name) {
                Some(&meaning) if meaning != Some(name) => name = meaning?,
                _ => return Some(name),
            }
        }
        None
    }

    /// The key of the namespace that a declaration is in.
    pub(super) fn key_around(&self, position: usize) -> &'a str {
        self.list[self.numbers[position]].key
    }

    pub(super) fn outermost_around(&self, position: usize) -> Option<&'a str> {
        self.list[self.numbers[position]].outermost
    }

    /// The index from which a using-directive may show the names of this namespace elsewhere.
    pub(super) fn opened_at(&self, key: &str) -> Option<usize> {
        let own = self.opened_at.get(key).copied();
        own.into_iter().chain(self.all_opened_at).min()
    }

    /// The key of the namespace that the using-directive at `index` names, if that is certain.
    pub(super) fn key_of_directive(&self, tokens: &Tokens<'a>, index: usize) -> Option<&'a str> {
        self.key_of_name(last_name(tokens, index + 2))
    }

    fn enter(&mut self, parent: usize, name: &'a str, inline: &Names<'a>) -> usize {
        let key = if inline.contains(name) {
            self.list[parent].key
        } else {
            name
        };
        if !name.is_empty() {
            self.add_meaning(name, key);
        }
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.list.push(Namespace {
                parent: Some(parent),
                key,
                outermost: self.list[parent]
                    .outermost
                    .or((key != GLOBAL).then_some(key)),
                depth: self.list[parent].depth + 1,
            });
            self.list.len() - 1
        })
    }

    fn add_meaning(&mut self, name: &'a str, meaning: &'a str) {
        let known = self.meanings.entry(name).or_insert(Some(meaning));
        if *known != Some(meaning) {
            *known = None;
        }
    }

    fn add_directives(&mut self, tokens: &Tokens<'a>, declaration: &Declaration<'a>) {
        let mut index = declaration.tokens.start;
        while index < declaration.tokens.end {
            if is_directive(tokens, index) {
                match self.key_of_directive(tokens, index) {
                    Some(key) => self.opened_at.entry(key).or_insert(index),
                    None => self.all_opened_at.get_or_insert(index),
                };
            }
            index = tokens.after(index);
        }
    }
}

pub(super) fn is_directive(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.text(index) == "using" && tokens.text(index + 1) == "namespace"
}

/// The `c` of the `a::b::c` that starts at `index`.
fn last_name<'a>(tokens: &Tokens<'a>, mut index: usize) -> &'a str {
    if tokens.text(index) == "::" {
        index += 1;
    }
    while tokens.text(index + 1) == "::" {
        index += 2;
    }
    tokens.text(index)
}
