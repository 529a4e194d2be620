//! One of candle's files on every core, cold and after each kind of edit, against one call of bare NVRTC.

use std::time::Duration;

use crate::code::{check_same_code, different_functions, fail};
use crate::figures::{print_gain, rounds};
use crate::interface::{INTERFACES, Project};
use crate::ports::{Port, candle_folder, candle_text};
use crate::{is_chosen, peers, processes, words_after};

pub const NAME: &str = "big-files";

/// A file that the peer compiles faster is left out, unless a word names it.
const SHORTEST_PEER: Duration = Duration::from_secs(3);

/// A file, and a replacement in its text that changes one kernel's body. Where no argument of a macro
/// reaches only the body, the macro's call is written out.
struct Edit {
    stem: &'static str,
    kernel: &'static str,
    parameter_count: usize,
    old: &'static str,
    new: &'static str,
}

/// The five other files that bare NVRTC can take are well below the limit. It cannot take those whose launchers
/// instantiate templates.
const EDITS: [Edit; 7] = [
    Edit {
        stem: "binary",
        kernel: "ge_f32",
        parameter_count: 6,
        old: "ge_f32, x >= y)",
        new: "ge_f32, x >= 3 * y)",
    },
    Edit {
        stem: "cast",
        kernel: "cast_f64_f32",
        parameter_count: 5,
        old: "CAST_OP(double, float,    cast_f64_f32)",
        new: r#"extern "C" __global__ void cast_f64_f32(
            const size_t numel, const size_t num_dims, const size_t *info, const double *inp, float *out
        ) { cast_<double, float>(numel / 2, num_dims, info, inp, out); }"#,
    },
    Edit {
        stem: "conv",
        kernel: "im2col1d_u32",
        parameter_count: 9,
        old: "IM2COL1D_OP(uint32_t, im2col1d_u32)",
        new: r#"extern "C" __global__ void im2col1d_u32(
            const size_t dst_numel, const size_t l_out, const size_t l_k, const size_t stride,
            const size_t padding, const size_t dilation, const size_t *info, const uint32_t *src, uint32_t *dst
        ) { im2col1d<uint32_t>(dst_numel / 2, l_out, l_k, stride, padding, dilation, info, src, dst); }"#,
    },
    Edit {
        stem: "mmvq_gguf",
        kernel: "mmvq_gguf_quantize_q8_1_bf16",
        parameter_count: 4,
        old: "__bfloat162float(x[iy * kx + ix]) : 0.0f",
        new: "__bfloat162float(x[iy * kx + ix]) : 1.0f",
    },
    Edit {
        stem: "quantized",
        kernel: "mul_mat_q4_0",
        parameter_count: 8,
        old: "mmq_x  =  MMQ_X_Q4_0_AMPERE;",
        new: "mmq_x  =  MMQ_X_Q4_0_AMPERE / 2;",
    },
    Edit {
        stem: "reduce",
        kernel: "fast_min_f32",
        parameter_count: 6,
        old: "float *dst) { fast_min(src_numel,",
        new: "float *dst) { fast_min(src_numel / 2,",
    },
    Edit {
        stem: "unary",
        kernel: "uneg_f32",
        parameter_count: 5,
        old: "uneg_f32, -x)",
        new: "uneg_f32, 1 - x)",
    },
];

/// The times through one interface.
#[derive(Default)]
struct Times {
    cold: Vec<Duration>,
    kernel: Vec<Duration>,
    comment: Vec<Duration>,
    launcher: Vec<Duration>,
}

pub fn of_candle() {
    let port = Port::new(candle_folder());
    for edit in &EDITS {
        if is_chosen(NAME, edit.stem) {
            measure(&port, edit);
        }
    }
}

/// The peer compiles the edited text, so that its one cubin checks both the parts that are reused and the new one.
fn measure(port: &Port, edit: &Edit) {
    let stem = edit.stem;
    let original = candle_text(stem);
    assert_eq!(original.matches(edit.old).count(), 1, "{stem}.cu");
    let edited = original.replace(edit.old, edit.new);
    let mut program = port.program(&edited);
    program.options.extend(peers::threads_for_ptxas());

    let mut peer = Vec::new();
    let mut all_times: [Times; 2] = Default::default();
    let mut last = None;
    for round in 0..rounds() {
        let (time, theirs) = processes::alone(program.clone());
        if round == 0 && time < SHORTEST_PEER && words_after(NAME).is_empty() {
            println!("{stem}.cu is left out: the peer took {time:.2?}");
            return;
        }
        peer.push(time);
        for (interface, times) in INTERFACES.into_iter().zip(&mut all_times) {
            let project = Project::new(interface, Some(port));
            let (time, cubin) = project.compile(&original);
            times.cold.push(time);
            let changed = Vec::from_iter(different_functions(&cubin, &theirs));
            if changed != [edit.kernel] {
                fail(&format!("the edit of {stem}.cu changed {changed:?}"));
            }

            let commented = format!("// A new first line.\n{edited}");
            for (text, times) in [
                (&edited, &mut times.kernel),
                (&commented, &mut times.comment),
            ] {
                let (time, cubin) = project.compile(text);
                times.push(time);
                check_same_code(&cubin, &theirs);
            }
            last = Some(project);
        }
    }

    // Adding the launcher may compile the whole file again, so all rounds share one cache.
    let mut project = last.unwrap();
    // A file with host code loses its unused constants, which moves its tables' slots away from the peer's.
    let (_, before) = project.compile(&with_launcher(&edited, edit, 1));
    let mut blocks = 1;
    for (interface, times) in INTERFACES.into_iter().zip(&mut all_times) {
        project.interface = interface;
        for _ in 0..rounds() {
            blocks += 1;
            let (time, cubin) = project.compile(&with_launcher(&edited, edit, blocks));
            times.launcher.push(time);
            check_same_code(&cubin, &before);
        }
    }

    for (interface, times) in INTERFACES.iter().zip(&all_times) {
        for (step, ours) in [
            ("cold", &times.cold),
            ("a kernel edited", &times.kernel),
            ("a comment edited", &times.comment),
            ("a launcher edited", &times.launcher),
        ] {
            print_gain(&format!("{stem}.cu, {interface:?}, {step}"), ours, &peer);
        }
    }
}

/// Only one of the files has launchers, so each is given one.
fn with_launcher(text: &str, edit: &Edit, blocks: usize) -> String {
    let kernel = edit.kernel;
    let arguments = vec!["0"; edit.parameter_count].join(", ");
    format!("{text}\nvoid launch() {{ {kernel}<<<{blocks}, 32>>>({arguments}); }}\n")
}
