//! Why the cache had no result.

use std::fmt;

#[derive(Debug, PartialEq)]
pub(crate) enum Miss {
    /// The key is unknown, and a key cannot tell which of its inputs is new.
    NewRequest,
    FileChanged {
        file: String,
    },
    /// The stored result holds paths that are spelled differently now.
    OtherPaths,
    Evicted,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewRequest => {
                f.write_str("nothing is stored for this source with these options and this toolkit")
            }
            Self::FileChanged { file } => write!(f, "{file} has changed, come or gone"),
            Self::OtherPaths => {
                f.write_str("the stored result records its paths, and was made in another folder")
            }
            Self::Evicted => f.write_str("the result has been evicted, or is damaged"),
        }
    }
}
