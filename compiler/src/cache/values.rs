//! What the stores keep. Changing one of these types changes the cache's format.

use std::collections::BTreeMap;

use rtc_store::{Kind, Value};
use serde::{Deserialize, Serialize};

use super::entry::{Candidates, Entry};
use crate::util::hash::Digest;

/// Roughly what one file of a manifest takes in memory, and likewise one variant.
const ITEM_BYTES: usize = 128;

/// The key of the program that holds each variant, by the digest of the variant's expression.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ProgramsByVariant(pub(super) BTreeMap<Digest, Digest>);

impl Value for Entry {
    const KIND: Kind = Kind::Result;

    fn bytes_in_memory(&self) -> usize {
        let ptx_bytes = self.artifact.ptx.as_ref().map_or(0, String::len);
        let signature_bytes = self.artifact.signatures.as_deref().map_or(0, <[u8]>::len);
        self.artifact.image.len() + ptx_bytes + signature_bytes + self.artifact.log.len()
    }
}

impl Value for Candidates {
    const KIND: Kind = Kind::Manifest;

    fn bytes_in_memory(&self) -> usize {
        let counts = self
            .candidates
            .iter()
            .map(|candidate| candidate.manifest.observations.len());
        counts.sum::<usize>() * ITEM_BYTES
    }
}

impl Value for ProgramsByVariant {
    const KIND: Kind = Kind::Variant;

    fn bytes_in_memory(&self) -> usize {
        self.0.len() * ITEM_BYTES
    }
}
