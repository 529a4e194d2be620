//! The options that decide how floating-point arithmetic is compiled.
//!
//! They act when IR becomes PTX. Under LTO that happens in the link, once for all of its inputs.

use rtc_image::lto_ir;
use serde::{Deserialize, Serialize};

use super::options::name_and_value;
use crate::model::target::Tuning;
use crate::{Error, Result};

struct Switch {
    nvcc_name: &'static str,
    libnvvm_name: &'static str,
    /// What nvcc writes beside the LTO-IR in a fatbin.
    recorded_name: &'static str,
    default: bool,
    with_fast_math: Option<bool>,
}

const SWITCHES: [Switch; 4] = [
    Switch {
        nvcc_name: "ftz",
        libnvvm_name: "ftz",
        recorded_name: "ftz",
        default: false,
        with_fast_math: Some(true),
    },
    Switch {
        nvcc_name: "prec-div",
        libnvvm_name: "prec-div",
        recorded_name: "prec_div",
        default: true,
        with_fast_math: Some(false),
    },
    Switch {
        nvcc_name: "prec-sqrt",
        libnvvm_name: "prec-sqrt",
        recorded_name: "prec_sqrt",
        default: true,
        with_fast_math: Some(false),
    },
    Switch {
        nvcc_name: "fmad",
        libnvvm_name: "fma",
        recorded_name: "fmad",
        default: true,
        with_fast_math: None,
    },
];

/// What a request or an image says about arithmetic.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Arithmetic {
    pub(super) fast_math: bool,
    /// For each of the [`SWITCHES`], the value of its own option, which wins over fast math.
    given: [Option<bool>; 4],
}

impl Arithmetic {
    /// Removes the options about arithmetic from `options`, in any library's spelling.
    pub(super) fn take_from(options: &mut Vec<String>, tuning: Tuning) -> Result<Self> {
        let mut arithmetic = Self {
            fast_math: tuning.fast_math,
            ..Self::default()
        };
        let mut words = std::mem::take(options).into_iter();
        while let Some(option) = words.next() {
            let (name, attached) = name_and_value(&option);
            let is_named = |switch: &Switch| {
                [switch.nvcc_name, switch.libnvvm_name, switch.recorded_name].contains(&name)
            };
            if let Some(position) = SWITCHES.iter().position(is_named) {
                let value = attached.map(str::to_owned).or_else(|| words.next());
                arithmetic.given[position] = Some(truth_of(name, value.as_deref())?);
            } else if name == "use_fast_math" {
                arithmetic.fast_math = true;
            } else {
                options.push(option);
            }
        }
        Ok(arithmetic)
    }

    pub(super) fn of_options(options: &[String], tuning: Tuning) -> Result<Self> {
        Self::take_from(&mut options.to_vec(), tuning)
    }

    /// `recorded` are the options that go with an image of LTO-IR. nvcc records a default too, which
    /// nobody asked for and which a link may therefore change.
    pub(super) fn of_image(recorded: &str) -> Result<Self> {
        let mut options = recorded.split_whitespace().map(str::to_owned).collect();
        let mut arithmetic = Self::take_from(&mut options, Tuning::default())?;
        for (switch, given) in SWITCHES.iter().zip(&mut arithmetic.given) {
            given.take_if(|value| *value == switch.default);
        }
        Ok(arithmetic)
    }

    /// The LTO-IR with these options in it. With the defaults it stays as it is.
    pub(super) fn recorded_in(self, ir: Vec<u8>) -> Vec<u8> {
        if self.is_default() {
            return ir;
        }
        let mut options = Vec::new();
        for (position, switch) in SWITCHES.iter().enumerate() {
            let value = self.stated(position).unwrap_or(switch.default);
            options.push(format!("-{}={}", switch.recorded_name, u8::from(value)));
        }
        lto_ir::with_options(&ir, &options.join(" ")).unwrap_or(ir)
    }

    /// The options for libNVVM, which are also nvJitLink's.
    pub(super) fn for_libnvvm(self) -> Vec<String> {
        let mut options = Vec::new();
        for (position, switch) in SWITCHES.iter().enumerate() {
            if let Some(value) = self.stated(position) {
                options.push(format!("-{}={}", switch.libnvvm_name, u8::from(value)));
            }
        }
        options
    }

    /// A link's own options, for a `source` that does not say otherwise.
    pub(super) fn for_source(self, source: Self) -> Vec<String> {
        let mut options = Vec::new();
        for (position, switch) in SWITCHES.iter().enumerate() {
            if let (Some(value), None) = (self.given[position], source.stated(position)) {
                options.push(format!("-{}={value}", switch.nvcc_name));
            }
        }
        options
    }

    /// The one arithmetic that suits this link and each of its `inputs` of LTO-IR, which are given by name.
    pub(super) fn agreed_with(self, inputs: &[(String, Self)]) -> Result<Self> {
        let mut agreed = Self::default();
        for (position, switch) in SWITCHES.iter().enumerate() {
            let of_link = self.stated(position);
            let mut first = of_link.map(|value| ("the link", value));
            for (name, input) in inputs {
                let value = input.stated(position).or(of_link);
                let value = value.unwrap_or(switch.default);
                let (first_name, first_value) = *first.get_or_insert((name, value));
                if value != first_value {
                    let option = switch.nvcc_name;
                    return Err(Error::input(format!(
                        "LTO compiles all inputs with the same arithmetic, but {first_name} has \
                         -{option}={first_value} and {name} has -{option}={value}. Compile them alike, or \
                         link without LTO. An option of the link, such as `fast_math`, applies to each input \
                         that left it at its default."
                    )));
                }
            }
            agreed.given[position] = first.map(|(_, value)| value);
        }
        Ok(agreed)
    }

    /// What a switch's own option says, or else what fast math does.
    fn stated(self, position: usize) -> Option<bool> {
        match self.given[position] {
            None if self.fast_math => SWITCHES[position].with_fast_math,
            given => given,
        }
    }

    pub(super) fn is_default(self) -> bool {
        let mut switches = SWITCHES.iter().enumerate();
        switches.all(|(position, switch)| self.stated(position) != Some(!switch.default))
    }
}

fn truth_of(name: &str, value: Option<&str>) -> Result<bool> {
    match value.map(str::trim) {
        Some("true" | "1") => Ok(true),
        Some("false" | "0") => Ok(false),
        _ => Err(Error::input(format!(
            "the option -{name} needs the value true or false"
        ))),
    }
}
