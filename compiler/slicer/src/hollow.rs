//! Keeping a host class without its objects' members, which may be of types that NVRTC lacks.
//!
//! A class may be hollow while no kept code can have an object of it or ask for its layout. That is so if
//! it is only named before a `::`, as a base of a hollow class, or for a parameter of a host function. It
//! keeps its nested types, its static members, and the constructors that overload resolution may try.

use std::collections::HashSet;

use super::context::Names;
use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::names::TYPE_OPERATORS;
use super::reach::tags_in;
use super::tokens::Tokens;
use super::treatment::{Need, Treatment};

/// The stand-ins for these templates of `std` do not look at their arguments.
const CONTAINERS: [&str; 10] = [
    "vector",
    "list",
    "deque",
    "map",
    "set",
    "unordered_map",
    "unordered_set",
    "unique_ptr",
    "shared_ptr",
    "weak_ptr",
];

#[derive(Default)]
pub(super) struct Hollow<'a> {
    /// For each declaration, whether it is a class that may be hollow.
    pub(super) is_possible: Vec<bool>,
    /// For each declaration, whether it is a member that its class lacks while it is hollow.
    pub(super) is_left_out: Vec<bool>,
    /// Each name that [`Self::needs_whole`] is true of for some class.
    pub(super) left_out_names: Names<'a>,
    /// The name of the class and of the member, for each member of an object.
    object_members: HashSet<(&'a str, &'a str)>,
    /// The names of the classes that have bases.
    derived: Names<'a>,
    /// The names of those bases, and of their objects' members.
    inherited: Names<'a>,
    /// The names of the classes that may be hollow, unless another type converts to something of that name.
    inconvertible: Names<'a>,
}

impl<'a> Hollow<'a> {
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        treatments: &[Treatment<'a>],
    ) -> Self {
        let mut hollow = Self::default();
        // A constructor's definition may add the default arguments that let it convert.
        let mut with_late_defaults = Names::new();
        for declaration in declarations {
            if let Some(function) = declaration.function()
                && function.role == Role::Special
                && tokens.group_has(function.parameters, "=")
            {
                with_late_defaults.extend(declaration.qualifier.and(declaration.names.first()));
            }
        }
        for (declaration, treatment) in declarations.iter().zip(treatments) {
            hollow.is_possible.push(
                declaration.is_users
                    && declaration.kind == Kind::Type
                    && declaration.class.is_some()
                    && declaration.parent.is_none()
                    && declaration.qualifier.is_none()
                    && declaration.template == Template::None
                    && treatment.need == Need::Name
                    && !declaration.has_name_in(&with_late_defaults)
                    && !has_special_layout(tokens, declaration),
            );
            if let Some(class) = declaration.parent
                && hollow.is_possible[class]
            {
                hollow.is_possible[class] = allows_hollow(tokens, declaration, treatment);
            }
        }
        let mut bases = Names::new();
        let mut convertible = Names::new();
        for (position, declaration) in declarations.iter().enumerate() {
            let mut is_left_out = false;
            if hollow.is_possible[position] {
                hollow.add_class(tokens, declaration, &mut bases);
            } else if declaration.defines_type || declaration.kind == Kind::Alias {
                convertible.extend(&declaration.names);
            }
            if let Some(parent) = declaration.parent
                && hollow.is_possible[parent]
                && let Some(class) = declaration.class_name(declarations)
            {
                let may_convert = may_convert(tokens, declaration, class);
                if may_convert {
                    convertible.insert(class);
                }
                if is_of_object(declaration) {
                    for name in &declaration.names {
                        if !declaration.defines_type || declaration.names.first() != Some(name) {
                            hollow.object_members.insert((class, name));
                        }
                    }
                    is_left_out = !may_convert
                        && !declaration.defines_type
                        && tags_in(declaration, tokens).is_empty();
                }
            }
            hollow.is_left_out.push(is_left_out);
        }
        hollow
            .inconvertible
            .retain(|name| !convertible.contains(name));
        for &(class, member) in &hollow.object_members {
            hollow.left_out_names.insert(member);
            if bases.contains(class) {
                hollow.inherited.insert(member);
            }
        }
        hollow
    }

    /// Whether looking `word` up in `class` may find what a hollow one lacks.
    pub(super) fn needs_whole(&self, class: &Declaration<'_>, word: &str) -> bool {
        let name = class.class.as_ref().and_then(|class| class.name);
        // Lookup goes on to the class's own name, and then knows how that is used.
        name.is_some_and(|name| name != word && self.may_lack(name, word))
    }

    /// Whether the word at `index` only says where to find a nested type or a static member.
    pub(super) fn is_only_qualifier(&self, tokens: &Tokens<'_>, index: usize) -> bool {
        if tokens.text(index + 1) != "::" {
            return false;
        }
        let member = tokens.text(index + 2);
        tokens.is_word(index + 2)
            && !matches!(member, "operator" | "template")
            && !self.may_lack(tokens.text(index), member)
    }

    /// The indexes of the words in a hollow class's head, or in a host function's prototype, that may mean hollow classes.
    pub(super) fn names_in(
        &self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
    ) -> HashSet<usize> {
        match declaration.function() {
            Some(function) => self.names_in_prototype(tokens, declaration, function),
            None => {
                let mut indexes = declaration.own_tokens();
                if indexes.any(|index| matches!(tokens.text(index), "<" | "(")) {
                    return HashSet::new();
                }
                declaration.own_tokens().collect()
            }
        }
    }

    fn may_lack(&self, class: &str, member: &str) -> bool {
        self.object_members.contains(&(class, member))
            || (self.derived.contains(class) && self.inherited.contains(member))
    }

    fn add_class(&mut self, tokens: &Tokens<'a>, class: &Declaration<'a>, bases: &mut Names<'a>) {
        let mut is_among_bases = false;
        for index in class.own_tokens() {
            is_among_bases |= tokens.text(index) == ":";
            if is_among_bases && tokens.is_word(index) {
                bases.insert(tokens.text(index));
            }
        }
        for &name in &class.names {
            self.inconvertible.insert(name);
            self.object_members.insert((name, name));
            if is_among_bases {
                self.derived.insert(name);
            }
        }
    }

    fn names_in_prototype(
        &self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        function: Function,
    ) -> HashSet<usize> {
        let mut names = HashSet::new();
        // An expression in the prototype could measure a parameter.
        let head = declaration.tokens.start..function.definition.unwrap_or(declaration.tokens.end);
        if head.clone().any(|index| is_unevaluating(tokens, index)) {
            return names;
        }
        // The classes of which a caller must have an object.
        let mut required = Names::new();
        let mut depth = 0;
        let mut index = function.parameters + 1;
        while index < tokens.partner(function.parameters) {
            match tokens.text(index) {
                "<" if is_container(tokens, index - 1) => depth += 1,
                ">" => depth -= 1,
                "<" | "=" => break,
                word if tokens.is_word(index) && tokens.text(index + 1) != "::" => {
                    names.insert(index);
                    if depth == 0 && self.inconvertible.contains(word) && is_object(tokens, index) {
                        required.insert(word);
                    }
                }
                _ => {}
            }
            index = tokens.after(index);
        }
        // The result could be measured, unless the function cannot be called while that class is hollow.
        if declaration.template == Template::None {
            for index in head.start..function.parameters {
                if required.contains(tokens.text(index)) && tokens.text(index + 1) != "::" {
                    names.insert(index);
                }
            }
        }
        names
    }
}

/// Whether the word at `index` has an operand that is not evaluated.
pub(super) fn is_unevaluating(tokens: &Tokens<'_>, index: usize) -> bool {
    match tokens.text(index) {
        "sizeof" | "alignof" | "__alignof__" | "requires" => true,
        "noexcept" => tokens.text(index + 1) == "(",
        word => TYPE_OPERATORS.contains(&word),
    }
}

fn is_container(tokens: &Tokens<'_>, index: usize) -> bool {
    CONTAINERS.contains(&tokens.text(index))
        && tokens.previous(index) == "::"
        && tokens.previous(index - 1) == "std"
}

/// Whether the parameter whose type's name is at `index` is an object or a reference, with no default.
fn is_object(tokens: &Tokens<'_>, mut index: usize) -> bool {
    index += 1;
    while matches!(tokens.text(index), "const" | "&" | "&&") {
        index += 1;
    }
    index += usize::from(tokens.is_word(index));
    matches!(tokens.text(index), "," | ")")
}

/// The cures of layouts count on all of a class's members.
fn has_special_layout(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    declaration.own_tokens().any(|index| {
        tokens.after_attribute(index).is_some()
            || (declaration.parent.is_some() && tokens.text(index) == ":")
    })
}

fn allows_hollow(tokens: &Tokens<'_>, member: &Declaration<'_>, treatment: &Treatment<'_>) -> bool {
    match member.kind {
        Kind::Doubtful => false,
        // The members of an anonymous union are the class's own.
        _ if member.class.is_some() && member.defines_unnamed_type => {
            !member.names.is_empty() && member.kind == Kind::Alias
        }
        _ if !is_of_object(member) => true,
        Kind::Function(function) => {
            let is_special = function.role != Role::Named && function.definition.is_none();
            treatment.is_host_function || (is_special && !member.specifiers.device)
        }
        _ => !member.defines_unnamed_type && !has_special_layout(tokens, member),
    }
}

fn is_of_object(member: &Declaration<'_>) -> bool {
    matches!(member.kind, Kind::Function(_) | Kind::Variable { .. })
        && !member.specifiers.is_static
        && !member.specifiers.is_friend
}

/// Whether this may be, or may inherit, a constructor that converts one value of another type.
fn may_convert(tokens: &Tokens<'_>, member: &Declaration<'_>, class: &str) -> bool {
    let Some(function) = member.function() else {
        return member.kind == Kind::UsingDeclaration;
    };
    let opening = function.parameters;
    let mut before = (member.tokens.start..opening).map(|index| (index, tokens.text(index)));
    if function.role != Role::Special
        || before.any(|(index, text)| {
            text == "~" || (text == "explicit" && tokens.text(index + 1) != "(")
        })
    {
        return false;
    }
    let first = opening + 1 + usize::from(tokens.text(opening + 1) == "const");
    let is_copy = tokens.text(first) == class && is_object(tokens, first);
    let is_empty = tokens.partner(opening) == opening + 1
        || (tokens.text(first) == "void" && tokens.text(first + 1) == ")");
    let may_take_one = !tokens.group_has(opening, ",")
        || ["=", "...", "<"]
            .iter()
            .any(|mark| tokens.group_has(opening, mark));
    may_take_one && !is_copy && !is_empty
}
