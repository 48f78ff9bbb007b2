//! The scanner's measurement error model.

use serde::{Deserialize, Serialize};

use crate::util::random::{RandomSampling, Rng};

/// What each fan's random offset displaces. The paper does not specify it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FanError {
    /// The rays' origin, so that hits stay on the surface. This reproduces the paper's Table 3.
    #[default]
    Origin,
    /// The measured points, which makes classification much harder.
    Points,
}

/// A sensor's error model. The default has no errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScannerErrors {
    /// Standard deviation of each fan's offset, per axis.
    pub fan_sigma: f64,
    pub fan_error: FanError,
    /// Standard deviation of each point along its ray.
    pub range_sigma: f64,
    /// From 0 to 1. Scales the probabilities of specular outliers and of dropouts at grazing angles.
    pub gloss: f64,
    /// A depth camera's quantization step at a depth of one. It grows with the depth squared.
    pub depth_step: f64,
}

impl ScannerErrors {
    /// The paper's errors, in its length unit.
    pub fn from_paper(fan_error: FanError) -> Self {
        Self { fan_sigma: 0.0125, fan_error, range_sigma: 0.0025, ..Self::default() }
    }

    /// Returns the measurement of `true_range`, or `None` for a dropout. `compute_incidence_cosine`
    /// gives the cosine between the ray and the surface normal, and `view_cosine` is the cosine
    /// between the ray and the view direction.
    pub(super) fn measure_range(
        &self,
        true_range: f64,
        compute_incidence_cosine: impl Fn() -> f64,
        view_cosine: f64,
        rng: &mut Rng,
    ) -> Option<f64> {
        let mut range = true_range + rng.sample_normal(self.range_sigma);
        if self.gloss > 0.0 {
            // A specular surface reflects the laser into the sensor at normal incidence, and away
            // from it at grazing incidence.
            let incidence_cosine = compute_incidence_cosine();
            if rng.sample_bernoulli(self.gloss * (1.0 - incidence_cosine).powi(3)) {
                return None;
            }
            if rng.sample_bernoulli(0.1 * self.gloss * incidence_cosine.powi(8)) {
                range += rng.sample_normal(20.0 * self.range_sigma);
            }
        }
        if self.depth_step > 0.0 {
            // A depth camera quantizes disparity, the inverse of depth.
            let disparity = (1.0 / (range * view_cosine * self.depth_step)).round().max(1.0);
            range = 1.0 / (disparity * view_cosine * self.depth_step);
        }
        Some(range)
    }
}
