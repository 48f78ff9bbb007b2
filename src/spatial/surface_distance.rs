//! Distances to a model at the full resolution of its file. Registration uses a downsampled copy,
//! whose rounded edges would be reported as deviations.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::geometry::{
    Point, Vec3, compute_distance_squared, compute_scatter_matrix, find_least_variance_direction,
    to_f32, to_f64,
};
use crate::spatial::kd_tree::KdTree;

/// The number of nearest indexed points that a query examines.
const CANDIDATE_COUNT: usize = 10;
/// Near an edge, both triangles are equally distant. This weight on the distance to a triangle's
/// plane selects the one that faces the query point.
const EDGE_TIE_BREAK_WEIGHT: f64 = 1e-3;

/// A model's surface with a lazily built spatial index.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SurfaceDistanceQuery {
    /// A cloud's points, or three vertices for each triangle, counterclockwise from outside.
    #[serde(with = "crate::util::bytes")]
    points: Vec<Point>,
    is_mesh: bool,
    #[serde(skip)]
    kd_tree: OnceLock<Arc<KdTree>>,
}

impl SurfaceDistanceQuery {
    /// Measures distances to the plane through the nearest `points`. They are unsigned, since a
    /// cloud has no orientation.
    pub fn from_points(points: Vec<Point>) -> Self {
        Self { points, ..Self::default() }
    }

    /// Measures signed distances to the nearest of `triangles`, positive outside.
    pub fn from_triangles(triangles: impl IntoIterator<Item = [Point; 3]>) -> Self {
        let nondegenerate = triangles
            .into_iter()
            .filter(|corners| compute_area_normal(&corners.map(to_f64)).norm().is_normal());
        Self { points: nondegenerate.flatten().collect(), is_mesh: true, ..Self::default() }
    }

    fn get_triangle(&self, index: usize) -> [Vec3; 3] {
        [0, 1, 2].map(|corner| to_f64(self.points[3 * index + corner]))
    }

    /// Indexes a cloud's points, or samples of a mesh's triangles with the triangle's index as id.
    fn build_kd_tree(&self) -> KdTree {
        const TARGET_SAMPLE_COUNT: f64 = 150_000.0;
        if !self.is_mesh {
            return KdTree::new(&self.points);
        }
        let iterate_triangles = || (0..self.points.len() / 3).map(|index| self.get_triangle(index));
        let area: f64 =
            iterate_triangles().map(|corners| compute_area_normal(&corners).norm() / 2.0).sum();
        let edge_length_sum: f64 =
            iterate_triangles().map(|[a, b, c]| (b - a).norm().max((c - a).norm())).sum();
        // A sliver needs samples along its whole length, so total edge length also bounds the step.
        let step =
            (area / TARGET_SAMPLE_COUNT).sqrt().max(edge_length_sum / (4.0 * TARGET_SAMPLE_COUNT));
        let sample_with_id =
            |(index, corners)| sample_triangle(corners, step).map(move |sample| (sample, index));
        KdTree::with_ids((0..).zip(iterate_triangles()).flat_map(sample_with_id))
    }

    /// Whether distances are negative inside the surface.
    pub fn is_signed(&self) -> bool {
        self.is_mesh
    }

    /// The distance from `point` to the surface.
    pub fn compute_distance(&self, point: Point) -> f32 {
        let kd_tree = self.kd_tree.get_or_init(|| self.build_kd_tree().into());
        let mut nearest = kd_tree.find_k_nearest(point, CANDIDATE_COUNT);
        if !self.is_mesh {
            return compute_cloud_distance(
                point,
                &nearest.iter().map(|&id| self.points[id as usize]).collect::<Vec<_>>(),
            );
        }
        nearest.dedup();
        let distances = nearest
            .iter()
            .map(|&id| compute_triangle_distance(to_f64(point), &self.get_triangle(id as usize)));
        let compute_rank =
            |(distance, height): (f64, f64)| distance - EDGE_TIE_BREAK_WEIGHT * height.abs();
        let best = distances.min_by(|&a, &b| compute_rank(a).total_cmp(&compute_rank(b)));
        best.map_or(f32::NAN, |(distance, height)| distance.copysign(height) as f32)
    }
}

/// The triangle's normal, with a length of twice its area.
fn compute_area_normal([a, b, c]: &[Vec3; 3]) -> Vec3 {
    (b - a).cross(&(c - a))
}

/// Points on a triangle, at most about `step` apart, in rows parallel to its longest edge.
fn sample_triangle(corners: [Vec3; 3], step: f64) -> impl Iterator<Item = Point> {
    let rotations = (0..3).map(|first| [0, 1, 2].map(|next| corners[(first + next) % 3]));
    let compute_base_length = |[a, b, _]: &[Vec3; 3]| (b - a).norm();
    let [a, b, c] = rotations
        .max_by(|x, y| compute_base_length(x).total_cmp(&compute_base_length(y)))
        .unwrap_or(corners);
    let iterate_fractions = move |length: f64| {
        let count = (length / step).ceil().max(1.0);
        (0..count as usize).map(move |index| (index as f64 + 0.5) / count)
    };
    iterate_fractions(compute_area_normal(&corners).norm() / (b - a).norm()).flat_map(
        move |height_fraction| {
            let (from, to) = (a.lerp(&c, height_fraction), b.lerp(&c, height_fraction));
            // A single row spans nearly the whole length, so that a sliver's ends are sampled.
            let (from, to) = if height_fraction == 0.5 {
                (a.lerp(&c, 0.05), b.lerp(&c, 0.05))
            } else {
                (from, to)
            };
            iterate_fractions((to - from).norm())
                .map(move |row_fraction| to_f32(from.lerp(&to, row_fraction)))
        },
    )
}

/// The distance from `point` to a triangle, and its signed distance to the triangle's plane.
fn compute_triangle_distance(point: Vec3, corners: &[Vec3; 3]) -> (f64, f64) {
    let normal = compute_area_normal(corners).normalize();
    let (height, edges) = ((point - corners[0]).dot(&normal), [[0, 1], [1, 2], [2, 0]]);
    let edges = edges.map(|[from, to]| (point - corners[from], corners[to] - corners[from]));
    if edges.iter().all(|(offset, edge)| edge.cross(offset).dot(&normal) >= 0.0) {
        return (height.abs(), height);
    }
    let compute_edge_distance = |(offset, edge): (Vec3, Vec3)| {
        (offset - edge * (offset.dot(&edge) / edge.norm_squared()).clamp(0.0, 1.0)).norm()
    };
    (edges.map(compute_edge_distance).into_iter().fold(f64::INFINITY, f64::min), height)
}

/// The distance from `point` to a disk centered on the first of `nearest`, parallel to their
/// least-squares plane.
fn compute_cloud_distance(point: Point, nearest: &[Point]) -> f32 {
    let (Some(&first), Some(&last)) = (nearest.first(), nearest.last()) else { return f32::NAN };
    let offset = to_f64(point) - to_f64(first);
    let mean = nearest.iter().copied().map(to_f64).sum::<Vec3>() / nearest.len() as f64;
    let height = offset.dot(&find_least_variance_direction(compute_scatter_matrix(
        nearest.iter().map(|&neighbor| to_f64(neighbor) - mean),
    )));
    let tangential_distance = (offset.norm_squared() - height * height).max(0.0).sqrt();
    height.hypot(
        (tangential_distance - f64::from(compute_distance_squared(first, last).sqrt())).max(0.0),
    ) as f32
}
