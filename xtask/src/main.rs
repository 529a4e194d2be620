//! `cargo xtask codegen [--check]` writes the generated modules of the `-sys` crates, and
//! `docs/reference/c-functions.md`. With `--check` it writes nothing, and fails if a file is out of date.
//!
//! It needs libclang, and the newest known toolkit in `CUDA_HOME`. `scripts/regenerate` fetches both
//! and runs it.

mod codegen;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::codegen::GeneratedFile;

fn main() -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["codegen"] => write(&repository, &codegen::generate(&repository)?),
        ["codegen", "--check"] => check(&repository, &codegen::generate(&repository)?),
        _ => bail!("usage: cargo xtask codegen [--check]"),
    }
}

fn write(repository: &Path, files: &[GeneratedFile]) -> Result<()> {
    for file in files {
        if is_current(repository, file) {
            continue;
        }
        let path = repository.join(&file.path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(&path, &file.text).with_context(|| format!("cannot write {}", path.display()))?;
        println!("wrote {}", file.path.display());
    }
    Ok(())
}

fn check(repository: &Path, files: &[GeneratedFile]) -> Result<()> {
    let mut outdated = String::new();
    for file in files {
        if !is_current(repository, file) {
            outdated += &format!("  {}\n", file.path.display());
        }
    }
    if !outdated.is_empty() {
        bail!("these files are out of date:\n{outdated}Run scripts/regenerate.");
    }
    println!("all {} generated files are current", files.len());
    Ok(())
}

fn is_current(repository: &Path, file: &GeneratedFile) -> bool {
    fs::read_to_string(repository.join(&file.path)).is_ok_and(|text| text == file.text)
}
