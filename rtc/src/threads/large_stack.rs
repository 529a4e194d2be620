//! Compiling on a large stack.
//!
//! Each calling thread keeps one helper, so that the stack's pages stay mapped from one compile to
//! the next. A new thread for each compile is slower, and so is a new stack from the crate `stacker`,
//! which would also make every build need a C compiler for its target.

use std::cell::RefCell;

use super::helper::Helper;
use crate::{Result, exit};

thread_local! {
    static OWN_HELPER: RefCell<Option<Helper>> = const { RefCell::new(None) };
}

/// Runs `compile` on the calling thread's helper, and waits for it.
pub(crate) fn on_large_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let helper = match OWN_HELPER.try_with(|slot| Helper::get_or_start(&mut slot.borrow_mut())) {
        Ok(helper) => helper?,
        // The caller is the destructor of a thread-local value, and ours has been dropped already.
        Err(_) => Helper::start()?,
    };
    let result = helper.run(compile);
    exit::register_handler_after_compile();
    result
}
