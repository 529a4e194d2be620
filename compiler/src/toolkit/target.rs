//! Which archs a request is for, and what kind of image it gives.

use super::Machine;
use crate::model::request::Codegen;
use crate::model::target::Target;
use crate::{Arch, Emit, Error, Result};

impl Codegen {
    /// Whether it names no arch, or `native` among others.
    pub(super) fn is_for_this_machine(&self) -> bool {
        self.archs.is_empty() || self.archs.iter().any(|text| is_native(text))
    }
}

impl Machine {
    pub(crate) fn target(&self, codegen: &Codegen) -> Result<Target> {
        let mut archs = Vec::new();
        for text in &codegen.archs {
            if !is_native(text) {
                archs.push(text.parse::<Arch>()?);
            }
        }
        let is_only_native = archs.is_empty();
        if codegen.is_for_this_machine() {
            let gpus = &self.gpus()?.archs;
            match codegen.emit {
                None | Some(Emit::Fatbin) => archs.extend(gpus),
                Some(_) => archs.push(gpus[0]),
            }
        }
        archs.sort();
        archs.dedup();

        let emit = codegen.emit.unwrap_or(match archs[..] {
            [_] if codegen.lto => Emit::LtoIr,
            [arch] if arch.is_virtual => Emit::Ptx,
            [_] => Emit::Cubin,
            _ => Emit::Fatbin,
        });
        check_emit(emit, &archs, codegen)?;
        let lto = codegen.lto || emit == Emit::LtoIr;
        Ok(Target {
            archs,
            emit,
            may_fall_back: is_only_native && codegen.emit != Some(Emit::Cubin),
            lto,
            relocatable: codegen.relocatable || lto,
        })
    }
}

fn is_native(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("native")
}

fn check_emit(emit: Emit, archs: &[Arch], codegen: &Codegen) -> Result<()> {
    let conflict = match emit {
        Emit::OpenClBinary => "only OpenCL C gives an OpenCL binary".to_owned(),
        Emit::Fatbin => return Ok(()),
        _ if archs.len() > 1 => {
            format!("several archs give a fatbin, not {emit}. Name one arch, or emit a fatbin.")
        }
        Emit::Cubin if archs[0].is_virtual => format!(
            "a cubin needs a real arch: use sm_{} rather than {}",
            archs[0].bare(),
            archs[0]
        ),
        Emit::LtoIr => return Ok(()),
        _ if codegen.lto => {
            format!("with LTO the output is LTO-IR, not {emit}. Link it to get that.")
        }
        _ => return Ok(()),
    };
    Err(Error::input(conflict))
}
