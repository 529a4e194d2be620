//! Running jobs in worker processes.

mod pool;
pub(crate) mod protocol;
mod serve;
mod worker;

pub(crate) use self::pool::{Launcher, Pool};
pub use self::serve::init_workers;
