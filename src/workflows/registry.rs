//! Maps a task's name to its type, so that a worker can decode and run it.

use super::{align, lesson, scan, train};
use crate::runtime::Task;

/// A callback that is generic over the task type.
pub trait TaskHandler {
    /// The value that [`dispatch_task`] returns.
    type Output;

    /// Called with the type `T` of the named task.
    fn handle_task<T: Task>(self) -> Self::Output;
}

/// Calls `handler` with the task type whose [`Task::name`] is `name`. Returns `None` if no such
/// task is registered.
pub fn dispatch_task<H: TaskHandler>(name: &str, handler: H) -> Option<H::Output> {
    (scan::dispatch_task(name, handler))
        .or_else(|handler| train::dispatch_task(name, handler))
        .or_else(|handler| align::dispatch_task(name, handler))
        .or_else(|handler| lesson::dispatch_task(name, handler))
        .ok()
}

/// Registers a workflow's task types with [`dispatch_task`].
macro_rules! tasks {
    ($($task:ty),* $(,)?) => {
        pub(super) fn dispatch_task<H: $crate::workflows::TaskHandler>(name: &str, handler: H) -> Result<H::Output, H> {
            $(if name == <$task as $crate::runtime::Task>::name() {
                return Ok(handler.handle_task::<$task>());
            })*
            Err(handler)
        }
    };
}
pub(super) use tasks;
