//! Whether a module of IR means the same under NVVM's data layout as under its own.

use crate::ir::DATA_LAYOUT;

/// The parts of NVVM's layout that differ from LLVM's defaults.
const NEEDED_PARTS: [&str; 2] = ["i64:64", "i128:128"];

/// `text` is the module's. With an empty `layout` it has assumed none.
pub(crate) fn means_the_same_as_nvvms(layout: &str, text: &str) -> bool {
    if layout.is_empty() {
        return true;
    }
    let parts: Vec<_> = layout.split('-').map(without_preference).collect();
    let nvvms: Vec<_> = DATA_LAYOUT.split('-').map(without_preference).collect();
    let extra = parts.iter().filter(|part| !nvvms.contains(part));
    let missing = NEEDED_PARTS.iter().filter(|part| !parts.contains(part));
    extra.chain(missing).all(|part| !may_matter(part, text))
}

/// A part may end in a preferred alignment, which is by default the number before it.
fn without_preference(part: &str) -> &str {
    let numbers_with_preference = if part.starts_with('p') { 3 } else { 2 };
    if part.matches(':').count() == numbers_with_preference
        && let Some((shorter, preferred)) = part.rsplit_once(':')
        && shorter.rsplit(':').next() == Some(preferred)
    {
        return shorter;
    }
    part
}

/// Whether the module may use the type that `part` is about.
fn may_matter(part: &str, text: &str) -> bool {
    let (subject, _) = part.split_once(':').unwrap_or_default();
    let Some(number) = subject.get(1..).and_then(|rest| rest.parse::<u32>().ok()) else {
        return true;
    };
    let mut code = text.lines().filter(|line| !line.contains("datalayout"));
    match subject.as_bytes()[0] {
        b'p' if number > 0 => code.any(|line| line.contains(&format!("addrspace({number})"))),
        // An integer takes the alignment of the next wider one that is listed, or else of the widest.
        b'i' if number > 64 => code.any(|line| has_integer_wider_than(line, number / 2)),
        _ => true,
    }
}

fn has_integer_wider_than(line: &str, bits: u32) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "%@$._".contains(c);
    for word in line.split(|c| !is_in_name(c)) {
        if let Some(width) = word.strip_prefix('i')
            && width.parse::<u32>().is_ok_and(|width| width > bits)
        {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::means_the_same_as_nvvms;

    const RUSTCS: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

    #[test]
    fn a_part_matters_only_if_its_type_is_used() {
        assert!(means_the_same_as_nvvms(RUSTCS, "%i256 = add i128 1, 2"));
        assert!(!means_the_same_as_nvvms(RUSTCS, "%a = alloca i256"));
        assert!(!means_the_same_as_nvvms(RUSTCS, "ptr addrspace(6) %p"));
        assert!(means_the_same_as_nvvms("e-i64:64", "%a = alloca i64"));
        assert!(!means_the_same_as_nvvms("e-i64:64", "%a = alloca i128"));
    }

    #[test]
    fn other_layouts_mean_something_else() {
        for layout in [
            "E-i64:64-i128:128",
            "e-p:32:32-i64:64-i128:128",
            "e-i128:128",
        ] {
            assert!(!means_the_same_as_nvvms(layout, ""), "{layout}");
        }
    }
}
