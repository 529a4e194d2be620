//! An object's name, and the checksum that ties its bytes to that name and to the shared secret.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Kind;
use crate::checksum::{self, Magic};
use crate::hash::{Digest, digest_of, hex};

/// A new format gets a new folder and a new magic, so releases can share a store.
const FOLDER: &str = "rtc-v3";
const MAGIC: Magic = *b"rtr3";
const KEY_CONTEXT: &str = "gpu-rtc remote cache, format 3";

/// It is shown as the object's path in the store.
#[derive(Clone, Copy, Debug)]
pub struct ObjectName {
    key: Digest,
    extension: &'static str,
}

/// The key that is derived from the secret. With no secret, anyone can derive it.
#[derive(Clone, Copy)]
#[expect(
    missing_debug_implementations,
    reason = "the key must never be printed"
)]
pub struct Authenticator(Digest);

impl ObjectName {
    /// The name of the value of this kind under `key`.
    pub fn new(kind: Kind, key: &Digest) -> Self {
        Self {
            key: *key,
            extension: kind.extension(),
        }
    }
}

impl Authenticator {
    /// Derives the key from `secret`.
    pub fn new(secret: Option<&[u8]>) -> Self {
        Self(blake3::derive_key(KEY_CONTEXT, secret.unwrap_or_default()))
    }

    /// The bytes of the object `name` that holds `value`.
    pub fn encode(self, name: &ObjectName, value: &impl Serialize) -> Vec<u8> {
        checksum::encode(&MAGIC, &self.key_for(name), value)
    }

    /// The value, if it was written under this name with this secret, and is unchanged.
    pub fn decode<T: DeserializeOwned>(self, name: &ObjectName, bytes: &[u8]) -> Option<T> {
        checksum::decode(&MAGIC, &self.key_for(name), bytes)
    }

    fn key_for(self, name: &ObjectName) -> Digest {
        blake3::keyed_hash(&self.0, &digest_of(&(name.key, name.extension))).into()
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = hex(&self.key);
        write!(f, "{FOLDER}/{}/{key}.{}", &key[..2], self.extension)
    }
}
