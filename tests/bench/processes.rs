//! Bare NVRTC used well: in several processes, since its front end holds a lock.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::figures::timed;
use crate::peers;

/// The first argument of a process that is to [`compile`].
pub const CHILD: &str = "bare-programs";

/// One call of NVRTC.
#[derive(Clone, Deserialize, Serialize)]
pub struct Program {
    pub source: String,
    pub expressions: Vec<String>,
    pub options: Vec<String>,
}

impl Program {
    pub fn new(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            expressions: Vec::new(),
            options: peers::options_for(source),
        }
    }
}

/// The time that one new process takes for the program, and its cubin.
pub fn alone(program: Program) -> (Duration, Vec<u8>) {
    let (time, mut cubins) = side_by_side(&[program], 1);
    (time, cubins.remove(0))
}

/// The time that `count` new processes take for the programs, and their cubins in order.
pub fn side_by_side(programs: &[Program], count: usize) -> (Duration, Vec<Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    let plan = folder.path().join("plan");
    fs::write(&plan, serde_json::to_vec(programs).unwrap()).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(CHILD).arg(&plan);
    let (time, ()) = timed(|| {
        let mut children = Vec::new();
        for _ in 0..count.min(programs.len()) {
            children.push(command.spawn().unwrap());
        }
        for mut child in children {
            assert!(child.wait().unwrap().success());
        }
    });
    let read = |number: usize| fs::read(plan.with_extension(number.to_string())).unwrap();
    (time, (0..programs.len()).map(read).collect())
}

/// Compiles the programs in the file `plan`, and writes their cubins beside it. A process takes a program by
/// creating its output, so none is idle while a program is left.
pub fn compile(plan: &Path) {
    let programs: Vec<Program> = serde_json::from_slice(&fs::read(plan).unwrap()).unwrap();
    for (number, program) in programs.iter().enumerate() {
        let mut output = match File::create_new(plan.with_extension(number.to_string())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            other => other.unwrap(),
        };
        let cubin = peers::cudarc_with(&program.source, &program.expressions, &program.options);
        output.write_all(&cubin).unwrap();
    }
}
