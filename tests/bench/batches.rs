//! Many files at once, with every core busy, against bare NVRTC in a process for each core.

use std::fs;
use std::time::Duration;

use gpu_rtc_tests::{dfdx, source};

use crate::code::check_same_code;
use crate::figures::{print_gain, rounds};
use crate::interface::{INTERFACES, Project};
use crate::ports::{Port, candle_folder, candle_text};
use crate::processes::{Program, side_by_side};
use crate::{cores, is_chosen};

pub const NAME: &str = "busy";

#[derive(Default)]
struct Times {
    cold: Vec<Duration>,
    warm: Vec<Duration>,
}

pub fn busy() {
    if is_chosen(NAME, "dfdx") {
        files_of_dfdx();
    }
    if is_chosen(NAME, "candle") {
        files_of_candle();
    }
    if is_chosen(NAME, "cub") {
        files_over_cub();
    }
}

/// These have too few kernels to be split.
fn files_of_dfdx() {
    let (paths, headers) = dfdx();
    let texts = Vec::from_iter(paths.iter().map(|path| fs::read_to_string(path).unwrap()));
    compare("dfdx's files", Some(&Port::new(headers)), &texts);
}

/// These are split. Each core gets a copy of each, so the peer too keeps every core busy to the end.
fn files_of_candle() {
    let mut texts = Vec::new();
    for stem in ["reduce", "conv", "cast"] {
        let text = candle_text(stem);
        for copy in 0..cores() {
            // Code is looked up by its tokens, so copies that were alike would be compiled once.
            texts.push(format!("typedef int copy_{copy};\n{text}"));
        }
    }
    let port = Port::new(candle_folder());
    compare("copies of candle's files", Some(&port), &texts);
}

fn files_over_cub() {
    let template = source("block_sum.cu");
    let mut texts = Vec::new();
    for items in 1..=12 {
        texts.push(format!(
            "{template}template __global__ void block_sum<128, {items}>(const float*, float*);\n"
        ));
    }
    compare("files over CUB", None, &texts);
}

fn compare(name: &str, port: Option<&Port>, texts: &[String]) {
    let mut programs = Vec::new();
    for text in texts {
        programs.push(match port {
            Some(port) => port.program(text),
            None => Program::new(text),
        });
    }
    let mut peer = Vec::new();
    let mut all_times: [Times; 2] = Default::default();
    for _ in 0..rounds() {
        let (time, theirs) = side_by_side(&programs, cores());
        peer.push(time);
        for (interface, times) in INTERFACES.into_iter().zip(&mut all_times) {
            let project = Project::new(interface, port);
            let (time, cubins) = project.compile_all(texts);
            times.cold.push(time);
            for (ours, theirs) in cubins.iter().zip(&theirs) {
                check_same_code(ours, theirs);
            }
            let (time, _) = project.compile_all(texts);
            times.warm.push(time);
        }
    }
    for (interface, times) in INTERFACES.iter().zip(&all_times) {
        let case = format!("{name} ({}), {interface:?}", texts.len());
        print_gain(&format!("{case}, cold"), &times.cold, &peer);
        print_gain(&format!("{case}, warm"), &times.warm, &peer);
    }
}
