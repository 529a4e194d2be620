//! Compiling many random classes in one file.

use std::collections::BTreeMap;

use super::generator::COMMON;

/// The text of each case, by its number.
pub type Cases = BTreeMap<usize, String>;

/// Gives the PTX of the cases, after taking out those that fail.
pub fn compile_what_can_be(
    cases: &mut Cases,
    compile: &impl Fn(String) -> Result<String, String>,
) -> String {
    while !cases.is_empty() {
        let mut source = COMMON.to_owned();
        source.extend(cases.values().map(String::as_str));
        let errors = match compile(source) {
            Ok(ptx) => return ptx,
            Err(errors) => errors,
        };
        let count = cases.len();
        cases.retain(|seed, _| count > 1 && !errors.contains(&format!("case{seed}_")));
        // Both compilers crash on a few classes, and then name none.
        if cases.len() == count {
            let middle = *cases.keys().nth(count / 2).unwrap();
            let mut later = cases.split_off(&middle);
            let ptx =
                compile_what_can_be(cases, compile) + &compile_what_can_be(&mut later, compile);
            cases.append(&mut later);
            return ptx;
        }
    }
    String::new()
}

/// The case's variables with their values, as in `3 = 16;`.
pub fn variables(ptx: &str, seed: usize) -> Vec<&str> {
    let start = format!(" case{seed}_");
    let mut variables = Vec::new();
    for line in ptx.lines() {
        if let Some((_, variable)) = line.split_once(&start) {
            // Only an older compiler writes the zeros at the end of an array.
            variables.push(variable.trim_end_matches("};").trim_end_matches(", 0"));
        }
    }
    variables.sort_unstable();
    variables
}
