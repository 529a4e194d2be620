//! The faults of a link that nvJitLink passes over, or only prints.

use std::collections::HashMap;

use rtc::InputKind;
use rtc_image::{Symbols, kernels_to_keep};

use super::LinkTask;
use crate::backends::Input;
use crate::model::finding::Finding;
use crate::{Arch, Error, ErrorKind, Result};

/// The symbols of those inputs that are cubins or PTX.
pub(super) struct InputSymbols<'a> {
    by_input: Vec<(&'a str, Symbols)>,
    has_every_input: bool,
}

impl LinkTask {
    /// Whether a symbol that is defined twice is noticed without reading standard error.
    pub(crate) fn can_check_symbols(&self) -> bool {
        // The device runtime's names are reserved, so no other input defines them.
        let inputs = &self.inputs[..self.inputs.len() - usize::from(self.has_device_runtime)];
        let all_are = |kinds: &[InputKind]| {
            let mut found = inputs.iter().map(|input| InputKind::detect(&input.bytes));
            found.all(|kind| kind.is_some_and(|kind| kinds.contains(&kind)))
        };
        inputs.len() == 1
            || all_are(&[InputKind::Cubin, InputKind::Ptx])
            || all_are(&[InputKind::LtoIr])
    }
}

impl<'a> InputSymbols<'a> {
    pub(super) fn of(inputs: &'a [Input]) -> Self {
        let mut by_input = Vec::new();
        for input in inputs {
            if let Some(symbols) = Symbols::of(&input.bytes) {
                by_input.push((input.name.as_str(), symbols));
            }
        }
        Self {
            has_every_input: by_input.len() == inputs.len(),
            by_input,
        }
    }

    /// nvJitLink would only print this fault, and succeed.
    pub(super) fn check_duplicates(&self) -> Result<()> {
        let mut first_inputs = HashMap::new();
        let mut findings = Vec::new();
        for &(input, ref symbols) in &self.by_input {
            for symbol in &symbols.strong {
                if let Some(first_input) = first_inputs.insert(symbol, input) {
                    findings.push(Finding::DuplicateSymbol {
                        symbol: symbol.clone(),
                        input: input.to_owned(),
                        first_input: first_input.to_owned(),
                    });
                }
            }
        }
        if findings.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Compile, "a symbol is defined twice").with_findings(findings))
    }

    /// Adds the undefined symbols to a linker's error. CUDA 12.8 names them only on standard error.
    pub(super) fn name_undefined(&self, error: Error) -> Error {
        if !self.has_every_input
            || error.kind != ErrorKind::Compile
            || error.log.contains("Undefined reference")
        {
            return error;
        }
        let mut findings = Vec::new();
        for &(input, ref symbols) in &self.by_input {
            for symbol in &symbols.undefined {
                if !self.defines(symbol) {
                    findings.push(Finding::UndefinedSymbol {
                        symbol: symbol.clone(),
                        input: input.to_owned(),
                    });
                }
            }
        }
        error.with_findings(findings)
    }

    fn defines(&self, symbol: &str) -> bool {
        let mut inputs = self.by_input.iter();
        inputs.any(|(_, symbols)| symbols.strong.contains(symbol) || symbols.weak.contains(symbol))
    }
}

/// nvJitLink passes over an input that it has no use for, and calls that a success.
pub(super) fn check_kernels_are_kept(inputs: &[Input], image: &[u8], arch: Arch) -> Result<()> {
    let kept = Symbols::of(image).unwrap_or_default().kernels;
    let lost = inputs
        .iter()
        .find(|input| !kernels_to_keep(&input.bytes, arch.to_image()).is_subset(&kept));
    let what = match lost {
        Some(input) => format!("none of the kernels of {}", input.name),
        None if kept.is_empty() => "no kernel".to_owned(),
        None => return Ok(()),
    };
    Err(Error::input(format!(
        "the link gave {what}. Its inputs must be relocatable code for {arch}, with a kernel among them."
    )))
}
