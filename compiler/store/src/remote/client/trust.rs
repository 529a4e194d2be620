//! Telling the stores that do not themselves restrict who writes. Entries get run, so such a store is
//! used only with a secret.

use std::path::Path;

use url::{Host, Url};

use crate::remote::settings::SECRET_VARIABLE;
use crate::remote::transfer::Failure;

/// Refuses a server that is reached without TLS, unless it is on this machine.
pub(super) fn check_server(url: &Url) -> Result<(), Failure> {
    let is_this_machine = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    };
    if url.scheme() == "http" && !is_this_machine {
        return Err(needs_secret(
            "anyone on the network can answer for another machine over http://",
        ));
    }
    Ok(())
}

/// Refuses the `object` of the store in `root` if anyone can write to it, or to a folder on its path.
#[cfg(unix)]
pub(super) fn check_folder(root: &Path, object: &str) -> Result<(), Failure> {
    use std::os::unix::fs::MetadataExt;

    const WRITABLE_BY_ALL: u32 = 0o002;
    const STICKY: u32 = 0o1000;
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    for path in root.join(object).ancestors() {
        let Ok(metadata) = path.metadata() else {
            continue;
        };
        // In a sticky folder such as `/tmp`, nobody can replace another's store.
        let is_harmless = !path.starts_with(&root) && metadata.mode() & STICKY != 0;
        if metadata.mode() & WRITABLE_BY_ALL != 0 && !is_harmless {
            return Err(needs_secret(&format!(
                "anyone can write to {}",
                path.display()
            )));
        }
    }
    Ok(())
}

/// Access control lists are not read.
#[cfg(not(unix))]
pub(super) fn check_folder(_root: &Path, _object: &str) -> Result<(), Failure> {
    Ok(())
}

fn needs_secret(cause: &str) -> Failure {
    Failure::Unusable(format!(
        "{cause}, and its entries get run. Set {SECRET_VARIABLE}, so that forged ones are noticed"
    ))
}
