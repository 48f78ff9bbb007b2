//! An isotropic Gaussian on each model point, with the sums that CPD and GMMReg need.

use wide::f32x4;

use super::packed::PackedPoints;
use crate::geometry::{Point, Pose, Vec3, Vec3x4, to_f32};

pub struct GaussianMixture(Vec<Vec3x4>);

/// Sums over the model's points m, for one position y, with g = exp(−|m − y|²/2σ²).
pub struct KernelSums {
    /// Σ g
    pub weight_sum: f64,
    /// Σ g·(m − y)
    pub offset_sum: Vec3,
    /// Σ g·|m − y|²
    pub squared_distance_sum: f64,
}

impl GaussianMixture {
    pub fn new(points: &[Point]) -> Self {
        Self(PackedPoints::new(points).iterate_transformed(&Pose::identity()).collect())
    }

    pub fn compute_sums(&self, position: Vec3, variance: f64) -> KernelSums {
        // Smaller terms are dropped: they cost time, especially once they are subnormal.
        let min_exponent = f32x4::splat(-25.0);
        let (position, scale) = (Vec3x4::splat(to_f32(position)), (-0.5 / variance) as f32);
        let (mut weight_sum, mut offset_sum, mut squared_distance_sum) =
            (f32x4::ZERO, Vec3x4::default(), f32x4::ZERO);
        for &packet in &self.0 {
            let offset = packet - position;
            let squared_distance = offset.norm_squared();
            let is_significant = (squared_distance * scale).simd_gt(min_exponent);
            if is_significant.any() {
                let gaussian =
                    (squared_distance * scale).fast_max(min_exponent).exp() & is_significant;
                weight_sum += gaussian;
                offset_sum = offset_sum + offset * gaussian;
                squared_distance_sum += squared_distance * gaussian;
            }
        }
        let sum_lanes = |lanes: f32x4| f64::from(lanes.reduce_add());
        KernelSums {
            weight_sum: sum_lanes(weight_sum),
            offset_sum: [offset_sum.x, offset_sum.y, offset_sum.z].map(sum_lanes).into(),
            squared_distance_sum: sum_lanes(squared_distance_sum),
        }
    }
}
