//! Finding a sweep's variant in the program that it was compiled in.
//!
//! A program is cached as any request is. Each of its variants has a key of its own, which leads to
//! the program's key. That says only what was asked for, so it stays true whatever becomes of the
//! program's result.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Cache;
use super::disk::Kind;
use super::memory::Stored;
use super::sharing::object_name;
use crate::util::hash::{Digest, digest_of};
use crate::util::lock;

/// The cache stores this, so changing it changes the cache's format.
#[derive(Serialize, Deserialize)]
struct ProgramKey(Digest);

impl Stored for ProgramKey {
    const KIND: Kind = Kind::Variant;

    fn bytes_in_memory(&self) -> usize {
        size_of::<Self>()
    }
}

/// The remote cache has one of these for each base, since a request for each variant would be slow.
/// It leads from a variant's key to its program's.
pub(crate) type ProgramsByVariant = BTreeMap<Digest, Digest>;

impl Cache {
    /// The key of the program that last held each of `expressions`. `base` is the key of that program
    /// without its variants.
    pub(crate) fn programs_of(
        &self,
        base: &Digest,
        expressions: &[&str],
        give_up: &dyn Fn() -> bool,
    ) -> Vec<Option<Digest>> {
        let shared = LazyCell::new(|| {
            let name = object_name(Kind::Variant, base);
            self.remote
                .as_ref()?
                .get::<ProgramsByVariant>(&name, give_up)
        });
        let mut programs = Vec::new();
        for expression in expressions {
            let key = variant_key(base, expression);
            let mut program = self.local_program(&key);
            if program.is_none()
                && let Some(found) = shared.as_ref().and_then(|shared| shared.get(&key))
            {
                self.set_local_program(&key, found);
                program = Some(*found);
            }
            programs.push(program);
        }
        programs
    }

    pub(crate) fn set_program_of(&self, base: &Digest, expressions: &[&str], program: &Digest) {
        let mut added = ProgramsByVariant::new();
        for expression in expressions {
            let key = variant_key(base, expression);
            self.set_local_program(&key, program);
            added.insert(key, *program);
        }
        if let Some(remote) = &self.remote {
            let merge = |earlier: Option<ProgramsByVariant>| {
                let mut programs = earlier.unwrap_or_default();
                programs.extend(added);
                programs
            };
            remote.update(object_name(Kind::Variant, base), merge);
        }
    }

    fn local_program(&self, key: &Digest) -> Option<Digest> {
        let found: Arc<ProgramKey> = self.in_memory(key).or_else(|| self.on_disk(key))?;
        Some(found.0)
    }

    /// A failure to write costs a compile, and the program's own store has reported it.
    fn set_local_program(&self, key: &Digest, program: &Digest) {
        let value = Arc::new(ProgramKey(*program));
        let _ = self.write(Kind::Variant, key, &value);
        lock(&self.memory).insert(key, value);
    }
}

fn variant_key(base: &Digest, expression: &str) -> Digest {
    digest_of(&("variant", base, expression))
}
