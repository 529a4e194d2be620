//! Making a target one arch at a time, and packing the pieces.

use rtc::nvfatbin::Fatbin;

use crate::formats::symbols::Symbols;
use crate::job::{Artifact, Libraries, Target};
use crate::toolkit::archs;
use crate::{Arch, Emit, Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub(super) struct Piece {
    /// PTX ends in a NUL.
    pub(super) image: Vec<u8>,
    pub(super) log: String,
    pub(super) symbols: Vec<(String, String)>,
}

pub(super) fn terminated(ptx: String) -> Vec<u8> {
    (ptx + "\0").into_bytes()
}

/// Calls `make` for each arch, with the kind of image that is wanted for it.
pub(super) fn assemble(
    target: &Target,
    libraries: &Libraries,
    mut make: impl FnMut(Arch, Emit) -> Result<Piece>,
) -> Result<Artifact> {
    let mut target = archs::settle(target, libraries)?;
    let mut fatbin = match target.emit {
        Emit::Fatbin => Some(Fatbin::new(&libraries.nvfatbin()?, &[])?),
        _ => None,
    };
    let (mut whole, mut kernels) = (Piece::default(), Vec::new());
    for (index, &arch) in target.archs.iter().enumerate() {
        let kind = target.piece(arch);
        let piece = make(arch, kind)?;
        let symbols = Symbols::of(&piece.image).unwrap_or_default();
        // With a virtual arch nothing else would notice, until the driver refused to load it.
        if kind == Emit::Ptx && !target.relocatable && !symbols.undefined.is_empty() {
            let line = |name| format!("error   : Unresolved extern function '{name}'\n");
            let log = piece.log + &symbols.undefined.iter().map(line).collect::<String>();
            return Err(Error {
                log,
                ..Error::new(ErrorKind::Compile, "the PTX has unresolved symbols")
            });
        }
        if index > 0 && piece.symbols != whole.symbols {
            return Err(Error::input(
                "the instantiated symbols differ from arch to arch. Compile each arch by itself.",
            ));
        }
        if let Some(fatbin) = &mut fatbin {
            let (bare, name) = (arch.bare(), arch.to_string());
            match kind {
                Emit::Ptx => fatbin.add_ptx(
                    &piece.image,
                    &bare,
                    &name,
                    if target.relocatable { "-c" } else { "" },
                ),
                Emit::LtoIr => fatbin.add_lto_ir(&piece.image, &bare, &name, ""),
                _ => fatbin.add_cubin(&piece.image, &bare, &name),
            }?;
        }
        kernels.extend(symbols.kernels);
        whole = Piece {
            log: whole.log + &piece.log,
            ..piece
        };
    }
    kernels.sort();
    kernels.dedup();
    if target.emit == Emit::Ptx {
        target
            .archs
            .iter_mut()
            .for_each(|arch| *arch = arch.to_virtual());
    }
    let image = fatbin.map_or(Ok(whole.image), Fatbin::finish)?;
    Ok(Artifact {
        emit: target.emit,
        archs: target.archs,
        image: image.into(),
        log: whole.log,
        symbols: whole.symbols,
        kernels,
    })
}
