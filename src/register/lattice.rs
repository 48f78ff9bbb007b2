//! A regular grid of nodes around a model, which indexes lookup tables.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::geometry::{Bounds, Point, Vec3x4};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lattice {
    low: Point,
    step: f32,
    pub dimensions: [usize; 3],
}

impl Lattice {
    /// Nodes at multiples of `step`, whose outermost layer is over `margin` from all `points`.
    pub fn enclosing(points: &[Point], margin: f32, step: f32) -> Self {
        let Bounds { min: low, max: high } = Bounds::from_points(points.iter().copied());
        let low = low.map(|low| (((low - margin) / step).floor() - 1.0) * step);
        let dimensions =
            [0, 1, 2].map(|i| ((high[i] + margin - low[i]) / step).ceil() as usize + 2);
        Self { low, step, dimensions }
    }

    /// Every node's position, in the order of their indices.
    pub fn node_positions(&self) -> impl Iterator<Item = Point> {
        let Self { low, step, dimensions: [x_count, y_count, z_count] } = *self;
        let compute_coordinate = move |axis: usize, index: usize| low[axis] + index as f32 * step;
        (0..z_count).flat_map(move |z| {
            (0..y_count).flat_map(move |y| {
                (0..x_count).map(move |x| {
                    [compute_coordinate(0, x), compute_coordinate(1, y), compute_coordinate(2, z)]
                })
            })
        })
    }

    /// The index of the node nearest to each of `points`. Points outside the grid are clamped to
    /// it.
    #[inline(always)]
    pub fn find_nearest_nodes(&self, points: Vec3x4) -> [usize; 4] {
        // Adding and subtracting 1.5·2²³ rounds to an integer on every instruction set.
        let rounding_bias = f32x4::splat(12_582_912.0);
        let quantize_axis = |values: f32x4, axis: usize| {
            let steps = (values - self.low[axis]) * self.step.recip();
            let max_index = f32x4::splat((self.dimensions[axis] - 1) as f32);
            steps.fast_max(f32x4::ZERO).fast_min(max_index) + rounding_bias - rounding_bias
        };
        let row =
            quantize_axis(points.y, 1) + quantize_axis(points.z, 2) * self.dimensions[1] as f32;
        let index = quantize_axis(points.x, 0) + row * self.dimensions[0] as f32;
        let [a, b, c, d] = index.fast_trunc_int().to_array();
        [a as usize, b as usize, c as usize, d as usize]
    }
}
