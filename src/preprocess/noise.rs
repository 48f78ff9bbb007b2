//! The typical scatter of a scan's points about their surface, for reports.

use serde::{Deserialize, Serialize};

use super::{IndexedCloud, compute_max_hash};
use crate::fit::LocalJet;
use crate::geometry::compute_quantile;

/// Five times the terms of a cubic jet.
const NEIGHBORHOOD_SIZE: usize = 48;
const JET_TERM_COUNT: usize = 10;
/// Enough neighborhoods to estimate a quantile to a few percent.
const NEIGHBORHOOD_COUNT: f64 = 400.0;
/// Edges only ever raise a residual, so a quantile below the median represents the surfaces.
const RESIDUAL_QUANTILE: f32 = 0.4;
/// Relative to a neighborhood's radius. A smaller residual is the jet's own truncation error.
const MIN_ROUGHNESS: f32 = 1e-3;

/// The residual of a cubic jet in small neighborhoods.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NoiseEstimate {
    /// In the frame's unit. Zero if the points lie exactly on their surfaces.
    pub sigma: f32,
    /// `sigma` over the neighborhood's radius. It approaches 0.4 where points fill a volume.
    pub roughness: f32,
}

impl NoiseEstimate {
    pub fn new(cloud: &IndexedCloud) -> Self {
        if cloud.len() < 2 * JET_TERM_COUNT {
            return Self::default();
        }
        let max_hash = compute_max_hash(NEIGHBORHOOD_COUNT / cloud.len() as f64);
        let measure_neighborhood = |centre: u32| {
            let points = cloud.gather_points(cloud.find_k_nearest(centre, NEIGHBORHOOD_SIZE));
            let jet = LocalJet::<JET_TERM_COUNT>::fit(&points);
            let square_sum: f32 =
                jet.compute_residuals().iter().map(|residual| residual * residual).sum();
            let sigma = (square_sum / (points.len() - JET_TERM_COUNT) as f32).sqrt();
            (sigma, sigma / jet.radius as f32)
        };
        let (mut sigmas, mut roughnesses): (Vec<f32>, Vec<f32>) = (0..cloud.len() as u32)
            .filter(|&index| cloud.get_hash(index) <= max_hash && !cloud.graph.is_isolated(index))
            .map(measure_neighborhood)
            .unzip();
        let roughness = compute_quantile(&mut roughnesses, RESIDUAL_QUANTILE);
        let sigma = if roughness > MIN_ROUGHNESS {
            compute_quantile(&mut sigmas, RESIDUAL_QUANTILE)
        } else {
            0.0
        };
        Self { sigma, roughness }
    }
}
