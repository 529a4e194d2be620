//! Reading functions' parameters, and the types that they lead to, from a cubin's DWARF.
//!
//! A class's own name is not unique there, so it gets a [key](key_of) with its entry's offset.

use std::collections::{HashMap, HashSet};

use gimli::{
    Abbreviations, AttributeValue, DebugAbbrev, DebuggingInformationEntry, DwAt, EndianSlice,
    LittleEndian, Operation, UnitHeader, UnitOffset,
};
use rtc_image::{Symbols, plain_name};

use super::{cannot_find, constants, probes};
use crate::model::signature::{
    Class, DEEPEST_TYPE, Enum, Field, Parameter, Scalar, Signature, Signatures, Type,
};
use crate::{Error, Result};

/// Before CUDA 13, a base is a member whose name starts so.
const BASE: &str = "__b_";
/// The pointer to the virtual functions, and a virtual base before CUDA 13.
const DYNAMIC_MEMBERS: [&str; 2] = ["__vptr", "__v_"];

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = DebuggingInformationEntry<Bytes<'a>>;

#[derive(Default)]
pub(super) struct DebugInfo {
    /// The kernels and the probes, with classes and enums under their keys.
    pub(super) types: Signatures,
    /// The type of each variable that holds a constant.
    pub(super) variables: HashMap<String, Type>,
    /// The DWARF gives it 16 bytes, and the code only 8, so what follows it in a class is not where the DWARF says.
    has_long_double: bool,
}

struct Reader<'a> {
    unit: UnitHeader<Bytes<'a>>,
    abbreviations: Abbreviations,
    found: DebugInfo,
    met: HashSet<UnitOffset>,
    /// The classes whose members have yet to be read. A class may point to itself.
    pending: Vec<Entry<'a>>,
}

/// What is left of a type once its typedefs and qualifiers are off.
struct Unqualified<'a> {
    /// `None` for `void`.
    entry: Option<Entry<'a>>,
    is_const: bool,
    /// What a typedef on the way makes of an integer.
    alias: Option<Scalar>,
}

pub(super) fn read(cubin: &[u8]) -> Result<DebugInfo> {
    let kernels = Symbols::of(cubin).unwrap_or_default().kernels;
    let is_wanted = |symbol: &str| kernels.contains(symbol) || probes::is_probe(symbol);
    let found = read_functions(cubin, &is_wanted).map_err(|cause| {
        cannot_find(&format!(
            "NVRTC's debug information cannot be read ({cause})"
        ))
    })?;
    if found.has_long_double {
        return Err(Error::input(
            "a parameter or a constant has a `long double`, which device code lays out otherwise than `sizeof` \
             says. It is computed as a `double`, so write that.",
        ));
    }
    Ok(found)
}

/// The name that the compiler gave the class or enum with this key. It may be mangled, and lack its namespaces.
pub(super) fn own_name(key: &str) -> &str {
    key.split_once(' ').map_or(key, |(_, name)| name)
}

fn key_of(entry: &Entry<'_>) -> String {
    format!("{} {}", entry.offset().0, text(entry, gimli::DW_AT_name))
}

fn read_functions(cubin: &[u8], is_wanted: &dyn Fn(&str) -> bool) -> gimli::Result<DebugInfo> {
    let section = |name| rtc_image::section(cubin, name).unwrap_or_default();
    let Some(unit) = gimli::DebugInfo::new(section(".debug_info"), LittleEndian)
        .units()
        .next()?
    else {
        return Ok(DebugInfo::default());
    };
    let mut reader = Reader {
        abbreviations: unit
            .abbreviations(&DebugAbbrev::new(section(".debug_abbrev"), LittleEndian))?,
        unit,
        found: DebugInfo::default(),
        met: HashSet::new(),
        pending: Vec::new(),
    };
    for entry in reader.children(reader.unit.root_offset())? {
        let symbol = text(&entry, gimli::DW_AT_MIPS_linkage_name);
        if entry.tag() == gimli::DW_TAG_subprogram && is_wanted(&symbol) {
            reader.add_function(&entry, symbol)?;
        } else if entry.tag() == gimli::DW_TAG_variable && constants::is_variable(&symbol) {
            let ty = reader.type_of(&entry, 0)?;
            reader.found.variables.insert(symbol, ty);
        }
    }
    while let Some(entry) = reader.pending.pop() {
        reader.add_class(&entry)?;
    }
    Ok(reader.found)
}

impl<'a> Reader<'a> {
    fn children(&self, parent: UnitOffset) -> gimli::Result<Vec<Entry<'a>>> {
        let mut tree = self.unit.entries_tree(&self.abbreviations, Some(parent))?;
        let mut nodes = tree.root()?.children();
        let mut entries = Vec::new();
        while let Some(node) = nodes.next()? {
            entries.push(node.entry().clone());
        }
        Ok(entries)
    }

    fn add_function(&mut self, function: &Entry<'a>, symbol: String) -> gimli::Result<()> {
        let mut parameters = Vec::new();
        for entry in self.children(function.offset())? {
            if entry.tag() == gimli::DW_TAG_formal_parameter {
                parameters.push(Parameter {
                    name: text(&entry, gimli::DW_AT_name),
                    ty: self.type_of(&entry, 0)?,
                });
            }
        }
        let signature = Signature {
            symbol: symbol.clone(),
            name: text(function, gimli::DW_AT_name),
            parameters,
        };
        self.found.types.kernels.insert(symbol, signature);
        Ok(())
    }

    fn unqualified_type_of(&self, user: &Entry<'a>) -> gimli::Result<Unqualified<'a>> {
        let mut found = Unqualified {
            entry: None,
            is_const: false,
            alias: None,
        };
        let mut next = user.attr_value(gimli::DW_AT_type);
        while let Some(AttributeValue::UnitRef(offset)) = next {
            let entry = self.unit.entry(&self.abbreviations, offset)?;
            match entry.tag() {
                gimli::DW_TAG_const_type => found.is_const = true,
                gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type => {}
                gimli::DW_TAG_typedef => match text(&entry, gimli::DW_AT_name).as_str() {
                    "size_t" => found.alias = Some(Scalar::Usize),
                    "ptrdiff_t" => found.alias = Some(Scalar::Isize),
                    _ => {}
                },
                _ => {
                    found.entry = Some(entry);
                    break;
                }
            }
            next = entry.attr_value(gimli::DW_AT_type);
        }
        Ok(found)
    }

    /// Whether the type of `user` is `const`, or is an array of such elements.
    fn has_const_type(&self, user: &Entry<'a>) -> gimli::Result<bool> {
        let ty = self.unqualified_type_of(user)?;
        match ty.entry {
            Some(array) if !ty.is_const && array.tag() == gimli::DW_TAG_array_type => {
                self.has_const_type(&array)
            }
            _ => Ok(ty.is_const),
        }
    }

    /// The type that `user` refers to, which lies within `depth` pointers and arrays.
    fn type_of(&mut self, user: &Entry<'a>, depth: usize) -> gimli::Result<Type> {
        let Unqualified { entry, alias, .. } = self.unqualified_type_of(user)?;
        let Some(entry) = entry else {
            return Ok(Type::Void);
        };
        let size = number(&entry, gimli::DW_AT_byte_size).unwrap_or(0);
        Ok(match entry.tag() {
            gimli::DW_TAG_unspecified_type | gimli::DW_TAG_subroutine_type => Type::Void,
            gimli::DW_TAG_base_type => match (scalar(&entry, size), alias) {
                (Some(Scalar::U64 | Scalar::I64), Some(alias)) => Type::Scalar(alias),
                (Some(scalar), _) => Type::Scalar(scalar),
                (None, _) => {
                    self.found.has_long_double |=
                        text(&entry, gimli::DW_AT_name).ends_with("double");
                    Type::Opaque { size }
                }
            },
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => self.pointer(&entry, depth)?,
            gimli::DW_TAG_array_type => self.array(&entry, depth)?,
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                let key = key_of(&entry);
                if self.met.insert(entry.offset()) {
                    self.pending.push(entry);
                }
                Type::Class(key)
            }
            gimli::DW_TAG_enumeration_type if size <= 8 => {
                if self.met.insert(entry.offset()) {
                    self.add_enum(&entry, size)?;
                }
                Type::Enum(key_of(&entry))
            }
            _ => Type::Opaque { size },
        })
    }

    fn pointer(&mut self, pointer: &Entry<'a>, depth: usize) -> gimli::Result<Type> {
        if depth >= DEEPEST_TYPE {
            return Ok(Type::Opaque { size: 8 });
        }
        Ok(Type::Pointer {
            to: Box::new(self.type_of(pointer, depth + 1)?),
            is_const: self.has_const_type(pointer)?,
        })
    }

    fn array(&mut self, array: &Entry<'a>, depth: usize) -> gimli::Result<Type> {
        let mut lengths = Vec::new();
        for dimension in self.children(array.offset())? {
            lengths.push(number(&dimension, gimli::DW_AT_count).unwrap_or(0));
        }
        let is_too_deep = depth + lengths.len() > DEEPEST_TYPE;
        if is_too_deep {
            lengths = vec![lengths.iter().product()];
        }
        let mut ty = self.type_of(array, depth + lengths.len())?;
        for length in lengths.into_iter().rev() {
            ty = match ty {
                Type::Array {
                    element,
                    length: inner,
                } if is_too_deep => Type::Array {
                    element,
                    length: inner * length,
                },
                element => Type::Array {
                    element: Box::new(element),
                    length,
                },
            };
        }
        Ok(ty)
    }

    /// DWARF does not have the underlying type, so its sign stands in for it until a probe tells.
    fn add_enum(&mut self, entry: &Entry<'a>, size: u64) -> gimli::Result<()> {
        let mut enumerators = Vec::new();
        for enumerator in self.children(entry.offset())? {
            let symbol = text(&enumerator, gimli::DW_AT_name);
            let qualified = plain_name(&symbol).unwrap_or(symbol);
            let name = qualified.rsplit("::").next().unwrap_or_default();
            let value = match enumerator.attr_value(gimli::DW_AT_const_value) {
                Some(AttributeValue::Udata(value)) => value.into(),
                other => other
                    .and_then(|value| value.sdata_value())
                    .unwrap_or(0)
                    .into(),
            };
            enumerators.push((name.to_owned(), value));
        }
        let fits_signed = enumerators
            .iter()
            .all(|(_, value)| *value < 1 << (8 * size - 1));
        let definition = Enum {
            underlying: integer(size, fits_signed).unwrap_or(Scalar::I32),
            enumerators,
        };
        self.found.types.enums.insert(key_of(entry), definition);
        Ok(())
    }

    fn add_class(&mut self, entry: &Entry<'a>) -> gimli::Result<()> {
        let mut class = Class {
            size: number(entry, gimli::DW_AT_byte_size).filter(|&size| size > 0),
            alignment: None,
            is_union: entry.tag() == gimli::DW_TAG_union_type,
            fields: Vec::new(),
        };
        if !self.add_fields(entry, 0, &mut class.fields)? {
            class.fields.clear();
        }
        self.found.types.classes.insert(key_of(entry), class);
        Ok(())
    }

    /// Adds the members of a class that lies at `start`. Says whether those are all that it holds.
    fn add_fields(
        &mut self,
        class: &Entry<'a>,
        start: u64,
        fields: &mut Vec<Field>,
    ) -> gimli::Result<bool> {
        for member in self.children(class.offset())? {
            let is_inheritance = member.tag() == gimli::DW_TAG_inheritance;
            if !is_inheritance && member.tag() != gimli::DW_TAG_member {
                continue;
            }
            let name = text(&member, gimli::DW_AT_name);
            let is_dynamic = DYNAMIC_MEMBERS.iter().any(|each| name.starts_with(each));
            let Some(offset) = self.offset_of(&member)?.filter(|_| !is_dynamic) else {
                return Ok(false);
            };
            let base = self.unqualified_type_of(&member)?.entry;
            if let Some(base) = base.filter(|base| is_inheritance || is_old_base(&name, base)) {
                if !self.add_fields(&base, start + offset, fields)? {
                    return Ok(false);
                }
                continue;
            }
            let bits =
                bits_of(&member, offset).map(|bits| 8 * start + bits.start..8 * start + bits.end);
            if bits.is_some() && name.is_empty() {
                continue;
            }
            fields.push(Field {
                name,
                offset: bits.as_ref().map_or(start + offset, |bits| bits.start / 8),
                ty: self.type_of(&member, 0)?,
                bits,
            });
        }
        Ok(true)
    }

    /// `None` if it is not fixed, as that of a virtual base is not.
    fn offset_of(&self, member: &Entry<'a>) -> gimli::Result<Option<u64>> {
        let Some(location) = member.attr_value(gimli::DW_AT_data_member_location) else {
            return Ok(member.has_attr(gimli::DW_AT_data_bit_offset).then_some(0));
        };
        let Some(expression) = location.exprloc_value() else {
            return Ok(location.udata_value());
        };
        let mut operations = expression.operations(self.unit.encoding());
        Ok(match (operations.next()?, operations.next()?) {
            (Some(Operation::PlusConstant { value }), None) => Some(value),
            _ => None,
        })
    }
}

/// A user's own member may start as a base's does, but the rest of a base's name is a mangled class.
fn is_old_base(name: &str, ty: &Entry<'_>) -> bool {
    let is_mangled = |rest: &str| {
        rest.starts_with(|first: char| first.is_ascii_digit() || "NSZ".contains(first))
    };
    name.strip_prefix(BASE).is_some_and(is_mangled) && ty.tag() == gimli::DW_TAG_structure_type
}

/// The bits that a bit-field takes in its class. `offset` is that of the integer that holds it.
fn bits_of(member: &Entry<'_>, offset: u64) -> Option<std::ops::Range<u64>> {
    let width = number(member, gimli::DW_AT_bit_size)?;
    if let Some(start) = number(member, gimli::DW_AT_data_bit_offset) {
        return Some(start..start + width);
    }
    // This form counts from the integer's highest bit, and is negative if the field runs past it.
    let from_top = number(member, gimli::DW_AT_bit_offset)?;
    let top = 8 * (offset + number(member, gimli::DW_AT_byte_size)?);
    let end = top.wrapping_sub(from_top);
    Some(end.checked_sub(width)?..end)
}

fn scalar(entry: &Entry<'_>, size: u64) -> Option<Scalar> {
    let AttributeValue::Encoding(encoding) = entry.attr_value(gimli::DW_AT_encoding)? else {
        return None;
    };
    match (encoding, size) {
        (gimli::DW_ATE_boolean, 1) => Some(Scalar::Bool),
        (gimli::DW_ATE_float, 4) => Some(Scalar::F32),
        (gimli::DW_ATE_float, 8) => Some(Scalar::F64),
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => integer(size, true),
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, _) => {
            integer(size, false)
        }
        _ => None,
    }
}

fn integer(size: u64, is_signed: bool) -> Option<Scalar> {
    let mut all = Scalar::ALL.into_iter();
    all.find(|each| each.is_integer() && each.size() == size && each.is_signed() == is_signed)
}

/// A negative number is given in two's complement.
fn number(entry: &Entry<'_>, name: DwAt) -> Option<u64> {
    match entry.attr_value_raw(name)? {
        AttributeValue::Sdata(value) => Some(value.cast_unsigned()),
        value => value.udata_value(),
    }
}

/// It is empty if the entry lacks the attribute.
fn text(entry: &Entry<'_>, name: DwAt) -> String {
    match entry.attr_value(name) {
        Some(AttributeValue::String(text)) => text.to_string_lossy().into_owned(),
        _ => String::new(),
    }
}
