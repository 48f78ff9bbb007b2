//! Rigid coherent point drift (Myronenko and Song), with the scale fixed at one: expectation
//! maximization for Gaussians on the model's points plus a uniform outlier component.

use crate::geometry::{Moments, Point, Pose, to_f64};
use crate::register::RegistrationTarget;
use crate::register::mixture::GaussianMixture;
use crate::register::motion::{KabschAccumulator, transform_point};

const OUTLIER_FRACTION: f64 = 0.3;
/// The volume in which outliers are expected: a cube 1.5 times as wide as the model.
const OUTLIER_VOLUME: f64 = 27.0;
const MAX_ITERATIONS: usize = 150;
const CONVERGED_POSE_DISTANCE: f64 = 2e-4;

pub fn run_cpd(target: &RegistrationTarget, scene: &[Point], start: Pose) -> Vec<Pose> {
    let (mixture, mut path) = (GaussianMixture::new(&target.sparse_points), vec![start]);
    let [model_moments, scene_moments] = [&target.sparse_points[..], scene]
        .map(|points| Moments::from_points(points.iter().copied()));
    // The initial variance is the mean over all pairs of a model point and a scene point.
    let squared_mean_distance =
        (model_moments.mean - transform_point(&start, scene_moments.mean)).norm_squared();
    let mut variance =
        (model_moments.variances.sum() + scene_moments.variances.sum() + squared_mean_distance)
            / 3.0;
    for _ in 0..MAX_ITERATIONS {
        let pose = path[path.len() - 1];
        let outlier_weight = (std::f64::consts::TAU * variance).powf(1.5) * OUTLIER_FRACTION
            / (1.0 - OUTLIER_FRACTION)
            * target.sparse_points.len() as f64
            / OUTLIER_VOLUME;
        let (mut accumulator, mut correspondences, mut scatter) =
            (KabschAccumulator::default(), Vec::new(), 0.0);
        for point in scene.iter().copied().map(to_f64) {
            let position = transform_point(&pose, point);
            let sums = mixture.compute_sums(position, variance);
            if sums.weight_sum > 0.0 {
                let (weight, offset) = (
                    sums.weight_sum / (sums.weight_sum + outlier_weight),
                    sums.offset_sum / sums.weight_sum,
                );
                accumulator.add_pair(point, position + offset, weight);
                correspondences.push((point, position + offset, weight));
                scatter +=
                    weight * (sums.squared_distance_sum / sums.weight_sum - offset.norm_squared());
            }
        }
        let Some(next_pose) = accumulator.solve_pose() else { break };
        let squared_residual_sum: f64 = correspondences
            .iter()
            .map(|(source, matched, weight)| {
                weight * (transform_point(&next_pose, *source) - matched).norm_squared()
            })
            .sum();
        let previous_variance = variance;
        variance = ((scatter + squared_residual_sum)
            / (3.0 * correspondences.iter().map(|pair| pair.2).sum::<f64>()))
        .max(1e-6);
        path.push(next_pose);
        if target.pose_distance(&pose, &next_pose) < CONVERGED_POSE_DISTANCE
            && (variance / previous_variance - 1.0).abs() < 1e-2
        {
            break;
        }
    }
    path
}
