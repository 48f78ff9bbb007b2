//! Decides whether a region is a face, from its own evidence.

use serde::{Deserialize, Serialize};

use super::dents::find_dents;
use super::energy::Energy;
use super::evidence::{Continuations, RegionEvidence, Surroundings, measure_regions};
use super::options::SegmentationOptions;
use super::region::Region;
use super::region_graph::RegionGraph;
use crate::geometry::PrimitiveType;

/// The part of the flexibility penalty, and of the required width, that adjacent faces waive.
const WAIVED_FRACTION: f64 = 0.7;

/// Why a region is not a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RejectionReason {
    /// It is too narrow, for its residual, to tell a face from a rounded edge or a coincidence.
    TooSmall,
    /// Its points are too thick a layer, or their normals too scattered, to be a surface.
    Clutter,
    /// It is one patch of a smooth surface that no primitive describes.
    FreeForm,
}

/// The regions that were rejected for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RejectionStatistics {
    pub reason: RejectionReason,
    pub region_count: u32,
    /// Their share of the area of all regions.
    pub area_fraction: f64,
}

/// The complete evidence for each region of `graph`.
pub(super) fn collect_evidence(graph: &RegionGraph, energy: &Energy) -> Vec<RegionEvidence> {
    /// Meshing gives residuals at least this correlation.
    const SMOOTHED_CORRELATION: f64 = 0.5;
    let (mut evidence, continuations) = measure_regions(graph, energy);
    propagate_freeform(&mut evidence, &continuations, graph, energy.options);
    let is_face = validate_all_as_fitted(&evidence, graph, energy.options);
    for (region, is_dent) in evidence.iter_mut().zip(find_dents(graph, &is_face)) {
        region.is_dent = is_dent;
    }
    discount_sensor_error(&mut evidence, graph, &is_face, energy.options);
    for index in 0..evidence.len() {
        for (other, _, fraction) in
            graph.iterate_boundary(index).filter(|(other, ..)| is_face[*other])
        {
            let sharpness = (1.0 - evidence[other].correlation / SMOOTHED_CORRELATION).max(0.0);
            evidence[index].surroundings.face_fraction += fraction;
            evidence[index].surroundings.unsmoothed_fraction += fraction * sharpness;
        }
    }
    evidence
}

/// The patches of a smooth surface reject one another, starting from the worst.
fn propagate_freeform(
    evidence: &mut [RegionEvidence],
    continuations: &[Continuations],
    graph: &RegionGraph,
    options: &SegmentationOptions,
) {
    const ROUND_COUNT: usize = 3;
    /// A region with this relative form error counts fully as a free-form neighbor.
    const FREEFORM_FORM_ERROR: f64 = 0.005;
    let mut degrees: Vec<f64> = evidence
        .iter()
        .map(|region| (region.relative_form_error / FREEFORM_FORM_ERROR).min(1.0))
        .collect();
    for _ in 0..ROUND_COUNT {
        for (region, neighbors) in evidence.iter_mut().zip(continuations) {
            region.surroundings.freeform_fraction =
                neighbors.iter().map(|&(other, weight)| weight * degrees[other]).sum();
        }
        for ((degree, evidence), region) in degrees.iter_mut().zip(&*evidence).zip(&graph.regions) {
            if validate_as_fitted(evidence, region, options) == Err(RejectionReason::FreeForm) {
                *degree = 1.0;
            }
        }
    }
}

/// A depth camera's error is smooth, and looks like form error on a small face. The largest plane
/// shows its level, so the form error of a much smaller region with no higher a residual is discounted.
fn discount_sensor_error(
    evidence: &mut [RegionEvidence],
    graph: &RegionGraph,
    is_face: &[bool],
    options: &SegmentationOptions,
) {
    const MIN_SIZE_RATIO: f64 = 8.0;
    const MIN_FACTOR: f64 = 0.6;
    let planes = (0..evidence.len()).filter(|&index| {
        is_face[index] && graph.regions[index].fit.surface.kind == PrimitiveType::Plane
    });
    let Some(reference) =
        planes.map(|index| evidence[index]).max_by(|a, b| a.count.total_cmp(&b.count))
    else {
        return;
    };
    for region in evidence {
        if MIN_SIZE_RATIO * region.count < reference.count
            && region.width > options.validation.min_resolved_width
        {
            region.relative_form_error *=
                (0.5 * region.relative_sigma / reference.relative_sigma).clamp(MIN_FACTOR, 1.0);
        }
    }
}

/// For each region, whether it is a face with the surface that it has now.
pub(super) fn find_likely_faces(graph: &RegionGraph, energy: &Energy) -> Vec<bool> {
    validate_all_as_fitted(&collect_evidence(graph, energy), graph, energy.options)
}

fn validate_all_as_fitted(
    evidence: &[RegionEvidence],
    graph: &RegionGraph,
    options: &SegmentationOptions,
) -> Vec<bool> {
    evidence
        .iter()
        .zip(&graph.regions)
        .map(|(evidence, region)| validate_as_fitted(evidence, region, options).is_ok())
        .collect()
}

/// Checks `region` with the surface that it has now, or as a plane if it is nearly one.
fn validate_as_fitted(
    evidence: &RegionEvidence,
    region: &Region,
    options: &SegmentationOptions,
) -> Result<(), RejectionReason> {
    match validate(evidence, region.fit.surface.kind, options) {
        Err(_) if region.is_nearly_flat() => {
            let excess_variance = region.moments.fit_plane().variance - region.fit.variance;
            validate(&evidence.with_excess_variance(excess_variance), PrimitiveType::Plane, options)
        }
        result => result,
    }
}

/// Checks a region as a face of this `kind`. What fails as a plane fails as any kind.
pub(super) fn validate(
    evidence: &RegionEvidence,
    kind: PrimitiveType,
    options: &SegmentationOptions,
) -> Result<(), RejectionReason> {
    /// In spacings. Below this residual, wrong normals come from narrowness and not from clutter.
    const MIN_CLUTTER_SIGMA: f64 = 0.2;
    let limits = &options.validation;
    let flexibility = match kind {
        PrimitiveType::Plane => 0.0,
        PrimitiveType::Cylinder => 1.0,
        PrimitiveType::Sphere | PrimitiveType::Cone => 2.0,
        PrimitiveType::Torus | PrimitiveType::Ellipsoid => 3.0,
    };
    let form_error = evidence.relative_form_error
        * limits
            .flexibility_factor
            .powf(flexibility * (1.0 - WAIVED_FRACTION * evidence.surroundings.face_fraction))
        * limits.freeform_neighbor_factor.powf(evidence.surroundings.freeform_fraction);
    let has_scattered_normals = evidence.normal_deviation > limits.max_normal_deviation
        && evidence.relative_sigma > MIN_CLUTTER_SIGMA;
    if evidence.is_collinear {
        Err(RejectionReason::TooSmall)
    } else if evidence.is_exact {
        Ok(())
    } else if has_scattered_normals
        || evidence.relative_sigma > limits.max_thickness_ratio * evidence.width
    {
        Err(RejectionReason::Clutter)
    } else if evidence.is_dent || form_error > limits.max_relative_form_error {
        Err(RejectionReason::FreeForm)
    } else if evidence.count < limits.min_face_size
        || form_error * compute_edge_penalty(evidence, kind, options)
            > limits.max_relative_form_error
    {
        Err(RejectionReason::TooSmall)
    } else {
        Ok(())
    }
}

/// At least one, and larger the more the region looks like a rounded edge: narrow, sharply curved,
/// and with a worse fit than the faces that it blends into.
fn compute_edge_penalty(
    evidence: &RegionEvidence,
    kind: PrimitiveType,
    options: &SegmentationOptions,
) -> f64 {
    /// Per unit of excess curvature: a factor of 4 at a radius of 2 spacings.
    const CURVATURE_WEIGHT: f64 = 6.0;
    /// The wall of a hole, scanned at a grazing angle, is noisier than its neighbors by more than this.
    const MAX_LOG_SIGMA_RATIO: f64 = 0.8;
    let Surroundings {
        log_sigma_ratio, crease_fraction, face_fraction, unsmoothed_fraction, ..
    } = evidence.surroundings;
    let limits = &options.validation;
    let (resolved_width, excess_curvature) = match kind {
        PrimitiveType::Plane => (limits.min_resolved_plane_width, 0.0),
        _ => (
            limits.min_resolved_width,
            (evidence.curvature - limits.max_resolved_curvature).max(0.0),
        ),
    };
    let min_width = resolved_width
        * (1.0 - WAIVED_FRACTION * unsmoothed_fraction.max(crease_fraction.min(face_fraction)));
    let exponent = 2.0 * log_sigma_ratio.clamp(0.0, MAX_LOG_SIGMA_RATIO)
        + CURVATURE_WEIGHT * excess_curvature * (1.0 - crease_fraction);
    (min_width / evidence.width).max(1.0).powi(3) * exponent.exp()
}
