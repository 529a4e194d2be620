//! Making NVIDIA's static archives fit for Rust's linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The archives keep their constructors in `.ctors`, which lld links without complaint and never
/// runs; NVRTC then rejects valid options. GNU ld moves them to `.init_array`, in the right order.
const FOLD_SCRIPT: &str = "SECTIONS { .init_array : { KEEP(*(.ctors)) } }\n";

/// Writes `lib{name}.a`: one object that holds all of `archives` and works with any linker. Link
/// arguments do not reach dependent crates, so the fix has to be in the archive itself.
pub(crate) fn fold(archives: &[PathBuf], name: &str, out_dir: &Path) -> Result<(), String> {
    let (object, archive) = (format!("{name}.o"), format!("lib{name}.a"));
    fs::write(out_dir.join("fold.ld"), FOLD_SCRIPT).map_err(|error| error.to_string())?;
    let _ = fs::remove_file(out_dir.join(&archive));

    let mut build = cc::Build::new();
    build.cargo_metadata(false).no_default_flags(true);
    let mut linker = build
        .try_get_compiler()
        .map_err(|error| error.to_string())?
        .to_command();
    linker.args([
        "-r",
        "-nostdlib",
        "-fuse-ld=bfd",
        "-Wl,-T,fold.ld",
        "-Wl,--whole-archive",
    ]);
    run(linker
        .args(archives)
        .args(["-o", &object])
        .current_dir(out_dir))?;

    let mut archiver = build
        .try_get_archiver()
        .map_err(|error| error.to_string())?;
    run(archiver
        .args(["crs", &archive, &object])
        .current_dir(out_dir))?;
    fs::remove_file(out_dir.join(object)).map_err(|error| error.to_string())
}

fn run(command: &mut Command) -> Result<(), String> {
    let cause = match command.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "NVIDIA's archives need GNU ld and ar (binutils), which failed.\n{command:?}\n{cause}"
    ))
}

/// A hash of the archives' contents.
pub(crate) fn fingerprint(archives: &[PathBuf]) -> Result<String, String> {
    let mut hasher = blake3::Hasher::new();
    for archive in archives {
        fs::File::open(archive)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .map_err(|error| format!("cannot read {}: {error}", archive.display()))?;
    }
    Ok(hasher.finalize().to_hex().to_string())
}
