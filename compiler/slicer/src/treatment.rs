//! When each declaration is kept, and in what form.

use std::ops::Range;

use super::Settings;
use super::context::Context;
use super::declaration::{Declaration, Function, Kind, Role, Template};
use super::host_statements;
use super::locals::template_parameters;
use super::names::{Ending, TYPE_OPERATORS};
use super::reach::tags_in;
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;

/// An operator that takes one of these by reference cannot be called by code that does not name it.
pub(super) const STREAMS: [&str; 13] = [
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
    pub(super) need: Need,
    /// The name of a class that must be kept too, because this defines a member of it or an operator for it, or
    /// specialises a template for it.
    pub(super) owner: Option<&'a str>,
    pub(super) form: Form,
    /// Whether it is the user's, and defines a function or a variable for the host.
    pub(super) is_users_host_code: bool,
    pub(super) is_host_function: bool,
    /// The statements of a `constexpr` function that only the host can run. They are replaced.
    pub(super) host_statements: Vec<Range<usize>>,
}

/// What it takes for a declaration to be kept. A member also needs its class to be kept.
#[derive(Debug, PartialEq)]
pub(super) enum Need {
    Always,
    /// It is always kept, and puts a kernel in the image.
    Kernel,
    /// A mention of any of its names.
    Name,
    /// A mention of any of the [`STREAMS`].
    Stream,
    /// A mention of all that it mentions itself. For an assertion of the user's, less may do.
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
    settings: &'r Settings<'r>,
    context: &'r Context<'a>,
    /// For each declaration so far, whether it is, or is in, a class that is instantiated explicitly.
    is_instantiated: Vec<bool>,
}

pub(super) fn of_all<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    context: &Context<'a>,
    settings: &Settings<'_>,
) -> Vec<Treatment<'a>> {
    let mut rules = Rules {
        tokens,
        settings,
        context,
        is_instantiated: Vec::new(),
    };
    let mut treatments = Vec::new();
    for declaration in declarations {
        treatments.push(rules.treat(declaration));
        let is_instantiated = rules.is_in_instantiated_class(declaration);
        rules.is_instantiated.push(is_instantiated);
    }
    treatments
}

impl<'a> Rules<'_, 'a> {
    fn treat(&self, declaration: &Declaration<'a>) -> Treatment<'a> {
        // A qualifier that may be an alias or a namespace says nothing about which class is meant.
        let owner = declaration
            .qualifier
            .filter(|name| !declaration.defines_type && self.context.is_only_a_class(name));
        let mut treatment = Treatment {
            need: Need::Name,
            owner,
            form: Form::Whole,
            is_users_host_code: false,
            is_host_function: false,
            host_statements: Vec::new(),
        };
        if self.defers_packing(declaration) {
            treatment.need = Need::Always;
            treatment.owner = None;
            return treatment;
        }
        let is_member = declaration.parent.is_some();
        match declaration.kind {
            // Unnamed types are numbered in symbols, so none may go.
            _ if is_member && declaration.defines_unnamed_type => treatment.need = Need::Always,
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
            // `enum E : N;` is an unnamed bit-field if `N` is a value.
            Kind::Type if is_member && self.is_opaque_enum(declaration) => {
                treatment.need = Need::Always;
            }
            Kind::Type | Kind::Alias => {}
            // This may inherit constructors.
            Kind::UsingDeclaration if is_member => treatment.need = Need::Always,
            Kind::UsingDeclaration => {}
            Kind::Assertion if !is_member => treatment.need = Need::AllMentioned,
            Kind::Assertion | Kind::Nameless | Kind::Doubtful => treatment.need = Need::Always,
            Kind::Namespace => treatment.need = Need::Never,
        }
        // A class may hold the only definition of a function that is declared outside it, and NVRTC's
        // built-in header, which the slicer does not see, may use a specialisation of its templates.
        let is_built_in = declaration
            .names
            .iter()
            .any(|name| name.starts_with("__nv_"));
        let is_wanted = declaration.is_users
            && (self.context.defines_friend(declaration)
                || self.context.has_injected_friend
                || is_built_in
                || self.may_have_keyword_for_name(declaration));
        if is_wanted && matches!(treatment.need, Need::Name | Need::AllMentioned) {
            treatment.need = Need::Always;
        }
        if treatment.need == Need::Name
            && declaration.is_users
            && !is_member
            && declaration.class.is_some()
        {
            treatment.owner = self.class_specialised_for(declaration);
        }
        treatment
    }

    /// The `A` of `template <class T> bool operator==(const A<T>&, …)`, which only an `A` can be passed to.
    fn class_deduced_from(
        &self,
        operator: &Declaration<'a>,
        function: Function,
    ) -> Option<&'a str> {
        let tokens = self.tokens;
        let end = tokens.partner(function.parameters);
        let start = function.parameters + 1;
        let first_type =
            tokens.qualified_name(start + usize::from(tokens.text(start) == "const"), end)?;
        let class = first_type.last?;
        let first_argument = first_type.last_index? + 2;
        let is_deduced = template_parameters(tokens, operator)
            .iter()
            .any(|(parameter, _)| tokens.text(*parameter) == tokens.text(first_argument));
        let has_plain_argument = first_type.ending == Ending::Arguments
            && matches!(tokens.text(first_argument + 1), "," | ">");
        (is_deduced && has_plain_argument && self.context.is_only_a_class(class)).then_some(class)
    }

    /// The `A` of `struct hash<A> {…}` or of `struct hash<A<T>> {…}`, which is of no use without `A`.
    fn class_specialised_for(&self, class: &Declaration<'a>) -> Option<&'a str> {
        let tokens = self.tokens;
        let body = class.class.as_ref()?;
        let end = body.members.start;
        let mut head = class.tokens.start..end;
        let name = head.find(|&index| Some(tokens.text(index)) == body.name)?;
        let own = tokens.qualified_name(name, end)?;
        if own.last_index != Some(name)
            || own.ending != Ending::Arguments
            || !matches!(tokens.text(own.end), "{" | ":")
        {
            return None;
        }
        let mut index = name + 2;
        loop {
            let argument = tokens.qualified_name(index, own.end)?;
            let last = argument.last?;
            let next = tokens.text(argument.end);
            // NVRTC's own types, such as `float3` and `CUuuid`, are not in the text, and a class may share such a name.
            let may_be_built_in = argument.ending != Ending::Arguments
                && (last.starts_with("CU") || !last.starts_with(char::is_uppercase));
            if matches!(next, "," | ">")
                && !may_be_built_in
                && self.context.is_class_as_argument(last)
            {
                let mut head = class.tokens.start..name;
                return (!head.any(|index| tokens.text(index) == last)).then_some(last);
            }
            if next != "," {
                return None;
            }
            index = argument.end + 1;
        }
    }

    fn is_opaque_enum(&self, declaration: &Declaration<'_>) -> bool {
        let mut indexes = declaration.own_tokens();
        !declaration.defines_type && indexes.any(|index| self.tokens.text(index) == ":")
    }

    /// `float _Complex (z);` looks like a function and `float _Complex (*p);` like a variable, as they
    /// would with any of a compiler's own keywords.
    fn may_have_keyword_for_name(&self, declaration: &Declaration<'_>) -> bool {
        let tokens = self.tokens;
        let Some(&name) = declaration.names.last() else {
            return false;
        };
        if !matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]) {
            return false;
        }
        let mut indexes = declaration.own_tokens();
        let Some(index) = indexes.find(|&index| tokens.text(index) == name) else {
            return false;
        };
        let may_hold_declarator = match tokens.text(index + 2) {
            "*" | "&" | "&&" | "(" => true,
            word => {
                !is_builtin_type(word) && matches!(tokens.text(index + 3), ")" | "[" | "(" | "::")
            }
        };
        tokens.text(index + 1) == "(" && may_hold_declarator
    }

    /// A `#pragma pack` in a template, a class or a generic lambda may not act where it stands. So it
    /// cannot be kept without the text around it.
    fn defers_packing(&self, declaration: &Declaration<'_>) -> bool {
        let Range { start, end } = declaration.tokens;
        let pragmas = self.tokens.pragmas_before(start + 1..end);
        if !pragmas
            .iter()
            .any(|pragma| pragma.words().starts_with("pack"))
        {
            return false;
        }
        let mut words = (start..end).map(|index| self.tokens.text(index));
        declaration.class.is_some()
            || declaration.parent.is_some()
            || words.any(|word| matches!(word, "template" | "auto" | "["))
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
        let is_emitted = if specifiers.shared {
            self.settings.is_relocatable
        } else {
            specifiers.device
                || (is_redeclared && declaration.has_name_in(&self.context.device_variables))
        };
        // libcu++ has hundreds of constants, which nobody looks up in an image.
        let is_librarys_constant =
            is_const && !declaration.is_users && !self.settings.is_relocatable;
        if is_emitted && declaration.template != Template::Generic && !is_librarys_constant {
            treatment.need = Need::Always;
            return;
        }
        let is_host = !is_const && !specifiers.shared && !self.settings.default_device;
        treatment.is_users_host_code = is_host && !is_emitted && declaration.is_users;
        if is_host && !is_redeclared && self.can_become_namespace(declaration) {
            treatment.form = Form::EmptyNamespace;
        }
    }

    fn can_become_namespace(&self, variable: &Declaration<'_>) -> bool {
        // A namespace would hide a class or a namespace of the same name, which a variable does not.
        let mut names = variable.names.iter();
        let would_hide_scope = names.any(|name| self.context.may_be_scope(name));
        let mut is_more_than_a_variable =
            variable.defines_type || self.may_have_keyword_for_name(variable);
        let mut open_angles = 0;
        for index in variable.own_tokens() {
            let word = self.tokens.text(index);
            open_angles += i64::from(word == "<") - i64::from(word == ">");
            // `F f;` declares a function if `F` is a function's type, as in `Same<int(A)> f;`.
            let may_be_function = TYPE_OPERATORS.contains(&word)
                || self.context.function_types.contains(word)
                || (word == "(" && open_angles > 0);
            // `struct A* p;` may declare an `A` that hides an outer one.
            let may_hide_class =
                !variable.is_global && matches!(word, "struct" | "class" | "union");
            is_more_than_a_variable |= may_be_function || may_hide_class;
        }
        !is_more_than_a_variable && !would_hide_scope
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
        if function.may_be_variable
            && declaration.template == Template::Specialisation
            && declaration.has_name_in(&self.context.device_variables)
        {
            treatment.need = Need::Always;
            return;
        }
        let is_member = declaration.parent.is_some() || declaration.qualifier.is_some();
        if function.role == Role::Operator
            || (function.role == Role::Special && is_member)
            || declaration.specifiers.is_virtual
        {
            treatment.need = Need::Always;
        }
        let specifiers = declaration.specifiers;
        if specifiers.is_constexpr
            && !specifiers.device
            && declaration.is_users
            && !self.settings.default_device
        {
            treatment.host_statements = host_statements::of(self.tokens, declaration, self.context);
        }
        if self.is_host_function(declaration, function) {
            treatment.is_host_function = true;
            treatment.is_users_host_code = declaration.is_users && function.definition.is_some();
            if function.role == Role::Operator && declaration.is_users && !is_member {
                treatment.owner = self.class_deduced_from(declaration, function);
            }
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
            && declaration.has_name_in(&self.context.kernels)
    }

    /// A definition or a specialisation may leave out the `__device__` of an earlier declaration.
    fn is_host_function(&self, declaration: &Declaration<'a>, function: Function) -> bool {
        let context = self.context;
        if !declaration.is_marked_host(self.settings.default_device) {
            return false;
        }
        // NVRTC's built-in header declares the global `new` and `delete` for the device, and nvcc takes
        // a replacement of one for device code too, even if it is marked `__host__`.
        if declaration.is_global
            && declaration.is_users
            && self.is_new_or_delete(declaration, function)
        {
            return false;
        }
        let is_relocatable = self.settings.is_relocatable;
        let inherits_device = match declaration.template {
            Template::None | Template::Generic => {
                context.has_device_prototype(self.tokens, declaration, function, is_relocatable)
            }
            // An operator has no name to go by.
            _ if function.role == Role::Operator => !self.takes_stream(declaration, function),
            // No error would show that a function for another input of a link is missing.
            _ if is_relocatable && declaration.has_name_in(&context.users_device_functions) => true,
            _ => {
                declaration.has_name_in(&context.device_functions)
                    && !declaration.has_name_in(&context.host_templates)
            }
        };
        !inherits_device || (declaration.specifiers.host && !is_relocatable)
    }

    fn is_new_or_delete(&self, declaration: &Declaration<'_>, function: Function) -> bool {
        let mut before = declaration.tokens.start..function.parameters;
        declaration.qualifier.is_none()
            && before.any(|index| {
                self.tokens.previous(index) == "operator"
                    && matches!(self.tokens.text(index), "new" | "delete")
            })
    }

    fn treat_host_function(
        &self,
        declaration: &Declaration<'a>,
        function: Function,
        treatment: &mut Treatment<'a>,
    ) {
        if declaration.is_instantiation() {
            if declaration.has_name_in(&self.context.host_templates)
                && tags_in(declaration, self.tokens).is_empty()
            {
                treatment.need = Need::Never;
            }
            return;
        }
        if function.role == Role::Operator
            && (declaration.parent.is_none() || declaration.specifiers.is_friend)
            && self.takes_stream(declaration, function)
            && !self.context.has_unnamed_streams
        {
            treatment.need = Need::Stream;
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
            // The definition may add a default argument, so it cannot simply go.
            if self.tokens.group_has(function.parameters, "=") {
                return;
            }
            treatment.need = Need::Never;
        }
        treatment.form = Form::Prototype(definition);
    }

    /// Whether an operator's first parameter is a reference to a stream that is not const.
    fn takes_stream(&self, declaration: &Declaration<'_>, operator: Function) -> bool {
        let tokens = self.tokens;
        let closing = tokens.partner(operator.parameters);
        let Some(name) = tokens.qualified_name(operator.parameters + 1, closing) else {
            return false;
        };
        // With no qualifier, a template's own parameter may have a stream's name.
        let may_be_parameter = declaration.template != Template::None && name.qualifier.is_none();
        name.last.is_some_and(|last| STREAMS.contains(&last))
            && !may_be_parameter
            && tokens.text(name.end) == "&"
    }

    /// Whether the image must have this device function, or what may be a device variable, although
    /// no kernel reaches it.
    fn is_exported(&self, declaration: &Declaration<'_>, function: Function) -> bool {
        let specifiers = declaration.specifiers;
        if declaration.template == Template::Generic {
            let instantiated = &self.context.instantiated_classes;
            return (self.settings.is_relocatable || declaration.is_users)
                && declaration
                    .qualifier
                    .is_some_and(|class| instantiated.contains(class));
        }
        let is_instantiated =
            declaration.template == Template::Instantiation && declaration.is_users;
        if specifiers.used || is_instantiated {
            return true;
        }
        if declaration.parent.is_some() {
            return self.is_in_exported_class(declaration);
        }
        if function.may_be_variable && specifiers.device {
            return true;
        }
        let is_inline = specifiers.is_inline || specifiers.is_constexpr;
        // A qualified name with no body is defined by `= default`.
        let is_definition = function.definition.is_some() || declaration.qualifier.is_some();
        let is_emitted =
            declaration.template == Template::Instantiation || (is_definition && !is_inline);
        self.settings.is_relocatable && !specifiers.is_static && is_emitted
    }

    fn is_in_exported_class(&self, member: &Declaration<'_>) -> bool {
        (self.settings.is_relocatable || member.is_users) && self.is_in_instantiated_class(member)
    }

    /// A class counts as being in itself.
    fn is_in_instantiated_class(&self, member: &Declaration<'_>) -> bool {
        let classes = &self.context.instantiated_classes;
        (member.class.is_some() && member.has_name_in(classes))
            || member
                .qualifier
                .is_some_and(|outer| classes.contains(outer))
            || member
                .parent
                .is_some_and(|parent| self.is_instantiated[parent])
    }

    /// Whether this class is instantiated explicitly, and has device code to put in the image.
    fn is_exported_class(&self, declaration: &Declaration<'_>) -> bool {
        let is_instantiated = declaration.template == Template::Instantiation
            && (declaration.is_users || self.settings.is_relocatable);
        (is_instantiated || self.is_in_exported_class(declaration))
            && declaration.has_name_in(&self.context.classes_with_device_functions)
    }
}
