//! Pose refinement when the noise is as large as the model's features. The nearest surfel is then
//! rarely the true correspondence, so each point is evaluated against a Gaussian mixture over the
//! whole surface.

use super::RegistrationTarget;
use super::bfgs::minimize_bfgs;
use super::mixture::GaussianMixture;
use super::motion::{Twist, make_twist, transform_point};
use crate::geometry::{Point, Pose, sample_evenly, to_f64};

pub struct GmmRefiner {
    mixture: GaussianMixture,
    points: Vec<Point>,
    variance: f64,
}

impl GmmRefiner {
    /// It is used when ICP's correspondence distance exceeds this value.
    pub const MIN_CORRESPONDENCE_DISTANCE: f32 = 0.1;

    /// Estimates the noise variance at `pose` by expectation maximization, starting from
    /// `initial_sigma`.
    pub fn new(
        target: &RegistrationTarget,
        points: &[Point],
        pose: &Pose,
        initial_sigma: f32,
    ) -> Self {
        let mixture = GaussianMixture::new(&target.gmm_points);
        let mut refiner = Self {
            mixture,
            points: points.to_vec(),
            variance: f64::from(1.4 * initial_sigma).powi(2),
        };
        for _ in 0..8 {
            let (mut squared_distance_sum, mut weight) = (0.0, f64::MIN_POSITIVE);
            for point in sample_evenly(points, 300) {
                let sums = refiner
                    .mixture
                    .compute_sums(transform_point(pose, to_f64(point)), refiner.variance);
                squared_distance_sum +=
                    sums.squared_distance_sum / (sums.weight_sum + refiner.outlier_weight());
                weight += sums.weight_sum / (sums.weight_sum + refiner.outlier_weight());
            }
            // Narrower Gaussians would leave holes between the model's points.
            refiner.variance = (squared_distance_sum / (3.0 * weight)).max(0.04_f64.powi(2));
        }
        refiner
    }

    /// About 1/200 of the mixture's weight sum at a point on the surface.
    fn outlier_weight(&self) -> f64 {
        4.0 * self.variance
    }

    /// The maximum-likelihood pose near `start`.
    pub fn refine_pose(&self, start: Pose) -> Pose {
        let evaluate_cost = |pose: &Pose| {
            let (mut sum, mut gradient) = (0.0, Twist::zeros());
            for &point in &self.points {
                let position = transform_point(pose, to_f64(point));
                let sums = self.mixture.compute_sums(position, self.variance);
                let likelihood = sums.weight_sum + self.outlier_weight();
                sum -= likelihood.ln();
                gradient -= make_twist(position.cross(&sums.offset_sum), sums.offset_sum)
                    / (likelihood * self.variance);
            }
            (sum / self.points.len() as f64, gradient / self.points.len() as f64)
        };
        let mut path = vec![start];
        minimize_bfgs(evaluate_cost, self.variance.sqrt(), &mut path);
        path[path.len() - 1]
    }

    pub fn compute_log_likelihood(&self, pose: &Pose) -> f64 {
        let sum_weights = |&point: &Point| {
            self.mixture
                .compute_sums(transform_point(pose, to_f64(point)), self.variance)
                .weight_sum
        };
        self.points.iter().map(|point| (sum_weights(point) + self.outlier_weight()).ln()).sum()
    }
}
