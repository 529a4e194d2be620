//! What a `-sys` crate records about its own build.

use std::fmt;

use crate::Version;

/// How a native library is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// Its archive is linked into the program.
    Static,
    /// The dynamic loader opens it when the program starts.
    Shared,
    /// It is opened at first use.
    Load,
    /// It exists only as an archive, which was not linked, so the program cannot call it.
    Unavailable,
}

impl fmt::Display for Linkage {
    /// The word that `RTC_LINK` takes, or `unavailable`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Static => "static",
            Self::Shared => "shared",
            Self::Load => "load",
            Self::Unavailable => "unavailable",
        })
    }
}

/// What a `-sys` crate's build script found and decided. Cargo hides a dependency's warnings, so
/// this is where to read it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuildInfo {
    /// How the library is reached.
    pub linkage: Linkage,
    /// Why the library is loaded although `RTC_LINK=auto` would have linked it statically, or why
    /// it is unavailable.
    pub fallback_reason: Option<&'static str>,
    /// Whether the bindings come from the toolkit's header rather than the committed copy.
    pub ran_bindgen: bool,
    /// The toolkit seen at build time.
    pub toolkit_root: Option<&'static str>,
    /// That toolkit's release.
    pub version: Option<Version>,
    /// A hash of the archives that are linked in, which tells one build of a release from another.
    pub fingerprint: Option<&'static str>,
}

impl BuildInfo {
    /// For the code that build scripts generate.
    #[doc(hidden)]
    pub const fn new(
        linkage: Linkage,
        fallback_reason: Option<&'static str>,
        ran_bindgen: bool,
        toolkit_root: Option<&'static str>,
        version: Option<Version>,
        fingerprint: Option<&'static str>,
    ) -> Self {
        Self {
            linkage,
            fallback_reason,
            ran_bindgen,
            toolkit_root,
            version,
            fingerprint,
        }
    }
}
