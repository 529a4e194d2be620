//! Which archs a request is for, and what kind of image it gives.

use rtc::Version;
use rtc::link::Driver;

use super::Resolver;
use crate::job::Target;
use crate::model::request::Codegen;
use crate::{Arch, Emit, Error, ErrorKind, Result};

/// This machine's GPUs.
#[derive(Debug)]
pub(super) struct Gpus {
    /// The arch of each. It is never empty.
    archs: Vec<Arch>,
    /// The newest CUDA release that their driver supports.
    pub(super) driver: Version,
}

impl Gpus {
    fn ask_driver() -> rtc::Result<Self> {
        let driver = Driver::new()?;
        let mut archs = Vec::new();
        for ordinal in 0..driver.device_count()? {
            let capability = driver.device(ordinal)?.compute_capability()?;
            archs.push(Arch::real(capability.major * 10 + capability.minor));
        }
        if archs.is_empty() {
            return Err(rtc::Error::NoDevice);
        }
        Ok(Self {
            archs,
            driver: driver.version()?,
        })
    }
}

impl Codegen {
    /// Whether it names no arch, or `native` among others.
    pub(super) fn is_for_this_machine(&self) -> bool {
        self.archs.is_empty() || self.archs.iter().any(|text| is_native(text))
    }
}

fn is_native(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("native")
}

impl Resolver {
    pub(super) fn target(&self, codegen: &Codegen) -> Result<Target> {
        let one_arch_only = codegen.emit.is_some_and(|emit| emit != Emit::Fatbin);
        let mut archs = Vec::new();
        for text in codegen.archs.iter().filter(|text| !is_native(text)) {
            archs.push(text.parse::<Arch>()?);
        }
        let only_native = archs.is_empty();
        if codegen.is_for_this_machine() {
            archs.extend(self.gpus()?.archs.iter().take(if one_arch_only {
                1
            } else {
                usize::MAX
            }));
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

    pub(super) fn gpus(&self) -> Result<&Gpus> {
        if let Some(gpus) = self.gpus.get() {
            return Ok(gpus);
        }
        let gpus = Gpus::ask_driver().map_err(|cause| {
            let message = format!(
                "there is no GPU to take the arch from. Name one: `.arch(\"sm_80\")` on the request, \
                 or `--arch sm_80`.\nCause: {cause}"
            );
            Error::new(ErrorKind::Arch, message)
        })?;
        Ok(self.gpus.get_or_init(|| gpus))
    }
}
