//! The kernels of PTX: their parameters and their launch bounds.
//!
//! Of the rest, only as much is read as it takes to find where each declaration ends.

mod tokens;

use encoding_rs::{Encoding, UTF_8};

use self::tokens::{Tokens, is_name, misplaced};
use crate::error::Refusal;
use crate::kernel::threads_in;
use crate::{Arch, Kernel, KernelParameter};

/// Every arch starts the parameters at a multiple of this. ptxas aligns a parameter's address and not its
/// offset, so a larger alignment gives other offsets on other archs.
const PORTABLE_ALIGNMENT: usize = 16;

const STATE_SPACES: [&str; 4] = [".const", ".global", ".local", ".shared"];

/// The room that a parameter takes.
struct Shape {
    size: usize,
    alignment: usize,
}

pub(crate) fn has_byte_order_mark(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some()
}

pub(crate) fn kernels(bytes: &[u8]) -> Result<Vec<Kernel>, Refusal> {
    // This follows a byte order mark, so it also reads the UTF-16 that PowerShell saves.
    let (text, _, _) = UTF_8.decode(bytes);
    let text = text.trim_end_matches('\0');
    if text.contains('\0') {
        return Err(Refusal::damaged("the text has a NUL before its end"));
    }
    let mut tokens = Tokens::new(text);
    tokens.expect(".version")?;
    tokens.require()?;
    tokens.expect(".target")?;
    let arch = read_target(&mut tokens)?;

    let mut kernels = Vec::new();
    while let Some(first) = tokens.next()? {
        // These three directives are the only ones here that end with no `;` or `}`.
        match first {
            ".address_size" | ".target" => skip_list(&mut tokens)?,
            ".file" => {
                tokens.number()?;
                skip_list(&mut tokens)?;
            }
            _ => kernels.extend(read_declaration(first, &mut tokens, arch)?),
        }
    }
    kernels.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Ok(kernels)
}

fn read_target(tokens: &mut Tokens<'_>) -> Result<Arch, Refusal> {
    let mut arch = None;
    loop {
        if let Some(named) = Arch::parse(tokens.require()?) {
            arch = Some(Arch {
                is_virtual: true,
                ..named
            });
        }
        if !tokens.accept(",")? {
            return arch.ok_or_else(|| Refusal::damaged("its `.target` names no arch"));
        }
    }
}

fn skip_list(tokens: &mut Tokens<'_>) -> Result<(), Refusal> {
    tokens.require()?;
    while tokens.accept(",")? {
        tokens.require()?;
    }
    Ok(())
}

/// Reads the declaration that starts with `first`, and gives the kernel that it defines, if any.
fn read_declaration<'a>(
    first: &'a str,
    tokens: &mut Tokens<'a>,
    arch: Arch,
) -> Result<Option<Kernel>, Refusal> {
    if !first.starts_with('.') && first != ";" {
        return Err(misplaced(first, "a directive"));
    }
    let mut token = first;
    loop {
        match token {
            ".entry" => return read_kernel(tokens, arch),
            ";" => return Ok(None),
            "{" => {
                skip_block(tokens)?;
                return Ok(None);
            }
            "}" => return Err(misplaced(token, "`;`")),
            // A function can have a `.pragma`, with its own `;`, before its body.
            ".pragma" if token != first => {
                skip_list(tokens)?;
                tokens.expect(";")?;
            }
            _ => {}
        }
        token = tokens.require()?;
    }
}

/// Moves past the `}` that matches a `{` which was just read.
fn skip_block(tokens: &mut Tokens<'_>) -> Result<(), Refusal> {
    let mut depth = 1_usize;
    while depth > 0 {
        match tokens.require()? {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

/// Reads what follows `.entry`. It gives `None` for a kernel that is declared with no body.
fn read_kernel(tokens: &mut Tokens<'_>, arch: Arch) -> Result<Option<Kernel>, Refusal> {
    let symbol = tokens.require()?;
    if !is_name(symbol) {
        return Err(misplaced(symbol, "a kernel's name"));
    }
    read_named_kernel(tokens, Kernel::new(symbol, arch))
        .map_err(|refusal| refusal.within(&format!("the kernel `{symbol}`")))
}

fn read_named_kernel(
    tokens: &mut Tokens<'_>,
    mut facts: Kernel,
) -> Result<Option<Kernel>, Refusal> {
    if tokens.accept("(")? && !tokens.accept(")")? {
        facts.parameters = read_parameters(tokens)?;
    }
    loop {
        match tokens.require()? {
            ".maxntid" => facts.max_threads_per_block = Some(threads_in(read_extents(tokens)?)),
            ".reqntid" => facts.required_block_size = Some(read_extents(tokens)?),
            ".minnctapersm" => facts.min_blocks_per_sm = Some(tokens.number()?),
            ".pragma" => {
                skip_list(tokens)?;
                tokens.expect(";")?;
            }
            ";" => return Ok(None),
            "{" => {
                skip_block(tokens)?;
                return Ok(Some(facts));
            }
            token @ ("}" | ".entry" | ".func") => return Err(misplaced(token, "the body")),
            _ => {}
        }
    }
}

/// Reads `x`, `x, y` or `x, y, z`.
fn read_extents(tokens: &mut Tokens<'_>) -> Result<[u32; 3], Refusal> {
    let mut extents = [1; 3];
    for extent in &mut extents {
        *extent = tokens.number()?;
        if !tokens.accept(",")? {
            break;
        }
    }
    Ok(extents)
}

/// Reads one or more parameters, and the `)` after them.
fn read_parameters(tokens: &mut Tokens<'_>) -> Result<Vec<KernelParameter>, Refusal> {
    let mut parameters = Vec::new();
    let mut end = 0_usize;
    let mut offsets_are_known = true;
    loop {
        let Shape { size, alignment } = read_shape(tokens)?;
        if alignment > PORTABLE_ALIGNMENT {
            offsets_are_known = false;
        }
        let start = end.checked_next_multiple_of(alignment);
        let next_end = start.and_then(|start| start.checked_add(size));
        end = next_end.ok_or_else(too_large)?;
        let offset = if offsets_are_known && size > 0 {
            start
        } else {
            None
        };
        parameters.push(KernelParameter { offset, size });
        if !tokens.accept(",")? {
            tokens.expect(")")?;
            return Ok(parameters);
        }
    }
}

/// Reads a parameter such as `.param .align 8 .b8 name[24]` or `.param .u64 .ptr .align 1 name`.
fn read_shape(tokens: &mut Tokens<'_>) -> Result<Shape, Refusal> {
    tokens.expect(".param")?;
    let mut element_size = None;
    let mut alignment = 1;
    let mut is_pointer = false;
    loop {
        match tokens.require()? {
            ".ptr" => is_pointer = true,
            // After `.ptr`, the alignment is that of the memory which the parameter points to.
            ".align" if is_pointer => {
                tokens.number()?;
            }
            ".align" => alignment = tokens.number()? as usize,
            token if STATE_SPACES.contains(&token) => {}
            token if is_name(token) => break,
            token => element_size = Some(size_of_type(token)?),
        }
    }
    let element_size = element_size.ok_or_else(|| Refusal::damaged("a parameter has no type"))?;
    let mut size = element_size;
    while tokens.accept("[")? {
        let count = tokens.number()? as usize;
        size = size.checked_mul(count).ok_or_else(too_large)?;
        tokens.expect("]")?;
    }
    Ok(Shape {
        size,
        alignment: alignment.max(element_size).max(1),
    })
}

fn size_of_type(name: &str) -> Result<usize, Refusal> {
    match name {
        ".texref" | ".samplerref" | ".surfref" => Ok(0),
        ".b8" | ".s8" | ".u8" => Ok(1),
        ".b16" | ".s16" | ".u16" | ".f16" => Ok(2),
        ".b32" | ".s32" | ".u32" | ".f32" | ".f16x2" => Ok(4),
        ".b64" | ".s64" | ".u64" | ".f64" => Ok(8),
        ".b128" => Ok(16),
        _ => Err(misplaced(name, "a parameter's type")),
    }
}

fn too_large() -> Refusal {
    Refusal::damaged("the parameters are larger than memory")
}
