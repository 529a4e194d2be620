//! The sizes that a declaration and its definition must agree on.

use std::fmt;

use super::kernels::size_of_type;
use super::tokens::Tokens;
use super::{Declaration, Kind};

/// The bytes that a symbol's values take. PTX does not tell an integer from a float of its size.
#[derive(Clone, Debug, PartialEq)]
pub enum Prototype {
    /// A function or a kernel.
    Function {
        /// It is 0 for `void`.
        result: usize,
        /// A parameter that is smaller than an `int` is passed as one.
        parameters: Vec<usize>,
    },
    /// A variable of this size.
    Variable(usize),
}

impl Prototype {
    /// `None` if a size is not stated, as that of `extern int table[]` is not.
    pub(crate) fn of(declaration: &Declaration<'_>) -> Option<Self> {
        let mut tokens = declaration.after_kind;
        if matches!(declaration.kind, Kind::Variable | Kind::Shared) {
            return read_size(&mut tokens).map(|(size, _)| Self::Variable(size));
        }
        let result = read_list(&mut tokens)?.iter().sum();
        let mut tokens = declaration.after_name;
        let parameters = read_list(&mut tokens)?;
        Some(Self::Function { result, parameters })
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function { result, parameters } => write!(
                f,
                "a function with parameters of {parameters:?} bytes and a result of {result}"
            ),
            Self::Variable(size) => write!(f, "a variable of {size} bytes"),
        }
    }
}

/// Reads the parameters in parentheses, if any follow.
fn read_list(tokens: &mut Tokens<'_>) -> Option<Vec<usize>> {
    let mut sizes = Vec::new();
    if !tokens.accept("(").ok()? || tokens.accept(")").ok()? {
        return Some(sizes);
    }
    loop {
        let (size, end) = read_size(tokens)?;
        sizes.push(size);
        if end != "," {
            return Some(sizes);
        }
    }
}

/// Reads one variable or parameter. Gives its size, and the mark that ends it.
fn read_size<'a>(tokens: &mut Tokens<'a>) -> Option<(usize, &'a str)> {
    let mut element = None;
    let mut count = 1_usize;
    loop {
        match tokens.require().ok()? {
            end @ ("," | ")" | ";" | "=") => return Some((count.checked_mul(element?)?, end)),
            "[" => count = count.checked_mul(tokens.number().ok()? as usize)?,
            "(" => {
                tokens.skip_to(&[")"]);
                tokens.require().ok()?;
            }
            ".v2" => count = 2,
            ".v4" => count = 4,
            token => element = size_of_type(token).ok().or(element),
        }
    }
}
