//! The interface between workflows and the executors of their tasks.

use futures::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Limit on the tasks of a stage that are submitted but whose outputs are not yet consumed.
const MAX_PENDING_TASKS_PER_WORKER: usize = 3;

/// A serializable unit of work, which can be sent to a Web Worker.
pub trait Task: Serialize + DeserializeOwned + Send + 'static {
    /// The value that is sent back on success.
    type Output: Serialize + DeserializeOwned + Send + 'static;

    /// Runs the task on the calling thread.
    fn run(self) -> Result<Self::Output, JobError>;

    /// The key by which a worker looks up the task's type in the registry. The type name is a valid
    /// key because the page and its workers run the same binary.
    fn name() -> &'static str {
        std::any::type_name::<Self>()
    }
}

/// Why a workflow ended without a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum JobError {
    /// The user's input is invalid.
    #[error("{0}")]
    Input(String),
    #[error("the work was cancelled")]
    Cancelled,
    #[error("a worker stopped unexpectedly ({0}); if the file is large, memory may have run out")]
    Crashed(String),
}

impl JobError {
    /// An input error whose message is `cause`.
    pub fn invalid_input(cause: impl ToString) -> Self {
        Self::Input(cause.to_string())
    }

    /// An input error whose message is `cause`, prefixed with `file_name`.
    pub fn invalid_file(file_name: &str, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("{file_name}: {cause}"))
    }
}

/// A workflow's progress through one stage, counted in tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub stage: &'static str,
    pub completed_count: usize,
    pub total_count: usize,
}

/// Runs tasks, on threads or on Web Workers.
// The futures stay on the thread that created them, so they need no `Send` bound.
#[allow(async_fn_in_trait)]
pub trait Pool {
    /// Runs `task` without reporting progress.
    async fn run<T: Task>(&self, task: T) -> Result<T::Output, JobError>;

    /// The number of tasks that can run concurrently.
    fn workers(&self) -> usize;

    /// Reports progress to the user.
    fn report(&self, _progress: Progress) {}

    /// Runs `task` as a stage named `stage`.
    async fn stage<T: Task>(&self, stage: &'static str, task: T) -> Result<T::Output, JobError> {
        self.report(Progress { stage, completed_count: 0, total_count: 1 });
        self.run(task).await
    }

    /// Runs `tasks` concurrently as one stage, and passes their outputs to `on_output` in task
    /// order.
    async fn each<T: Task>(
        &self,
        stage: &'static str,
        tasks: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut on_output: impl FnMut(T::Output) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let tasks = tasks.into_iter();
        let mut progress = Progress { stage, completed_count: 0, total_count: tasks.len() };
        self.report(progress);
        let mut outputs = stream::iter(tasks)
            .map(|task| self.run(task))
            .buffered(MAX_PENDING_TASKS_PER_WORKER * self.workers());
        while let Some(output) = outputs.next().await {
            on_output(output?)?;
            progress.completed_count += 1;
            self.report(progress);
        }
        Ok(())
    }

    /// Like [`Self::each`], but returns the outputs.
    async fn all<T: Task>(
        &self,
        stage: &'static str,
        tasks: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> Result<Vec<T::Output>, JobError> {
        let mut outputs = Vec::new();
        let push_output = |output| {
            outputs.push(output);
            Ok(())
        };
        self.each(stage, tasks, push_output).await?;
        Ok(outputs)
    }
}
