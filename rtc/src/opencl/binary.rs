//! A built program's bytes.

/// A program binary, from [`Built::binaries`](super::Built::binaries) or from storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary(pub(super) Vec<u8>);

impl Binary {
    /// Takes bytes that a driver wrote earlier. They hold code that the driver runs, so trust them as
    /// you would a program.
    ///
    /// # Limits
    ///
    /// Each driver has a format of its own, so nothing is checked. PoCL crashes on a binary that is cut
    /// short, so keep a checksum with the bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The bytes, owned.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}
