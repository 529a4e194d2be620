//! NVVM IR, and the modules that libNVVM would die on or misread.

use rtc::{InputKind, Version};

use crate::{Error, bitcode, data_layout};

/// NVVM's data layout for 64-bit code, in the one spelling that every release takes for every arch.
pub const DATA_LAYOUT: &str = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
    f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64";

/// Whether `bytes` are text, rather than bitcode. An image of any kind is refused.
pub fn is_text(name: &str, bytes: &[u8]) -> Result<bool, Error> {
    match InputKind::detect(bytes) {
        None | Some(InputKind::Ptx) => Ok(!bitcode::is_bitcode(bytes)),
        Some(kind) => Err(Error::input(format!(
            "{name} is {kind}, not NVVM IR. Link it instead."
        ))),
    }
}

/// Checks that the bitcode is whole, and is for a GPU.
pub fn check_bitcode(name: &str, bytes: &[u8]) -> Result<(), Error> {
    let Some(header) = bitcode::header(bytes) else {
        return Err(Error::input(format!(
            "{name} is bitcode that is cut short or damaged. Build or copy it again."
        )));
    };
    check_target(name, header.triple.as_deref(), header.layout.as_deref())
}

/// Checks that the text is not empty, and is for a GPU.
pub fn check_text(name: &str, text: &str) -> Result<(), Error> {
    if text.trim().is_empty() {
        return Err(Error::input(format!("{name} is empty")));
    }
    let triple = target_string(text, "triple");
    let layout = target_string(text, "datalayout");
    check_target(name, triple, layout)
}

fn check_target(name: &str, triple: Option<&str>, layout: Option<&str>) -> Result<(), Error> {
    if let Some(triple) = triple
        && !triple.starts_with("nvptx64")
    {
        return Err(Error::input(format!(
            "{name} is IR for the triple {triple:?}. Build it for nvptx64-nvidia-cuda."
        )));
    }
    if let Some(layout) = layout
        && !layout.is_empty()
        && let Some(part) = layout.split('-').find(|part| !is_layout_part(part))
    {
        return Err(Error::input(format!(
            "{name} has a malformed data layout, at {part:?}. NVVM's is {DATA_LAYOUT:?}."
        )));
    }
    Ok(())
}

/// A part of a data layout is letters, and then numbers with colons between them.
fn is_layout_part(part: &str) -> bool {
    let numbers = part.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let has_letters = numbers.len() < part.len();
    let has_only_numbers = numbers.chars().all(|c| c == ':' || c.is_ascii_digit());
    has_letters && (has_only_numbers || part.starts_with("m:"))
}

/// The string of the last `target {what} = "…"`.
fn target_string<'a>(text: &'a str, what: &str) -> Option<&'a str> {
    text.lines().rev().find_map(|line| {
        let after_target = line.trim_start().strip_prefix("target")?;
        let assignment = after_target.trim_start().strip_prefix(what)?;
        assignment.split('"').nth(1)
    })
}

/// The versions in a module's `!nvvmir.version`.
#[derive(Clone, Copy, Debug)]
pub struct Versions {
    /// The IR's.
    pub ir: Version,
    /// The debug metadata's, which may be left out.
    pub debug: Option<Version>,
}

/// `None` if the text declares no version.
pub fn declared_versions(text: &str) -> Option<Versions> {
    let node = *metadata_items(text, "!nvvmir.version")?.first()?;
    let mut numbers = Vec::new();
    for item in metadata_items(text, node)? {
        let Some(number) = item.strip_prefix("i32") else {
            break;
        };
        numbers.push(number.trim().parse().ok()?);
    }
    let version_at = |start| match numbers.get(start..start + 2)? {
        &[major, minor] => Some(Version::new(major, minor)),
        _ => None,
    };
    Some(Versions {
        ir: version_at(0)?,
        debug: version_at(2),
    })
}

/// The text with what libNVVM demands, and rustc and clang leave out or spell in their own way: the versions
/// and the data layout. Its lines keep their numbers.
pub fn completed(text: &str, ir: Version, debug: Version) -> String {
    /// No module has so many nodes of its own.
    const NODE: u32 = 2_000_000_000;

    let mut completed = format!("{text}\n");
    let layout = target_string(text, "datalayout").unwrap_or_default();
    if layout != DATA_LAYOUT && data_layout::means_the_same_as_nvvms(layout, text) {
        completed = with_nvvms_layout(&completed);
    }
    if metadata_items(text, "!nvvmir.version").is_none() {
        completed += &format!(
            "!nvvmir.version = !{{!{NODE}}}\n!{NODE} = !{{i32 {}, i32 {}, i32 {}, i32 {}}}\n",
            ir.major, ir.minor, debug.major, debug.minor
        );
    }
    completed
}

/// Newer parsers take a data layout only before the definitions, so it goes at the start of the first line.
fn with_nvvms_layout(text: &str) -> String {
    let mut replaced = format!("target datalayout = \"{DATA_LAYOUT}\" ");
    for line in text.split_inclusive('\n') {
        match target_string(line, "datalayout") {
            Some(_) => replaced.push('\n'),
            None => replaced += line,
        }
    }
    replaced
}

/// The items of `name = !{…}`.
fn metadata_items<'a>(text: &'a str, name: &str) -> Option<Vec<&'a str>> {
    let value = text.lines().find_map(|line| {
        let after_name = line.trim_start().strip_prefix(name)?;
        after_name.trim_start().strip_prefix('=')
    })?;
    let (_, items) = value.split_once('{')?;
    Some(items.split(['}', ',']).map(str::trim).collect())
}
