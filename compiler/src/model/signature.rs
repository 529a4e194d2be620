//! The types of kernels' parameters, as the compiler laid them out.
//!
//! A request asks for them with [`Cuda::signatures`](crate::Cuda::signatures).
//!
//! ```
//! use rtc_compiler::signature::{Scalar, Type};
//! use rtc_compiler::{Compiler, Cuda};
//!
//! let source = "struct Range { int first; double step; };
//!               __global__ void fill(Range range, float* values) {}";
//! let request = Cuda::new("fill.cu", source).arch("sm_80").signatures(true);
//! let output = Compiler::builder().no_cache().build()?.compile(request)?;
//!
//! let range = &output.signature("fill")?.parameters[0];
//! assert_eq!(range.ty, Type::Class("Range".into()));
//! let step = &output.signatures()?.classes["Range"].fields[1];
//! assert_eq!((step.offset, &step.ty), (8, &Type::Scalar(Scalar::F64)));
//! # Ok::<(), rtc_compiler::Error>(())
//! ```

// Bundles store these types by the names of their fields and variants.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most pointers and arrays that one type has around another. A deeper type is [opaque](Type::Opaque).
pub(crate) const DEEPEST_TYPE: usize = 16;

/// The signatures of an image's kernels, with every class and enum that their parameters hold or point to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signatures {
    /// The kernels by their symbols.
    pub kernels: BTreeMap<String, Signature>,
    /// The structs, classes and unions by their full names, such as `geo::Vec<float, 3>`. One that has no name is
    /// called after the member that holds it.
    pub classes: BTreeMap<String, Class>,
    /// The enums, which are named as the classes are.
    pub enums: BTreeMap<String, Enum>,
    /// The value of each expression that the request [evaluates](crate::Cuda::evaluate).
    pub constants: BTreeMap<String, Constant>,
}

/// What one kernel takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The name to give the driver.
    pub symbol: String,
    /// The name as C++ spells it, without the parameters: `geo::fill<double, 3>`.
    pub name: String,
    /// The parameters, in order.
    pub parameters: Vec<Parameter>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// It is empty if the parameter has none. All the parameters from one pack have the pack's.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// A C++ type, with its typedefs resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Type {
    /// What a `void*` points to, or a pointer to a function.
    Void,
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A pointer or a reference.
    Pointer {
        /// What it points to.
        to: Box<Type>,
        /// Whether that is `const`.
        is_const: bool,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// How many there are, or 0 if that is unknown.
        length: u64,
    },
    /// The class with this name among [`Signatures::classes`].
    Class(String),
    /// The enum with this name among [`Signatures::enums`].
    Enum(String),
    /// Any other type, such as `__float128`.
    Opaque {
        /// Its size in bytes.
        size: u64,
    },
}

/// A built-in type, under the name of the Rust type that mirrors it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scalar {
    /// `bool`.
    Bool,
    /// A signed integer of 1 byte.
    I8,
    /// A signed integer of 2 bytes.
    I16,
    /// A signed integer of 4 bytes.
    I32,
    /// A signed integer of 8 bytes.
    I64,
    /// `__int128`.
    I128,
    /// `ptrdiff_t`.
    Isize,
    /// An unsigned integer of 1 byte.
    U8,
    /// An unsigned integer of 2 bytes.
    U16,
    /// An unsigned integer of 4 bytes.
    U32,
    /// An unsigned integer of 8 bytes.
    U64,
    /// `unsigned __int128`.
    U128,
    /// `size_t`.
    Usize,
    /// `float`.
    F32,
    /// `double`.
    F64,
}

/// The layout of a struct, a class or a union.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Class {
    /// Its size in bytes, or `None` if it is only declared.
    pub size: Option<u64>,
    /// Its alignment in bytes. That is `None` if the class is only declared, or if C++ has no way to name it,
    /// as for an anonymous union.
    pub alignment: Option<u64>,
    /// Whether it is a union.
    pub is_union: bool,
    /// Its data members, after those of its bases. A class with virtual functions or virtual bases lists none.
    pub fields: Vec<Field>,
}

/// A data member of a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// It is empty for an anonymous union or struct.
    pub name: String,
    /// The byte of the class at which it starts.
    pub offset: u64,
    /// Its type.
    pub ty: Type,
    /// For a bit-field, the bits of the class that it takes. Bit 0 is the lowest of the first byte.
    pub bits: Option<Range<u64>>,
}

/// An enum's type and values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Enum {
    /// The integer type beneath it.
    pub underlying: Scalar,
    /// Each enumerator's name and value, in the order of the source.
    pub enumerators: Vec<(String, i128)>,
}

/// The value of a constant expression. An enum's is that of its underlying type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    pub(crate) ty: Scalar,
    pub(crate) bits: u64,
}

impl Signatures {
    /// The size of `ty` in bytes, or `None` if it is `void` or an incomplete class.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Void => None,
            Type::Scalar(scalar) => Some(scalar.size()),
            Type::Pointer { .. } => Some(8),
            Type::Array { element, length } => self.size_of(element)?.checked_mul(*length),
            Type::Class(name) => self.classes.get(name)?.size,
            Type::Enum(name) => Some(self.enums.get(name)?.underlying.size()),
            Type::Opaque { size } => Some(*size),
        }
    }

    /// Adds what another arch of a fatbin has. One launch must suit them all, so they may not disagree.
    pub(crate) fn merge(&mut self, other: Self) -> Result<()> {
        merge_table(&mut self.classes, other.classes, "layout")?;
        merge_table(&mut self.enums, other.enums, "definition")?;
        merge_table(&mut self.kernels, other.kernels, "signature")?;
        merge_table(&mut self.constants, other.constants, "value")
    }

    pub(crate) fn encode(&self) -> Bytes {
        let bytes = rmp_serde::to_vec_named(self).expect("a vector has room for any value");
        bytes.into()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
        // Each pointer or array nests two maps, and a type lies within a few more.
        reader.set_max_depth(2 * DEEPEST_TYPE + 16);
        Self::deserialize(&mut reader).map_err(|cause| {
            Error::input(format!(
                "the stored signatures are damaged or from a later release ({cause}). Compile the source again."
            ))
        })
    }
}

fn merge_table<T: PartialEq>(
    table: &mut BTreeMap<String, T>,
    other: BTreeMap<String, T>,
    aspect: &str,
) -> Result<()> {
    for (name, value) in other {
        if table.get(&name).is_some_and(|earlier| *earlier != value) {
            return Err(Error::input(format!(
                "the {aspect} of `{name}` differs from arch to arch. Keep `__CUDA_ARCH__` out of it, or \
                 compile each arch by itself."
            )));
        }
        table.insert(name, value);
    }
    Ok(())
}

impl Type {
    /// The type inside all its pointers and arrays.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::Pointer { to: inner, .. } | Self::Array { element: inner, .. } => {
                inner.innermost()
            }
            other => other,
        }
    }

    pub(crate) fn innermost_mut(&mut self) -> &mut Self {
        match self {
            Self::Pointer { to: inner, .. } | Self::Array { element: inner, .. } => {
                inner.innermost_mut()
            }
            other => other,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => f.write_str(scalar.cpp_name()),
            Self::Pointer {
                to,
                is_const: false,
            } => write!(f, "{to}*"),
            Self::Pointer { to, is_const: true } => match **to {
                Self::Pointer { .. } => write!(f, "{to} const*"),
                _ => write!(f, "const {to}*"),
            },
            Self::Array { .. } => {
                let mut bounds = String::new();
                let mut inner = self;
                while let Self::Array { element, length } = inner {
                    bounds += &format!("[{length}]");
                    inner = element;
                }
                write!(f, "{inner}{bounds}")
            }
            Self::Class(name) | Self::Enum(name) => f.write_str(name),
            Self::Opaque { size } => write!(f, "a type of {size} bytes"),
        }
    }
}

impl Scalar {
    pub(crate) const ALL: [Self; 15] = [
        Self::Bool,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::I128,
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::U128,
        Self::Isize,
        Self::Usize,
        Self::F32,
        Self::F64,
    ];

    /// Its size in bytes, which is also its alignment.
    pub fn size(self) -> u64 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::Isize | Self::Usize | Self::F64 => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        use Scalar::{I8, I16, I32, I64, I128, Isize};
        matches!(self, I8 | I16 | I32 | I64 | I128 | Isize)
    }

    /// The value of an integer of this type whose bytes are the low ones of `bits`.
    pub(crate) fn value_of(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size().min(8);
        if self.is_signed() {
            ((bits << unused).cast_signed() >> unused).into()
        } else {
            (bits << unused >> unused).into()
        }
    }

    pub(crate) fn rust_name(self) -> String {
        format!("{self:?}").to_ascii_lowercase()
    }

    fn cpp_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8_t",
            Self::I16 => "short",
            Self::I32 => "int",
            Self::I64 => "int64_t",
            Self::I128 => "__int128",
            Self::Isize => "ptrdiff_t",
            Self::U8 => "uint8_t",
            Self::U16 => "unsigned short",
            Self::U32 => "unsigned",
            Self::U64 => "uint64_t",
            Self::U128 => "unsigned __int128",
            Self::Usize => "size_t",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

impl Constant {
    /// The expression's type.
    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// The value as any of Rust's integer types. A `bool` is 0 or 1.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if it is a `float` or a `double`, or does not fit in `T`.
    pub fn integer<T: TryFrom<i128>>(self) -> Result<T> {
        if !matches!(self.ty, Scalar::F32 | Scalar::F64)
            && let Ok(value) = T::try_from(self.ty.value_of(self.bits))
        {
            return Ok(value);
        }
        Err(Error::input(format!(
            "the constant is the `{}` {self}, which `{}` cannot hold",
            self.ty.cpp_name(),
            std::any::type_name::<T>()
        )))
    }

    /// The value as a floating-point number, to which an integer is rounded.
    pub fn float(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            Scalar::F64 => f64::from_bits(self.bits),
            integer => integer.value_of(self.bits) as f64,
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Scalar::Bool => write!(f, "{}", self.bits != 0),
            Scalar::F32 => write!(f, "{:?}", self.float() as f32),
            Scalar::F64 => write!(f, "{:?}", self.float()),
            integer => write!(f, "{}", integer.value_of(self.bits)),
        }
    }
}
