//! What users of the last release have stored or written goes on working. `scripts/compatibility` builds
//! that release and runs these, and it builds the release's Rust programs too.

mod bundles;
mod cache;
mod command;
mod variables;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::support::*;

/// The folder that holds the release's `source`, and its command in `bin`.
fn release_folder() -> PathBuf {
    let folder = env::var_os("RTC_TEST_RELEASE").expect("RTC_TEST_RELEASE is set");
    folder.into()
}

/// The released command, with the arguments, the folder and the environment of `command`.
fn released(command: &Command) -> Command {
    let mut released = Command::new(release_folder().join("bin/rtc"));
    released
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => released.env(name, value),
            None => released.env_remove(name),
        };
    }
    released
}

/// The release's README and all the pages of its manual.
fn released_manual() -> String {
    let source = release_folder().join("source");
    let mut text = fs::read_to_string(source.join("README.md")).unwrap();
    for page in files_under(&source.join("docs"), ".md") {
        text += &fs::read_to_string(page).unwrap();
    }
    text
}
