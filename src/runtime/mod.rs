//! Tasks and the pools that run them, and what differs between threads and Web Workers: the clock,
//! how a file is opened, and how a large value is shared.

mod clock;
mod files;
#[cfg(not(target_arch = "wasm32"))]
mod native;
mod pool;
#[cfg(target_arch = "wasm32")]
mod web_file;
#[cfg(target_arch = "wasm32")]
mod web_shared;

pub use clock::{get_time_seconds, measure_duration};
pub use files::{is_system_file, strip_extension};
#[cfg(not(target_arch = "wasm32"))]
pub use native::{FileHandle, Shared, ThreadPool};
pub use pool::{JobError, Pool, Progress, Task};
#[cfg(target_arch = "wasm32")]
pub use web_file::FileHandle;
#[cfg(target_arch = "wasm32")]
pub use web_shared::{Shared, SharedValueCache};
