//! Whether the instantiations of one program may get other code or other results than each would alone.
//!
//! A sweep compiles its variants together, and must part those that do.

use rtc::nvrtc::Compiled;
use rtc_image::{calls_through_pointers, differ_in_dynamic_shared, share_written_variable};

use super::CudaTask;
use crate::Emit;
use crate::includes::tracker::Tracker;
use crate::model::artifact::Instantiation;
use crate::util::contains;

/// What the compiled program itself shows.
pub(super) fn show_in_ptx(
    task: &CudaTask,
    compiled: &Compiled,
    symbols: &[Instantiation],
    kind: Emit,
) -> bool {
    if task.expressions.len() < 2 {
        return false;
    }
    // PTX loads whole or not at all, and only that of a sweep has been assembled on trial.
    if kind == Emit::Ptx && !task.has_variants {
        return true;
    }
    let Ok(ptx) = compiled.ptx() else {
        return false;
    };
    let kernels: Vec<_> = symbols.iter().map(|each| each.symbol.as_str()).collect();
    calls_through_pointers(ptx.as_bytes())
        || differ_in_dynamic_shared(ptx.as_bytes(), &kernels)
        || share_written_variable(ptx.as_bytes(), &kernels)
}

/// Whether the source has to be preprocessed to tell. An `extern __shared__` array is one variable for all
/// instantiations, and the PTX has only the alignment that the first of them gave it.
pub(super) fn may_align_dynamic_shared(task: &CudaTask, tracker: &Tracker<'_>) -> bool {
    let has = |part| tracker.users_texts().any(|text| contains(text, part));
    task.expressions.len() > 1 && has("extern") && has("shared") && has("align")
}
