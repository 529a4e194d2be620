//! Making NVIDIA's static archives fit for Rust's linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The archives keep their constructors in `.ctors`, which lld links without complaint and never
/// runs; NVRTC then rejects valid options. GNU ld moves them to `.init_array`, in the right order.
const FOLD_SCRIPT: &str = "SECTIONS { .init_array : { KEEP(*(.ctors)) } }\n";
/// A worker serves from a constructor of priority 201, which never returns, so these must come earlier.
/// This takes a second link, because GNU ld reverses `.ctors` only into a section named `.init_array`.
const PRIORITY_SCRIPT: &str = "SECTIONS { .init_array.00200 : {
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
} }\n";

/// Writes `lib{name}.a`: one object that holds all of `archives` and works with any linker. Link
/// arguments do not reach dependent crates, so the fix has to be in the archive itself.
pub(super) fn fold(archives: &[PathBuf], name: &str, out_dir: &Path) -> Result<()> {
    let folded = format!("{name}.unordered.o");
    let object = format!("{name}.o");
    let archive = format!("lib{name}.a");
    // `ar` would add to the archive of an earlier build.
    let _ = fs::remove_file(out_dir.join(&archive));

    let mut build = cc::Build::new();
    build.cargo_metadata(false).no_default_flags(true);
    link_partially(&build, FOLD_SCRIPT, archives, &folded, out_dir)?;
    link_partially(
        &build,
        PRIORITY_SCRIPT,
        &[out_dir.join(&folded)],
        &object,
        out_dir,
    )?;
    fs::remove_file(out_dir.join(folded)).map_err(|error| error.to_string())?;

    let mut archiver = build
        .try_get_archiver()
        .map_err(|error| error.to_string())?;
    archiver.args(["crs", &archive, &object]);
    run(archiver, out_dir)?;
    fs::remove_file(out_dir.join(object)).map_err(|error| error.to_string())
}

fn link_partially(
    build: &cc::Build,
    script: &str,
    inputs: &[PathBuf],
    object: &str,
    out_dir: &Path,
) -> Result<()> {
    fs::write(out_dir.join("fold.ld"), script).map_err(|error| error.to_string())?;
    let compiler = build
        .try_get_compiler()
        .map_err(|error| error.to_string())?;
    let mut linker = compiler.to_command();
    linker
        .args(["-r", "-nostdlib", "-fuse-ld=bfd", "-Wl,-T,fold.ld"])
        .arg("-Wl,--whole-archive")
        .args(inputs)
        .args(["-o", object]);
    run(linker, out_dir)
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
