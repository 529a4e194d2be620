//! The two files that a generated module includes from `OUT_DIR`.

use std::fs;
use std::path::Path;

use rtc_loader::{Component, Linkage, Toolkit};

use crate::Result;
use crate::libraries::NativeLibrary;
use crate::plan::Plan;

/// Writes the body of the module `bindings`, and the constants `BUILD_INFO` and `LINKED`.
pub(crate) fn write(
    library: &NativeLibrary,
    plan: &Plan,
    toolkit: Option<&Toolkit>,
    out_dir: &Path,
) -> Result<()> {
    let mut build = build_info(plan, toolkit);
    let declarations = match &plan.bindings {
        Some(bindings) => {
            build += &bindings.signature_checks;
            bindings.declarations.clone()
        }
        None => read_committed(library, "declarations.rs")?,
    };
    // The driver is often older than the header, and a program that named a function which the
    // driver lacks could not start. So its functions are looked up in the file, in every mode.
    let is_linked = matches!(plan.linkage, Linkage::Static | Linkage::Shared)
        && library.component != Component::Driver;
    match &plan.bindings {
        Some(bindings) if is_linked => {
            build += &bindings.address_of;
            build += "pub const LINKED: Option<LinkedSymbols> = Some(address_of);\n";
        }
        _ => build += "pub const LINKED: Option<LinkedSymbols> = None;\n",
    }

    let module = library.module;
    write_file(
        &out_dir.join(format!("{module}_bindings.rs")),
        &declarations,
    )?;
    write_file(&out_dir.join(format!("{module}_build.rs")), &build)
}

/// Reads a file of the library's generated module.
pub(crate) fn read_committed(library: &NativeLibrary, file: &str) -> Result<String> {
    let path = library.generated_folder().join(file);
    fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// `Debug` writes each of these values as Rust would, with the right escapes in strings.
fn build_info(plan: &Plan, toolkit: Option<&Toolkit>) -> String {
    let linkage = plan.linkage;
    let fallback_reason = &plan.fallback_reason;
    let ran_bindgen = plan.bindings.is_some();
    let root = toolkit.and_then(|toolkit| toolkit.root().to_str());
    let version = toolkit.and_then(Toolkit::version);
    let fingerprint = &plan.fingerprint;
    format!(
        "use rtc_loader::{{BuildInfo, Linkage, LinkedSymbols, Version}};

/// What the build script found and decided.
pub const BUILD_INFO: BuildInfo = BuildInfo::new(
    Linkage::{linkage:?},
    {fallback_reason:?},
    {ran_bindgen},
    {root:?},
    {version:?},
    {fingerprint:?},
);
"
    )
}
