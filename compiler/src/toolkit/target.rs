//! Which archs a request is for, and what kind of image it gives.

use std::collections::BTreeSet;

use super::Machine;
use crate::model::arch_list::{self, ArchChoice};
use crate::model::target::{PortableTarget, Target};
use crate::request::Codegen;
use crate::{Arch, Emit, Error, Result};

impl Codegen {
    /// Whether it names no arch, or this machine's among others.
    pub(super) fn is_for_this_machine(&self) -> bool {
        self.arch_choices().is_ok_and(|choices| {
            choices.contains(&ArchChoice::Native) || choices.contains(&ArchChoice::NativeSpecific)
        })
    }

    /// Whether it asks for this machine's GPUs and nothing else.
    pub(crate) fn is_native(&self) -> bool {
        self.arch_choices()
            .is_ok_and(|choices| choices == [ArchChoice::Native])
    }

    /// Whether older PTX will do for a GPU that the toolkit does not know.
    pub(crate) fn may_fall_back(&self) -> bool {
        self.is_native() && self.emit != Some(Emit::Cubin)
    }

    fn arch_choices(&self) -> Result<Vec<ArchChoice>> {
        if self.archs.is_empty() {
            return Ok(vec![ArchChoice::Native]);
        }
        Ok(Vec::from_iter(arch_list::parse(&self.archs)?))
    }
}

impl Machine {
    pub(crate) fn target(&self, codegen: &Codegen) -> Result<Target> {
        let choices = codegen.arch_choices()?;
        let mut archs = Vec::new();
        for &choice in &choices {
            archs.extend(self.archs_of(choice, codegen.emit)?);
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
        let relocatable = codegen.relocatable || lto;
        let mut fatbin_options = Vec::new();
        if emit == Emit::Fatbin {
            fatbin_options = codegen.packing.options(relocatable);
        }
        Ok(Target {
            archs,
            emit,
            may_fall_back: codegen.may_fall_back(),
            lto,
            relocatable,
            fatbin_options,
        })
    }

    /// Like [`target`](Self::target), but it asks no toolkit.
    pub(crate) fn portable_target(&self, codegen: Option<&Codegen>) -> Result<PortableTarget> {
        // Only OpenCL has no codegen.
        let Some(codegen) = codegen else {
            return Ok(PortableTarget {
                archs: Vec::new(),
                emit: Emit::OpenClBinary,
            });
        };
        let mut named = BTreeSet::new();
        let mut words = Vec::new();
        for choice in codegen.arch_choices()? {
            match choice {
                ArchChoice::All => words.push("all".to_owned()),
                ArchChoice::AllMajor => words.push("all-major".to_owned()),
                _ => named.extend(self.archs_of(choice, codegen.emit)?),
            }
        }
        let emit = if words.is_empty() {
            self.target(codegen)?.emit
        } else {
            codegen.emit.unwrap_or(Emit::Fatbin)
        };
        let archs = named.iter().map(Arch::to_string).chain(words).collect();
        Ok(PortableTarget { archs, emit })
    }

    fn archs_of(&self, choice: ArchChoice, emit: Option<Emit>) -> Result<Vec<Arch>> {
        match choice {
            ArchChoice::One(arch) => Ok(vec![arch]),
            ArchChoice::Native => Ok(self.native_archs(emit)?.to_vec()),
            ArchChoice::NativeSpecific => {
                let archs = self.native_archs(emit)?;
                Ok(archs.iter().map(|arch| arch.to_specific()).collect())
            }
            ArchChoice::All => Ok(with_ptx_of_newest_major(&self.supported_numbers()?)),
            ArchChoice::AllMajor => {
                let mut numbers = self.supported_numbers()?;
                // nvcc also keeps the oldest, so that no GPU that the toolkit supports is left out.
                let oldest = numbers.iter().copied().min();
                numbers.retain(|&number| is_major(number) || Some(number) == oldest);
                Ok(with_ptx_of_newest_major(&numbers))
            }
        }
    }

    /// Only a fatbin can serve several kinds of GPU. Any other image is for the first one.
    fn native_archs(&self, emit: Option<Emit>) -> Result<&[Arch]> {
        let archs = &self.gpus()?.archs;
        match emit {
            None | Some(Emit::Fatbin) => Ok(archs),
            Some(_) => Ok(&archs[..1]),
        }
    }

    /// This opens NVRTC in the caller's process, because the archs are a part of the cache's key.
    fn supported_numbers(&self) -> Result<Vec<u32>> {
        Ok(self.setup()?.libraries.nvrtc()?.supported_archs()?)
    }
}

fn is_major(number: u32) -> bool {
    number.is_multiple_of(10)
}

fn with_ptx_of_newest_major(numbers: &[u32]) -> Vec<Arch> {
    let mut archs: Vec<_> = numbers.iter().copied().map(Arch::real).collect();
    let majors = numbers.iter().copied().filter(|&number| is_major(number));
    if let Some(newest) = majors.max() {
        archs.push(Arch::real(newest).to_virtual());
    }
    archs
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
