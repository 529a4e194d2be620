//! Finding a sweep's variant in the program that it was compiled in.
//!
//! A program is cached as any request is. Each of its variants has a key of its own, which leads to
//! the program's key. That says only what was asked for, so it stays true whatever becomes of the
//! program's result.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Cache;
use super::disk::Kind;
use super::memory::Stored;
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

impl Cache {
    /// The key of the program that last held `expression`. `base` is the key of that program without
    /// its variants.
    pub(crate) fn program_of(&self, base: &Digest, expression: &str) -> Option<Digest> {
        let key = variant_key(base, expression);
        let found: Arc<ProgramKey> = self.in_memory(&key).or_else(|| self.on_disk(&key))?;
        Some(found.0)
    }

    /// A failure to write costs a compile, and the program's own store has reported it.
    pub(crate) fn set_program_of(&self, base: &Digest, expression: &str, program: &Digest) {
        let key = variant_key(base, expression);
        let value = Arc::new(ProgramKey(*program));
        let _ = self.write(Kind::Variant, &key, &value);
        lock(&self.memory).insert(&key, value);
    }
}

fn variant_key(base: &Digest, expression: &str) -> Digest {
    digest_of(&("variant", base, expression))
}
