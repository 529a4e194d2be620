//! The queue of jobs, and running them in worker processes.

mod loans;
mod pool;
pub(crate) mod protocol;
mod queue;
mod serve;
mod ticket;
mod worker;

pub(crate) use self::loans::SpareCores;
pub(crate) use self::pool::{Launcher, Pool};
pub(crate) use self::queue::{Permit, Queue};
pub use self::serve::init_workers;
pub(crate) use self::ticket::{Ticket, Tickets};
