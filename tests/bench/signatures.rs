//! A cold compile with signatures, against bare NVRTC's two compiles for the image and for its debug information.

use gpu_rtc_tests::source;

use crate::code::check_same_code;
use crate::figures::{print_cost, print_gain, rounds};
use crate::interface::{INTERFACES, Project};
use crate::ports::{Port, candle_folder, candle_text};
use crate::processes::{self, Program};

pub fn small_and_large() {
    compare("saxpy.cu", &source("saxpy.cu"), None);
    compare("typed.cu", &source("typed.cu"), None);
    let instantiation = "template __global__ void block_sum<128, 4>(const float*, float*);\n";
    compare(
        "block_sum.cu",
        &(source("block_sum.cu") + instantiation),
        None,
    );
    compare(
        "reduce.cu",
        &candle_text("reduce"),
        Some(&Port::new(candle_folder())),
    );
}

fn compare(name: &str, text: &str, port: Option<&Port>) {
    let program = match port {
        Some(port) => port.program(text),
        None => Program::new(text),
    };
    let mut debug = program.clone();
    debug.options.push("-G".to_owned());
    for interface in INTERFACES {
        let mut peer = Vec::new();
        let mut without = Vec::new();
        let mut with = Vec::new();
        for _ in 0..rounds() {
            let (time, theirs) = processes::side_by_side(&[program.clone(), debug.clone()], 1);
            peer.push(time);
            without.push(Project::new(interface, port).compile(text).0);
            let mut project = Project::new(interface, port);
            project.wants_signatures = true;
            let (time, ours) = project.compile(text);
            with.push(time);
            check_same_code(&ours, &theirs[0]);
        }
        let case = format!("{name} with signatures, {interface:?}");
        print_gain(&format!("{case}, against bare NVRTC"), &with, &peer);
        print_cost(&format!("{case}, against none"), &with, &without);
    }
}
