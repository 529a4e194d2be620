//! What a compile or a link made.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Arch, Emit, Mode};

/// The cache and bundles store this, so changing it changes both their formats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub(crate) emit: Emit,
    pub(crate) archs: Vec<Arch>,
    pub(crate) image: Bytes,
    /// The PTX that the machine code was made from, if the request keeps it.
    pub(crate) ptx: Option<String>,
    pub(crate) log: String,
    pub(crate) symbols: Vec<Instantiation>,
    pub(crate) kernels: Vec<String>,
    /// Several expressions were instantiated, and one of them may have got other code than it would alone.
    /// A kernel that calls through a pointer gets the registers and the memory of every function that it
    /// could be calling, dynamic shared memory has one alignment, PTX loads whole or not at all, and one
    /// expression can decide the mode of all. It is also set if several use a variable that code may write.
    #[serde(rename = "kernels_share_resources")]
    pub(crate) kernels_affect_one_another: bool,
    #[serde(default)]
    pub(crate) mode: Option<Mode>,
    /// [Encoded](super::signature::Signatures::encode), so that a hit pays for them only if they are used.
    #[serde(default)]
    pub(crate) signatures: Option<Bytes>,
}

/// An expression that was instantiated, and the symbol that it got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instantiation {
    pub(crate) expression: String,
    pub(crate) symbol: String,
}
