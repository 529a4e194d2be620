//! The kernels of a cubin.
//!
//! The section `.nv.info` has the registers and the stack of every function, by the index of its symbol.
//! Each kernel also has sections of its own, whose `sh_info` is the index of its code's section. From
//! `sm_100` on, a second copy of all this has names that start with `.nv.merc`, and is not read.

mod arch;
mod attributes;
mod call_graph;
mod contents;
mod parameters;
mod recursion;
mod variables;

use std::collections::HashMap;

use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};
use rtc::InputKind;

use self::call_graph::CallGraph;
pub use self::contents::{initial_value, section};
use self::parameters::parameters;
use self::recursion::Callee;
pub(crate) use self::variables::variables;
use crate::budget::{Budget, KERNELS};
use crate::error::Refusal;
use crate::kernel::threads_in;
use crate::symbols::is_kernel;
use crate::{Arch, Kernel};

const EIATTR_MAX_THREADS: u8 = 0x05;
const EIATTR_REQNTID: u8 = 0x10;
/// The stack of one function.
const EIATTR_FRAME_SIZE: u8 = 0x11;
/// The stack of a kernel and of all that it calls.
const EIATTR_MIN_STACK_SIZE: u8 = 0x12;
const EIATTR_REGCOUNT: u8 = 0x2F;
/// The release of ptxas, as 129 for CUDA 12.9.
const EIATTR_CUDA_API_VERSION: u8 = 0x37;
const EIATTR_CTA_PER_CLUSTER: u8 = 0x3D;
const EIATTR_MAX_CLUSTER_RANK: u8 = 0x3F;

/// The type of ELF file that `-ewp` gives, which the driver links when it loads it.
const ET_EXTENSIBLE: u16 = 0xFF00;

const UNBOUNDED_STACK: u32 = u32::MAX;

/// From this arch on, a linked kernel's shared section starts with the system's reserved memory.
const FIRST_ARCH_WITH_RESERVED_SHARED: u32 = 90;
const RESERVED_SHARED_BYTES: u64 = 1024;

/// Sections, attributes and calls take more memory when they are read than they do in the cubin.
const MOST_SECTIONS: usize = 2_000_000;
const MOST_TABLE_BYTES: usize = 32 << 20;

type Elf<'a> = ElfFile64<'a, Endianness>;

/// What `.nv.info` says of one function.
#[derive(Clone, Copy, Default)]
struct Usage {
    registers: Option<u32>,
    frame_bytes: Option<u32>,
    stack_bytes: Option<u32>,
}

/// The sections that belong to one function.
#[derive(Default)]
struct OwnSections<'a> {
    code: &'a [u8],
    /// The functions that an optimised whole program has copied into a kernel's code.
    callees: Vec<Callee<'a>>,
    attributes: Option<&'a [u8]>,
    shared_bytes: Option<u64>,
    local_bytes: u64,
    /// Only a kernel has a constant bank for its parameters.
    has_parameter_bank: bool,
}

/// A kernel in the symbol table.
struct KernelSymbol<'a> {
    symbol: &'a str,
    symbol_index: usize,
    sections: OwnSections<'a>,
}

/// What holds for all the kernels of a cubin.
struct Module {
    arch: Arch,
    is_relocatable: bool,
    is_extensible: bool,
    /// Each function's usage, by the index of its symbol.
    usage: HashMap<usize, Usage>,
    call_graph: Option<CallGraph>,
}

fn open(image: &[u8]) -> Result<Elf<'_>, Refusal> {
    if InputKind::detect(image) != Some(InputKind::Cubin) {
        return Err(Refusal::damaged("it does not start as a cubin does"));
    }
    if InputKind::Cubin.check(image, "image").is_err() {
        let problem = format!("its header describes more than its {} bytes", image.len());
        return Err(Refusal::Damaged(problem));
    }
    let elf = Elf::parse(image)?;
    if elf.elf_section_table().len() > MOST_SECTIONS {
        return Err(Refusal::TooManyFacts);
    }
    Ok(elf)
}

pub(crate) fn kernels(image: &[u8], budget: &mut Budget) -> Result<Vec<Kernel>, Refusal> {
    let elf = open(image)?;
    let module = Module {
        arch: arch::arch(&elf)?,
        is_relocatable: elf.kind() == ObjectKind::Relocatable,
        is_extensible: elf.elf_header().e_type(elf.endian()).0 == ET_EXTENSIBLE,
        usage: read_usage(&elf)?,
        call_graph: CallGraph::read(&elf)?,
    };
    let mut kernels = Vec::new();
    for kernel in find_kernels(&elf)? {
        let mut facts = budget.new_kernel(kernel.symbol, module.arch)?;
        module
            .add_facts(&kernel, &mut facts)
            .map_err(|refusal| refusal.within_kernel(kernel.symbol))?;
        budget.count_parameters(&facts)?;
        kernels.push(facts);
    }
    kernels.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Ok(kernels)
}

/// The arch of a cubin, if it can be read.
pub(crate) fn arch_of(image: &[u8]) -> Option<Arch> {
    arch::arch(&Elf::parse(image).ok()?).ok()
}

fn read_usage(elf: &Elf<'_>) -> Result<HashMap<usize, Usage>, Refusal> {
    let mut usage = HashMap::<usize, Usage>::new();
    let Some(section) = elf.section_by_name(".nv.info") else {
        return Ok(usage);
    };
    for attribute in attributes::parse(section.data()?)? {
        if ![EIATTR_REGCOUNT, EIATTR_FRAME_SIZE, EIATTR_MIN_STACK_SIZE].contains(&attribute.id) {
            continue;
        }
        let function = usage.entry(attribute.word(0)? as usize).or_default();
        let value = Some(attribute.word(1)?);
        match attribute.id {
            EIATTR_REGCOUNT => function.registers = value,
            EIATTR_FRAME_SIZE => function.frame_bytes = value,
            _ => function.stack_bytes = value,
        }
    }
    Ok(usage)
}

/// Each function's sections, by the index of its code's section.
fn read_own_sections<'a>(elf: &Elf<'a>) -> Result<HashMap<usize, OwnSections<'a>>, Refusal> {
    let mut by_code = HashMap::<usize, OwnSections<'a>>::new();
    for section in elf.sections() {
        let name = section.name()?;
        let code = section.elf_section_header().sh_info(elf.endian()) as usize;
        if name.starts_with(".text.") {
            by_code.entry(section.index().0).or_default().code = section.data()?;
            continue;
        }
        let own = by_code.entry(code).or_default();
        if name.starts_with(".nv.info.") {
            own.attributes = Some(section.data()?);
        } else if name.starts_with(".nv.shared.") {
            own.shared_bytes = Some(section.size());
        } else if name.starts_with(".nv.local.") {
            own.local_bytes = section.size();
        } else if name.starts_with(".nv.constant0.") {
            own.has_parameter_bank = true;
        }
    }
    let mut name_bytes = 0;
    for symbol in elf.symbols() {
        if symbol.kind() == SymbolKind::Text
            && symbol.address() > 0
            && let Some(code) = symbol.section_index()
            && let Some(own) = by_code.get_mut(&code.0)
        {
            own.callees.push(Callee {
                symbol: counted_name(&symbol, elf, &mut name_bytes)?,
                start: symbol.address(),
            });
        }
    }
    Ok(by_code)
}

/// Adds the name's length to `total`. Symbols that share one long name would take far longer to read
/// than the image's size suggests.
fn counted_name<'a>(
    symbol: &impl ObjectSymbol<'a>,
    elf: &Elf<'a>,
    total: &mut usize,
) -> Result<&'a str, Refusal> {
    let name = symbol.name()?;
    *total += name.len();
    if *total > elf.data().len() {
        return Err(Refusal::damaged("the names of its symbols overlap"));
    }
    Ok(name)
}

fn find_kernels<'a>(elf: &Elf<'a>) -> Result<Vec<KernelSymbol<'a>>, Refusal> {
    if elf.section_by_name(".symtab").is_none() {
        return Err(Refusal::damaged("it has no symbol table"));
    }
    let mut unclaimed = read_own_sections(elf)?;
    let mut kernels = Vec::new();
    let mut bytes_claimed = 0;
    for symbol in elf.symbols() {
        if !is_kernel(&symbol) {
            continue;
        }
        let name = symbol.name()?;
        if name.is_empty() || name.contains(char::is_control) {
            return Err(Refusal::damaged("a kernel's name is not text"));
        }
        let code = symbol.section_index();
        let sections = code.and_then(|code| unclaimed.remove(&code.0));
        let sections = sections.unwrap_or_default();
        // Kernels that share their bytes could make the facts far larger than the image.
        bytes_claimed += name.len() + sections.attributes.map_or(0, <[u8]>::len);
        bytes_claimed += sections.code.len();
        if bytes_claimed > elf.data().len() {
            return Err(Refusal::damaged("its kernels overlap"));
        }
        if kernels.len() == KERNELS {
            return Err(Refusal::TooManyFacts);
        }
        kernels.push(KernelSymbol {
            symbol: name,
            symbol_index: symbol.index().0,
            sections,
        });
    }
    if unclaimed.values().any(|own| own.has_parameter_bank) {
        return Err(Refusal::damaged(
            "a kernel is missing from its symbol table",
        ));
    }
    Ok(kernels)
}

impl Module {
    fn add_facts(&self, kernel: &KernelSymbol<'_>, facts: &mut Kernel) -> Result<(), Refusal> {
        let Some(section) = kernel.sections.attributes else {
            return Err(Refusal::damaged("the attributes are missing"));
        };
        let attributes = attributes::parse(section)?;
        facts.parameters = parameters(&attributes)?;
        let mut release = None;
        for attribute in &attributes {
            match attribute.id {
                EIATTR_MAX_THREADS => {
                    facts.max_threads_per_block = Some(threads_in(attribute.extents()?));
                }
                EIATTR_REQNTID => facts.required_block_size = Some(attribute.extents()?),
                EIATTR_CTA_PER_CLUSTER => facts.required_cluster_size = Some(attribute.extents()?),
                EIATTR_MAX_CLUSTER_RANK => facts.max_blocks_per_cluster = Some(attribute.word(0)?),
                EIATTR_CUDA_API_VERSION => release = Some(attribute.word(0)?),
                _ => {}
            }
        }
        self.add_resources(kernel, facts)?;
        let OwnSections { code, callees, .. } = &kernel.sections;
        if release.is_some_and(recursion::may_be_overlooked_by)
            && recursion::is_possible(code, callees, self.arch)
        {
            facts.local_bytes = None;
        }
        // The recorded stack covers only this cubin's functions, and a pointer may lead to another's.
        if self.calls_through_pointer(kernel) {
            facts.local_bytes = None;
        }
        if facts.local_bytes == Some(0) {
            facts.spill_store_bytes = Some(0);
            facts.spill_load_bytes = Some(0);
        }
        Ok(())
    }

    fn add_resources(&self, kernel: &KernelSymbol<'_>, facts: &mut Kernel) -> Result<(), Refusal> {
        let usage = self.usage.get(&kernel.symbol_index);
        let usage = usage.copied().unwrap_or_default();
        if usage.registers.is_none() {
            return Err(Refusal::damaged("the count of registers is missing"));
        }
        // A link adds the callees' registers and stack to a kernel's, and lays out shared memory.
        let stack_bytes = if !self.is_relocatable {
            facts.shared_bytes = Some(self.static_shared_bytes(kernel)?);
            usage.stack_bytes
        } else if self.calls_nothing(kernel) {
            usage.frame_bytes
        } else {
            return Ok(());
        };
        facts.registers = usage.registers;
        if let Some(stack_bytes) = stack_bytes
            && stack_bytes != UNBOUNDED_STACK
        {
            facts.local_bytes = kernel.sections.local_bytes.checked_add(stack_bytes.into());
        }
        Ok(())
    }

    fn calls_nothing(&self, kernel: &KernelSymbol<'_>) -> bool {
        match &self.call_graph {
            Some(graph) => !graph.callers.contains(&kernel.symbol_index),
            None => false,
        }
    }

    fn calls_through_pointer(&self, kernel: &KernelSymbol<'_>) -> bool {
        if let Some(graph) = &self.call_graph
            && graph.pointer_callers.contains(&kernel.symbol_index)
        {
            return true;
        }
        recursion::calls_by_register(kernel.sections.code, self.arch)
    }

    fn static_shared_bytes(&self, kernel: &KernelSymbol<'_>) -> Result<u64, Refusal> {
        let bytes = kernel.sections.shared_bytes.unwrap_or(0);
        if bytes == 0 || self.is_extensible || self.arch.number < FIRST_ARCH_WITH_RESERVED_SHARED {
            return Ok(bytes);
        }
        bytes
            .checked_sub(RESERVED_SHARED_BYTES)
            .ok_or_else(|| Refusal::damaged("the shared memory lacks its reserved part"))
    }
}
