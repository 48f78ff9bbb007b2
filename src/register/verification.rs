//! Compares a pose with the alternatives that could explain the same points. A pose counts as found
//! only if it fits and no different pose fits as well.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::gmm_refiner::GmmRefiner;
use super::icp_refinement::{
    CORRESPONDENCE_DISTANCE_SIGMAS, IcpEquations, IcpState, compute_tukey_weight, run_icp_schedule,
};
use super::motion::exp;
use super::packed::PackedPoints;
use super::pose_metric::SAME_POSE_DISTANCE;
use super::{RegistrationMetrics, RegistrationScene, RegistrationTarget};
use crate::geometry::{Mat3, Point, Pose, Vec3x4, compute_quantile, compute_sorted_eigenpairs};
use crate::spatial::{BucketTree, KnnGraph, NEIGHBOR_COUNT};
use crate::util::SortByNumber;

/// Scene points within this distance of the model's bounding sphere are used to evaluate a pose.
pub(super) const CROP_MARGIN: f32 = 0.45;
/// The number of alternative poses that are tested when the result is not close.
const DEFAULT_ALTERNATIVE_COUNT: usize = 6;
/// The number of times that a better alternative may replace the best pose.
const MAX_REPLACEMENT_COUNT: usize = 4;
const MAX_ICP_ITERATIONS: usize = 25;
/// The likelihood of an outlier, relative to that of a point exactly on the surface.
const OUTLIER_LIKELIHOOD: f32 = 0.005;
/// A point with a higher log likelihood than this lies on the model.
const INLIER_LOG_LIKELIHOOD: f32 = -3.5;

// Thresholds on `PoseVerifier::compute_likelihood_margin`, in increasing order.

/// At or below this margin, the alternative replaces the best pose.
const REPLACEMENT_MARGIN: f32 = -0.3;
/// Below this margin, the best pose and the alternative are tied.
const DECISIVE_MARGIN: f32 = 1.0;
/// Below this margin, all alternatives are tested. Small details decide so close a result, and
/// [`compute_coarse_score`] does not resolve them.
const EXHAUSTIVE_TEST_MARGIN: f32 = 2.5;
/// Above this margin after coarse ICP, an alternative is discarded without fine ICP.
const EARLY_REJECTION_MARGIN: f32 = 4.0;

/// Whether the scene shows the model at a pose. The variants are ordered from worst to best.
///
/// The serialized variant names are the values of `verdict` in the command's JSON output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegistrationStatus {
    /// No pose was found at which the scene shows the model.
    NotFound,
    /// The model fits, but the scene lacks the features that distinguish two of its poses.
    Undecided,
    /// Found. The model is symmetric, so its surface coincides under other poses.
    Symmetric,
    Found,
}

impl RegistrationStatus {
    /// Whether the pose is usable: it is found, possibly only up to symmetry.
    pub fn is_found(self) -> bool {
        self >= Self::Symmetric
    }

    /// Whether another pose fits as well, because of symmetry or missing data.
    pub fn is_ambiguous(self) -> bool {
        matches!(self, Self::Undecided | Self::Symmetric)
    }

    pub fn title(self) -> &'static str {
        ["not found", "ambiguous", "found, up to symmetry", "found"][self as usize]
    }

    /// The status of a successful registration to `target`.
    pub(super) fn from_success(target: &RegistrationTarget) -> Self {
        if target.is_symmetric() { Self::Symmetric } else { Self::Found }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ScoredPose {
    pub pose: Pose,
    pub metrics: RegistrationMetrics,
    pub status: RegistrationStatus,
}

/// A fast score for ranking candidate poses; higher is better. Each surfel contributes only its best
/// weight, so a dense cluster scores low. The dominant normal direction is discounted, so a floor
/// scores low.
pub(super) fn compute_coarse_score(
    target: &RegistrationTarget,
    points: &PackedPoints,
    pose: &Pose,
) -> f32 {
    const CORRESPONDENCE_DISTANCE: f32 = 0.08;
    let mut best_weights = vec![0_u8; target.coarse.points().len()];
    let mut scatter_rows = [Vec3x4::default(); 3];
    for packet in points.iterate_transformed(pose) {
        let matches = target.coarse.find_correspondences(packet, CORRESPONDENCE_DISTANCE);
        let weights = compute_tukey_weight(matches.signed_distance, CORRESPONDENCE_DISTANCE);
        let weights = (weights * 255.0).fast_trunc_int().to_array();
        let mut gains = [0.0; 4];
        for lane in 0..4 {
            let best_weight = &mut best_weights[matches.surfel_indices[lane]];
            let gain = (weights[lane] as u8).saturating_sub(*best_weight);
            *best_weight += gain;
            gains[lane] = gain.into();
        }
        let (normal, weighted) = (matches.direction, matches.direction * f32x4::from(gains));
        scatter_rows = [
            scatter_rows[0] + weighted * normal.x,
            scatter_rows[1] + weighted * normal.y,
            scatter_rows[2] + weighted * normal.z,
        ];
    }
    let normal_scatter = Mat3::from(
        scatter_rows.map(|row| [row.x, row.y, row.z].map(|sum| f64::from(sum.reduce_add()))),
    );
    ((normal_scatter.trace() - 0.5 * compute_sorted_eigenpairs(normal_scatter).0.x) / 255.0) as f32
}

/// The scene points near one pose, on which that pose is compared with its alternatives.
pub(super) struct PoseVerifier<'a> {
    target: &'a RegistrationTarget,
    points: Vec<Point>,
    packed: PackedPoints,
    /// The fraction of the scene from which `points` are sampled.
    scene_fraction: f32,
    graph: OnceCell<KnnGraph>,
}

impl<'a> PoseVerifier<'a> {
    pub const MAX_POINT_COUNT: usize = 1200;

    pub fn new(target: &'a RegistrationTarget, scene: &RegistrationScene, pose: &Pose) -> Self {
        let (mut points, total_count) =
            scene.sample_within(pose, target.radius + CROP_MARGIN, Self::MAX_POINT_COUNT);
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        let scene_fraction = total_count as f32 / scene.points().len().max(1) as f32;
        let packed = PackedPoints::new(&points);
        Self { target, points, packed, scene_fraction, graph: OnceCell::new() }
    }

    /// Refines `pose` by ICP, compares it with `candidates` and with the model's approximate
    /// symmetries, and returns the best of them with its status.
    pub fn verify_pose(&self, pose: Pose, candidates: &[Pose]) -> ScoredPose {
        let target = self.target;
        let refine_fit = |fit: IcpState| {
            fit.refine_until_converged(&target.fine, &self.packed, MAX_ICP_ITERATIONS)
        };
        let mut best = refine_fit(IcpState { pose, max_correspondence_distance: 0.12 });
        let (mut is_tied, mut candidates) = (true, candidates.to_vec());
        for _ in 0..MAX_REPLACEMENT_COUNT {
            let (mut margin, mut alternative) =
                self.find_best_alternative(&best, &candidates, DEFAULT_ALTERNATIVE_COUNT);
            if (REPLACEMENT_MARGIN..EXHAUSTIVE_TEST_MARGIN).contains(&margin) {
                (margin, alternative) = self.find_best_alternative(&best, &candidates, usize::MAX);
            }
            if margin > REPLACEMENT_MARGIN {
                is_tied = margin < DECISIVE_MARGIN;
                break;
            }
            candidates.push(best.pose);
            best = refine_fit(IcpState { pose: alternative, ..best });
        }
        let metrics = self.compute_metrics(&best);
        if !metrics.passes_thresholds(false) {
            return ScoredPose { pose: best.pose, metrics, status: RegistrationStatus::NotFound };
        }
        if best.max_correspondence_distance > GmmRefiner::MIN_CORRESPONDENCE_DISTANCE {
            let (gmm_pose, is_gmm_tied) = self.select_pose_by_gmm(&best, &candidates);
            // Clutter biases the GMM likelihood, so in clutter the ICP comparison must agree.
            let is_confirmed =
                !metrics.has_clutter() || !is_tied && !self.are_distinct(&gmm_pose, &best.pose);
            (best.pose, is_tied) = (gmm_pose, is_gmm_tied || !is_confirmed);
        }
        let status = if is_tied {
            RegistrationStatus::Undecided
        } else {
            RegistrationStatus::from_success(target)
        };
        ScoredPose { pose: best.pose, metrics, status }
    }

    /// Repeats the comparison with a Gaussian mixture, for heavy noise. Returns the most likely
    /// pose, and whether a distinct pose is almost as likely.
    fn select_pose_by_gmm(&self, best: &IcpState, candidates: &[Pose]) -> (Pose, bool) {
        const DECISIVE_LOG_LIKELIHOOD_RATIO: f64 = 5.0;
        let refiner = GmmRefiner::new(
            self.target,
            &self.points,
            &best.pose,
            best.max_correspondence_distance / CORRESPONDENCE_DISTANCE_SIGMAS,
        );
        let alternatives = self.generate_alternatives(best, candidates, DEFAULT_ALTERNATIVE_COUNT);
        let starts = [best.pose].into_iter().chain(alternatives);
        let poses = starts.map(|start| refiner.refine_pose(start));
        let mut scored: Vec<_> =
            poses.map(|pose| (refiner.compute_log_likelihood(&pose), pose)).collect();
        scored.sort_by_number(|entry| -entry.0);
        let (max_log_likelihood, best_pose) = scored[0];
        let is_tied = |(log_likelihood, pose): &(f64, Pose)| {
            max_log_likelihood - log_likelihood < DECISIVE_LOG_LIKELIHOOD_RATIO
                && self.are_distinct(pose, &best_pose)
        };
        (best_pose, scored.iter().any(is_tied))
    }

    /// Whether `first` and `second` differ, other than by a symmetry of the model.
    fn are_distinct(&self, first: &Pose, second: &Pose) -> bool {
        self.target.pose_distance(first, second) > SAME_POSE_DISTANCE
            && !self.target.are_related_by_symmetry(first, second)
    }

    pub fn compute_metrics(&self, fit: &IcpState) -> RegistrationMetrics {
        RegistrationMetrics::compute(self.target, &self.packed, self.scene_fraction, fit)
    }

    /// The smallest [margin](Self::compute_likelihood_margin) of `best` over an alternative, and
    /// that alternative.
    fn find_best_alternative(
        &self,
        best: &IcpState,
        candidates: &[Pose],
        max_count: usize,
    ) -> (f32, Pose) {
        let target = self.target;
        let is_far_from_best = |pose: &Pose| {
            target.pose_distance(pose, &best.pose)
                > SAME_POSE_DISTANCE + 0.25 * f64::from(best.max_correspondence_distance)
        };
        let fine_distance = best.max_correspondence_distance.max(0.025);
        let coarse_distances = [0.1, 0.1, 0.06].map(|minimum| fine_distance.max(minimum));
        let best_log_likelihoods = self.compute_log_likelihoods(&best.pose, fine_distance);
        let compute_margin = |pose: &Pose| {
            let log_likelihoods = self.compute_log_likelihoods(pose, fine_distance);
            self.compute_likelihood_margin(&best_log_likelihoods, &log_likelihoods)
        };
        let mut closest = (f32::INFINITY, best.pose);
        let mut visited: Vec<Pose> = Vec::new();
        for start in self.generate_alternatives(best, candidates, max_count) {
            let pose = run_icp_schedule(&target.coarse, &self.packed, start, &coarse_distances);
            let is_duplicate =
                |known: &Pose| target.pose_distance(known, &pose) < SAME_POSE_DISTANCE / 2.0;
            if !is_far_from_best(&pose) || visited.iter().any(is_duplicate) {
                continue;
            }
            visited.push(pose);
            if compute_margin(&pose) > EARLY_REJECTION_MARGIN {
                continue;
            }
            let pose = run_icp_schedule(&target.fine, &self.packed, pose, &[fine_distance; 5]);
            let margin = compute_margin(&pose);
            if margin < closest.0 && is_far_from_best(&pose) && self.are_distinct(&pose, &best.pose)
            {
                closest = (margin, pose);
            }
        }
        closest
    }

    /// Up to `max_count` of the highest-scoring `candidates` and approximate symmetries, followed by
    /// displacements of `best` along its least constrained degree of freedom.
    fn generate_alternatives(
        &self,
        best: &IcpState,
        candidates: &[Pose],
        max_count: usize,
    ) -> Vec<Pose> {
        let target = self.target;
        let symmetric_poses = target.symmetries.approximate.iter().map(|motion| motion * best.pose);
        let mut scored: Vec<_> = (candidates.iter().copied().chain(symmetric_poses.clone()))
            .filter(|pose| target.pose_distance(pose, &best.pose) > SAME_POSE_DISTANCE)
            .map(|pose| (compute_coarse_score(target, &self.packed, &pose), pose))
            .collect();
        scored.sort_by_number(|entry| -entry.0);
        let min_score = 0.7 * compute_coarse_score(target, &self.packed, &best.pose);
        let mut alternatives: Vec<_> = scored
            .iter()
            .take(max_count)
            .filter(|(score, _)| *score > min_score)
            .map(|(_, pose)| *pose)
            .collect();
        alternatives.extend(symmetric_poses.take(2));
        let hessian = IcpEquations::new(
            &target.fine,
            &self.packed,
            &best.pose,
            best.max_correspondence_distance,
        )
        .hessian;
        if let Some(eigen) = hessian.try_symmetric_eigen(1e-9, 100) {
            let weakest_twist = eigen.eigenvectors.column(eigen.eigenvalues.imin()).into_owned();
            let displacement_rate =
                target.pose_distance(&exp(&(weakest_twist * 0.1)), &Pose::identity()) / 0.1;
            let displace_best = |distance: f64| {
                exp(&(weakest_twist * (distance / displacement_rate.max(0.2)))) * best.pose
            };
            let distances = [-0.2, 0.2, -0.35, 0.35, -0.5, 0.5];
            alternatives.extend(distances.into_iter().take(max_count / 3).map(displace_best));
        }
        alternatives
    }

    /// The log likelihood of each point's residual under a mixture of Gaussian noise and outliers.
    fn compute_log_likelihoods(&self, pose: &Pose, correspondence_distance: f32) -> Vec<f32> {
        let sigma = correspondence_distance / CORRESPONDENCE_DISTANCE_SIGMAS;
        let evaluate_packet = |packet| {
            let residual = self
                .target
                .fine
                .find_correspondences(packet, correspondence_distance)
                .signed_distance
                / sigma;
            let exponent = (residual * residual * -0.5).fast_max(f32x4::splat(-30.0));
            (exponent.exp() + OUTLIER_LIKELIHOOD).ln().to_array()
        };
        self.packed
            .iterate_transformed(pose)
            .flat_map(evaluate_packet)
            .take(self.points.len())
            .collect()
    }

    /// How much better one pose explains the points than another, given the per-point log
    /// likelihoods `first` and `second`. The result is scaled so that [`DECISIVE_MARGIN`] is just
    /// significant.
    ///
    /// A point is weighted by how many of its neighbors are inliers under either pose, so outliers
    /// and clusters that one pose intersects by chance have no influence.
    fn compute_likelihood_margin(&self, first: &[f32], second: &[f32]) -> f32 {
        if self.points.len() <= NEIGHBOR_COUNT {
            return 0.0;
        }
        let graph = self.graph.get_or_init(|| KnnGraph::from_points(&self.points));
        let is_inlier = |index: &&u32| {
            first[**index as usize].max(second[**index as usize]) > INLIER_LOG_LIKELIHOOD
        };
        let supports: Vec<_> = (0..self.points.len() as u32)
            .map(|index| graph.get_neighbors(index).iter().filter(is_inlier).count() as f32)
            .collect();
        let mut inlier_supports: Vec<_> = (0..)
            .zip(&supports)
            .filter(|(index, _)| is_inlier(&index))
            .map(|(_, &support)| support)
            .collect();
        let median_support = compute_quantile(&mut inlier_supports, 0.5).max(1.0);
        let (mut sum, mut squared_sum) = (0.0, 0.0);
        for (support, (first, second)) in supports.iter().zip(first.iter().zip(second)) {
            let weight = ((support / median_support - 0.5) / 0.4).clamp(0.0, 1.0).powi(2);
            let gain = (first - second) * weight;
            sum += gain;
            squared_sum += gain * gain;
        }
        sum / (3.0 + 1.3 * f32::sqrt(squared_sum))
    }
}
