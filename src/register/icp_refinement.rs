//! Point-to-plane ICP with Tukey weights, which refines an approximate pose.

use nalgebra::Matrix6;
use wide::f32x4;

use super::motion::{Twist, exp};
use super::packed::PackedPoints;
use super::surfel_map::SurfelMap;
use crate::fit::NormalEquationAccumulator;
use crate::geometry::Pose;

/// The lower limit of the maximum correspondence distance: the accuracy of a downsampled model.
pub const MIN_CORRESPONDENCE_DISTANCE: f32 = 0.02;
/// The maximum correspondence distance, in standard deviations of the noise.
pub const CORRESPONDENCE_DISTANCE_SIGMAS: f32 = 3.0;
/// The limit on the norm of one step's twist.
const MAX_UPDATE_NORM: f64 = 0.4;
/// The pose has converged when its update is below this fraction of the correspondence distance.
const CONVERGED_UPDATE_FRACTION: f64 = 0.015;
/// The correspondence distance has converged when its relative change is below this.
const CONVERGED_DISTANCE_CHANGE: f32 = 0.04;
/// The correspondence distance keeps at least this fraction per step. A faster decrease would
/// converge to whichever face happened to fit first.
const MIN_DISTANCE_RATIO: f32 = 0.6;

/// Tukey's biweight of `residual`, which is zero beyond `max_distance`.
#[inline(always)]
pub fn compute_tukey_weight(residual: f32x4, max_distance: f32) -> f32x4 {
    let complement = (f32x4::ONE - residual * residual * (max_distance * max_distance).recip())
        .fast_max(f32x4::ZERO);
    complement * complement
}

/// One Gauss-Newton step's normal equations.
pub struct IcpEquations {
    /// JᵀWJ: how strongly the correspondences constrain each of the six degrees of freedom.
    pub hessian: Matrix6<f64>,
    gradient: Twist,
    weight_sum: f64,
    squared_residual_sum: f64,
}

impl IcpEquations {
    pub fn new(
        surfel_map: &SurfelMap,
        points: &PackedPoints,
        pose: &Pose,
        max_distance: f32,
    ) -> Self {
        let (mut accumulator, mut weight_sum) =
            (NormalEquationAccumulator::<6>::new(), f32x4::ZERO);
        for pack in points.iterate_transformed(pose) {
            let correspondences = surfel_map.find_correspondences(pack, max_distance);
            let (residual, direction) =
                (correspondences.signed_distance, correspondences.direction);
            let (weight, moment) =
                (compute_tukey_weight(residual, max_distance), pack.cross(direction));
            let jacobian = [moment.x, moment.y, moment.z, direction.x, direction.y, direction.z];
            accumulator.add_residuals(jacobian, residual, weight);
            weight_sum += weight;
        }
        Self {
            hessian: Matrix6::from_fn(|row, column| accumulator.sum_hessian_entry(row, column)),
            gradient: Twist::from_fn(|row, _| accumulator.sum_gradient_entry(row)),
            weight_sum: weight_sum.reduce_add().into(),
            squared_residual_sum: accumulator.sum_squared_residuals(),
        }
    }

    fn solve_update(&self) -> Twist {
        // Damping keeps unconstrained directions constant, such as translation along a plane.
        let damped = self.hessian + Matrix6::identity() * (2e-4 * self.weight_sum + 1e-6);
        let update = damped.cholesky().map(|cholesky| -cholesky.solve(&self.gradient));
        update
            .filter(|update| update.norm().is_finite())
            .unwrap_or_default()
            .cap_magnitude(MAX_UPDATE_NORM)
    }

    /// The maximum correspondence distance that suits the observed residuals.
    fn estimate_max_distance(&self) -> f32 {
        // Tukey weights retain this fraction of the variance of Gaussian noise.
        const RETAINED_VARIANCE_FRACTION: f64 = 0.62;
        let sigma = (self.squared_residual_sum
            / (RETAINED_VARIANCE_FRACTION * self.weight_sum.max(1e-9)))
        .sqrt() as f32;
        (CORRESPONDENCE_DISTANCE_SIGMAS * sigma)
            .clamp(MIN_CORRESPONDENCE_DISTANCE, SurfelMap::MAX_CORRESPONDENCE_DISTANCE)
    }
}

/// Runs one ICP step for each of `max_distances`, starting from `initial_pose`.
pub fn run_icp_schedule(
    surfel_map: &SurfelMap,
    points: &PackedPoints,
    initial_pose: Pose,
    max_distances: &[f32],
) -> Pose {
    let apply_step = |pose: Pose, &max_distance: &f32| {
        exp(&IcpEquations::new(surfel_map, points, &pose, max_distance).solve_update()) * pose
    };
    max_distances.iter().fold(initial_pose, apply_step)
}

/// A pose, and the maximum correspondence distance that suits its residuals.
#[derive(Clone, Copy, Debug)]
pub struct IcpState {
    pub pose: Pose,
    pub max_correspondence_distance: f32,
}

impl IcpState {
    /// Runs ICP until the pose and the correspondence distance converge, for at most
    /// `max_step_count` steps.
    pub fn refine_until_converged(
        mut self,
        surfel_map: &SurfelMap,
        points: &PackedPoints,
        max_step_count: usize,
    ) -> Self {
        for _ in 0..max_step_count {
            let equations =
                IcpEquations::new(surfel_map, points, &self.pose, self.max_correspondence_distance);
            let (update, max_distance) =
                (equations.solve_update(), equations.estimate_max_distance());
            let is_converged = update.norm() < CONVERGED_UPDATE_FRACTION * f64::from(max_distance)
                && (max_distance / self.max_correspondence_distance - 1.0).abs()
                    < CONVERGED_DISTANCE_CHANGE;
            self = Self {
                pose: exp(&update) * self.pose,
                max_correspondence_distance: max_distance
                    .max(MIN_DISTANCE_RATIO * self.max_correspondence_distance),
            };
            if is_converged {
                break;
            }
        }
        self
    }
}
