//! The spatially correlated part of a face's residuals, which averaging more points does not
//! remove.

use crate::fit::{PointSample, Surface};
use crate::geometry::Point;
use crate::spatial::BucketTree;

/// Enough points for 64 cells whose means have a sixth of the noise.
const MAX_POINT_COUNT: usize = 2048;
const MIN_CELL_SIZE: usize = 8;
/// Uncorrelated noise alone exceeds this multiple of its expected variance on one face in ten.
const NOISE_VARIANCE_FACTOR: f64 = 1.6;

/// Signed distances from a surface, ordered so that each run of 1/2ᵏ of them is a compact cell.
pub(super) struct ResidualField {
    residuals: Vec<f32>,
    parameter_count: usize,
}

impl ResidualField {
    pub fn new(sample: &[Point], surface: &Surface) -> Self {
        let mut points: Vec<Point> = sample[..sample.len().min(MAX_POINT_COUNT)].to_vec();
        BucketTree::sort_into_buckets(&mut points, |point| *point);
        let residuals = PointSample::new(points).compute_distances(surface);
        Self { residuals, parameter_count: surface.kind.get_degrees_of_freedom() }
    }

    /// The mean residual of each cell, and the variance that uncorrelated noise gives such a mean.
    fn compute_cell_means(&self, max_cell_count: usize) -> Option<(Vec<f64>, f64)> {
        let count = self.residuals.len();
        let cell_count = 1 << (count / MIN_CELL_SIZE).min(max_cell_count).checked_ilog2()?;
        let (mut means, mut square_sum) = (Vec::new(), 0.0);
        for cell in 0..cell_count {
            let residuals = self.residuals
                [cell * count / cell_count..(cell + 1) * count / cell_count]
                .iter()
                .map(|&r| f64::from(r));
            let mean = residuals.clone().sum::<f64>() / residuals.len() as f64;
            square_sum += residuals.map(|residual| (residual - mean).powi(2)).sum::<f64>();
            means.push(mean);
        }
        Some((means, square_sum / (count - cell_count) as f64 * cell_count as f64 / count as f64))
    }

    /// The variance of the residual's component that is smooth over a sixteenth of the face.
    /// `None` if the face has too few points to show it.
    pub fn estimate_correlated_variance(&self) -> Option<f64> {
        const CELL_COUNT: usize = 16;
        let (means, noise_variance) =
            self.compute_cell_means(CELL_COUNT).filter(|(means, _)| means.len() == CELL_COUNT)?;
        let variance = means.iter().map(|mean| mean * mean).sum::<f64>()
            / (CELL_COUNT - self.parameter_count) as f64;
        Some((variance - NOISE_VARIANCE_FACTOR * noise_variance).max(0.0))
    }

    /// The peak-to-valley range of the cells' mean residuals, shrunk by the part that is noise.
    pub fn estimate_form_error(&self) -> Option<f64> {
        const CELL_COUNT: usize = 128;
        let (means, noise_variance) =
            self.compute_cell_means(CELL_COUNT).filter(|(means, _)| means.len() >= 4)?;
        let variance = means.iter().map(|mean| mean * mean).sum::<f64>() / means.len() as f64;
        let range = means.iter().copied().fold(f64::MIN, f64::max)
            - means.iter().copied().fold(f64::MAX, f64::min);
        Some(range * (1.0 - noise_variance / variance).max(0.0))
    }
}
