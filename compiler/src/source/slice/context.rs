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
    /// The classes that a value of another class may be converted to.
    pub(super) converting_classes: Names<'a>,
    pub(super) classes_with_device_functions: Names<'a>,
    pub(super) instantiated_classes: Names<'a>,
    pub(super) aliases: Names<'a>,
    pub(super) namespaces: Names<'a>,
    pub(super) variables: Names<'a>,
    pub(super) device_variables: Names<'a>,
    pub(super) kernel_templates: Names<'a>,
    /// Member functions too, since their class may be a template.
    pub(super) host_templates: Names<'a>,
    pub(super) device_functions: Names<'a>,
    /// The device functions that are declared with no definition.
    device_prototypes: HashSet<Signature<'a>>,
    /// The host functions and the host variables that are not constant, and then all other names.
    on_host: Names<'a>,
    elsewhere: Names<'a>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declarations: &[Declaration<'a>],
        default_device: bool,
    ) -> Self {
        let mut context = Self::default();
        for declaration in declarations {
            let names = &declaration.names;
            let class_name = declaration.class_name(declarations);
            if let Some(class) = &declaration.class {
                context.classes.extend(class.name);
            }
            if class_name.is_some_and(|class| may_convert_to(class, declaration, tokens)) {
                context.converting_classes.extend(class_name);
            }
            let specifiers = declaration.specifiers;
            let can_be_on_host = match declaration.kind {
                Kind::Variable { is_const } => !is_const && !specifiers.shared,
                Kind::Function(function) => !function.may_be_variable && !function.has_deduced_type,
                _ => false,
            };
            if can_be_on_host
                && declaration.parent.is_none()
                && declaration.is_marked_host(default_device)
            {
                context.on_host.extend(names);
            } else {
                context.elsewhere.extend(names);
            }
            match declaration.kind {
                Kind::Alias => context.aliases.extend(names),
                Kind::Namespace => context.namespaces.extend(names),
                Kind::Type if declaration.template == Template::Instantiation => {
                    context.instantiated_classes.extend(names);
                }
                Kind::Variable { .. } if declaration.specifiers.device => {
                    context.device_variables.extend(names);
                }
                Kind::Variable { .. } => context.variables.extend(names),
                Kind::Function(_) if declaration.is_kernel_template() => {
                    context.kernel_templates.extend(names);
                }
                Kind::Function(_) if declaration.is_marked_host(default_device) => {
                    if declaration.template == Template::Generic || declaration.parent.is_some() {
                        context.host_templates.extend(names);
                    }
                }
                Kind::Function(_) if !declaration.is_kernel() => {
                    context.device_functions.extend(names);
                    context.classes_with_device_functions.extend(class_name);
                }
                _ => {}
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

    pub(super) fn is_only_on_host(&self, name: &str) -> bool {
        self.on_host.contains(name) && !self.elsewhere.contains(name)
    }

    pub(super) fn may_be_scope(&self, name: &str) -> bool {
        self.classes.contains(name) || self.aliases.contains(name) || self.namespaces.contains(name)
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

/// Whether `member` may let a value of another class become one of `class`.
fn may_convert_to(class: &str, member: &Declaration<'_>, tokens: &Tokens<'_>) -> bool {
    match member.kind {
        Kind::Function(function) if function.role == Role::Special => {
            let mut index = function.parameters + 1;
            if tokens.text(index) == "const" {
                index += 1;
            }
            let first = tokens.text(index);
            let is_plain = is_builtin_type(first) && first != "auto";
            let takes_no_other_class = is_plain || [")", "size_t", class].contains(&first);
            member.template == Template::Generic
                || !(member.specifiers.is_explicit || takes_no_other_class)
        }
        Kind::UsingDeclaration | Kind::Doubtful => true,
        _ => false,
    }
}
