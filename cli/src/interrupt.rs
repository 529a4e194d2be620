//! Ctrl-C and termination signals.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rtc_compiler::Compiler;

/// Shells report 128 plus the signal's number for an interrupted program, and SIGINT is 2.
pub(crate) const EXIT_STATUS: u8 = 130;

/// How long the main thread has, after an interrupt, to finish the file that it is writing.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

pub(crate) fn cancel_on_interrupt(compiler: &Compiler) {
    let compiler = compiler.clone();
    // Where a handler cannot be set, the workers still end with this process.
    let _ = ctrlc::set_handler(move || {
        INTERRUPTED.store(true, Ordering::SeqCst);
        compiler.cancel();
        std::thread::sleep(EXIT_TIMEOUT);
        std::process::exit(EXIT_STATUS.into());
    });
}
