//! Hashes and random names.

use std::io::BufWriter;

use serde::Serialize;

/// A BLAKE3 hash.
pub type Digest = [u8; 32];

/// The hash of `bytes`.
pub fn digest_of_bytes(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

/// The hash of a value's encoding, in which no two values of one type look alike.
pub fn digest_of(value: &(impl Serialize + ?Sized)) -> Digest {
    let mut hasher = blake3::Hasher::new();
    let mut buffered = BufWriter::with_capacity(1024, &mut hasher);
    postcard::to_io(value, &mut buffered).expect("hashing cannot fail");
    drop(buffered);
    hasher.finalize().into()
}

/// Sixty-four hex digits.
pub fn hex(digest: &Digest) -> String {
    blake3::Hash::from(*digest).to_hex().to_string()
}

/// Thirty-two hex digits that no other process can predict.
pub fn random_word() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// Whether `text` is just `length` hex digits.
pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
