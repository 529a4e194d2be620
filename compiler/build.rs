//! With the feature `embed-headers`, packs the toolkit's headers for `toolkit/carried/embedded.rs`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "embed-headers")]
    if let Err(error) = embed::run() {
        for line in format!("the feature `embed-headers` failed: {error}").lines() {
            println!("cargo::error={line}");
        }
    }
}

#[cfg(feature = "embed-headers")]
mod embed {
    use std::collections::BTreeMap;
    use std::error::Error;
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    use rtc_loader::Toolkit;
    use walkdir::WalkDir;

    /// A toolkit's include folder may be `/usr/include`, or hold cuDNN, so only names that are known to
    /// be for device code are taken.
    const FOLDERS: [&str; 6] = ["cooperative_groups", "crt", "cub", "cuda", "nv", "thrust"];
    const FILE_PREFIXES: [&str; 18] = [
        "builtin_types.",
        "channel_descriptor.",
        "common_functions.",
        "cooperative_groups.",
        "cuComplex.",
        "cuda",
        "curand",
        "device_",
        "driver_",
        "host_",
        "library_types.",
        "math_",
        "mma.",
        "nvfunctional",
        "sm_",
        "surface_",
        "texture_",
        "vector_",
    ];
    /// Without one of these, the program would fail only on the machine that it was shipped to.
    const REQUIRED: [&str; 3] = ["cuda_fp16.h", "crt/host_defines.h", "cuda/std/type_traits"];

    /// Each file's contents, by its name in an `#include`.
    type Headers = BTreeMap<String, Vec<u8>>;

    pub(super) fn run() -> Result<(), Box<dyn Error>> {
        println!("cargo::rerun-if-env-changed=DOCS_RS");
        let mut headers = Headers::new();
        let mut release = String::new();
        if env::var_os("DOCS_RS").is_none() {
            let root = env::var_os("DEP_NVRTC_ROOT")
                .ok_or("the build uses no CUDA toolkit. Set CUDA_HOME to one")?;
            let toolkit = Toolkit::at(PathBuf::from(root))?;
            for name in REQUIRED {
                toolkit.header(name)?;
            }
            for folder in toolkit.include_dirs() {
                add_folder(&mut headers, folder)?;
            }
            release = toolkit
                .version()
                .ok_or("the toolkit's release is not known")?
                .to_string();
        }
        let packed = lz4_flex::block::compress_prepend_size(&postcard::to_stdvec(&headers)?);
        let out_dir = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
        fs::write(Path::new(&out_dir).join("headers.lz4"), packed)?;
        println!("cargo::rustc-env=RTC_EMBEDDED_RELEASE={release}");
        Ok(())
    }

    /// A header of an earlier folder is kept, as an `#include` would find that one.
    fn add_folder(headers: &mut Headers, folder: &Path) -> Result<(), Box<dyn Error>> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if !is_for_device_code(&path) {
                continue;
            }
            println!("cargo::rerun-if-changed={}", path.display());
            for file in WalkDir::new(&path).follow_links(true) {
                let file = file?;
                if file.file_type().is_file() {
                    let name = file
                        .path()
                        .strip_prefix(folder)?
                        .to_string_lossy()
                        .replace('\\', "/");
                    let contents = fs::read(file.path())?;
                    headers.entry(name).or_insert(contents);
                }
            }
        }
        Ok(())
    }

    fn is_for_device_code(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            return FOLDERS.contains(&&*name);
        }
        FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }
}
