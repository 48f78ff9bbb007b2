//! The workflows, each an async function over a [`Pool`](crate::runtime::Pool) of workers.
//!
//! A workflow runs on the page's main thread, so it only schedules: every long computation is a
//! [`Task`](crate::runtime::Task). Batches have fixed sizes and are joined in order, so results do
//! not depend on the worker count.

pub mod align;
pub mod lesson;
mod registry;
pub mod scan;
pub mod train;

pub use registry::{TaskHandler, dispatch_task};
