//! The threads that the libraries are called on.

mod helper;
mod large_stack;
mod link_thread;

pub(crate) use large_stack::on_large_stack;
pub(crate) use link_thread::LinkThread;
