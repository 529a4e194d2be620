//! Compiling NVVM IR with libNVVM.

use std::collections::BTreeSet;

use rtc::nvvm::sys::nvvmResult;
use rtc::nvvm::{Nvvm, Program};

use super::link::Linking;
use super::pieces::{Piece, assemble, terminated};
use crate::formats::symbols::Symbols;
use crate::job::{Artifact, Blob, Libraries, NvvmTask, as_strs};
use crate::resolve::{DATA_LAYOUT, declared_version};
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(super) fn run(task: &NvvmTask, libraries: &Libraries) -> Result<Artifact> {
    let nvvm = libraries.nvvm()?;
    let libdevice = task
        .libdevice
        .then(|| libraries.libdevice.path())
        .transpose()?;
    let compile = |arch: Arch, extra_module: Option<String>, extra_options: &[&str]| {
        let mut program = Program::new(&nvvm)?;
        for module in &task.modules {
            program.add_module(&*module.bytes, &module.name)?;
        }
        extra_module
            .iter()
            .try_for_each(|module| program.add_module(module, "kept kernels"))?;
        libdevice
            .iter()
            .try_for_each(|path| program.add_libdevice(path))?;
        let arch = format!("-arch={}", arch.to_virtual());
        program.compile(&[&[&*arch], extra_options, &as_strs(&task.options)].concat())
    };
    assemble(&task.target, libraries, |arch, kind| {
        let compiled =
            compile(arch, None, &[]).map_err(|error| explain(error, &nvvm, &task.modules))?;
        let (mut image, log) = (terminated(compiled.ptx()?), compiled.log()?);
        if kind == Emit::LtoIr {
            let kernels = Symbols::of(&image).unwrap_or_default().kernels;
            let keeper = (!kernels.is_empty())
                .then(|| keeping(&kernels, &nvvm))
                .transpose()?;
            image = compile(arch, keeper, &["-gen-lto"])?.result()?;
        }
        if kind != Emit::Cubin {
            return Ok(Piece {
                image,
                log,
                symbols: Vec::new(),
            });
        }
        let inputs = [Blob {
            name: task.modules[0].name.clone(),
            bytes: image.into(),
        }];
        let linked = Linking {
            inputs: &inputs,
            lto: false,
            options: &[],
            tuning: task.tuning,
        }
        .run(libraries, arch, kind)?;
        Ok(Piece {
            log: log + &linked.log,
            ..linked
        })
    })
}

/// A module that lists `kernels` in `@llvm.used`. Link-time optimisation drops any that is not.
fn keeping(kernels: &BTreeSet<String>, nvvm: &Nvvm) -> Result<String> {
    let version = nvvm.ir_version()?.ir;
    let declarations: String = kernels
        .iter()
        .map(|name| format!("declare void @\"{name}\"()\n"))
        .collect();
    let pointers: Vec<_> = kernels
        .iter()
        .map(|name| format!("i8* bitcast (void ()* @\"{name}\" to i8*)"))
        .collect();
    Ok(format!(
        "target datalayout = \"{DATA_LAYOUT}\"\ntarget triple = \"nvptx64-nvidia-cuda\"\n{declarations}\
         @llvm.used = appending global [{} x i8*] [{}], section \"llvm.metadata\"\n\
         !nvvmir.version = !{{!0}}\n!0 = !{{i32 {}, i32 {}}}\n",
        pointers.len(),
        pointers.join(", "),
        version.major,
        version.minor,
    ))
}

/// libNVVM's own words for the wrong version name neither the module nor both versions.
fn explain(error: rtc::Error, nvvm: &Nvvm, modules: &[Blob]) -> Error {
    let mismatch = error.code() == Some(nvvmResult::NVVM_ERROR_IR_VERSION_MISMATCH.0 as i32);
    let Some(read) = nvvm
        .ir_version()
        .ok()
        .filter(|_| mismatch)
        .map(|version| version.ir)
    else {
        return error.into();
    };
    let other = modules.iter().find_map(|module| {
        Some((
            module,
            declared_version(&module.bytes).filter(|&version| version != read)?,
        ))
    });
    let found = other.map_or(
        "a module does not declare that version in `!nvvmir.version`".to_owned(),
        |(module, version)| format!("{} is NVVM IR {version}", module.name),
    );
    let message = format!(
        "this toolkit reads NVVM IR {read}, but {found}. IR 1 needs CUDA 11, and IR 2 needs CUDA 12 or later."
    );
    Error {
        log: error.log().to_owned(),
        ..Error::new(ErrorKind::Input, message)
    }
}
