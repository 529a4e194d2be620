//! A fatbin of six archs, and then of one more, against bare NVRTC for one arch after another.

use std::time::Duration;

use rtc::Version;

use crate::code::check_same_kernels;
use crate::figures::{print_gain, rounds};
use crate::interface::{INTERFACES, Project};
use crate::ports::{Port, candle_folder, candle_text};
use crate::processes::{Program, alone, side_by_side};
use crate::{is_chosen, peers};

pub const NAME: &str = "archs";

const SIX: [&str; 6] = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"];
const SEVENTH: &str = "sm_100";

#[derive(Default)]
struct Times {
    six: Vec<Duration>,
    added: Vec<Duration>,
}

/// `affine.cu` has too few kernels to be split, so it shows what the archs alone gain.
pub fn of_candle() {
    if *peers::RELEASE < Version::new(12, 8) {
        println!("{NAME} was not run: its archs need CUDA 12.8");
        return;
    }
    let port = Port::new(candle_folder());
    for stem in ["affine", "reduce"] {
        if is_chosen(NAME, stem) {
            measure(&port, stem);
        }
    }
}

fn measure(port: &Port, stem: &str) {
    let text = candle_text(stem);
    let programs = SIX.map(|arch| program_for(port, &text, arch));
    let mut peer = Times::default();
    let mut peer_for_seven = Vec::new();
    let mut all_times: [Times; 2] = Default::default();
    for _ in 0..rounds() {
        let (six_time, mut theirs) = side_by_side(&programs, 1);
        let (added_time, cubin) = alone(program_for(port, &text, SEVENTH));
        theirs.push(cubin);
        peer.six.push(six_time);
        peer.added.push(added_time);
        peer_for_seven.push(six_time + added_time);

        for (interface, times) in INTERFACES.into_iter().zip(&mut all_times) {
            let mut project = Project::new(interface, Some(port));
            project.archs = SIX.to_vec();
            let (time, fatbin) = project.compile(&text);
            times.six.push(time);
            check_same_kernels(&cubins_in(&fatbin), &theirs[..SIX.len()]);

            project.archs.push(SEVENTH);
            let (time, fatbin) = project.compile(&text);
            times.added.push(time);
            check_same_kernels(&cubins_in(&fatbin), &theirs);
        }
    }
    for (interface, times) in INTERFACES.iter().zip(&all_times) {
        let case = format!("{stem}.cu, {interface:?}");
        print_gain(&format!("{case}, six archs"), &times.six, &peer.six);
        let case = format!("{case}, a seventh added, against");
        print_gain(&format!("{case} all seven"), &times.added, &peer_for_seven);
        print_gain(&format!("{case} that one"), &times.added, &peer.added);
    }
}

fn program_for(port: &Port, text: &str, arch: &str) -> Program {
    let mut program = port.program(text);
    program.options.retain(|each| !each.starts_with("-arch="));
    program.options.push(format!("-arch={arch}"));
    program.options.extend(peers::threads_for_ptxas());
    program
}

/// The bytes from the start of each cubin on. A fatbin's cubins are aligned, and not compressed unless asked.
fn cubins_in(fatbin: &[u8]) -> Vec<&[u8]> {
    let mut cubins = Vec::new();
    for start in (0..fatbin.len()).step_by(8) {
        if fatbin[start..].starts_with(b"\x7fELF") {
            cubins.push(&fatbin[start..]);
        }
    }
    cubins
}
