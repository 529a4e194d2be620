//! Which of the user's declarations outside classes a word may mean.
//!
//! This follows C++'s rules only where the tokens leave no doubt. Elsewhere it finds more than a compiler would.

use std::cell::OnceCell;

use super::NESTING_LIMIT;
use super::declaration::{Declaration, Role};
use super::hollow::Hollow;
use super::locals::{Hiding, Locals, is_class_key, may_be_keyword};
use super::namespaces::{GLOBAL, is_directive};
use super::scopes::{Choice, Scope, Scopes};
use super::tokens::Tokens;

/// How many using-directives of one function are followed. With more, its words may mean anything.
const MOST_DIRECTIVES: usize = 8;

/// How much of a declaration a mention needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    Nothing,
    /// A class may be [hollow](super::hollow).
    Name,
    /// A class must be whole, but those of a host function's parameters may be hollow.
    Call,
    Everything,
}

impl Use {
    const COUNT: usize = Self::Everything as usize + 1;
}

/// The declaration whose words are looked up.
pub(super) struct Site<'a> {
    position: usize,
    context: OnceCell<SiteContext<'a>>,
}

struct SiteContext<'a> {
    locals: Locals<'a>,
    /// The keys of the namespaces that its own using-directives name.
    directives: Vec<&'a str>,
    /// Whether its words are certain to be looked up in the scopes that it stands in.
    is_in_place: bool,
    /// Whether it may define a class, among whose bases a variable hides nothing.
    may_have_bases: bool,
    /// Whether it may be the first to declare something for the namespace around it.
    may_declare_outside: bool,
}

/// A word to look up.
#[derive(Clone, Copy)]
struct Query {
    /// The number of its name.
    name: usize,
    /// It can only mean what is declared before this index.
    before: usize,
    usage: Use,
}

#[derive(Clone)]
pub(super) struct Lookup<'r, 'a> {
    tokens: &'r Tokens<'a>,
    declarations: &'r [Declaration<'a>],
    scopes: &'r Scopes<'a>,
    hollow: &'r Hollow<'a>,
    group_uses: Vec<Use>,
    /// For each name, [`Choice`] and [`Use`], how many of the groups have been found.
    progress: Vec<[[usize; Use::COUNT]; Choice::COUNT]>,
    /// For each name, how many of its groups are used for everything.
    counts: Vec<usize>,
    /// The declarations that were found since the caller last took them.
    pub(super) found: Vec<(usize, Use)>,
}

impl Site<'_> {
    pub(super) fn new(position: usize) -> Self {
        let context = OnceCell::new();
        Self { position, context }
    }
}

impl<'r, 'a> Lookup<'r, 'a> {
    pub(super) fn new(
        tokens: &'r Tokens<'a>,
        declarations: &'r [Declaration<'a>],
        scopes: &'r Scopes<'a>,
        hollow: &'r Hollow<'a>,
    ) -> Self {
        Self {
            tokens,
            declarations,
            scopes,
            hollow,
            group_uses: vec![Use::Nothing; scopes.groups.len()],
            progress: vec![Default::default(); scopes.choices.len()],
            counts: vec![0; scopes.choices.len()],
            found: Vec::new(),
        }
    }

    /// Finds whatever has this name and is declared before the index `before`.
    pub(super) fn anywhere(&mut self, word: &str, before: usize) {
        if let Some(query) = self.query(word, before, Use::Everything) {
            self.find_chosen(Choice::All, query);
        }
    }

    pub(super) fn functions(&mut self, word: &str, usage: Use) {
        if let Some(query) = self.query(word, usize::MAX, usage) {
            self.find_chosen(Choice::Functions, query);
        }
    }

    /// Finds the other declarations of what this one declares.
    pub(super) fn redeclarations(&mut self, position: usize) {
        let Some(key) = self.scopes.homes[position] else {
            return;
        };
        for word in &self.declarations[position].names {
            if let Some(query) = self.query(word, usize::MAX, Use::Name) {
                self.find_in(key, query);
            }
        }
    }

    /// Looks up a word of an `expression` that stands at the end of the text.
    pub(super) fn in_expression(&mut self, expression: &Tokens<'_>, index: usize, usage: Use) {
        let Some(query) = self.query(expression.text(index), usize::MAX, usage) else {
            return;
        };
        if !self.find_if_qualified(expression, index, query) {
            self.find_in(GLOBAL, query);
            self.find_chosen(Choice::Opened, query);
            if expression.text(index + 1) == "(" {
                self.find_chosen(Choice::Functions, query);
            }
        }
    }

    /// Looks up the word at `index`. A qualified word is looked up only where its qualifier says. For any other
    /// the order is this, and a scope that is certain to hide the word ends the lookup:
    ///
    /// 1. the declaration's parameters and local names, then the namespaces of its own using-directives;
    /// 2. the classes around it, the innermost first;
    /// 3. the functions that argument-dependent lookup may find, and what other using-directives show;
    /// 4. the namespaces around it, the innermost first, or all namespaces if its place is not certain.
    pub(super) fn at(&mut self, site: &Site<'a>, index: usize, usage: Use) {
        let tokens = self.tokens;
        let word = tokens.text(index);
        let Some(mut query) = self.query(word, index, usage) else {
            return;
        };
        let groups = self.scopes.choices[query.name][Choice::All as usize].len();
        if self.counts[query.name] == groups && !self.hollow.left_out_names.contains(word) {
            return;
        }
        let context = site.context.get_or_init(|| self.context_of(site.position));
        if !context.is_in_place {
            // The qualifier of `void A::f() {…}` gives the function a whole `A`.
            query.usage = Use::Everything;
        }
        if context.locals.is_declared_at(index) || self.find_if_qualified(tokens, index, query) {
            return;
        }
        let declaration = &self.declarations[site.position];
        let next = tokens.text(index + 1);
        let is_elaborated = is_class_key(tokens.previous(index));
        let may_declare = is_elaborated || context.may_declare_outside;
        // A member initialiser's name is not looked up among the parameters.
        let role = declaration.function().map(|function| function.role);
        let may_be_initialiser = role == Some(Role::Special) && matches!(next, "(" | "{");
        let wants_type = next == "::" || context.may_have_bases || may_be_initialiser;
        let hides = |hiding: Option<&Hiding>| {
            hiding.is_some_and(|hiding| {
                hiding.tokens.contains(&index) && (hiding.is_type || !wants_type) && !is_elaborated
            })
        };
        if hides(context.locals.hiding_at(word, index)) {
            return;
        }
        for &key in &context.directives {
            self.find_in(key, query);
        }
        let mut class = declaration.parent;
        while let Some(position) = class {
            if self.hollow.needs_whole(&self.declarations[position], word) {
                self.found.push((position, Use::Everything));
            }
            if hides(self.scopes.hiding(Scope::Class(position), query.name)) && !may_declare {
                return;
            }
            class = self.declarations[position].parent;
        }
        if matches!(next, "(" | "<") || declaration.is_doubtful() {
            self.find_chosen(Choice::Functions, query);
        }
        self.find_chosen(Choice::Opened, query);
        let namespaces = &self.scopes.namespaces;
        if may_declare {
            let before = usize::MAX;
            self.find_in(
                namespaces.key_around(site.position),
                Query { before, ..query },
            );
        }
        if !context.is_in_place {
            self.find_chosen(Choice::All, query);
            return;
        }
        let mut namespace = Some(namespaces.numbers[site.position]);
        while let Some(number) = namespace {
            self.find_in(namespaces.list[number].key, query);
            if hides(self.scopes.hiding(Scope::Namespace(number), query.name)) {
                return;
            }
            namespace = namespaces.list[number].parent;
        }
    }

    fn query(&self, word: &str, before: usize, usage: Use) -> Option<Query> {
        let name = *self.scopes.names.get(word)?;
        Some(Query {
            name,
            before,
            usage,
        })
    }

    fn context_of(&self, position: usize) -> SiteContext<'a> {
        let tokens = self.tokens;
        let namespaces = &self.scopes.namespaces;
        let declaration = &self.declarations[position];
        let mut classes = declaration.enclosing_classes(self.declarations);
        let mut context = SiteContext {
            locals: Locals::of(tokens, declaration, self.declarations),
            directives: Vec::new(),
            is_in_place: declaration.qualifier.is_none()
                && !declaration.is_doubtful()
                && classes.all(|class| class.qualifier.is_none())
                && namespaces.list[namespaces.numbers[position]].depth <= NESTING_LIMIT,
            may_have_bases: false,
            may_declare_outside: declaration.is_doubtful() || declaration.specifiers.is_friend,
        };
        for index in declaration.own_tokens() {
            match tokens.text(index) {
                "class" | "struct" => {
                    let name = tokens.skip_attributes(index + 1);
                    context.may_have_bases |= !matches!(tokens.text(name + 1), "," | ">" | "=")
                        && tokens.text(name) != "...";
                }
                "extern" => context.may_declare_outside |= tokens.text(index + 1) != "template",
                _ if is_directive(tokens, index) => {
                    match namespaces.key_of_directive(tokens, index) {
                        Some(key) if context.directives.contains(&key) => {}
                        Some(key) if context.directives.len() < MOST_DIRECTIVES => {
                            context.directives.push(key);
                        }
                        _ => context.is_in_place = false,
                    }
                }
                _ => {}
            }
        }
        context
    }

    /// Says whether the word follows a `::`. The members of classes are found by their names alone.
    fn find_if_qualified(&mut self, tokens: &Tokens<'_>, index: usize, query: Query) -> bool {
        let start = index - usize::from(tokens.previous(index) == "template");
        if tokens.previous(start) != "::" {
            return false;
        }
        let namespaces = &self.scopes.namespaces;
        let qualifier = tokens.previous(start - 1);
        if let Some(name) = namespaces.known_name(qualifier) {
            match namespaces.key_of_name(name) {
                Some(key) => self.find_in(key, query),
                None => self.find_chosen(Choice::All, query),
            }
        } else if start < 2 || !tokens.is_word(start - 2) || may_be_keyword(qualifier) {
            // Even after a `>` this may be the global namespace, as in `a > ::b`.
            self.find_in(GLOBAL, query);
        } else {
            return true;
        }
        self.find_chosen(Choice::Opened, query);
        true
    }

    fn find_in(&mut self, key: &'a str, query: Query) {
        if let Some(group) = self.scopes.group(key, query.name)
            && self.scopes.groups[group].from <= query.before
        {
            self.find_group(group, query.usage);
        }
    }

    fn find_chosen(&mut self, choice: Choice, query: Query) {
        let chosen = &self.scopes.choices[query.name][choice as usize];
        loop {
            let done = &mut self.progress[query.name][choice as usize][query.usage as usize];
            match chosen.get(*done) {
                Some(next) if next.from <= query.before => {
                    *done += 1;
                    self.find_group(next.group, query.usage);
                }
                _ => return,
            }
        }
    }

    fn find_group(&mut self, number: usize, usage: Use) {
        let group = &self.scopes.groups[number];
        let earlier = self.group_uses[number];
        if earlier >= usage {
            return;
        }
        self.group_uses[number] = usage;
        self.counts[group.name] += usize::from(usage == Use::Everything);
        for &position in &group.declarations {
            self.found.push((position, usage));
        }
        // Only the first group of a name goes on, which keeps the recursion shallow.
        if self.progress[group.name][Choice::Specialisations as usize][usage as usize] == 0 {
            let query = Query {
                name: group.name,
                before: usize::MAX,
                usage,
            };
            self.find_chosen(Choice::Specialisations, query);
        }
    }
}
