//! Assembling the joined PTX of a program's parts.
//!
//! nvJitLink would assemble it as relocatable code, which differs. So the file is given to NVRTC's own ptxas,
//! beside an empty source. NVIDIA does not document that, so the cubin is checked for its kernels.

use std::fs;

use rtc::nvrtc::Nvrtc;
use rtc_image::Symbols;

use super::{Program, threads};
use crate::backends::cuda::call::{Source, log_of};
use crate::backends::cuda::layout::plain_program_name;
use crate::backends::cuda::output_file::OutputFile;
use crate::backends::cuda::runner::Runner;
use crate::backends::pieces::Piece;

/// What ptxas calls the PTX when NVRTC has made it.
const USUAL_NAME: &str = "application ptx input";

/// All that another thread needs to run ptxas.
pub(super) struct Assembly {
    nvrtc: Nvrtc,
    name: String,
    file: OutputFile,
    options: Vec<String>,
    expected: Symbols,
}

impl Assembly {
    pub(super) fn new(runner: &Runner<'_>, program: &Program<'_>, ptx: &str) -> Option<Self> {
        let file = OutputFile::new(&runner.session.scratch).ok()?;
        fs::write(file.path(), ptx).ok()?;
        let expected = Symbols::of(ptx.as_bytes())?;
        let mut options = program.options.to_vec();
        options.push(format!("-Xptxas={}", file.path().display()));
        options.extend(threads::options(runner, program, expected.kernels.len()));
        Some(Self {
            nvrtc: runner.nvrtc.clone(),
            name: plain_program_name(&runner.task.unit),
            file,
            options,
            expected,
        })
    }

    /// Gives `piece` the cubin and ptxas's log.
    pub(super) fn run(&self, piece: &mut Piece) -> Option<()> {
        let empty = Source {
            name: &self.name,
            text: "",
            headers: &[],
            expressions: &[],
        };
        let result = empty.compile(&self.nvrtc, &self.options);
        piece.log += &log_of(&result).replace(self.file.path().to_str()?, USUAL_NAME);
        piece.image = result.ok()?.cubin().ok()?;
        (Symbols::of(&piece.image)?.kernels == self.expected.kernels).then_some(())
    }
}
