//! Normalized histograms with bins of equal width.

use wide::f32x4;

use crate::geometry::compute_quantile;

/// The interval that a histogram's bins cover.
#[derive(Clone, Copy)]
pub enum BinRange {
    /// Values outside the interval are counted in the first or last bin.
    Fixed(f32, f32),
    /// The range of the values, after discarding this fraction of them at each end.
    Trimmed(f32),
}

/// The paper's "0.05 to 0.95 percentile range".
pub const PERCENTILE_RANGE: BinRange = BinRange::Trimmed(0.05);

pub struct Histogram {
    range: BinRange,
    /// One entry per bin, and a final entry that receives the masked-out values.
    counts: Vec<u32>,
    /// With [`BinRange::Trimmed`], values are buffered until the interval is known.
    pending_values: Vec<f32>,
}

impl Histogram {
    pub fn new(bin_count: usize, range: BinRange) -> Self {
        Self { range, counts: vec![0; bin_count + 1], pending_values: Vec::new() }
    }

    /// Adds the lanes of `values` that are set in `mask` and are not NaN.
    #[inline(always)]
    pub fn add_masked(&mut self, values: f32x4, mask: f32x4) {
        let mask = mask & !values.is_nan();
        let BinRange::Fixed(min, max) = self.range else {
            return self.pending_values.extend(
                mask.select(values, f32x4::splat(f32::NAN))
                    .to_array()
                    .into_iter()
                    .filter(|value| value.is_finite()),
            );
        };
        let bin_count = (self.counts.len() - 1) as f32;
        let bin_indices = ((values - min) * (bin_count / (max - min)))
            .fast_max(f32x4::ZERO)
            .fast_min(f32x4::splat(bin_count - 1.0));
        for bin in mask.select(bin_indices, f32x4::splat(bin_count)).fast_trunc_int().to_array() {
            self.counts[bin as usize] += 1;
        }
    }

    /// Adds `values`, and returns the fraction in each bin.
    pub fn bin_values(mut self, values: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let first_lane = f32x4::from_array([1.0, 0.0, 0.0, 0.0]).simd_gt(f32x4::ZERO);
        values.into_iter().for_each(|value| self.add_masked(f32x4::splat(value), first_lane));
        self.into_fractions()
    }

    /// Returns the fraction of the values in each bin.
    pub fn into_fractions(mut self) -> Vec<f32> {
        self.counts.pop();
        if let BinRange::Trimmed(fraction) = self.range {
            let [min, max] = [fraction, 1.0 - fraction]
                .map(|level| compute_quantile(&mut self.pending_values, level));
            let range = BinRange::Fixed(min, max.max(min + 1e-6 * min.abs().max(1e-6)));
            return Self::new(self.counts.len(), range).bin_values(
                self.pending_values.into_iter().filter(|value| (min..=max).contains(value)),
            );
        }
        let total_count = self.counts.iter().sum::<u32>().max(1) as f32;
        self.counts.into_iter().map(|count| count as f32 / total_count).collect()
    }
}
