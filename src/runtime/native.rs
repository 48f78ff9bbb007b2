//! The native runtime: files by path, values shared through `Arc`, and a thread pool.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use futures::channel::oneshot;
use serde::{Deserialize, Serialize};

use crate::runtime::pool::{JobError, Pool, Progress, Task};

/// A file that a task may open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileHandle(pub PathBuf);

impl FileHandle {
    pub fn name(&self) -> String {
        self.0.display().to_string()
    }

    /// Opens the file for reading. A directory is an error on every platform.
    pub fn open(&self) -> io::Result<File> {
        if self.0.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(&self.0) }
    }
}

/// An immutable value that many tasks read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The [`Pool`] of native programs.
pub struct ThreadPool {
    /// `None` with one thread: tasks then run on the calling thread.
    pool: Option<rayon::ThreadPool>,
    on_progress: Box<dyn Fn(Progress)>,
}

impl ThreadPool {
    /// Creates a pool of `thread_count` threads, or of one thread per core if it is `None`.
    pub fn new(thread_count: Option<usize>) -> Self {
        let thread_count = thread_count
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let pool = (thread_count > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().ok())
            .flatten();
        Self { pool, on_progress: Box::new(|_| {}) }
    }

    /// Sets the callback that receives each stage's progress.
    pub fn with_progress_callback(self, on_progress: impl Fn(Progress) + 'static) -> Self {
        Self { on_progress: Box::new(on_progress), ..self }
    }
}

impl Pool for ThreadPool {
    async fn run<T: Task>(&self, task: T) -> Result<T::Output, JobError> {
        // As in a Web Worker, a panic fails only the task that raised it.
        let make_crash_error = || JobError::Crashed("this is a bug".into());
        let run_task = move || {
            catch_unwind(AssertUnwindSafe(|| task.run())).map_err(|_| make_crash_error())?
        };
        let Some(pool) = &self.pool else { return run_task() };
        let (sender, receiver) = oneshot::channel();
        pool.spawn_fifo(move || _ = sender.send(run_task()));
        receiver.await.map_err(|_| make_crash_error())?
    }

    fn workers(&self) -> usize {
        self.pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads)
    }

    fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }
}
