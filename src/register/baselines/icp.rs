//! Iterative closest point (Besl and McKay), and its iteratively reweighted form. Both pair each
//! scene point with the nearest model point and solve for the motion in closed form.

use crate::geometry::{Point, Pose, compute_distance_squared, compute_quantile, to_f32, to_f64};
use crate::register::RegistrationTarget;
use crate::register::motion::{KabschAccumulator, transform_point};

const MAX_ITERATIONS: usize = 100;
const CONVERGED_POSE_DISTANCE: f64 = 2e-4;

/// ICP that rejects pairs whose distance exceeds three times the median.
pub fn run_icp(target: &RegistrationTarget, scene: &[Point], start: Pose) -> Vec<Pose> {
    let mut path = vec![start];
    iterate_until_converged(target, scene, &mut path, |distance, median| {
        f32::from(distance <= 3.0 * median)
    });
    path
}

/// Converges with Huber's weights, which have a wide basin, and then with Tukey's, which reject
/// outliers. Each uses its standard constant for 95% efficiency, with the scale estimated from the
/// median distance.
pub fn run_irls(target: &RegistrationTarget, scene: &[Point], start: Pose) -> Vec<Pose> {
    const SIGMA_PER_MEDIAN: f32 = 1.4826;
    let compute_huber_weight =
        |distance: f32, median: f32| (1.345 * SIGMA_PER_MEDIAN * median / distance).min(1.0);
    let compute_tukey_weight = |distance: f32, median: f32| {
        (1.0 - (distance / (4.685 * SIGMA_PER_MEDIAN * median)).powi(2)).max(0.0).powi(2)
    };
    let mut path = vec![start];
    iterate_until_converged(target, scene, &mut path, compute_huber_weight);
    iterate_until_converged(target, scene, &mut path, compute_tukey_weight);
    path
}

/// Appends poses to `path` until convergence. `compute_weight` takes a pair's distance and the
/// median distance.
fn iterate_until_converged(
    target: &RegistrationTarget,
    scene: &[Point],
    path: &mut Vec<Pose>,
    compute_weight: impl Fn(f32, f32) -> f32,
) {
    let mut median_distance = f32::INFINITY;
    for _ in 0..MAX_ITERATIONS {
        let pose = path[path.len() - 1];
        let find_pair = |&point: &Point| {
            let transformed = to_f32(transform_point(&pose, to_f64(point)));
            let nearest = target.fine.find_nearest_point(transformed);
            (point, nearest, compute_distance_squared(transformed, nearest).sqrt())
        };
        let pairs: Vec<_> = scene.iter().map(find_pair).collect();
        // The median covers only pairs with a nonzero weight, so outliers may be the majority.
        let distances = pairs
            .iter()
            .map(|pair| pair.2)
            .filter(|&distance| compute_weight(distance, median_distance) > 0.0);
        median_distance = compute_quantile(&mut distances.collect::<Vec<_>>(), 0.5).max(0.02);
        let mut accumulator = KabschAccumulator::default();
        for (source, matched, distance) in pairs {
            accumulator.add_pair(
                to_f64(source),
                to_f64(matched),
                compute_weight(distance, median_distance).into(),
            );
        }
        let Some(next_pose) = accumulator.solve_pose() else { return };
        path.push(next_pose);
        if target.pose_distance(&pose, &next_pose) < CONVERGED_POSE_DISTANCE {
            return;
        }
    }
}
