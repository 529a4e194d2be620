//! When each declaration is kept, and in what form.

use std::ops::Range;

use super::Settings;
use super::context::Context;
use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::tokens::Tokens;

/// Operators take these by reference, so nothing is converted to them.
const STREAMS: [&str; 13] = [
    "ostream",
    "istream",
    "iostream",
    "ofstream",
    "ifstream",
    "fstream",
    "stringstream",
    "ostringstream",
    "istringstream",
    "wostream",
    "basic_ostream",
    "basic_istream",
    "basic_iostream",
];

#[derive(Debug)]
pub(super) struct Treatment<'a> {
    pub(super) need: Need<'a>,
    /// A class whose name must be mentioned too, because this defines a member of it.
    pub(super) owner: Option<&'a str>,
    pub(super) form: Form,
}

/// What it takes for a declaration to be kept. A member also needs its class to be kept.
#[derive(Debug, PartialEq)]
pub(super) enum Need<'a> {
    Always,
    /// It is always kept, and puts a kernel in the image.
    Kernel,
    /// A mention of any of its names.
    Name,
    /// A mention of the type of this operand.
    Operand(&'a str),
    /// A mention of all that it mentions itself.
    AllMentioned,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Whole,
    /// A host function loses its definition, which begins at this index. Overload resolution and
    /// SFINAE still see it, and a call to it leaves an undefined symbol.
    Prototype(usize),
    /// A host variable becomes an empty namespace, which still hides any outer name, and makes every
    /// use an error.
    EmptyNamespace,
}

struct Rules<'r, 'a> {
    tokens: &'r Tokens<'a>,
    declarations: &'r [Declaration<'a>],
    settings: &'r Settings<'r>,
    context: Context<'a>,
}

pub(super) fn of_all<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    settings: &Settings<'_>,
) -> Vec<Treatment<'a>> {
    let rules = Rules {
        tokens,
        declarations,
        settings,
        context: Context::new(tokens, declarations, settings.default_device),
    };
    declarations.iter().map(|each| rules.treat(each)).collect()
}

impl<'a> Rules<'_, 'a> {
    fn treat(&self, declaration: &Declaration<'a>) -> Treatment<'a> {
        // A qualifier that may be an alias or a namespace says nothing about which class is meant.
        let owner = declaration
            .qualifier
            .filter(|name| self.context.is_only_a_class(name));
        let mut treatment = Treatment {
            need: Need::Name,
            owner,
            form: Form::Whole,
        };
        if self.defers_packing(declaration) {
            treatment.need = Need::Always;
            return treatment;
        }
        let is_member = declaration.parent.is_some();
        match declaration.kind {
            Kind::Function(function) if !is_member && self.has_arguments(function) => {
                let specifiers = declaration.specifiers;
                let is_const = specifiers.is_const || specifiers.is_constexpr;
                self.treat_variable(declaration, is_const, &mut treatment);
            }
            Kind::Function(function) => self.treat_function(declaration, function, &mut treatment),
            Kind::Variable { .. } if is_member && !declaration.specifiers.is_static => {
                treatment.need = Need::Always;
            }
            Kind::Variable { .. } if is_member => {}
            Kind::Variable { is_const } => {
                self.treat_variable(declaration, is_const, &mut treatment);
            }
            Kind::Type if declaration.is_unnamed_class() || declaration.names.is_empty() => {
                treatment.need = Need::Always
            }
            Kind::Type if self.is_exported_class(declaration) => treatment.need = Need::Always,
            Kind::Type | Kind::Alias => {}
            // This may inherit constructors.
            Kind::UsingDeclaration if is_member => treatment.need = Need::Always,
            Kind::UsingDeclaration => {}
            Kind::Assertion if !is_member => treatment.need = Need::AllMentioned,
            Kind::Assertion | Kind::Nameless | Kind::Doubtful => treatment.need = Need::Always,
            Kind::Namespace => treatment.need = Need::Never,
        }
        treatment
    }

    /// A `#pragma pack` in a template or a class may not act where it stands. So it cannot be kept
    /// without the text around it.
    fn defers_packing(&self, declaration: &Declaration<'_>) -> bool {
        let is_deferred = declaration.template == Template::Generic
            || declaration.class.is_some()
            || declaration.parent.is_some();
        let Range { start, end } = declaration.tokens;
        let pragmas = self.tokens.pragmas_before(start + 1..end);
        is_deferred
            && pragmas
                .iter()
                .any(|pragma| pragma.words().starts_with("pack"))
    }

    /// Whether what looks like a prototype is a variable, as in `std::vector<int> v(n);`.
    fn has_arguments(&self, function: Function) -> bool {
        let first = self.tokens.text(function.parameters + 1);
        function.may_be_variable
            && self.context.variables.contains(first)
            && !self.context.may_be_scope(first)
            && matches!(self.tokens.text(function.parameters + 2), ")" | ",")
    }

    fn treat_variable(
        &self,
        declaration: &Declaration<'a>,
        is_const: bool,
        treatment: &mut Treatment<'a>,
    ) {
        let specifiers = declaration.specifiers;
        // The definition of a variable that was declared before may leave out its `__device__`.
        let is_redeclared =
            declaration.qualifier.is_some() || declaration.template != Template::None;
        let is_device = specifiers.device
            || (is_redeclared && declaration.has_name_in(&self.context.device_variables));
        if is_device && !specifiers.shared && declaration.template != Template::Generic {
            treatment.need = Need::Always;
            return;
        }
        let is_constant = specifiers.is_constexpr || (is_const && !self.needs_host(declaration));
        let is_host = !is_constant && !specifiers.shared && !self.settings.default_device;
        if !is_host || declaration.template != Template::None {
            return;
        }
        // A namespace would hide a class or a namespace of the same name, which a variable does not.
        let mut names = declaration.names.iter();
        let would_hide_scope = names.any(|name| self.context.may_be_scope(name));
        if declaration.qualifier.is_some() {
            treatment.need = Need::Never;
        } else if !declaration.defines_type && !would_hide_scope {
            treatment.form = Form::EmptyNamespace;
        }
    }

    /// Whether a constant is a string, or is computed from a host function or a host variable.
    fn needs_host(&self, declaration: &Declaration<'_>) -> bool {
        let mut words = declaration
            .own_tokens()
            .map(|index| self.tokens.text(index));
        // `sizeof(f())` is a constant all the same.
        let is_unevaluated = |word| matches!(word, "sizeof" | "alignof" | "decltype" | "noexcept");
        !words.clone().any(is_unevaluated)
            && words.any(|word| word == "string" || self.context.is_only_on_host(word))
    }

    fn treat_function(
        &self,
        declaration: &Declaration<'a>,
        function: Function,
        treatment: &mut Treatment<'a>,
    ) {
        if declaration.is_kernel() || self.may_specialise_kernel(declaration) {
            let is_emitted = declaration.template == Template::Instantiation
                || (function.definition.is_some() && declaration.template != Template::Generic);
            if is_emitted {
                treatment.need = Need::Kernel;
            }
            treatment.owner = None;
            return;
        }
        let is_member = declaration.parent.is_some() || declaration.qualifier.is_some();
        if function.role == Role::Operator
            || (function.role == Role::Special && is_member)
            || declaration.specifiers.is_virtual
        {
            treatment.need = Need::Always;
        }
        if self.is_host_function(declaration, function) {
            self.treat_host_function(declaration, function, treatment);
        } else if self.is_exported(declaration, function) {
            treatment.need = Need::Always;
            treatment.owner = None;
        }
    }

    /// A specialisation may leave out its `__global__`. Only the compiler can tell which template it is of.
    fn may_specialise_kernel(&self, declaration: &Declaration<'_>) -> bool {
        let specifiers = declaration.specifiers;
        declaration.template == Template::Specialisation
            && !specifiers.host
            && !specifiers.device
            && declaration.has_name_in(&self.context.kernel_templates)
    }

    /// A definition or a specialisation may leave out the `__device__` of an earlier declaration.
    fn is_host_function(&self, declaration: &Declaration<'a>, function: Function) -> bool {
        let context = &self.context;
        if !declaration.is_marked_host(self.settings.default_device) {
            return false;
        }
        let inherits_device = match declaration.template {
            Template::Specialisation => {
                declaration.has_name_in(&context.device_functions)
                    && !declaration.has_name_in(&context.host_templates)
            }
            _ => context.has_device_prototype(self.tokens, declaration, function),
        };
        declaration.specifiers.host || !inherits_device
    }

    fn treat_host_function(
        &self,
        declaration: &Declaration<'a>,
        function: Function,
        treatment: &mut Treatment<'a>,
    ) {
        if declaration.is_instantiation() {
            if declaration.has_name_in(&self.context.host_templates) {
                treatment.need = Need::Never;
            }
            return;
        }
        if function.role == Role::Operator
            && (declaration.parent.is_none() || declaration.specifiers.is_friend)
            && let Some(operand) = self.exact_operand(function)
        {
            treatment.need = Need::Operand(operand);
        }
        let Some(definition) = function.definition else {
            return;
        };
        // A `__shared__` or `__device__` variable may be of a class whose constructor is empty.
        let is_empty = self.tokens.partner(definition) == definition + 1;
        if function.has_deduced_type || (is_empty && function.role == Role::Special) {
            return;
        }
        // A qualified name was declared before, and only a specialisation may be declared again.
        if declaration.qualifier.is_some() && declaration.template != Template::Specialisation {
            treatment.need = Need::Never;
        }
        treatment.form = Form::Prototype(definition);
    }

    /// The type of one of an operator's parameters, if only code that names that type can call it.
    fn exact_operand(&self, function: Function) -> Option<&'a str> {
        let tokens = self.tokens;
        for index in function.parameters..tokens.partner(function.parameters) {
            let word = tokens.text(index);
            if word == "<" {
                break;
            }
            let is_type = matches!(tokens.previous(index), "(" | "," | "::" | "const")
                && !matches!(tokens.text(index + 1), "::" | "," | "=");
            let is_exact = STREAMS.contains(&word)
                || (self.context.is_only_a_class(word)
                    && !self.context.converting_classes.contains(word));
            if is_type && is_exact {
                return Some(word);
            }
        }
        None
    }

    /// Whether the image must have this device function, or what may be a device variable, although
    /// no kernel reaches it.
    fn is_exported(&self, declaration: &Declaration<'_>, function: Function) -> bool {
        let specifiers = declaration.specifiers;
        let is_relocatable = self.settings.is_relocatable;
        if declaration.template == Template::Generic {
            return false;
        }
        if specifiers.used {
            return true;
        }
        if declaration.parent.is_some() {
            let class = declaration.class_name(self.declarations);
            return is_relocatable
                && class.is_some_and(|name| self.context.instantiated_classes.contains(name));
        }
        if function.may_be_variable && specifiers.device {
            return true;
        }
        let is_internal = specifiers.is_static || declaration.is_in_unnamed_namespace;
        let is_inline = specifiers.is_inline || specifiers.is_constexpr;
        let is_emitted = declaration.template == Template::Instantiation
            || (function.definition.is_some() && !is_inline);
        is_relocatable && !is_internal && is_emitted
    }

    /// Whether this instantiates a class for the other inputs of a link.
    fn is_exported_class(&self, declaration: &Declaration<'_>) -> bool {
        self.settings.is_relocatable
            && declaration.template == Template::Instantiation
            && declaration.has_name_in(&self.context.classes_with_device_functions)
    }
}
