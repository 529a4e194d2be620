//! What all the declarations of a text together say about each name.

use std::collections::HashSet;

use super::Settings;
use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;
use super::treatment::STREAMS;

pub(super) type Names<'a> = HashSet<&'a str>;

/// Scopes are ignored, so a name may be in several of these.
#[derive(Default)]
pub(super) struct Context<'a> {
    classes: Names<'a>,
    /// Aliases, enums and namespaces, which may stand before a `::` as a class does.
    other_scopes: Names<'a>,
    /// The variables and the functions, which may be a template's arguments as a class may.
    values: Names<'a>,
    /// The aliases that may stand for a function's type.
    pub(super) function_types: Names<'a>,
    pub(super) classes_with_device_functions: Names<'a>,
    /// The first token of each class whose names are among those already.
    classes_around_device_members: HashSet<usize>,
    pub(super) instantiated_classes: Names<'a>,
    pub(super) device_variables: Names<'a>,
    pub(super) kernels: Names<'a>,
    /// Member functions too, since their class may be a template.
    pub(super) host_templates: Names<'a>,
    pub(super) device_functions: Names<'a>,
    pub(super) users_device_functions: Names<'a>,
    /// The device functions that are declared with no definition.
    device_prototypes: HashSet<Signature<'a>>,
    /// The names that the user's files declare `__device__` with no body. For an operator, that is its
    /// last token.
    users_device_names: Names<'a>,
    /// The class and the name of each member function that device code can call.
    device_members: HashSet<(&'a str, &'a str)>,
    /// The functions outside classes that the user's files declare with no definition, and that are `constexpr` or have a
    /// deduced type. SFINAE can tell whether one of these has been defined.
    awaited_functions: Names<'a>,
    /// The first token of each class that may hold the only definition of a function outside it.
    classes_defining_friends: HashSet<usize>,
    /// Whether a class template defines one of the awaited functions, so that whatever instantiates it matters.
    pub(super) has_injected_friend: bool,
    /// Whether the user's files give a stream's name to a type, or let a class convert to any reference.
    /// Then an operator on a stream can be called by code that names no stream.
    pub(super) has_unnamed_streams: bool,
}

/// Enough of a function to tell, nearly always, whether a definition belongs to a prototype.
#[derive(PartialEq, Eq, Hash)]
struct Signature<'a> {
    class: Option<&'a str>,
    /// For an operator, this is its last token.
    name: &'a str,
    /// Their tokens, without default arguments and the words that name no known type.
    parameters: Vec<&'a str>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        settings: &Settings<'_>,
    ) -> Self {
        let mut context = Self::default();
        for declaration in declarations {
            context.add(declaration, tokens, settings);
            if declaration.is_doubtful() {
                context.add_doubtful(declaration, tokens, declarations);
            }
        }
        // A signature depends on which names are types, so functions come last.
        for declaration in declarations {
            if let Some(function) = declaration.function()
                && !declaration.is_marked_host(settings.default_device)
                && !declaration.is_kernel()
            {
                context.add_device_function(declaration, function, tokens, declarations);
            }
        }
        for declaration in declarations {
            if declaration.is_users {
                context.add_friend(declaration, tokens, declarations, settings);
                context.has_unnamed_streams |= may_stand_for_stream(declaration, tokens);
            }
        }
        context
    }

    pub(super) fn defines_friend(&self, class: &Declaration<'_>) -> bool {
        self.classes_defining_friends.contains(&class.tokens.start)
    }

    pub(super) fn has_device_function(&self, class: &Declaration<'_>) -> bool {
        self.classes_around_device_members
            .contains(&class.tokens.start)
    }

    pub(super) fn is_device_member(&self, class: &str, name: &str) -> bool {
        self.device_members.contains(&(class, name))
    }

    /// Whether `name` is certain to mean a class where it stands before a `::`.
    pub(super) fn is_only_a_class(&self, name: &str) -> bool {
        self.classes.contains(name) && !self.other_scopes.contains(name)
    }

    /// Whether `name` is certain to mean a class where it is a template's argument.
    pub(super) fn is_class_as_argument(&self, name: &str) -> bool {
        self.is_only_a_class(name)
            && !self.values.contains(name)
            && !self.function_types.contains(name)
    }

    pub(super) fn may_be_scope(&self, name: &str) -> bool {
        self.classes.contains(name) || self.other_scopes.contains(name)
    }

    /// Whether this function, which is a friend or in no class's body, was declared `__device__` elsewhere.
    ///
    /// A wrong no leaves a symbol undefined. That is an error at once, unless the code is relocatable.
    /// So there the name alone is enough.
    pub(super) fn has_device_prototype(
        &self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        function: Function,
        is_relocatable: bool,
    ) -> bool {
        if declaration.parent.is_some() && !declaration.specifiers.is_friend {
            return false;
        }
        let class = declaration
            .qualifier
            .filter(|name| self.classes.contains(name));
        let signature = self.signature(tokens, function, class);
        let name = declaration.names.first().unwrap_or(&signature.name);
        // A conversion operator may spell its type in another way each time.
        let may_be_device_operator = function.role == Role::Operator
            && class.is_some_and(|class| self.classes_with_device_functions.contains(class));
        let has_device_name = self.users_device_names.contains(name) || may_be_device_operator;
        self.device_prototypes.contains(&signature) || (is_relocatable && has_device_name)
    }

    fn add(&mut self, declaration: &Declaration<'a>, tokens: &Tokens<'a>, settings: &Settings<'_>) {
        let names = &declaration.names;
        let mut words = declaration.own_tokens().map(|index| tokens.text(index));
        match &declaration.class {
            Some(class) => self.classes.extend(class.name),
            None if declaration.defines_type => self.other_scopes.extend(names),
            None => {}
        }
        if let Some(function) = declaration.function()
            && declaration.is_users
            && function.definition.is_none()
            && (declaration.parent.is_none() || declaration.specifiers.is_friend)
            && !matches!(
                tokens.previous(declaration.tokens.end - 1),
                "delete" | "default"
            )
            && (function.has_deduced_type || declaration.specifiers.is_constexpr)
        {
            self.awaited_functions
                .insert(last_token_of_name(tokens, function));
        }
        let is_value = match declaration.kind {
            Kind::Function(function) => function.role == Role::Named,
            kind => matches!(kind, Kind::Variable { .. }),
        };
        if is_value {
            self.values.extend(names);
        }
        match declaration.kind {
            Kind::Alias => {
                self.other_scopes.extend(names);
                // A member or a template may stand for any type that it is given.
                let is_open =
                    declaration.parent.is_some() || declaration.template != Template::None;
                if is_open || words.any(|word| word == "(" || self.function_types.contains(word)) {
                    self.function_types.extend(names);
                }
            }
            Kind::Namespace => self.other_scopes.extend(names),
            Kind::Type if declaration.template == Template::Instantiation => {
                self.instantiated_classes.extend(names);
            }
            Kind::Variable { .. } if declaration.specifiers.device => {
                self.device_variables.extend(names);
                // Several prototypes in one declaration pass for variables, as does one by a typedef.
                if declaration.is_users {
                    self.users_device_names.extend(names);
                }
            }
            Kind::Function(_) if declaration.is_kernel() => self.kernels.extend(names),
            Kind::Function(_)
                if declaration.is_marked_host(settings.default_device)
                    && (declaration.template == Template::Generic
                        || declaration.parent.is_some()) =>
            {
                self.host_templates.extend(names);
            }
            _ => {}
        }
    }

    /// Notes the classes around `member`, if that may define a friend that matters to device code.
    fn add_friend(
        &mut self,
        member: &Declaration<'a>,
        tokens: &Tokens<'a>,
        all: &[Declaration<'a>],
        settings: &Settings<'_>,
    ) {
        let has_word = |word| member.own_tokens().any(|index| tokens.text(index) == word);
        let is_awaited = match member.kind {
            Kind::Function(function)
                if member.specifiers.is_friend && function.definition.is_some() =>
            {
                let name = last_token_of_name(tokens, function);
                let is_awaited = self.awaited_functions.contains(name)
                    && (function.has_deduced_type || member.specifiers.is_constexpr);
                let is_device = !member.is_marked_host(false)
                    || self.has_device_prototype(tokens, member, function, settings.is_relocatable);
                if !is_awaited && !is_device {
                    return;
                }
                is_awaited
            }
            Kind::Doubtful if has_word("friend") && has_word("{") => {
                let mut indexes = member.own_tokens();
                indexes.any(|index| self.awaited_functions.contains(tokens.text(index)))
            }
            _ => return,
        };
        for class in member.enclosing_classes(all) {
            self.classes_defining_friends.insert(class.tokens.start);
            self.has_injected_friend |= is_awaited && class.template == Template::Generic;
        }
    }

    /// Any of its words may be the name of what it declares.
    fn add_doubtful(
        &mut self,
        declaration: &Declaration<'a>,
        tokens: &Tokens<'a>,
        all: &[Declaration<'a>],
    ) {
        let words: Vec<_> = declaration
            .own_tokens()
            .map(|index| tokens.text(index))
            .collect();
        if declaration.is_users && words.contains(&"device") {
            self.users_device_names.extend(&words);
            self.users_device_functions.extend(&words);
            self.device_variables.extend(&words);
            self.add_classes_around(declaration, all);
        }
        if tokens.has_kernel_attribute(declaration.tokens.clone()) {
            self.kernels.extend(words);
        } else if words.contains(&"using") || words.contains(&"typedef") {
            let may_be_names = words.into_iter().filter(|word| {
                word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_builtin_type(word)
            });
            self.function_types.extend(may_be_names);
        }
    }

    fn add_device_function(
        &mut self,
        declaration: &Declaration<'a>,
        function: Function,
        tokens: &Tokens<'a>,
        all: &[Declaration<'a>],
    ) {
        self.device_functions.extend(&declaration.names);
        self.classes_with_device_functions
            .extend(declaration.qualifier);
        self.add_classes_around(declaration, all);
        if let Some(class) = declaration.class_name(all).or(declaration.qualifier) {
            for name in &declaration.names {
                self.device_members.insert((class, name));
            }
        }
        if function.may_be_variable && declaration.specifiers.device {
            self.device_variables.extend(&declaration.names);
        }
        if declaration.is_users {
            self.users_device_functions.extend(&declaration.names);
        }
        if function.definition.is_none() && declaration.specifiers.device {
            let signature = self.signature(tokens, function, declaration.class_name(all));
            if declaration.is_users {
                let name = declaration.names.first().unwrap_or(&signature.name);
                self.users_device_names.insert(name);
            }
            self.device_prototypes.insert(signature);
        }
    }

    fn add_classes_around(&mut self, device_member: &Declaration<'a>, all: &[Declaration<'a>]) {
        for class in device_member.enclosing_classes(all) {
            if !self
                .classes_around_device_members
                .insert(class.tokens.start)
            {
                break;
            }
            self.classes_with_device_functions.extend(&class.names);
            self.classes_with_device_functions.extend(class.qualifier);
        }
    }

    fn signature(
        &self,
        tokens: &Tokens<'a>,
        function: Function,
        class: Option<&'a str>,
    ) -> Signature<'a> {
        let mut parameters = Vec::new();
        let mut is_in_default = false;
        let mut index = function.parameters + 1;
        while index < tokens.partner(function.parameters) {
            let text = tokens.text(index);
            is_in_default = text == "=" || (is_in_default && text != ",");
            let is_type = is_builtin_type(text) || self.may_be_scope(text);
            if !is_in_default && (is_type || !tokens.is_word(index)) {
                parameters.push(text);
            }
            index = tokens.after(index);
        }
        Signature {
            class,
            name: last_token_of_name(tokens, function),
            parameters,
        }
    }
}

/// An operator that is spelt as a word has the last token of its usual spelling.
fn last_token_of_name<'a>(tokens: &Tokens<'a>, function: Function) -> &'a str {
    match tokens.previous(function.parameters) {
        "not" => "!",
        "not_eq" => "!=",
        "or" | "bitor" => "|",
        "xor" => "^",
        "and_eq" | "or_eq" | "xor_eq" => "=",
        token => token,
    }
}

/// Whether this is an alias with a stream's name, or a template such as `operator T&()`.
fn may_stand_for_stream(declaration: &Declaration<'_>, tokens: &Tokens<'_>) -> bool {
    match declaration.kind {
        Kind::Alias => declaration.names.iter().any(|name| STREAMS.contains(name)),
        Kind::Function(function) if declaration.template == Template::Generic => {
            function.role == Role::Operator
                && matches!(tokens.previous(function.parameters), "&" | ">")
                && (declaration.tokens.start..function.parameters)
                    .any(|index| tokens.text(index) == "operator" && tokens.is_word(index + 1))
        }
        _ => false,
    }
}
