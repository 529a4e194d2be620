//! Finding the kernels' signatures, and the values of constant expressions.
//!
//! The text that gave the image is compiled again with debug information, and without the kernels' bodies. Its
//! [DWARF](dwarf) has the parameters and the offsets, but no alignment and, from CUDA 13 on, no class's namespace.
//! So if there are classes or enums, one more compile has a [probe](probes) for each.

mod constants;
mod dwarf;
mod names;
mod probes;

use std::collections::{BTreeMap, HashMap};
use std::slice;

use rtc::nvrtc::Compiled;
use rtc_image::{Kernel, demangle_all, plain_name};
use rtc_slicer::{Cut, KernelHeads, Reference, dialect};

use self::probes::Probes;
use super::call::{Source, in_users_terms, log_of};
use super::layout::plain_program_name;
use super::nvcc_mode::NARROWING_IS_A_WARNING;
use super::preprocessed::Preprocessed;
use super::runner::Runner;
use crate::backends::options::has_named;
use crate::backends::pieces::Piece;
use crate::model::signature::{Signature, Signatures};
use crate::{Error, ErrorKind, Result};

/// The last two are options of NVRTC's front end, which NVIDIA does not document. Without the first of them, a class
/// that is only pointed to has no members in the DWARF.
const DEBUG_OPTIONS: [&str; 4] = [
    "-G",
    "-w",
    "-Xcudafe=--no_remove_unneeded_entities",
    "-Xcudafe=--error_limit=100000000",
];

/// The request's options that would clash with those, or would take the debug information away.
const UNWANTED_OPTIONS: [&str; 14] = [
    "G",
    "device-debug",
    "w",
    "disable-warnings",
    "Werror",
    "warning-as-error",
    "lineinfo",
    "generate-line-info",
    "dopt",
    "Ofc",
    "Ofast-compile",
    "split-compile",
    "Xptxas",
    "ptxas-options",
];

/// A probe may instantiate a class template that points to another, and so on without end.
const MOST_ROUNDS_OF_PROBES: usize = 4;

/// A program that has compiled.
pub(super) struct Program<'a> {
    pub(super) text: &'a Preprocessed,
    pub(super) reference: Reference,
    /// What is cut once the kernels have lost their bodies.
    pub(super) cut: Cut,
    /// What is cut if that fails, and they have to keep them.
    pub(super) least_cut: Cut,
    pub(super) options: &'a [String],
    pub(super) piece: &'a Piece,
}

/// A text to compile with debug information.
struct DebugProgram<'a> {
    runner: &'a Runner<'a>,
    text: String,
    expressions: Vec<String>,
    options: Vec<String>,
    /// The real image's.
    kernels: &'a [Kernel],
}

impl Program<'_> {
    pub(super) fn signatures(&self, runner: &mut Runner<'_>) -> Result<Signatures> {
        let kernels = rtc_image::inspect(&self.piece.image)?;
        let whole = &self.text.text;
        let heads = rtc_slicer::kernel_heads(whole, &|name| runner.is_system_file(name));
        let mut heads = heads.unwrap_or_default();
        if let Some(text) = heads.text.take() {
            let debug = self.debug_program(runner, text, self.cut, &kernels);
            match debug.and_then(|debug| debug.signatures(&heads)) {
                Ok(signatures) => return Ok(signatures),
                Err(error) if error.kind == ErrorKind::Input => return Err(error),
                // A body may be what instantiates another kernel, or what completes a class.
                Err(_) => drop(runner.tracker.take_findings()),
            }
        }
        self.debug_program(runner, whole.clone(), self.least_cut, &kernels)?
            .signatures(&heads)
    }

    fn debug_program<'a>(
        &self,
        runner: &'a mut Runner<'_>,
        text: String,
        cut: Cut,
        kernels: &'a [Kernel],
    ) -> Result<DebugProgram<'a>> {
        let text = text + &constants::definitions(&self.text.constants);
        let mut text = self.text.slice_edited(runner, text, self.reference, cut)?;
        if self
            .options
            .iter()
            .any(|each| each == NARROWING_IS_A_WARNING)
        {
            text = dialect::with_strict_traits(&text);
        }
        let mut expressions = Vec::new();
        for (expression, instantiation) in self.text.expressions.iter().zip(&self.piece.symbols) {
            let is_its = |kernel: &Kernel| kernel.symbol.cmp(&instantiation.symbol);
            if kernels.binary_search_by(is_its).is_ok() {
                expressions.push(expression.clone());
            }
        }
        let mut options = Vec::from(DEBUG_OPTIONS.map(String::from));
        for option in self.options {
            let mut unwanted = UNWANTED_OPTIONS.iter();
            if !unwanted.any(|name| has_named(slice::from_ref(option), name)) {
                options.push(option.replace("-arch=compute_", "-arch=sm_"));
            }
        }
        Ok(DebugProgram {
            runner,
            text,
            expressions,
            options,
            kernels,
        })
    }
}

impl DebugProgram<'_> {
    fn signatures(&self, heads: &KernelHeads) -> Result<Signatures> {
        let cubin = self.compile("")?.cubin()?;
        let mut found = dwarf::read(&cubin)?;
        let constants = constants::values(&cubin, &found, &self.runner.task.constants)?;
        let mut kernels = self.kernels_among(&found.types)?;

        let mut probes = Probes::new(&heads.qualified_names);
        let mut answered = probes.clone();
        for _ in 0..MOST_ROUNDS_OF_PROBES {
            if !probes.add_for(&kernels, &found.types) {
                break;
            }
            let mut result = self.compile(&probes.text());
            if let Err(error) = &result
                && probes.give_up_those_in(&error.log)
            {
                result = self.compile(&probes.text());
            }
            let Ok(compiled) = result else {
                break;
            };
            found = dwarf::read(&compiled.cubin()?)?;
            probes::check_sizes(&compiled.ptx()?, &found.types)?;
            kernels = self.kernels_among(&found.types)?;
            answered = probes.clone();
        }
        let full_names = answered.apply(&kernels, &mut found.types);
        Ok(Signatures {
            constants,
            ..names::named(kernels, found.types, &full_names, &heads.inline_namespaces)
        })
    }

    /// Compiles the text with `ending` after it.
    fn compile(&self, ending: &str) -> Result<Compiled> {
        let task = self.runner.task;
        let name = plain_program_name(&task.unit);
        let source = Source {
            name: &name,
            text: &format!("{}\n{ending}", self.text),
            headers: &[],
            expressions: &self.expressions,
        };
        let result = source.compile(&self.runner.nvrtc, &self.options);
        let log = in_users_terms(&log_of(&result), &name, &task.unit);
        let Ok(compiled) = result else {
            let error = match constants::first_in(&log, &task.constants) {
                Some(expression) => {
                    Error::input(format!("`{expression}` is not a constant expression there"))
                }
                None => cannot_find("NVRTC cannot compile it with debug information"),
            };
            return Err(error.with_log(log));
        };
        Ok(compiled)
    }

    /// The signature of each of the real image's kernels, under its real symbol.
    fn kernels_among(&self, found: &Signatures) -> Result<BTreeMap<String, Signature>> {
        let by_stable_name: HashMap<_, _> = found
            .kernels
            .values()
            .map(|function| (stable_name(&function.symbol), function))
            .collect();
        let mut kernels = BTreeMap::new();
        for kernel in self.kernels {
            let same = found.kernels.get(&kernel.symbol);
            let function =
                same.or_else(|| by_stable_name.get(&stable_name(&kernel.symbol)).copied());
            let Some(function) = function.filter(|each| has_sizes_of(each, kernel, found)) else {
                return Err(cannot_find(&format!(
                    "NVRTC's debug information does not have the parameters that the image gives `{}`",
                    kernel.name
                )));
            };
            let signature = Signature {
                symbol: kernel.symbol.clone(),
                name: plain_name(mangled_part(&kernel.symbol))
                    .unwrap_or_else(|| kernel.name.clone()),
                parameters: function.parameters.clone(),
            };
            kernels.insert(kernel.symbol.clone(), signature);
        }
        Ok(kernels)
    }
}

fn cannot_find(cause: &str) -> Error {
    let message =
        format!("its signatures cannot be found, because {cause}. It compiles without them.");
    Error::new(ErrorKind::Unavailable, message)
}

fn has_sizes_of(function: &Signature, kernel: &Kernel, found: &Signatures) -> bool {
    let ours = function
        .parameters
        .iter()
        .map(|each| found.size_of(&each.ty));
    ours.eq(kernel.parameters.iter().map(|each| Some(each.size as u64)))
}

/// An internal symbol without the number that may differ from one compile to the next.
fn stable_name(symbol: &str) -> String {
    names::without_internal_namespaces(&demangle_all(mangled_part(symbol)))
}

/// Relocatable code puts the file's name and a number before the symbol of a static kernel.
fn mangled_part(symbol: &str) -> &str {
    match symbol.find("__Z") {
        Some(at) if symbol.starts_with("__nv_static_") => &symbol[at + 1..],
        _ => symbol,
    }
}
