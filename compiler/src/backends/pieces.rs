//! The image for one arch, which is all that a job makes. [`fatbin`](super::fatbin) packs several.

use std::collections::BTreeSet;

use rtc_image::Symbols;
use serde::{Deserialize, Serialize};

use crate::model::artifact::{Artifact, Instantiation};
use crate::model::finding::Finding;
use crate::model::target::Target;
use crate::toolkit::archs::supported_target;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Emit, Error, ErrorKind, Result};

/// The image for one arch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Piece {
    /// PTX ends in a NUL.
    pub(super) image: Vec<u8>,
    /// What a cubin was made from, if the request keeps that.
    pub(super) ptx: Option<String>,
    pub(super) log: String,
    pub(super) symbols: Vec<Instantiation>,
    pub(super) kernels_affect_one_another: bool,
}

pub(super) fn with_nul(ptx: String) -> Vec<u8> {
    (ptx + "\0").into_bytes()
}

/// Calls `make` with the target's one arch, and the kind of image that is wanted for it.
pub(super) fn assemble(
    target: &Target,
    libraries: &Libraries,
    make: impl FnOnce(Arch, Emit) -> Result<Piece>,
) -> Result<Artifact> {
    let target = supported_target(target, libraries)?;
    let [mut arch] = target.archs[..] else {
        unreachable!("a job for a fatbin is divided by its archs");
    };
    let piece = make(arch, target.emit)?;
    let symbols = Symbols::of(&piece.image).unwrap_or_default();
    if target.emit == Emit::Ptx {
        // With a virtual arch nothing else would notice, until the driver refused to load it.
        if !target.relocatable && !symbols.undefined.is_empty() {
            return Err(unresolved(symbols.undefined).with_log(piece.log));
        }
        arch = arch.to_virtual();
    }
    Ok(Artifact {
        emit: target.emit,
        archs: vec![arch],
        image: piece.image.into(),
        ptx: piece.ptx,
        log: piece.log,
        symbols: piece.symbols,
        kernels: symbols.kernels.into_iter().collect(),
        kernels_affect_one_another: piece.kernels_affect_one_another,
        mode: None,
        signatures: None,
    })
}

pub(super) fn unresolved(symbols: BTreeSet<String>) -> Error {
    let findings = symbols
        .into_iter()
        .map(|symbol| Finding::UnresolvedSymbol { symbol });
    Error::new(ErrorKind::Compile, "the PTX has unresolved symbols")
        .with_findings(findings.collect())
}
