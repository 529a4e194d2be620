//! What an image tells about each of its variables.

use std::fmt;

use crate::Arch;

/// The starts of the names that compilers give to `__func__`, to the tables of the maths functions, to
/// virtual tables, and to the constants of NVRTC's built-in header.
const GENERATED_PREFIXES: [&str; 4] = [
    "__unnamed_",
    "__cudart_",
    "_ZTV",
    "_ZNSt17integral_constantI",
];

/// A variable that an image defines, on one arch.
#[derive(Debug)]
pub struct Variable {
    /// The name to give the driver.
    pub symbol: String,
    /// The name as C++ spells it.
    pub name: String,
    /// The arch of the image that holds it.
    pub arch: Arch,
    /// Where it lives.
    pub memory: VariableMemory,
    /// Its size.
    pub bytes: u64,
}

/// The memory that a variable lives in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableMemory {
    /// That of a `__device__` variable.
    Global,
    /// That of a `__constant__` variable.
    Constant,
    /// That of a `__managed__` variable.
    Managed,
}

impl fmt::Display for VariableMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Managed => "managed",
        })
    }
}

/// Whether a compiler made the symbol up, as it does `$str` for a string literal.
pub(crate) fn is_generated(symbol: &str) -> bool {
    symbol.contains(['$', '.'])
        || GENERATED_PREFIXES
            .iter()
            .any(|prefix| symbol.starts_with(prefix))
}
