//! The entry point: runs any registration method against one target.

use serde::{Deserialize, Serialize};

use super::icp_refinement::IcpState;
use super::maps::{MapTables, UpdateMaps};
use super::packed::PackedPoints;
use super::pose_metric::SAME_POSE_DISTANCE;
use super::search::{GlobalSearch, MAX_ROUND_COUNT};
use super::verification::{PoseVerifier, ScoredPose};
use super::{
    Alignment, RegistrationScene, RegistrationStatus, RegistrationTarget, TrainingPreset, baselines,
};
use crate::geometry::{Pose, sample_evenly};

const MAX_DO_POINT_COUNT: usize = 4000;
/// More scene points slow the baselines down and hardly change their results.
const MAX_BASELINE_POINT_COUNT: usize = 1000;

/// A registration method: Discriminative Optimization (DO), a baseline, or a global search.
///
/// The serialized variant names are values in the JSON output of `surflet sweep`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegistrationMethod {
    Do,
    Icp,
    Irls,
    Cpd,
    Gmmreg,
    /// DO from many initial poses, with verification and ICP refinement.
    DoSearch,
    /// The same search with ICP instead of DO.
    IcpSearch,
}

impl RegistrationMethod {
    /// The poster's five methods, which each iterate from a single initial pose.
    pub const LOCAL: [Self; 5] = [Self::Do, Self::Icp, Self::Irls, Self::Cpd, Self::Gmmreg];

    pub fn title(self) -> &'static str {
        ["DO", "ICP", "IRLS", "CPD", "GMMReg", "DO search", "ICP search"][self as usize]
    }

    /// Whether the method uses DO, and so needs a trained [`Aligner`].
    pub fn needs_maps(self) -> bool {
        matches!(self, Self::Do | Self::DoSearch)
    }
}

/// Update maps with the preset and seed that produced them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainedMaps {
    pub preset: TrainingPreset,
    pub seed: u64,
    pub maps: UpdateMaps,
}

/// A DO method was requested from an [`Aligner`] that has no maps.
#[derive(Debug, thiserror::Error)]
#[error("no maps were trained for this model")]
pub struct UntrainedError;

/// A target with any maps that were trained for it, reusable for many scenes.
#[derive(Serialize, Deserialize)]
pub struct Aligner {
    pub target: RegistrationTarget,
    /// `None` suffices for the baselines, which need no training.
    pub trained_maps: Option<TrainedMaps>,
    pub(super) tables: Option<MapTables>,
}

impl Aligner {
    pub fn new(target: RegistrationTarget, trained_maps: Option<TrainedMaps>) -> Self {
        let tables = trained_maps.as_ref().map(|trained| MapTables::new(&trained.maps));
        Self { target, trained_maps, tables }
    }

    /// Fails if `method` needs maps and none were trained.
    pub fn check_method(&self, method: RegistrationMethod) -> Result<(), UntrainedError> {
        if method.needs_maps() && self.trained_maps.is_none() {
            Err(UntrainedError)
        } else {
            Ok(())
        }
    }

    /// Estimates and verifies the pose of `scene`. Missing maps are not an error here;
    /// [`Self::check_method`] reports them.
    pub fn align(&self, method: RegistrationMethod, scene: &RegistrationScene) -> Alignment {
        match method {
            RegistrationMethod::DoSearch | RegistrationMethod::IcpSearch => {
                self.run_search(method, scene)
            }
            _ => self.verify_path(scene, self.compute_path(method, scene, scene.initial_pose)),
        }
    }

    fn run_search(&self, method: RegistrationMethod, scene: &RegistrationScene) -> Alignment {
        let tables = self.tables.as_ref().filter(|_| method.needs_maps());
        GlobalSearch { target: &self.target, tables, scene }.run(MAX_ROUND_COUNT)
    }

    /// The poses that `method` iterates through from `start`, without verification. The search
    /// methods ignore `start`.
    pub fn compute_path(
        &self,
        method: RegistrationMethod,
        scene: &RegistrationScene,
        start: Pose,
    ) -> Vec<Pose> {
        let max_point_count = match method {
            RegistrationMethod::Do => MAX_DO_POINT_COUNT,
            _ => MAX_BASELINE_POINT_COUNT,
        };
        let target = &self.target;
        let points: Vec<_> = sample_evenly(scene.points(), max_point_count).collect();
        match (method, &self.tables) {
            (RegistrationMethod::Do, Some(tables)) => {
                tables.run_inference(&PackedPoints::new(&points), start)
            }
            (RegistrationMethod::Do, None) => vec![start],
            (RegistrationMethod::Icp, _) => baselines::run_icp(target, &points, start),
            (RegistrationMethod::Irls, _) => baselines::run_irls(target, &points, start),
            (RegistrationMethod::Cpd, _) => baselines::run_cpd(target, &points, start),
            (RegistrationMethod::Gmmreg, _) => baselines::run_gmmreg(target, &points, start),
            (RegistrationMethod::DoSearch | RegistrationMethod::IcpSearch, _) => {
                self.run_search(method, scene).path
            }
        }
    }

    /// Verifies the last pose of `path` without changing it. The pose counts as found if a verified
    /// pose lies within [`SAME_POSE_DISTANCE`] of it.
    fn verify_path(&self, scene: &RegistrationScene, path: Vec<Pose>) -> Alignment {
        let (target, pose) = (&self.target, path.last().copied().unwrap_or_default());
        let verifier = PoseVerifier::new(target, scene, &pose);
        let ScoredPose { pose: refined_pose, metrics, status } = verifier.verify_pose(pose, &[]);
        let is_same_pose = target.pose_distance(&pose, &refined_pose) < SAME_POSE_DISTANCE;
        let status = if is_same_pose { status } else { RegistrationStatus::NotFound };
        let correspondence_distance =
            metrics.correspondence_distance.max(SAME_POSE_DISTANCE as f32);
        let metrics = verifier.compute_metrics(&IcpState {
            pose,
            max_correspondence_distance: correspondence_distance,
        });
        Alignment { pose, path, status, metrics }
    }
}
