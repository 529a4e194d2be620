//! Lists of archs, as nvcc, CMake and PyTorch spell them.

use std::collections::BTreeSet;

use crate::{Arch, Error, ErrorKind, Result};

/// One entry of a list. Only the machine can tell which archs the last four stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ArchChoice {
    One(Arch),
    Native,
    /// This machine's GPUs, each with the suffix `a` if its arch has one.
    NativeSpecific,
    All,
    AllMajor,
}

/// What `lists` name between them.
pub(crate) fn parse(lists: &[String]) -> Result<BTreeSet<ArchChoice>> {
    let mut choices = BTreeSet::new();
    for list in lists {
        let mut entries = list
            .split(|c: char| c == ';' || c == ',' || c.is_whitespace())
            .filter(|entry| !entry.is_empty())
            .peekable();
        if entries.peek().is_none() {
            return Err(not_an_arch(list, list));
        }
        for entry in entries {
            match parse_entry(&entry.to_ascii_lowercase()) {
                Some(named) => choices.extend(named),
                None => return Err(not_an_arch(entry, list)),
            }
        }
    }
    Ok(choices)
}

/// Checks the spelling of what [`Cuda::arch`](crate::Cuda::arch) is to be given, so that a program can
/// refuse a wrong setting before it compiles. It needs no toolkit, and so cannot tell what one supports.
///
/// ```
/// assert!(rtc_compiler::check_arch_list("8.0;8.6+PTX").is_ok());
/// assert!(rtc_compiler::check_arch_list("hopper").is_err());
/// ```
///
/// # Errors
///
/// [`ErrorKind::Arch`], which names the entry that is wrong.
pub fn check_arch_list(list: &str) -> Result<()> {
    parse(&[list.to_owned()])?;
    Ok(())
}

fn parse_entry(entry: &str) -> Option<Vec<ArchChoice>> {
    match entry {
        "native" => return Some(vec![ArchChoice::Native]),
        "native-specific" => return Some(vec![ArchChoice::NativeSpecific]),
        "all" => return Some(vec![ArchChoice::All]),
        "all-major" => return Some(vec![ArchChoice::AllMajor]),
        _ => {}
    }
    let (name, ending) = entry.split_at(entry.find(['+', '-']).unwrap_or(entry.len()));
    let arch: Arch = name.parse().ok()?;
    let archs = match ending {
        "" => vec![arch],
        _ if arch.is_virtual => return None,
        "-real" => vec![arch],
        "-virtual" => vec![arch.to_virtual()],
        "+ptx" => vec![arch, arch.to_virtual()],
        _ => return None,
    };
    Some(archs.into_iter().map(ArchChoice::One).collect())
}

fn not_an_arch(entry: &str, list: &str) -> Error {
    let mut subject = format!("{entry:?}");
    if entry != list {
        subject += &format!(", in {list:?},");
    }
    let message = format!(
        "{subject} is not an arch. Write sm_90, sm_90a, compute_80, 90, 9.0, 9.0+PTX, 90-real, \
         90-virtual, native, native-specific, all or all-major."
    );
    Error::new(ErrorKind::Arch, message)
}
