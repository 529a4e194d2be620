//! A built program's bytes.

/// A program binary that can be trusted to be whole.
///
/// OpenCL drivers do not check binaries (PoCL crashes on one that is cut short), so safe code can
/// get one only from [`Built::binaries`](super::Built::binaries):
///
/// ```compile_fail,E0133
/// let binary = rtc::opencl::Binary::from_bytes(vec![1, 2, 3]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary(pub(super) Vec<u8>);

impl Binary {
    /// Trusts bytes that were stored earlier.
    ///
    /// # Safety
    ///
    /// `bytes` must be, unchanged, a binary that an OpenCL driver wrote. Keep a checksum with them.
    pub unsafe fn from_bytes(bytes: Vec<u8>) -> Self {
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
