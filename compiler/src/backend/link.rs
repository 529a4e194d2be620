//! Linking, with nvJitLink or else with the driver.

use std::collections::HashMap;

use rtc::link::{Driver, JitOptions, Target};
use rtc::nvjitlink::{Linker, NvJitLink};
use rtc::{InputKind, Version};

use super::pieces::{Piece, assemble, terminated};
use crate::formats::symbols::{Symbols, visible_kernels};
use crate::job::{Artifact, Blob, Libraries, LinkTask, Tuning, as_strs, flags};
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(super) fn run(task: &LinkTask, libraries: &Libraries) -> Result<Artifact> {
    let linking = Linking {
        inputs: &task.inputs,
        lto: task.lto,
        options: &task.options,
        tuning: task.tuning,
    };
    assemble(&task.target, libraries, |arch, kind| {
        linking.run(libraries, arch, kind)
    })
}

/// Whether a symbol that these inputs define twice is noticed without reading standard error.
pub(crate) fn can_check_symbols(inputs: &[Blob]) -> bool {
    let all_are = |kinds: &[InputKind]| {
        inputs
            .iter()
            .all(|input| InputKind::detect(&input.bytes).is_some_and(|kind| kinds.contains(&kind)))
    };
    inputs.len() == 1
        || all_are(&[InputKind::Cubin, InputKind::Ptx])
        || all_are(&[InputKind::LtoIr])
}

pub(super) struct Linking<'a> {
    pub(super) inputs: &'a [Blob],
    pub(super) lto: bool,
    pub(super) options: &'a [String],
    pub(super) tuning: Tuning,
}

impl Linking<'_> {
    pub(super) fn run(&self, libraries: &Libraries, arch: Arch, kind: Emit) -> Result<Piece> {
        let symbols: Vec<_> = self
            .inputs
            .iter()
            .filter_map(|input| Some((&*input.name, Symbols::of(&input.bytes)?)))
            .collect();
        refuse_duplicates(&symbols)?;
        let linked = match libraries.nvjitlink() {
            Ok(library) => self.with_nvjitlink(&library, arch, kind),
            Err(missing) if self.lto || !self.options.is_empty() => Err(missing),
            Err(missing) => match Driver::new() {
                Ok(driver) => self.with_driver(&driver, arch),
                Err(cause) => {
                    let message = format!(
                        "linking needs nvJitLink or a GPU's driver, and has neither.\n{missing}\n{cause}"
                    );
                    Err(Error::new(ErrorKind::Unavailable, message))
                }
            },
        };
        let piece = linked.map_err(|mut error| {
            // CUDA 12.8 names undefined symbols only on standard error.
            if symbols.len() == self.inputs.len()
                && error.kind == ErrorKind::Compile
                && !error.log.contains("Undefined reference")
            {
                error.log += &undefined_references(&symbols);
            }
            error
        })?;
        // nvJitLink passes over an input that it has no use for, and calls that a success.
        let kept = Symbols::of(&piece.image).unwrap_or_default().kernels;
        let lost = self
            .inputs
            .iter()
            .find(|input| !visible_kernels(&input.bytes).is_subset(&kept))
            .map(|input| &input.name);
        if self
            .options
            .iter()
            .any(|option| option.contains("kernels-used"))
            || (lost.is_none() && !kept.is_empty())
        {
            return Ok(piece);
        }
        let what = lost.map_or("no kernel".to_owned(), |name| {
            format!("none of the kernels of {name}")
        });
        let message = format!(
            "the link gave {what}. Its inputs must be relocatable code for {arch}, with a kernel among them."
        );
        Err(Error {
            log: piece.log,
            ..Error::input(message)
        })
    }

    fn with_nvjitlink(&self, library: &NvJitLink, arch: Arch, kind: Emit) -> Result<Piece> {
        let tuning = self.tuning;
        let fast_math = tuning.fast_math && self.lto;
        let mut options = flags([
            (true, &format!("-arch={arch}")),
            (self.lto, "-lto"),
            (kind == Emit::Ptx, "-ptx"),
            (tuning.debug, "-g"),
            (tuning.line_info && !tuning.debug, "-lineinfo"),
            (fast_math, "-ftz=1"),
            (fast_math, "-prec-div=0"),
            (fast_math, "-prec-sqrt=0"),
            (
                library
                    .version()
                    .is_ok_and(|release| release >= Version::new(12, 8)),
                "-no-cache",
            ),
        ]);
        options.extend(
            tuning
                .max_registers
                .map(|count| format!("-maxrregcount={count}")),
        );
        options.extend_from_slice(self.options);
        let mut linker = Linker::new(library, &as_strs(&options))?;
        for input in self.inputs {
            linker
                .add_data(InputKind::Any, &*input.bytes, &input.name)
                .map_err(|error| refused(error, input, arch))?;
        }
        let linked = linker.complete()?;
        let image = if kind == Emit::Ptx {
            terminated(linked.ptx()?)
        } else {
            linked.cubin()?
        };
        Ok(Piece {
            image,
            log: linked.error_log()? + &linked.info_log()?,
            symbols: Vec::new(),
        })
    }

    fn with_driver(&self, driver: &Driver, arch: Arch) -> Result<Piece> {
        let number = arch.number as u16;
        let target = match arch.suffix {
            Some('a') => Target::Specific(number),
            Some(_) => Target::Family(number),
            None => Target::Sm(number),
        };
        let options = JitOptions::new()
            .target(target)
            .debug_info(self.tuning.debug)
            .line_info(self.tuning.line_info);
        let options = self
            .tuning
            .max_registers
            .into_iter()
            .fold(options, JitOptions::max_registers);
        let mut linker = rtc::link::Linker::on_device(&driver.device(0)?, &options)?;
        for input in self.inputs {
            linker
                .add_data(
                    InputKind::Any,
                    &*input.bytes,
                    &input.name,
                    &JitOptions::new(),
                )
                .map_err(|error| refused(error, input, arch))?;
        }
        Ok(Piece {
            image: linker.complete()?,
            log: linker.error_log(),
            symbols: Vec::new(),
        })
    }
}

fn refused(error: rtc::Error, input: &Blob, arch: Arch) -> Error {
    let error = Error::from(error);
    let hint = match InputKind::detect(&input.bytes) {
        Some(InputKind::LtoIr) => {
            format!(
                "LTO-IR must be whole, for {arch} or older, and from this toolkit or an older one of its major version."
            )
        }
        Some(InputKind::Ptx) => {
            format!("PTX must be whole, for {arch} or older, and no newer than the toolkit.")
        }
        _ => format!(
            "It must hold relocatable code for {arch}, from a toolkit no newer than this one."
        ),
    };
    let message = format!(
        "the linker refused {} ({}). {hint}",
        input.name, error.message
    );
    Error {
        kind: ErrorKind::Input,
        message,
        ..error
    }
}

/// nvJitLink would only print this, and succeed.
fn refuse_duplicates(inputs: &[(&str, Symbols)]) -> Result<()> {
    let (mut first_in, mut log) = (HashMap::new(), String::new());
    for (input, symbols) in inputs {
        for symbol in &symbols.strong {
            if let Some(first) = first_in.insert(symbol, input) {
                log += &format!(
                    "error   : Multiple definition of '{symbol}' in '{input}', first defined in '{first}'\n"
                );
            }
        }
    }
    if log.is_empty() {
        Ok(())
    } else {
        Err(Error {
            log,
            ..Error::new(ErrorKind::Compile, "a symbol is defined twice")
        })
    }
}

fn undefined_references(inputs: &[(&str, Symbols)]) -> String {
    let is_defined = |symbol: &String| {
        inputs
            .iter()
            .any(|(_, other)| other.strong.contains(symbol) || other.weak.contains(symbol))
    };
    let lines = inputs.iter().flat_map(|(input, symbols)| {
        let missing = symbols
            .undefined
            .iter()
            .filter(|symbol| !is_defined(symbol));
        missing.map(move |symbol| {
            format!("error   : Undefined reference to '{symbol}' in '{input}'\n")
        })
    });
    lines.collect()
}
