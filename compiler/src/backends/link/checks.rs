//! The faults of a link that nvJitLink passes over, or only prints.

use std::collections::{BTreeSet, HashMap};

use rtc::InputKind;
use rtc::nvjitlink::Linker;
use rtc_image::{LinkInput, Symbols, demangle_all};

use super::{Linking, long_long};
use crate::backends::Input;
use crate::formats::log::lacks_device_runtime;
use crate::model::finding::Finding;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Error, ErrorKind, Result};

/// The symbols of a link's inputs, but for those that only the linker can read.
pub(super) struct InputSymbols {
    inputs: Vec<ReadInput>,
    has_every_input: bool,
    /// The fatbins inside the libraries. nvJitLink links them all, whether they are used or not.
    members: Vec<ReadInput>,
}

pub(super) struct ReadInput {
    pub(super) name: String,
    pub(super) symbols: Symbols,
    /// LTO-IR is read before it is optimised, so the link may drop what nothing uses.
    is_lto_ir: bool,
}

impl ReadInput {
    fn of(
        input: &Input,
        contents: LinkInput,
        linking: &Linking<'_>,
        libraries: &Libraries,
        arch: Arch,
    ) -> Option<Self> {
        let is_lto_ir = linking.takes_lto_ir(&contents);
        let symbols = if is_lto_ir && !contents.is_opaque {
            // The link itself reports an input that cannot be read.
            let ptx = ptx_of_lto_ir(input, arch, libraries).ok()?;
            Symbols::of(ptx.as_bytes())?
        } else {
            contents.symbols?
        };
        Some(Self {
            name: input.name.clone(),
            symbols,
            is_lto_ir,
        })
    }
}

impl Linking<'_> {
    fn takes_lto_ir(&self, contents: &LinkInput) -> bool {
        self.lto.is_some() && !contents.lto_options.is_empty()
    }
}

impl InputSymbols {
    pub(super) fn of(linking: &Linking<'_>, libraries: &Libraries, arch: Arch) -> Result<Self> {
        let given_count = linking.inputs.len() - usize::from(linking.has_device_runtime);
        let mut inputs = Vec::new();
        let mut parts = Vec::new();
        for (position, input) in linking.inputs.iter().enumerate() {
            let contents = input.contents(arch);
            check_has_arch(input, &contents, arch)?;
            if contents.is_opaque && position < given_count {
                parts.extend(input.fatbins());
            }
            // LTO-IR is slow to read, and an input that is alone has nothing to be compared with.
            if linking.inputs.len() > 1 || !linking.takes_lto_ir(&contents) {
                inputs.extend(ReadInput::of(input, contents, linking, libraries, arch));
            }
        }
        let may_have_duplicates = given_count > 1 || parts.len() > 1;
        let mut members = Vec::new();
        for part in &parts {
            let contents = part.contents(arch);
            if contents.is_opaque && may_have_duplicates && !linking.sees_printed_errors {
                return Err(needs_worker(&part.name));
            }
            members.extend(ReadInput::of(part, contents, linking, libraries, arch));
        }
        Ok(Self {
            has_every_input: inputs.len() == linking.inputs.len(),
            inputs,
            members,
        })
    }

    /// nvJitLink only prints a second definition, and under LTO it takes a definition of any type.
    pub(super) fn check_definitions(&self) -> Result<()> {
        let duplicates = self.duplicates();
        if !duplicates.is_empty() {
            let error = Error::new(ErrorKind::Compile, "a symbol is defined twice");
            return Err(error.with_findings(duplicates));
        }
        let mismatches = self.prototype_mismatches();
        if !mismatches.is_empty() {
            let error = Error::new(ErrorKind::Compile, "a symbol has two types");
            return Err(error.with_findings(mismatches));
        }
        Ok(())
    }

    /// Adds the undefined symbols to a linker's error. CUDA 12.8 names them only on standard error.
    pub(super) fn name_undefined(&self, error: Error) -> Error {
        // A link that lacks the device runtime is tried again, and nobody sees this error.
        if error.kind != ErrorKind::Compile || lacks_device_runtime(&error.log) {
            return error;
        }
        let mut findings = Vec::new();
        if self.has_every_input && !error.log.contains("Undefined reference") {
            for input in self.inputs.iter().filter(|input| !input.is_lto_ir) {
                for symbol in &input.symbols.undefined {
                    if self.definer_of(symbol).is_none() {
                        findings.push(Finding::UndefinedSymbol {
                            symbol: symbol.clone(),
                            input: input.name.clone(),
                        });
                    }
                }
            }
        }
        findings.extend(long_long::mismatches(&self.inputs));
        error.with_findings(findings)
    }

    /// nvJitLink passes over an input that it has no use for, and calls that a success.
    pub(super) fn check_kernels_are_kept(&self, kept: &BTreeSet<String>, arch: Arch) -> Result<()> {
        for input in &self.inputs {
            for kernel in input.symbols.kernels.difference(kept) {
                if !input.is_lto_ir || input.symbols.strong.contains(kernel) {
                    return Err(Error::input(format!(
                        "the link lost the kernel {} of {}. Its inputs must be relocatable code for {arch}.",
                        demangle_all(kernel),
                        input.name
                    )));
                }
            }
        }
        Ok(())
    }

    fn duplicates(&self) -> Vec<Finding> {
        let mut first_inputs = HashMap::new();
        let mut findings = Vec::new();
        for input in self.all() {
            for symbol in &input.symbols.strong {
                if let Some(first_input) = first_inputs.insert(symbol, &input.name) {
                    findings.push(Finding::DuplicateSymbol {
                        symbol: symbol.clone(),
                        input: input.name.clone(),
                        first_input: first_input.clone(),
                    });
                }
            }
        }
        findings
    }

    fn prototype_mismatches(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for input in self.all() {
            for symbol in &input.symbols.undefined {
                if let Some(declared) = input.symbols.prototypes.get(symbol)
                    && let Some(definer) = self.definer_of(symbol)
                    && let Some(defined) = definer.symbols.prototypes.get(symbol)
                    && declared != defined
                {
                    findings.push(Finding::PrototypeMismatch {
                        symbol: symbol.clone(),
                        input: input.name.clone(),
                        declared: declared.to_string(),
                        defining_input: definer.name.clone(),
                        defined: defined.to_string(),
                    });
                }
            }
        }
        findings
    }

    fn definer_of(&self, symbol: &str) -> Option<&ReadInput> {
        let strong = self
            .all()
            .find(|input| input.symbols.strong.contains(symbol));
        strong.or_else(|| self.all().find(|input| input.symbols.weak.contains(symbol)))
    }

    fn all(&self) -> impl Iterator<Item = &ReadInput> {
        self.inputs.iter().chain(&self.members)
    }
}

fn needs_worker(name: &str) -> Error {
    let message = format!(
        "only a worker process sees every error of a link with {name}, whose symbols only the linker can read. \
         Leave workers on, and call `init_workers` first in `main` or set RTC_WORKER to an `rtc`."
    );
    Error::new(ErrorKind::Unavailable, message)
}

/// Refuses a fatbin or an object that has nothing for `arch`.
fn check_has_arch(input: &Input, contents: &LinkInput, arch: Arch) -> Result<()> {
    if contents.has_code || !contents.lto_options.is_empty() || contents.is_opaque {
        return Ok(());
    }
    let mut archs = contents.archs.join(", ");
    if archs.is_empty() {
        archs = "no arch".to_owned();
    }
    Err(Error::input(format!(
        "{} has no code for {arch}, but is for {archs}. Build it for {arch}, or link for an arch that it has.",
        input.name
    )))
}

/// Only nvJitLink can read the symbols of LTO-IR.
fn ptx_of_lto_ir(input: &Input, arch: Arch, libraries: &Libraries) -> Result<String> {
    let arch = format!("-arch={arch}");
    // NVIDIA does not document the last option, which keeps the functions that no kernel calls.
    let options = [&arch, "-lto", "-ptx", "-O0", "-Xnvvm=--device-c"];
    let mut linker = Linker::new(&libraries.nvjitlink()?, &options)?;
    linker.add_data(InputKind::Any, &*input.bytes, &input.name)?;
    Ok(linker.complete()?.ptx()?)
}
