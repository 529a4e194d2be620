//! The symbols of a cubin or of PTX.

use std::collections::BTreeSet;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolFlags};
use rtc::InputKind;

/// The bit in a cubin symbol's `st_other` that marks a kernel.
const ENTRY: u8 = 0x10;

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    pub(crate) kernels: BTreeSet<String>,
    /// Definitions that no other input may repeat, and those that it may.
    pub(crate) strong: BTreeSet<String>,
    pub(crate) weak: BTreeSet<String>,
    /// What another input has to define.
    pub(crate) undefined: BTreeSet<String>,
}

impl Symbols {
    /// `None` for any other kind of image.
    pub(crate) fn of(image: &[u8]) -> Option<Self> {
        let mut symbols = match InputKind::detect(image)? {
            InputKind::Cubin => Self::of_cubin(image)?,
            InputKind::Ptx => Self::of_ptx(&String::from_utf8_lossy(image)),
            _ => return None,
        };
        let (strong, weak) = (&symbols.strong, &symbols.weak);
        symbols
            .undefined
            .retain(|name| !is_provided(name) && !strong.contains(name) && !weak.contains(name));
        Some(symbols)
    }

    fn of_cubin(image: &[u8]) -> Option<Self> {
        let mut symbols = Self::default();
        for symbol in ElfFile64::<Endianness>::parse(image).ok()?.symbols() {
            let name = symbol.name().ok()?.to_owned();
            let is_entry = matches!(symbol.flags(), SymbolFlags::Elf { st_other, .. } if st_other.0 & ENTRY != 0);
            if is_entry && !symbol.is_undefined() {
                symbols.kernels.insert(name.clone());
            }
            match (symbol.is_undefined(), symbol.is_weak()) {
                _ if !symbol.is_global() || symbol.is_common() => false,
                (true, true) => false,
                // Dynamic shared memory is undefined until the launch.
                (true, false) => {
                    symbol.kind() == object::SymbolKind::Text && symbols.undefined.insert(name)
                }
                (false, true) => symbols.weak.insert(name),
                (false, false) => symbols.strong.insert(name),
            };
        }
        Some(symbols)
    }

    fn of_ptx(text: &str) -> Self {
        let mut symbols = Self::default();
        let mut rest = text;
        while !rest.is_empty() {
            if let Some((linkage, kind, name, is_prototype)) =
                declaration(rest.trim_start_matches([' ', '\t']))
            {
                if kind == ".entry" && linkage != ".extern" {
                    symbols.kernels.insert(name.to_owned());
                }
                match linkage {
                    ".extern" if kind != ".shared" => symbols.undefined.insert(name.to_owned()),
                    ".visible" if !is_prototype => symbols.strong.insert(name.to_owned()),
                    ".weak" | ".common" => symbols.weak.insert(name.to_owned()),
                    _ => false,
                };
            }
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            let code = line.split("//").next().unwrap_or(line);
            let opens_comment = code
                .rfind("/*")
                .is_some_and(|at| !code[at..].contains("*/") && !code.contains('"'));
            rest = if opens_comment {
                after.split_once("*/").map_or("", |(_, after)| after)
            } else {
                after
            };
        }
        symbols
    }
}

/// The linkage, kind and name of the PTX declaration that `text` starts with, and whether it is a
/// function with no body.
fn declaration(text: &str) -> Option<(&str, &str, &str, bool)> {
    let declares = |line: &str| {
        [".visible", ".extern", ".weak", ".common", ".entry"]
            .iter()
            .any(|start| line.trim_start_matches([' ', '\t']).starts_with(start))
    };
    if !declares(text) {
        return None;
    }
    // It ends before the next one begins, which keeps the whole scan linear.
    let mut marks = text.match_indices(['{', ';', '=', '\n']);
    let (end, _) = marks
        .find(|&(at, mark)| mark != "\n" || declares(&text[at + 1..]))
        .filter(|(_, mark)| *mark != "\n")?;
    // The name is the first word outside parentheses that is no directive and no number.
    let outside = text[..end]
        .split('(')
        .map(|part| part.rsplit(')').next().unwrap_or(part));
    let mut outside = outside
        .zip(text[..end].split('('))
        .enumerate()
        .filter(|(index, (_, part))| *index == 0 || part.contains(')'));
    let words: Vec<_> = outside
        .by_ref()
        .take(4)
        .flat_map(|(_, (part, _))| part.split(|c: char| c.is_whitespace() || c == '['))
        .filter(|word| !word.is_empty())
        .collect();
    let kind = words
        .iter()
        .find(|word| [".entry", ".func", ".global", ".const", ".shared"].contains(word))?;
    let name = words
        .iter()
        .find(|word| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit()))?;
    Some((
        words[0],
        kind,
        name,
        matches!(*kind, ".func" | ".entry") && text.as_bytes()[end] == b';',
    ))
}

/// The kernels of an image's cubins, as far as they can be seen: a fatbin may compress them.
pub(crate) fn visible_kernels(image: &[u8]) -> BTreeSet<String> {
    let is_fatbin = InputKind::detect(image) == Some(InputKind::Fatbin);
    let starts = memchr::memmem::find_iter(image, b"\x7fELF").filter(|_| is_fatbin);
    starts
        .chain([0])
        .filter_map(|at| Symbols::of(&image[at..]))
        .flat_map(|symbols| symbols.kernels)
        .collect()
}

/// Whether the driver, or OptiX, supplies the symbol when the image is loaded.
fn is_provided(name: &str) -> bool {
    let is_runtimes = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    [
        "vprintf",
        "vfprintf",
        "malloc",
        "free",
        "__assertfail",
        "__profile",
    ]
    .contains(&name)
        || ["cuda", "cnp"].into_iter().any(is_runtimes)
        || ["__cuda", "__nv_aligned_device_malloc", "_optix_", ".nv."]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}
