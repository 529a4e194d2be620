//! Finding the functions that a link lacks only because one input has `long` where another has `long long`.

use std::collections::HashMap;

use rtc::InputKind;
use rtc::nvjitlink::Linker;
use rtc_image::{Symbols, demangle_all};

use super::LinkTask;
use crate::backends::Input;
use crate::formats::log::lacks_device_runtime;
use crate::model::finding::Finding;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Error, ErrorKind, Result};

/// Adds such functions to the `error` of a link.
pub(super) fn explain(error: Error, task: &LinkTask, libraries: &Libraries) -> Error {
    // A link that lacks the device runtime is tried again, and nobody sees this error.
    if error.kind != ErrorKind::Compile || lacks_device_runtime(&error.log) {
        return error;
    }
    let mut inputs = Vec::new();
    for input in &task.inputs {
        let mut symbols = Symbols::of(&input.bytes).or_else(|| Symbols::of_fatbin(&input.bytes));
        if symbols.is_none()
            && task.lto
            && let Some(&arch) = task.target.archs.first()
            && let Ok(ptx) = ptx_of_lto_ir(input, arch, libraries)
        {
            symbols = Symbols::of(ptx.as_bytes());
        }
        inputs.push((input.name.as_str(), symbols.unwrap_or_default()));
    }
    error.with_findings(mismatches(&inputs))
}

/// Only nvJitLink can read the symbols of LTO-IR.
fn ptx_of_lto_ir(input: &Input, arch: Arch, libraries: &Libraries) -> Result<String> {
    let arch = format!("-arch={arch}");
    // NVIDIA does not document the last option, which keeps the functions that no kernel calls.
    let options = [&arch, "-lto", "-ptx", "-Xnvvm=--device-c"];
    let mut linker = Linker::new(&libraries.nvjitlink()?, &options)?;
    linker.add_data(InputKind::Any, &*input.bytes, &input.name)?;
    Ok(linker.complete()?.ptx()?)
}

/// `inputs` are the name and the symbols of each.
fn mismatches(inputs: &[(&str, Symbols)]) -> Vec<Finding> {
    let mut definitions: HashMap<String, Vec<(&String, &str)>> = HashMap::new();
    for &(input, ref symbols) in inputs {
        for symbol in symbols.strong.iter().chain(&symbols.weak) {
            let alike = definitions.entry(with_only_long(symbol)).or_default();
            alike.push((symbol, input));
        }
    }
    let mut findings = Vec::new();
    for &(input, ref symbols) in inputs {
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
