//! The pool of Web Workers that runs the library's tasks.

mod job;
mod message;
mod pool;
mod serve;
mod worker;

pub use job::Job;
pub use pool::start_workers;
pub use serve::serve_tasks;
