//! Reading attributes, template arguments and qualified names, which many kinds of declaration have.

use std::ops::Range;

use super::tokens::Tokens;

/// The keywords that make a type from what follows in parentheses.
pub(super) const TYPE_OPERATORS: [&str; 6] = [
    "decltype",
    "__decltype",
    "typeof",
    "__typeof",
    "__typeof__",
    "__underlying_type",
];

/// A name such as `a::B<int>::c`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QualifiedName<'a> {
    /// The last identifier. An operator has none.
    pub(super) last: Option<&'a str>,
    /// The index of that identifier.
    pub(super) last_index: Option<usize>,
    /// The identifier before the last `::`.
    pub(super) qualifier: Option<&'a str>,
    pub(super) ending: Ending,
    /// The index after it.
    pub(super) end: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Identifier,
    /// An identifier with template arguments.
    Arguments,
    Destructor,
    Operator,
    /// `A::*`, which starts a pointer to a member.
    Star,
}

/// What a `<` starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Parameters,
    Arguments,
}

pub(super) fn is_kernel_attribute(name: &str) -> bool {
    matches!(name, "global" | "tile_global")
}

impl<'a> Tokens<'a> {
    /// The index after the attribute at `index`, if one starts there.
    pub(super) fn after_attribute(&self, index: usize) -> Option<usize> {
        match (self.text(index), self.text(index + 1)) {
            ("__attribute__" | "__attribute" | "__declspec" | "alignas", "(") => {
                Some(self.after(index + 1))
            }
            ("[", "[") => Some(self.after(index)),
            _ => None,
        }
    }

    pub(super) fn skip_attributes(&self, mut index: usize) -> usize {
        while let Some(end) = self.after_attribute(index) {
            index = end;
        }
        index
    }

    /// The indexes of the names in the attribute at `index`: `a` and `b` in `__attribute__((a, b(1)))`.
    /// Other spellings are `[[gnu::a]]`, `[[using gnu: a]]` and, on Windows, `__declspec(a)`.
    pub(super) fn attribute_names(&self, index: usize) -> Vec<usize> {
        let opening = match (self.text(index), self.text(index + 1)) {
            ("__attribute__" | "__attribute", "(") => index + 2,
            ("__declspec", "(") | ("[", "[") => index + 1,
            _ => return Vec::new(),
        };
        let is_all_gnu = self.text(index) != "[" || self.is_using_gnu(index);
        let mut names = Vec::new();
        let mut at = opening + 1;
        while at < self.partner(opening) {
            let is_gnu = match self.previous(at) {
                "::" => self.attribute_name(at - 2) == "gnu",
                _ => is_all_gnu,
            };
            if self.is_word(at) && is_gnu {
                names.push(at);
            }
            at = self.after(at);
        }
        names
    }

    /// Whether the `[[` at `index` starts `[[using gnu: …]]`.
    pub(super) fn is_using_gnu(&self, index: usize) -> bool {
        self.text(index + 2) == "using" && self.attribute_name(index + 3) == "gnu"
    }

    /// The name of an attribute, in which `__global__` and `global` are the same.
    pub(super) fn attribute_name(&self, index: usize) -> &'a str {
        self.text(index).trim_matches('_')
    }

    pub(super) fn has_kernel_attribute(&self, range: Range<usize>) -> bool {
        let mut names = range.flat_map(|index| self.attribute_names(index));
        names.any(|name| is_kernel_attribute(self.attribute_name(name)))
    }

    /// The index after the `>` that closes the `<` at `opening`, before `limit`.
    ///
    /// Only a compiler can tell whether the `<` in `N < 3` opens a list. Each one after a word is
    /// taken to, and `None` means that this came to nothing.
    pub(super) fn after_angles(&self, opening: usize, limit: usize, list: List) -> Option<usize> {
        let mut depth = 1;
        let mut is_in_default = false;
        let mut index = opening + 1;
        while index < limit {
            match self.text(index) {
                "<" if self.is_word(index - 1) => depth += 1,
                ">" if depth == 1 => return Some(index + 1),
                ">" => depth -= 1,
                "=" if list == List::Arguments || is_in_default => return None,
                "=" if depth == 1 => is_in_default = true,
                "," if depth == 1 => is_in_default = false,
                ";" | "operator" | "constexpr" | "static" | "inline" | "using" => return None,
                _ => {}
            }
            index = self.after(index);
        }
        None
    }

    pub(super) fn qualified_name(&self, start: usize, limit: usize) -> Option<QualifiedName<'a>> {
        let mut name = QualifiedName::default();
        let mut index = start;
        if self.text(index) == "::" {
            index += 1;
        }
        while index < limit {
            name.qualifier = name.last;
            if self.text(index) == "template" {
                // Anywhere but after `::` it starts a template or an instantiation.
                if index == start {
                    return None;
                }
                index += 1;
            }
            name.ending = Ending::Identifier;
            match self.text(index) {
                "operator" => {
                    name.last = None;
                    name.last_index = None;
                    name.ending = Ending::Operator;
                    name.end = self.after_operator(index, limit)?;
                    return Some(name);
                }
                "*" if index > start => {
                    name.ending = Ending::Star;
                    name.end = index + 1;
                    return Some(name);
                }
                "~" => {
                    name.ending = Ending::Destructor;
                    index += 1;
                }
                _ => {}
            }
            if !self.is_word(index) {
                return None;
            }
            name.last = Some(self.text(index));
            name.last_index = Some(index);
            index += 1;
            if TYPE_OPERATORS.contains(&self.text(index - 1)) {
                index = self.after(index);
            } else if self.text(index) == "<" {
                index = self.after_angles(index, limit, List::Arguments)?;
                if name.ending == Ending::Identifier {
                    name.ending = Ending::Arguments;
                }
            }
            if self.text(index) != "::" {
                name.end = index;
                return Some(name);
            }
            index += 1;
        }
        None
    }

    /// The index of the `(` that starts the parameters of the operator at `keyword`.
    fn after_operator(&self, keyword: usize, limit: usize) -> Option<usize> {
        let mut index = keyword + 1;
        if self.text(index) == "(" {
            index = self.after(index);
        }
        while index < limit {
            match self.text(index) {
                "(" => return Some(index),
                "decltype" => index = self.after(index + 1),
                "<" if self.is_word(index - 1) && index > keyword + 1 => {
                    index = self.after_angles(index, limit, List::Arguments)?;
                }
                _ => index = self.after_attribute(index).unwrap_or(self.after(index)),
            }
        }
        None
    }

    /// Whether the `{` at `index` is that of `requires (…) {…}`, rather than a function's body after a
    /// clause such as `requires (N > 1)`.
    pub(super) fn opens_requirements(&self, index: usize) -> bool {
        if self.previous(index) == "requires" {
            return true;
        }
        if self.previous(index) != ")" {
            return false;
        }
        let parameters = self.partner(index - 1);
        self.previous(parameters) == "requires"
            && matches!(
                self.previous(parameters - 1),
                "requires" | "&&" | "|" | "=" | "or"
            )
    }
}
