//! The two files that `rtc_loader::sys_library!` includes.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use rtc_loader::{Linkage, Toolkit};

use crate::NativeLibrary;
use crate::plan::Plan;

pub(crate) fn write(
    library: &NativeLibrary,
    plan: &Plan,
    toolkit: Option<&Toolkit>,
    out_dir: &Path,
) -> Result<(), String> {
    let stem = library.stem;
    let bindings = plan
        .bindings
        .clone()
        .map_or_else(|| read_committed(stem, "functions"), Ok)?;
    let link = build_info(plan, toolkit) + &macros(&bindings, plan.linkage);
    for (name, text) in [("bindings", bindings), ("link", link)] {
        let path = out_dir.join(format!("{stem}_{name}.rs"));
        fs::write(&path, text)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

pub(crate) fn read_committed(stem: &str, part: &str) -> Result<String, String> {
    let path = format!("bindings/{stem}_{part}.rs");
    fs::read_to_string(&path).map_err(|error| format!("cannot read {path}: {error}"))
}

/// The name after each `keyword` in bindgen's output.
pub(crate) fn names_after<'a>(code: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    let ends_name = |c: char| !c.is_alphanumeric() && c != '_';
    code.split(keyword)
        .skip(1)
        .filter_map(move |tail| tail.split(ends_name).next())
}

fn build_info(plan: &Plan, toolkit: Option<&Toolkit>) -> String {
    let version = toolkit
        .and_then(Toolkit::version)
        .map_or("None".to_owned(), |version| {
            format!(
                "Some(rtc_loader::Version::new({}, {}))",
                version.major, version.minor
            )
        });
    format!(
        "/// What the build script found and decided.\n\
         pub const BUILD_INFO: rtc_loader::BuildInfo =\n    \
         rtc_loader::BuildInfo::new(rtc_loader::Linkage::{:?}, {:?}, {}, {:?}, {version}, {:?});\n",
        plan.linkage,
        plan.fallback_reason,
        plan.bindings.is_some(),
        toolkit.and_then(|toolkit| toolkit.root().to_str()),
        plan.fingerprint,
    )
}

/// `declared!` gives a listed function's table entry: `None` unless the header declares it.
fn macros(bindings: &str, linkage: Linkage) -> String {
    let mut text = "macro_rules! declared {\n".to_owned();
    for function in names_after(bindings, "pub fn ") {
        let _ = writeln!(
            text,
            "    ({} $($rest:tt)*) => {{ rtc_loader::forward_to!(bindings::{function}, $($rest)*) }};",
            unversioned(function)
        );
    }
    let table = if linkage == Linkage::Load {
        "None"
    } else {
        "Some($table)"
    };
    format!(
        "{text}    ($($rest:tt)*) => {{ None }};\n}}\n\
         macro_rules! if_linked {{ ($table:ident) => {{ {table} }}; }}\n"
    )
}

/// nvJitLink's header declares `__nvJitLinkCreate_12_8`, and only an inline `nvJitLinkCreate`.
fn unversioned(function: &str) -> &str {
    let plain = |name: &'_ str| {
        name.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit())
            .len()
    };
    function
        .strip_prefix("__")
        .map_or(function, |name| &name[..plain(name)])
}
