//! The `rtc` command.

mod args;
mod cache;
mod compile;
mod depfile;
mod info;
mod inputs;
mod json;
mod link;
mod outputs;
mod reporter;
mod stop;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Args, Command};
use crate::stop::Stop;

fn main() -> ExitCode {
    rtc_compiler::init_workers();
    let outcome = match Args::parse().command {
        Command::Compile(args) => compile::run(&args),
        Command::Link(args) => link::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Cache(command) => cache::run(&command),
    };
    Stop::exit_code(outcome)
}
