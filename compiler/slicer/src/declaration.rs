//! What the slicer knows about one declaration.

use std::collections::HashSet;
use std::iter;
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Declaration<'a> {
    pub(super) tokens: Range<usize>,
    pub(super) kind: Kind,
    /// Every name that it declares, enumerators too.
    pub(super) names: Vec<&'a str>,
    /// The `A` of `void A::f() {…}`, or of `struct A::B {…};`.
    pub(super) qualifier: Option<&'a str>,
    pub(super) template: Template,
    pub(super) specifiers: Specifiers,
    /// Whether it defines a class or an enum.
    pub(super) defines_type: bool,
    pub(super) defines_unnamed_type: bool,
    /// The class that it defines.
    pub(super) class: Option<ClassBody<'a>>,
    /// The position of the declaration of the class that it is in.
    pub(super) parent: Option<usize>,
    /// The position of the [`Kind::Namespace`] that it is in.
    pub(super) namespace: Option<usize>,
    /// Whether it is in no class and no namespace.
    pub(super) is_global: bool,
    /// Whether it is in one of the user's files.
    pub(super) is_users: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Function(Function),
    /// Data members too.
    Variable {
        is_const: bool,
    },
    /// A class or an enum, with no declarator.
    Type,
    /// A typedef, an alias of a type or of a namespace, or a concept.
    Alias,
    /// A namespace's name, which only records that there is one. It has no tokens.
    Namespace,
    UsingDeclaration,
    Assertion,
    /// It has an effect with no name being mentioned, as a using-directive has.
    Nameless,
    /// It was not understood.
    Doubtful,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Function {
    pub(super) role: Role,
    /// The index of the `(` of its parameters.
    pub(super) parameters: usize,
    /// The index at which its body, its member initialisers or its `try` begins.
    pub(super) definition: Option<usize>,
    pub(super) has_deduced_type: bool,
    /// `T a(b);` is a variable if `b` is a value.
    pub(super) may_be_variable: bool,
}

/// How a call comes to a function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Named,
    /// A constructor or a destructor.
    Special,
    Operator,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Template {
    #[default]
    None,
    /// It has template parameters, as a partial specialisation has too.
    Generic,
    /// `template <>`, whether or not a head with parameters follows.
    Specialisation,
    /// `template` with no parameters.
    Instantiation,
    ExternInstantiation,
}

/// The keywords and attributes that the slicer cares about.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Specifiers {
    pub(super) global: bool,
    /// `__device__`, `__constant__`, `__managed__` or `__tile__`.
    pub(super) device: bool,
    pub(super) shared: bool,
    pub(super) host: bool,
    pub(super) used: bool,
    pub(super) is_const: bool,
    pub(super) is_constexpr: bool,
    pub(super) is_inline: bool,
    pub(super) is_static: bool,
    pub(super) is_virtual: bool,
    pub(super) is_friend: bool,
    pub(super) is_typedef: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ClassBody<'a> {
    pub(super) name: Option<&'a str>,
    /// The tokens between the braces.
    pub(super) members: Range<usize>,
}

impl<'a> Declaration<'a> {
    pub(super) fn new(tokens: Range<usize>, kind: Kind) -> Self {
        Self {
            tokens,
            kind,
            names: Vec::new(),
            qualifier: None,
            template: Template::None,
            specifiers: Specifiers::default(),
            defines_type: false,
            defines_unnamed_type: false,
            class: None,
            parent: None,
            namespace: None,
            is_global: false,
            is_users: false,
        }
    }

    pub(super) fn function(&self) -> Option<Function> {
        match self.kind {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub(super) fn is_function_definition(&self) -> bool {
        self.function()
            .is_some_and(|function| function.definition.is_some())
    }

    pub(super) fn is_kernel(&self) -> bool {
        self.specifiers.global && self.function().is_some()
    }

    /// Whether the declaration itself makes a function one that device code cannot use.
    pub(super) fn is_marked_host(&self, default_device: bool) -> bool {
        let specifiers = self.specifiers;
        if specifiers.device || specifiers.global || specifiers.is_constexpr {
            return false;
        }
        specifiers.host || !default_device
    }

    pub(super) fn has_name_in(&self, names: &HashSet<&str>) -> bool {
        self.names.iter().any(|name| names.contains(name))
    }

    /// The name of the class that it is in. `all` are the declarations of the whole text.
    pub(super) fn class_name(&self, all: &[Self]) -> Option<&'a str> {
        all[self.parent?].class.as_ref()?.name
    }

    /// The declarations of the classes that it is in, the innermost first.
    pub(super) fn enclosing_classes<'d>(
        &self,
        all: &'d [Self],
    ) -> impl Iterator<Item = &'d Self> + use<'a, 'd> {
        let innermost = self.parent.map(|position| &all[position]);
        iter::successors(innermost, |class| Some(&all[class.parent?]))
    }

    pub(super) fn is_doubtful(&self) -> bool {
        self.kind == Kind::Doubtful
    }

    pub(super) fn is_instantiation(&self) -> bool {
        matches!(
            self.template,
            Template::Instantiation | Template::ExternInstantiation
        )
    }

    /// Its tokens before and after a class's members, which are declarations of their own.
    pub(super) fn own_tokens(&self) -> impl Iterator<Item = usize> + use<> {
        let members = match &self.class {
            Some(class) => class.members.clone(),
            None => self.tokens.end..self.tokens.end,
        };
        (self.tokens.start..members.start).chain(members.end..self.tokens.end)
    }
}
