//! An instantiation as an error describes it, turned into the C++ that names it.

use std::collections::HashSet;

use rtc_slicer::search::KernelTemplate;

use super::marks::Instance;

const UNNAMED: &str = "<unnamed>::";

/// `None` if an argument is a lambda, which has no name.
pub(super) fn of(kernel: &KernelTemplate, instance: &Instance<'_>) -> Option<String> {
    if instance.signature.contains("lambda [") {
        return None;
    }
    let signature = as_source(instance.signature);
    let (name, mut arguments) = parts_of(&signature, &kernel.name)?;
    let mut functions: Vec<_> = instance
        .functions
        .iter()
        .map(|each| as_source(each))
        .collect();
    for argument in &mut arguments {
        if let Some(function) = take_function(argument, &mut functions) {
            *argument = function;
        } else if kernel.has_auto_parameter && argument == "-2147483648" {
            // The digits alone are too large for an `int`, so they would make a `long`.
            *argument = "(-2147483647 - 1)".to_owned();
        } else if !kernel.has_auto_parameter
            && let Ok(number) = argument.trim_end_matches(['U', 'L']).parse::<i32>()
        {
            *argument = number.to_string();
        }
    }
    Some(format!("{name}<{}>", arguments.join(", ")))
}

/// Respells what the front end writes and cannot read. An unnamed namespace's members are found without it.
pub(super) fn as_source(signature: &str) -> String {
    signature.replace(UNNAMED, "").replace("__nv_bool", "bool")
}

/// Whether the instance has one of the `hidden` names in an unnamed namespace.
pub(super) fn has_hidden_name(instance: &Instance<'_>, hidden: &HashSet<String>) -> bool {
    for signature in instance.functions.iter().chain([&instance.signature]) {
        for rest in signature.split(UNNAMED).skip(1) {
            let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '_');
            if words.next().is_some_and(|name| hidden.contains(name)) {
                return true;
            }
        }
    }
    false
}

/// If `argument` is one of the function templates in `functions`, removes that and gives it with its own arguments.
fn take_function(argument: &str, functions: &mut Vec<String>) -> Option<String> {
    let name = argument.trim_start_matches('&');
    let last = name.rsplit("::").next()?;
    for (position, function) in functions.iter().enumerate() {
        if let Some((found, arguments)) = parts_of(function, last)
            && found == name
        {
            functions.remove(position);
            return Some(format!("{name}<{}>", arguments.join(", ")));
        }
    }
    None
}

/// The qualified name and the arguments in the `signature` of the function template `name`.
fn parts_of<'a>(signature: &'a str, name: &str) -> Option<(&'a str, Vec<String>)> {
    let (declaration, bindings) = signature.strip_suffix(']')?.split_once(" [with ")?;
    let mut arguments = Vec::new();
    for binding in split_outside_brackets(bindings, ',') {
        let (_, value) = binding.split_once('=')?;
        // A pack takes all the arguments that follow, so any later parameter has its default.
        if let Some(pack) = value
            .strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'))
        {
            let elements = split_outside_brackets(pack, ',').into_iter();
            arguments.extend(elements.filter(|each| !each.is_empty()).map(str::to_owned));
            break;
        }
        arguments.push(value.to_owned());
    }
    for word in split_outside_brackets(declaration, ' ') {
        let qualified = word
            .split(['<', '('])
            .next()?
            .trim_start_matches(['*', '&']);
        if qualified.rsplit("::").next() == Some(name) {
            return Some((qualified, arguments));
        }
    }
    None
}

/// The last name of each class among the arguments in a class template's `signature`.
pub(super) fn classes_among_arguments(signature: &str) -> Vec<String> {
    let signature = as_source(signature);
    let Some((_, bindings)) = signature.trim_end_matches(']').split_once(" [with ") else {
        return Vec::new();
    };
    let mut classes = Vec::new();
    for binding in split_outside_brackets(bindings, ',') {
        if let Some((_, value)) = binding.split_once('=')
            && !value.ends_with('*')
            && let Some(qualified) = value.split('<').next()
        {
            classes.extend(qualified.rsplit([':', ' ']).next().map(str::to_owned));
        }
    }
    classes
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth -= 1,
            // A character's literal may hold any of those.
            '\'' => {
                if characters.next().is_some_and(|(_, first)| first == '\\') {
                    characters.next();
                }
                characters.find(|&(_, each)| each == '\'');
            }
            _ if character == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}
