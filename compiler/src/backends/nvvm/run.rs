//! Calling libNVVM, and then a linker if a cubin is wanted.

use std::collections::BTreeSet;
use std::path::Path;

use rtc::nvvm::{Compiled, Nvvm, Program};
use rtc_image::Symbols;
use rtc_image::ir::{self, DATA_LAYOUT};

use super::{NvvmTask, mismatch};
use crate::backends::Input;
use crate::backends::link::Linking;
use crate::backends::options::{as_strs, for_assembler, for_libnvvm};
use crate::backends::pieces::{Piece, assemble, with_nul};
use crate::model::artifact::Artifact;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Emit, Result};

struct Compilation<'a> {
    task: &'a NvvmTask,
    libraries: &'a Libraries,
    nvvm: Nvvm,
    libdevice: Option<&'a Path>,
}

pub(in crate::backends) fn run(task: &NvvmTask, libraries: &Libraries) -> Result<Artifact> {
    let mut compilation = Compilation {
        task,
        libraries,
        nvvm: libraries.nvvm()?,
        libdevice: None,
    };
    if task.libdevice {
        compilation.libdevice = Some(libraries.libdevice.path()?);
    }
    assemble(&task.target, libraries, |arch, kind| {
        compilation.piece(arch, kind)
    })
}

impl Compilation<'_> {
    fn piece(&self, arch: Arch, kind: Emit) -> Result<Piece> {
        let compiled = self
            .program()
            .and_then(|program| self.compile(program, arch, &[]));
        let compiled = compiled.map_err(|error| mismatch::explain(error, self.task, &self.nvvm))?;
        let ptx = with_nul(compiled.ptx()?);
        let mut log = compiled.log()?;
        let image = match kind {
            Emit::LtoIr => self.lto_ir(arch, &ptx)?,
            Emit::Cubin => {
                let linked = self.cubin(arch, ptx)?;
                log += &linked.log;
                linked.image
            }
            _ => ptx,
        };
        Ok(Piece {
            image,
            log,
            ..Piece::default()
        })
    }

    fn program(&self) -> rtc::Result<Program> {
        let mut program = Program::new(&self.nvvm)?;
        let versions = self.nvvm.ir_version()?;
        for module in &self.task.modules {
            match module.text() {
                Some(text) => {
                    let text = ir::completed(text, versions.ir, versions.debug);
                    program.add_module(text, &module.name)?;
                }
                None => program.add_module(&*module.bytes, &module.name)?,
            }
        }
        Ok(program)
    }

    fn compile(&self, mut program: Program, arch: Arch, extra: &[&str]) -> rtc::Result<Compiled> {
        if let Some(path) = self.libdevice {
            program.add_libdevice(path)?;
        }
        let arch = format!("-arch={}", arch.to_virtual());
        let mut options = vec![arch.as_str()];
        options.extend(extra);
        let mut own = self.task.arithmetic.for_libnvvm();
        own.extend(for_libnvvm(
            &self.task.options,
            self.task.tuning.max_registers,
        ));
        options.extend(as_strs(&own));
        program.compile(&options)
    }

    fn lto_ir(&self, arch: Arch, ptx: &[u8]) -> Result<Vec<u8>> {
        let mut program = self.program()?;
        let kernels = Symbols::of(ptx).unwrap_or_default().kernels;
        if !kernels.is_empty() {
            program.add_module(self.module_that_keeps(&kernels)?, "kept kernels")?;
        }
        let ir = self.compile(program, arch, &["-gen-lto"])?.result()?;
        Ok(self.task.arithmetic.recorded_in(ir))
    }

    fn cubin(&self, arch: Arch, ptx: Vec<u8>) -> Result<Piece> {
        let input = Input {
            name: self.task.modules[0].name.clone(),
            bytes: ptx.into(),
        };
        let mut options = Vec::new();
        for word in for_assembler(&self.task.options, None) {
            options.push(format!("-Xptxas={word}"));
        }
        let linking = Linking {
            inputs: &[input],
            has_device_runtime: false,
            // This makes no difference to a link of one piece of PTX.
            sees_printed_errors: false,
            lto: None,
            options: &options,
            tuning: self.task.tuning,
            is_relocatable: false,
        };
        linking.run(self.libraries, arch, Emit::Cubin)
    }

    /// A module that lists `kernels` in `@llvm.used`. Link-time optimisation drops any that is not.
    fn module_that_keeps(&self, kernels: &BTreeSet<String>) -> Result<String> {
        let version = self.nvvm.ir_version()?.ir;
        let mut declarations = String::new();
        let mut pointers = Vec::new();
        for name in kernels {
            declarations += &format!("declare void @\"{name}\"()\n");
            pointers.push(format!("i8* bitcast (void ()* @\"{name}\" to i8*)"));
        }
        Ok(format!(
            "target datalayout = \"{DATA_LAYOUT}\"\n\
             target triple = \"nvptx64-nvidia-cuda\"\n\
             {declarations}\
             @llvm.used = appending global [{} x i8*] [{}], section \"llvm.metadata\"\n\
             !nvvmir.version = !{{!0}}\n\
             !0 = !{{i32 {}, i32 {}}}\n",
            pointers.len(),
            pointers.join(", "),
            version.major,
            version.minor,
        ))
    }
}
