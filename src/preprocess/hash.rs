//! Hashes of positions in the scan's frame. Sampling by them does not depend on the point order.

use crate::geometry::Point;
use crate::util::random::hash_key;

/// The hash of the grid cell that contains `point`.
#[inline]
pub(super) fn hash_cell(point: Point, cells_per_unit: f64) -> u32 {
    // The offset makes every cell index positive, and keeps cell walls off the frame's own planes.
    let get_cell = |axis: usize| {
        (f64::from(point[axis]) * cells_per_unit + 1e12 + 0.37) as i64 as u64 & 0x1F_FFFF
    };
    (hash_key(get_cell(0) | get_cell(1) << 21 | get_cell(2) << 42) >> 32) as u32
}

/// A hash that separates points of a neighborhood of this `radius`. Its cells are the coarsest
/// that do so, which makes it insensitive to rounding of the coordinates.
#[inline]
pub fn hash_position(point: Point, radius: f32) -> u32 {
    let cell_size = f32::from_bits((radius / 4.0).max(1e-9).to_bits() & 0xFF00_0000);
    hash_cell(point, 1.0 / f64::from(cell_size)).rotate_left(16)
}

/// The value that this `fraction` of all hashes does not exceed.
pub fn compute_max_hash(fraction: f64) -> u32 {
    (fraction * f64::from(u32::MAX)) as u32
}
