//! The folders that the command writes in. They are seen to first, so that no compile is spent in vain.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::args::JobArgs;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::jobs::Job;
use crate::report::Reporter;

/// Creates `out_dir`, and fails unless every other file that the options name has its folder.
pub(crate) fn prepare(
    args: &JobArgs,
    out_dir: Option<&Path>,
    jobs: &[Job],
    reporter: &Reporter,
) -> Result<(), Failure> {
    let fail = |input: Option<&str>, message: String| {
        reporter.write_failed(input, &message);
        Failure::AlreadyReported
    };
    if let Some(folder) = out_dir
        && let Err(cause) = fs::create_dir_all(folder)
    {
        let message = format!("cannot create the folder {}: {cause}", folder.display());
        return Err(fail(None, message));
    }
    for job in jobs {
        if let Destination::File(path) = &job.destination {
            check_folder_of(path).map_err(|message| fail(Some(&job.name), message))?;
        }
    }
    for path in args.depfile.iter().chain(&args.save_bundle) {
        check_folder_of(path).map_err(|message| fail(None, message))?;
    }
    Ok(())
}

pub(crate) fn check_folder_of(file: &Path) -> Result<(), String> {
    let folder = match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => return Ok(()),
    };
    let problem = match fs::metadata(folder) {
        Ok(metadata) if !metadata.is_dir() => format!("{} is not a folder", folder.display()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            format!(
                "the folder {} does not exist. Create it first.",
                folder.display()
            )
        }
        // The write gives any other cause.
        _ => return Ok(()),
    };
    Err(format!("cannot write {}: {problem}", file.display()))
}
