//! Quasi-Newton minimization over poses.

use nalgebra::Matrix6;

use super::motion::{Twist, exp};
use crate::geometry::Pose;

const MAX_ITERATIONS: usize = 40;
/// The fraction of the predicted decrease that a step must achieve.
const ARMIJO_FACTOR: f64 = 1e-4;

/// Appends BFGS iterates with Armijo backtracking to `path`, and returns the final cost.
/// `evaluate_cost` returns the cost and its gradient with respect to a twist applied after the
/// pose. `length_scale` is the distance over which the cost varies.
pub fn minimize_bfgs(
    evaluate_cost: impl Fn(&Pose) -> (f64, Twist),
    length_scale: f64,
    path: &mut Vec<Pose>,
) -> f64 {
    let mut pose = path[path.len() - 1];
    let (mut cost, mut gradient) = evaluate_cost(&pose);
    let mut inverse_hessian = Matrix6::identity() * 8.0 * length_scale * length_scale;
    for _ in 0..MAX_ITERATIONS {
        let full_step = (-inverse_hessian * gradient).cap_magnitude(0.5);
        let try_step = |halving_count: i32| {
            let step = full_step * 0.5_f64.powi(halving_count);
            let (next_cost, next_gradient) = evaluate_cost(&(exp(&step) * pose));
            (next_cost < cost + ARMIJO_FACTOR * gradient.dot(&step)).then_some((
                step,
                next_cost,
                next_gradient,
            ))
        };
        let Some((step, next_cost, next_gradient)) = (0..8).find_map(try_step) else { break };
        let gradient_change = next_gradient - gradient;
        let curvature = gradient_change.dot(&step);
        if curvature > 1e-12 {
            let projection = Matrix6::identity() - step * gradient_change.transpose() / curvature;
            inverse_hessian = projection * inverse_hessian * projection.transpose()
                + step * step.transpose() / curvature;
        }
        (pose, cost, gradient) = (exp(&step) * pose, next_cost, next_gradient);
        path.push(pose);
        if step.norm() < 0.01 * length_scale {
            break;
        }
    }
    cost
}
