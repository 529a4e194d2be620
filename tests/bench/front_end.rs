//! What someone who edits a kernel waits for: a first compile, and then each edit in a new process.

use std::time::Duration;

use gpu_rtc_tests::source;

use crate::code::check_same_code;
use crate::figures::{print_cost, print_gain};
use crate::interface::{INTERFACES, Interface, Project};
use crate::processes::{Program, alone};

const ROUNDS: usize = 5;
const LAUNCHER: &str = "__global__ void nothing() {}\nvoid launch() { nothing<<<1, 1>>>(); }\n";

/// The times of one source through one interface. A first compile has an empty cache, and an edit follows it.
#[derive(Default)]
struct Times {
    firsts: Vec<Duration>,
    edits: Vec<Duration>,
}

/// The times of two forms of one kernel, which took turns with bare NVRTC.
struct Turns {
    bare: Vec<Duration>,
    forms: [Times; 2],
}

pub fn heavy_headers() {
    let block_sum = source("block_sum.cu")
        + "template __global__ void block_sum<128, 4>(const float*, float*);\n";
    let mut samples = vec![("block_sum.cu", block_sum)];
    for name in ["cut/cub.cu", "cut/groups.cu", "cut/libcudacxx.cu"] {
        samples.push((name, source(name)));
    }
    for (name, text) in samples {
        for interface in INTERFACES {
            let turns = take_turns(interface, [&text, &format!("{text}{LAUNCHER}")]);
            let [plain, launching] = &turns.forms;
            let case = format!("{name}, {interface:?}");
            print_gain(&format!("{case}, first"), &plain.firsts, &turns.bare);
            print_gain(&format!("{case}, edited"), &plain.edits, &turns.bare);
            print_cost(
                &format!("{case}, first, with a launcher against without"),
                &launching.firsts,
                &plain.firsts,
            );
            print_cost(
                &format!("{case}, edited, with a launcher against without"),
                &launching.edits,
                &plain.edits,
            );
        }
    }
}

/// Bare NVRTC has no `<stdint.h>`, so it gets the kernel without that.
pub fn small_kernel() {
    let text = source("saxpy.cu");
    for interface in INTERFACES {
        let turns = take_turns(interface, [&text, &format!("#include <stdint.h>\n{text}")]);
        for (form, name) in ["saxpy.cu", "saxpy.cu with <stdint.h>"].iter().enumerate() {
            let case = format!("{name}, {interface:?}");
            print_cost(
                &format!("{case}, first"),
                &turns.forms[form].firsts,
                &turns.bare,
            );
            print_cost(
                &format!("{case}, edited"),
                &turns.forms[form].edits,
                &turns.bare,
            );
        }
    }
}

/// Bare NVRTC compiles the first of the `forms`, in a new process each time.
fn take_turns(interface: Interface, forms: [&str; 2]) -> Turns {
    let mut bare = Vec::new();
    let mut times: [Times; 2] = Default::default();
    for _ in 0..ROUNDS {
        let (time, theirs) = alone(Program::new(forms[0]));
        bare.push(time);
        for (text, times) in forms.iter().zip(&mut times) {
            let project = Project::new(interface, None);
            let (time, cubin) = project.compile(text);
            times.firsts.push(time);
            // The launcher comes with a further kernel.
            if !text.ends_with(LAUNCHER) {
                check_same_code(&cubin, &theirs);
            }
            let edited = format!("{text}constexpr int EDITED = 1;\n");
            times.edits.push(project.compile(&edited).0);
        }
    }
    Turns { bare, forms: times }
}
