//! Where a text launches kernels: with `<<<…>>>`, through a host template, or through a library.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::SourceLine;
use super::declaration::{Declaration, Kind, Role, Template};
use super::tokens::Tokens;

/// How many tokens a kernel's name may have with its template arguments, and its launch's configuration.
/// What is in brackets counts as one.
pub(super) const LONGEST_PART: usize = 500;

/// What follows `Device` in the names of CUB's device-wide algorithms.
const CUBS_ALGORITHMS: &str = "\
    AdjacentDifference Copy Find For Histogram Memcpy Merge MergeSort Partition RadixSort Reduce RunLengthEncode \
    Scan SegmentedRadixSort SegmentedReduce SegmentedScan SegmentedSort Select Spmv TopK Transform";

/// How the names start of the algorithms that Thrust may run on the device.
const THRUSTS_ALGORITHMS: &str = "\
    adjacent_difference all_of any_of binary_search copy count equal_range exclusive_scan fill find for_each \
    gather generate inclusive_scan inner_product is_sorted lower_bound max_element merge min_element \
    minmax_element mismatch none_of partition reduce remove replace reverse scatter sequence set_ shuffle sort \
    stable_ swap_ranges tabulate transform uninitialized_ unique upper_bound";

/// A place that launches a kernel, itself or through what it calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The kernel, the function or the library's algorithm.
    pub name: String,
    /// Where it is named.
    pub at: SourceLine,
}

/// The tokens of a call, with its arguments.
pub(super) struct Call<'a> {
    pub(super) name: &'a str,
    pub(super) tokens: Range<usize>,
    /// The `<<<…>>>`, which is empty in a call of a host function.
    pub(super) configuration: Range<usize>,
}

impl<'a> Call<'a> {
    /// The launch whose configuration starts at `index`, if one does.
    pub(super) fn launch_at(tokens: &Tokens<'a>, index: usize) -> Option<Self> {
        // Editors that take it for a shift write `<< <`, and nvcc reads that too.
        let opens = match tokens.text(index) {
            "<<<" => true,
            "<<" => tokens.text(index + 1) == "<",
            _ => false,
        };
        if !opens || tokens.previous(index) == "operator" {
            return None;
        }
        let arguments = arguments_of_launch(tokens, index)?;
        let (start, name) = callee_before(tokens, index)?;
        Some(Self {
            name,
            tokens: start..tokens.after(arguments),
            configuration: index..arguments,
        })
    }

    /// The statement that starts at `index`, if that is only a call of a function by its name.
    pub(super) fn statement_at(tokens: &Tokens<'a>, index: usize, limit: usize) -> Option<Self> {
        if !matches!(tokens.previous(index), ";" | "{" | "}" | ")" | ":" | "else") {
            return None;
        }
        let name = tokens.qualified_name(index, limit.min(index + LONGEST_PART))?;
        let end = tokens.after(name.end);
        if tokens.text(name.end) != "(" || tokens.text(end) != ";" {
            return None;
        }
        Some(Self {
            name: name.last?,
            tokens: index..end,
            configuration: name.end..name.end,
        })
    }
}

/// The `(` after the `>>>`. A cast in the configuration may end in those marks too, so the last one counts.
fn arguments_of_launch(tokens: &Tokens<'_>, opening: usize) -> Option<usize> {
    let mut arguments = None;
    let mut index = opening + 1;
    for _ in 0..LONGEST_PART {
        match tokens.text(index) {
            ";" | ")" | "}" | "<<<" | "" => break,
            "(" if (index - 3..index).all(|mark| tokens.text(mark) == ">") => {
                arguments = Some(index)
            }
            _ => {}
        }
        index = tokens.after(index);
    }
    arguments
}

/// The first token of the expression that ends before `end`, and the last name in it.
pub(super) fn callee_before<'a>(tokens: &Tokens<'a>, end: usize) -> Option<(usize, &'a str)> {
    let mut start = end;
    let mut name = None;
    for _ in 0..LONGEST_PART {
        start = start.checked_sub(1)?;
        match tokens.text(start) {
            ">" => start = opening_angle(tokens, start)?,
            ")" | "]" => {
                start = tokens.partner(start);
                let before = tokens.previous(start);
                let is_operand = start > 0
                    && tokens.is_word(start - 1)
                    && !matches!(before, "else" | "return" | "do");
                if !is_operand && !matches!(before, ">" | "]") {
                    let first_word = (start..end).find(|&index| tokens.is_word(index))?;
                    return Some((start, name.unwrap_or(tokens.text(first_word))));
                }
            }
            word if tokens.is_word(start) => {
                let name = *name.get_or_insert(word);
                start -= usize::from(tokens.previous(start) == "template");
                if !matches!(tokens.previous(start), "::" | "." | "->") {
                    return Some((start, name));
                }
                start -= 1;
                let before = tokens.previous(start);
                let has_scope =
                    before == ">" || (start > 0 && tokens.is_word(start - 1) && before != "else");
                if tokens.text(start) == "::" && !has_scope {
                    return Some((start, name));
                }
            }
            _ => return None,
        }
    }
    None
}

fn opening_angle(tokens: &Tokens<'_>, closing: usize) -> Option<usize> {
    let mut depth = 0;
    let mut index = closing;
    for _ in 0..LONGEST_PART {
        match tokens.text(index) {
            ">" => depth += 1,
            "<" if depth == 1 => return Some(index),
            "<" => depth -= 1,
            ";" | "(" | "{" => return None,
            _ => index = index.min(tokens.partner(index)),
        }
        index = index.checked_sub(1)?;
    }
    None
}

/// Whether this defines a kernel template of the user's.
pub(super) fn is_kernel_template(declaration: &Declaration<'_>) -> bool {
    declaration.is_users
        && declaration.is_kernel()
        && declaration.template == Template::Generic
        && declaration.is_function_definition()
}

pub(super) fn kernel_template_names<'a>(declarations: &[Declaration<'a>]) -> HashSet<&'a str> {
    let templates = declarations.iter().filter(|each| is_kernel_template(each));
    templates
        .flat_map(|each| each.names.iter().copied())
        .collect()
}

/// The names that several function templates have, as a kernel and its launcher may.
pub(super) fn overloaded_names<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
) -> HashSet<&'a str> {
    let mut defined = HashSet::new();
    let mut comma_counts = HashMap::new();
    let mut overloaded = HashSet::new();
    for declaration in declarations {
        if declaration.template == Template::Generic
            && let Some(function) = declaration.function()
            && let Some(&name) = declaration.names.first()
        {
            // A template that is only specialised has no definition.
            let parameters = function.parameters..tokens.partner(function.parameters);
            let commas = parameters
                .filter(|&index| tokens.text(index) == ",")
                .count();
            let has_other_parameters = *comma_counts.entry(name).or_insert(commas) != commas;
            if (function.definition.is_some() && !defined.insert(name)) || has_other_parameters {
                overloaded.insert(name);
            }
        }
    }
    overloaded
}

pub(super) fn mentions_any(
    declaration: &Declaration<'_>,
    tokens: &Tokens<'_>,
    names: &HashSet<&str>,
) -> bool {
    let mut indexes = declaration.own_tokens();
    indexes.any(|index| tokens.is_word(index) && names.contains(tokens.text(index)))
}

/// The body of a host function of the user's that is a template, or is a member of one.
pub(super) fn body_of_host_template(
    declaration: &Declaration<'_>,
    all: &[Declaration<'_>],
) -> Option<Range<usize>> {
    let definition = declaration.function()?.definition?;
    let is_host_template = declaration.is_users
        && is_templated(declaration, all)
        && !declaration.is_kernel()
        && !declaration.specifiers.device;
    is_host_template.then_some(definition..declaration.tokens.end)
}

pub(super) fn is_call_operator(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    declaration.function().is_some_and(|function| {
        function.role == Role::Operator && tokens.text(function.parameters - 2) == "("
    })
}

/// The indexes of the user's tokens that name a kernel template or a launcher, in order.
pub(super) struct Leads(Vec<usize>);

impl Leads {
    pub(super) fn new(
        tokens: &Tokens<'_>,
        declarations: &[Declaration<'_>],
        is_lead: impl Fn(&str) -> bool,
    ) -> Self {
        let users = declarations.iter().filter(|each| each.is_users);
        let mut indexes = Vec::from_iter(users.flat_map(Declaration::own_tokens));
        indexes.retain(|&index| is_lead(tokens.text(index)));
        indexes.sort_unstable();
        Self(indexes)
    }

    pub(super) fn first_in(&self, tokens: &Tokens<'_>, range: Range<usize>) -> Option<Launch> {
        let position = self.0.partition_point(|&index| index < range.start);
        let &index = self.0.get(position).filter(|&&index| index < range.end)?;
        Some(Launch {
            name: tokens.text(index).to_owned(),
            at: tokens.source_line(index),
        })
    }
}

/// The names of the function templates, and of the members, that lead to one of the `kernels`.
/// A call operator goes by its class's name, as a constructor does.
pub(super) fn launcher_names<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    kernels: &HashSet<&'a str>,
) -> HashSet<&'a str> {
    let mut functions_by_word: HashMap<&str, Vec<&str>> = HashMap::new();
    for declaration in declarations {
        let name = if is_call_operator(tokens, declaration) {
            declaration
                .class_name(declarations)
                .or(declaration.qualifier)
        } else {
            declaration.names.first().copied()
        };
        if let Some(body) = body_of_host_template(declaration, declarations)
            && let Some(name) = name
        {
            for index in body {
                if tokens.is_word(index) {
                    functions_by_word
                        .entry(tokens.text(index))
                        .or_default()
                        .push(name);
                }
            }
        }
    }
    let mut launchers = HashSet::new();
    let mut pending = Vec::from_iter(kernels.iter().copied());
    while let Some(word) = pending.pop() {
        for function in functions_by_word.remove(word).unwrap_or_default() {
            if launchers.insert(function) {
                pending.push(function);
            }
        }
    }
    launchers
}

/// The bodies of the user's functions that nvcc may compile: those that are no templates, and those that they name.
pub(super) fn live_bodies(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
) -> Vec<Range<usize>> {
    let mut templates: HashMap<&str, Vec<Range<usize>>> = HashMap::new();
    let mut live = Vec::new();
    for declaration in declarations.iter().filter(|each| each.is_users) {
        match declaration.names.first() {
            Some(name)
                if declaration.is_function_definition()
                    && is_templated(declaration, declarations) =>
            {
                templates
                    .entry(name)
                    .or_default()
                    .push(declaration.tokens.clone());
            }
            _ if declaration.is_function_definition() || declaration.is_instantiation() => {
                live.push(declaration.tokens.clone());
            }
            _ => {}
        }
    }
    let mut read = 0;
    while let Some(body) = live.get(read).cloned() {
        for index in body.filter(|&index| tokens.is_word(index)) {
            let is_librarys =
                tokens.previous(index) == "::" && tokens.previous(index - 1) == "thrust";
            if !is_librarys {
                live.extend(templates.remove(tokens.text(index)).unwrap_or_default());
            }
        }
        read += 1;
    }
    live.sort_by_key(|body| body.start);
    live
}

fn is_templated(declaration: &Declaration<'_>, all: &[Declaration<'_>]) -> bool {
    let mut classes = declaration.enclosing_classes(all);
    declaration.template == Template::Generic
        || classes.any(|class| class.template == Template::Generic)
}

/// The first use in live code of each of CUB's and Thrust's device-wide algorithms.
pub(super) fn of_libraries(tokens: &Tokens<'_>, declarations: &[Declaration<'_>]) -> Vec<Launch> {
    let mut launches = Vec::new();
    let mut seen = HashSet::new();
    let mut opened = HashSet::new();
    let mut users_names = HashSet::new();
    for declaration in declarations.iter().filter(|each| each.is_users) {
        users_names.extend(declaration.names.iter().copied());
        if declaration.kind == Kind::Nameless {
            opened.extend(declaration.own_tokens().map(|index| tokens.text(index)));
        }
    }
    for index in live_bodies(tokens, declarations).into_iter().flatten() {
        let name = tokens.text(index);
        let library = if is_cubs_algorithm(name) {
            "cub"
        } else if is_thrusts_algorithm(name) && !has_host_policy(tokens, index) {
            "thrust"
        } else {
            if tokens.previous(index) == "namespace" {
                opened.insert(name);
            }
            continue;
        };
        let is_librarys = match tokens.previous(index) {
            "::" => tokens.previous(index - 1) == library,
            "." | "->" => false,
            _ => {
                opened.contains(library)
                    && !users_names.contains(name)
                    && (library == "cub" || tokens.text(index + 1) == "(")
            }
        };
        if is_librarys && seen.insert(name) {
            launches.push(Launch {
                name: format!("{library}::{name}"),
                at: tokens.source_line(index),
            });
        }
    }
    launches
}

fn is_cubs_algorithm(name: &str) -> bool {
    name.strip_prefix("Device")
        .is_some_and(|rest| CUBS_ALGORITHMS.split(' ').any(|each| each == rest))
}

fn is_thrusts_algorithm(name: &str) -> bool {
    name.starts_with(char::is_lowercase)
        && !name.ends_with("iterator")
        && THRUSTS_ALGORITHMS
            .split(' ')
            .any(|start| name.starts_with(start))
}

/// Whether the first argument of the algorithm at `index` tells Thrust to launch nothing.
fn has_host_policy(tokens: &Tokens<'_>, index: usize) -> bool {
    let first = tokens.qualified_name(index + 2, index + LONGEST_PART);
    tokens.text(index + 1) == "("
        && first.is_some_and(|name| {
            matches!(name.last, Some("host" | "seq")) && tokens.text(name.end) == ","
        })
}
