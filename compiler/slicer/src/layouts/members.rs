//! Reading the data members of a class.

use std::collections::HashMap;
use std::ops::Range;

use super::alignment::{OF_POINTER, built_in_alignment};
use super::attributes::{Attribute, Attributes, Position};
use crate::declaration::{Declaration, Kind};
use crate::declarator::DeclaratorTokens;
use crate::edits::Edits;
use crate::extent::end_of_declaration;
use crate::names::List;
use crate::parse::Parser;
use crate::tokens::Tokens;

/// A declaration that starts with one of these declares no data member.
const STARTS_OF_OTHERS: [&str; 6] = [
    "template",
    "using",
    "friend",
    "typedef",
    "static",
    "static_assert",
];

/// A cure repeats a declaration's specifiers for each declarator. This many bytes of such copies keep
/// the text in proportion.
const MOST_COPIED: usize = 1 << 16;

#[derive(Clone)]
pub(super) enum Type {
    /// A pointer or a built-in type, with its alignment.
    Plain(u64),
    Named(String),
    /// A class or an enum that the declaration defines. It needs this name before the token at `head`.
    Unnamed {
        name: String,
        head: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Width {
    NoBitField,
    Zero,
    Bits(u64),
    /// A named bit-field's expression, which cannot be zero.
    Positive,
    /// An unnamed bit-field's expression.
    Unknown,
}

/// What one declarator declares.
pub(super) struct Field<'r, 'a> {
    pub(super) name: Option<&'a str>,
    /// For an array, that of its elements.
    pub(super) of_type: Type,
    pub(super) width: Width,
    /// Its `aligned` and `packed`, with those that it shares with the declaration's other fields.
    pub(super) attributes: Vec<&'r Attribute<'a>>,
    /// Where an `alignas` goes.
    pub(super) after_name: usize,
    /// Where an `__attribute__` goes.
    pub(super) end: usize,
}

pub(super) enum Content<'r, 'a> {
    Fields(Vec<Field<'r, 'a>>),
    /// An anonymous struct or union.
    Anonymous {
        body: Range<usize>,
        is_packed: bool,
        /// Whether it has an `aligned` or a `packed` that is not its type's.
        has_attributes: bool,
    },
    /// It was not understood.
    Doubtful,
}

pub(super) struct Member<'r, 'a> {
    pub(super) tokens: Range<usize>,
    pub(super) content: Content<'r, 'a>,
}

#[derive(Default)]
pub(super) struct Members<'r, 'a> {
    /// The declarations that may take room in an object.
    pub(super) data: Vec<Member<'r, 'a>>,
    /// Each name that the class declares, and the index at which its last declaration starts.
    pub(super) names: HashMap<&'a str, usize>,
    /// Whether it has a constructor, an access specifier or anything else that is not data.
    pub(super) has_more_than_data: bool,
}

impl<'r, 'a> Members<'r, 'a> {
    pub(super) fn may_have_zero_width(&self) -> bool {
        self.data.iter().any(|member| match &member.content {
            Content::Fields(fields) => fields
                .iter()
                .any(|each| matches!(each.width, Width::Zero | Width::Unknown)),
            _ => false,
        })
    }

    /// The bit-fields that may lie in more bytes than their type has, if no bits are left unused.
    pub(super) fn that_may_overhang(&self) -> Vec<&Field<'r, 'a>> {
        let mut overhanging = Vec::new();
        // How many bits of the current byte are taken, if that is known.
        let mut taken = Some(0);
        for member in &self.data {
            let Content::Fields(fields) = &member.content else {
                taken = None;
                continue;
            };
            for field in fields {
                let may_overhang = match (field.width, taken) {
                    (Width::NoBitField | Width::Zero | Width::Unknown, _) | (_, Some(0)) => false,
                    (Width::Bits(bits), Some(taken)) => match field.of_type {
                        Type::Plain(size) => taken + bits > 8 * size,
                        _ => taken + bits > bits.next_power_of_two().max(8),
                    },
                    _ => true,
                };
                if may_overhang {
                    overhanging.push(field);
                }
                taken = match field.width {
                    Width::NoBitField | Width::Zero => Some(0),
                    Width::Bits(bits) => taken.map(|taken| (taken + bits % 8) % 8),
                    Width::Positive | Width::Unknown => None,
                };
            }
        }
        overhanging
    }
}

pub(super) struct Reader<'r, 'a> {
    pub(super) tokens: &'r Tokens<'a>,
    pub(super) attributes: &'r Attributes<'a>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(super) fn read(
        &self,
        body: Range<usize>,
        class_name: Option<&'a str>,
        edits: &Edits,
    ) -> Members<'r, 'a> {
        let tokens = self.tokens;
        let mut members = Members::default();
        let mut index = body.start;
        while index < body.end {
            if tokens.text(index) == ";" {
                index += 1;
                continue;
            }
            if matches!(tokens.text(index), "public" | "protected" | "private") {
                members.has_more_than_data = true;
                index += 2;
                continue;
            }
            let range = index..end_of_declaration(tokens, index, body.end);
            index = range.end;
            let (declaration, declarators) =
                Parser::parse_with_declarators(tokens, range.clone(), class_name);
            for &name in &declaration.names {
                if Some(name) != class_name {
                    members.names.insert(name, range.start);
                }
            }
            match self.content(&declaration, &declarators, edits) {
                Some(content) => members.data.push(Member {
                    tokens: range,
                    content,
                }),
                None => members.has_more_than_data = true,
            }
        }
        members
    }

    /// Gives `None` if the declaration takes no room.
    fn content(
        &self,
        declaration: &Declaration<'a>,
        declarators: &[DeclaratorTokens],
        edits: &Edits,
    ) -> Option<Content<'r, 'a>> {
        let tokens = self.tokens;
        let range = declaration.tokens.clone();
        let first_word = tokens.text(tokens.skip_attributes(range.start));
        if STARTS_OF_OTHERS.contains(&first_word) || declaration.specifiers.is_static {
            return None;
        }
        match (declaration.kind, &declaration.class) {
            (Kind::Variable { .. }, _) => Some(self.fields(declaration, declarators, edits)),
            (Kind::Type, Some(class)) if class.name.is_none() => {
                let before = self.attributes.within(range.start..class.members.start);
                let after = self.attributes.within(class.members.end..range.end);
                let mut around = before.iter().chain(after);
                Some(Content::Anonymous {
                    body: class.members.clone(),
                    is_packed: around.any(|each| each.name == "packed"),
                    has_attributes: !self.own_attributes(range, None).is_empty(),
                })
            }
            // `enum E : N;` is an unnamed bit-field if `N` is a value.
            (Kind::Type, None) if !declaration.defines_type && first_word == "enum" => {
                let is_opaque = matches!(tokens.text(range.start + 1), "class" | "struct");
                (!is_opaque).then_some(Content::Doubtful)
            }
            (Kind::Doubtful, _) if tokens.previous(range.end) == ";" => Some(Content::Doubtful),
            _ => None,
        }
    }

    fn fields(
        &self,
        declaration: &Declaration<'a>,
        declarators: &[DeclaratorTokens],
        edits: &Edits,
    ) -> Content<'r, 'a> {
        let tokens = self.tokens;
        let specifiers = declaration.tokens.start..declarators[0].tokens.start;
        let shared = self.own_attributes(specifiers.clone(), None);
        let shared_type = self.type_in(specifiers, declaration.defines_type, edits);
        let mut shared_size = 0;
        for attribute in &shared {
            shared_size += attribute.name.len() + attribute.arguments.len();
        }
        if let Type::Named(name) = &shared_type {
            shared_size += name.len();
        }
        if shared_size * (declarators.len() - 1) > MOST_COPIED {
            return Content::Doubtful;
        }

        let mut fields = Vec::new();
        for declarator in declarators {
            if matches!(declarator.kind, Kind::Function(_)) {
                continue;
            }
            let mut end = declarator.initialiser;
            let mut width = Width::NoBitField;
            if tokens.text(end) == ":" {
                width = self.width_at(end + 1, declarator.name.is_some());
                while end < declarator.tokens.end && tokens.text(end) != "=" {
                    end = tokens.after(end);
                }
            }
            let mut attributes = shared.clone();
            attributes.extend(self.own_attributes(declarator.tokens.start..end, declarator.name));
            fields.push(Field {
                name: declarator.name.map(|name| tokens.text(name)),
                of_type: if declarator.is_pointer {
                    Type::Plain(OF_POINTER)
                } else {
                    shared_type.clone()
                },
                width,
                attributes,
                after_name: declarator.name.map_or(end, |name| name + 1),
                end,
            });
        }
        Content::Fields(fields)
    }

    fn width_at(&self, index: usize, has_name: bool) -> Width {
        let tokens = self.tokens;
        let is_one_token = matches!(tokens.text(tokens.skip_attributes(index + 1)), "," | ";");
        match tokens.text(index).parse::<u16>() {
            Ok(0) if is_one_token => Width::Zero,
            Ok(bits) if is_one_token => Width::Bits(bits.into()),
            _ if has_name => Width::Positive,
            _ => Width::Unknown,
        }
    }

    /// The `aligned` and `packed` in `range` that belong to what is declared. They are in no brackets,
    /// except for those around the token at `name`.
    fn own_attributes(&self, range: Range<usize>, name: Option<usize>) -> Vec<&'r Attribute<'a>> {
        let tokens = self.tokens;
        let mut attributes = Vec::new();
        let mut index = range.start;
        while index < range.end {
            let next = tokens.after(index);
            if let Some(end) = tokens.after_attribute(index) {
                for attribute in self.attributes.within(index..end) {
                    if attribute.is_for_layout() && attribute.position == Position::InDeclaration {
                        attributes.push(attribute);
                    }
                }
                index = end;
            } else if name.is_some_and(|name| (index..next).contains(&name)) {
                index += 1;
            } else if tokens.text(index) == "<" && name.is_none() {
                let end = tokens.after_angles(index, range.end, List::Arguments);
                index = end.unwrap_or(range.end);
            } else {
                index = next;
            }
        }
        attributes
    }

    fn type_in(&self, specifiers: Range<usize>, is_definition: bool, edits: &Edits) -> Type {
        let tokens = self.tokens;
        let mut text = String::new();
        let mut words = Vec::new();
        let mut index = tokens.skip_attributes(specifiers.start);
        while index < specifiers.end {
            let word = tokens.text(index);
            if is_definition && matches!(word, "class" | "struct" | "union" | "enum") {
                return self.defined_type(index);
            }
            let mut next = tokens.after(index);
            if word == "<" {
                let end = tokens.after_angles(index, specifiers.end, List::Arguments);
                next = end.unwrap_or(specifiers.end);
            }
            if !matches!(word, "mutable" | "const" | "volatile") {
                text += &edits.text_of(tokens, index..next);
                text += " ";
                words.push(word);
            }
            index = tokens.skip_attributes(next);
        }
        words.retain(|word| !matches!(*word, "signed" | "unsigned"));
        let alignment = match words[..] {
            [] => built_in_alignment("int"),
            [name] | ["std", "::", name] => built_in_alignment(name),
            [size @ ("short" | "long"), "int" | "long", ..] => built_in_alignment(size),
            _ => None,
        };
        match alignment {
            Some(alignment) => Type::Plain(alignment),
            None => Type::Named(text),
        }
    }

    fn defined_type(&self, keyword: usize) -> Type {
        let tokens = self.tokens;
        let mut head = keyword + 1;
        if matches!(tokens.text(head), "class" | "struct") {
            head += 1;
        }
        head = tokens.skip_attributes(head);
        if tokens.is_word(head) {
            return Type::Named(format!("{} {}", tokens.text(keyword), tokens.text(head)));
        }
        let name = format!("__rtc_unnamed_{keyword}");
        Type::Unnamed { name, head }
    }
}
