//! Kernels that could change each other's results through a variable in global memory.
//!
//! PTX does not mark a `const` variable, so a variable counts as written unless its address only ever
//! serves loads.

use std::collections::{HashMap, HashSet};

use super::tokens::{Tokens, is_name};
use super::{Declaration, Kind, Parser};

/// How the compiler's names for string literals, function names and the math library's tables start.
const CONSTANT_PREFIXES: [&str; 5] = [
    "$str",
    "__unnamed_",
    "__PRETTY_FUNCTION__",
    "__func__",
    "__cudart_",
];

/// The instructions that neither write through an address nor pass it on.
const READS: [&str; 4] = ["ld", "ldu", "prefetch", "setp"];

/// The instructions that pass an address on to their first operand, and do nothing else with it.
const ARITHMETIC: [&str; 7] = ["mov", "cvta", "cvt", "add", "sub", "mad", "selp"];

/// What an instruction does with the operands that are still to come.
#[derive(Clone, Copy)]
enum Operands<'a> {
    MayBeWrittenThrough,
    Read,
    StartWithResult,
    FlowInto(&'a str),
}

/// Whether several of `kernels` use one global or managed variable that the PTX may write.
pub fn share_written_variable(ptx: &[u8], kernels: &[&str]) -> bool {
    let mut declarations = HashMap::new();
    let mut parser = Parser::new(ptx);
    while let Some(declaration) = parser.next_readable() {
        if declaration.has_block || declaration.kind == Kind::Variable {
            declarations.insert(declaration.name, declaration);
        }
    }
    if !declarations.values().any(is_writable) {
        return false;
    }
    let mut uses = HashMap::new();
    for (&name, declaration) in &declarations {
        let mut used = HashSet::new();
        for_each_token(declaration, |token| {
            if is_name(token) && declarations.contains_key(token) {
                used.insert(token);
            }
        });
        uses.insert(name, used);
    }
    let mut shared = used_by_several(kernels, &uses);
    shared.retain(|name| declarations.get(name).is_some_and(is_writable));
    declarations.values().any(|declaration| {
        uses[declaration.name]
            .iter()
            .any(|name| shared.contains(name))
            && may_write(declaration, &shared)
    })
}

fn is_writable(declaration: &Declaration<'_>) -> bool {
    let has_prefix = |prefix: &&str| declaration.name.starts_with(prefix);
    if declaration.kind != Kind::Variable || CONSTANT_PREFIXES.iter().any(has_prefix) {
        return false;
    }
    let Some(mut tokens) = declaration.specifiers else {
        return true;
    };
    tokens.skip_to(&[".global", ".const"]);
    tokens.accept(".global").unwrap_or(true)
}

/// Visits what follows the name, to the end of a function's body or of a variable's value.
fn for_each_token<'a>(declaration: &Declaration<'a>, mut visit: impl FnMut(&'a str)) {
    let mut tokens: Tokens<'a> = declaration.after_name;
    let mut depth = 0_usize;
    while let Ok(Some(token)) = tokens.next() {
        match token {
            ";" | "," if !declaration.has_block => return,
            "}" if depth <= 1 => return,
            "}" => depth -= 1,
            "{" => depth += 1,
            _ => {}
        }
        visit(token);
    }
}

/// The functions and variables that more than one kernel reaches. Each is passed at most twice.
fn used_by_several<'a>(
    kernels: &[&'a str],
    uses: &HashMap<&'a str, HashSet<&'a str>>,
) -> HashSet<&'a str> {
    let mut first_users = HashMap::new();
    let mut shared = HashSet::new();
    for &kernel in kernels {
        let mut pending = vec![kernel];
        while let Some(name) = pending.pop() {
            let is_new = match first_users.get(name) {
                None => {
                    first_users.insert(name, kernel);
                    true
                }
                Some(&first) => first != kernel && shared.insert(name),
            };
            if is_new && let Some(used) = uses.get(name) {
                pending.extend(used);
            }
        }
    }
    shared
}

/// Whether the address of one of `variables` reaches anything but a load. An address that is stored,
/// passed to a function or held in another variable's value can be written through elsewhere.
fn may_write(declaration: &Declaration<'_>, variables: &HashSet<&str>) -> bool {
    let mut sources = HashMap::<&str, Vec<&str>>::new();
    let mut written = Vec::new();
    let mut operands = Operands::MayBeWrittenThrough;
    let mut previous = "";
    for_each_token(declaration, |token| {
        match (token, operands) {
            // A brace before the result starts a vector of several results.
            (";", _) | ("{", Operands::StartWithResult) => operands = Operands::MayBeWrittenThrough,
            (_, Operands::MayBeWrittenThrough) if token.starts_with('.') => {
                if READS.contains(&previous) {
                    operands = Operands::Read;
                } else if ARITHMETIC.contains(&previous) {
                    operands = Operands::StartWithResult;
                }
            }
            _ if !is_name(token) => {}
            (_, Operands::MayBeWrittenThrough) => written.push(token),
            (_, Operands::Read) => {}
            (_, Operands::StartWithResult) => operands = Operands::FlowInto(token),
            (_, Operands::FlowInto(result)) => sources.entry(result).or_default().push(token),
        }
        previous = token;
    });
    while let Some(name) = written.pop() {
        if variables.contains(name) {
            return true;
        }
        written.extend(sources.remove(name).unwrap_or_default());
    }
    false
}
