//! Which of a link's inputs are LTO-IR, and with what arithmetic.

use rtc::InputKind;
use rtc_image::{FatbinForLink, lto_ir};

use crate::backends::arithmetic::Arithmetic;
use crate::backends::options::{Library, Options};
use crate::request::LinkInput;
use crate::{Arch, Emit, Request, Result, limits};

/// What an input has for link-time optimisation.
#[derive(PartialEq)]
pub(super) enum Ir {
    None,
    /// A host object or a library, which only the linker can read.
    Unknown,
    /// A fatbin that has other code too. These are the options of its LTO-IR.
    Optional(String),
    /// It can be linked in no other way.
    Only(String),
}

impl Ir {
    pub(super) fn of(image: &[u8], arch: Arch) -> Self {
        match InputKind::detect(image) {
            Some(InputKind::LtoIr) => Self::Only(lto_ir::options(image).to_owned()),
            Some(InputKind::Object | InputKind::Library) => Self::Unknown,
            Some(InputKind::Fatbin) => {
                let fatbin = FatbinForLink::read(image, arch.to_image());
                match (fatbin.lto_options, fatbin.code) {
                    (Some(options), Some(_)) => Self::Optional(options),
                    (Some(options), None) => Self::Only(options),
                    (None, _) => Self::None,
                }
            }
            _ => Self::None,
        }
    }

    pub(super) fn options(&self) -> Option<&str> {
        match self {
            Self::Optional(options) | Self::Only(options) => Some(options),
            Self::None | Self::Unknown => None,
        }
    }
}

/// Whether `input` turns LTO on for a link for `arch`.
pub(super) fn is_needed_by(input: &LinkInput, arch: Arch) -> Result<bool> {
    let image = match input {
        LinkInput::Request(request) => {
            let (Some(codegen), options) = (request.codegen(), options_of(request)?) else {
                return Ok(false);
            };
            let codegen = options.codegen(codegen)?;
            return Ok(codegen.lto || codegen.emit == Some(Emit::LtoIr));
        }
        LinkInput::Output(_, output) => output.artifact.image.clone(),
        LinkInput::Image(source) => source.read(limits::LINK_INPUT_BYTES)?,
    };
    Ok(matches!(Ir::of(&image, arch), Ir::Only(_)))
}

/// What a link's source says itself about its arithmetic.
pub(super) fn arithmetic_of(source: &Request) -> Result<Arithmetic> {
    let tuning = source.codegen().map(|codegen| codegen.tuning);
    Arithmetic::of_options(&options_of(source)?.passed, tuning.unwrap_or_default())
}

fn options_of(source: &Request) -> Result<Options> {
    let raw = &source.common().options;
    match source {
        Request::Nvvm(_) => Options::read_for_ir(Library::Nvvm, raw),
        _ => Options::read(raw, &[]),
    }
}
