//! Measures what decides whether a region is a face: its own residual, and its surroundings.

use super::energy::Energy;
use super::region::Region;
use super::region_graph::{Contact, RegionGraph, measure_junction};
use crate::fit::DistanceEvaluator;

/// In radians. Patches of one smooth surface meet at up to this angle.
const MAX_SMOOTH_ANGLE: f64 = 0.6;
/// In radians. A rounded edge meets the faces beside it at up to this angle.
const MAX_BLEND_ANGLE: f64 = 0.9;
/// In spacings. A narrower neighbor is more likely the rounded edge of a mesh than free-form.
const MIN_FREEFORM_WIDTH: f64 = 4.0;
/// In spacings. A narrower neighbor's residual says little about the noise.
const MIN_REFERENCE_WIDTH: f64 = 8.0;

/// The measurements of one region.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegionEvidence {
    /// Whether it has no residual beyond rounding, in data that is known to be exact.
    pub is_exact: bool,
    pub is_dent: bool,
    pub is_collinear: bool,
    pub count: f64,
    area: f64,
    /// Twice the area over the perimeter, in spacings.
    pub width: f64,
    /// The rms residual, in the frame's unit.
    sigma: f64,
    /// The rms residual, in spacings.
    pub relative_sigma: f64,
    /// The largest curvature, in radians per spacing.
    pub curvature: f64,
    /// The rms angle between the surfels' normals and the surface's, in radians.
    pub normal_deviation: f64,
    /// The fraction of the residual variance that adjacent surfels share.
    pub correlation: f64,
    /// The spatially correlated part of the rms residual, over the square root of the area.
    pub relative_form_error: f64,
    pub surroundings: Surroundings,
}

/// Means over a region's boundary. Where it has no neighbor, each is zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Surroundings {
    /// The fraction at which it continues smoothly into free-form regions.
    pub freeform_fraction: f64,
    /// The logarithm of its rms residual over that of the wider regions that it blends into.
    pub log_sigma_ratio: f64,
    /// The fraction at which it meets any region at a sharp edge.
    pub crease_fraction: f64,
    /// The fraction at which it meets faces.
    pub face_fraction: f64,
    /// The fraction at which it meets faces whose residuals show that the scan is not smoothed.
    pub unsmoothed_fraction: f64,
}

/// The regions that one region continues smoothly into, each with its weight as evidence.
pub(super) type Continuations = Vec<(usize, f64)>;

/// The evidence for each region of `graph`, without what depends on which others are faces.
pub(super) fn measure_regions(
    graph: &RegionGraph,
    energy: &Energy,
) -> (Vec<RegionEvidence>, Vec<Continuations>) {
    let mut evidence: Vec<RegionEvidence> =
        (0..graph.regions.len()).map(|index| RegionEvidence::new(graph, index, energy)).collect();
    let evaluators: Vec<DistanceEvaluator> =
        graph.regions.iter().map(|region| region.fit.surface.to_evaluator()).collect();
    let mut continuations = vec![Vec::new(); evidence.len()];
    for index in 0..evidence.len() {
        let region_evidence = evidence[index];
        for (other, contact, fraction) in graph.iterate_boundary(index) {
            let (neighbor, angle) = (
                evidence[other],
                measure_mean_angle(contact, [&evaluators[index], &evaluators[other]]),
            );
            if angle < MAX_SMOOTH_ANGLE
                && neighbor.width > MIN_FREEFORM_WIDTH.min(0.7 * region_evidence.width)
            {
                // A dent is no evidence against the large face around it.
                continuations[index].push((
                    other,
                    fraction * (4.0 * neighbor.count / region_evidence.count).sqrt().min(1.0),
                ));
            }
            let surroundings = &mut evidence[index].surroundings;
            if angle >= MAX_BLEND_ANGLE {
                surroundings.crease_fraction += fraction;
            } else if neighbor.width > MIN_REFERENCE_WIDTH.max(region_evidence.width) {
                surroundings.log_sigma_ratio +=
                    fraction * (region_evidence.sigma / neighbor.sigma).ln();
            }
        }
    }
    (evidence, continuations)
}

fn measure_mean_angle(contact: &Contact, evaluators: [&DistanceEvaluator; 2]) -> f64 {
    let angles = contact
        .sample
        .iter()
        .map(|point| measure_junction(evaluators, point.positions).1.abs().acos());
    angles.sum::<f64>() / contact.sample.len() as f64
}

impl RegionEvidence {
    fn new(graph: &RegionGraph, index: usize, energy: &Energy) -> Self {
        /// Over the root of the surfel count: the correlation that a sample of that size may hide.
        const UNDETECTED_CORRELATION: f64 = 0.3;
        /// This part of the noise floor counts as form error, or a mesh's facet would be a perfect face.
        const FLOOR_FRACTION: f64 = 0.25;
        let Region { moments, fit, .. } = &graph.regions[index];
        let (min_variance, mean_area) =
            (energy.compute_min_variance(moments), moments.get_mean_area());
        let correlated_variance =
            (fit.variance - graph.statistics[index].get_uncorrelated_variance()).max(0.0)
                + fit.variance * UNDETECTED_CORRELATION / moments.count.sqrt();
        // A residual of under half the surrounding noise comes from rounded coordinates or a scan plane.
        let missing_variance = (moments.get_noise_variance() - 4.0 * fit.variance).max(0.0);
        let floor_variance =
            (FLOOR_FRACTION * energy.options.energy.noise_floor).powi(2) * mean_area;
        Self {
            is_exact: energy.is_exact && fit.variance < min_variance,
            is_dent: false,
            is_collinear: moments.is_collinear(),
            count: moments.count,
            area: moments.area,
            width: (2.0 * moments.count / graph.get_perimeter(index)).min(moments.count.sqrt()),
            sigma: (fit.variance + min_variance).sqrt(),
            relative_sigma: (fit.variance / mean_area).sqrt(),
            curvature: fit.surface.compute_max_curvature() * mean_area.sqrt(),
            normal_deviation: fit.normal_error.clamp(0.0, 1.0).sqrt().asin(),
            correlation: correlated_variance / (fit.variance + 0.01 * min_variance),
            relative_form_error: ((correlated_variance + missing_variance + floor_variance)
                / moments.area)
                .sqrt(),
            surroundings: Surroundings::default(),
        }
    }

    /// The evidence for a simpler surface, whose mean squared residual is higher by `variance`.
    pub fn with_excess_variance(self, variance: f64) -> Self {
        Self {
            relative_form_error: (self.relative_form_error.powi(2) + variance.max(0.0) / self.area)
                .sqrt(),
            ..self
        }
    }
}
