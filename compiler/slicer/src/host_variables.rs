//! Making it an error for device code to use a host variable.
//!
//! The sliced text is compiled with `-default-device`, so a host variable that stays as it is becomes a
//! device variable, with its first value and not the one that the host has given it since. A plain one
//! has become an empty namespace already. These are the other kinds.

use std::collections::{BTreeSet, HashSet};

use super::Summary;
use super::context::{Context, Names};
use super::declaration::{Declaration, Kind, Template};
use super::declarator::DeclaratorTokens;
use super::edits::Edits;
use super::names::TYPE_OPERATORS;
use super::parse::Parser;
use super::tokens::Tokens;
use super::treatment::Treatment;

/// What is in the parentheses after one of these, or after one of the [`TYPE_OPERATORS`], is not evaluated.
const UNEVALUATING: [&str; 4] = ["sizeof", "alignof", "__alignof__", "noexcept"];

const STORAGE: [&str; 5] = ["static", "extern", "inline", "thread_local", "constinit"];

/// The namespace of the undefined functions that stand for host functions with static variables or host statements.
const UNDEFINED: &str = "__rtc_host";

/// What the user's declarations say about each name.
#[derive(Default)]
struct Facts<'a> {
    /// The constants that have a definition, and so a value that device code can have too.
    defined_constants: Names<'a>,
    constant_templates: Names<'a>,
    /// The aliases that may stand for a `const` type.
    constant_types: Names<'a>,
    /// The variables and enumerators outside classes.
    values: Names<'a>,
    types: Names<'a>,
    functions: Names<'a>,
}

/// A kept declaration with host variables.
struct Found<'d, 'a> {
    declaration: &'d Declaration<'a>,
    /// The index at which its first declarator starts.
    specifiers_end: usize,
    variables: Vec<DeclaratorTokens>,
    /// Whether it declares something else too.
    is_mixed: bool,
}

pub(super) fn make_unusable<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    context: &Context<'a>,
    edits: &mut Edits,
    summary: &mut Summary,
) {
    let mut kept = Vec::new();
    for declaration in declarations {
        if declaration.is_users && !edits.is_dropped[declaration.tokens.start] {
            kept.push(declaration);
        }
    }
    let facts = Facts::of(tokens, declarations);
    let mut helpers = BTreeSet::new();
    let mut found = Vec::new();
    for &declaration in &kept {
        found.extend(facts.host_variables_in(declaration, tokens, declarations, context));
        if let Some(body) = body_with_static_variable(declaration, tokens, context, edits) {
            helpers.insert(forbid_calls(declaration, body, tokens, edits, summary));
        }
    }
    if !found.is_empty() {
        let evaluated = evaluated_words(&kept, &found, tokens, edits);
        for each in &found {
            if each.declaration.has_name_in(&evaluated) {
                each.replace(tokens, context, edits, &mut helpers);
            }
        }
    }
    if !helpers.is_empty() {
        edits.insert_at_start(&String::from_iter(helpers));
    }
}

/// Replaces each statement that only the host can run with a call that is reported like one to its function.
pub(super) fn forbid_statements(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    treatments: &[Treatment<'_>],
    edits: &mut Edits,
    summary: &mut Summary,
) {
    let mut helpers = BTreeSet::new();
    for (declaration, treatment) in declarations.iter().zip(treatments) {
        for statement in &treatment.host_statements {
            if !edits.is_dropped[statement.start] {
                let (call, helper) = undefined_call(declaration, tokens, summary);
                edits.replace(statement.clone(), call);
                helpers.insert(helper);
            }
        }
    }
    if !helpers.is_empty() {
        edits.insert_at_start(&String::from_iter(helpers));
    }
}

impl<'a> Facts<'a> {
    fn of(tokens: &Tokens<'a>, declarations: &[Declaration<'a>]) -> Self {
        let mut facts = Self::default();
        for declaration in declarations.iter().filter(|each| each.is_users) {
            let mut names = &declaration.names[..];
            if declaration.defines_type && !declaration.defines_unnamed_type {
                facts.types.extend(names.first());
                names = names.get(1..).unwrap_or_default();
            }
            match declaration.kind {
                Kind::Alias => {
                    facts.types.extend(names);
                    let is_pointer = declaration
                        .own_tokens()
                        .any(|index| tokens.text(index) == "*");
                    if !is_pointer
                        && (declaration.specifiers.is_const
                            || facts.has_constant_type(declaration, tokens))
                    {
                        facts.constant_types.extend(names);
                    }
                }
                Kind::Doubtful => {
                    let words = declaration.own_tokens().map(|index| tokens.text(index));
                    facts.defined_constants.extend(words);
                }
                Kind::Type if !declaration.defines_type => facts.types.extend(names),
                Kind::Type | Kind::Variable { .. } if declaration.parent.is_none() => {
                    facts.values.extend(names)
                }
                Kind::Function(function) if !function.may_be_variable => {
                    facts.functions.extend(names)
                }
                _ => {}
            }
            let is_constant = match declaration.kind {
                Kind::Variable { is_const } => is_const,
                Kind::Function(function) => {
                    function.may_be_variable && declaration.specifiers.is_const
                }
                _ => false,
            };
            if is_constant && !only_declares(declaration, tokens) {
                facts.defined_constants.extend(names);
                if declaration.template != Template::None {
                    facts.constant_templates.extend(names);
                }
            }
        }
        facts
    }

    /// Whether the type is an alias of a `const` one, or follows `using A =` and starts with `const`.
    fn has_constant_type(&self, declaration: &Declaration<'a>, tokens: &Tokens<'a>) -> bool {
        let mut index = declaration.tokens.start;
        if tokens.text(index) == "using" {
            index += 3;
            if tokens.text(index) == "const" {
                return true;
            }
        }
        while STORAGE.contains(&tokens.text(index)) || tokens.text(index) == "typedef" {
            index += 1;
        }
        tokens
            .qualified_name(index, declaration.tokens.end)
            .is_some_and(|name| {
                name.last
                    .is_some_and(|last| self.constant_types.contains(last))
                    && tokens.text(name.end) != "*"
            })
    }

    fn host_variables_in<'d>(
        &self,
        declaration: &'d Declaration<'a>,
        tokens: &Tokens<'a>,
        all: &[Declaration<'a>],
        context: &Context<'a>,
    ) -> Option<Found<'d, 'a>> {
        let specifiers = declaration.specifiers;
        let is_member = declaration.parent.is_some();
        let may_be_variable = match declaration.kind {
            Kind::Variable { .. } => !is_member || specifiers.is_static,
            Kind::Function(function) => !is_member && function.may_be_variable,
            _ => false,
        };
        // A definition or a specialisation may leave out the `__device__` of an earlier declaration.
        let may_be_redeclared = match declaration.qualifier {
            Some(qualifier) => !context.is_only_a_class(qualifier),
            None => !is_member && (declaration.template != Template::None || specifiers.is_const),
        };
        if !may_be_variable
            || specifiers.device
            || specifiers.shared
            || specifiers.global
            || self.has_constant_type(declaration, tokens)
            || specifiers.is_constexpr
            || (may_be_redeclared && declaration.has_name_in(&context.device_variables))
            || (declaration.template != Template::None
                && declaration.has_name_in(&self.constant_templates))
        {
            return None;
        }
        let (_, declarators) = Parser::parse_with_declarators(
            tokens,
            declaration.tokens.clone(),
            declaration.class_name(all),
        );
        let specifiers_end = declarators.first()?.tokens.start;
        let count = declarators.len();
        let mut variables = declarators;
        variables.retain(|declarator| self.is_host_variable(declarator, declaration, tokens));
        (!variables.is_empty()).then_some(Found {
            declaration,
            specifiers_end,
            is_mixed: variables.len() < count,
            variables,
        })
    }

    fn is_host_variable(
        &self,
        declarator: &DeclaratorTokens,
        declaration: &Declaration<'a>,
        tokens: &Tokens<'a>,
    ) -> bool {
        let Some(name) = declarator.name.map(|index| tokens.text(index)) else {
            return false;
        };
        match declarator.kind {
            Kind::Variable { is_const: true } => !self.defined_constants.contains(name),
            // `F f;` declares a function if `F` is a function's type.
            Kind::Variable { .. } => {
                declaration.parent.is_some()
                    || declaration.qualifier.is_some()
                    || declaration.defines_type
                    || declarator.initialiser < declarator.tokens.end
                    || !self.functions.contains(name)
            }
            // `T a(b);` declares a variable if `b` is a value.
            Kind::Function(function) => {
                let argument = tokens.text(function.parameters + 1);
                function.may_be_variable
                    && !declaration.specifiers.is_const
                    && self.values.contains(argument)
                    && !self.types.contains(argument)
                    && matches!(
                        tokens.text(function.parameters + 2),
                        ")" | "," | "+" | "-" | "/" | "."
                    )
            }
            _ => false,
        }
    }
}

/// Whether this leaves the variable's definition to another declaration.
fn only_declares(variable: &Declaration<'_>, tokens: &Tokens<'_>) -> bool {
    let has = |text| {
        variable
            .own_tokens()
            .any(|index| tokens.text(index) == text)
    };
    let is_member = variable.parent.is_some();
    (has("extern") || (is_member && !variable.specifiers.is_inline)) && !has("=") && !has("{")
}

/// The words of the kept declarations that may be evaluated, apart from the variables' own names. A
/// variable that is only measured stays, since traits are made that way.
fn evaluated_words<'a>(
    kept: &[&Declaration<'a>],
    found: &[Found<'_, 'a>],
    tokens: &Tokens<'a>,
    edits: &Edits,
) -> Names<'a> {
    let variables = found.iter().flat_map(|each| &each.variables);
    let own_names: HashSet<usize> = variables.filter_map(|variable| variable.name).collect();
    let mut words = Names::new();
    for declaration in kept.iter().filter(|each| each.parent.is_none()) {
        let mut index = declaration.tokens.start;
        while index < declaration.tokens.end {
            let word = tokens.text(index);
            if tokens.is_word(index) && !edits.is_dropped[index] && !own_names.contains(&index) {
                words.insert(word);
            }
            index += 1;
            if (UNEVALUATING.contains(&word) || TYPE_OPERATORS.contains(&word))
                && tokens.text(index) == "("
            {
                index = tokens.after(index);
            }
        }
    }
    words
}

impl<'a> Found<'_, 'a> {
    /// Takes the variables out, and declares each name as something that cannot be used.
    fn replace(
        &self,
        tokens: &Tokens<'a>,
        context: &Context<'a>,
        edits: &mut Edits,
        helpers: &mut BTreeSet<String>,
    ) {
        let declaration = self.declaration;
        let range = declaration.tokens.clone();
        let mut specifiers = (range.start..self.specifiers_end).map(|index| tokens.text(index));
        let may_declare_type = declaration.template == Template::None
            && declaration.qualifier.is_none()
            && specifiers.any(|word| matches!(word, "class" | "struct" | "union" | "enum"));
        if self.is_mixed {
            for name in self.variables.iter().filter_map(|variable| variable.name) {
                edits.replace(name..name + 1, format!("__rtc_unused_{name}"));
            }
        } else if may_declare_type {
            // A typedef keeps the type, and needs neither a value nor a constructor.
            let mut index = range.start;
            while index < self.specifiers_end {
                edits.is_dropped[index] |= STORAGE.contains(&tokens.text(index));
                index = tokens.after(index);
            }
            let typedef = format!("typedef *__rtc_unused_{}", range.start);
            edits.replace(self.specifiers_end..range.end - 1, typedef);
        } else {
            edits.is_dropped[range.start..range.end - 1].fill(true);
        }
        // A qualified name is made unusable where it is first declared.
        if declaration.qualifier.is_some() {
            return;
        }
        for index in self.variables.iter().filter_map(|variable| variable.name) {
            let name = tokens.text(index);
            let is_member = declaration.parent.is_some();
            if !is_member && !context.may_be_scope(name) {
                edits.insert(range.end - 1, &format!("; namespace {name} {{}}"));
                continue;
            }
            // A namespace cannot be a member, and would hide a class. Any use of this reference
            // instantiates its class. Warning 20044 says that the reference has no definition.
            helpers.insert(format!(
                "template <class... _None> struct __rtc_host_variable_{name} {{ static_assert(sizeof...(_None) != 0, \
                 \"device code uses the host variable '{name}'. Use a __device__ or constexpr variable, or pass its \
                 value to the kernel\"); }}; "
            ));
            let storage = if is_member { "static" } else { "extern" };
            let reference = format!(
                "; _Pragma(\"nv_diagnostic push\") _Pragma(\"nv_diag_suppress 20044\") \
                 {storage} ::__rtc_host_variable_{name}<>& {name}; _Pragma(\"nv_diagnostic pop\")"
            );
            edits.insert(range.end - 1, &reference);
        }
    }
}

/// The `{` of a host function that keeps its body, as one with a deduced type does, if that body has a
/// static variable.
fn body_with_static_variable<'a>(
    declaration: &Declaration<'a>,
    tokens: &Tokens<'a>,
    context: &Context<'a>,
    edits: &Edits,
) -> Option<usize> {
    let function = declaration.function()?;
    let body = function.definition?;
    let may_inherit_device = match declaration.template {
        Template::Specialisation => {
            declaration.has_name_in(&context.device_functions)
                || declaration.has_name_in(&context.kernels)
        }
        _ => context.has_device_prototype(tokens, declaration, function, true),
    };
    if edits.is_dropped[body] || !declaration.is_marked_host(false) || may_inherit_device {
        return None;
    }
    let has_variable = (body..tokens.partner(body)).any(|index| {
        matches!(tokens.text(index), "static" | "thread_local")
            && tokens.text(index + 1) != "constexpr"
    });
    has_variable.then_some(body)
}

/// Makes the function call an undefined one of its own name, so that it keeps its type, and a call to it
/// is reported like that to any host function. Gives the declaration of the undefined one.
fn forbid_calls(
    declaration: &Declaration<'_>,
    body: usize,
    tokens: &Tokens<'_>,
    edits: &mut Edits,
    summary: &mut Summary,
) -> String {
    let (call, helper) = undefined_call(declaration, tokens, summary);
    edits.insert(body + 1, &format!("{call};"));
    // Relocatable code has each function that is not inline, even if nothing calls it.
    let mut head = declaration.tokens.start..body;
    if !declaration.specifiers.is_inline
        && declaration.parent.is_none()
        && let Some(placeholder) =
            head.find(|&index| matches!(tokens.text(index), "auto" | "decltype"))
        && declaration.template == Template::None
    {
        edits.insert(placeholder, "inline");
    }
    helper
}

/// A call to an undefined function with this one's name, and the declaration of that.
fn undefined_call(
    declaration: &Declaration<'_>,
    tokens: &Tokens<'_>,
    summary: &mut Summary,
) -> (String, String) {
    let name = declaration.names.first().copied().unwrap_or("an_operator");
    let line = tokens.source_line(declaration.tokens.start);
    summary
        .host_functions
        .insert(format!("{UNDEFINED}::{name}"), line);
    let helper = format!("namespace {UNDEFINED} {{ [[noreturn]] void {name}(); }} ");
    (format!("::{UNDEFINED}::{name}()"), helper)
}
