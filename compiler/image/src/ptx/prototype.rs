//! The sizes that a declaration and its definition must agree on.

use std::fmt;

use super::kernels::read_shape;
use super::tokens::Tokens;
use super::variables::{read_element, read_size};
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
    Variable(u64),
}

impl Prototype {
    /// `None` if a size is not stated, as that of `extern int table[]` is not.
    pub(crate) fn of(declaration: &Declaration<'_>) -> Option<Self> {
        let mut tokens = declaration.specifiers?;
        if matches!(declaration.kind, Kind::Variable | Kind::Shared) {
            let element = read_element(tokens).ok()??;
            return read_size(declaration.after_name, element.bytes)
                .ok()
                .map(Self::Variable);
        }
        tokens.skip_to(&[".func", ".entry"]);
        tokens.require().ok()?;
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
        sizes.push(read_shape(tokens).ok()?.size);
        if !tokens.accept(",").ok()? {
            return Some(sizes);
        }
    }
}
