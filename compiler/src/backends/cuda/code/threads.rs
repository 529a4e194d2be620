//! ptxas's own threads, which assemble kernels side by side and change none of their bytes.

use rtc::Version;

use super::{FEWEST_KERNELS, Program};
use crate::Emit;
use crate::backends::cuda::runner::Runner;

pub(super) const FIRST_WITH_THREADS: Version = Version::new(12, 8);
const MOST_THREADS: usize = 16;

/// The options that give ptxas threads for a program with this many `kernels`.
pub(super) fn options(runner: &Runner<'_>, program: &Program<'_>, kernels: usize) -> Vec<String> {
    let is_wanted =
        program.kind == Emit::Cubin && kernels >= FEWEST_KERNELS && !program.has_own_split();
    if !is_wanted || runner.release < FIRST_WITH_THREADS {
        return Vec::new();
    }
    let most = kernels.min(MOST_THREADS);
    // Newer cubins record the number, so it must not depend on the machine. The system then shares out its cores.
    let is_recorded = runner.release.major >= 13 || runner.task.target.archs[0].number() >= 100;
    let count = if is_recorded {
        most
    } else {
        // With one thread ptxas orders its symbols in another way.
        1 + runner.cores.count_idle(most - 1).max(1)
    };
    vec![format!("-Xptxas=--split-compile={count}")]
}
