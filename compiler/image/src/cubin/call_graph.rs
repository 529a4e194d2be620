//! Which functions call which, from a cubin's `.nv.callgraph`.
//!
//! The section is made of pairs of 32-bit words, in several lists. A list starts with a pair of 0 and its
//! mark. A call's pair starts with the caller's symbol index, for a call through a pointer too.

use std::collections::{HashMap, HashSet};

use object::{Object, ObjectSection};

use super::{Elf, MOST_TABLE_BYTES};
use crate::error::Refusal;
use crate::number_at;

const PAIR_BYTES: usize = 8;
const DIRECT_CALLS: i32 = -1;
const CALLS_THROUGH_POINTERS: i32 = -3;

/// Sets of functions, by the indices of their symbols.
pub(super) struct CallGraph {
    /// The functions that call others.
    pub(super) callers: HashSet<usize>,
    /// The functions that call through a pointer, or call one that does.
    pub(super) pointer_callers: HashSet<usize>,
}

impl CallGraph {
    /// Gives `None` for a cubin that has no call graph.
    pub(super) fn read(elf: &Elf<'_>) -> Result<Option<Self>, Refusal> {
        let Some(section) = elf.section_by_name(".nv.callgraph") else {
            return Ok(None);
        };
        if section.size() > MOST_TABLE_BYTES as u64 {
            return Err(Refusal::TooManyFacts);
        }
        let mut callers = HashSet::new();
        let mut callers_of = HashMap::<usize, Vec<usize>>::new();
        let mut pending = Vec::new();
        let mut list = DIRECT_CALLS;
        for pair in section.data()?.chunks(PAIR_BYTES) {
            let caller = number_at::<4>(pair, 0)? as usize;
            let second = number_at::<4>(pair, 4)? as usize;
            callers.insert(caller);
            if caller == 0 {
                list = second as i32;
            } else if list == DIRECT_CALLS {
                callers_of.entry(second).or_default().push(caller);
            } else if list == CALLS_THROUGH_POINTERS {
                pending.push(caller);
            }
        }
        let mut pointer_callers = HashSet::new();
        while let Some(function) = pending.pop() {
            pointer_callers.insert(function);
            pending.extend(callers_of.remove(&function).unwrap_or_default());
        }
        Ok(Some(Self {
            callers,
            pointer_callers,
        }))
    }
}
