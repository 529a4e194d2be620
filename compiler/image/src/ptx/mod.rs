//! The declarations of PTX, from which its kernels, its symbols and its constants are all read.

mod dynamic_shared;
mod join;
mod kernels;
mod prototype;
mod shared_variables;
mod tokens;
mod types;
mod variables;

pub use self::dynamic_shared::differ_in_dynamic_shared;
pub use self::join::{EMPTY_KERNEL_MARK, join};
pub(crate) use self::kernels::kernels;
pub use self::prototype::Prototype;
pub use self::shared_variables::share_written_variable;
use self::tokens::{Tokens, is_name, misplaced};
pub(crate) use self::variables::variables;
use crate::Arch;
use crate::error::Refusal;

/// The directives that start the declaration of a kernel, or of a symbol that other images see.
const SYMBOL_STARTS: [&str; 5] = [".visible", ".extern", ".weak", ".common", ".entry"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linkage {
    Internal,
    Visible,
    Weak,
    Extern,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Kernel,
    Function,
    /// A variable in global or constant memory.
    Variable,
    Shared,
}

/// A function or a variable outside any function.
pub(crate) struct Declaration<'a> {
    pub(crate) linkage: Linkage,
    pub(crate) kind: Kind,
    pub(crate) name: &'a str,
    /// Whether a function has a body, or a variable a list of values.
    pub(crate) has_block: bool,
    /// The start of its statement, unless it is a later variable of a list such as `.global .u32 a, b;`.
    specifiers: Option<Tokens<'a>>,
    after_name: Tokens<'a>,
}

/// Reads only as much of each declaration as it takes to name it and to find its end.
pub(crate) struct Parser<'a> {
    tokens: Tokens<'a>,
    /// A declaration is given before its block is passed over, so a fault there does not hide it.
    is_in_block: bool,
    /// What the last variable passes on to the next, if a comma follows it.
    list: Option<(Linkage, Kind)>,
    has_inner_nul: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        let end = memchr::memchr(0, text).unwrap_or(text.len());
        Self {
            tokens: Tokens::new(&text[..end]),
            is_in_block: false,
            list: None,
            has_inner_nul: text[end..].iter().any(|&byte| byte != 0),
        }
    }

    /// Reads `.version` and `.target`, and gives the arch. A caller that needs no arch may leave this out.
    fn read_header(&mut self) -> Result<Arch, Refusal> {
        if self.has_inner_nul {
            return Err(Refusal::damaged("the text has a NUL before its end"));
        }
        self.tokens.expect(".version")?;
        self.tokens.require()?;
        self.tokens.expect(".target")?;
        let mut target = None;
        loop {
            if let Some(mut arch) = Arch::parse(self.tokens.require()?) {
                arch.is_virtual = true;
                target = Some(arch);
            }
            if !self.tokens.accept(",")? {
                return target.ok_or_else(|| Refusal::damaged("its `.target` names no arch"));
            }
        }
    }

    /// The next declaration, or `None` at the end of the text.
    pub(crate) fn next(&mut self) -> Result<Option<Declaration<'a>>, Refusal> {
        loop {
            if self.is_in_block {
                self.is_in_block = false;
                self.tokens.skip_block()?;
            }
            if let Some((linkage, kind)) = self.list.take()
                && self.tokens.accept(",")?
            {
                return self.read_declarator(linkage, kind).map(Some);
            }
            let start = self.tokens;
            match self.tokens.next()? {
                None => return Ok(None),
                // These directives are the only ones here that end with no `;` or `}`.
                Some(".version" | ".target" | ".address_size") => self.tokens.skip_list()?,
                Some(".file") => {
                    self.tokens.number::<u32>()?;
                    self.tokens.skip_list()?;
                }
                Some(first) => {
                    if let Some(mut declaration) = self.read_statement(first)? {
                        declaration.specifiers = Some(start);
                        return Ok(Some(declaration));
                    }
                }
            }
        }
    }

    /// Like `next`, but it goes on at the next symbol after a fault. Compilers copy inline assembly into
    /// PTX unread, and it is for ptxas to report what is wrong there.
    pub(crate) fn next_readable(&mut self) -> Option<Declaration<'a>> {
        loop {
            match self.next() {
                Ok(declaration) => return declaration,
                Err(_) => self.tokens.skip_to(&SYMBOL_STARTS),
            }
        }
    }

    /// Reads from `first` to a `;` or a `{`. It gives `None` for what declares nothing, such as a section.
    fn read_statement(&mut self, first: &'a str) -> Result<Option<Declaration<'a>>, Refusal> {
        if !first.starts_with('.') && first != ";" {
            return Err(misplaced(first, "a directive"));
        }
        let mut linkage = Linkage::Internal;
        let mut token = first;
        let kind = loop {
            match token {
                ".visible" => linkage = Linkage::Visible,
                ".weak" | ".common" => linkage = Linkage::Weak,
                ".extern" => linkage = Linkage::Extern,
                ".entry" => break Kind::Kernel,
                ".func" => break Kind::Function,
                ".global" | ".const" => break Kind::Variable,
                ".shared" => break Kind::Shared,
                ";" | "{" => {
                    self.is_in_block = token == "{";
                    return Ok(None);
                }
                "}" => return Err(misplaced(token, "`;`")),
                _ => {}
            }
            token = self.tokens.require()?;
        };
        self.read_declarator(linkage, kind).map(Some)
    }

    fn read_declarator(
        &mut self,
        linkage: Linkage,
        kind: Kind,
    ) -> Result<Declaration<'a>, Refusal> {
        let name = self.read_name()?;
        let after_name = self.tokens;
        if matches!(kind, Kind::Variable | Kind::Shared) {
            self.list = Some((linkage, kind));
        }
        self.skip_to_end_or_block()?;
        Ok(Declaration {
            linkage,
            kind,
            name,
            has_block: self.is_in_block,
            specifiers: None,
            after_name,
        })
    }

    /// The name follows a variable's type and attributes, and a function's result in parentheses.
    fn read_name(&mut self) -> Result<&'a str, Refusal> {
        let mut depth = 0_usize;
        loop {
            match self.tokens.require()? {
                "(" => depth += 1,
                ")" if depth > 0 => depth -= 1,
                token @ (";" | "{" | "}") => return Err(misplaced(token, "a name")),
                token if depth == 0 && is_name(token) => return Ok(token),
                _ => {}
            }
        }
    }

    fn skip_to_end_or_block(&mut self) -> Result<(), Refusal> {
        loop {
            let before = self.tokens;
            match self.tokens.require()? {
                ";" => return Ok(()),
                "," if self.list.is_some() => {
                    self.tokens = before;
                    return Ok(());
                }
                "{" => {
                    self.is_in_block = true;
                    return Ok(());
                }
                // A function can have a `.pragma`, with its own `;`, before its body.
                ".pragma" => {
                    self.tokens.skip_list()?;
                    self.tokens.expect(";")?;
                }
                token @ ("}" | ".entry" | ".func") => return Err(misplaced(token, "`;` or `{`")),
                _ => {}
            }
        }
    }
}

/// The values of all the variables. PTX writes a string as numbers: `.b8 $str[3] = {104, 105};`.
pub(crate) fn constants(text: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut data = Vec::new();
    let mut parser = Parser::new(text);
    while let Some(declaration) = parser.next()? {
        if declaration.kind != Kind::Variable || !declaration.has_block {
            continue;
        }
        let mut tokens = declaration.after_name;
        tokens.skip_to(&["{"]);
        let mut depth = 0_usize;
        loop {
            match tokens.require()? {
                "{" => depth += 1,
                "}" if depth == 1 => {
                    // A string's NUL is left out of its values.
                    data.push(0);
                    break;
                }
                "}" => depth -= 1,
                "," => {}
                // A struct that holds a string and a pointer is written in words of eight bytes.
                token => match token.parse::<u64>() {
                    Ok(byte @ 0..=255) => data.push(byte as u8),
                    Ok(word) => data.extend(word.to_le_bytes()),
                    Err(_) => data.push(0),
                },
            }
        }
    }
    Ok(data)
}

/// Whether any function of the PTX calls another through a pointer.
pub fn calls_through_pointers(text: &[u8]) -> bool {
    let mut tokens = Tokens::new(text);
    tokens.skip_to(&[".callprototype"]);
    matches!(tokens.next(), Ok(Some(_)))
}

#[cfg(test)]
mod tests {
    use crate::{Symbols, calls_through_pointers, constants};

    const PTX: &[u8] = br#".version 8.8
.target sm_90, debug
.visible .func (.param .b32 result) prototype(.param .b32 a);
.extern .func (.param .b32 result) vprintf(.param .b64 a, .param .b64 b);
.extern .func needed();
.extern .global .align 4 .b8 table[];
.extern .shared .align 4 .b8 dynamic[];
.global .align 1 .b8 $str[3] = {104, 105};
.visible .global .align 8 .u64 mixed[2] = {generic($str), 7523094288207667809};
.visible .global .attribute(.managed) .align 4 .u32 managed = 3;
.common .global .u32 common;
.visible .global .b8 first = 1, second[2] = {111, 107}, third[] = {110, 111}, fourth;
.weak .entry inline() { // } .callprototype
} .visible .entry on_one_line(.param .newer a) { { ret; } }
.file 1 "a \" { /* .cu"
.section .debug_info { .b8 1 }
.entry last() { }
"#;

    #[test]
    fn each_symbol_has_its_linkage() {
        let symbols = Symbols::of(PTX).unwrap();
        assert_eq!(
            Vec::from_iter(symbols.kernels),
            ["inline", "last", "on_one_line"]
        );
        assert_eq!(
            Vec::from_iter(symbols.strong),
            [
                "first",
                "fourth",
                "managed",
                "mixed",
                "on_one_line",
                "second",
                "third"
            ]
        );
        assert_eq!(Vec::from_iter(symbols.weak), ["common", "inline"]);
        assert_eq!(Vec::from_iter(symbols.undefined), ["needed", "table"]);
    }

    #[test]
    fn strings_are_found_in_bytes_and_in_words() {
        let data = String::from_utf8(constants(PTX).unwrap()).unwrap();
        let strings: Vec<_> = data.split('\0').filter(|text| !text.is_empty()).collect();
        assert_eq!(strings, ["hi", "abcdefgh", "ok", "no"]);
    }

    #[test]
    fn a_comment_is_no_call_through_a_pointer() {
        assert!(!calls_through_pointers(PTX));
        assert!(calls_through_pointers(
            b".func f() { p: .callprototype ()_ (); }"
        ));
    }
}
