//! The Rust file that embeds the images. Users' text enters it only as escaped string literals.

use std::collections::HashMap;
use std::path::Path;

use crate::util::files;
use crate::{Error, Output, Result};

/// A module's name for each file's.
pub(super) fn module_names(files: &[String]) -> Result<Vec<String>> {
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

pub(super) fn write(
    out_dir: &Path,
    file_name: &str,
    modules: &[String],
    outputs: &[Output],
) -> Result<()> {
    let mut code = String::new();
    for (module, output) in modules.iter().zip(outputs) {
        let image = format!("/{file_name}.{module}.{}", output.emit().extension());
        write_file(&out_dir.join(&image[1..]), output.image())?;
        let kernels = output.kernels();
        let symbols: Vec<_> = output.symbols().collect();
        code += &format!(
            r#"/// A compiled `.cu` file.
#[allow(dead_code, non_snake_case)]
pub mod r#{module} {{
    #[repr(C, align(16))]
    struct Aligned<T: ?Sized>(T);
    static ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), {image:?})));

    /// The image, ready for `cuModuleLoadData`.
    pub static IMAGE: &[u8] = &ALIGNED.0;
    /// The symbols of its kernels.
    pub const KERNELS: &[&str] = &{kernels:?};
    /// Each instantiated expression, with its symbol.
    pub const SYMBOLS: &[(&str, &str)] = &{symbols:?};

    /// The symbol of an instantiated expression.
    pub fn symbol(expression: &str) -> Option<&'static str> {{
        SYMBOLS.iter().find(|entry| entry.0 == expression).map(|entry| entry.1)
    }}
}}
"#
        );
    }
    write_file(&out_dir.join(file_name), code.as_bytes())
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_whole(path, bytes).map_err(|cause| Error::io("write", path, cause))
}
