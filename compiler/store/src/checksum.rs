//! Values encoded with a checksum, so that any damage is noticed.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::hash::Digest;

/// The first bytes of an encoded value, which name its format.
pub type Magic = [u8; 4];

/// The magic, a BLAKE3 checksum keyed with `key`, and then the value in postcard's encoding.
pub fn encode(magic: &Magic, key: &Digest, value: &impl Serialize) -> Vec<u8> {
    let mut header = magic.to_vec();
    header.extend(Digest::default());
    let mut bytes = postcard::to_extend(value, header).expect("a vector has room for any value");
    let (checksum, body) = bytes[magic.len()..].split_at_mut(size_of::<Digest>());
    checksum.copy_from_slice(blake3::keyed_hash(key, body).as_bytes());
    bytes
}

/// The value, unless the bytes are damaged or were encoded with another magic or key.
pub fn decode<T: DeserializeOwned>(magic: &Magic, key: &Digest, bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.strip_prefix(magic)?.split_first_chunk::<32>()?;
    if blake3::keyed_hash(key, body) != *checksum {
        return None;
    }
    postcard::from_bytes(body).ok()
}
