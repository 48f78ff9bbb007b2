//! Dispatches queued tasks to idle workers, and replaces workers that are cancelled or fail.
//!
//! Workers and tasks have no timeout of their own. A worker is terminated when its job is
//! cancelled: by the user, by a newer job, or by `STALE_JOB_TIMEOUT_SECONDS` in `ui/job_runner.rs`.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::message::Reply;
use super::worker::Worker;
use crate::browser::window;
use surflet::runtime::{JobError, SharedValueCache};
use wasm_bindgen::JsValue;

/// A type-erased task. It keeps its input, so that it can be retried after a worker crashes.
pub trait ErasedTask {
    fn job_id(&self) -> u32;
    fn task_name(&self) -> &'static str;
    fn encode(&self, cache: &mut SharedValueCache) -> JsValue;
    fn finish(self: Box<Self>, result: Result<(&mut SharedValueCache, JsValue), JobError>);
}

struct QueuedTask {
    task: Box<dyn ErasedTask>,
    is_retry: bool,
}

struct WorkerSlot {
    worker: Worker,
    is_ready: bool,
    running: Option<QueuedTask>,
    memory_mb: usize,
}

#[derive(Default)]
struct WorkerPool {
    slots: Vec<WorkerSlot>,
    queue: VecDeque<QueuedTask>,
    /// The number of consecutive workers that failed before they were ready.
    startup_failure_count: usize,
}

thread_local! {
    static POOL: RefCell<WorkerPool> = RefCell::default();
}

/// An idle worker with more memory than this is replaced, since wasm memory cannot shrink.
const MAX_IDLE_MEMORY_MB: usize = 400;
/// Limits memory use: each worker holds a copy of the data that it works on.
const MAX_WORKER_COUNT: usize = 8;
/// After this many consecutive startup failures, no worker is spawned until the next submission.
const MAX_STARTUP_FAILURES: usize = 12;

/// One worker per logical core, up to [`MAX_WORKER_COUNT`].
pub fn get_worker_count() -> usize {
    (window().navigator().hardware_concurrency() as usize).clamp(1, MAX_WORKER_COUNT)
}

/// Spawns the workers ahead of the first task.
pub fn start_workers() {
    update_pool(|_| {});
}

pub fn submit_task(task: Box<dyn ErasedTask>) {
    update_pool(|pool| {
        // The most recent job has the highest priority.
        let index = pool.queue.partition_point(|queued| queued.task.job_id() >= task.job_id());
        pool.queue.insert(index, QueuedTask { task, is_retry: false });
        pool.startup_failure_count = 0;
    });
}

/// Drops the queued tasks of job `job_id`, and terminates the workers that are running its tasks.
pub fn cancel_job(job_id: u32) {
    update_pool(|pool| {
        pool.queue.retain(|queued| queued.task.job_id() != job_id);
        pool.slots.retain(|slot| {
            slot.running.as_ref().is_none_or(|running| running.task.job_id() != job_id)
        });
    });
}

/// Replaces the idle workers whose memory exceeds [`MAX_IDLE_MEMORY_MB`].
pub fn recycle_idle_workers() {
    update_pool(|pool| {
        pool.slots.retain(|slot| slot.running.is_some() || slot.memory_mb <= MAX_IDLE_MEMORY_MB)
    });
}

fn handle_reply(worker_id: u32, reply: Reply) {
    update_pool(|pool| {
        let Some(index) = pool.slots.iter().position(|slot| slot.worker.id == worker_id) else {
            return;
        };
        let slot = &mut pool.slots[index];
        match reply {
            Reply::Ready => (slot.is_ready, pool.startup_failure_count) = (true, 0),
            Reply::Finished { result, megabytes } => {
                slot.memory_mb = megabytes;
                slot.running.take().into_iter().for_each(|running| {
                    running.task.finish(Ok((&mut slot.worker.cache, result.clone())))
                });
            }
            Reply::Failed(cause) => pool.remove_failed_worker(index, cause),
        }
    });
}

/// Applies `action`, then restores the worker count and dispatches queued tasks.
fn update_pool(action: impl FnOnce(&mut WorkerPool)) {
    POOL.with_borrow_mut(|pool| {
        action(pool);
        pool.spawn_missing_workers();
        pool.dispatch_tasks();
    });
}

impl WorkerPool {
    /// Removes the worker at `index`. Its task is retried once, on another worker.
    fn remove_failed_worker(&mut self, index: usize, cause: String) {
        let WorkerSlot { running, is_ready, .. } = self.slots.remove(index);
        self.startup_failure_count += usize::from(!is_ready);
        match running {
            Some(QueuedTask { task, is_retry: false }) => {
                self.queue.push_front(QueuedTask { task, is_retry: true })
            }
            Some(QueuedTask { task, .. }) => task.finish(Err(JobError::Crashed(cause))),
            None => {}
        }
    }

    fn spawn_missing_workers(&mut self) {
        while self.slots.len() < get_worker_count()
            && self.startup_failure_count < MAX_STARTUP_FAILURES
        {
            match Worker::spawn(handle_reply) {
                Ok(worker) => self.slots.push(WorkerSlot {
                    worker,
                    is_ready: false,
                    running: None,
                    memory_mb: 0,
                }),
                Err(_) => self.startup_failure_count += 1,
            }
        }
        if self.slots.is_empty() {
            let cause = "the browser would not start a worker; reload the page";
            self.queue
                .drain(..)
                .for_each(|queued| queued.task.finish(Err(JobError::invalid_input(cause))));
        }
    }

    /// Assigns queued tasks to idle workers. The first idle worker always takes the next task, so
    /// sequential tasks run on the worker that has already cached their data.
    fn dispatch_tasks(&mut self) {
        for slot in self.slots.iter_mut().filter(|slot| slot.is_ready && slot.running.is_none()) {
            let Some(queued) = self.queue.pop_front() else { return };
            let encoded_task = queued.task.encode(&mut slot.worker.cache);
            match slot.worker.send_task(queued.task.task_name(), encoded_task) {
                Ok(()) => slot.running = Some(queued),
                Err(_) => {
                    // The worker did not receive the values that `encode` recorded in the cache.
                    slot.worker.cache = SharedValueCache::default();
                    queued
                        .task
                        .finish(Err(JobError::Crashed("its task was too large to send".into())));
                }
            }
        }
    }
}
