//! Detects coordinates that were rounded to a coarse step, as in text files and LAS.
//!
//! Rounding turns a slope into exact terraces and a cylinder into exact strips. Its error must
//! count as noise, or those would be faces.

use crate::geometry::Vec3;

/// Enough points that some differ by a single step, if the step is coarse enough to matter.
const SAMPLE_SIZE: usize = 8192;
/// With fewer distinct values on all axes together, a lattice may be a coincidence.
const MIN_GAP_COUNT: usize = 30;
/// In steps. It covers the error of 32-bit coordinates.
const TOLERANCE: f64 = 0.05;
/// In steps. Over a longer gap, the error of the step itself would add up.
const MAX_TESTED_GAP: f64 = 8.0;

/// The standard deviation of the rounding error of `positions`, or zero if they show no common step
/// on all three axes. `point_count` is their number, and not zero.
pub(super) fn estimate_rounding_noise(
    positions: impl Iterator<Item = Vec3>,
    point_count: usize,
) -> f64 {
    let sample: Vec<Vec3> = positions.step_by(point_count.div_ceil(SAMPLE_SIZE)).collect();
    let find_gaps = |axis: usize| {
        let mut values: Vec<f64> = sample.iter().map(|position| position[axis]).collect();
        values.sort_unstable_by(f64::total_cmp);
        values
            .array_windows()
            .map(|[low, high]| high - low)
            .filter(|&gap| gap > 0.0)
            .collect::<Vec<f64>>()
    };
    let gaps = [0, 1, 2].map(find_gaps).concat();
    let step = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    let multiples: Vec<f64> =
        gaps.iter().map(|gap| gap / step).filter(|&multiple| multiple < MAX_TESTED_GAP).collect();
    let is_lattice = multiples.len() >= MIN_GAP_COUNT.max(gaps.len() / 2)
        && multiples
            .iter()
            .all(|multiple| (multiple - multiple.round()).abs() < TOLERANCE * multiple);
    if is_lattice { step / 12_f64.sqrt() } else { 0.0 }
}
