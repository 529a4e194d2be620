//! Linking, with nvJitLink or else with the driver.

use rtc::link::{Driver, JitOptions, Target};
use rtc::nvjitlink::{Linker, NvJitLink};
use rtc::{InputKind, Version};
use rtc_image::Symbols;

use super::LinkTask;
use super::checks::InputSymbols;
use crate::backends::arithmetic::Arithmetic;
use crate::backends::options::{as_strs, has_named};
use crate::backends::pieces::{Piece, assemble, unresolved, with_nul};
use crate::backends::{Input, Session};
use crate::model::artifact::Artifact;
use crate::model::target::Tuning;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(in crate::backends) struct Linking<'a> {
    pub(in crate::backends) inputs: &'a [Input],
    /// Whether the last input is the device runtime. Its names are reserved, so no other input defines them.
    pub(in crate::backends) has_device_runtime: bool,
    /// Whether the errors that the linker prints are known to be read, which only a worker does.
    pub(in crate::backends) sees_printed_errors: bool,
    pub(in crate::backends) lto: Option<Arithmetic>,
    pub(in crate::backends) options: &'a [String],
    pub(in crate::backends) tuning: Tuning,
    /// Whether a later link may define what is left undefined.
    pub(in crate::backends) is_relocatable: bool,
}

pub(in crate::backends) fn run(
    task: &LinkTask,
    libraries: &Libraries,
    session: &Session,
) -> Result<Artifact> {
    let linking = Linking {
        inputs: &task.inputs,
        has_device_runtime: task.has_device_runtime,
        sees_printed_errors: session.is_in_worker,
        lto: task.lto,
        options: &task.options,
        tuning: task.tuning,
        is_relocatable: task.target.relocatable,
    };
    assemble(&task.target, libraries, |arch, kind| {
        linking.run(libraries, arch, kind)
    })
}

impl Linking<'_> {
    pub(in crate::backends) fn run(
        &self,
        libraries: &Libraries,
        arch: Arch,
        kind: Emit,
    ) -> Result<Piece> {
        let symbols = InputSymbols::of(self, libraries, arch)?;
        symbols.check_definitions()?;
        let linked = self.with_either_linker(libraries, arch, kind);
        let piece = linked.map_err(|error| symbols.name_undefined(error))?;
        let linked = Symbols::of(&piece.image).unwrap_or_default();
        if kind == Emit::Ptx && !self.is_relocatable && !linked.undefined.is_empty() {
            return Err(symbols.name_undefined(unresolved(linked.undefined).with_log(piece.log)));
        }
        if has_named(self.options, "kernels-used") {
            return Ok(piece);
        }
        if let Err(error) = symbols.check_kernels_are_kept(&linked.kernels, arch) {
            return Err(error.with_log(piece.log));
        }
        if linked.kernels.is_empty() && !has_named(self.options, "r") {
            let message = format!(
                "the link gave no kernel. Its inputs must be relocatable code for {arch}, with a kernel among them."
            );
            return Err(Error::input(message).with_log(piece.log));
        }
        Ok(piece)
    }

    fn with_either_linker(&self, libraries: &Libraries, arch: Arch, kind: Emit) -> Result<Piece> {
        let missing = match libraries.nvjitlink() {
            Ok(library) => return self.with_nvjitlink(&library, arch, kind),
            Err(missing) => missing,
        };
        if self.lto.is_some() || !self.options.is_empty() {
            return Err(missing);
        }
        match Driver::new() {
            Ok(driver) => self.with_driver(&driver, arch),
            Err(cause) => {
                let message = format!(
                    "linking needs nvJitLink or a GPU's driver, and has neither.\n{missing}\n{cause}"
                );
                Err(Error::new(ErrorKind::Unavailable, message).with_source(cause))
            }
        }
    }

    fn with_nvjitlink(&self, library: &NvJitLink, arch: Arch, kind: Emit) -> Result<Piece> {
        let options = self.nvjitlink_options(library, arch, kind);
        let mut linker = Linker::new(library, &as_strs(&options))?;
        for input in self.inputs {
            let added = linker.add_data(InputKind::Any, &*input.bytes, &input.name);
            added.map_err(|error| refused(error, input, arch))?;
        }
        let linked = linker.complete()?;
        let image = match kind {
            Emit::Ptx => with_nul(linked.ptx()?),
            _ => linked.cubin()?,
        };
        Ok(Piece {
            image,
            log: linked.error_log()? + &linked.info_log()?,
            ..Piece::default()
        })
    }

    fn nvjitlink_options(&self, library: &NvJitLink, arch: Arch, kind: Emit) -> Vec<String> {
        let mut flags = Vec::new();
        if self.lto.is_some() {
            flags.push("-lto");
        }
        if kind == Emit::Ptx {
            flags.push("-ptx");
        }
        if self.tuning.debug {
            flags.push("-g");
        } else if self.tuning.line_info {
            flags.push("-lineinfo");
        }
        if library
            .version()
            .is_ok_and(|release| release >= Version::new(12, 8))
        {
            flags.push("-no-cache");
        }
        let mut options = vec![format!("-arch={arch}")];
        options.extend(flags.into_iter().map(str::to_owned));
        if let Some(count) = self.tuning.max_registers {
            options.push(format!("-maxrregcount={count}"));
        }
        if let Some(arithmetic) = self.lto {
            options.extend(arithmetic.for_libnvvm());
        }
        options.extend_from_slice(self.options);
        options
    }

    fn with_driver(&self, driver: &Driver, arch: Arch) -> Result<Piece> {
        let number = arch.number as u16;
        let target = match arch.suffix {
            Some('a') => Target::Specific(number),
            Some(_) => Target::Family(number),
            None => Target::Sm(number),
        };
        let mut options = JitOptions::new()
            .target(target)
            .debug_info(self.tuning.debug)
            .line_info(self.tuning.line_info);
        if let Some(count) = self.tuning.max_registers {
            options = options.max_registers(count);
        }
        let mut linker = rtc::link::Linker::on_device(&driver.device(0)?, &options)?;
        for input in self.inputs {
            let added = linker.add_data(
                InputKind::Any,
                &*input.bytes,
                &input.name,
                &JitOptions::new(),
            );
            added.map_err(|error| refused(error, input, arch))?;
        }
        Ok(Piece {
            image: linker.complete()?,
            log: linker.error_log(),
            ..Piece::default()
        })
    }
}

fn refused(error: rtc::Error, input: &Input, arch: Arch) -> Error {
    let error = Error::from(error);
    if error.kind == ErrorKind::Unavailable {
        return error;
    }
    let hint = match InputKind::detect(&input.bytes) {
        Some(InputKind::LtoIr) => format!(
            "LTO-IR must be whole, for {arch} or older, and from this toolkit or an older one of \
             its major version."
        ),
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
    error.reworded(ErrorKind::Input, message)
}
