//! NVVM IR, and the modules that libNVVM would die on or misread.

use rtc::{InputKind, Version};

use crate::{Error, bitcode};

/// NVVM's data layout for 64-bit code.
pub const DATA_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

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

/// The version in a text module's `!nvvmir.version`.
pub fn declared_version(module: &[u8]) -> Option<Version> {
    let text = str::from_utf8(module).ok()?;
    let node = *metadata_items(text, "!nvvmir.version")?.first()?;
    let mut numbers = Vec::new();
    for item in metadata_items(text, node)?.iter().take(2) {
        numbers.push(item.strip_prefix("i32")?.trim().parse().ok()?);
    }
    match numbers[..] {
        [major, minor] => Some(Version::new(major, minor)),
        _ => None,
    }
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
