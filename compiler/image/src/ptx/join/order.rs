//! Putting the joined parts' statements in the order that a compile of the whole gives them.

use std::collections::HashSet;

use super::{Item, Joined, LITERAL, Role, numbered_start, words};
use crate::demangle_all;

/// How the names of libdevice's tables start. It is linked in after the source has been compiled.
const LIBDEVICES_TABLE: &str = "__cudart_";

/// Where an item comes among those of its role.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The number of the first kernel that uses it, or 0 if the file has it anyway.
    user: usize,
    /// Its place in that kernel's part.
    place: usize,
}

impl Joined {
    /// The order of the whole, which decides where the machine code finds each variable's address. There the
    /// file's own variables come first, then the others as the kernels come to them, then templates' members,
    /// string literals and libdevice's tables.
    pub(super) fn in_order(&self, instantiations: &[&str]) -> Vec<&Item> {
        let part_count = self.places_in_parts.len();
        let mut ranks = vec![None; self.items.len()];
        let mut kernels = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            if item.role == Role::Declaration && is_member_of_template(&item.name) {
                ranks[position] = Some(Rank {
                    user: usize::MAX,
                    place: position,
                });
            } else if item.copies == part_count && numbered_start(&item.name).is_none() {
                match item.role {
                    Role::Declaration => self.rank_with_what_it_uses(position, 0, &mut ranks),
                    Role::Kernel => kernels.push(position),
                    Role::Function => {}
                }
            }
        }
        for &symbol in instantiations {
            kernels.extend(self.positions.get(&(Role::Kernel, symbol.to_owned())));
        }
        for (index, kernel) in kernels.into_iter().enumerate() {
            self.rank_with_what_it_uses(kernel, index + 1, &mut ranks);
        }
        let mut positions = Vec::from_iter(0..self.items.len());
        positions.sort_by_key(|&position| {
            let Item { role, name, .. } = &self.items[position];
            let rank = ranks[position];
            (
                role,
                name.starts_with(LIBDEVICES_TABLE),
                name.starts_with(LITERAL),
                rank.is_none(),
                rank,
            )
        });
        self.with_declarations_first(positions)
    }

    /// Moves each declaration before the variables that are initialised with its address, as PTX demands.
    fn with_declarations_first(&self, mut pending: Vec<usize>) -> Vec<&Item> {
        let mut ordered = Vec::new();
        let mut is_met = vec![false; self.items.len()];
        let mut is_placed = is_met.clone();
        pending.reverse();
        while let Some(position) = pending.pop() {
            let item = &self.items[position];
            if !is_met[position] && item.role == Role::Declaration {
                // It comes up again once those that it names have been placed.
                is_met[position] = true;
                pending.push(position);
                for word in words(&item.text) {
                    if let Some(&named) = self.positions.get(&(Role::Declaration, word.to_owned()))
                        && !is_met[named]
                    {
                        pending.push(named);
                    }
                }
            } else if !is_placed[position] {
                is_placed[position] = true;
                ordered.push(item);
            }
        }
        ordered
    }

    /// Those that have no rank yet get `rank`, and keep the order that they have in the part of `user`.
    fn rank_with_what_it_uses(&self, user: usize, rank: usize, ranks: &mut [Option<Rank>]) {
        let places = &self.places_in_parts[self.items[user].part];
        let mut pending = vec![user];
        while let Some(position) = pending.pop() {
            if ranks[position].is_some() {
                continue;
            }
            ranks[position] = Some(Rank {
                user: rank,
                place: places.get(&position).copied().unwrap_or(0),
            });
            for word in HashSet::<&str>::from_iter(words(&self.items[position].text)) {
                for role in [Role::Declaration, Role::Function] {
                    pending.extend(self.positions.get(&(role, word.to_owned())));
                }
            }
        }
    }
}

/// A function's static variables, whose symbols start with `_ZZ`, are defined with the function.
fn is_member_of_template(symbol: &str) -> bool {
    !symbol.starts_with("_ZZ") && demangle_all(symbol).contains(">::")
}
