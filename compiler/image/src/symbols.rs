//! The symbols of a cubin or of PTX.

use std::collections::{BTreeMap, BTreeSet};

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolFlags, SymbolKind};
use rtc::InputKind;

use crate::ptx::{Kind, Linkage, Parser, Prototype};

/// The bit in a cubin symbol's `st_other` that marks a kernel.
const STO_CUDA_ENTRY: u8 = 0x10;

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
    /// Those of the symbols that other inputs see or define. Only PTX has them.
    pub prototypes: BTreeMap<String, Prototype>,
}

impl Symbols {
    /// Returns `None` unless the image is PTX or a readable cubin.
    pub fn of(image: &[u8]) -> Option<Self> {
        let mut symbols = match InputKind::detect(image)? {
            InputKind::Cubin => Self::of_cubin(image)?,
            InputKind::Ptx => Self::of_ptx(image),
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

    fn of_ptx(text: &[u8]) -> Self {
        let mut symbols = Self::default();
        let mut parser = Parser::new(text);
        while let Some(declaration) = parser.next_readable() {
            let name = declaration.name;
            let is_function = matches!(declaration.kind, Kind::Kernel | Kind::Function);
            let is_defined = declaration.has_block || !is_function;
            if declaration.kind == Kind::Kernel && is_defined {
                symbols.kernels.insert(name.to_owned());
            }
            let set = match declaration.linkage {
                Linkage::Extern if declaration.kind != Kind::Shared => &mut symbols.undefined,
                Linkage::Visible if is_defined => &mut symbols.strong,
                Linkage::Weak => &mut symbols.weak,
                _ => continue,
            };
            set.insert(name.to_owned());
            if let Some(prototype) = Prototype::of(&declaration) {
                symbols.prototypes.insert(name.to_owned(), prototype);
            }
        }
        symbols
    }
}

/// Whether a cubin's symbol is a kernel that the cubin defines.
pub(crate) fn is_kernel<'a>(symbol: &impl ObjectSymbol<'a>) -> bool {
    let SymbolFlags::Elf { st_other, .. } = symbol.flags() else {
        return false;
    };
    st_other.0 & STO_CUDA_ENTRY != 0 && !symbol.is_undefined()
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
        // PTX with `__float128` declares this, and never calls it.
        "__gxx_personality_v0",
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
