//! Finding the functions that a link lacks only because one input has `long` where another has `long long`.

use std::collections::HashMap;

use rtc_image::demangle_all;

use super::checks::ReadInput;
use crate::model::finding::Finding;

pub(super) fn mismatches(inputs: &[ReadInput]) -> Vec<Finding> {
    let mut definitions: HashMap<String, Vec<(&String, &str)>> = HashMap::new();
    for ReadInput {
        name: input,
        symbols,
        ..
    } in inputs
    {
        for symbol in symbols.strong.iter().chain(&symbols.weak) {
            let alike = definitions.entry(with_only_long(symbol)).or_default();
            alike.push((symbol, input));
        }
    }
    let mut findings = Vec::new();
    for ReadInput {
        name: input,
        symbols,
        ..
    } in inputs
    {
        for symbol in &symbols.undefined {
            if let Some(alike) = definitions.get(&with_only_long(symbol))
                && alike.iter().all(|(defined, _)| *defined != symbol)
            {
                let (defined_symbol, defining_input) = alike[0];
                findings.push(Finding::LongAgainstLongLong {
                    symbol: symbol.clone(),
                    input: input.to_owned(),
                    defined_symbol: defined_symbol.clone(),
                    defining_input: defining_input.to_owned(),
                });
            }
        }
    }
    findings
}

/// Signatures are compared, since a symbol abbreviates a type that it repeats.
fn with_only_long(symbol: &str) -> String {
    demangle_all(symbol).replace("long long", "long")
}
