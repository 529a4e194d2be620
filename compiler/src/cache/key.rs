//! The key of a request: a hash of all that it depends on but its headers on disk.
//!
//! No absolute path is among its parts, except that of a source's saved copy, which line information
//! names.

use crate::backends::identity::Identity;
use crate::backends::variables::Environment;
use crate::backends::{Prepared, RESULT_VERSION};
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
        let mut hasher = blake3::Hasher::new();
        hasher.update(&of_compiler(prepared, environment, index)?);
        hasher.update(&identity.digest);
        for file in &inputs.files {
            hasher.update(&file.digest);
        }
        hasher.update(&inputs.resolved);
        Ok(Self(hasher.finalize().into()))
    }

    pub(crate) fn with(self, expressions: &[String]) -> Digest {
        if expressions.is_empty() {
            return self.0;
        }
        digest_of(&(self.0, expressions))
    }
}

/// All that tells the code which runs a job from any other: this crate's, the libraries and their variables.
pub(super) fn of_compiler(
    prepared: &Prepared,
    environment: &Environment,
    index: &FileIndex,
) -> Result<Digest, NotCached> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&RESULT_VERSION.to_le_bytes());
    for library in &prepared.inputs.libraries {
        hasher.update(&index.fingerprint(library(&prepared.job.libraries))?);
    }
    let variables = environment.starting_with(prepared.job.backend().variables());
    postcard::to_io(&variables, &mut hasher).expect("hashing cannot fail");
    Ok(hasher.finalize().into())
}
