//! The Rust file that embeds the images. Users' text enters it only as escaped string literals.

use std::collections::HashMap;
use std::path::Path;

use super::file::KernelFile;
use crate::util::files;
use crate::{Bindings, Error, Output, Result};

/// Stands for an image that was not compiled. A driver reads it as PTX, up to the NUL, and refuses it.
const PLACEHOLDER: &str = "This kernel was not compiled, because DOCS_RS was set.\0";

/// What one module holds.
pub(super) struct Contents<'a> {
    image: &'a [u8],
    extension: &'static str,
    ptx: Option<&'a str>,
    kernels: &'a [String],
    instantiations: Vec<(&'a str, &'a str)>,
    symbols_by_name: Vec<(String, &'a str)>,
    bindings: Option<String>,
}

impl<'a> Contents<'a> {
    pub(super) fn of(output: &'a Output, bindings: Option<Bindings>) -> Result<Self> {
        Ok(Self {
            image: output.image(),
            extension: output.emit().extension(),
            ptx: output.ptx(),
            kernels: output.kernels(),
            instantiations: output.symbols().collect(),
            symbols_by_name: output.symbols_by_name(),
            bindings: bindings.map(|each| each.generate(output)).transpose()?,
        })
    }

    pub(super) fn placeholder() -> Self {
        Self {
            image: PLACEHOLDER.as_bytes(),
            extension: "placeholder",
            ptx: PLACEHOLDER.strip_suffix('\0'),
            kernels: &[],
            instantiations: Vec::new(),
            symbols_by_name: Vec::new(),
            bindings: None,
        }
    }
}

/// Which of `Kernels`' methods is building.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// `build`. It adds nothing beside the modules, where it could clash with the includer's items.
    Images,
    /// `build_ptx`, which adds a constant beside each module.
    Ptx,
}

/// A module's name for each file's.
pub(super) fn module_names(files: &[&str]) -> Result<Vec<String>> {
    let mut owners = HashMap::new();
    let mut names = Vec::new();
    for file in files {
        let name = module_name(file);
        if let Some(other) = owners.insert(name.clone(), file) {
            return Err(Error::input(format!(
                "{other:?} and {file:?} would both be the module `{name}`. Rename one."
            )));
        }
        names.push(name);
    }
    Ok(names)
}

fn module_name(file: &str) -> String {
    let (stem, _) = file.rsplit_once('.').unwrap_or((file, ""));
    let mut name = stem
        .to_ascii_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, '_');
    }
    // These cannot be raw identifiers.
    if matches!(name.as_str(), "_" | "crate" | "self" | "super") {
        name.push('_');
    }
    name
}

/// The generated code finds the images, which lie beside it, by their paths from `OUT_DIR`.
pub(super) fn check_file_name(out_dir: &Path, file_name: &str) -> Result<()> {
    let has_folder = out_dir.join(file_name).parent().is_some_and(Path::is_dir);
    if Path::new(file_name).is_absolute() || !has_folder {
        return Err(Error::input(format!(
            "`file_name` takes the name of a file in OUT_DIR, such as \"ptx.rs\". {file_name:?} is \
             in a folder that OUT_DIR does not have, or is a whole path."
        )));
    }
    Ok(())
}

pub(super) fn write(
    out_dir: &Path,
    file_name: &str,
    mode: Mode,
    files: &[KernelFile],
    contents: &[Contents<'_>],
) -> Result<()> {
    let mut code = String::new();
    for (file, contents) in files.iter().zip(contents) {
        let module = &file.module;
        let image_name = format!("{file_name}.{module}.{}", contents.extension);
        write_file(&out_dir.join(&image_name), contents.image)?;
        let mut items = common_items(&image_name, contents);
        if file.has_ptx_constant
            && let Some(ptx) = contents.ptx
        {
            // The text needs a file of its own, because the image ends in a NUL.
            let text_name = format!("{image_name}.txt");
            write_file(&out_dir.join(&text_name), ptx.as_bytes())?;
            items += &ptx_item(&text_name);
        }
        if let Some(bindings) = &contents.bindings {
            let bindings_name = format!("{file_name}.{module}.rs");
            write_file(&out_dir.join(&bindings_name), bindings.as_bytes())?;
            items += &format!("\n    include!({});\n", path_expression(&bindings_name));
        }
        code += &format!(
            "/// A compiled `.cu` file.
#[allow(dead_code, non_snake_case)]
pub mod r#{module} {{
{items}}}
"
        );
        if mode == Mode::Ptx {
            code += &top_level_ptx_item(module);
        }
    }
    write_file(&out_dir.join(file_name), code.as_bytes())
}

/// The items that every module has.
fn common_items(image_name: &str, contents: &Contents<'_>) -> String {
    let Contents {
        kernels,
        instantiations,
        symbols_by_name,
        ..
    } = contents;
    let image_path = path_expression(image_name);
    format!(
        r#"    #[repr(C, align(16))]
    struct Aligned<T: ?Sized>(T);
    static ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!({image_path}));

    /// The image, ready for `cuModuleLoadData`.
    pub static IMAGE: &[u8] = &ALIGNED.0;
    /// The symbols of its kernels.
    pub const KERNELS: &[&str] = &{kernels:?};
    /// Each instantiated expression, with its symbol.
    pub const SYMBOLS: &[(&str, &str)] = &{instantiations:?};

    /// The symbol of an instantiated expression, or of a kernel's plain name unless that is overloaded.
    pub fn symbol(name: &str) -> ::core::option::Option<&'static str> {{
        const BY_NAME: &[(&str, &str)] = &{symbols_by_name:?};
        if let Some(entry) = SYMBOLS.iter().find(|entry| entry.0 == name) {{
            return Some(entry.1);
        }}
        let wanted = name.chars().filter(|character| !character.is_whitespace());
        BY_NAME.iter().find(|entry| entry.0.chars().eq(wanted.clone())).map(|entry| entry.1)
    }}
"#
    )
}

fn ptx_item(text_name: &str) -> String {
    let text_path = path_expression(text_name);
    format!(
        "
    /// The PTX, as text with no NUL at its end.
    pub const PTX: &str = include_str!({text_path});
"
    )
}

fn top_level_ptx_item(module: &str) -> String {
    let constant = module.to_ascii_uppercase();
    format!(
        "/// The PTX of a `.cu` file.
#[allow(dead_code)]
pub const {constant}: &str = r#{module}::PTX;
"
    )
}

/// A Rust expression for the path of a file in `OUT_DIR`.
fn path_expression(name: &str) -> String {
    format!(r#"concat!(env!("OUT_DIR"), "/", {name:?})"#)
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_whole(path, bytes).map_err(|cause| Error::io("write", path, cause))
}
