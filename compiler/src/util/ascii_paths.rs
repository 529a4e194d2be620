//! Paths for NVRTC on Windows, which opens a file only if all of its path is ASCII.
//!
//! It reads a name in the system's code page, where everything else that it reads is UTF-8. On other
//! systems these functions change nothing.

use std::path::{Path, PathBuf};

/// Whether NVRTC can open a file by this name.
pub(crate) fn can_be_opened(name: &str) -> bool {
    !cfg!(windows) || name.is_ascii()
}

/// A stand-in for `name` that NVRTC can open, such as `J%fc%rgen` for `Jürgen`.
pub(crate) fn escaped(name: &str) -> String {
    if can_be_opened(name) {
        return name.to_owned();
    }
    let mut ascii = String::new();
    for character in name.chars() {
        if character.is_ascii() {
            ascii.push(character);
        } else {
            ascii += &format!("%{:x}%", u32::from(character));
        }
    }
    ascii
}

/// A path to the same `folder` that NVRTC can open, or else `folder` itself.
pub(crate) fn alias(folder: &Path) -> PathBuf {
    // After `\\?\`, a `/` is no separator and `..` is no step up.
    let folder = dunce::simplified(folder);
    #[cfg(windows)]
    if !folder.as_os_str().is_ascii()
        && let Some(short) = short_path(folder)
    {
        return short;
    }
    folder.to_owned()
}

/// The path in 8.3 names. On a volume that has none, it is the long path again.
#[cfg(windows)]
#[allow(unsafe_code)]
fn short_path(path: &Path) -> Option<PathBuf> {
    use std::ffi::OsString;
    use std::os::windows::ffi::{OsStrExt, OsStringExt};

    use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

    const LONGEST_PATH: u32 = 32_768;

    let long: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    let mut short = vec![0; LONGEST_PATH as usize];
    // SAFETY: `long` ends with a NUL, and `short` has room for `LONGEST_PATH` units.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), LONGEST_PATH) };
    if length == 0 {
        return None;
    }
    let units = short.get(..length as usize)?;
    Some(OsString::from_wide(units).into())
}
