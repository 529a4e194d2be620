//! The variables of a cubin.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind};

use super::{arch, counted_name, open};
use crate::budget::Budget;
use crate::error::Refusal;
use crate::variable::is_generated;
use crate::{Variable, VariableMemory};

/// The bit in a symbol's `st_other` that marks a managed variable.
const STO_CUDA_MANAGED: u8 = 0x04;

pub(crate) fn variables(image: &[u8], budget: &mut Budget) -> Result<Vec<Variable>, Refusal> {
    let elf = open(image)?;
    let arch = arch::arch(&elf)?;
    let mut memory_of_section = HashMap::new();
    for section in elf.sections() {
        let memory = match section.name()? {
            ".nv.global" | ".nv.global.init" => VariableMemory::Global,
            // The other banks hold parameters, addresses and the optimiser's constants.
            ".nv.constant3" => VariableMemory::Constant,
            _ => continue,
        };
        memory_of_section.insert(section.index(), memory);
    }
    let mut variables = Vec::new();
    let mut name_bytes = 0;
    for symbol in elf.symbols() {
        let section = symbol.section_index();
        let mut memory = match section.and_then(|index| memory_of_section.get(&index)) {
            Some(&memory) => memory,
            None if symbol.is_common() => VariableMemory::Global,
            None => continue,
        };
        let name = counted_name(&symbol, &elf, &mut name_bytes)?;
        if symbol.kind() == SymbolKind::Section || name.is_empty() || is_generated(name) {
            continue;
        }
        if name.contains(char::is_control) {
            return Err(Refusal::damaged("a variable's name is not text"));
        }
        if let SymbolFlags::Elf { st_other, .. } = symbol.flags()
            && st_other.0 & STO_CUDA_MANAGED != 0
        {
            memory = VariableMemory::Managed;
        }
        variables.push(Variable {
            name: budget.admit(name)?,
            symbol: name.to_owned(),
            arch,
            memory,
            bytes: symbol.size(),
        });
    }
    variables.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Ok(variables)
}
