//! Which build tool runs the command.

use std::{env, fs};

pub(crate) fn is_run_by_make() -> bool {
    // A Ninja that Make has started passes this variable on.
    env::var_os("MAKELEVEL").is_some() && !is_ninja_nearer_than_make()
}

/// Looks among this process's ancestors, which only Linux lists in `/proc`.
fn is_ninja_nearer_than_make() -> bool {
    let mut process = "self".to_owned();
    while let Ok(status) = fs::read_to_string(format!("/proc/{process}/status"))
        && let Some(name) = field(&status, "Name:")
        && let Some(parent) = field(&status, "PPid:")
    {
        match name {
            "ninja" | "ninja-build" | "samu" => return true,
            "make" | "gmake" => return false,
            _ => process = parent.to_owned(),
        }
    }
    false
}

fn field<'a>(status: &'a str, label: &str) -> Option<&'a str> {
    let value = status.lines().find_map(|line| line.strip_prefix(label))?;
    Some(value.trim())
}
