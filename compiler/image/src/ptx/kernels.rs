//! The kernels of PTX: their parameters and their launch bounds.

use super::tokens::{Tokens, is_name, misplaced};
use super::types::{is_opaque, size_of_type};
use super::{Kind, Parser};
use crate::budget::Budget;
use crate::error::Refusal;
use crate::kernel::threads_in;
use crate::{Kernel, KernelParameter};

/// A cubin numbers a kernel's parameters in 16 bits.
const MOST_PARAMETERS: usize = 1 << 16;

/// Every arch starts the parameters at a multiple of this. ptxas aligns a parameter's address and not its
/// offset, so a larger alignment gives other offsets on other archs.
const PORTABLE_ALIGNMENT: usize = 16;

/// A texture, a sampler or a surface takes no room, but ptxas still aligns it.
const OPAQUE_ALIGNMENT: usize = 4;

/// The room that a parameter takes.
pub(super) struct Shape {
    pub(super) size: usize,
    alignment: usize,
}

pub(crate) fn kernels(text: &[u8], budget: &mut Budget) -> Result<Vec<Kernel>, Refusal> {
    let mut parser = Parser::new(text);
    let arch = parser.read_header()?;
    let mut kernels = Vec::new();
    while let Some(declaration) = parser.next()? {
        if declaration.kind != Kind::Kernel || !declaration.has_block {
            continue;
        }
        let mut kernel = budget.new_kernel(declaration.name, arch)?;
        read_signature(declaration.after_name, &mut kernel)
            .map_err(|refusal| refusal.within_kernel(declaration.name))?;
        budget.count_parameters(&kernel)?;
        kernels.push(kernel);
    }
    kernels.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Ok(kernels)
}

/// Reads what stands between a kernel's name and its body.
fn read_signature(mut tokens: Tokens<'_>, kernel: &mut Kernel) -> Result<(), Refusal> {
    if tokens.accept("(")? && !tokens.accept(")")? {
        kernel.parameters = read_parameters(&mut tokens)?;
    }
    loop {
        match tokens.require()? {
            ".maxntid" => {
                kernel.max_threads_per_block = Some(threads_in(read_extents(&mut tokens)?));
            }
            ".reqntid" => kernel.required_block_size = Some(read_extents(&mut tokens)?),
            ".minnctapersm" => kernel.min_blocks_per_sm = Some(tokens.number()?),
            ".reqnctapercluster" => kernel.required_cluster_size = Some(read_extents(&mut tokens)?),
            ".maxclusterrank" => kernel.max_blocks_per_cluster = Some(tokens.number()?),
            "{" => return Ok(()),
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
    while parameters.len() < MOST_PARAMETERS {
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
    Err(Refusal::damaged(
        "there are more parameters than any GPU takes",
    ))
}

/// Reads a parameter such as `.param .align 8 .b8 name[24]` or `.param .u64 .ptr .align 1 name`.
pub(super) fn read_shape(tokens: &mut Tokens<'_>) -> Result<Shape, Refusal> {
    let mut alignment = 1;
    let mut size = loop {
        match tokens.require()? {
            ".param" => {}
            ".align" => alignment = tokens.number::<usize>()?.max(alignment),
            name if is_opaque(name) => {
                alignment = alignment.max(OPAQUE_ALIGNMENT);
                break 0;
            }
            name => break size_of_type(name)?,
        }
    };
    alignment = alignment.max(size);
    // What follows the type describes the memory that the parameter points to, even without `.ptr`.
    loop {
        match tokens.require()? {
            ".align" => {
                tokens.number::<usize>()?;
            }
            token if is_name(token) => break,
            token if token.starts_with('.') => {}
            token => return Err(misplaced(token, "a parameter's name")),
        }
    }
    while tokens.accept("[")? {
        size = size.checked_mul(tokens.number()?).ok_or_else(too_large)?;
        tokens.expect("]")?;
    }
    Ok(Shape { size, alignment })
}

fn too_large() -> Refusal {
    Refusal::damaged("the parameters are larger than memory")
}
