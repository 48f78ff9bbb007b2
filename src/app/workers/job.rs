//! A job: one run of a workflow on the worker pool, with its progress callback and cancellation.

use std::cell::Cell;
use std::rc::Rc;

use super::pool::{self, ErasedTask};
use futures::channel::oneshot;
use surflet::runtime::{JobError, Pool, Progress, SharedValueCache, Task};
use wasm_bindgen::JsValue;

#[derive(Clone)]
pub struct Job(Rc<JobState>);

struct JobState {
    /// Later jobs have higher ids.
    id: u32,
    is_cancelled: Cell<bool>,
    on_progress: Box<dyn Fn(Progress)>,
}

impl Job {
    pub fn new(on_progress: impl Fn(Progress) + 'static) -> Self {
        thread_local!(static LAST_ID: Cell<u32> = const { Cell::new(0) });
        LAST_ID.set(LAST_ID.get() + 1);
        Self(Rc::new(JobState {
            id: LAST_ID.get(),
            is_cancelled: Cell::new(false),
            on_progress: Box::new(on_progress),
        }))
    }

    /// Makes every pending and future task of this job fail with [`JobError::Cancelled`], so that
    /// it cannot deliver a stale result.
    pub fn cancel(&self) {
        self.0.is_cancelled.set(true);
        pool::cancel_job(self.0.id);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.get()
    }
}

impl Drop for JobState {
    fn drop(&mut self) {
        pool::recycle_idle_workers();
    }
}

impl Pool for Job {
    async fn run<T: Task>(&self, task: T) -> Result<T::Output, JobError> {
        let (sender, receiver) = oneshot::channel();
        if !self.is_cancelled() {
            pool::submit_task(Box::new(TypedTask { job_id: self.0.id, task, sender }));
            if let (Ok(result), false) = (receiver.await, self.is_cancelled()) {
                return result;
            }
        }
        Err(JobError::Cancelled)
    }

    fn workers(&self) -> usize {
        pool::get_worker_count()
    }

    fn report(&self, progress: Progress) {
        if !self.is_cancelled() {
            (self.0.on_progress)(progress);
        }
    }
}

struct TypedTask<T: Task> {
    job_id: u32,
    task: T,
    sender: oneshot::Sender<Result<T::Output, JobError>>,
}

impl<T: Task> ErasedTask for TypedTask<T> {
    fn job_id(&self) -> u32 {
        self.job_id
    }

    fn task_name(&self) -> &'static str {
        T::name()
    }

    fn encode(&self, cache: &mut SharedValueCache) -> JsValue {
        cache.encode(&self.task).expect("every task should be serializable")
    }

    fn finish(self: Box<Self>, result: Result<(&mut SharedValueCache, JsValue), JobError>) {
        let decode_result = |(cache, encoded): (&mut SharedValueCache, _)| {
            cache.decode(encoded).unwrap_or_else(|error| Err(JobError::Crashed(error.to_string())))
        };
        _ = self.sender.send(result.and_then(decode_result));
    }
}
