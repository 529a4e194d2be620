//! Prints the toolkit that the search finds. The exit status is 3 if there is none with NVRTC, and 1
//! if a setting is wrong.

use std::process::ExitCode;

use rtc_loader::{Component, Error, Toolkit};

fn main() -> ExitCode {
    match Toolkit::find() {
        Ok(toolkit) if toolkit.library(Component::Nvrtc).is_ok() => println!("{toolkit}"),
        Ok(toolkit) => {
            println!("{toolkit} has no NVRTC");
            return 3.into();
        }
        Err(error @ Error::NotFound { .. }) => {
            println!("{error}");
            return 3.into();
        }
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
