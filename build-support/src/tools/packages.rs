//! Asking pkg-config where NVRTC is.

use std::path::PathBuf;

/// The library folder of each NVRTC that pkg-config knows, newest first.
pub(crate) fn pkg_config_folders() -> Vec<PathBuf> {
    // NVIDIA puts the release in the package's name (`nvrtc-12.8`), so list the names.
    let lists = [
        std::env::var_os("PKG_CONFIG_PATH").unwrap_or_default(),
        pkg_config::get_variable("pkg-config", "pc_path")
            .unwrap_or_default()
            .into(),
    ];
    let mut packages: Vec<String> = (lists.iter().flat_map(std::env::split_paths))
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".pc")?.to_owned()))
        .filter(|name| name == "nvrtc" || name.starts_with("nvrtc-"))
        .collect();
    packages.sort_by_cached_key(|name| {
        let numbers = name.split(['-', '.']).filter_map(|part| part.parse().ok());
        std::cmp::Reverse(numbers.collect::<Vec<u32>>())
    });
    let folders = packages
        .iter()
        .filter_map(|name| pkg_config::get_variable(name, "libdir").ok());
    folders.map(PathBuf::from).collect()
}
