//! The features that make up a row, and their parameters.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Feature;
use super::surflets::{SurfletOptions, Surflets};
use crate::geometry::{Moments, Point, sample_evenly, to_f32, to_f64};

/// Larger patches are subsampled evenly to this many points.
const MAX_POINT_COUNT: usize = 2000;
/// The typical [`Moments::compute_rms_radius`] of the paper's cube patches.
const PAPER_RADIUS: f64 = 0.305;
/// A patch with a radius in this range counts as having the paper's size.
const PAPER_RADIUS_RANGE: Range<f64> = 0.18..0.42;

/// A parameter of a [`FeatureConfig`] is out of range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{parameter} must be from {min} to {max}, not {actual}")]
pub struct FeatureConfigError {
    pub parameter: &'static str,
    pub min: usize,
    pub max: usize,
    pub actual: usize,
}

/// All parameters that determine a patch's feature row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureConfig {
    /// Concatenated in this order.
    pub features: Vec<Feature>,
    /// Random pairs, triples or quadruples of points per histogram.
    pub tuple_count: usize,
    /// Points per normal estimate and per jet fit.
    pub neighbor_count: usize,
    /// Whether each histogram spans the values of its patch instead of a fixed range. The paper's
    /// "normalized" histograms could mean either.
    pub use_patch_ranges: bool,
}

impl Default for FeatureConfig {
    fn default() -> Self {
        Self::new(vec![Feature::SCALE_FREE])
    }
}

impl FeatureConfig {
    pub fn new(features: Vec<Feature>) -> Self {
        Self { features, tuple_count: 1 << 14, neighbor_count: 100, use_patch_ranges: false }
    }

    /// Fails if the number of features, tuples or neighbors is out of range.
    pub fn validate(&self) -> Result<(), FeatureConfigError> {
        let limits = [
            ("the number of features", self.features.len(), 1, 32),
            ("the number of tuples", self.tuple_count, 64, 1 << 17),
            ("the number of neighbours", self.neighbor_count, 6, 1000),
        ];
        limits.into_iter().try_for_each(|(parameter, actual, min, max)| {
            let error = FeatureConfigError { parameter, min, max, actual };
            (min..=max).contains(&actual).then_some(()).ok_or(error)
        })
    }

    /// The length of a feature row.
    pub fn column_count(&self) -> usize {
        self.features.iter().map(|feature| feature.column_count()).sum()
    }

    /// Expands combined features, and returns each component with its range of columns.
    pub fn get_column_ranges(&self) -> Vec<(Feature, Range<usize>)> {
        let mut end = 0;
        let assign_columns = |component: Feature| {
            end += component.column_count();
            (component, end - component.column_count()..end)
        };
        self.features
            .iter()
            .flat_map(|feature| feature.get_components())
            .map(assign_columns)
            .collect()
    }

    /// Returns whether each column is standardized. The paper's histograms are not.
    pub fn get_standardization_mask(&self) -> Vec<bool> {
        self.get_column_ranges()
            .into_iter()
            .flat_map(|(feature, columns)| columns.map(move |_| feature == Feature::SCALE_FREE))
            .collect()
    }

    /// Whether [`Feature::SCALE_FREE`] is the only feature, so that a patch's size has no effect.
    pub fn is_scale_free(&self) -> bool {
        self.features == [Feature::SCALE_FREE]
    }

    /// Rescales a `patch` from a scan to the size that the features expect.
    pub fn normalize_patch(&self, patch: Vec<Point>) -> Vec<Point> {
        if self.is_scale_free() { patch } else { scale_to_paper_size(&patch) }
    }

    /// Like [`Self::normalize_patch`], for a training or test `patch`. One of about the paper's size is not
    /// rescaled, because size is an input to the paper's features.
    pub fn normalize_training_patch(&self, patch: Vec<Point>) -> Vec<Point> {
        let has_paper_size = PAPER_RADIUS_RANGE
            .contains(&Moments::from_points(patch.iter().copied()).compute_rms_radius());
        if has_paper_size { patch } else { self.normalize_patch(patch) }
    }

    /// Returns the feature, if there is exactly one.
    pub fn get_single_feature(&self) -> Option<Feature> {
        self.features.first().copied().filter(|_| self.features.len() == 1)
    }

    /// Computes the feature row of `patch`, which must have at least
    /// [`MIN_PATCH_POINT_COUNT`](crate::fit::MIN_PATCH_POINT_COUNT) points.
    pub fn extract_features(&self, patch: &[Point]) -> Vec<f32> {
        let points: Vec<_> = sample_evenly(patch, MAX_POINT_COUNT).collect();
        let options = SurfletOptions {
            tuple_count: self.tuple_count,
            neighbor_count: self.neighbor_count,
            use_patch_ranges: self.use_patch_ranges,
        };
        let surflets = Surflets::new(&points, options);
        self.features.iter().flat_map(|feature| feature.extract_values(&surflets)).collect()
    }
}

/// Centers `patch` and scales it to the size of the paper's patches. The paper's features depend
/// on the length unit, which a scan does not specify.
pub fn scale_to_paper_size(patch: &[Point]) -> Vec<Point> {
    let moments = Moments::from_points(patch.iter().copied());
    let factor = PAPER_RADIUS / moments.compute_rms_radius().max(1e-30);
    patch.iter().map(|&point| to_f32((to_f64(point) - moments.mean) * factor)).collect()
}

impl fmt::Display for FeatureConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.features.iter().map(|feature| feature.name()).collect();
        formatter.write_str(&names.join(" + "))
    }
}
