//! Measures of one triangle, given by its corners.

use super::Vec3;

/// The normal of a counterclockwise triangle, with its area as length.
#[inline]
pub fn compute_area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(&(c - a)) / 2.0
}

#[inline]
pub fn compute_triangle_centroid([a, b, c]: [Vec3; 3]) -> Vec3 {
    (a + b + c) / 3.0
}

/// Maps two `fractions` that are uniform from 0 to 1 to a position that is uniform in the triangle.
#[inline]
pub fn interpolate_uniformly([a, b, c]: [Vec3; 3], fractions: [f64; 2]) -> Vec3 {
    let radial_fraction = fractions[0].sqrt();
    a + (b - a) * radial_fraction + (c - b) * (radial_fraction * fractions[1])
}
