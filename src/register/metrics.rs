//! How well a scene supports a pose. The results of all methods pass the same acceptance test.

use serde::{Deserialize, Serialize};

use super::icp_refinement::IcpState;
use super::packed::PackedPoints;
use super::target::compute_normal_diversity;
use super::{RegistrationTarget, SurfelMap};
use crate::geometry::{
    Mat3, Moments, Point, compute_distance_squared, compute_quantile, sample_evenly, to_f32, to_f64,
};
use crate::spatial::{BucketTree, KnnGraph};

/// From this `rms` upwards, the correspondence distance is large enough to admit a different shape.
const NOISY_RMS: f32 = 0.028;
/// Below this `rms`, any spatially correlated error is too small to matter.
const NEGLIGIBLE_RMS: f32 = 0.004;
const MIN_INLIER_COUNT: usize = 30;
/// The largest `near_miss_ratio` that a true match shows.
const MAX_NEAR_MISS_RATIO: f32 = 0.22;

/// How well a scene supports one pose. Lengths are in half the model's longest side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegistrationMetrics {
    /// The number of sampled points within `correspondence_distance` of the model.
    pub inlier_count: usize,
    /// The fraction of the whole scene that lies on the model.
    pub inlier_fraction: f32,
    /// The fraction of the model's surface that the scene covers.
    pub overlap: f32,
    /// The RMS distance of the inliers from the model.
    pub rms: f32,
    /// The distance within which a point is an inlier.
    pub correspondence_distance: f32,
    /// Points just beyond `correspondence_distance`, per inlier. It is high for a different surface,
    /// which crosses the model or diverges from it.
    pub near_miss_ratio: f32,
    /// The part of `rms` that is correlated between neighboring points: zero for noise, and large
    /// for a different shape.
    pub correlated_error: f32,
    /// The thickness of the inliers' own surface, divided by `rms`. Noise raises both equally; a
    /// precise scan of a different shape raises only `rms`.
    pub relative_thickness: f32,
    /// The diversity of the model's normals at the inliers, relative to the whole model's. It is low
    /// when a floor matches a planar face.
    pub normal_diversity: f32,
}

/// An inlier's projection onto the model, then its residual vector from that projection.
type Inlier = [Point; 2];

impl RegistrationMetrics {
    /// Evaluates `fit` on `points`, which are a sample of `scene_fraction` of the whole scene.
    pub fn compute(
        target: &RegistrationTarget,
        points: &PackedPoints,
        scene_fraction: f32,
        fit: &IcpState,
    ) -> Self {
        let correspondence_distance = fit.max_correspondence_distance;
        let near_miss_range =
            correspondence_distance..correspondence_distance + correspondence_distance.max(0.06);
        let mut covered_patch_sizes = vec![0; target.patch_sizes.len()];
        let (mut inliers, mut near_miss_count, mut normal_scatter) = (Vec::new(), 0, Mat3::zeros());
        for packet in points.iterate_transformed(&fit.pose) {
            let matches = target.fine.find_correspondences(packet, correspondence_distance);
            let residuals = matches.direction * matches.signed_distance;
            for (lane, distance) in matches.signed_distance.abs().to_array().into_iter().enumerate()
            {
                near_miss_count += usize::from(near_miss_range.contains(&distance));
                if distance < correspondence_distance {
                    let surfel_index = matches.surfel_indices[lane];
                    let patch_index = target.patch_indices[surfel_index] as usize;
                    covered_patch_sizes[patch_index] = target.patch_sizes[patch_index];
                    inliers.push([(packet - residuals).get_lane(lane), residuals.get_lane(lane)]);
                    let normal = to_f64(target.fine.oriented_point(surfel_index)[1]);
                    normal_scatter += normal * normal.transpose();
                }
            }
        }
        let divisor = inliers.len().max(1) as f32;
        let squared_sum: f32 =
            inliers.iter().map(|[_, residual]| compute_distance_squared(*residual, [0.0; 3])).sum();
        let rms = (squared_sum / divisor).sqrt();
        let covered_surfel_count: u32 = covered_patch_sizes.iter().sum();
        Self {
            inlier_count: inliers.len(),
            inlier_fraction: scene_fraction * inliers.len() as f32
                / points.get_point_count().max(1) as f32,
            overlap: covered_surfel_count as f32 / target.patch_indices.len() as f32,
            rms,
            correspondence_distance,
            near_miss_ratio: near_miss_count as f32 / divisor,
            correlated_error: if rms < NEGLIGIBLE_RMS {
                0.0
            } else {
                compute_correlated_error(&inliers)
            },
            relative_thickness: if rms < NOISY_RMS {
                1.0
            } else {
                compute_thickness(&inliers) / rms
            },
            normal_diversity: (compute_normal_diversity(normal_scatter) + 0.01)
                / (target.normal_diversity + 0.01),
        }
    }

    /// Whether the inliers are the model and not another object that touches it. Clutter always
    /// contains some small partial match, so the thresholds are relaxed only for an isolated object,
    /// or if the pose `is_predicted` by tracking.
    pub fn passes_thresholds(&self, is_predicted: bool) -> bool {
        let min_overlap = if is_predicted || self.inlier_fraction > 0.9 { 0.12 } else { 0.25 };
        let min_normal_diversity =
            if is_predicted || self.inlier_fraction > 0.5 { 0.15 } else { 0.35 };
        // With a large correspondence distance a different shape resembles noise, unless the model
        // explains the whole scene.
        let (min_thickness, max_mismatch) = if self.rms >= NOISY_RMS && self.has_clutter() {
            (0.65, (self.relative_thickness - 0.1).min(0.9))
        } else {
            (0.0, 1.0)
        };
        self.inlier_count >= MIN_INLIER_COUNT
            && self.overlap >= f32::max(min_overlap, 5.5 * self.rms)
            && self.normal_diversity >= min_normal_diversity
            && self.correspondence_distance
                < SurfelMap::MAX_CORRESPONDENCE_DISTANCE + f32::from(self.inlier_fraction > 0.97)
            && self.relative_thickness >= min_thickness
            && self.compute_mismatch() <= max_mismatch
    }

    /// Whether a substantial fraction of the scene is not the model.
    pub fn has_clutter(&self) -> bool {
        self.inlier_fraction < 0.93
    }

    /// The norm of `near_miss_ratio` and `correlated_error`, each divided by the largest value that
    /// a true match shows.
    pub(super) fn compute_mismatch(&self) -> f32 {
        // Sensors have some correlated error. A small part of a large scene is allowed less of it.
        let sensor_error =
            if self.inlier_fraction > 0.5 || self.overlap > 0.7 { 0.009 } else { 0.005 };
        (self.near_miss_ratio / MAX_NEAR_MISS_RATIO)
            .hypot(self.correlated_error / (sensor_error + 0.4 * self.rms))
    }
}

/// The standard deviation of `inliers` about planes through their neighbors. A low quantile selects
/// the flattest neighborhoods.
fn compute_thickness(inliers: &[Inlier]) -> f32 {
    /// With more points, a neighborhood would be smaller than the noise.
    const MAX_POINT_COUNT: usize = 500;
    let to_position =
        |[projection, residual]: Inlier| to_f32(to_f64(projection) + to_f64(residual));
    let mut points: Vec<_> = sample_evenly(inliers, MAX_POINT_COUNT).map(to_position).collect();
    BucketTree::sort_into_buckets(&mut points, |point| *point);
    let graph = KnnGraph::from_points(&points);
    let compute_local_thickness = |index: u32| {
        let neighborhood = graph.get_neighbors(index).iter().chain([&index]);
        Moments::from_points(neighborhood.map(|&other| points[other as usize])).variances.z.sqrt()
            as f32
    };
    compute_quantile(
        &mut (0..points.len() as u32).map(compute_local_thickness).collect::<Vec<_>>(),
        0.3,
    )
}

/// The square root of the mean dot product of neighboring residuals. Neighbors are found among the
/// projections, which noise along the normal does not move.
fn compute_correlated_error(inliers: &[Inlier]) -> f32 {
    const MAX_POINT_COUNT: usize = 1200;
    const COMPARED_NEIGHBOR_COUNT: usize = 4;
    let mut inliers: Vec<_> = sample_evenly(inliers, MAX_POINT_COUNT).collect();
    BucketTree::sort_into_buckets(&mut inliers, |[projection, _]| *projection);
    let projections: Vec<_> = inliers.iter().map(|[projection, _]| *projection).collect();
    let graph = KnnGraph::from_points(&projections);
    let mut sum = 0.0;
    for (index, inlier) in (0..).zip(&inliers) {
        let neighbors = graph.get_neighbors(index).iter().map(|&other| &inliers[other as usize]);
        // A duplicate point would correlate with itself.
        let neighbors = neighbors.filter(|other| *other != inlier).take(COMPARED_NEIGHBOR_COUNT);
        sum +=
            neighbors.map(|[_, residual]| to_f64(*residual).dot(&to_f64(inlier[1]))).sum::<f64>();
    }
    (sum / (COMPARED_NEIGHBOR_COUNT * inliers.len()) as f64).max(0.0).sqrt() as f32
}
