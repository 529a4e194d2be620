//! The symbols of a cubin or of PTX.

use std::collections::BTreeSet;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolFlags, SymbolKind};
use rtc::InputKind;

/// The bit in a cubin symbol's `st_other` that marks a kernel.
const STO_CUDA_ENTRY: u8 = 0x10;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// The directives that start a PTX declaration of a kernel, or of a symbol that other inputs see.
const DECLARATION_STARTS: &[&str] = &[".visible", ".extern", ".weak", ".common", ".entry"];

/// The directives that say what a PTX declaration declares.
const DECLARATION_KINDS: &[&str] = &[".entry", ".func", ".global", ".const", ".shared"];

/// A name comes early in its declaration, so it is searched for only up to this many groups in
/// parentheses.
const MAX_GROUPS_BEFORE_NAME: usize = 3;

/// The names that an image defines and needs.
#[derive(Debug, Default)]
pub struct Symbols {
    /// The kernels that it defines.
    pub kernels: BTreeSet<String>,
    /// Definitions that no other input may repeat.
    pub strong: BTreeSet<String>,
    /// Definitions that another input may repeat.
    pub weak: BTreeSet<String>,
    /// What another input has to define.
    pub undefined: BTreeSet<String>,
}

impl Symbols {
    /// Returns `None` unless the image is PTX or a readable cubin.
    pub fn of(image: &[u8]) -> Option<Self> {
        let mut symbols = match InputKind::detect(image)? {
            InputKind::Cubin => Self::of_cubin(image)?,
            InputKind::Ptx => Self::of_ptx(&String::from_utf8_lossy(image)),
            _ => return None,
        };
        symbols.undefined.retain(|name| {
            let is_defined = symbols.strong.contains(name) || symbols.weak.contains(name);
            !is_defined && !is_provided_at_load(name)
        });
        Some(symbols)
    }

    fn of_cubin(image: &[u8]) -> Option<Self> {
        let elf = ElfFile64::<Endianness>::parse(image).ok()?;
        let mut symbols = Self::default();
        for symbol in elf.symbols() {
            let name = symbol.name().ok()?.to_owned();
            if is_kernel(&symbol) {
                symbols.kernels.insert(name.clone());
            }
            if !symbol.is_global() || symbol.is_common() {
                continue;
            }
            if symbol.is_undefined() {
                // Only functions count, because dynamic shared memory is undefined until the launch.
                if !symbol.is_weak() && symbol.kind() == SymbolKind::Text {
                    symbols.undefined.insert(name);
                }
            } else if symbol.is_weak() {
                symbols.weak.insert(name);
            } else {
                symbols.strong.insert(name);
            }
        }
        Some(symbols)
    }

    fn of_ptx(text: &str) -> Self {
        let mut symbols = Self::default();
        let mut rest = text;
        while !rest.is_empty() {
            if let Some(declaration) = Declaration::parse(rest) {
                symbols.add_declaration(&declaration);
            }
            rest = skip_line(rest);
        }
        symbols
    }

    fn add_declaration(&mut self, declaration: &Declaration<'_>) {
        let name = declaration.name.to_owned();
        if declaration.kind == ".entry" && declaration.linkage != ".extern" {
            self.kernels.insert(name.clone());
        }
        match declaration.linkage {
            ".extern" if declaration.kind != ".shared" => {
                self.undefined.insert(name);
            }
            ".visible" if !declaration.is_prototype => {
                self.strong.insert(name);
            }
            ".weak" | ".common" => {
                self.weak.insert(name);
            }
            _ => {}
        }
    }
}

/// Whether a cubin's symbol is a kernel that the cubin defines.
pub(crate) fn is_kernel<'a>(symbol: &impl ObjectSymbol<'a>) -> bool {
    let SymbolFlags::Elf { st_other, .. } = symbol.flags() else {
        return false;
    };
    st_other.0 & STO_CUDA_ENTRY != 0 && !symbol.is_undefined()
}

/// A declaration in PTX.
struct Declaration<'a> {
    /// The first directive, which is `.entry` for a kernel that states no linkage.
    linkage: &'a str,
    kind: &'a str,
    name: &'a str,
    /// Whether it declares a function and gives it no body.
    is_prototype: bool,
}

impl<'a> Declaration<'a> {
    /// Reads the declaration that `text` starts with, which may span several lines.
    fn parse(text: &'a str) -> Option<Self> {
        if !starts_declaration(text) {
            return None;
        }
        let (head, rest) = text.split_at(declaration_end(text)?);
        let words = words_outside_parentheses(head);
        let kind = *words.iter().find(|word| DECLARATION_KINDS.contains(word))?;
        let name = *words.iter().find(|word| !is_directive_or_number(word))?;
        let is_function = matches!(kind, ".func" | ".entry");
        Some(Self {
            linkage: words[0],
            kind,
            name,
            is_prototype: is_function && rest.starts_with(';'),
        })
    }
}

fn starts_declaration(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '\t']);
    DECLARATION_STARTS
        .iter()
        .any(|start| text.starts_with(start))
}

/// The offset of the `{`, `;` or `=` that ends the declaration at the start of `text`.
fn declaration_end(text: &str) -> Option<usize> {
    for (offset, delimiter) in text.match_indices(['{', ';', '=', '\n']) {
        if delimiter != "\n" {
            return Some(offset);
        }
        // Giving up at the next declaration keeps the scan of the whole text linear.
        if starts_declaration(&text[offset + 1..]) {
            return None;
        }
    }
    None
}

fn words_outside_parentheses(text: &str) -> Vec<&str> {
    let mut outside = Vec::new();
    for (index, part) in text.split('(').enumerate() {
        if let Some((_, after_group)) = part.rsplit_once(')') {
            outside.push(after_group);
        } else if index == 0 {
            outside.push(part);
        }
        if outside.len() > MAX_GROUPS_BEFORE_NAME {
            break;
        }
    }
    outside
        .into_iter()
        .flat_map(|part| part.split(|c: char| c.is_whitespace() || c == '['))
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_directive_or_number(word: &str) -> bool {
    word.starts_with(|c: char| c == '.' || c.is_ascii_digit())
}

/// The text after the first line, and after any block comment that the line leaves open.
fn skip_line(text: &str) -> &str {
    let Some((line, rest)) = text.split_once('\n') else {
        return "";
    };
    if !opens_block_comment(line) {
        return rest;
    }
    match rest.split_once("*/") {
        Some((_, after_comment)) => after_comment,
        None => "",
    }
}

fn opens_block_comment(line: &str) -> bool {
    let code = line.split("//").next().unwrap_or(line);
    let Some(start) = code.rfind("/*") else {
        return false;
    };
    // On a line with a string, the `/*` may be a part of the string.
    !code[start..].contains("*/") && !code.contains('"')
}

/// The kernels of an image's cubins, as far as they can be seen: a fatbin may compress them.
pub fn visible_kernels(image: &[u8]) -> BTreeSet<String> {
    let mut starts = vec![0];
    if InputKind::detect(image) == Some(InputKind::Fatbin) {
        starts.extend(memchr::memmem::find_iter(image, ELF_MAGIC));
    }
    let mut kernels = BTreeSet::new();
    for start in starts {
        if let Some(symbols) = Symbols::of(&image[start..]) {
            kernels.extend(symbols.kernels);
        }
    }
    kernels
}

/// Whether the driver, or OptiX, supplies the symbol when the image is loaded.
fn is_provided_at_load(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "vprintf",
        "vfprintf",
        "malloc",
        "free",
        "__assertfail",
        "__profile",
    ];
    const PREFIXES: &[&str] = &["__cuda", "__nv_aligned_device_malloc", "_optix_", ".nv."];

    if marks_unsupported(name) {
        return false;
    }
    NAMES.contains(&name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || is_device_runtime_function(name)
}

/// Whether the name is `cuda` or `cnp` and then a capital letter, as `cudaMalloc` is.
fn is_device_runtime_function(name: &str) -> bool {
    for prefix in ["cuda", "cnp"] {
        if let Some(rest) = name.strip_prefix(prefix) {
            return rest.starts_with(|c: char| c.is_ascii_uppercase());
        }
    }
    false
}

/// Whether `text` names one of the functions that libcu++ declares and never defines, so that a use of
/// something unsupported fails to link.
pub fn marks_unsupported(text: &str) -> bool {
    text.contains("supported_before_SM_")
}
