//! GMMReg (Jian and Vemuri): minimizes the L2 distance between two Gaussian mixtures. For a rigid
//! motion that maximizes Σ exp(−|T·s − m|²/4σ²), which BFGS does at decreasing σ.

use crate::geometry::{Point, Pose, to_f64};
use crate::register::RegistrationTarget;
use crate::register::bfgs::minimize_bfgs;
use crate::register::mixture::GaussianMixture;
use crate::register::motion::{Twist, make_twist, transform_point};

const SIGMAS: [f64; 4] = [0.35, 0.2, 0.1, 0.05];

pub fn run_gmmreg(target: &RegistrationTarget, scene: &[Point], start: Pose) -> Vec<Pose> {
    let mixture = GaussianMixture::new(&target.sparse_points);
    // The widest Gaussians have a large convergence basin but bias a partial scene towards the
    // model's center. The optimization runs with and without them, and the lower final cost is
    // kept.
    let results = [&SIGMAS[..], &SIGMAS[2..]].map(|sigmas| {
        let (mut path, mut final_cost) = (vec![start], f64::INFINITY);
        for sigma in sigmas {
            final_cost = minimize_bfgs(
                |pose| evaluate_cost(&mixture, scene, pose, 2.0 * sigma * sigma),
                *sigma,
                &mut path,
            );
        }
        (final_cost, path)
    });
    let [wide, narrow] = results;
    if narrow.0 < wide.0 - 1e-4 { narrow.1 } else { wide.1 }
}

/// The negative logarithm of the overlap, and its gradient with respect to a twist applied after
/// `pose`.
fn evaluate_cost(
    mixture: &GaussianMixture,
    scene: &[Point],
    pose: &Pose,
    variance: f64,
) -> (f64, Twist) {
    let (mut overlap, mut gradient) = (f64::MIN_POSITIVE, Twist::zeros());
    for &point in scene {
        let position = transform_point(pose, to_f64(point));
        let sums = mixture.compute_sums(position, variance);
        overlap += sums.weight_sum;
        gradient += make_twist(position.cross(&sums.offset_sum), sums.offset_sum);
    }
    (-overlap.ln(), -gradient / variance / overlap)
}
