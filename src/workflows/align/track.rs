//! Tracking, with one task per frame.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::scene::{AlignmentResult, LoadedScene, read_cloud};
use crate::geometry::{Point, Pose, Vec3, to_f64};
use crate::register::motion::{to_matrix_rows, transform_point};
use crate::register::{
    Aligner, RegistrationMethod, RegistrationTarget, TrackerState, TrackingStatus,
};
use crate::runtime::{FileHandle, JobError, Pool, Shared, Task, measure_duration};
use crate::simulate::registration::{DepthImage, DepthVideo};
use crate::util::palette::{Rgb, blend_colors};

/// Sets up a simulated [`DepthVideo`] of the model.
#[derive(Serialize, Deserialize)]
pub struct CreateDepthVideo {
    pub aligner: Shared<Aligner>,
    /// Whether the model passes behind a wall that hides it for some frames.
    pub has_occluder: bool,
    pub seed: u64,
}

impl Task for CreateDepthVideo {
    type Output = Shared<DepthVideo>;

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(Shared::new(DepthVideo::new(&self.aligner.target, self.has_occluder, self.seed)))
    }
}

/// The source of a frame: a file, or a simulated video and a frame index.
#[derive(Clone, Serialize, Deserialize)]
pub enum FrameSource {
    File(FileHandle),
    Simulated(Shared<DepthVideo>, usize),
}

/// The result of tracking one frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrackedFrame {
    pub status: TrackingStatus,
    pub result: AlignmentResult,
    /// `None` unless the frame is simulated.
    pub true_scene_from_model: Option<Pose>,
    /// At the model's scale, as offsets from `origin`.
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// The same in every frame of one run.
    pub origin: Vec3,
    /// The simulated camera's image, with the model overlaid at its estimated pose.
    #[serde(with = "crate::util::bytes")]
    pub image: Vec<Rgb>,
}

impl TrackedFrame {
    /// The JSON output of the page and of `surflet track` for this frame.
    pub fn to_json(&self, frame_name: &str) -> Value {
        let mut record = self.result.to_json(frame_name);
        record["tracking"] = json!(self.status);
        if let Some(true_pose) = &self.true_scene_from_model {
            record["true_scene_from_model"] = json!(to_matrix_rows(true_pose));
        }
        record
    }
}

/// Holds the tracking state between frames.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracker {
    aligner: Shared<Aligner>,
    state: Option<TrackerState>,
    origin: Option<Vec3>,
}

impl Tracker {
    /// The color of the model's overlay in a simulated camera's image.
    pub const OVERLAY_COLOR: Rgb = [0xE6, 0x9F, 0x00];

    pub fn new(aligner: Shared<Aligner>) -> Self {
        Self { aligner, state: None, origin: None }
    }

    /// Locates the model in `frame`, and stores its pose for the next frame unless it is lost.
    pub async fn track_frame(
        &mut self,
        pool: &impl Pool,
        frame: FrameSource,
    ) -> Result<TrackedFrame, JobError> {
        let tracked;
        (tracked, self.state) = pool.run(TrackFrame(self.clone(), frame)).await?;
        self.origin = Some(tracked.origin);
        Ok(tracked)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct TrackFrame(Tracker, FrameSource);

impl Task for TrackFrame {
    type Output = (TrackedFrame, Option<TrackerState>);

    fn run(self) -> Result<Self::Output, JobError> {
        let Self(Tracker { aligner, mut state, origin }, source) = self;
        let (target, normalization) = (&aligner.target, &aligner.target.normalization);
        let (frame, depth_image) = match source {
            FrameSource::File(file) => {
                (LoadedScene { cloud: read_cloud(file)?, true_scene_from_model: None }, None)
            }
            FrameSource::Simulated(video, frame_index) => {
                let (depth_image, labeled_scene) = video.render_frame(target, frame_index);
                (LoadedScene::from_labeled(&labeled_scene, normalization), Some(depth_image))
            }
        };
        let origin = origin.unwrap_or(if depth_image.is_some() {
            normalization.centre
        } else {
            frame.cloud.origin
        });
        let ((status, alignment), seconds) =
            measure_duration(|| aligner.track_frame(&frame.cloud, &mut state));
        let result = AlignmentResult::new(
            &aligner,
            &frame,
            RegistrationMethod::DoSearch,
            (alignment, seconds),
        );
        let estimated_pose = (status != TrackingStatus::Lost)
            .then(|| normalization.normalize_pose(&result.scene_from_model, origin).inverse());
        let image = depth_image
            .map(|depth_image| overlay_model(depth_image, target, estimated_pose))
            .unwrap_or_default();
        let (true_pose, points) =
            (frame.true_scene_from_model, frame.sample_preview_points(normalization, origin));
        Ok((
            TrackedFrame {
                status,
                result,
                true_scene_from_model: true_pose,
                points,
                origin,
                image,
            },
            state,
        ))
    }
}

fn overlay_model(
    depth_image: DepthImage,
    target: &RegistrationTarget,
    scene_from_model: Option<Pose>,
) -> Vec<Rgb> {
    let mut image = depth_image.colors.clone();
    for pose in scene_from_model.iter() {
        let project_point = |&point: &Point| {
            depth_image.camera.project_sphere(transform_point(pose, to_f64(point)), 0.0)
        };
        for pixel_index in target.fine.points().iter().flat_map(project_point) {
            image[pixel_index] =
                blend_colors(depth_image.colors[pixel_index], Tracker::OVERLAY_COLOR, 0.55);
        }
    }
    image
}
