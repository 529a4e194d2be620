//! Checking Rust's types against a kernel's signature, for source that is made at run time.

use std::any::type_name;

use super::facts::counted;
use super::signature::{Field, Scalar, Signature, Signatures, Type};
use crate::{Error, Result};

/// cudarc passes each of these as a pointer to its elements.
const DEVICE_SLICES: [&str; 4] = ["CudaSlice", "CudaView", "CudaViewMut", "UnifiedSlice"];

/// How the names start of references, and of types such as `Box` and `Vec`.
const HOST_POINTERS: [&str; 2] = ["&", "alloc::"];

/// The types of the crate `half`, and the classes that have their bits. The two have one size, and are easily mixed up.
pub(crate) const HALF_TYPES: [(&str, &str); 2] = [("f16", "__half"), ("bf16", "__nv_bfloat16")];

/// The Rust type of one argument of a launch, for [`Output::check_arguments`](crate::Output::check_arguments).
///
/// | Rust | Passes for |
/// | --- | --- |
/// | an integer | an integer or an enum of its size, with either sign |
/// | `f32`, `f64`, `bool` | `float`, `double`, `bool` |
/// | `*const T`, `*mut T`, and cudarc's slices and views of `T` | a pointer to what `T` passes for, or a `void*` |
/// | a pointer to `c_void` | any pointer |
/// | `[T; N]` | an array or a class of its size; an array only if `T` passes for the elements |
/// | [`fields!`](crate::fields) | a class that has those fields at those offsets |
/// | any other type | any type of its size |
///
/// In a struct, a `u64` or a `usize` passes for a pointer too. The `f16` and `bf16` of the crate `half` pass only for
/// their own classes.
#[derive(Clone, Debug)]
pub struct Argument {
    type_name: &'static str,
    size: u64,
    /// It is empty unless it was made by [`fields!`](crate::fields).
    fields: Vec<RustField>,
}

#[derive(Clone, Debug)]
struct RustField {
    name: &'static str,
    offset: u64,
    ty: Argument,
}

/// What a type's name tells of it.
enum Kind<'a> {
    Scalar(Scalar),
    /// Each of these two has the name of the type inside it.
    Pointer(&'a str),
    Array(&'a str),
    /// Its name without its path.
    Other(&'a str),
}

/// Describes a `#[repr(C)]` struct by its fields, as an [`Argument`].
///
/// Names are compared without their case and their underscores, so `num_rows` is `numRows`. If the struct keeps the
/// members of a C++ base in a field, name each through that field: `fields!(Derived { base.rows, eps })`.
///
/// ```
/// use rtc_compiler::{Compiler, Cuda, fields};
///
/// #[repr(C)]
/// struct Params {
///     bias: f32,
///     eps: f32,
/// }
///
/// let source = "struct Params { float eps, bias; }; __global__ void norm(Params p) {}";
/// let request = Cuda::new("norm.cu", source).arch("sm_80").signatures(true);
/// let output = Compiler::builder().no_cache().build()?.compile(request)?;
/// let error = output.check_arguments("norm", &[fields!(Params { bias, eps })]).unwrap_err();
/// assert!(error.message().ends_with("`eps` is at offset 0 in C++, but at 4 in Rust"));
/// # Ok::<(), rtc_compiler::Error>(())
/// ```
#[macro_export]
macro_rules! fields {
    ($type:ty { $($($field:ident).+),+ $(,)? }) => {
        $crate::Argument::of_type::<$type>()$(.with_field(
            stringify!($($field).+),
            ::core::mem::offset_of!($type, $($field).+),
            |whole: $type| whole.$($field).+,
        ))+
    };
}

impl Argument {
    /// The type of `value`, which is given as it is to cudarc's `arg`: `Argument::of(&slice)`, `Argument::of(&2.0_f32)`.
    pub fn of<T>(_value: &T) -> Self {
        Self::of_type::<T>()
    }

    /// The type `T`. A raw pointer such as `*const f32` stands for a device pointer.
    pub fn of_type<T>() -> Self {
        let type_name = type_name::<T>();
        let size = match Kind::of(type_name) {
            Kind::Pointer(_) => 8,
            _ => size_of::<T>() as u64,
        };
        Self {
            type_name,
            size,
            fields: Vec::new(),
        }
    }

    /// For [`fields!`](crate::fields). The function is never called, and only tells the field's type.
    #[doc(hidden)]
    #[must_use]
    pub fn with_field<Whole, T>(
        mut self,
        path: &'static str,
        offset: usize,
        _: fn(Whole) -> T,
    ) -> Self {
        let last = path.rsplit('.').next().unwrap_or(path).trim();
        self.fields.push(RustField {
            name: last.trim_start_matches("r#"),
            offset: offset as u64,
            ty: Self {
                size: size_of::<T>() as u64,
                ..Self::of_type::<T>()
            },
        });
        self
    }
}

impl<'a> Kind<'a> {
    fn of(name: &'a str) -> Self {
        if let Some(scalar) = Scalar::ALL.iter().find(|each| each.rust_name() == name) {
            return Self::Scalar(*scalar);
        }
        if let Some(element) = name.strip_prefix("*const ").or(name.strip_prefix("*mut ")) {
            return Self::Pointer(element);
        }
        if let Some((element, _)) = name
            .strip_prefix('[')
            .and_then(|rest| rest.rsplit_once(';'))
        {
            return Self::Array(element);
        }
        let (path, arguments) = name.split_once('<').unwrap_or((name, ""));
        let last = path.rsplit("::").next().unwrap_or(path);
        if path.contains("cudarc::") && DEVICE_SLICES.contains(&last) {
            let element = arguments.strip_suffix('>').unwrap_or(arguments);
            return Self::Pointer(element.trim_start_matches("'_, "));
        }
        Self::Other(last)
    }
}

impl Signatures {
    pub(crate) fn check_arguments(&self, kernel: &Signature, arguments: &[Argument]) -> Result<()> {
        let Signature {
            name, parameters, ..
        } = kernel;
        if arguments.len() != parameters.len() {
            let list = parameters
                .iter()
                .map(|each| format!("{} {}", each.ty, each.name));
            return Err(Error::input(format!(
                "the kernel `{name}({})` takes {}, but was given {}",
                Vec::from_iter(list).join(", "),
                counted(parameters.len(), "argument"),
                arguments.len()
            )));
        }
        for (position, (parameter, argument)) in (1..).zip(parameters.iter().zip(arguments)) {
            let declaration = format!("{} {}", parameter.ty, parameter.name);
            self.compare(&parameter.ty, argument).map_err(|difference| {
                Error::input(format!(
                    "parameter {position} of the kernel `{name}` is `{}`, but was given `{}`{difference}",
                    declaration.trim_end(),
                    argument.type_name
                ))
            })?;
        }
        Ok(())
    }

    pub(crate) fn check_struct(&self, class: &str, rust: &Argument) -> Result<()> {
        if !self.classes.contains_key(class) {
            return Err(Error::input(format!(
                "no kernel's parameter holds or points to a class `{class}`. The classes are {:?}.",
                Vec::from_iter(self.classes.keys())
            )));
        }
        self.compare(&Type::Class(class.to_owned()), rust)
            .map_err(|difference| {
                let rust_name = rust.type_name;
                Error::input(format!(
                    "`{rust_name}` does not match the class `{class}`{difference}"
                ))
            })
    }

    /// The error is the end of a sentence that has named both types.
    fn compare(&self, ty: &Type, rust: &Argument) -> Result<(), String> {
        let is_on_host = HOST_POINTERS
            .iter()
            .any(|start| rust.type_name.starts_with(start));
        if is_on_host && !matches!(Kind::of(rust.type_name), Kind::Pointer(_)) {
            return Err(", which refers to the host's memory".to_owned());
        }
        if !self.is_same_kind(ty, rust.type_name) {
            return Err(String::new());
        }
        let Some(size) = self.size_of(ty) else {
            return Err(": the class is never defined".to_owned());
        };
        if let Type::Class(name) = ty
            && let Some(class) = self.classes.get(name)
            && !rust.fields.is_empty()
        {
            for field in &class.fields {
                self.compare_field(field, &rust.fields)?;
            }
        }
        if size != rust.size {
            let size = counted(size as usize, "byte");
            return Err(format!(": it has {size} in C++, but {} in Rust", rust.size));
        }
        Ok(())
    }

    fn compare_field(&self, field: &Field, rust_fields: &[RustField]) -> Result<(), String> {
        let Field {
            name,
            offset,
            ty,
            bits,
        } = field;
        // Rust has neither bit-fields nor members with no name.
        if bits.is_some() || name.is_empty() {
            return Ok(());
        }
        let namesakes = rust_fields
            .iter()
            .filter(|each| is_same_name(each.name, name));
        let Some(rust) = namesakes.min_by_key(|each| each.offset != *offset) else {
            return Err(format!(
                ": it lacks the field `{ty} {name}`, at offset {offset}"
            ));
        };
        if rust.offset != *offset {
            return Err(format!(
                ": `{name}` is at offset {offset} in C++, but at {} in Rust",
                rust.offset
            ));
        }
        let rust_name = rust.ty.type_name;
        if matches!(ty, Type::Pointer { .. }) && matches!(rust_name, "u64" | "usize") {
            return Ok(());
        }
        self.compare(ty, &rust.ty).map_err(|difference| {
            format!(": `{name}` is `{ty}` in C++, but `{rust_name}` in Rust{difference}")
        })
    }

    fn is_same_kind(&self, ty: &Type, rust_name: &str) -> bool {
        match (ty, Kind::of(rust_name)) {
            (Type::Void | Type::Opaque { .. }, _) => true,
            (Type::Scalar(ours), Kind::Scalar(theirs)) if ours.is_integer() => {
                theirs.is_integer() && theirs.size() == ours.size()
            }
            (Type::Scalar(ours), Kind::Scalar(theirs)) => *ours == theirs,
            (Type::Enum(_), Kind::Scalar(theirs)) => {
                theirs.is_integer() && Some(theirs.size()) == self.size_of(ty)
            }
            (Type::Pointer { to, .. }, Kind::Pointer(element)) => self.is_same_kind(to, element),
            (Type::Array { element: ours, .. }, Kind::Array(theirs)) => {
                self.is_same_kind(ours, theirs)
            }
            (Type::Class(_), Kind::Array(_)) => true,
            (_, Kind::Other(name)) => match HALF_TYPES.iter().find(|(rust, _)| *rust == name) {
                Some((_, class)) => matches!(ty, Type::Class(name) if name == class),
                None => true,
            },
            _ => false,
        }
    }
}

fn is_same_name(rust: &str, cpp: &str) -> bool {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    plain(rust) == plain(cpp)
}
