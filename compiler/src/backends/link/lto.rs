//! Which of a link's inputs are LTO-IR, and with what arithmetic.

use super::newest_arch;
use crate::backends::Input;
use crate::backends::arithmetic::Arithmetic;
use crate::backends::options::{Library, Options};
use crate::model::target::Target;
use crate::request::{Codegen, LinkInput};
use crate::{Arch, Emit, Error, Link, Request, Result, limits};

/// The arithmetic for LTO, or `None` if none of the `images` goes through it. They are those of the link's inputs.
pub(super) fn arithmetic(
    link: &Link,
    images: &[Input],
    codegen: &Codegen,
    target: &Target,
    own: Arithmetic,
) -> Result<Option<Arithmetic>> {
    let mut is_wanted = codegen.lto || target.has_piece(Emit::Ptx);
    let mut has_ir = false;
    let mut stated = Vec::new();
    for (input, image) in link.inputs.iter().zip(images) {
        let contents = image.contents(newest_arch(target));
        if contents.lto_options.is_empty() && contents.has_code && target.has_piece(Emit::Ptx) {
            return Err(Error::input(format!(
                "a link makes PTX only from LTO-IR, which {} is not. Compile it with `lto` (`--lto`), or name \
                 only real archs, such as sm_90.",
                image.name
            )));
        }
        is_wanted |= contents.needs_lto;
        for options in &contents.lto_options {
            has_ir = true;
            let arithmetic = match input {
                LinkInput::Request(source) => arithmetic_of(source)?,
                _ => Arithmetic::of_image(options)?,
            };
            // A library with the default arithmetic, such as the device runtime, is meant for any link.
            if !(contents.is_opaque && arithmetic.is_default()) {
                stated.push((image.name.clone(), arithmetic));
            }
        }
    }
    if is_wanted && has_ir {
        return own.agreed_with(&stated).map(Some);
    }
    Ok(None)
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
    Ok(rtc_image::LinkInput::read(&image, arch.to_image()).needs_lto)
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
