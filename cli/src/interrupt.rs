//! Ctrl-C and termination signals.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rtc_compiler::Compiler;

/// Shells report 128 plus the signal's number for an interrupted program, and SIGINT is 2.
pub(crate) const EXIT_STATUS: u8 = 130;

/// How long the main thread has, after an interrupt, to finish the file that it is writing.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING_COMPILER: Mutex<Option<Compiler>> = Mutex::new(None);

pub(crate) fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

pub(crate) fn cancel_on_interrupt(compiler: &Compiler) {
    *running_compiler() = Some(compiler.clone());
    // Where a handler cannot be set, the workers still end with this process.
    let _ = ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        if let Some(compiler) = &*running_compiler() {
            compiler.cancel();
        }
        std::thread::sleep(EXIT_TIMEOUT);
        std::process::exit(EXIT_STATUS.into());
    });
}

/// Drops the handler's clone of the compiler, which then removes its temporary files.
pub(crate) fn release_compiler() {
    let compiler = running_compiler().take();
    drop(compiler);
}

fn running_compiler() -> MutexGuard<'static, Option<Compiler>> {
    RUNNING_COMPILER
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
}
