//! Bare NVRTC used well: in several processes, since its front end holds a lock.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::{peers, timed};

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
            options: peers::OPTIONS.clone(),
        }
    }
}

/// Deals `items` out to `count` hands, each pass starting one hand further on, so that no hand gets
/// all the slow ones.
pub fn deal<T: Clone>(items: &[T], count: usize) -> Vec<Vec<T>> {
    let mut hands = vec![Vec::new(); count.min(items.len())];
    for (index, item) in items.iter().enumerate() {
        hands[(index + index / count) % count].push(item.clone());
    }
    hands
}

/// The time that `count` new processes take for the programs, and their cubins in no particular order.
pub fn side_by_side(programs: &[Program], count: usize) -> (Duration, Vec<Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    let mut commands = Vec::new();
    for (number, hand) in deal(programs, count).iter().enumerate() {
        let plan = folder.path().join(number.to_string());
        fs::write(&plan, serde_json::to_vec(hand).unwrap()).unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg(CHILD).arg(plan);
        commands.push(command);
    }
    let (time, ()) = timed(|| {
        let started = commands.iter_mut().map(|command| command.spawn().unwrap());
        for mut child in started.collect::<Vec<_>>() {
            assert!(child.wait().unwrap().success());
        }
    });
    let cubins = gpu_rtc_tests::files_under(folder.path(), ".cubin");
    (
        time,
        cubins.iter().map(|path| fs::read(path).unwrap()).collect(),
    )
}

/// Compiles the programs in the file `plan`, and writes their cubins beside it.
pub fn compile(plan: &Path) {
    let programs: Vec<Program> = serde_json::from_slice(&fs::read(plan).unwrap()).unwrap();
    for (number, program) in programs.iter().enumerate() {
        let cubin = peers::cudarc_with(&program.source, &program.expressions, &program.options);
        fs::write(plan.with_extension(format!("{number}.cubin")), cubin).unwrap();
    }
}
