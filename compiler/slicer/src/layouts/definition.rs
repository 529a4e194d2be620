//! Finding the definitions of classes and enums, in functions too, and the attributes that are theirs.

use std::collections::HashMap;
use std::ops::Range;

use super::attributes::{Attribute, Attributes, OF_TYPES, Position, Syntax};
use crate::edits::Edits;
use crate::extent::{Head, head_at};
use crate::tokens::Tokens;

pub(super) struct Definition<'a> {
    /// The index of its `struct`, `class`, `union` or `enum`.
    pub(super) keyword: usize,
    pub(super) is_enum: bool,
    pub(super) name: Option<&'a str>,
    pub(super) has_bases: bool,
    /// The attributes before its name.
    pub(super) head: Range<usize>,
    /// The tokens between its braces.
    pub(super) body: Range<usize>,
    /// The `__attribute__`s after its `}`.
    trailing: Range<usize>,
    /// The attributes of each earlier `struct … NAME;` that has any.
    pub(super) earlier_heads: Vec<Range<usize>>,
}

impl<'a> Definition<'a> {
    /// The attributes that the definition gives the type itself.
    pub(super) fn attributes<'r>(&self, all: &'r Attributes<'a>) -> Vec<&'r Attribute<'a>> {
        let mut attributes = Vec::from_iter(all.within(self.head.clone()));
        for attribute in all.within(self.trailing.clone()) {
            if attribute.position == Position::AfterType {
                attributes.push(attribute);
            }
        }
        attributes
    }

    pub(super) fn move_trailing_attributes(
        &self,
        tokens: &Tokens<'a>,
        all: &Attributes<'a>,
        edits: &mut Edits,
    ) {
        for attribute in all.within(self.trailing.clone()) {
            if attribute.position == Position::AfterType && !attribute.is_removed(edits) {
                attribute.remove(edits);
                edits.insert(self.head.end, &attribute.in_gnu_syntax());
            }
        }
        // NVRTC drops an anonymous struct that defines a type, if even an empty list follows it.
        let is_anonymous = self.name.is_none() && tokens.text(self.trailing.end) == ";";
        let mut trailing = all.within(self.trailing.clone()).iter();
        if is_anonymous
            && trailing.len() > 0
            && trailing.all(|each| each.position == Position::AfterType)
        {
            edits.erase(self.trailing.clone());
        }
    }
}

/// The kept definitions in `users`. This also sets the position of each attribute of a type.
pub(super) fn all<'a>(
    tokens: &Tokens<'a>,
    users: &[Range<usize>],
    edits: &Edits,
    attributes: &mut Attributes<'a>,
) -> Vec<Definition<'a>> {
    let mut definitions = Vec::new();
    let mut earlier_heads: HashMap<&str, Vec<Range<usize>>> = HashMap::new();
    let mut end_of_last_head = 0;
    for keyword in users.iter().cloned().flatten() {
        let is_keyword = matches!(tokens.text(keyword), "class" | "struct" | "union" | "enum");
        if !is_keyword || edits.is_dropped[keyword] || keyword < end_of_last_head {
            continue;
        }
        let start = match (tokens.text(keyword), tokens.text(keyword + 1)) {
            ("enum", "class" | "struct") => keyword + 2,
            _ => keyword + 1,
        };
        let head = start..tokens.skip_attributes(start);
        for attribute in attributes.within_mut(head.clone()) {
            attribute.position = Position::InTypeHead;
        }
        if let Head::Mention { end } = head_at(tokens, keyword, tokens.len()) {
            end_of_last_head = end;
            if !head.is_empty() && tokens.text(end) == ";" {
                let name = tokens.text(head.end);
                earlier_heads.entry(name).or_default().push(head);
            }
            continue;
        }
        let mut opening = head.end;
        let mut has_bases = false;
        while !matches!(tokens.text(opening), "{" | ";" | "}" | ")" | "]" | "") {
            has_bases |= tokens.text(opening) == ":";
            opening = tokens.after(opening);
        }
        end_of_last_head = opening;
        if tokens.text(opening) != "{" {
            continue;
        }
        let name = tokens.is_word(head.end).then(|| tokens.text(head.end));
        let definition = Definition {
            keyword,
            is_enum: tokens.text(keyword) == "enum",
            name,
            has_bases,
            head,
            body: opening + 1..tokens.partner(opening),
            trailing: gnu_attributes_at(tokens, tokens.after(opening)),
            earlier_heads: earlier_heads
                .remove(name.unwrap_or_default())
                .unwrap_or_default(),
        };
        for attribute in attributes.within_mut(definition.trailing.clone()) {
            let is_for_variable = definition.is_enum && attribute.name == "aligned";
            if attribute.syntax == Syntax::Gnu
                && OF_TYPES.contains(&attribute.name)
                && !is_for_variable
            {
                attribute.position = Position::AfterType;
            }
        }
        definitions.push(definition);
    }
    definitions
}

/// After a `}`, nvcc gives a `[[…]]` and all that follows it to the declarators, as NVRTC does.
fn gnu_attributes_at(tokens: &Tokens<'_>, start: usize) -> Range<usize> {
    let mut end = start;
    while tokens.text(end).starts_with("__attribute")
        && let Some(next) = tokens.after_attribute(end)
    {
        end = next;
    }
    start..end
}
