//! Public projects' files, with the little that bare NVRTC needs in order to take them.

use std::fs;
use std::path::PathBuf;

use gpu_rtc_tests::crate_sources;
use tempfile::TempDir;

use crate::processes::Program;

/// The types are libcu++'s under NVRTC, which declares them again.
const STDINT: &str = "#pragma once
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
";

/// The `<cmath>` of nvcc's mode leaves three unused constants in a module. Each takes a slot of the constant bank,
/// and a kernel's code holds the slots of its tables, so the peer needs three as well.
const CMATH: &str = "#pragma once\n__device__ char unused_0, unused_1, unused_2;\n";

const HEADERS: [(&str, &str); 5] = [
    ("stdint.h", STDINT),
    ("cstdint", "#include <stdint.h>\n"),
    ("math.h", ""),
    ("cmath", CMATH),
    ("cuda.h", ""),
];

const MACROS: [&str; 4] = [
    "-DINFINITY=__int_as_float(0x7f800000)",
    "-DM_2_SQRTPI=1.12837916709551257390",
    "-DM_SQRT1_2=0.70710678118654752440",
    "-DM_SQRT2=1.41421356237309504880",
];

/// In `mmvq_gguf.cu`, only host code follows this comment.
const START_OF_LAUNCHERS: &str = "// Host-side launchers";

/// A project's own headers, and the smallest standard ones that will do.
pub struct Port {
    pub include_dir: PathBuf,
    standard_headers: TempDir,
}

impl Port {
    pub fn new(include_dir: PathBuf) -> Self {
        let standard_headers = tempfile::tempdir().unwrap();
        for (name, text) in HEADERS {
            fs::write(standard_headers.path().join(name), text).unwrap();
        }
        Self {
            include_dir,
            standard_headers,
        }
    }

    pub fn program(&self, text: &str) -> Program {
        let device_code = text.split(START_OF_LAUNCHERS).next().unwrap();
        let mut program = Program::new(device_code);
        // These come before the toolkit's folders, whose `cuda.h` needs more of the standard headers.
        for folder in [self.standard_headers.path(), &self.include_dir] {
            program.options.insert(0, format!("-I{}", folder.display()));
        }
        program.options.extend(MACROS.map(str::to_owned));
        program
    }
}

pub fn candle_folder() -> PathBuf {
    crate_sources("candle-kernels", "0.11.1").join("src")
}

pub fn candle_text(stem: &str) -> String {
    fs::read_to_string(candle_folder().join(format!("{stem}.cu"))).unwrap()
}
