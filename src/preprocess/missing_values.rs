//! Rows that stand for a missing measurement: repeated zeros and no-data values.

use crate::cloud::{CloudSummary, RowBlock};
use crate::geometry::{Frame, Point, Vec3};

/// Magnitudes that surveying and GIS software writes for "no data".
const NO_DATA_MAGNITUDES: [f64; 7] =
    [999.0, 9_999.0, 99_999.0, 999_999.0, 32_767.0, 32_768.0, 65_535.0];
/// The same role is played by the largest values of the floating-point types.
const MIN_OVERFLOW_MAGNITUDE: f64 = 1e30;
/// In the frame's unit. Beyond it, squared distances would overflow.
const MAX_LOCAL_COORDINATE: f32 = 1e6;

/// Decides which rows of one scan are measurements.
pub struct MissingValueFilter {
    excludes_origin: bool,
    /// Exclusive bounds on each coordinate.
    bounds: [Vec3; 2],
}

impl MissingValueFilter {
    pub fn new(blocks: &[RowBlock], summary: &CloudSummary) -> Self {
        let iterate_positions = || blocks.iter().flat_map(RowBlock::positions).flatten();
        let excludes_origin = summary.triangle_count == 0
            && (summary.min..=summary.max).contains(&Vec3::zeros())
            && iterate_positions().filter(|position| *position == Vec3::zeros()).nth(1).is_some();
        let mut bounds = [Vec3::repeat(f64::NEG_INFINITY), Vec3::repeat(f64::INFINITY)];
        for axis in 0..3 {
            let extremes = [summary.min[axis], summary.max[axis]];
            if !extremes.into_iter().any(is_no_data_value) {
                continue;
            }
            let (min, max) = (iterate_positions().map(|position| position[axis]))
                .filter(|value| !is_no_data_value(*value))
                .fold((f64::INFINITY, f64::NEG_INFINITY), |(min, max), value| {
                    (min.min(value), max.max(value))
                });
            // A value such as 999 is a measurement unless it is far outside the range of the others.
            let gaps = [min - extremes[0], extremes[1] - max];
            for side in (0..2).filter(|&side| min < max && gaps[side] > max - min) {
                bounds[side][axis] = extremes[side];
            }
        }
        Self { excludes_origin, bounds }
    }

    /// Each row's position in the file's coordinates; `None` if it is missing or not finite.
    pub fn iterate_positions(&self, block: &RowBlock) -> impl Iterator<Item = Option<Vec3>> {
        let [min, max] = self.bounds;
        block.positions().map(move |position| {
            position.filter(|position| {
                (0..3).all(|axis| min[axis] < position[axis] && position[axis] < max[axis])
                    && !(self.excludes_origin && *position == Vec3::zeros())
            })
        })
    }

    /// Like [`Self::iterate_positions`], in `frame`.
    pub fn iterate_points(
        &self,
        block: &RowBlock,
        frame: &Frame,
    ) -> impl Iterator<Item = Option<Point>> {
        self.iterate_positions(block).map(|position| {
            (position.map(|position| frame.to_local(position)))
                .filter(|[x, y, z]| x.abs() + y.abs() + z.abs() < MAX_LOCAL_COORDINATE)
        })
    }
}

fn is_no_data_value(value: f64) -> bool {
    NO_DATA_MAGNITUDES.contains(&value.abs()) || value.abs() >= MIN_OVERFLOW_MAGNITUDE
}
