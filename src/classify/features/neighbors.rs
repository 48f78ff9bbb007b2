//! Brute-force k-nearest-neighbor search within a patch. The neighbors are a large fraction of the
//! patch, so a tree would not be faster.

use wide::{f32x4, i32x4};

use crate::geometry::{Mat3, Point, Vec3, Vec3x4, find_least_variance_direction};

/// After this many iterations, interpolation search falls back to selection.
const MAX_SEARCH_ITERATIONS: usize = 12;

pub struct NeighborSearch {
    packed_points: Vec<Vec3x4>,
    point_count: usize,
    neighbor_count: usize,
    /// From the last query point; infinite in the padding lanes.
    distances_squared: Vec<f32x4>,
    /// Scratch space for selection, holding the bit patterns of `distances_squared`.
    selection_buffer: Vec<u32>,
    /// The initial guess for the next query.
    last_radius_squared: f32,
}

impl NeighborSearch {
    /// `neighbor_count` is limited to the number of `points`.
    pub fn new(points: &[Point], neighbor_count: usize) -> Self {
        Self {
            packed_points: points
                .chunks(4)
                .map(|chunk| Vec3x4::gather(chunk, |point| point))
                .collect(),
            point_count: points.len(),
            neighbor_count: neighbor_count.min(points.len()),
            distances_squared: Vec::new(),
            selection_buffer: Vec::new(),
            last_radius_squared: 0.0,
        }
    }

    /// Each point's squared distance from the last query point, followed by padding.
    pub fn distances_squared(&self) -> &[f32] {
        bytemuck::cast_slice(&self.distances_squared)
    }

    /// Computes all distances from `center`, and returns the k-th smallest squared distance.
    pub fn find_radius_squared(&mut self, center: Vec3x4) -> f32 {
        self.distances_squared.clear();
        self.distances_squared
            .extend(self.packed_points.iter().map(|&points| (points - center).norm_squared()));
        bytemuck::cast_slice_mut(&mut self.distances_squared)[self.point_count..]
            .fill(f32::INFINITY);
        if let Some(radius_squared) = self.interpolate_radius_squared() {
            self.last_radius_squared = radius_squared;
            return radius_squared;
        }
        self.selection_buffer.clear();
        self.selection_buffer.extend_from_slice(bytemuck::cast_slice(&self.distances_squared));
        self.last_radius_squared =
            f32::from_bits(*self.selection_buffer.select_nth_unstable(self.neighbor_count - 1).1);
        self.last_radius_squared
    }

    /// Interpolation search for the k-th smallest squared distance. SIMD counting is much faster
    /// than selection, and on a surface the count is linear in the squared radius. Returns `None`
    /// if it does not converge, as with tied distances.
    fn interpolate_radius_squared(&self) -> Option<f32> {
        let (target_count, mut threshold) = (self.neighbor_count as f32, self.last_radius_squared);
        // The bracket, as (threshold, count) pairs.
        let (mut lower, mut upper) = ((0.0, 0.0), None);
        for _ in 0..MAX_SEARCH_ITERATIONS {
            let is_inside = |distances: &f32x4| distances.simd_le(f32x4::splat(threshold));
            let lane_counts =
                self.distances_squared.iter().fold(i32x4::splat(0), |sum, distances| {
                    sum - bytemuck::cast::<_, i32x4>(is_inside(distances))
                });
            let count = lane_counts.reduce_add() as f32;
            if count == target_count {
                let masked = self
                    .distances_squared
                    .iter()
                    .map(|distances| is_inside(distances) & *distances);
                return masked.reduce(f32x4::fast_max).map(f32x4::reduce_max);
            }
            *if count < target_count { &mut lower } else { upper.insert((0.0, 0.0)) } =
                (threshold, count);
            let extrapolated = 1.05 * threshold * target_count / count.max(1.0);
            threshold = upper.map_or(extrapolated, |upper: (f32, f32)| {
                lower.0 + (upper.0 - lower.0) * (target_count - lower.1) / (upper.1 - lower.1)
            });
        }
        None
    }

    /// Estimates the unoriented normal at `point` by PCA of its neighbors.
    pub fn estimate_normal(&mut self, point: Point) -> Vec3 {
        let center = Vec3x4::splat(point);
        let radius_squared = f32x4::splat(self.find_radius_squared(center));
        let mut sums = [f32x4::ZERO; 10];
        for (&points, distances) in self.packed_points.iter().zip(&self.distances_squared) {
            let weights = distances.simd_le(radius_squared) & f32x4::ONE;
            let Vec3x4 { x, y, z } = (points - center) * weights;
            let terms = [weights, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z];
            (0..10).for_each(|i| sums[i] += terms[i]);
        }
        let [count, x, y, z, xx, xy, xz, yy, yz, zz] = sums.map(|sum| f64::from(sum.reduce_add()));
        let sum = Vec3::new(x, y, z);
        let scatter = Mat3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz) - sum * sum.transpose() / count;
        find_least_variance_direction(scatter)
    }
}
