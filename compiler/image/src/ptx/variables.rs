//! The variables of PTX.

use super::tokens::{Tokens, is_name};
use super::types::{is_opaque, size_of_type};
use super::{Kind, Linkage, Parser};
use crate::budget::Budget;
use crate::error::Refusal;
use crate::variable::is_generated;
use crate::{Variable, VariableMemory};

/// What the variables of one statement have in common.
#[derive(Clone, Copy)]
pub(super) struct Element {
    memory: VariableMemory,
    pub(super) bytes: u64,
}

pub(crate) fn variables(text: &[u8], budget: &mut Budget) -> Result<Vec<Variable>, Refusal> {
    let mut parser = Parser::new(text);
    let arch = parser.read_header()?;
    let mut variables = Vec::new();
    let mut element = None;
    while let Some(mut declaration) = parser.next()? {
        if declaration.kind != Kind::Variable || declaration.linkage == Linkage::Extern {
            continue;
        }
        let symbol = declaration.name;
        if let Some(specifiers) = declaration.specifiers {
            element = read_element(specifiers)?;
        }
        let Some(Element { memory, bytes }) = element else {
            continue;
        };
        // `name<8>` only reserves eight names, and ptxas makes a variable for each one that is used.
        if is_generated(symbol) || declaration.after_name.accept("<")? {
            continue;
        }
        variables.push(Variable {
            name: budget.admit(symbol)?,
            symbol: symbol.to_owned(),
            arch,
            memory,
            bytes: read_size(declaration.after_name, bytes)?,
        });
    }
    variables.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Ok(variables)
}

/// Reads `.global .attribute(.managed) .align 8 .v2 .u32`. It gives `None` for a texture and its like.
pub(super) fn read_element(mut tokens: Tokens<'_>) -> Result<Option<Element>, Refusal> {
    let mut memory = VariableMemory::Global;
    let mut lanes = 1;
    let mut previous = "";
    loop {
        let token = tokens.require()?;
        match token {
            ".const" => memory = VariableMemory::Constant,
            ".managed" => memory = VariableMemory::Managed,
            ".v2" => lanes = 2,
            ".v4" => lanes = 4,
            ".v8" => lanes = 8,
            _ if is_opaque(token) => return Ok(None),
            // The type comes last.
            _ if is_name(token) => {
                let bytes = lanes * size_of_type(previous)? as u64;
                return Ok(Some(Element { memory, bytes }));
            }
            _ => {}
        }
        previous = token;
    }
}

/// Reads the dimensions after a variable's name. An empty one has the length of the list of values.
pub(super) fn read_size(mut tokens: Tokens<'_>, element_bytes: u64) -> Result<u64, Refusal> {
    let too_large = || Refusal::damaged("a variable is larger than memory");
    let mut bytes = element_bytes;
    let mut has_empty_dimension = false;
    while tokens.accept("[")? {
        if tokens.accept("]")? {
            has_empty_dimension = true;
        } else {
            bytes = bytes.checked_mul(tokens.number()?).ok_or_else(too_large)?;
            tokens.expect("]")?;
        }
    }
    if !has_empty_dimension {
        return Ok(bytes);
    }
    tokens.expect("=")?;
    tokens.expect("{")?;
    let mut length = 1;
    let mut depth = 1_usize;
    while depth > 0 {
        match tokens.require()? {
            "{" => depth += 1,
            "}" => depth -= 1,
            "," if depth == 1 => length += 1,
            _ => {}
        }
    }
    bytes.checked_mul(length).ok_or_else(too_large)
}
