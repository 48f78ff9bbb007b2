//! The reactive state of the Learn route, and the operations that modify it.

use std::sync::Arc;

use crate::ui::get_or_init_context;
use crate::ui::job_runner::{JobRunner, RoutePhase};
use leptos::prelude::*;
use surflet::lessons::svm::{
    GuideStep, LabeledPoint, LessonData, LessonFit, LessonProblem, LessonSettings,
    MAX_LESSON_POINT_COUNT, PlanePosition, StepResult, SvmLesson, from_link,
};
use surflet::runtime::Pool;
use surflet::util::undo_stack::{HistoryDirection, UndoStack};
use surflet::workflows::lesson::CrossValidateLesson;

#[derive(Clone, Copy, PartialEq)]
pub enum DisplayMode {
    Normal,
    Lecture,
    Embedded,
}

#[derive(Clone, Copy)]
pub struct LearnState {
    pub lesson: RwSignal<SvmLesson>,
    pub history: RwSignal<UndoStack<LessonData>>,
    pub problem: Memo<LessonProblem>,
    pub settings: Memo<LessonSettings>,
    pub step: Memo<Option<GuideStep>>,
    /// The fit of `problem`, or of an earlier problem while a worker trains.
    pub fit: Memo<Arc<LessonFit>>,
    pub step_result: Memo<StepResult>,
    /// The cross-validated accuracies of the SVM and of LDA.
    pub validation_accuracies: RwSignal<Option<(f64, f64)>>,
    /// The class of new points.
    pub active_class: RwSignal<u8>,
    pub is_dragging: RwSignal<bool>,
    pub mode: RwSignal<DisplayMode>,
    pub training_runner: JobRunner,
    pub validation_runner: JobRunner,
    /// Runs imports and exports, and reports their errors and those of links.
    pub file_runner: JobRunner,
    /// The free-play lesson at the time that the guide was started.
    saved_free_play: StoredValue<Option<SvmLesson>>,
    /// The most recently opened link.
    last_link: StoredValue<String>,
}

impl LearnState {
    pub fn get() -> Self {
        get_or_init_context(Self::new)
    }

    fn new() -> Self {
        let (lesson, training_runner) = (RwSignal::new(SvmLesson::default()), JobRunner::new());
        let problem = Memo::new(move |_| lesson.with(SvmLesson::to_problem));
        let (step, fit) =
            (Memo::new(move |_| lesson.read().step), create_fit_memo(problem, training_runner));
        let evaluate_step = move |_: Option<&StepResult>| {
            step.get().map_or(StepResult::Pending, |step| {
                step.evaluate_progress(&lesson.read(), &fit.get())
            })
        };
        let learn = Self {
            lesson,
            history: RwSignal::default(),
            problem,
            settings: Memo::new(move |_| lesson.read().settings),
            step,
            fit,
            step_result: Memo::new(evaluate_step),
            validation_accuracies: RwSignal::new(None),
            active_class: RwSignal::new(0),
            is_dragging: RwSignal::new(false),
            mode: RwSignal::new(DisplayMode::Normal),
            training_runner,
            validation_runner: JobRunner::new(),
            file_runner: JobRunner::new(),
            saved_free_play: StoredValue::new(None),
            last_link: StoredValue::default(),
        };
        let validation_task = Memo::new(move |_| {
            let settings = learn.settings.get();
            (!learn.is_dragging.get()).then(|| CrossValidateLesson {
                points: problem.read().points.clone(),
                settings,
                costs: vec![settings.cost],
            })
        });
        let store_accuracies = move |accuracies: Option<Option<(Vec<f64>, f64)>>| {
            // During a drag, the previous accuracies remain displayed.
            if let Some(accuracies) = accuracies {
                learn.validation_accuracies.set(accuracies.map(|(svm, lda)| (svm[0], lda)));
            }
        };
        learn.validation_runner.recompute_on_change(
            move || validation_task.get(),
            async |job, task| job.run(task).await,
            store_accuracies,
        );
        learn
    }

    pub fn get_phase(self) -> RoutePhase {
        RoutePhase::from_runners(
            &[self.training_runner, self.validation_runner, self.file_runner],
            true,
        )
    }

    /// A memo of `selector` applied to the lesson, which notifies only when its value changes.
    pub fn create_memo<T: PartialEq + Send + Sync + 'static>(
        self,
        selector: impl Fn(&SvmLesson) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.lesson.with(&selector))
    }

    pub fn update_settings(self, change: impl FnOnce(&mut LessonSettings)) {
        self.lesson.update(|lesson| change(&mut lesson.settings));
    }

    /// Pushes the points onto the undo stack, then applies `change`.
    pub fn edit_with_undo(self, change: impl FnOnce(&mut SvmLesson)) {
        self.history.write().push_state(self.lesson.read_untracked().data.clone());
        self.lesson.update(change);
    }

    pub fn add_point(self, position: PlanePosition) {
        if self.lesson.read_untracked().data.points.len() >= MAX_LESSON_POINT_COUNT {
            return self
                .file_runner
                .set_error(format!("the plane holds at most {MAX_LESSON_POINT_COUNT} points"));
        }
        self.edit_with_undo(|lesson| {
            lesson
                .data
                .points
                .push(LabeledPoint { position, class: self.active_class.get_untracked() })
        });
    }

    pub fn select_point(self, index: Option<usize>) {
        self.lesson.update(|lesson| lesson.selected = index);
    }

    pub fn select_next_support_vector(self) {
        let (fit, lesson) = (self.fit.get_untracked(), self.lesson.get_untracked());
        let is_support_vector = |index: usize| {
            fit.solution
                .as_ref()
                .and_then(|solution| solution.point_diagnostics.get(index))
                .is_some_and(|diagnostics| diagnostics.is_support_vector())
        };
        self.select_point(lesson.data.find_next_point(lesson.selected, true, is_support_vector));
    }

    pub fn step_history(self, direction: HistoryDirection) {
        let data =
            self.history.write().step_history(direction, self.lesson.read_untracked().data.clone());
        data.into_iter().for_each(|data| self.lesson.write().set_data(data));
    }

    /// Opens `link` unless it was the last one opened, so that returning to a URL keeps later
    /// edits. If the user has edited the points, opening a new link can be undone.
    pub fn open_link(self, link: &str) {
        if link.is_empty()
            || std::mem::replace(&mut *self.last_link.write_value(), link.into()) == link
        {
            return;
        }
        match from_link(link) {
            Ok(lesson)
                if self.history.read_untracked().peek_state(HistoryDirection::Undo).is_none() =>
            {
                self.load_lesson(lesson)
            }
            Ok(lesson) => {
                self.file_runner.error.set(None);
                self.edit_with_undo(|current| *current = lesson);
            }
            Err(error) => self.file_runner.set_error(error),
        }
    }

    fn load_lesson(self, lesson: SvmLesson) {
        self.file_runner.error.set(None);
        self.history.set(UndoStack::default());
        self.lesson.set(lesson);
    }

    pub fn go_to_step(self, step: GuideStep) {
        if self.step.get_untracked().is_none() {
            self.saved_free_play.set_value(Some(self.lesson.get_untracked()));
        }
        self.load_lesson(step.create_lesson());
    }

    /// Leaves the guide and keeps the step's points. Undo restores the points from before the
    /// guide.
    pub fn enter_free_play(self) {
        if let Some(saved) = self.saved_free_play.write_value().take() {
            self.history.write().push_state(saved.data);
        }
        self.lesson.update(|lesson| lesson.step = None);
    }
}

/// Small problems are solved synchronously, so that the boundary follows a drag. Others run in a
/// worker, and the previous fit remains displayed until it finishes.
fn create_fit_memo(
    problem: Memo<LessonProblem>,
    training_runner: JobRunner,
) -> Memo<Arc<LessonFit>> {
    let immediate_fit = Memo::new_with_compare(
        move |_| problem.read().solve_within_frame().map(Arc::new),
        |_, _| true,
    );
    let worker_fit = RwSignal::new(None);
    let needs_worker = Memo::new(move |_| immediate_fit.read().is_none());
    training_runner.recompute_on_change(
        // Read `problem` first. An effect misses a memo's change if it checks another memo
        // that depends on that one before it.
        move || Some(problem.get()).filter(|_| needs_worker.get()),
        async |job, problem| job.run(problem).await,
        move |fit| {
            worker_fit.maybe_update(|worker_fit| {
                std::mem::replace(worker_fit, fit.map(Arc::new)).is_some() || worker_fit.is_some()
            })
        },
    );
    Memo::new_with_compare(
        move |previous: Option<&Arc<LessonFit>>| {
            let create_empty_fit = || {
                Arc::new(LessonFit {
                    problem: LessonProblem { points: Vec::new(), ..problem.get() },
                    solution: None,
                })
            };
            immediate_fit
                .get()
                .or_else(|| worker_fit.get())
                .or(previous.cloned())
                .unwrap_or_else(create_empty_fit)
        },
        |old, new| old.map(Arc::as_ptr) != new.map(Arc::as_ptr),
    )
}
