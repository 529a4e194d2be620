//! The archs and the kind of image that nvcc's flags ask for.

use crate::model::arch_list;
use crate::request::Codegen;
use crate::{Arch, Emit, Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct TargetFlags {
    /// The value of `-arch`.
    arch: Option<String>,
    /// The values of `-code`.
    codes: Vec<String>,
    /// What each `-gencode` asks for.
    generated: Vec<Arch>,
    emit: Option<Emit>,
}

impl TargetFlags {
    pub(super) fn set_arch(&mut self, arch: &str) -> Result<()> {
        if let Some(earlier) = &self.arch
            && earlier != arch
        {
            return Err(Error::input(format!(
                "-arch is both {earlier} and {arch}, of which nvcc would use only the last. Keep \
                 one, or name both with `arch` (`--arch`)."
            )));
        }
        self.arch = Some(arch.to_owned());
        Ok(())
    }

    pub(super) fn add_codes(&mut self, list: &str) {
        self.codes.extend(entries(list));
    }

    /// Reads `arch=compute_80,code=sm_80`, whose codes may be a list in brackets or quotes.
    pub(super) fn add_gencode(&mut self, specification: &str) -> Result<()> {
        let mut archs = Vec::new();
        let mut codes = Vec::new();
        for entry in entries(specification) {
            match entry.split_once('=') {
                Some(("arch", arch)) => archs.push(arch.to_owned()),
                Some(("code", code)) => codes.push(code.to_owned()),
                None if !codes.is_empty() => codes.push(entry),
                _ => return Err(malformed_gencode(specification)),
            }
        }
        if archs.len() != 1 || codes.is_empty() {
            return Err(malformed_gencode(specification));
        }
        for code in &codes {
            self.generated.push(arch_of_code(&archs[0], code)?);
        }
        Ok(())
    }

    pub(super) fn set_emit(&mut self, emit: Emit) -> Result<()> {
        if let Some(earlier) = self.emit
            && earlier != emit
        {
            return Err(Error::input(format!(
                "the raw options ask for both {earlier} and {emit}. Keep one."
            )));
        }
        self.emit = Some(emit);
        Ok(())
    }

    /// A typed setting and a flag may repeat each other, but neither overrides the other.
    pub(super) fn apply(&self, codegen: &mut Codegen) -> Result<()> {
        let archs = self.archs()?;
        if codegen.archs.is_empty() {
            codegen.archs = archs;
        } else if !archs.is_empty()
            && arch_list::parse(&archs)? != arch_list::parse(&codegen.archs)?
        {
            return Err(Error::input(format!(
                "the raw options -arch, -code and -gencode ask for {}, but `arch` (`--arch`) is \
                 {}. Name the archs in one place. A link's source takes the link's archs.",
                archs.join(", "),
                codegen.archs.join(", ")
            )));
        }
        match (self.emit, codegen.emit) {
            (Some(flag), Some(typed)) if flag != typed => Err(Error::input(format!(
                "a raw option asks for {flag}, but `emit` (`--emit`, or the output's extension) is \
                 {typed}. Name the kind of image in one place."
            ))),
            (flag, typed) => {
                codegen.emit = typed.or(flag);
                Ok(())
            }
        }
    }

    fn archs(&self) -> Result<Vec<String>> {
        let mut archs: Vec<_> = self.generated.iter().map(Arch::to_string).collect();
        match &self.arch {
            None if self.codes.is_empty() => {}
            None => {
                return Err(Error::input(
                    "-code needs -arch too. Or name the archs with `arch` (`--arch`).",
                ));
            }
            Some(arch) if self.codes.is_empty() => archs.push(arch.clone()),
            Some(arch) => {
                for code in &self.codes {
                    archs.push(arch_of_code(arch, code)?.to_string());
                }
            }
        }
        Ok(archs)
    }
}

/// The entries of a list, without the brackets, quotes and escapes that keep it together in a shell.
fn entries(list: &str) -> Vec<String> {
    let bare = list.replace(['[', ']', '"', '\'', '\\'], "");
    bare.split(',').map(|part| part.trim().to_owned()).collect()
}

/// nvcc compiles the source for `arch` and assembles that for `code`. NVRTC has one arch for both steps.
fn arch_of_code(arch: &str, code: &str) -> Result<Arch> {
    if let Some(number) = code.strip_prefix("lto_") {
        return Err(Error::input(format!(
            "the code {code} cannot be asked for by a flag. Use the arch sm_{number} with `lto` \
             (`--lto`)."
        )));
    }
    let source_arch: Arch = arch.parse()?;
    let mut code_arch: Arch = code.parse()?;
    // From a family's PTX nvcc makes the family's cubin, whether or not `code` has the suffix.
    if source_arch.suffix == Some('f') && code_arch.suffix.is_none() && !code_arch.is_virtual() {
        code_arch.suffix = source_arch.suffix;
    }
    if source_arch.to_virtual() != code_arch.to_virtual() {
        let message = format!(
            "{code_arch} cannot be made from the source as it is compiled for {source_arch}, \
             because NVRTC has one arch for both steps. Write arch={},code={code_arch}, which \
             changes `__CUDA_ARCH__`, or link PTX for {source_arch} into {code_arch}.",
            code_arch.to_virtual()
        );
        return Err(Error::new(ErrorKind::Arch, message));
    }
    Ok(code_arch)
}

fn malformed_gencode(specification: &str) -> Error {
    Error::input(format!(
        "-gencode {specification} is not of the form arch=compute_80,code=sm_80"
    ))
}
