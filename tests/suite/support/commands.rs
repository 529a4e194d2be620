//! Running a command, or the current test, in a new process.

use std::process::Command;
use std::{env, thread};

use super::assert_has;

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

#[track_caller]
pub fn run(command: &mut Command, status: i32) -> Ran {
    let output = command.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?} ended with {}\n{stdout}\n{stderr}",
        output.status
    );
    Ran { stdout, stderr }
}

const CHILD: &str = "RTC_TEST_CHILD";

/// Whether this process was started by [`this_test_again`].
pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// The running test, alone in a new process.
pub fn this_test_again() -> Command {
    this_test_through(Command::new(env::current_exe().unwrap()))
}

/// The same, where `command` is another way to start this program.
pub fn this_test_through(mut command: Command) -> Command {
    let test_thread = thread::current();
    let test_name = test_thread.name().unwrap();
    command.args([test_name, "--exact", "--include-ignored", "--nocapture"]);
    command.env(CHILD, "1");
    command
}

/// Runs `body` in a process of its own, for a test of what belongs to a whole process.
#[track_caller]
pub fn alone(set_up: impl FnOnce(&mut Command), body: impl FnOnce()) {
    if is_child() {
        body();
        return;
    }
    let mut command = this_test_again();
    set_up(&mut command);
    let ran = run(&mut command, 0);
    assert_has(&ran.stdout, &["1 passed"]);
    for line in ran.stdout.lines() {
        if line.starts_with("counts:") {
            println!("{line}");
        }
    }
}

/// Runs an `rtc compile` or `rtc link` of one output that must succeed, and gives that output's record.
#[track_caller]
pub fn output_record(mut command: Command) -> serde_json::Value {
    let mut records = run(command.arg("--message-format=json"), 0).json_lines();
    let record = records.pop().unwrap();
    assert_eq!(record["type"], "output");
    record
}
