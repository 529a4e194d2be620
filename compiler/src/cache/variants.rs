//! Finding a sweep's variant in the program that it was compiled in.
//!
//! A program is cached as any request is. A group of variants with the same macros has one list, which
//! leads from each of them to its program's key. That says only what was asked for, so it stays true
//! whatever becomes of the program's result. Reading or writing the list for each program would take
//! quadratic time, so a running sweep keeps it in a [`Group`].

use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use lru::LruCache;
use rtc_store::Store;

use super::Cache;
use super::values::ProgramsByVariant;
use crate::util::hash::{Digest, digest_of, digest_of_bytes};
use crate::util::lock;

/// A sweep works through its groups in order, so one that this many have followed is finished. The
/// limit also keeps the uploads at a sweep's end within the time that they are waited for.
const MOST_OPEN_GROUPS: NonZero<usize> = NonZero::new(64).unwrap();

/// The groups that sweeps are working on, by the keys of their lists.
#[derive(Debug)]
pub(super) struct Groups(Mutex<LruCache<Digest, Arc<Group>>>);

#[derive(Debug, Default)]
struct Group {
    key: Digest,
    local: OnceLock<Option<Arc<ProgramsByVariant>>>,
    remote: OnceLock<Option<Arc<ProgramsByVariant>>>,
    added: Mutex<Added>,
}

#[derive(Debug, Default)]
struct Added {
    programs: ProgramsByVariant,
    /// How many of them are in memory and on disk.
    saved: usize,
}

impl Default for Groups {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_OPEN_GROUPS)))
    }
}

impl Cache {
    /// The key of the program that last held each of `expressions`. `base` is the key of that program
    /// without its variants, and so is the program of a variant whose expression is empty.
    pub(crate) fn programs_of(
        &self,
        base: &Digest,
        expressions: &[&str],
        give_up: &dyn Fn() -> bool,
    ) -> Vec<Option<Digest>> {
        let group = self.group(base);
        let mut programs = Vec::new();
        for expression in expressions {
            if expression.is_empty() {
                programs.push(Some(*base));
                continue;
            }
            let variant = digest_of_bytes(expression.as_bytes());
            let find_in =
                |list: &Option<Arc<ProgramsByVariant>>| list.as_ref()?.0.get(&variant).copied();
            let mut program = find_in(group.local.get_or_init(|| self.local_list(&group.key)));
            if program.is_none() {
                program = find_in(
                    group
                        .remote
                        .get_or_init(|| self.fetch_list(&group.key, give_up)),
                );
            }
            programs.push(program);
        }
        programs
    }

    pub(crate) fn set_program_of(&self, base: &Digest, expressions: &[&str], program: &Digest) {
        if program == base {
            return;
        }
        let group = self.group(base);
        let mut added = lock(&group.added);
        for expression in expressions {
            let variant = digest_of_bytes(expression.as_bytes());
            added.programs.0.insert(variant, *program);
        }
        // Saving each time that the list has doubled takes linear time, and a kill loses half at most.
        if added.programs.0.len() >= 2 * added.saved {
            self.save_locally(&group.key, &added.programs);
            added.saved = added.programs.0.len();
        }
    }

    /// Stores what [`set_program_of`](Self::set_program_of) has been told.
    pub(crate) fn finish_sweep(&self) {
        loop {
            let Some((_, group)) = lock(&self.groups.get().0).pop_lru() else {
                return;
            };
            self.close(&group);
        }
    }

    fn group(&self, base: &Digest) -> Arc<Group> {
        // The list's lock must not be the one that a compile of the base holds.
        let key = digest_of(&("variants", base));
        let mut groups = lock(&self.groups.get().0);
        if let Some(group) = groups.get(&key) {
            return group.clone();
        }
        let group = Arc::new(Group {
            key,
            ..Group::default()
        });
        let oldest = groups.push(key, group.clone());
        drop(groups);
        if let Some((_, oldest)) = oldest {
            self.close(&oldest);
        }
        group
    }

    fn close(&self, group: &Group) {
        let Added { programs, saved } = std::mem::take(&mut *lock(&group.added));
        if programs.0.len() > saved {
            self.save_locally(&group.key, &programs);
        }
        if let Some(remote) = &self.remote
            && !programs.0.is_empty()
        {
            let upload = remote.upload(Duration::ZERO);
            let _ = upload.update(&group.key, move |earlier| merged(earlier, &programs));
        }
    }

    /// Both are asked, since other processes add to the list on disk, and the disk may be read-only.
    fn local_list(&self, key: &Digest) -> Option<Arc<ProgramsByVariant>> {
        let on_disk = self.disk.as_ref().and_then(|disk| disk.get(key));
        match (on_disk, self.memory.get(key)) {
            (Some(on_disk), Some(in_memory)) => Some(Arc::new(merged(&on_disk, &in_memory))),
            (on_disk, in_memory) => on_disk.or(in_memory),
        }
    }

    fn fetch_list(
        &self,
        key: &Digest,
        give_up: &dyn Fn() -> bool,
    ) -> Option<Arc<ProgramsByVariant>> {
        let list = self.remote.as_ref()?.connect(give_up).get(key)?;
        let own = self.local_list(key).unwrap_or_default();
        self.save_locally(key, &merged(&list, &own));
        Some(list)
    }

    /// A failure to write costs a compile, and the program's own store has reported it.
    fn save_locally(&self, key: &Digest, added: &ProgramsByVariant) {
        let _lock = self.lock(key, &|| false);
        let earlier = self.local_list(key).unwrap_or_default();
        let list = Arc::new(merged(&earlier, added));
        if let Some(disk) = &self.disk {
            let _ = disk.put(key, list.clone());
        }
        let _ = self.memory.put(key, list);
    }
}

/// Where both have a variant, `newer` counts.
fn merged(older: &ProgramsByVariant, newer: &ProgramsByVariant) -> ProgramsByVariant {
    let mut list = older.clone();
    list.0.extend(&newer.0);
    list
}
