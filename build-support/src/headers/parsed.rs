//! Running bindgen, and parsing what it writes.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::Command;

use bindgen::{Builder, EnumVariation, Formatter, RustEdition, RustTarget};
use syn::{ForeignItem, ForeignItemFn, Item};

use crate::Result;
use crate::libraries::NativeLibrary;

/// What bindgen makes of one header.
#[derive(Debug)]
pub struct Header {
    /// The types and the constants.
    pub types: Vec<Item>,
    /// The functions, under the names of their symbols.
    pub functions: Vec<ForeignItemFn>,
}

/// Which of a header's items to bind. The types that they need come with them.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// All that the file itself declares.
    WholeFile,
    /// The functions, types and constants whose names match a regular expression.
    Names(&'a str),
}

impl Header {
    /// Runs bindgen over `library`'s header, which is the file at `path`.
    ///
    /// # Errors
    ///
    /// There is no libclang, or it cannot parse the header.
    pub fn read(library: &NativeLibrary, path: &Path, selection: Selection<'_>) -> Result<Self> {
        let builder = builder(library, path)?;
        let rust = generate(match selection {
            Selection::WholeFile => builder.allowlist_file(format!(r".*\b{}", library.header)),
            Selection::Names(names) => builder.allowlist_item(names),
        })?;
        let file = syn::parse_file(&rust)
            .map_err(|error| format!("bindgen's output cannot be parsed: {error}"))?;
        Ok(Self::from_items(file.items))
    }

    pub(super) fn from_items(items: Vec<Item>) -> Self {
        let mut types = Vec::new();
        let mut functions = Vec::new();
        for item in items {
            let Item::ForeignMod(block) = item else {
                types.push(item);
                continue;
            };
            for declaration in block.items {
                if let ForeignItem::Fn(function) = declaration {
                    functions.push(function);
                }
            }
        }
        Self { types, functions }
    }
}

/// The name that C programs call a symbol by. `cuda.h` defines `cuLinkCreate` as `cuLinkCreate_v2`.
pub fn c_name(symbol: &str) -> &str {
    exported_name(symbol).trim_end_matches("_v2")
}

/// The name under which every release of a library exports a symbol. `nvJitLink.h` declares
/// `__nvJitLinkCreate_12_8`, and the library has that function as `nvJitLinkCreate` too.
pub fn exported_name(symbol: &str) -> &str {
    match symbol.strip_prefix("__") {
        Some(versioned) => versioned.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit()),
        None => symbol,
    }
}

fn builder(library: &NativeLibrary, path: &Path) -> Result<Builder> {
    let Some(path) = path.to_str() else {
        return Err(format!("{path:?} is not UTF-8. Rename it."));
    };
    let rust = RustTarget::stable(85, 0).map_err(|error| error.to_string())?;
    let mut builder = bindgen::builder()
        .header(path)
        // A newer library returns values that no Rust enum of ours would have.
        .default_enum_style(EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        // The status gets a `Debug` of its own, which prints its C name.
        .no_debug(library.status)
        .generate_comments(false)
        .disable_header_comment()
        .layout_tests(false)
        .use_core()
        .rust_target(rust)
        .rust_edition(RustEdition::Edition2024)
        .formatter(Formatter::None);
    // conda-forge's libclang comes without `stddef.h`, so the C compiler's is borrowed.
    if let Some(folder) = c_compiler_headers() {
        builder = builder.clang_arg(format!("-idirafter{folder}"));
    }
    Ok(builder)
}

fn c_compiler_headers() -> Option<String> {
    let mut command = Command::new("cc");
    let output = command.arg("-print-file-name=include").output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    // A compiler that has no such folder prints the bare name back.
    if Path::new(&folder).is_absolute() {
        Some(folder)
    } else {
        None
    }
}

fn generate(builder: Builder) -> Result<String> {
    // bindgen reports a missing libclang by panicking.
    match panic::catch_unwind(AssertUnwindSafe(|| builder.generate())) {
        Ok(Ok(bindings)) => Ok(bindings.to_string()),
        Ok(Err(error)) => Err(format!("bindgen cannot read the header: {error}")),
        Err(_) => Err("bindgen found no usable libclang.\n\
                       Install it (libclang-dev, or conda-forge's libclang) and, if it is in an \
                       unusual place, set LIBCLANG_PATH."
            .to_owned()),
    }
}
