//! The headers that the feature `embed-headers` puts into the program.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use rtc::Version;

use crate::util::hash::{digest_of_bytes, hex};

#[cfg(feature = "embed-headers")]
const EMBEDDED: Option<Embedded> = Some(Embedded {
    release: env!("RTC_EMBEDDED_RELEASE"),
    packed: include_bytes!(concat!(env!("OUT_DIR"), "/headers.lz4")),
});
#[cfg(not(feature = "embed-headers"))]
const EMBEDDED: Option<Embedded> = None;

#[derive(Clone, Copy)]
pub(super) struct Embedded {
    release: &'static str,
    /// The files by their names, in postcard's encoding, compressed with LZ4.
    packed: &'static [u8],
}

impl Embedded {
    /// Headers of another release than NVRTC's could give another program, so they are not offered.
    pub(super) fn for_release(release: Version) -> Option<Self> {
        EMBEDDED.filter(|embedded| embedded.release == release.to_string())
    }

    pub(super) fn folder_name(self) -> String {
        let digest = hex(&digest_of_bytes(self.packed));
        format!("embedded-{}-{}", self.release, &digest[..16])
    }

    pub(super) fn unpack(self, folder: &Path) -> io::Result<()> {
        let bytes =
            lz4_flex::block::decompress_size_prepended(self.packed).map_err(io::Error::other)?;
        let headers: BTreeMap<&str, &[u8]> =
            postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        for (name, contents) in headers {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, contents)?;
        }
        Ok(())
    }
}
