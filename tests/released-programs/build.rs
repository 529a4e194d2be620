//! Checks the variables that the released manual promises a build, and makes doctests of its pages.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> rtc_compiler::Result<()> {
    rtc_compiler::init_workers();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let mut doctests = String::new();
    for (index, page) in pages().iter().enumerate() {
        doctests += &format!("#[doc = include_str!({page:?})] struct Page{index};\n");
        check_dep_variables(&fs::read_to_string(page).unwrap());
    }
    fs::write(out_dir.join("pages.rs"), doctests).unwrap();
    assert_eq!(env::var("DEP_NVRTC_LINKAGE"), env::var("RTC_LINK"));

    // No arch is named here, so it comes from `RTC_ARCH` or from `CUDA_COMPUTE_CAP`.
    rtc_compiler::build::Kernels::new("release/examples/embed-kernels/kernels")
        .files(["clear.cu"])
        .build_ptx()
}

fn pages() -> Vec<PathBuf> {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("release");
    let mut pages = Vec::new();
    for folder in ["", "nvrtc-sys", "nvvm-sys", "cuda-link-sys"] {
        pages.push(release.join(folder).join("README.md"));
    }
    for page in release.join("docs").read_dir().unwrap() {
        pages.push(page.unwrap().path());
    }
    pages
}

fn check_dep_variables(page: &str) {
    for word in page.split('`') {
        if word.starts_with("DEP_") && !word.contains('*') {
            assert!(env::var_os(word).is_some(), "{word} is not set");
        }
    }
}
