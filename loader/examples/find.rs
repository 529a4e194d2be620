//! Prints the toolkit that the search finds. The exit status is 3 if there is none with NVRTC, and 1
//! if a setting is wrong.

use std::process::ExitCode;

use rtc_loader::{Component, Error, Toolkit};

const NO_TOOLKIT: u8 = 3;

fn main() -> ExitCode {
    match Toolkit::find() {
        Ok(toolkit) if toolkit.library(Component::Nvrtc).is_ok() => {
            println!("{toolkit}");
            ExitCode::SUCCESS
        }
        Ok(toolkit) => {
            println!("{toolkit} has no NVRTC");
            ExitCode::from(NO_TOOLKIT)
        }
        Err(error @ Error::NotFound { .. }) => {
            println!("{error}");
            ExitCode::from(NO_TOOLKIT)
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
