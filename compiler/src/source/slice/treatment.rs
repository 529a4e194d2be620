//! When each declaration is kept, and in what form.

use std::collections::HashSet;
use std::ops::Range;

use super::Settings;
use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::tokens::Tokens;

/// An operator on one of these cannot be called by code that names none of them.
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
    /// A mention of any of its names.
    Name,
    /// A mention of this stream.
    Stream(&'a str),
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
    /// A specialisation of a kernel gets the `__global__` that nvcc lets it omit.
    MarkedAsKernel,
}

/// What the other declarations say about a name.
#[derive(Default)]
struct Context<'a> {
    classes: HashSet<&'a str>,
    aliases_and_namespaces: HashSet<&'a str>,
    kernel_templates: HashSet<&'a str>,
    host_templates: HashSet<&'a str>,
    device_functions: HashSet<&'a str>,
    /// The functions that are declared with no definition, by where they run.
    device_prototypes: HashSet<&'a str>,
    host_prototypes: HashSet<&'a str>,
    classes_with_device_functions: HashSet<&'a str>,
    instantiated_classes: HashSet<&'a str>,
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
    let mut rules = Rules {
        tokens,
        declarations,
        settings,
        context: Context::default(),
    };
    for declaration in declarations {
        rules.add_to_context(declaration);
    }
    declarations.iter().map(|each| rules.treat(each)).collect()
}

fn has_any(set: &HashSet<&str>, declaration: &Declaration<'_>) -> bool {
    declaration.names.iter().any(|name| set.contains(name))
}

impl<'a> Rules<'_, 'a> {
    fn add_to_context(&mut self, declaration: &Declaration<'a>) {
        let is_host = self.is_marked_host(declaration);
        let class_name = self.class_name_of(declaration);
        let names = &declaration.names;
        let context = &mut self.context;
        if let Some(class) = &declaration.class {
            context.classes.extend(class.name);
        }
        match declaration.kind {
            Kind::Alias | Kind::Namespace => context.aliases_and_namespaces.extend(names),
            Kind::Type if declaration.template == Template::Instantiation => {
                context.instantiated_classes.extend(names);
            }
            Kind::Function(_) if declaration.is_kernel_template() => {
                context.kernel_templates.extend(names);
            }
            Kind::Function(function) if is_host => {
                if declaration.template == Template::Generic {
                    context.host_templates.extend(names);
                }
                if function.definition.is_none() {
                    context.host_prototypes.extend(names);
                }
            }
            Kind::Function(function) if !declaration.is_kernel() => {
                context.device_functions.extend(names);
                context.classes_with_device_functions.extend(class_name);
                if function.definition.is_none() {
                    context.device_prototypes.extend(names);
                }
            }
            _ => {}
        }
    }

    fn class_name_of(&self, member: &Declaration<'a>) -> Option<&'a str> {
        self.declarations[member.parent?].class.as_ref()?.name
    }

    /// Whether the declaration itself makes a function one that device code cannot use.
    fn is_marked_host(&self, declaration: &Declaration<'_>) -> bool {
        let specifiers = declaration.specifiers;
        if specifiers.device || specifiers.global || specifiers.is_constexpr {
            return false;
        }
        specifiers.host || !self.settings.default_device
    }

    /// A definition may leave out the `__device__` of its prototype.
    fn is_host_function(&self, declaration: &Declaration<'_>) -> bool {
        self.is_marked_host(declaration)
            && (declaration.specifiers.host
                || !has_any(&self.context.device_prototypes, declaration)
                || has_any(&self.context.host_prototypes, declaration))
    }

    fn treat(&self, declaration: &Declaration<'a>) -> Treatment<'a> {
        let mut treatment = Treatment {
            need: Need::Name,
            owner: self.owner(declaration),
            form: Form::Whole,
        };
        let is_member = declaration.parent.is_some();
        match declaration.kind {
            Kind::Function(function) => self.treat_function(declaration, function, &mut treatment),
            Kind::Variable { .. } if is_member && !declaration.specifiers.is_static => {
                treatment.need = Need::Always;
            }
            Kind::Variable { .. } if is_member => {}
            Kind::Variable { is_const } => {
                self.treat_variable(declaration, is_const, &mut treatment);
            }
            Kind::Type if declaration.names.is_empty() => treatment.need = Need::Always,
            Kind::Type if self.is_exported_class(declaration) => treatment.need = Need::Always,
            Kind::Type | Kind::Alias => {}
            // This may inherit constructors.
            Kind::UsingDeclaration if is_member => treatment.need = Need::Always,
            Kind::UsingDeclaration => {}
            Kind::Assertion if !is_member => treatment.need = Need::AllMentioned,
            Kind::Assertion | Kind::Nameless | Kind::Doubtful => treatment.need = Need::Always,
            Kind::Namespace => treatment.need = Need::Never,
        }
        if self.defers_packing(declaration) {
            treatment.need = Need::Always;
            treatment.form = Form::Whole;
        }
        treatment
    }

    /// A `#pragma pack` in a template, or in a member function, does not act where it stands. So it
    /// cannot be kept without the text around it.
    fn defers_packing(&self, declaration: &Declaration<'_>) -> bool {
        let is_deferred = declaration.template == Template::Generic
            || (declaration.parent.is_some() && declaration.function().is_some());
        let Range { start, end } = declaration.tokens;
        let pragmas = &self.tokens.pragmas;
        let first = pragmas.partition_point(|pragma| pragma.before <= start);
        let mut inside = pragmas[first..].iter().take_while(|pragma| pragma.before < end);
        is_deferred && inside.any(|pragma| pragma.words().starts_with("pack"))
    }

    /// A qualifier that may be an alias or a namespace says nothing about which class is meant.
    fn owner(&self, declaration: &Declaration<'a>) -> Option<&'a str> {
        let qualifier = declaration.qualifier?;
        let is_only_a_class = self.context.classes.contains(qualifier)
            && !self.context.aliases_and_namespaces.contains(qualifier);
        is_only_a_class.then_some(qualifier)
    }

    fn treat_variable(
        &self,
        declaration: &Declaration<'a>,
        is_const: bool,
        treatment: &mut Treatment<'a>,
    ) {
        let specifiers = declaration.specifiers;
        if specifiers.device && !specifiers.shared {
            if declaration.template != Template::Generic {
                treatment.need = Need::Always;
            }
            return;
        }
        let is_host = !is_const && !specifiers.shared && !self.settings.default_device;
        if !is_host || declaration.template != Template::None {
            return;
        }
        let defines_type = declaration
            .tokens
            .clone()
            .any(|index| self.tokens.text(index) == "enum")
            || declaration.class.is_some();
        if declaration.qualifier.is_some() {
            treatment.need = Need::Never;
        } else if !defines_type {
            treatment.form = Form::EmptyNamespace;
        }
    }

    fn treat_function(
        &self,
        declaration: &Declaration<'a>,
        function: Function,
        treatment: &mut Treatment<'a>,
    ) {
        let is_member = declaration.parent.is_some();
        if declaration.is_kernel() || self.is_unmarked_kernel(declaration) {
            let is_emitted = declaration.template == Template::Instantiation
                || (function.definition.is_some() && declaration.template != Template::Generic);
            if is_emitted {
                treatment.need = Need::Always;
            }
            if !declaration.is_kernel() {
                treatment.form = Form::MarkedAsKernel;
            }
            treatment.owner = None;
            return;
        }
        if function.role == Role::Operator {
            treatment.need = self.need_of_operator(declaration, function);
        } else if declaration.specifiers.is_virtual
            || (function.role == Role::Special && (is_member || declaration.qualifier.is_some()))
            || self.is_member_of_exported_class(declaration)
        {
            treatment.need = Need::Always;
        }
        if self.is_host_function(declaration) {
            self.treat_host_function(declaration, function, treatment);
        } else if self.is_exported(declaration, function) {
            treatment.need = Need::Always;
            treatment.owner = None;
        }
    }

    fn treat_host_function(
        &self,
        declaration: &Declaration<'a>,
        function: Function,
        treatment: &mut Treatment<'a>,
    ) {
        if declaration.is_instantiation() {
            if !has_any(&self.context.device_functions, declaration) {
                treatment.need = Need::Never;
            }
            return;
        }
        // This may specialise either a kernel or its launcher, so the compiler has to tell.
        if declaration.template == Template::Specialisation
            && has_any(&self.context.kernel_templates, declaration)
        {
            treatment.need = Need::Always;
        }
        let Some(definition) = function.definition else {
            return;
        };
        if function.has_deduced_type {
            return;
        }
        // A qualified name was declared before, and only a specialisation may be declared again.
        if declaration.qualifier.is_some() && declaration.template != Template::Specialisation {
            treatment.need = Need::Never;
        }
        treatment.form = Form::Prototype(definition);
    }

    fn is_unmarked_kernel(&self, declaration: &Declaration<'_>) -> bool {
        let specifiers = declaration.specifiers;
        declaration.template == Template::Specialisation
            && !specifiers.host
            && !specifiers.device
            && has_any(&self.context.kernel_templates, declaration)
            && !has_any(&self.context.host_templates, declaration)
            && !has_any(&self.context.device_functions, declaration)
    }

    fn need_of_operator(&self, declaration: &Declaration<'a>, function: Function) -> Need<'a> {
        let tokens = self.tokens;
        let signature =
            declaration.tokens.start..function.definition.unwrap_or(declaration.tokens.end);
        for index in signature {
            if STREAMS.contains(&tokens.text(index)) && self.is_host_function(declaration) {
                return Need::Stream(tokens.text(index));
            }
        }
        Need::Always
    }

    /// Whether the image must have this device function, or what may be a device variable, although
    /// no kernel reaches it.
    fn is_exported(&self, declaration: &Declaration<'_>, function: Function) -> bool {
        let specifiers = declaration.specifiers;
        if declaration.parent.is_some() || declaration.template == Template::Generic {
            return false;
        }
        if specifiers.used || (function.may_be_variable && specifiers.device) {
            return true;
        }
        let is_internal = specifiers.is_static || declaration.is_in_unnamed_namespace;
        let is_inline = specifiers.is_inline || specifiers.is_constexpr;
        self.settings.is_relocatable
            && !is_internal
            && (declaration.template == Template::Instantiation
                || (function.definition.is_some() && !is_inline))
    }

    /// Whether this instantiates a class for the other inputs of a link.
    fn is_exported_class(&self, declaration: &Declaration<'_>) -> bool {
        self.settings.is_relocatable
            && declaration.template == Template::Instantiation
            && has_any(&self.context.classes_with_device_functions, declaration)
    }

    fn is_member_of_exported_class(&self, declaration: &Declaration<'a>) -> bool {
        self.settings.is_relocatable
            && !self.is_marked_host(declaration)
            && self
                .class_name_of(declaration)
                .is_some_and(|name| self.context.instantiated_classes.contains(name))
    }
}
