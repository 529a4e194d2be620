//! Fatbins. Each arch is a job of its own, and one more job packs their images.

use std::collections::{BTreeSet, HashMap};

use rtc::nvfatbin::Fatbin;
use rtc_image::lto_ir;
use serde::{Deserialize, Serialize};

use super::options::as_strs;
use crate::model::artifact::Artifact;
use crate::model::signature::Signatures;
use crate::model::target::Target;
use crate::toolkit::libraries::Libraries;
use crate::{Emit, Error, ErrorKind, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FatbinTask {
    pub(super) target: Target,
    /// They are kept with the PTX, for whoever assembles that.
    pub(super) assembler_options: Vec<String>,
    /// One for each of the target's archs.
    pub(super) pieces: Vec<Artifact>,
}

impl FatbinTask {
    pub(super) fn run(&self, libraries: &Libraries) -> Result<Artifact> {
        let mut fatbin = start_fatbin(&self.target, libraries)?;
        let mut whole = Artifact {
            emit: Emit::Fatbin,
            archs: Vec::new(),
            image: Default::default(),
            ptx: None,
            log: String::new(),
            symbols: Vec::new(),
            kernels: Vec::new(),
            kernels_affect_one_another: false,
            mode: None,
            signatures: None,
        };
        let mut kernels = BTreeSet::new();
        let mut symbol_by_expression = HashMap::new();
        for piece in &self.pieces {
            // Two GPUs that the toolkit does not know get the same PTX.
            if whole.archs.contains(&piece.archs[0]) {
                continue;
            }
            // A launch may be for some archs only, so each arch can add expressions.
            for each in &piece.symbols {
                match symbol_by_expression.insert(&each.expression, &each.symbol) {
                    None => whole.symbols.push(each.clone()),
                    Some(earlier) if *earlier == each.symbol => {}
                    Some(_) => {
                        return Err(Error::input(
                            "the instantiated symbols differ from arch to arch. Compile each arch by itself.",
                        ));
                    }
                }
            }
            self.add(piece, &mut fatbin)?;
            kernels.extend(piece.kernels.iter().cloned());
            whole.archs.push(piece.archs[0]);
            whole.ptx = piece.ptx.clone().or(whole.ptx);
            whole.log += &piece.log;
            whole.kernels_affect_one_another |= piece.kernels_affect_one_another;
            whole.mode = piece.mode;
        }
        whole.signatures = self.signatures()?.as_ref().map(Signatures::encode);
        whole.kernels = kernels.into_iter().collect();
        whole.image = fatbin.finish()?.into();
        Ok(whole)
    }

    fn signatures(&self) -> Result<Option<Signatures>> {
        let mut whole: Option<Signatures> = None;
        for piece in &self.pieces {
            if let Some(encoded) = &piece.signatures {
                whole
                    .get_or_insert_default()
                    .merge(Signatures::decode(encoded)?)?;
            }
        }
        Ok(whole)
    }

    fn add(&self, piece: &Artifact, fatbin: &mut Fatbin) -> rtc::Result<()> {
        let number = piece.archs[0].bare();
        let name = piece.archs[0].to_string();
        let image = &*piece.image;
        match piece.emit {
            Emit::Ptx => {
                let mut options = self.assembler_options.clone();
                if self.target.relocatable {
                    options.push("-c".to_owned());
                }
                fatbin.add_ptx(image, &number, &name, &options.join(" "))
            }
            Emit::LtoIr => fatbin.add_lto_ir(image, &number, &name, lto_ir::options(image)),
            _ => fatbin.add_cubin(image, &number, &name),
        }
    }
}

fn start_fatbin(target: &Target, libraries: &Libraries) -> Result<Fatbin> {
    let library = libraries.nvfatbin()?;
    let options = as_strs(&target.fatbin_options);
    Fatbin::new(&library, &options).map_err(|cause| {
        if options.is_empty() {
            return cause.into();
        }
        let message = format!(
            "this toolkit's nvFatbin cannot pack a fatbin with {}. --compress-mode needs CUDA 12.8, \
             and --concat a recent CUDA 13. Leave the flag out, or use a later toolkit.",
            options.join(" ")
        );
        Error::new(ErrorKind::Unavailable, message).with_source(cause)
    })
}
