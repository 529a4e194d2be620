//! Choosing the members and the `repr` that give a Rust type the layout of a C++ class.

use super::Generator;
use super::code::quoted;
use super::names::Wish;
use crate::model::argument::HALF_TYPES;
use crate::model::signature::{Class, Field, Type};

/// How a Rust type is aligned.
#[derive(Clone, Copy)]
pub(super) struct Alignment {
    bytes: u64,
    /// Whether it or a member has `repr(align)`, which Rust does not allow in a packed type.
    is_overaligned: bool,
}

/// A class in Rust.
pub(super) struct Layout {
    pub(super) repr: String,
    pub(super) members: Vec<Member>,
    aligned: Alignment,
}

pub(super) struct Member {
    pub(super) name: Wish,
    pub(super) doc: String,
    pub(super) ty: String,
    pub(super) offset: u64,
    size: u64,
    aligned: Alignment,
}

/// A part of a class that has no member in Rust, and whose bytes must be kept all the same.
struct Hidden {
    offset: u64,
    description: String,
}

const BYTES: Alignment = Alignment::of(1);

impl Alignment {
    const fn of(bytes: u64) -> Self {
        Self {
            bytes,
            is_overaligned: false,
        }
    }
}

impl Member {
    fn of_bytes(name: &str, doc: String, offset: u64, size: u64) -> Self {
        Self {
            name: Wish::made_up(name),
            doc,
            ty: format!("[u8; {size}]"),
            offset,
            size,
            aligned: BYTES,
        }
    }

    fn become_bytes(&mut self) {
        self.doc += " These are its bytes, since Rust cannot put that type here.";
        self.ty = format!("[u8; {}]", self.size);
        self.aligned = BYTES;
    }
}

impl Generator<'_> {
    pub(super) fn rust_type(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "::core::ffi::c_void".to_owned(),
            Type::Scalar(scalar) => scalar.rust_name(),
            Type::Pointer { to, is_const: true } => format!("ConstPtr<{}>", self.rust_type(to)),
            Type::Pointer {
                to,
                is_const: false,
            } => format!("MutPtr<{}>", self.rust_type(to)),
            Type::Array { element, length } => format!("[{}; {length}]", self.rust_type(element)),
            Type::Class(name) | Type::Enum(name) => match self.half_type(name) {
                Some(half) => format!("::half::{half}"),
                None => self.names.types[name].clone(),
            },
            Type::Opaque { size } => format!("[u8; {size}]"),
        }
    }

    /// The type of the crate `half` that stands for this class.
    pub(super) fn half_type(&self, class: &str) -> Option<&'static str> {
        let (rust, _) = HALF_TYPES.iter().find(|(_, cpp)| *cpp == class)?;
        self.options.half.then_some(rust)
    }

    fn alignment_of(&mut self, ty: &Type) -> Alignment {
        let signatures = self.signatures;
        match ty {
            Type::Void | Type::Opaque { .. } => BYTES,
            Type::Array { element, .. } => self.alignment_of(element),
            Type::Class(name) => {
                if !self.alignments.contains_key(name) {
                    let aligned = self.layout_of(&signatures.classes[name]).aligned;
                    self.alignments.insert(name.clone(), aligned);
                }
                self.alignments[name]
            }
            _ => Alignment::of(signatures.size_of(ty).unwrap_or(1)),
        }
    }

    pub(super) fn layout_of(&mut self, class: &Class) -> Layout {
        let size = class.size.unwrap_or(0);
        let (mut members, hidden) = self.members_of(class);
        let alignment = rust_alignment(class).unwrap_or_else(|| plain_alignment(&members, size));
        let is_packed = |members: &[Member]| largest_alignment(members) > alignment;

        for member in &mut members {
            if !member
                .offset
                .is_multiple_of(member.aligned.bytes.min(alignment))
            {
                member.become_bytes();
            }
        }
        if is_packed(&members) {
            for member in members
                .iter_mut()
                .filter(|each| each.aligned.is_overaligned)
            {
                member.become_bytes();
            }
        }
        let needs_align = largest_alignment(&members) < alignment;
        let repr = match alignment {
            _ if needs_align => format!("C, align({alignment})"),
            1 if is_packed(&members) => "C, packed".to_owned(),
            _ if is_packed(&members) => format!("C, packed({alignment})"),
            _ => "C".to_owned(),
        };
        let aligned = Alignment {
            bytes: alignment,
            is_overaligned: needs_align || members.iter().any(|each| each.aligned.is_overaligned),
        };
        if class.is_union || class.fields.is_empty() {
            members.push(Member::of_bytes(
                "_bytes",
                bytes_doc("All its bytes", &hidden),
                0,
                size,
            ));
        } else {
            members = with_gaps_filled(members, hidden, size, alignment);
        }
        Layout {
            repr,
            members,
            aligned,
        }
    }

    /// Both lists are in the order of their offsets.
    fn members_of(&mut self, class: &Class) -> (Vec<Member>, Vec<Hidden>) {
        let mut members = Vec::new();
        let mut hidden = Vec::new();
        let mut later_names = std::collections::HashSet::new();
        // A derived class's member hides a base's of the same name, and comes after it.
        for field in class.fields.iter().rev() {
            let Field {
                name,
                offset,
                ty,
                bits,
            } = field;
            if let Some(bits) = bits {
                hidden.push(Hidden {
                    offset: *offset,
                    description: format!(
                        "{} in bits {} to {}",
                        quoted(name),
                        bits.start,
                        bits.end - 1
                    ),
                });
                continue;
            }
            let wish = if name.is_empty() {
                Wish::made_up(&format!("anonymous_at_{offset}"))
            } else if later_names.insert(name) {
                Wish::new(name)
            } else {
                Wish::made_up(&format!("{name}_at_{offset}"))
            };
            members.push(Member {
                name: wish,
                doc: format!("{}, at offset {offset}.", quoted(&ty.to_string())),
                ty: self.rust_type(ty),
                offset: *offset,
                size: self.signatures.size_of(ty).unwrap_or(0),
                aligned: self.alignment_of(ty),
            });
        }
        members.reverse();
        hidden.reverse();
        if !class.is_union {
            members = without_overlaps(members, &mut hidden);
        }
        hidden.sort_by_key(|each| each.offset);
        (members, hidden)
    }
}

/// A `[[no_unique_address]]` member may share its last bytes, or all of them, with what follows it.
fn without_overlaps(mut members: Vec<Member>, hidden: &mut Vec<Hidden>) -> Vec<Member> {
    members.sort_by_key(|member| (member.offset, member.size));
    let mut kept: Vec<Member> = Vec::new();
    for member in members {
        if let Some(last) = kept.pop_if(|last| last.offset + last.size > member.offset) {
            hidden.push(Hidden {
                offset: last.offset,
                description: format!("a member that overlaps the next, at offset {}", last.offset),
            });
        }
        kept.push(member);
    }
    kept
}

/// Adds bytes wherever Rust would put the next member elsewhere, or would take data for padding.
fn with_gaps_filled(
    members: Vec<Member>,
    hidden: Vec<Hidden>,
    size: u64,
    alignment: u64,
) -> Vec<Member> {
    let mut filled = Vec::new();
    let mut hidden = &hidden[..];
    let mut gap = |start: u64, end: u64, next_alignment: u64| {
        let inside;
        (inside, hidden) = hidden.split_at(hidden.partition_point(|each| each.offset < end));
        if start == end || (inside.is_empty() && start.next_multiple_of(next_alignment) == end) {
            return None;
        }
        let (name, doc) = match inside {
            [] => ("_padding", "Padding"),
            _ => ("_bits", "The bytes"),
        };
        let name = format!("{name}_at_{start}");
        Some(Member::of_bytes(
            &name,
            bytes_doc(doc, inside),
            start,
            end - start,
        ))
    };
    let mut end = 0;
    for member in members {
        filled.extend(gap(end, member.offset, member.aligned.bytes.min(alignment)));
        end = member.offset + member.size;
        filled.push(member);
    }
    filled.extend(gap(end, size, alignment));
    filled
}

fn bytes_doc(start: &str, inside: &[Hidden]) -> String {
    let descriptions = Vec::from_iter(inside.iter().map(|each| each.description.as_str()));
    match inside {
        [] => format!("{start}."),
        _ => format!("{start}, with {}.", descriptions.join(", ")),
    }
}

/// A typedef can give an unnamed class an alignment that its size is no multiple of, which no Rust type has.
pub(super) fn rust_alignment(class: &Class) -> Option<u64> {
    let size = class.size?;
    class
        .alignment
        .filter(|&alignment| size.is_multiple_of(alignment))
}

fn largest_alignment(members: &[Member]) -> u64 {
    members
        .iter()
        .map(|each| each.aligned.bytes)
        .max()
        .unwrap_or(1)
}

/// For a class with no [alignment in Rust](rust_alignment): its members', unless its layout shows that it is packed.
fn plain_alignment(members: &[Member], size: u64) -> u64 {
    let largest = largest_alignment(members);
    let is_in_place = |member: &Member| member.offset.is_multiple_of(member.aligned.bytes);
    if size.is_multiple_of(largest) && members.iter().all(is_in_place) {
        largest
    } else {
        1
    }
}
