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

/// `command` with at most `bytes` of address space.
pub fn with_memory_limit(command: &mut Command, bytes: u64) -> &mut Command {
    let set_limit = move || {
        let mut limit = getrlimit(Resource::As);
        limit.current = Some(bytes);
        Ok(setrlimit(Resource::As, limit)?)
    };
    // SAFETY: the closure makes two system calls, and takes no lock.
    unsafe { command.pre_exec(set_limit) }
}

/// The most memory, in KiB, that any process had which this one or its children have waited for.
pub fn peak_memory_of_children() -> i64 {
    // SAFETY: the struct holds only integers, and the call writes nothing but that struct.
    unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage.ru_maxrss
    }
}

/// The time that a process has run its own code for, in hundredths of a second.
pub fn processor_ticks(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let (_, after_name) = status.rsplit_once(") ").unwrap();
    after_name.split(' ').nth(11).unwrap().parse().unwrap()
}
