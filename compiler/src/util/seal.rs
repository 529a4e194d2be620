//! Hashes, and values sealed with one so that any damage is noticed.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) type Digest = [u8; 32];

/// The last byte is the format's version.
const MAGIC: &[u8] = b"rtc1";

/// The hash of a value's encoding, in which no two values look alike.
pub(crate) fn digest_of(value: &impl Serialize) -> Digest {
    let mut hasher = blake3::Hasher::new();
    let mut buffered = std::io::BufWriter::with_capacity(4096, &mut hasher);
    postcard::to_io(value, &mut buffered).expect("hashing cannot fail");
    drop(buffered);
    hasher.finalize().into()
}

/// The magic, a checksum keyed with `key`, then the value.
pub(crate) fn seal(key: &Digest, value: &impl Serialize) -> Vec<u8> {
    let header = [MAGIC, &Digest::default()].concat();
    let mut sealed = postcard::to_extend(value, header).expect("a vector has room for any value");
    let (checksum, body) = sealed[MAGIC.len()..].split_at_mut(size_of::<Digest>());
    checksum.copy_from_slice(blake3::keyed_hash(key, body).as_bytes());
    sealed
}

/// The value, unless the bytes are damaged or were sealed with another key.
pub(crate) fn unseal<T: DeserializeOwned>(key: &Digest, sealed: &[u8]) -> Option<T> {
    let (checksum, body) = sealed.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
    (blake3::keyed_hash(key, body) == *checksum).then(|| postcard::from_bytes(body).ok())?
}

pub(crate) fn hex(digest: &Digest) -> String {
    blake3::Hash::from(*digest).to_hex().to_string()
}

/// Shared bytes that are encoded in one piece rather than one by one.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Bytes(Arc<[u8]>);

impl<T: AsRef<[u8]>> From<T> for Bytes {
    fn from(bytes: T) -> Self {
        Self(bytes.as_ref().into())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Whole;
        impl Visitor<'_> for Whole {
            type Value = Bytes;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
                Ok(bytes.into())
            }
        }
        deserializer.deserialize_bytes(Whole)
    }
}

/// Thirty-two hex digits that no other process can predict.
pub(crate) fn random_word() -> String {
    use std::hash::{BuildHasher, RandomState};
    // The standard library seeds these from the operating system.
    let half = || RandomState::new().hash_one(std::process::id());
    format!("{:016x}{:016x}", half(), half())
}
