//! Which archs a request is for, and what kind of image it gives.

use rtc::link::Driver;

use super::Resolver;
use crate::job::Target;
use crate::request::Codegen;
use crate::{Arch, Emit, Error, ErrorKind, Result};

impl Resolver {
    pub(super) fn target(&self, codegen: &Codegen) -> Result<Target> {
        let is_native = |text: &String| text.trim().eq_ignore_ascii_case("native");
        let one_arch_only = codegen.emit.is_some_and(|emit| emit != Emit::Fatbin);
        let mut archs = Vec::new();
        for text in codegen.archs.iter().filter(|text| !is_native(text)) {
            archs.push(text.parse::<Arch>()?);
        }
        let only_native = archs.is_empty();
        if only_native || codegen.archs.iter().any(is_native) {
            archs.extend(
                self.gpus()?
                    .iter()
                    .take(if one_arch_only { 1 } else { usize::MAX }),
            );
        }
        archs.sort();
        archs.dedup();

        let emit = codegen.emit.unwrap_or(match archs[..] {
            [_] if codegen.lto => Emit::LtoIr,
            [arch] if arch.is_virtual => Emit::Ptx,
            [_] => Emit::Cubin,
            _ => Emit::Fatbin,
        });
        let conflict = match emit {
            Emit::OpenClBinary => Some("only OpenCL C gives an OpenCL binary".to_owned()),
            Emit::Fatbin => None,
            _ if archs.len() > 1 => Some(format!(
                "several archs give a fatbin, not {emit}. Name one arch, or emit a fatbin."
            )),
            Emit::Cubin if archs[0].is_virtual => Some(format!(
                "a cubin needs a real arch: use sm_{} rather than {}",
                archs[0].bare(),
                archs[0]
            )),
            Emit::LtoIr => None,
            _ if codegen.lto => Some(format!(
                "with LTO the output is LTO-IR, not {emit}. Link it to get that."
            )),
            _ => None,
        };
        if let Some(conflict) = conflict {
            return Err(Error::input(conflict));
        }
        let lto = codegen.lto || emit == Emit::LtoIr;
        let may_fall_back = only_native && codegen.emit != Some(Emit::Cubin);
        Ok(Target {
            archs,
            emit,
            may_fall_back,
            lto,
            relocatable: codegen.relocatable || lto,
        })
    }

    /// The arch of each GPU; never empty.
    fn gpus(&self) -> Result<&[Arch]> {
        if let Some(gpus) = self.gpus.get() {
            return Ok(gpus);
        }
        let ask = || {
            let driver = Driver::new()?;
            let arch = |ordinal| {
                let capability = driver.device(ordinal)?.compute_capability()?;
                Ok(Arch::real(capability.major * 10 + capability.minor))
            };
            let archs = (0..driver.device_count()?)
                .map(arch)
                .collect::<rtc::Result<Vec<_>>>()?;
            if archs.is_empty() {
                Err(rtc::Error::NoDevice)
            } else {
                Ok(archs)
            }
        };
        let gpus = ask().map_err(|cause| {
            let message = format!(
                "there is no GPU to take the arch from. Name one: `.arch(\"sm_80\")` on the request, \
                 or `--arch sm_80`.\nCause: {cause}"
            );
            Error::new(ErrorKind::Arch, message)
        })?;
        Ok(self.gpus.get_or_init(|| gpus))
    }
}
