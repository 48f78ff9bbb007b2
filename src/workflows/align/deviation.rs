//! The deviation of an aligned scene from its model.

use serde::{Deserialize, Serialize};

use super::AlignmentInput;
use crate::geometry::{Point, compute_quantile};
use crate::register::{Alignment, RegistrationTarget};
use crate::runtime::{JobError, Task};
use crate::spatial::{BucketTree, KnnGraph};

/// The distances of a scene's preview points from the model, in the files' unit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Deviations {
    /// NaN for a point that is far from the model.
    #[serde(with = "crate::util::bytes")]
    pub distances: Vec<f32>,
    /// Whether `distances` are positive outside the model and negative inside. Only a mesh has an
    /// inside.
    pub is_signed: bool,
    /// Points further outside the model than this are treated as clutter.
    pub clutter_distance: f32,
    /// The 50%, 95% and 99.5% quantiles of the absolute distances of the other points.
    pub quantiles: [f32; 3],
    /// The location that is deepest inside the model.
    pub lowest: Option<DeviationExtremum>,
    /// The location that is furthest outside the model. `None` in a cluttered scene, where it would
    /// be a clutter point.
    pub highest: Option<DeviationExtremum>,
}

/// A preview point and the median distance of its neighbors, which is robust to noise and outliers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct DeviationExtremum {
    pub point_index: usize,
    pub distance: f32,
}

/// Computes a scene's deviations at the pose of an alignment.
#[derive(Clone, Serialize, Deserialize)]
pub struct MeasureDeviations(pub AlignmentInput, pub Alignment);

impl Task for MeasureDeviations {
    type Output = Deviations;

    fn run(self) -> Result<Deviations, JobError> {
        let Self(AlignmentInput { aligner, scene }, Alignment { pose, metrics, .. }) = self;
        let (target, scale) = (&aligner.target, aligner.target.normalization.scale as f32);
        // A scan of the isolated part may have real defects far larger than its noise.
        let is_isolated = !metrics.has_clutter();
        let clutter_distance = scale
            * if is_isolated {
                RegistrationTarget::MAX_DEVIATION
            } else {
                metrics.correspondence_distance
            };
        let points = scene.sample_preview_points(&target.normalization, scene.cloud.origin);
        let distances: Vec<_> =
            target.compute_deviations(&points, &pose).map(|deviation| deviation * scale).collect();
        let included = distances.iter().filter(|distance| **distance < clutter_distance);
        let mut magnitudes: Vec<_> = included.map(|distance| distance.abs()).collect();
        let quantiles =
            [0.5, 0.95, 0.995].map(|probability| compute_quantile(&mut magnitudes, probability));
        let medians = compute_local_medians(&points, &distances);
        let compare_distances =
            |a: &DeviationExtremum, b: &DeviationExtremum| a.distance.total_cmp(&b.distance);
        let lowest = medians
            .iter()
            .copied()
            .min_by(compare_distances)
            .filter(|median| median.distance < 0.0);
        let highest = medians
            .into_iter()
            .max_by(compare_distances)
            .filter(|median| is_isolated && median.distance > 0.0);
        Ok(Deviations {
            distances,
            is_signed: target.distance_query.is_signed(),
            clutter_distance,
            quantiles,
            lowest,
            highest,
        })
    }
}

fn compute_local_medians(points: &[Point], distances: &[f32]) -> Vec<DeviationExtremum> {
    let mut measured: Vec<(Point, u32)> = points.iter().copied().zip(0..).collect();
    measured.retain(|&(_, index)| !distances[index as usize].is_nan());
    BucketTree::sort_into_buckets(&mut measured, |item| item.0);
    let graph = KnnGraph::from_points(&measured.iter().map(|item| item.0).collect::<Vec<_>>());
    let compute_median = |(index, &(_, point_index)): (u32, &(Point, u32))| {
        let mut neighbor_distances =
            graph.get_neighbors(index).map(|other| distances[measured[other as usize].1 as usize]);
        DeviationExtremum {
            point_index: point_index as usize,
            distance: compute_quantile(&mut neighbor_distances, 0.5),
        }
    };
    (0..).zip(&measured).map(compute_median).collect()
}
