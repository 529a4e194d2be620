//! Making NVIDIA's static archives fit for Rust's linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The archives keep their constructors in `.ctors`, which lld links without complaint and never
/// runs; NVRTC then rejects valid options. GNU ld moves them to `.init_array`, in the right order.
const FOLD_SCRIPT: &str = "SECTIONS { .init_array : { KEEP(*(.ctors)) } }\n";

/// Writes `lib{name}.a`: one object that holds all of `archives` and works with any linker. Link
/// arguments do not reach dependent crates, so the fix has to be in the archive itself.
pub(super) fn fold(archives: &[PathBuf], name: &str, out_dir: &Path) -> Result<()> {
    let object = format!("{name}.o");
    let archive = format!("lib{name}.a");
    fs::write(out_dir.join("fold.ld"), FOLD_SCRIPT).map_err(|error| error.to_string())?;
    // `ar` would add to the archive of an earlier build.
    let _ = fs::remove_file(out_dir.join(&archive));

    let mut build = cc::Build::new();
    build.cargo_metadata(false).no_default_flags(true);
    let compiler = build
        .try_get_compiler()
        .map_err(|error| error.to_string())?;
    let mut linker = compiler.to_command();
    linker
        .args(["-r", "-nostdlib", "-fuse-ld=bfd", "-Wl,-T,fold.ld"])
        .arg("-Wl,--whole-archive")
        .args(archives)
        .args(["-o", &object]);
    run(linker, out_dir)?;

    let mut archiver = build
        .try_get_archiver()
        .map_err(|error| error.to_string())?;
    archiver.args(["crs", &archive, &object]);
    run(archiver, out_dir)?;
    fs::remove_file(out_dir.join(object)).map_err(|error| error.to_string())
}

fn run(mut command: Command, folder: &Path) -> Result<()> {
    let cause = match command.current_dir(folder).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "NVIDIA's archives need GNU ld and ar (binutils), which failed.\n{command:?}\n{cause}"
    ))
}
