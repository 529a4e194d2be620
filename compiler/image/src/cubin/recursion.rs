//! Finding a recursion, or a call through a pointer, in a kernel's machine code.
//!
//! An optimised whole program has each kernel's callees within that kernel's own code, and leaves them out
//! of the call graph. CUDA 12.8 and 12.9 record the stack of such a kernel as if nothing in it were
//! recursive, so only its call instructions tell.

use crate::Arch;

/// From this arch on, an instruction has 128 bits, of which the lowest 12 are its operation.
const FIRST_ARCH_WITH_KNOWN_CALLS: u32 = 70;
const INSTRUCTION_BYTES: usize = 16;
const OPERATION_MASK: u128 = 0xFFF;
const CALL_BY_DISTANCE: u128 = 0x944;
const CALL_BY_REGISTER: u128 = 0x344;

/// From this arch on, the lowest byte of a call's distance is apart from the rest.
const FIRST_ARCH_WITH_SPLIT_DISTANCE: u32 = 90;

/// A function within a kernel's code, which ends where the next one starts.
pub(super) struct Callee<'a> {
    pub(super) symbol: &'a str,
    pub(super) start: u64,
}

/// CUDA 12.4 and 13.5 are known to record an unbounded stack, and some releases between them do not.
pub(super) fn may_be_overlooked_by(release: u32) -> bool {
    (125..135).contains(&release)
}

/// Whether a kernel's `code`, with the callees within it, is seen to call through a pointer.
pub(super) fn calls_by_register(code: &[u8], arch: Arch) -> bool {
    let (instructions, _) = code.as_chunks::<INSTRUCTION_BYTES>();
    let is_call = |bytes: &[u8; INSTRUCTION_BYTES]| {
        u128::from_le_bytes(*bytes) & OPERATION_MASK == CALL_BY_REGISTER
    };
    arch.number >= FIRST_ARCH_WITH_KNOWN_CALLS && instructions.iter().any(is_call)
}

/// Whether one of the `callees` in a kernel's `code` may be called while it is running.
pub(super) fn is_possible(code: &[u8], callees: &[Callee<'_>], arch: Arch) -> bool {
    // The toolkit's own functions, such as those that divide, never recurse.
    let mut starts = Vec::new();
    let mut has_own_function = false;
    for callee in callees {
        starts.push(callee.start);
        has_own_function |= !callee.symbol.contains("$__internal_");
    }
    if !has_own_function {
        return false;
    }
    if arch.number < FIRST_ARCH_WITH_KNOWN_CALLS {
        return true;
    }
    starts.sort_unstable();

    let mut calls = vec![Vec::new(); starts.len()];
    let (instructions, _) = code.as_chunks::<INSTRUCTION_BYTES>();
    for (index, bytes) in instructions.iter().enumerate() {
        let instruction = u128::from_le_bytes(*bytes);
        let operation = instruction & OPERATION_MASK;
        if operation != CALL_BY_DISTANCE && operation != CALL_BY_REGISTER {
            continue;
        }
        let address = (index * INSTRUCTION_BYTES) as u64;
        // Nothing can call the kernel, so its own calls close no cycle.
        let Some(caller) = starts
            .partition_point(|&start| start <= address)
            .checked_sub(1)
        else {
            continue;
        };
        if operation == CALL_BY_REGISTER {
            return true;
        }
        let next = address + INSTRUCTION_BYTES as u64;
        let target = next.wrapping_add_signed(distance(instruction, arch));
        // The same instruction also serves as a jump within a function.
        if let Ok(callee) = starts.binary_search(&target) {
            calls[caller].push(callee);
        }
    }
    has_cycle(&calls)
}

/// The bytes from the instruction after a call to its target. Bits 34 to 81 count them in fours.
fn distance(instruction: u128, arch: Arch) -> i64 {
    let mut words = (((instruction >> 34) as i64) << 16) >> 16;
    if arch.number >= FIRST_ARCH_WITH_SPLIT_DISTANCE {
        words = (words << 8) | i64::from((instruction >> 16) as u8);
    }
    words * 4
}

/// Takes away each function that nothing calls, until only those in or behind a cycle are left.
fn has_cycle(calls: &[Vec<usize>]) -> bool {
    let mut callers = vec![0_usize; calls.len()];
    for &callee in calls.iter().flatten() {
        callers[callee] += 1;
    }
    let mut uncalled: Vec<_> = (0..calls.len()).filter(|&at| callers[at] == 0).collect();
    while let Some(function) = uncalled.pop() {
        for &callee in &calls[function] {
            callers[callee] -= 1;
            if callers[callee] == 0 {
                uncalled.push(callee);
            }
        }
    }
    callers.iter().any(|&count| count > 0)
}
