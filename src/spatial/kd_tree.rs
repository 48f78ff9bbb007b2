//! Nearest-neighbor queries at arbitrary positions.

use kd_tree::KdMap;

use crate::geometry::Point;

/// A k-d tree over points with ids.
pub struct KdTree(KdMap<Point, u32>);

impl KdTree {
    /// Indexes finite `points`. A point's id is its index in the slice.
    pub fn new(points: &[Point]) -> Self {
        Self::with_ids(points.iter().copied().zip(0..))
    }

    /// Indexes finite `points` with the given ids.
    pub fn with_ids(points: impl IntoIterator<Item = (Point, u32)>) -> Self {
        let points = points.into_iter().collect();
        Self(KdMap::build_by(points, |a, b, axis| a.0[axis].total_cmp(&b.0[axis])))
    }

    /// The nearest point's id and its squared distance.
    pub fn find_nearest(&self, position: Point) -> Option<(u32, f32)> {
        self.0.nearest(&position).map(|neighbor| (neighbor.item.1, neighbor.squared_distance))
    }

    /// The ids of up to `count` points, in ascending order of distance from `position`.
    pub fn find_k_nearest(&self, position: Point, count: usize) -> Vec<u32> {
        self.0.nearests(&position, count).iter().map(|neighbor| neighbor.item.1).collect()
    }
}
