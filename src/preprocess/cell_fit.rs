//! What a quadratic fitted to one k-d cell's points says about them.

use crate::fit::{Jet, LocalJet};
use crate::geometry::{Point, to_f32};

/// Over the distance between two layers: a point nearer to their middle is on neither.
const MIN_LAYER_OFFSET: f32 = 0.3;
/// Residuals are compared within and between this many parts of a cell.
const PART_COUNT: usize = 8;

/// A quadratic height function through a compact set of points.
pub(super) struct CellFit {
    /// Along `normal`, in point spacings.
    residuals: Vec<f32>,
    /// The points along their principal axes, in units of their rms radius.
    local_points: Vec<Point>,
    pub normal: Point,
    pub spacing: f32,
    /// The largest curvature times the cell's rms radius.
    bend: f64,
    /// The rms radius in point spacings.
    relative_radius: f32,
}

/// One gently curved surface with unimodal noise.
pub(super) struct SmoothCell {
    /// The rms residual of the inliers, in point spacings.
    pub relative_sigma: f32,
    /// Whether the residuals have no pattern across the cell.
    pub is_uncorrelated: bool,
    pub is_outlier: Vec<bool>,
}

impl CellFit {
    /// `points` must be in k-d order. `None` if the cell is so narrow that it may be a whole face.
    pub fn new(points: &[Point]) -> Option<Self> {
        const MIN_VARIANCE_RATIO: f64 = 0.1;
        let jet = LocalJet::<6>::fit(points);
        let variances = jet.moments.variances;
        // A uniformly sampled rectangle has the area 12 sqrt(λ₁ λ₂).
        let spacing =
            (12.0 * (variances.x * variances.y).sqrt() / points.len() as f64).sqrt() as f32;
        (variances.y > MIN_VARIANCE_RATIO * variances.x).then(|| Self {
            residuals: jet
                .compute_residuals()
                .into_iter()
                .map(|residual| residual / spacing)
                .collect(),
            normal: to_f32(jet.moments.get_normal()),
            spacing,
            bend: jet
                .jet
                .compute_principal_curvatures()
                .0
                .into_iter()
                .map(f64::abs)
                .fold(0.0, f64::max),
            relative_radius: jet.radius as f32 / spacing,
            local_points: jet.local_points,
        })
    }

    /// `None` if the cell is strongly curved, has several outliers, or is not unimodal.
    pub fn describe_smooth_surface(&self) -> Option<SmoothCell> {
        const MAX_BEND: f64 = 0.15;
        /// Noise has a kurtosis of 3 if it is Gaussian and 1.8 if it is uniform. Edges raise it.
        const KURTOSIS_RANGE: std::ops::Range<f32> = 1.7..4.5;
        const OUTLIER_SIGMAS: f32 = 3.5;
        /// In point spacings. Smaller residuals are rounding, whose distribution says nothing.
        const MAX_EXACT_SIGMA: f32 = 1e-3;
        if self.bend > MAX_BEND {
            return None;
        }
        let max_square = OUTLIER_SIGMAS.powi(2) * compute_mean(&self.residuals, |r| r * r);
        let is_outlier: Vec<bool> = self.residuals.iter().map(|r| r * r > max_square).collect();
        let inliers: Vec<f32> =
            self.residuals.iter().map(|&r| if r * r > max_square { 0.0 } else { r }).collect();
        let variance = compute_mean(&inliers, |r| r * r);
        let kurtosis = compute_mean(&inliers, |r| (r * r).powi(2)) / variance.powi(2);
        let outlier_count = is_outlier.iter().filter(|&&is_outlier| is_outlier).count();
        let is_noise =
            KURTOSIS_RANGE.contains(&kurtosis) && outlier_count <= 1 + inliers.len() / 200;
        (is_noise || variance < MAX_EXACT_SIGMA.powi(2)).then(|| SmoothCell {
            relative_sigma: variance.sqrt(),
            is_uncorrelated: is_uncorrelated(&inliers, variance),
            is_outlier,
        })
    }

    /// If the cell holds both sides of a thin wall, 1 for each point on the side of `normal`, -1 for
    /// each on the other, and 0 for each in between, as on the wall's end face.
    pub fn separate_layers(&self) -> Option<Vec<f32>> {
        const MAX_BEND: f64 = 0.6;
        /// [`Layers::separation`] is 2.7 for Gaussian noise and 3.5 for uniform noise. A cell that
        /// cuts a wall obliquely starts that low, and then rises when the layers are fitted.
        const MIN_INITIAL_SEPARATION: f32 = 3.0;
        const MIN_SEPARATION: f32 = 5.0;
        const ROUND_COUNT: usize = 3;
        /// In point spacings. Closer layers are the steps of rounded coordinates; at a greater
        /// distance, the layers' neighborhoods do not mix unless they are noisy.
        const DISTANCE_RANGE: [f32; 2] = [0.5, 4.0];
        const MAX_NOISY_SEPARATION: f32 = 14.0;
        let mut layers = Layers::new(&self.residuals);
        if self.bend > MAX_BEND
            || layers.separation < MIN_INITIAL_SEPARATION
            || layers.distance < DISTANCE_RANGE[0]
        {
            return None;
        }
        let mut heights = self.residuals.clone();
        for _ in 0..ROUND_COUNT {
            let offset = 0.5 * layers.distance / self.relative_radius;
            let press_together =
                |(&[x, y, z], height): (&Point, &f32)| [x, y, z - offset.copysign(*height)];
            let jet = Jet::<6>::fit(
                &self.local_points.iter().zip(&heights).map(press_together).collect::<Vec<_>>(),
            );
            heights = jet
                .compute_residuals(&self.local_points)
                .iter()
                .map(|(height, _)| height * self.relative_radius)
                .collect();
            layers = Layers::new(&heights);
        }
        // The levels of a step lie side by side. Those of a wall both reach into every quadrant.
        let mut quadrant_counts = [[0; 2]; 4];
        for (&[x, y, _], &height) in self.local_points.iter().zip(&heights) {
            quadrant_counts[2 * usize::from(x > 0.0) + usize::from(y > 0.0)]
                [usize::from(height > 0.0)] += 1;
        }
        let is_interleaved = quadrant_counts
            .iter()
            .all(|&[behind, in_front]: &[u32; 2]| 8 * behind.min(in_front) >= behind + in_front);
        let is_near =
            layers.distance < DISTANCE_RANGE[1] || layers.separation < MAX_NOISY_SEPARATION;
        (layers.separation > MIN_SEPARATION && is_interleaved && is_near).then(|| {
            heights
                .iter()
                .map(|&height| {
                    if height.abs() > MIN_LAYER_OFFSET * layers.distance {
                        height.signum()
                    } else {
                        0.0
                    }
                })
                .collect()
        })
    }
}

/// The negative and the positive heights over a surface, as two layers.
pub struct Layers {
    /// The mean of each.
    pub heights: [f32; 2],
    /// Between those means.
    pub distance: f32,
    /// `distance` in standard deviations within a layer.
    pub separation: f32,
}

impl Layers {
    pub fn new(heights: &[f32]) -> Self {
        let fraction = compute_mean(heights, |height| f32::from(height > 0.0)).clamp(0.01, 0.99);
        let upper = compute_mean(heights, |height| height.max(0.0)) / fraction;
        let lower = compute_mean(heights, |height| height.min(0.0)) / (1.0 - fraction);
        let variance = compute_mean(heights, |height| {
            (height - if height > 0.0 { upper } else { lower }).powi(2)
        });
        Self {
            heights: [lower, upper],
            distance: upper - lower,
            separation: (upper - lower) / variance.sqrt(),
        }
    }
}

#[inline]
fn compute_mean(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (packs, remainder) = values.as_chunks::<4>();
    let sums = packs.iter().fold([0.0; 4], |sums: [f32; 4], pack| {
        std::array::from_fn(|lane| sums[lane] + term(pack[lane]))
    });
    (sums.iter().sum::<f32>() + remainder.iter().map(|&value| term(value)).sum::<f32>())
        / values.len() as f32
}

/// Whether the means of the cell's parts vary no more than independent `residuals` would make them.
fn is_uncorrelated(residuals: &[f32], variance: f32) -> bool {
    /// The ratio is under 1 for independent residuals, from which the quadratic is already removed.
    const MAX_VARIANCE_RATIO: f32 = 1.5;
    let parts = residuals.chunks(residuals.len().div_ceil(PART_COUNT));
    let part_variance =
        parts.map(|part| compute_mean(part, |r| r).powi(2) * part.len() as f32).sum::<f32>()
            / PART_COUNT as f32;
    part_variance < MAX_VARIANCE_RATIO * variance
}
