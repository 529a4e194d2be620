//! The key of a request: a hash of all that it depends on but its headers on disk.
//!
//! No absolute path is among its parts, except that of a source's saved copy, which line information
//! names.

use crate::backends::identity::Identity;
use crate::backends::variables::Environment;
use crate::backends::{Inputs, Prepared, RESULT_VERSION};
use crate::model::not_cached::NotCached;
use crate::toolkit::file_index::FileIndex;
use crate::util::hash::{Digest, digest_of};

/// All of a key but the instantiations, so a sweep's programs have it in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyBase(Digest);

impl KeyBase {
    pub(super) fn of(
        identity: &Identity,
        prepared: &Prepared,
        environment: &Environment,
        index: &FileIndex,
    ) -> Result<Self, NotCached> {
        let inputs = &prepared.inputs;
        let files: Vec<_> = inputs.files.iter().map(|file| file.digest).collect();
        Ok(Self(digest_of(&(
            RESULT_VERSION,
            identity.digest,
            files,
            &inputs.resolved,
            fingerprints(inputs, index)?,
            environment.starting_with(prepared.job.backend().variables()),
        ))))
    }

    pub(crate) fn with(self, expressions: &[String]) -> Digest {
        if expressions.is_empty() {
            return self.0;
        }
        digest_of(&(self.0, expressions))
    }
}

/// Fails if a library is unknown, or has been replaced while this program ran.
pub(super) fn fingerprints(inputs: &Inputs, index: &FileIndex) -> Result<Vec<Digest>, NotCached> {
    let libraries = inputs.libraries.iter();
    libraries
        .map(|library| index.fingerprint(library))
        .collect()
}
