//! Permissions, signals and what `/proc` says about a process.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, getrlimit, setrlimit};

use super::{children_of, eventually, process_status};

/// Makes file permissions apply to this thread even if it is root's.
pub fn obey_permissions() {
    let mut sets = rustix::thread::capabilities(None).unwrap();
    sets.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, sets).unwrap();
}

pub fn signal(process: u32, signal: rustix::process::Signal) -> bool {
    let id = rustix::process::Pid::from_raw(process.cast_signed()).unwrap();
    rustix::process::kill_process(id, signal).is_ok()
}

/// Whether a process exists and has not merely been left for its parent to collect.
pub fn is_running(process: u32) -> bool {
    process_status(process, "VmRSS").is_some()
}

/// Waits until `parent` has a worker that is inside NVRTC, and gives its id.
pub fn busy_worker(parent: u32) -> u32 {
    let mut found = None;
    eventually("a worker compiles", || {
        found = children_of(parent)
            .into_iter()
            .find(|&worker| is_compiling(worker));
        found.is_some()
    });
    found.unwrap()
}

/// Whether a process has the thread on which NVRTC runs.
pub fn is_compiling(process: u32) -> bool {
    let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else {
        return false;
    };
    for thread in threads.flatten() {
        if let Ok(name) = fs::read(thread.path().join("comm"))
            && name == b"rtc-compile\n"
        {
            return true;
        }
    }
    false
}

/// `command` with the stack limit that clusters set, and that bare NVRTC leaves behind.
pub fn with_unlimited_stack(command: &mut Command) -> &mut Command {
    let lift_limit = || {
        let mut limit = getrlimit(Resource::Stack);
        limit.current = limit.maximum;
        Ok(setrlimit(Resource::Stack, limit)?)
    };
    // SAFETY: the closure makes two system calls, and takes no lock.
    unsafe { command.pre_exec(lift_limit) }
}
