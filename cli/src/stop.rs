//! The ways in which the command ends.

use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rtc_compiler::Compiler;

const INTERRUPTED_STATUS: u8 = 130;
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub(crate) enum Stop {
    /// The command line is wrong.
    Usage(String),
    /// The command could not do its work.
    Failed(String),
    /// A job failed, and the user has been told.
    Reported,
}

impl Stop {
    pub(crate) fn exit_code(outcome: Result<(), Self>) -> ExitCode {
        let (status, message) = match outcome {
            _ if INTERRUPTED.load(Ordering::SeqCst) => (INTERRUPTED_STATUS, None),
            Ok(()) => (0, None),
            Err(Self::Reported) => (1, None),
            Err(Self::Failed(message)) => (1, Some(message)),
            Err(Self::Usage(message)) => (2, Some(message)),
        };
        if let Some(message) = message {
            let _ = writeln!(anstream::stderr(), "{} {message}", crate::reporter::ERROR);
        }
        status.into()
    }
}

impl From<rtc_compiler::Error> for Stop {
    fn from(error: rtc_compiler::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// On Ctrl-C, stops the workers and lets the file that is being written be finished.
pub(crate) fn cancel_on_interrupt(compiler: &Compiler) {
    let compiler = compiler.clone();
    // Where a handler cannot be set, the workers still end with this process.
    let _ = ctrlc::set_handler(move || {
        INTERRUPTED.store(true, Ordering::SeqCst);
        compiler.cancel();
        std::thread::sleep(Duration::from_secs(3));
        std::process::exit(INTERRUPTED_STATUS.into());
    });
}

pub(crate) fn print(text: &[u8]) -> Result<(), Stop> {
    let mut stdout = std::io::stdout().lock();
    let written = stdout.write_all(text).and_then(|()| stdout.flush());
    written.map_err(|cause| Stop::Failed(format!("cannot write to standard output: {cause}")))
}
