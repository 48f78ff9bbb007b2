//! The Align route's state: the open model, the open scene, and their alignment.

use std::sync::Arc;

use super::replay::PoseReplay;
use crate::ui::drop::InputFile;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::session_state::{SessionState, format_length_with_unit};
use crate::workers::Job;
use leptos::prelude::*;
use surflet::geometry::{Point, Pose};
use surflet::register::{Aligner, RegistrationStatus, TrainingPreset};
use surflet::runtime::{FileHandle, JobError, Pool, Shared, get_time_seconds};
use surflet::simulate::registration::{Perturbation, SampleModel};
use surflet::workflows::align::{
    AlignScene, AlignmentInput, AlignmentResult, DescribeModel, ModelSource, ModelSummary,
    OpenScene, SampleScenePreview, SceneSource,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlignTab {
    Find,
    Race,
    Sweeps,
    Track,
    Lesson,
}

/// A model with its trained maps.
pub struct PreparedModel {
    pub source: ModelSource,
    pub aligner: Shared<Aligner>,
    pub summary: ModelSummary,
    pub points: Arc<Vec<Point>>,
    /// Time taken to load the model and train its maps.
    pub preparation_seconds: f64,
}

pub struct AlignedScene {
    pub model: Arc<PreparedModel>,
    pub source: SceneSource,
    pub input: AlignmentInput,
    pub points: Arc<Vec<Point>>,
    /// The pose that corresponds to the coordinates in the scene's file.
    pub initial_pose: Pose,
    /// The inverse of the estimated pose, in normalized coordinates.
    pub normalized_scene_from_model: Pose,
    pub result: AlignmentResult,
}

#[derive(Clone, Copy)]
pub struct AlignState {
    pub tab: RwSignal<AlignTab>,
    pub training_runner: JobRunner,
    pub training_errors: RwSignal<Vec<f64>>,
    pub model: RwSignal<Option<Arc<PreparedModel>>>,
    pub alignment_runner: JobRunner,
    /// The requested scene. `scene` is the last one that was loaded and aligned.
    pub source: RwSignal<SceneSource>,
    pub scene: RwSignal<Option<Arc<AlignedScene>>>,
    pub replay: PoseReplay,
    /// Whether the user has opened a model file, even one that is still training.
    has_user_model: StoredValue<bool>,
    /// Whether `source` is to be aligned when training ends.
    is_scene_pending: StoredValue<bool>,
}

pub const DEFAULT_PERTURBATION: Perturbation = Perturbation {
    point_count: 3000,
    noise_sigma: 0.005,
    rotation_degrees: 65.0,
    outlier_count: 200,
    missing_fraction: 0.3,
};

impl AlignState {
    pub fn get() -> Self {
        get_or_init_context(Self::new)
    }

    fn new() -> Self {
        let align = Self {
            tab: RwSignal::new(AlignTab::Find),
            training_runner: JobRunner::new(),
            training_errors: RwSignal::default(),
            model: RwSignal::default(),
            alignment_runner: JobRunner::new(),
            source: RwSignal::new(SceneSource::Perturbed(DEFAULT_PERTURBATION, 1)),
            scene: RwSignal::default(),
            replay: PoseReplay::new(),
            has_user_model: StoredValue::new(false),
            is_scene_pending: StoredValue::new(false),
        };
        // If training fails or is cancelled, align the pending scene with the previous model.
        Effect::new(move || {
            if !align.training_runner.is_busy() && align.is_scene_pending.get_value() {
                align.request_alignment();
            }
        });
        align
    }

    /// Opens a sample model if no model is open. With a user's model, opens the shared scan as the
    /// scene.
    pub fn enter_route(self) {
        if self.model.with(Option::is_none) && !self.training_runner.is_busy() {
            self.open_model(ModelSource::Sample(SampleModel::Duck));
        } else if self.has_user_model.get_value() {
            self.get_shared_scan()
                .into_iter()
                .for_each(|file| self.open_scene(SceneSource::File(file)));
        }
    }

    /// Returns the session's most recent scan, unless it is already the scene or the model.
    pub fn get_shared_scan(self) -> Option<FileHandle> {
        let session = SessionState::get();
        let is_scene =
            matches!(&*self.source.read(), SceneSource::File(file) if session.is_scan_file(file));
        let is_model = self.model.get().is_some_and(
            |model| matches!(&model.source, ModelSource::File(file) if session.is_scan_file(file)),
        );
        session.scan_file.get().filter(|_| !is_scene && !is_model)
    }

    /// Formats the length `value`. The unit, which the user sets, is appended only if the scene is
    /// the session's scan.
    pub fn format_length(self, value: f64, digits: i32) -> String {
        let (session, scene) = (SessionState::get(), self.scene.get());
        let has_unit = scene.is_some_and(
            |scene| matches!(&scene.source, SceneSource::File(file) if session.is_scan_file(file)),
        );
        format_length_with_unit(
            value,
            digits,
            &if has_unit { session.unit.get() } else { String::new() },
        )
    }

    /// Opens dropped `files`. A single file is the scene if a user's model is open and the file is
    /// not JSON, and otherwise the model. Of two files, the model is the maps file, else the one
    /// with "model" in its name, else the first.
    pub fn open_files(self, mut files: Vec<InputFile>) {
        if files.len() > 2 {
            return self.training_runner.set_error(
                "drop one model and one scene; a sequence of frames goes on the Track tab",
            );
        }
        files.sort_by_key(|input| {
            (!input.is_json(), !input.file.name().to_lowercase().contains("model"))
        });
        let is_scene =
            matches!(&files[..], [input] if !input.is_json() && self.has_user_model.get_value());
        let mut handles = files.into_iter().map(|input| FileHandle(input.file));
        if let Some(model) = (!is_scene).then(|| handles.next()).flatten() {
            self.open_model(ModelSource::File(model));
        }
        if let Some(scene) = handles.next() {
            self.open_scene(SceneSource::File(scene));
            self.tab.maybe_update(|tab| {
                *tab != AlignTab::Race && std::mem::replace(tab, AlignTab::Find) != AlignTab::Find
            });
        }
    }

    pub fn open_model(self, source: ModelSource) {
        self.has_user_model.set_value(matches!(source, ModelSource::File(_)));
        *self.is_scene_pending.write_value() |= untrack(|| self.alignment_runner.is_busy());
        self.alignment_runner.cancel();
        // With a user's model, the user's scan replaces a sample scene.
        let has_sample_scene = !matches!(*self.source.read_untracked(), SceneSource::File(_));
        if let (ModelSource::File(model), Some(scan)) =
            (&source, untrack(|| self.get_shared_scan()))
            && has_sample_scene
            && model.name() != scan.name()
        {
            self.source.set(SceneSource::File(scan));
        }
        self.training_runner.start(async move |job| {
            let (start_time, mut errors) = (get_time_seconds(), Vec::new());
            let on_map_trained = |error| {
                errors.push(error);
                self.training_errors.set(errors.clone());
            };
            let open_result =
                source.clone().open(job, Some((TrainingPreset::Search, 0)), on_map_trained).await;
            let aligner = open_result.inspect_err(|_| self.restore_previous_model(job))?;
            let mut summary = job.run(DescribeModel(aligner.clone())).await?;
            let points = Arc::new(std::mem::take(&mut summary.points));
            self.training_errors.set(summary.training_errors.clone());
            self.model.set(Some(Arc::new(PreparedModel {
                source,
                aligner,
                summary,
                points,
                preparation_seconds: get_time_seconds() - start_time,
            })));
            self.request_alignment();
            Ok(())
        });
    }

    /// Restores the previous model's state after a model has failed to open.
    fn restore_previous_model(self, job: &Job) {
        let model = self.model.get_untracked();
        self.training_errors
            .set(model.iter().flat_map(|model| model.summary.training_errors.clone()).collect());
        if !job.is_cancelled() {
            self.has_user_model
                .set_value(model.is_some_and(|model| matches!(model.source, ModelSource::File(_))));
        }
    }

    pub fn open_scene(self, source: SceneSource) {
        self.source.set(source);
        self.is_scene_pending.set_value(true);
        if !untrack(|| self.training_runner.is_busy()) {
            self.training_runner.error.set(None);
            self.request_alignment();
        }
    }

    fn request_alignment(self) {
        self.is_scene_pending.set_value(false);
        self.alignment_runner.request_latest(async move |job| self.align_scene(job).await);
    }

    async fn align_scene(self, job: &Job) -> Result<(), JobError> {
        let (Some(model), source) = (self.model.get_untracked(), self.source.get_untracked())
        else {
            return Ok(());
        };
        let (aligner, method) = (model.aligner.clone(), model.summary.default_method());
        let scene = job
            .stage(
                "Reading the scene",
                OpenScene { aligner: aligner.clone(), source: source.clone() },
            )
            .await?;
        if let SceneSource::File(file) = &source {
            SessionState::get().set_scan_file(file);
        }
        let input = AlignmentInput { aligner, scene };
        let result = job
            .stage("Searching", AlignScene { input: input.clone(), method, initial_pose: None })
            .await?;
        let preview = job.run(SampleScenePreview(input.clone())).await?;
        let (initial_pose, normalized_scene_from_model) =
            (result.alignment.path[0], result.alignment.pose.inverse());
        self.replay.seek_to_end(result.alignment.path.len() - 1);
        self.scene.set(Some(Arc::new(AlignedScene {
            model,
            source,
            input,
            points: Arc::new(preview.0),
            result,
            initial_pose,
            normalized_scene_from_model,
        })));
        Ok(())
    }
}

impl AlignedScene {
    /// Whether the model was found in the scene, even if its pose is ambiguous.
    pub fn has_match(&self) -> bool {
        self.result.alignment.status != RegistrationStatus::NotFound
    }

    pub fn get_name(&self) -> String {
        match &self.source {
            SceneSource::File(file) => file.name(),
            SceneSource::Perturbed(..) => "spoiled copy".into(),
            SceneSource::Table { contains_model: true, .. } => "cluttered table".into(),
            SceneSource::Table { .. } => "table without it".into(),
        }
    }
}

pub fn format_milliseconds(seconds: f64) -> String {
    format!("{:.*} ms", usize::from(seconds < 0.02), 1e3 * seconds)
}
