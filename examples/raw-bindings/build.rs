//! Linking needs no build script. This one only shows what `nvrtc-sys` tells its dependents.

fn main() {
    let include = std::env::var("DEP_NVRTC_INCLUDE").unwrap_or_default();
    println!("cargo::rustc-env=HAS_HEADER={}", std::path::Path::new(&include).join("nvrtc.h").is_file());
    println!("cargo::rustc-env=LINKAGE={}", std::env::var("DEP_NVRTC_LINKAGE").unwrap());
}
