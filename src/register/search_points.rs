//! The scene points that a search uses at one location: those on surfaces, not in volumetric
//! clusters.

use nalgebra::{Matrix3, Vector3};

use super::packed::PackedPoints;
use super::{RegistrationScene, RegistrationTarget};
use crate::geometry::{Point, Pose, compute_quantile};
use crate::spatial::{BucketTree, KnnGraph, NEIGHBOR_COUNT};

const MAX_DENSE_COUNT: usize = 900;
const MAX_SPARSE_COUNT: usize = 200;
/// Points up to this sphericity are always kept.
const MAX_SURFACE_SPHERICITY: f32 = 0.4;
/// Points up to this sphericity certainly lie on a surface.
const MAX_PLANAR_SPHERICITY: f32 = 0.2;

pub struct SearchPoints {
    /// A subsample of `dense`, for the iterations from each initial pose.
    pub sparse: PackedPoints,
    /// For scoring the resulting poses.
    pub dense: PackedPoints,
    /// The points that certainly lie on a surface.
    pub planar: PackedPoints,
}

impl SearchPoints {
    pub fn new(target: &RegistrationTarget, scene: &RegistrationScene, location: &Pose) -> Self {
        let (mut points, _) = scene.sample_within(location, target.radius + 0.6, MAX_DENSE_COUNT);
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        let sphericities = compute_sphericities(&points);
        let select_points = |max_sphericity: f32| -> Vec<Point> {
            points
                .iter()
                .zip(&sphericities)
                .filter(|(_, sphericity)| **sphericity <= max_sphericity)
                .map(|(point, _)| *point)
                .collect()
        };
        // In heavy noise, or on a thin model, every sphericity is high. The half below the median is
        // still useful.
        let median = compute_quantile(&mut sphericities.clone(), 0.5);
        let surface_points = select_points(median.max(MAX_SURFACE_SPHERICITY));
        Self {
            sparse: PackedPoints::from_even_sample(&surface_points, MAX_SPARSE_COUNT),
            dense: PackedPoints::new(&surface_points),
            planar: PackedPoints::new(&select_points(MAX_PLANAR_SPHERICITY)),
        }
    }
}

/// The sphericity of each point's neighborhood, from 0 on a plane to 1 in a ball: the determinant of
/// its scatter matrix, divided by the maximum for that trace. `points` must be in tree order.
fn compute_sphericities(points: &[Point]) -> Vec<f32> {
    if points.len() < 100 {
        return vec![0.0; points.len()];
    }
    let graph = KnnGraph::from_points(points);
    let compute_sphericity = |(index, &point): (u32, &Point)| {
        let (mut sum, mut products) = (Vector3::zeros(), Matrix3::<f32>::zeros());
        for &other in graph.get_neighbors(index) {
            let offset = Vector3::from(points[other as usize]) - Vector3::from(point);
            sum += offset;
            products += offset * offset.transpose();
        }
        let scatter = products - sum * sum.transpose() / (NEIGHBOR_COUNT + 1) as f32;
        27.0 * scatter.determinant() / scatter.trace().powi(3).max(1e-30)
    };
    let unsmoothed: Vec<_> = (0..).zip(points).map(compute_sphericity).collect();
    let sum_neighbors = |index| {
        graph.get_neighbors(index).iter().map(|&other| unsmoothed[other as usize]).sum::<f32>()
    };
    (0..)
        .zip(&unsmoothed)
        .map(|(index, value)| value.midpoint(sum_neighbors(index) / NEIGHBOR_COUNT as f32))
        .collect()
}
