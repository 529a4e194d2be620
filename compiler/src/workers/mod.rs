//! The queue of jobs, and running them in worker processes.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
mod before_main;
mod loans;
mod pool;
pub(crate) mod protocol;
mod queue;
mod serve;
mod spawning;
mod ticket;
mod worker;

pub(crate) use self::loans::SpareCores;
pub(crate) use self::pool::{Launcher, Pool};
pub(crate) use self::queue::{Permit, Queue};
pub use self::serve::init_workers;
pub(crate) use self::ticket::{Ticket, Tickets};
pub(crate) use self::worker::TimeLimit;
