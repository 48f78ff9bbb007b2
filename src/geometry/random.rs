//! Random vectors and rotations.

use super::{Mat3, Vec3, build_basis};
use crate::util::random::{RandomSampling, Rng};

/// A Gaussian vector with standard deviation `sigma` on each axis.
pub fn sample_gaussian_offset(rng: &mut Rng, sigma: f64) -> Vec3 {
    Vec3::from_fn(|_, _| rng.sample_normal(sigma))
}

/// A uniform position in the cube from `-half_edge` to `half_edge` on each axis.
pub fn sample_in_cube(half_edge: f64, rng: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_, _| rng.sample_uniform(-half_edge, half_edge))
}

/// A uniformly distributed unit vector.
pub fn sample_unit_vector(rng: &mut Rng) -> Vec3 {
    sample_gaussian_offset(rng, 1.0).normalize()
}

/// A uniformly distributed rotation matrix.
pub fn sample_rotation_matrix(rng: &mut Rng) -> Mat3 {
    build_basis(sample_unit_vector(rng), sample_unit_vector(rng))
}
