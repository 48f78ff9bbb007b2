//! Frame-to-frame tracking, with a global search whenever the model is lost.

use serde::{Deserialize, Serialize};

use super::icp_refinement::{IcpState, run_icp_schedule};
use super::motion::transform_point;
use super::packed::PackedPoints;
use super::search::GlobalSearch;
use super::{
    Aligner, Alignment, OffsetCloud, RegistrationMetrics, RegistrationScene, RegistrationStatus,
};
use crate::geometry::{Pose, Vec3, compute_distance_squared, sample_evenly, to_f32, to_f64};

/// A short search suffices, because it is retried on the next frame.
const SEARCH_ROUND_COUNT: u64 = 3;
const MAX_POINT_COUNT: usize = 320;
/// The largest pose distance between consecutive frames that local tracking accepts.
const MAX_FRAME_DISPLACEMENT: f64 = 0.5;

/// How the model was located in one frame, if it was.
///
/// The serialized variant names are the values of `tracking` in the command's JSON output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackingStatus {
    /// Found near its pose in the previous frame.
    Followed,
    /// Found by a global search of the frame.
    Acquired,
    Lost,
}

impl TrackingStatus {
    pub fn title(self) -> &'static str {
        ["followed", "acquired", "lost"][self as usize]
    }
}

/// The state that tracking carries from one frame to the next.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TrackerState {
    /// `scene_from_model` in the last frame.
    last_pose: Pose,
    /// `scene_from_model` in the frame before the last.
    previous_pose: Option<Pose>,
    /// The exponential moving average of the frames' RMS residuals.
    average_rms: f32,
}

impl TrackerState {
    /// `scene_from_model` in the next frame, at constant velocity.
    fn predict_pose(&self) -> Option<Pose> {
        self.previous_pose.map(|previous| self.last_pose * previous.inverse() * self.last_pose)
    }
}

impl Aligner {
    /// Locates the model in `frame` and updates `state`, which is `None` while the model is lost.
    pub fn track_frame(
        &self,
        frame: &OffsetCloud,
        state: &mut Option<TrackerState>,
    ) -> (TrackingStatus, Alignment) {
        let (target, normalization) = (&self.target, &self.target.normalization);
        let local_alignment = state.and_then(|state| self.track_locally(frame, &state));
        let continued_state = state.filter(|_| local_alignment.is_some());
        let alignment = local_alignment.unwrap_or_else(|| {
            let mut scene = RegistrationScene::new(frame, normalization);
            if let Some(state) = state {
                scene.initial_pose = normalization.normalize_pose(&state.last_pose, frame.origin);
            }
            GlobalSearch { target, tables: self.tables.as_ref(), scene: &scene }
                .run(SEARCH_ROUND_COUNT)
        });
        let mut last_pose = normalization.denormalize_pose(&alignment.pose, frame.origin);
        // Rounding errors would otherwise accumulate until the quaternion is no longer a rotation.
        last_pose.rotation.renormalize();
        let rms = alignment.metrics.rms;
        let status;
        (status, *state) = match continued_state {
            Some(state) => {
                let previous_pose = Some(state.last_pose);
                let average_rms = 0.9 * state.average_rms + 0.1 * rms;
                (
                    TrackingStatus::Followed,
                    Some(TrackerState { last_pose, previous_pose, average_rms }),
                )
            }
            None if alignment.status.is_found() => {
                let state = TrackerState { last_pose, previous_pose: None, average_rms: rms };
                (TrackingStatus::Acquired, Some(state))
            }
            None => (TrackingStatus::Lost, None),
        };
        (status, alignment)
    }

    /// Refines several initial poses near the last one. Returns the first result whose RMS residual
    /// is close to `state.average_rms`, or else the best within about twice that. The residual is
    /// tested because a pose that lags behind a flat part still has many inliers.
    fn track_locally(&self, frame: &OffsetCloud, state: &TrackerState) -> Option<Alignment> {
        let (target, scale) = (&self.target, self.target.normalization.scale);
        let normalize_pose = |pose: Pose| target.normalization.normalize_pose(&pose, frame.origin);
        let last_pose = normalize_pose(state.last_pose);
        let center = to_f32(transform_point(&last_pose.inverse(), Vec3::zeros()) * scale);
        let radius_squared = (f64::from(target.radius + 0.2) * scale).powi(2) as f32;
        let nearby_offsets: Vec<_> = frame
            .offsets
            .iter()
            .copied()
            .filter(|&offset| compute_distance_squared(offset, center) < radius_squared)
            .collect();
        let points: Vec<_> = sample_evenly(&nearby_offsets, MAX_POINT_COUNT)
            .map(|offset| to_f32(to_f64(offset) / scale))
            .collect();
        let points = PackedPoints::new(&points);
        let scene_fraction = nearby_offsets.len() as f32 / frame.offsets.len().max(1) as f32;
        let refine_path = |mut path: Vec<Pose>| {
            let pose =
                run_icp_schedule(&target.coarse, &points, path[path.len() - 1], &[0.2, 0.12, 0.08]);
            let fit = IcpState { pose, max_correspondence_distance: 0.05 }.refine_until_converged(
                &target.fine,
                &points,
                10,
            );
            let metrics = RegistrationMetrics::compute(target, &points, scene_fraction, &fit);
            path.push(fit.pose);
            let is_accepted = metrics.passes_thresholds(true)
                && target.pose_distance(&last_pose, &fit.pose) < MAX_FRAME_DISPLACEMENT;
            is_accepted.then(|| Alignment {
                pose: fit.pose,
                path,
                status: RegistrationStatus::from_success(target),
                metrics,
            })
        };
        // The first half of the maps is skipped: it is trained for large displacements.
        let do_path = self.tables.iter().map(|tables| {
            let mut paths = [vec![last_pose]];
            tables.extend_paths(&points, &mut paths, tables.map_count() / 2..tables.map_count());
            let [path] = paths;
            path
        });
        // While the features that determine a rotation are occluded, only the prediction gives it.
        let predicted_path = state.predict_pose().map(|pose| vec![last_pose, normalize_pose(pose)]);
        let paths = predicted_path.into_iter().chain(do_path).chain([vec![last_pose]]);
        let mut best = None::<Alignment>;
        for alignment in paths.filter_map(refine_path) {
            if alignment.metrics.rms < 1.25 * state.average_rms + 0.001 {
                return Some(alignment);
            }
            best = best
                .into_iter()
                .chain([alignment])
                .min_by(|a, b| a.metrics.rms.total_cmp(&b.metrics.rms));
        }
        best.filter(|best| best.metrics.rms < 2.0 * state.average_rms + 0.003)
    }
}
