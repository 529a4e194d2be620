//! The user's declarations outside classes, filed by namespace and name.
//!
//! The declarations of one name in one namespace are a group, which is kept or dropped as a whole. So
//! overloads, specialisations and a class's definition stay with the first declaration.

use std::collections::HashMap;

use super::context::Names;
use super::declaration::{Declaration, Kind, Role, Template};
use super::locals::{Hiding, template_parameters};
use super::namespaces::Namespaces;
use super::tokens::Tokens;

pub(super) struct Group {
    /// The number of its name.
    pub(super) name: usize,
    /// The index before which only argument-dependent lookup can find it.
    pub(super) from: usize,
    pub(super) declarations: Vec<usize>,
}

/// A choice among the groups of one name.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    All,
    /// Those that a using-directive may show in another namespace.
    Opened,
    /// Those that may have a function.
    Functions,
    /// Those with a specialisation whose template is in another group, or is not in the text.
    Specialisations,
}

impl Choice {
    pub(super) const COUNT: usize = Self::Specialisations as usize + 1;
}

/// A group's number, and the index from which a [`Choice`] has it.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    pub(super) from: usize,
    pub(super) group: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    /// Its number.
    Namespace(usize),
    /// The position of its declaration.
    Class(usize),
}

pub(super) struct Scopes<'a> {
    pub(super) namespaces: Namespaces<'a>,
    /// The numbers of the names that are worth looking up.
    pub(super) names: HashMap<&'a str, usize>,
    pub(super) groups: Vec<Group>,
    /// For each name's number and each [`Choice`], the groups in the order of their `from`.
    pub(super) choices: Vec<[Vec<Chosen>; Choice::COUNT]>,
    /// For each declaration, the key of the namespace whose groups have it, if any has.
    pub(super) homes: Vec<Option<&'a str>>,
    group_numbers: HashMap<(&'a str, usize), usize>,
    hidings: HashMap<(Scope, usize), Hiding>,
}

impl<'a> Scopes<'a> {
    /// `tags` are the classes that each declaration may declare in passing, for the namespace around it.
    /// `also` are further names to look up.
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        tags: &[Vec<&'a str>],
        also: &Names<'a>,
    ) -> Self {
        let mut scopes = Self {
            namespaces: Namespaces::new(tokens, declarations),
            names: HashMap::new(),
            groups: Vec::new(),
            choices: Vec::new(),
            homes: Vec::new(),
            group_numbers: HashMap::new(),
            hidings: HashMap::new(),
        };
        scopes.find_homes(declarations);
        for (position, declaration) in declarations.iter().enumerate() {
            if declaration.is_users {
                if scopes.homes[position].is_some() {
                    scopes.add_names(&declaration.names);
                }
                scopes.add_names(&tags[position]);
            }
        }
        scopes.add_names(also);
        for (position, tags) in tags.iter().enumerate() {
            scopes.file(tokens, declarations, position, tags);
            scopes.add_hidings(tokens, &declarations[position], position);
        }
        scopes.choose(tokens, declarations);
        scopes
    }

    pub(super) fn group(&self, key: &'a str, name: usize) -> Option<usize> {
        self.group_numbers.get(&(key, name)).copied()
    }

    /// From where on `scope` certainly has a declaration of this name.
    pub(super) fn hiding(&self, scope: Scope, name: usize) -> Option<&Hiding> {
        self.hidings.get(&(scope, name))
    }

    fn find_homes(&mut self, declarations: &[Declaration<'a>]) {
        let mut types = Names::new();
        for declaration in declarations {
            if declaration.defines_type || matches!(declaration.kind, Kind::Alias | Kind::Type) {
                types.extend(&declaration.names);
            }
        }
        let namespaces = &self.namespaces;
        for (position, declaration) in declarations.iter().enumerate() {
            self.homes.push(match declaration.qualifier {
                _ if declaration.parent.is_some() || declaration.kind == Kind::Namespace => None,
                Some(name) if namespaces.known_name(name).is_some() && !types.contains(name) => {
                    namespaces.key_of_name(name)
                }
                Some(_) => None,
                None => Some(namespaces.key_around(position)),
            });
        }
    }

    fn add_names<'n>(&mut self, names: impl IntoIterator<Item = &'n &'a str>)
    where
        'a: 'n,
    {
        for name in names {
            self.names.entry(name).or_insert_with(|| {
                self.choices.push(Default::default());
                self.choices.len() - 1
            });
        }
    }

    fn file(
        &mut self,
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        position: usize,
        tags: &[&'a str],
    ) {
        let declaration = &declarations[position];
        if let Some(key) = self.homes[position] {
            // What `int n::x;` defines was declared before, perhaps where the slicer cannot see.
            let is_redeclared =
                declaration.qualifier.is_some() || is_specialisation(tokens, declaration);
            let from = if is_redeclared {
                0
            } else {
                declaration.tokens.start
            };
            for name in &declaration.names {
                self.add_to_group(key, name, from, position);
            }
        }
        for tag in tags {
            let key = self.namespaces.key_around(position);
            let mut next = Some(position);
            while let Some(each) = next {
                self.add_to_group(key, tag, declaration.tokens.start, each);
                next = declarations[each].parent;
            }
        }
    }

    fn add_to_group(&mut self, key: &'a str, name: &str, from: usize, position: usize) {
        let Some(&name) = self.names.get(name) else {
            return;
        };
        let group = *self.group_numbers.entry((key, name)).or_insert_with(|| {
            let declarations = Vec::new();
            self.groups.push(Group {
                name,
                from,
                declarations,
            });
            self.groups.len() - 1
        });
        self.groups[group].declarations.push(position);
    }

    fn add_hidings(&mut self, tokens: &Tokens<'a>, declaration: &Declaration<'a>, position: usize) {
        if declaration.class.is_some() {
            for (index, hiding) in template_parameters(tokens, declaration) {
                self.add_hiding(Scope::Class(position), tokens.text(index), hiding);
            }
        }
        if declaration.qualifier.is_some()
            || declaration.specifiers.is_friend
            || declaration.is_instantiation()
            || is_specialisation(tokens, declaration)
            || declaration
                .function()
                .is_some_and(|function| function.role == Role::Special)
        {
            return;
        }
        let mut number = self.namespaces.numbers[position];
        let mut names = &declaration.names[..];
        if declaration.kind == Kind::Namespace {
            let parent = self.namespaces.list[number].parent;
            number = parent.unwrap_or_default();
            names = &names[names.len().saturating_sub(1)..];
        }
        let mut is_type = matches!(declaration.kind, Kind::Namespace | Kind::Alias);
        let mut start = declaration.tokens.end;
        if declaration.defines_type {
            // The list of enumerators may have names too many.
            if !has_only_its_names(tokens, declaration) {
                return;
            }
            if let (Some(class), Kind::Type) = (&declaration.class, declaration.kind) {
                is_type = true;
                start = class.members.start;
            }
        }
        let scope = declaration
            .parent
            .map_or(Scope::Namespace(number), Scope::Class);
        for name in names {
            let tokens = start..usize::MAX;
            self.add_hiding(scope, name, Hiding { tokens, is_type });
        }
    }

    fn add_hiding(&mut self, scope: Scope, name: &str, hiding: Hiding) {
        if let Some(&name) = self.names.get(name) {
            self.hidings.entry((scope, name)).or_insert(hiding);
        }
    }

    fn choose(&mut self, tokens: &Tokens<'a>, declarations: &[Declaration<'a>]) {
        let mut may_be_function = vec![None; declarations.len()];
        for (&(key, name), &number) in &self.group_numbers {
            let group = &self.groups[number];
            let mut add = |choice: Choice, from| {
                let group = number;
                self.choices[name][choice as usize].push(Chosen { from, group });
            };
            add(Choice::All, group.from);
            if let Some(opened_at) = self.namespaces.opened_at(key) {
                add(Choice::Opened, opened_at.max(group.from));
            }
            let mut has_function = false;
            let mut may_lack_template = group.from == 0;
            let mut has_specialisation = false;
            for &position in &group.declarations {
                let declaration = &declarations[position];
                has_function |= *may_be_function[position]
                    .get_or_insert_with(|| may_declare_function(tokens, declaration));
                may_lack_template |= may_be_of_other_namespace(tokens, declaration);
                has_specialisation |=
                    declaration.template != Template::None || declaration.qualifier.is_some();
            }
            if has_function {
                add(Choice::Functions, 0);
            }
            if has_specialisation && may_lack_template {
                add(Choice::Specialisations, 0);
            }
        }
        for choice in self.choices.iter_mut().flatten() {
            choice.sort_unstable_by_key(|chosen| (chosen.from, chosen.group));
        }
    }
}

/// Whether this is an explicit or a partial specialisation.
fn is_specialisation(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    match (declaration.template, declaration.names.first()) {
        (Template::Specialisation, _) => true,
        (Template::Generic, Some(&name)) if declaration.function().is_none() => {
            let mut indexes = declaration.own_tokens();
            let first = indexes.find(|&index| tokens.text(index) == name);
            first.is_some_and(|index| tokens.text(index + 1) == "<")
        }
        _ => false,
    }
}

/// The qualifier of a class is recorded only with its definition, and a function's template is found by lookup.
fn may_be_of_other_namespace(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    declaration.is_instantiation()
        || declaration.kind == Kind::UsingDeclaration
        || (declaration.names.len() == 1
            && !declaration.defines_type
            && is_specialisation(tokens, declaration))
}

fn has_only_its_names(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    let mut indexes = declaration.own_tokens();
    declaration.class.is_some() || !indexes.any(|index| tokens.text(index) == "<")
}

/// A function that is declared through a typedef, or beside another one, passes for a variable.
fn may_declare_function(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    match declaration.kind {
        Kind::Function(_) | Kind::UsingDeclaration => true,
        Kind::Variable { .. } => {
            let mut indexes = declaration.own_tokens();
            let has_value = indexes.any(|index| {
                tokens.text(index) == "=" && declaration.names[..] == [tokens.previous(index)]
            });
            !has_value
        }
        _ => false,
    }
}
