//! What all the declarations of a text together say about each name.

use std::collections::HashSet;

use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;

type Names<'a> = HashSet<&'a str>;

/// Enough of a function to tell, nearly always, whether a definition belongs to a prototype.
#[derive(PartialEq, Eq, Hash)]
struct Signature<'a> {
    class: Option<&'a str>,
    /// Its name and its parameters, without default arguments and the words that name no known type.
    tokens: Vec<&'a str>,
}

/// Scopes are ignored, so a name may be in several of these.
#[derive(Default)]
pub(super) struct Context<'a> {
    pub(super) classes: Names<'a>,
    /// The classes with a constructor that may convert a value of another type.
    converting_classes: Names<'a>,
    /// Whether some class may convert itself to any other.
    has_conversion_template: bool,
    pub(super) classes_with_device_functions: Names<'a>,
    pub(super) instantiated_classes: Names<'a>,
    pub(super) aliases: Names<'a>,
    pub(super) namespaces: Names<'a>,
    /// The aliases that may stand for a function's type.
    pub(super) function_types: Names<'a>,
    pub(super) device_variables: Names<'a>,
    pub(super) kernels: Names<'a>,
    /// Member functions too, since their class may be a template.
    pub(super) host_templates: Names<'a>,
    pub(super) device_functions: Names<'a>,
    /// The device functions that are declared with no definition.
    device_prototypes: HashSet<Signature<'a>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        default_device: bool,
    ) -> Self {
        let mut context = Self::default();
        for declaration in declarations {
            context.add(declaration, tokens, default_device);
            if let Some(class) = declaration.class_name(declarations) {
                context.add_member(declaration, class, tokens);
            }
            if declaration.function().is_some() && !declaration.is_marked_host(default_device) {
                let mut inner = declaration;
                while let Some(parent) = inner.parent {
                    inner = &declarations[parent];
                    context
                        .classes_with_device_functions
                        .extend(inner.class.as_ref().and_then(|class| class.name));
                }
            }
        }
        // A signature depends on which names are types, so these come last.
        for declaration in declarations {
            if let Some(function) = declaration.function()
                && function.definition.is_none()
                && declaration.specifiers.device
            {
                let class = declaration.class_name(declarations);
                let signature = context.signature(tokens, function, class);
                context.device_prototypes.insert(signature);
            }
        }
        context
    }

    /// Whether this function, which is in no class's body, was declared `__device__` elsewhere.
    pub(super) fn has_device_prototype(
        &self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        function: Function,
    ) -> bool {
        let class = declaration
            .qualifier
            .filter(|name| self.classes.contains(name));
        declaration.parent.is_none()
            && self
                .device_prototypes
                .contains(&self.signature(tokens, function, class))
    }

    /// Whether `name` is certain to mean a class where it names a type.
    pub(super) fn is_only_a_class(&self, name: &str) -> bool {
        self.classes.contains(name)
            && !self.aliases.contains(name)
            && !self.namespaces.contains(name)
    }

    /// Whether `name` is a class that no value of an unrelated type can be converted to.
    pub(super) fn is_exact_class(&self, name: &str) -> bool {
        self.is_only_a_class(name)
            && !self.converting_classes.contains(name)
            && !self.has_conversion_template
    }

    pub(super) fn may_be_scope(&self, name: &str) -> bool {
        self.classes.contains(name) || self.aliases.contains(name) || self.namespaces.contains(name)
    }

    fn add(&mut self, declaration: &Declaration<'a>, tokens: &Tokens<'a>, default_device: bool) {
        let names = &declaration.names;
        let mut words = declaration.own_tokens().map(|index| tokens.text(index));
        if let Some(class) = &declaration.class {
            self.classes.extend(class.name);
        }
        match declaration.kind {
            Kind::Alias => {
                self.aliases.extend(names);
                if words.any(|word| word == "(" || self.function_types.contains(word)) {
                    self.function_types.extend(names);
                }
            }
            Kind::Namespace => self.namespaces.extend(names),
            Kind::Type if declaration.template == Template::Instantiation => {
                self.instantiated_classes.extend(names);
            }
            Kind::Variable { .. } if declaration.specifiers.device => {
                self.device_variables.extend(names);
            }
            Kind::Function(_) if declaration.is_kernel() => self.kernels.extend(names),
            Kind::Function(_) if !declaration.is_marked_host(default_device) => {
                self.device_functions.extend(names);
            }
            Kind::Function(_)
                if declaration.template == Template::Generic || declaration.parent.is_some() =>
            {
                self.host_templates.extend(names);
            }
            Kind::Doubtful if tokens.has_kernel_attribute(declaration.tokens.clone()) => {
                self.kernels.extend(words);
            }
            _ => {}
        }
    }

    fn add_member(&mut self, member: &Declaration<'a>, class: &'a str, tokens: &Tokens<'a>) {
        let may_convert = match member.kind {
            Kind::Function(function) if function.role == Role::Special => {
                !member.specifiers.is_explicit
                    && may_take_one_foreign_value(function, class, tokens)
            }
            Kind::Function(function) if function.role == Role::Operator => {
                let has_no_parameters =
                    tokens.partner(function.parameters) <= function.parameters + 2;
                self.has_conversion_template |=
                    member.template == Template::Generic && has_no_parameters;
                false
            }
            // This may inherit constructors.
            Kind::UsingDeclaration | Kind::Doubtful => true,
            _ => false,
        };
        if may_convert {
            self.converting_classes.insert(class);
        }
    }

    fn signature(
        &self,
        tokens: &Tokens<'a>,
        function: Function,
        class: Option<&'a str>,
    ) -> Signature<'a> {
        let mut kept = vec![tokens.previous(function.parameters)];
        let mut is_in_default = false;
        let mut index = function.parameters + 1;
        while index < tokens.partner(function.parameters) {
            let text = tokens.text(index);
            is_in_default = text == "=" || (is_in_default && text != ",");
            let is_type = is_builtin_type(text) || self.may_be_scope(text);
            if !is_in_default && (is_type || !tokens.is_word(index)) {
                kept.push(text);
            }
            index = tokens.after(index);
        }
        Signature {
            class,
            tokens: kept,
        }
    }
}

/// Whether a constructor of `class` may be called with one argument of another type.
fn may_take_one_foreign_value(constructor: Function, class: &str, tokens: &Tokens<'_>) -> bool {
    let opening = constructor.parameters;
    let mut first = opening + 1;
    if tokens.text(first) == "const" {
        first += 1;
    }
    let copies = tokens.text(first) == class && matches!(tokens.text(first + 1), "&" | "&&");
    let mut may_lower_count = ["=", "...", "<"].into_iter();
    let needs_two = tokens.group_has(opening, ",")
        && !may_lower_count.any(|mark| tokens.group_has(opening, mark));
    !(tokens.text(first) == ")" || copies || needs_two)
}
