//! The `rtc` command.

mod args;
mod bindings;
mod build_tool;
mod bundle;
mod cache;
mod compile;
mod depfile;
mod destination;
mod existing;
mod failure;
mod folders;
mod info;
mod inputs;
mod inspect;
mod interrupt;
mod jobs;
mod json;
mod link;
mod report;
mod requests;
mod roles;
mod stdio;
mod sweep;
mod table;
mod tiers;

use std::process::ExitCode;

use crate::args::Command;

fn main() -> ExitCode {
    rtc_compiler::init_workers();
    // No shell of Windows expands `*.cu`.
    let words: Vec<_> = wild::args_os().collect();
    let args = args::nvcc::parse(&words).unwrap_or_else(|error| error.exit());
    let result = match args.command {
        Command::Compile(args) => compile::run(&args),
        Command::Sweep(args) => sweep::run(&args),
        Command::Bindings(args) => bindings::run(&args),
        Command::Link(args) => link::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Cache(command) => cache::run(&command),
        Command::Bundle(command) => bundle::run(&command),
    };
    interrupt::release_compiler();
    if interrupt::was_interrupted() {
        return ExitCode::from(interrupt::EXIT_STATUS);
    }
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.print();
            failure.exit_code()
        }
    }
}
