//! The start of a declaration: its keywords and its type, which may define a class or an enum.

use super::declaration::{ClassBody, Kind};
use super::names::{Ending, QualifiedName, TYPE_OPERATORS};
use super::parse::Parser;

const BUILTIN_TYPES: [&str; 17] = [
    "void", "bool", "char", "wchar_t", "char8_t", "char16_t", "char32_t", "short", "int", "long",
    "signed", "unsigned", "float", "double", "auto", "__int64", "__int128",
];

/// The keywords that make no difference to the slicer.
const OTHER_SPECIFIERS: [&str; 10] = [
    "extern",
    "volatile",
    "mutable",
    "register",
    "thread_local",
    "constinit",
    "typename",
    "__restrict",
    "__restrict__",
    "__forceinline",
];

pub(super) fn is_builtin_type(word: &str) -> bool {
    BUILTIN_TYPES.contains(&word)
}

/// What a declaration has for a type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    /// A constructor, a destructor, a conversion operator and a deduction guide have none.
    Absent,
    Builtin,
    Named,
    /// It starts with `class`, `struct`, `union` or `enum`.
    Elaborated,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn read_specifiers_and_declarators(&mut self) -> Option<Kind> {
        let mut found = Type::Absent;
        let mut elaborated = None;
        loop {
            self.read_attributes();
            let word = self.peek();
            if self.read_keyword() {
                continue;
            }
            if is_builtin_type(word) {
                // A word before `void` is no type, but a misspelt keyword or an undefined macro.
                if found == Type::Named && word != "auto" {
                    return None;
                }
                self.has_placeholder |= word == "auto";
                found = Type::Builtin;
                self.advance();
            } else if found != Type::Absent {
                break;
            } else if matches!(word, "class" | "struct" | "union" | "enum") {
                elaborated = self.read_class_or_enum()?;
                found = Type::Elaborated;
            } else if self.read_type_name()? {
                found = Type::Named;
            } else {
                break;
            }
        }
        if found == Type::Elaborated && self.peek() == ";" {
            // With no declarator, `struct A;` declares `A` even though it defines nothing.
            if let Some(name) = elaborated {
                self.declaration.names.extend(name.last);
            }
            return Some(Kind::Type);
        }
        self.read_declarators(found)
    }

    /// Reads the next token if it is a keyword that is not a type.
    fn read_keyword(&mut self) -> bool {
        let word = self.peek();
        let specifiers = &mut self.declaration.specifiers;
        match word {
            "const" => specifiers.is_const = true,
            "constexpr" | "consteval" => specifiers.is_constexpr = true,
            "inline" | "__inline" | "__inline__" => specifiers.is_inline = true,
            "static" => specifiers.is_static = true,
            "virtual" => specifiers.is_virtual = true,
            "friend" => specifiers.is_friend = true,
            "typedef" => specifiers.is_typedef = true,
            "explicit" => {}
            _ if OTHER_SPECIFIERS.contains(&word) => {}
            _ => return false,
        }
        self.advance();
        let has_operand = match word {
            "explicit" => self.peek() == "(",
            "extern" => self.tokens.is_literal(self.at),
            _ => false,
        };
        if has_operand {
            self.advance();
        }
        true
    }

    /// Reads the next name if it is a type's, and says whether it was.
    fn read_type_name(&mut self) -> Option<bool> {
        let tokens = self.tokens;
        if TYPE_OPERATORS.contains(&self.peek()) && tokens.text(self.at + 2) == "auto" {
            self.has_placeholder = true;
        }
        let name = tokens.qualified_name(self.at, self.end)?;
        let is_called = tokens.text(tokens.skip_attributes(name.end)) == "(";
        let is_constructor = name.last == name.qualifier.or(self.class_name);
        let is_deduction_guide = tokens.text(tokens.after(name.end)) == "->";
        let is_type = match name.ending {
            Ending::Identifier | Ending::Arguments => {
                !is_called || !(is_constructor || is_deduction_guide)
            }
            Ending::Destructor | Ending::Operator => false,
            Ending::Star => return None,
        };
        if is_type {
            // CUDA 11's texture and surface references are device variables with no annotation.
            self.declaration.specifiers.device |= name.ending == Ending::Arguments
                && name.qualifier.is_none()
                && matches!(name.last, Some("texture" | "surface"));
            self.at = name.end;
        }
        Some(is_type)
    }

    /// Gives the type's name, if it has one.
    fn read_class_or_enum(&mut self) -> Option<Option<QualifiedName<'a>>> {
        let is_enum = self.peek() == "enum";
        self.advance();
        let is_scoped = is_enum && (self.accept("class") || self.accept("struct"));
        self.read_attributes();
        let mut name = None;
        if self.is_at_word() || self.peek() == "::" {
            let found = self.tokens.qualified_name(self.at, self.end)?;
            self.at = found.end;
            name = Some(found);
        }
        self.read_attributes();
        if self.peek() == "final" && matches!(self.tokens.text(self.at + 1), "{" | ":") {
            self.advance();
        }
        if self.accept(":") {
            self.read_bases()?;
        }
        if self.peek() != "{" {
            return Some(name);
        }

        self.declaration.defines_type = true;
        self.declaration.defines_unnamed_type = name.is_none();
        self.declaration.qualifier = name.and_then(|name| name.qualifier);
        let last = name.and_then(|name| name.last);
        self.declaration.names.extend(last);
        let members = self.at + 1..self.tokens.partner(self.at);
        if !is_enum {
            self.declaration.class = Some(ClassBody {
                name: last,
                members,
            });
        } else if !is_scoped {
            self.add_enumerators(members.start, members.end);
        }
        self.advance();
        Some(name)
    }

    /// Passes a class's bases, or an enum's underlying type.
    fn read_bases(&mut self) -> Option<()> {
        loop {
            self.read_attributes();
            match self.peek() {
                "{" | ";" => return Some(()),
                "," | "..." | "public" | "protected" | "private" | "virtual" => self.advance(),
                _ => self.at = self.tokens.qualified_name(self.at, self.end)?.end,
            }
        }
    }

    /// A comma between template arguments adds a name too many, which does no harm.
    fn add_enumerators(&mut self, start: usize, end: usize) {
        let mut index = start;
        while index < end {
            if self.tokens.is_word(index) && matches!(self.tokens.previous(index), "{" | ",") {
                self.declaration.names.push(self.tokens.text(index));
            }
            index = self.tokens.after(index);
        }
    }
}
