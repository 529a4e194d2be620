//! Kernels that get another layout of shared memory in company than alone.

use std::collections::HashSet;

use super::tokens::Tokens;
use super::{Kind, Linkage, Parser};

/// Whether some of `kernels` may use dynamic shared memory of another alignment than others, or none.
/// ptxas pads every kernel's static shared memory to the largest such alignment in the module.
pub fn differ_in_dynamic_shared(ptx: &[u8], kernels: &[&str]) -> bool {
    let kernels: HashSet<_> = kernels.iter().collect();
    let mut arrays = HashSet::new();
    let mut alignments = HashSet::new();
    let mut has_kernel_without = false;
    let mut parser = Parser::new(ptx);
    while let Some(declaration) = parser.next_readable() {
        if declaration.kind == Kind::Shared && declaration.linkage == Linkage::Extern {
            if let Some(mut tokens) = declaration.specifiers {
                tokens.skip_to(&[".align", declaration.name]);
                let has_alignment = tokens.accept(".align").unwrap_or_default();
                alignments.insert(has_alignment.then(|| tokens.number::<u32>().ok()));
            }
            arrays.insert(declaration.name);
        } else if declaration.has_block && kernels.contains(&declaration.name) {
            // An array is declared before its first use.
            has_kernel_without |= arrays.is_empty() || !body_uses(declaration.after_name, &arrays);
        }
    }
    alignments.len() > 1 || (!arrays.is_empty() && has_kernel_without)
}

fn body_uses(mut tokens: Tokens<'_>, names: &HashSet<&str>) -> bool {
    let mut depth = 0_usize;
    while let Ok(Some(token)) = tokens.next() {
        match token {
            "{" => depth += 1,
            "}" if depth <= 1 => return false,
            "}" => depth -= 1,
            _ if names.contains(token) => return true,
            _ => {}
        }
    }
    false
}
