//! The attributes in the user's kept text that have an effect.

use std::ops::Range;

use crate::edits::Edits;
use crate::tokens::Tokens;
use crate::{Cause, Reference, Refusal, Settings};

/// The GNU attributes that change a layout, a symbol, an execution space, inlining or how a kernel is
/// launched. NVRTC knows them in `__attribute__` alone.
const WITH_EFFECT: &str = "\
    abi_tag alias aligned always_inline block_size cluster_dims common constant device global gnu_inline \
    grid_constant host ifunc launch_bounds local_maxnreg managed maxnreg may_alias mode nocommon noinline \
    packed section shared used weak weakref";

/// The GNU attributes that may change a layout or the code, and that no NVRTC knows. The others that it
/// lacks are hints, or steer only diagnostics or the host's code.
const LACKING: &str = "\
    copy ext_vector_type matrix_type ms_struct naked noinit persistent retain scalar_storage_order \
    selectany transparent_union vector_size";

/// The attributes that belong to a type if they follow its `}`. An enum's `aligned` does not.
pub(super) const OF_TYPES: [&str; 5] = ["abi_tag", "aligned", "may_alias", "mode", "packed"];

pub(super) const NO_UNIQUE_ADDRESS: &str = "no_unique_address";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// `__attribute__((name))`
    Gnu,
    /// `[[gnu::name]]`
    Standard,
    /// `alignas(…)`, whose name is taken to be `aligned`.
    Alignas,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// It belongs to whatever the declaration declares.
    InDeclaration,
    /// Between `struct` and the name.
    InTypeHead,
    /// After the `}` of the type that it belongs to.
    AfterType,
}

pub(super) struct Attribute<'a> {
    pub(super) name: &'a str,
    /// What is in its parentheses.
    pub(super) arguments: String,
    /// With its namespace and its arguments, but without the brackets of its list.
    pub(super) tokens: Range<usize>,
    /// The index at which its list starts.
    list: usize,
    pub(super) syntax: Syntax,
    pub(super) position: Position,
}

impl Attribute<'_> {
    pub(super) fn is_for_layout(&self) -> bool {
        matches!(self.name, "aligned" | "packed")
    }

    pub(super) fn is_ignored_by_nvrtc(&self) -> bool {
        self.syntax == Syntax::Standard || self.position == Position::AfterType
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }

    pub(super) fn is_removed(&self, edits: &Edits) -> bool {
        edits.is_dropped[self.tokens.start]
    }

    /// What is left of its list may be empty, which is allowed.
    pub(super) fn remove(&self, edits: &mut Edits) {
        edits.erase(self.tokens.clone());
    }

    pub(super) fn in_gnu_syntax(&self) -> String {
        match self.arguments.as_str() {
            "" => format!("__attribute__(({}))", self.name),
            arguments => format!("__attribute__(({}({arguments})))", self.name),
        }
    }
}

/// In the order of the text.
pub(super) struct Attributes<'a>(Vec<Attribute<'a>>);

impl<'a> Attributes<'a> {
    /// Refuses an attribute that NVRTC lacks.
    pub(super) fn read(
        tokens: &Tokens<'a>,
        users: &[Range<usize>],
        settings: &Settings<'_>,
        edits: &mut Edits,
    ) -> Result<Self, Refusal> {
        let mut attributes = Self(Vec::new());
        let mut index = 0;
        for range in users {
            index = index.max(range.start);
            while index < range.end {
                if !edits.is_dropped[index]
                    && let Some(end) = tokens.after_attribute(index)
                {
                    attributes.read_list(tokens, index, edits)?;
                    adapt_no_unique_address(tokens, index, settings, edits)?;
                    index = end;
                } else {
                    index += 1;
                }
            }
        }
        Ok(attributes)
    }

    fn read_list(
        &mut self,
        tokens: &Tokens<'a>,
        list: usize,
        edits: &Edits,
    ) -> Result<(), Refusal> {
        let (syntax, names) = match tokens.text(list) {
            "alignas" => (Syntax::Alignas, vec![list]),
            "[" => (Syntax::Standard, tokens.attribute_names(list)),
            "__declspec" => return Ok(()),
            _ => (Syntax::Gnu, tokens.attribute_names(list)),
        };
        for index in names {
            let name = match syntax {
                Syntax::Alignas => "aligned",
                _ => tokens.attribute_name(index),
            };
            if let Some(lacking) = LACKING.split(' ').find(|&each| each == name) {
                return Err(tokens.refusal(Cause::LackingAttribute(lacking), index));
            }
            if !WITH_EFFECT.split(' ').any(|each| each == name) {
                continue;
            }
            let mut range = index..index + 1;
            if syntax == Syntax::Standard && tokens.previous(index) == "::" {
                range.start -= 2;
            }
            let mut arguments = String::new();
            if tokens.text(index + 1) == "(" {
                range.end = tokens.after(index + 1);
                arguments = edits.text_of(tokens, index + 2..range.end - 1);
            }
            self.0.push(Attribute {
                name,
                arguments,
                tokens: range,
                list,
                syntax,
                position: Position::InDeclaration,
            });
        }
        Ok(())
    }

    pub(super) fn within(&self, range: Range<usize>) -> &[Attribute<'a>] {
        &self.0[self.positions_of(range)]
    }

    pub(super) fn within_mut(&mut self, range: Range<usize>) -> &mut [Attribute<'a>] {
        let positions = self.positions_of(range);
        &mut self.0[positions]
    }

    fn positions_of(&self, range: Range<usize>) -> Range<usize> {
        let position_of = |index| self.0.partition_point(|each| each.tokens.start < index);
        position_of(range.start)..position_of(range.end.max(range.start))
    }

    /// Of two alignments, the compilers take different ones for a variable, a typedef or an enum.
    /// Classes and their members have only one left by now.
    pub(super) fn check_for_two_alignments(
        &self,
        tokens: &Tokens<'_>,
        edits: &Edits,
    ) -> Result<(), Refusal> {
        let mut previous: Option<&Attribute<'_>> = None;
        for attribute in &self.0 {
            if attribute.name != "aligned" || attribute.is_removed(edits) {
                continue;
            }
            if let Some(previous) = previous
                && !attribute.is_same_as(previous)
                && attribute.position == previous.position
                && (attribute.syntax, previous.syntax) != (Syntax::Alignas, Syntax::Alignas)
                && are_in_one_declarator(tokens, previous.list..attribute.list)
            {
                return Err(tokens.refusal(Cause::TwoAlignments, attribute.list));
            }
            previous = Some(attribute);
        }
        Ok(())
    }

    /// Closes each `[[…]]` before a GNU attribute, and opens it again after it.
    pub(super) fn respell_standard_syntax(&self, tokens: &Tokens<'_>, edits: &mut Edits) {
        for attribute in &self.0 {
            if attribute.syntax != Syntax::Standard || attribute.is_removed(edits) {
                continue;
            }
            let Range { start, end } = attribute.tokens;
            let name = if tokens.text(start + 1) == "::" {
                start + 2
            } else {
                start
            };
            edits.replace(start..name, "]] __attribute__((".to_owned());
            if tokens.is_using_gnu(attribute.list) {
                edits.insert(end, ")) [[using gnu:");
            } else {
                edits.insert(end, ")) [[");
            }
        }
    }
}

fn are_in_one_declarator(tokens: &Tokens<'_>, between: Range<usize>) -> bool {
    let mut index = between.start;
    while index < between.end {
        if matches!(tokens.text(index), ";" | "," | "{" | "}" | ")" | "=") {
            return false;
        }
        index = tokens.after(index);
    }
    index == between.end
}

/// GCC knows this attribute in every dialect and under its reserved name too. NVRTC knows only its
/// plain name, since C++20.
fn adapt_no_unique_address(
    tokens: &Tokens<'_>,
    list: usize,
    settings: &Settings<'_>,
    edits: &mut Edits,
) -> Result<(), Refusal> {
    if tokens.text(list) != "[" {
        return Ok(());
    }
    for index in list + 2..tokens.partner(list) {
        if tokens.attribute_name(index) != NO_UNIQUE_ADDRESS {
            continue;
        }
        if tokens.previous(index) == "::" {
            if settings.reference == Reference::NvccOnWindows && tokens.text(index - 2) == "msvc" {
                let cause = Cause::LackingAttribute("msvc::no_unique_address");
                return Err(tokens.refusal(cause, index));
            }
        } else if !settings.has_cpp20 {
            return Err(tokens.refusal(Cause::NoUniqueAddress, index));
        } else if tokens.text(index) != NO_UNIQUE_ADDRESS {
            edits.replace(index..index + 1, NO_UNIQUE_ADDRESS.to_owned());
        }
    }
    Ok(())
}
