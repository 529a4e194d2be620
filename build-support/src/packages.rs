//! Asking pkg-config where NVRTC is.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

/// The library folder of each NVRTC that pkg-config knows, newest first.
pub(crate) fn nvrtc_folders() -> Vec<PathBuf> {
    // NVIDIA puts the release in the package's name (`nvrtc-12.8`), so the names have to be listed.
    let mut packages = Vec::new();
    for folder in package_folders() {
        packages.extend(nvrtc_packages_in(&folder));
    }
    packages.sort_by_cached_key(|package| Reverse(release_in_name(package)));

    let mut folders = Vec::new();
    for package in packages {
        if let Ok(folder) = pkg_config::get_variable(&package, "libdir") {
            folders.push(PathBuf::from(folder));
        }
    }
    folders
}

/// The folders in which pkg-config looks for `.pc` files.
fn package_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(list) = env::var_os("PKG_CONFIG_PATH") {
        folders.extend(env::split_paths(&list));
    }
    if let Ok(list) = pkg_config::get_variable("pkg-config", "pc_path") {
        folders.extend(env::split_paths(&list));
    }
    folders
}

fn nvrtc_packages_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut packages = Vec::new();
    for entry in entries.flatten() {
        let file = entry.file_name();
        if let Some(package) = file.to_string_lossy().strip_suffix(".pc")
            && (package == "nvrtc" || package.starts_with("nvrtc-"))
        {
            packages.push(package.to_owned());
        }
    }
    packages
}

fn release_in_name(package: &str) -> Vec<u32> {
    let parts = package.split(['-', '.']);
    parts.filter_map(|part| part.parse().ok()).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    const NAME: &str = "packages::tests::each_release_is_listed_newest_first";
    const IS_CHILD: &str = "RTC_TEST_CHILD";

    /// It runs again in a child process, whose environment it can set.
    #[test]
    #[ignore = "needs pkg-config"]
    fn each_release_is_listed_newest_first() {
        if env::var_os(IS_CHILD).is_some() {
            let mut folders = nvrtc_folders();
            folders.retain(|folder| folder.starts_with("/made-up"));
            let expected = [
                "/made-up/nvrtc-12.10",
                "/made-up/nvrtc-12.9",
                "/made-up/nvrtc",
            ];
            assert_eq!(folders, expected.map(PathBuf::from));
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        for name in ["nvrtc", "nvrtc-12.9", "nvrtc-12.10", "nvrtcish"] {
            let text =
                format!("libdir=/made-up/{name}\nName: {name}\nDescription: x\nVersion: 1\n");
            fs::write(folder.path().join(format!("{name}.pc")), text).unwrap();
        }
        let output = Command::new(env::current_exe().unwrap())
            .args([NAME, "--exact", "--ignored"])
            .env(IS_CHILD, "1")
            .env("PKG_CONFIG_PATH", folder.path())
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(stdout.contains("1 passed"), "{stdout}");
    }
}
