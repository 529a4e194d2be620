//! Making a target one arch at a time, and packing the pieces.

use std::collections::{BTreeSet, HashMap};

use rtc::nvfatbin::Fatbin;
use rtc_image::{Symbols, lto_ir};

use super::options::as_strs;
use crate::model::artifact::{Artifact, Instantiation};
use crate::model::finding::Finding;
use crate::model::target::Target;
use crate::toolkit::archs::supported_target;
use crate::toolkit::libraries::Libraries;
use crate::{Arch, Emit, Error, ErrorKind, Result};

/// The image for one arch.
#[derive(Debug, Default)]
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

/// Calls `make` for each arch, with the kind of image that is wanted for it. A fatbin keeps the
/// `assembler_options` with its PTX, for whoever assembles that.
pub(super) fn assemble(
    target: &Target,
    assembler_options: &[String],
    libraries: &Libraries,
    mut make: impl FnMut(Arch, Emit) -> Result<Piece>,
) -> Result<Artifact> {
    let mut target = supported_target(target, libraries)?;
    let mut fatbin = match target.emit {
        Emit::Fatbin => Some(start_fatbin(&target, libraries)?),
        _ => None,
    };
    let mut whole = Piece::default();
    let mut kernels = BTreeSet::new();
    let mut symbol_by_expression = HashMap::new();
    for &arch in &target.archs {
        let kind = target.piece_for(arch);
        let piece = make(arch, kind)?;
        let symbols = Symbols::of(&piece.image).unwrap_or_default();
        // With a virtual arch nothing else would notice, until the driver refused to load it.
        if kind == Emit::Ptx && !target.relocatable && !symbols.undefined.is_empty() {
            return Err(unresolved(symbols.undefined).with_log(piece.log));
        }
        // A launch may be for some archs only, so each arch can add expressions.
        for each in piece.symbols {
            match symbol_by_expression.insert(each.expression.clone(), each.symbol.clone()) {
                None => whole.symbols.push(each),
                Some(earlier) if earlier == each.symbol => {}
                Some(_) => {
                    return Err(Error::input(
                        "the instantiated symbols differ from arch to arch. Compile each arch by itself.",
                    ));
                }
            }
        }
        if let Some(fatbin) = &mut fatbin {
            add_to_fatbin(fatbin, &piece.image, arch, &target, assembler_options)?;
        }
        kernels.extend(symbols.kernels);
        whole.image = piece.image;
        whole.ptx = piece.ptx.or(whole.ptx);
        whole.kernels_affect_one_another |= piece.kernels_affect_one_another;
        whole.log += &piece.log;
    }
    if let Some(fatbin) = fatbin {
        whole.image = fatbin.finish()?;
    }
    if target.emit == Emit::Ptx {
        for arch in &mut target.archs {
            *arch = arch.to_virtual();
        }
    }
    Ok(Artifact {
        emit: target.emit,
        archs: target.archs,
        image: whole.image.into(),
        ptx: whole.ptx,
        log: whole.log,
        symbols: whole.symbols,
        kernels: kernels.into_iter().collect(),
        kernels_affect_one_another: whole.kernels_affect_one_another,
        mode: None,
    })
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

fn add_to_fatbin(
    fatbin: &mut Fatbin,
    image: &[u8],
    arch: Arch,
    target: &Target,
    assembler_options: &[String],
) -> rtc::Result<()> {
    let number = arch.bare();
    let name = arch.to_string();
    match target.piece_for(arch) {
        Emit::Ptx => {
            let mut options = assembler_options.to_vec();
            if target.relocatable {
                options.push("-c".to_owned());
            }
            fatbin.add_ptx(image, &number, &name, &options.join(" "))
        }
        Emit::LtoIr => fatbin.add_lto_ir(image, &number, &name, lto_ir::options(image)),
        _ => fatbin.add_cubin(image, &number, &name),
    }
}

pub(super) fn unresolved(symbols: BTreeSet<String>) -> Error {
    let findings = symbols
        .into_iter()
        .map(|symbol| Finding::UnresolvedSymbol { symbol });
    Error::new(ErrorKind::Compile, "the PTX has unresolved symbols")
        .with_findings(findings.collect())
}
