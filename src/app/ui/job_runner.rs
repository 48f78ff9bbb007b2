//! Runs a route's jobs one at a time, and exposes their progress and last error as signals.

use std::collections::VecDeque;

use crate::browser::run_after_delay;
use crate::workers::Job;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use surflet::runtime::{JobError, Progress};

/// Timeout of a job that [`JobRunner::request_latest`] has superseded. Cancelling a job terminates its Web
/// Workers, so a stale job gets this long to finish first.
const STALE_JOB_TIMEOUT_SECONDS: f64 = 1.0;

type BoxedWork = Box<dyn FnOnce(Job) -> LocalBoxFuture<'static, Result<(), JobError>>>;

fn box_work(work: impl AsyncFnOnce(&Job) -> Result<(), JobError> + 'static) -> BoxedWork {
    Box::new(|job| Box::pin(async move { work(&job).await }))
}

#[derive(Default)]
struct JobQueue {
    running: Option<Job>,
    queued: VecDeque<BoxedWork>,
    latest_request: Option<BoxedWork>,
}

#[derive(Clone, Copy)]
pub struct JobRunner {
    job_queue: StoredValue<JobQueue, LocalStorage>,
    pub progress: RwSignal<Option<Progress>>,
    pub error: RwSignal<Option<String>>,
}

impl JobRunner {
    pub fn new() -> Self {
        Self {
            job_queue: StoredValue::new_local(JobQueue::default()),
            progress: RwSignal::new(None),
            error: RwSignal::new(None),
        }
    }

    /// Cancels the running and queued jobs, and starts `work`. Every task that a cancelled job
    /// awaits fails, so it cannot write a stale result.
    pub fn start(self, work: impl AsyncFnOnce(&Job) -> Result<(), JobError> + 'static) {
        self.cancel();
        self.spawn_job(box_work(work));
    }

    /// Runs `work` after the jobs queued before it. If one of them fails, the queue is dropped.
    pub fn enqueue(self, work: impl AsyncFnOnce(&Job) -> Result<(), JobError> + 'static) {
        self.enqueue_boxed(box_work(work));
    }

    fn enqueue_boxed(self, work: BoxedWork) {
        match self.get_running_job() {
            Some(_) => self.job_queue.write_value().queued.push_back(work),
            None => self.spawn_job(work),
        }
    }

    /// Runs `work` next, replacing any earlier request that has not started. Suits frequent
    /// updates, as during a drag. The running job times out after [`STALE_JOB_TIMEOUT_SECONDS`].
    pub fn request_latest(self, work: impl AsyncFnOnce(&Job) -> Result<(), JobError> + 'static) {
        self.request_boxed(box_work(work));
    }

    fn request_boxed(self, work: BoxedWork) {
        let Some(stale_job) = self.get_running_job() else { return self.spawn_job(work) };
        if self.job_queue.write_value().latest_request.replace(work).is_none() {
            run_after_delay(STALE_JOB_TIMEOUT_SECONDS, move || self.finish_job(&stale_job, Ok(())));
        }
    }

    fn get_running_job(self) -> Option<Job> {
        self.job_queue.try_with_value(|job_queue| job_queue.running.clone()).flatten()
    }

    fn spawn_job(self, work: BoxedWork) {
        let job = Job::new(move |progress| _ = self.progress.try_set(Some(progress)));
        self.job_queue.write_value().running = Some(job.clone());
        self.error.set(None);
        self.progress.set(Some(Progress { stage: "Starting", completed_count: 0, total_count: 1 }));
        spawn_local(async move {
            let result = if job.is_cancelled() { Ok(()) } else { work(job.clone()).await };
            self.finish_job(&job, result);
        });
    }

    /// Ends `job` on completion or timeout, unless it has already ended, and starts the next job.
    fn finish_job(self, job: &Job, result: Result<(), JobError>) {
        if job.is_cancelled() {
            return;
        }
        job.cancel();
        let next_work = self.job_queue.try_update_value(|job_queue| {
            job_queue
                .latest_request
                .take()
                .or_else(|| job_queue.queued.pop_front().filter(|_| result.is_ok()))
        });
        if let Some(work) = next_work.flatten() {
            return self.spawn_job(work);
        }
        self.error.try_set(result.err().map(|error| error.to_string()));
        self.cancel();
    }

    pub fn cancel(self) {
        if let Some(JobQueue { running: Some(job), .. }) =
            self.job_queue.try_update_value(std::mem::take)
        {
            job.cancel();
            self.progress.set(None);
        }
    }

    pub fn is_busy(self) -> bool {
        self.progress.with(Option::is_some)
    }

    pub fn set_error(self, cause: impl ToString) {
        self.error.set(Some(cause.to_string()));
    }

    /// Runs `compute` whenever `get_inputs` changes, and passes each result to `on_result`. When
    /// `get_inputs` returns `None`, cancels the job and passes `None`.
    pub fn recompute_on_change<I: 'static, T>(
        self,
        get_inputs: impl Fn() -> Option<I> + 'static,
        compute: impl AsyncFn(&Job, I) -> Result<T, JobError> + Copy + 'static,
        on_result: impl Fn(Option<T>) + Copy + 'static,
    ) {
        Effect::new(move || match get_inputs() {
            Some(inputs) => self.request_latest(async move |job: &Job| {
                compute(job, inputs).await.map(|output| on_result(Some(output)))
            }),
            None => {
                self.cancel();
                on_result(None);
            }
        });
    }
}

/// Returns a signal that the workers recompute whenever `get_inputs` changes, and its runner. The
/// job is cancelled when the calling component is unmounted.
pub fn create_computed_signal<I: 'static, T: Send + Sync + 'static>(
    get_inputs: impl Fn() -> Option<I> + 'static,
    compute: impl AsyncFn(&Job, I) -> Result<T, JobError> + Copy + 'static,
) -> (ReadSignal<Option<T>>, JobRunner) {
    let (runner, (value, set_value)) = (JobRunner::new(), signal(None));
    on_cleanup(move || runner.cancel());
    runner.recompute_on_change(get_inputs, compute, move |output| set_value.set(output));
    (value, runner)
}

/// A route's overall state, exposed as `<main data-state>`.
#[derive(Clone, Copy, PartialEq)]
pub enum RoutePhase {
    Idle,
    Working,
    Done,
    Error,
}

impl RoutePhase {
    pub fn from_runners(runners: &[JobRunner], has_result: bool) -> Self {
        if runners.iter().any(|runner| runner.is_busy()) {
            Self::Working
        } else if runners.iter().any(|runner| runner.error.with(Option::is_some)) {
            Self::Error
        } else if has_result {
            Self::Done
        } else {
            Self::Idle
        }
    }

    pub fn as_str(self) -> &'static str {
        ["idle", "working", "done", "error"][self as usize]
    }
}
