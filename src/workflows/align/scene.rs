//! Reading or simulating one scene, aligning it, and writing it out.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use serde_json::{Value, json};

use crate::cloud::{PointCloud, RowBlock};
use crate::geometry::{Point, Pose, Vec3, sample_evenly, to_f32, to_f64};
use crate::io::encode_transformed_ply;
use crate::register::LabeledScene;
use crate::register::motion::to_matrix_rows;
use crate::register::{
    Aligner, Alignment, Normalization, OffsetCloud, RegistrationMethod, RegistrationScene,
    RegistrationTarget,
};
use crate::runtime::{FileHandle, JobError, Shared, Task, measure_duration};
use crate::simulate::registration::{Perturbation, generate_table_scene};
use crate::util::random::create_stream;
use crate::workflows::scan::ScanSource;

/// Where a scene comes from: a file, or a simulation of the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SceneSource {
    File(FileHandle),
    /// A perturbed copy of the model, with its random seed.
    Perturbed(Perturbation, u64),
    Table {
        contains_model: bool,
        seed: u64,
    },
}

/// A scene that has been read or simulated, in its file's coordinates.
#[derive(Serialize, Deserialize)]
pub struct LoadedScene {
    pub(super) cloud: OffsetCloud,
    /// The true `scene_from_model` of a simulated scene.
    pub(super) true_scene_from_model: Option<Pose>,
}

impl LoadedScene {
    /// Converts `labeled_scene` to the coordinates of the model's file.
    pub(super) fn from_labeled(
        labeled_scene: &LabeledScene,
        normalization: &Normalization,
    ) -> Self {
        let positions: Vec<_> = labeled_scene
            .points
            .iter()
            .map(|&point| normalization.denormalize_point(point))
            .collect();
        Self {
            cloud: OffsetCloud::from_positions(&positions),
            true_scene_from_model: Some(
                normalization.denormalize_pose(&labeled_scene.true_pose, normalization.centre),
            ),
        }
    }

    /// The RMS deviation of up to about 4,000 inliers, in the files' unit.
    /// `RegistrationMetrics::rms` would include the error at edges that the downsampled model
    /// rounds off.
    fn compute_rms(
        &self,
        target: &RegistrationTarget,
        Alignment { pose, metrics, .. }: &Alignment,
    ) -> f64 {
        let scale = target.normalization.scale;
        let sample_count =
            metrics.inlier_count.min(4000) as f32 / metrics.inlier_fraction.max(0.01);
        let points: Vec<_> = sample_evenly(&self.cloud.offsets, sample_count as usize)
            .map(|offset| to_f32(to_f64(offset) / scale))
            .collect();
        let inlier_deviations = target
            .compute_deviations(&points, pose)
            .filter(|deviation| deviation.abs() < metrics.correspondence_distance);
        let (count, squared_sum) = inlier_deviations
            .fold((0, 0.0), |(count, sum), deviation| (count + 1, sum + deviation * deviation));
        let is_measured =
            count > 0 && metrics.correspondence_distance < RegistrationTarget::MAX_DEVIATION;
        scale
            * f64::from(if is_measured { (squared_sum / count as f32).sqrt() } else { metrics.rms })
    }

    /// The points that the page draws, at the model's scale, as offsets from `origin`.
    pub(super) fn sample_preview_points(
        &self,
        normalization: &Normalization,
        origin: Vec3,
    ) -> Vec<Point> {
        const MAX_POINT_COUNT: usize = 100_000;
        let normalize_point =
            |offset| to_f32((to_f64(offset) + (self.cloud.origin - origin)) / normalization.scale);
        sample_evenly(&self.cloud.offsets, MAX_POINT_COUNT).map(normalize_point).collect()
    }
}

pub(super) fn read_cloud(file: FileHandle) -> Result<OffsetCloud, JobError> {
    ScanSource::File(file).read().map(to_offset_cloud)
}

pub(super) fn to_offset_cloud(scan: PointCloud) -> OffsetCloud {
    let (non_finite_count, is_mesh) =
        (scan.summary.non_finite_count as usize, !scan.triangles.is_empty());
    let blocks = scan.into_surface_points();
    let row_count: usize = blocks.iter().map(|block| block.len()).sum();
    let finite_count = if is_mesh { row_count } else { row_count - non_finite_count };
    OffsetCloud::from_subsample(
        blocks.iter().flat_map(|block| block.positions()).flatten(),
        finite_count,
    )
}

/// Reads or simulates a scene.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenScene {
    pub aligner: Shared<Aligner>,
    pub source: SceneSource,
}

impl Task for OpenScene {
    type Output = Shared<LoadedScene>;

    fn run(self) -> Result<Self::Output, JobError> {
        let target = &self.aligner.target;
        let load_simulated =
            |labeled_scene| LoadedScene::from_labeled(&labeled_scene, &target.normalization);
        Ok(Shared::new(match self.source {
            SceneSource::File(file) => {
                LoadedScene { cloud: read_cloud(file)?, true_scene_from_model: None }
            }
            SceneSource::Perturbed(perturbation, seed) => {
                let rng = &mut create_stream(seed, "perturbed scene", 0);
                load_simulated(perturbation.generate_scene(
                    target.fine.points(),
                    Perturbation::MAX_TRANSLATION,
                    rng,
                ))
            }
            SceneSource::Table { contains_model, seed } => {
                let loaded = load_simulated(generate_table_scene(
                    target,
                    contains_model,
                    &mut create_stream(seed, "table", 0),
                ));
                LoadedScene {
                    true_scene_from_model: loaded.true_scene_from_model.filter(|_| contains_model),
                    ..loaded
                }
            }
        }))
    }
}

/// A model and a scene.
#[derive(Clone, Serialize, Deserialize)]
pub struct AlignmentInput {
    pub aligner: Shared<Aligner>,
    pub scene: Shared<LoadedScene>,
}

/// One method's alignment of one scene, with its time and its pose in the files' coordinates.
#[derive(Clone, Serialize, Deserialize)]
pub struct AlignmentResult {
    pub method: RegistrationMethod,
    pub alignment: Alignment,
    /// In the files' coordinates.
    pub scene_from_model: Pose,
    /// The RMS deviation of the inliers, in the files' unit.
    pub rms: f64,
    pub seconds: f64,
    /// `None` unless the scene is simulated.
    pub accuracy: Option<PoseAccuracy>,
    /// The scene's RMS radius divided by the model's.
    pub size_ratio: f64,
}

/// The comparison of an estimated pose with the true pose.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PoseAccuracy {
    /// Whether the pose matches the true pose, up to a symmetry of the model.
    pub is_correct: bool,
    /// The mean displacement of the model's points, as a fraction of its longest side.
    pub error: f64,
}

impl AlignmentResult {
    pub(super) fn new(
        aligner: &Aligner,
        scene: &LoadedScene,
        method: RegistrationMethod,
        (alignment, seconds): (Alignment, f64),
    ) -> Self {
        let (target, origin) = (&aligner.target, scene.cloud.origin);
        let (normalization, pose) = (&target.normalization, &alignment.pose);
        let true_pose =
            scene.true_scene_from_model.map(|pose| normalization.normalize_pose(&pose, origin));
        Self {
            method,
            scene_from_model: normalization.denormalize_pose(pose, origin),
            rms: scene.compute_rms(target, &alignment),
            seconds,
            accuracy: true_pose.map(|true_pose| PoseAccuracy {
                is_correct: target.is_correct_pose(pose, &true_pose),
                error: target.compute_pose_error(pose, &true_pose),
            }),
            size_ratio: scene.cloud.rms_radius / (normalization.scale * target.rms_radius()),
            alignment,
        }
    }

    /// The JSON output of the page and of `surflet register` for this result.
    pub fn to_json(&self, scene_name: &str) -> Value {
        let Alignment { status, metrics, .. } = self.alignment;
        json!({
            "scene": scene_name,
            "scene_from_model": to_matrix_rows(&self.scene_from_model),
            "found": status.is_found(),
            "ambiguous": status.is_ambiguous(),
            "verdict": status,
            "overlap": metrics.overlap,
            "explained": metrics.inlier_fraction,
            "rms": self.rms,
            "seconds": self.seconds,
        })
    }

    /// An explanation for the user, unless the status is `Found`.
    pub fn diagnostic(&self) -> Option<&'static str> {
        use crate::register::RegistrationStatus::{Found, NotFound, Symmetric, Undecided};
        Some(match self.alignment.status {
            Found => return None,
            Symmetric => "The model is symmetric, so other poses fit just as well.",
            Undecided => {
                "Different poses fit about equally well, and the scene does not show what tells them apart."
            }
            NotFound if !(0.15..60.0).contains(&self.size_ratio) => {
                "The scene and the model differ greatly in size. Are both in the same unit?"
            }
            NotFound => {
                "No pose was found at which the scene shows the model. The pose given is only the best guess."
            }
        })
    }
}

/// Aligns a scene by `method`. Fails if the method needs maps and none were trained.
#[derive(Serialize, Deserialize)]
pub struct AlignScene {
    pub input: AlignmentInput,
    pub method: RegistrationMethod,
    /// `None` starts from the identity in the files' coordinates.
    pub initial_pose: Option<Pose>,
}

impl Task for AlignScene {
    type Output = AlignmentResult;

    fn run(self) -> Result<AlignmentResult, JobError> {
        let (aligner, loaded) = (&*self.input.aligner, &*self.input.scene);
        aligner.check_method(self.method).map_err(JobError::invalid_input)?;
        let result = measure_duration(|| {
            let mut scene = RegistrationScene::new(&loaded.cloud, &aligner.target.normalization);
            scene.initial_pose = self.initial_pose.unwrap_or(scene.initial_pose);
            aligner.align(self.method, &scene)
        });
        Ok(AlignmentResult::new(aligner, loaded, self.method, result))
    }
}

/// Points to draw, in the frame that an alignment's poses start from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ScenePreview(#[serde(with = "crate::util::bytes")] pub Vec<Point>);

/// Selects the scene points to draw.
#[derive(Serialize, Deserialize)]
pub struct SampleScenePreview(pub AlignmentInput);

impl Task for SampleScenePreview {
    type Output = ScenePreview;

    fn run(self) -> Result<ScenePreview, JobError> {
        let AlignmentInput { aligner, scene } = self.0;
        Ok(ScenePreview(
            scene.sample_preview_points(&aligner.target.normalization, scene.cloud.origin),
        ))
    }
}

/// Writes the whole scene as PLY, transformed onto the model.
#[derive(Serialize, Deserialize)]
pub struct WriteAlignedScene {
    pub scene: OpenScene,
    pub scene_from_model: Pose,
}

impl Task for WriteAlignedScene {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let aligner = self.scene.aligner.clone();
        let scan = match self.scene.source {
            SceneSource::File(file) => ScanSource::File(file).read()?,
            _ => PointCloud::from_positions(self.scene.run()?.cloud.positions())
                .map_err(JobError::invalid_input)?,
        };
        let (target, normalization) = (&aligner.target, aligner.target.normalization);
        let compute_deviations = |block: &RowBlock| {
            let normalize_point = |position: Option<Vec3>| {
                position.map_or([1e4; 3], |position| normalization.normalize_point(position))
            };
            let points: Vec<_> = block.positions().map(normalize_point).collect();
            target
                .compute_deviations(&points, &Pose::identity())
                .map(|deviation| deviation * normalization.scale as f32)
                .collect()
        };
        Ok(encode_transformed_ply(&scan, &self.scene_from_model.inverse(), compute_deviations)
            .into())
    }
}
