//! Fits of every primitive type, and of a quartic jet, to one patch.

use wide::f32x4;

use crate::fit::{FitResult, Jet, LocalJet, OrientedSample, PointSample, Surface};
use crate::geometry::{
    LanePadding, Point, PrimitiveType, Vec3, Vec3x4, compute_quantile, pack_points, sample_evenly,
    to_f32, to_f64,
};

/// A patch needs at least this many points.
pub const MIN_PATCH_POINT_COUNT: usize = 20;
/// At most this fraction of a patch's points is removed as outliers.
const MAX_OUTLIER_FRACTION: f32 = 0.04;
/// An outlier's absolute residual exceeds the median by at least this factor.
const MIN_OUTLIER_RATIO: f32 = 7.0;
/// The limit on nearest-neighbor pairs from which residual correlation is estimated.
const MAX_PAIR_COUNT: usize = 128;
/// The limit on points from which initial estimates are computed.
const INITIAL_SAMPLE_SIZE: usize = 32;

/// All lengths are in units of the patch's root mean square radius, along its principal axes.
pub struct PatchFits {
    /// The patch without its outliers.
    pub points: Vec<Point>,
    pub jet: Jet<15>,
    pub jet_residuals: Vec<f32>,
    /// Indexed by class code. The ellipsoid's entry may be any quadric.
    pub fits: [FitResult; 6],
    /// The ratio of the patch's width to its length.
    pub aspect_ratio: f64,
    radius: f64,
}

impl PatchFits {
    /// Removes the outliers of `patch`, and fits to the remaining points.
    pub fn from_patch(patch: &[Point]) -> Self {
        let quadratic_jet = LocalJet::<6>::fit(patch);
        let (points, LocalJet { moments, radius, .. }) =
            (remove_outliers(&quadratic_jet), quadratic_jet);
        let jet = Jet::fit(&points);
        Self {
            jet_residuals: jet
                .compute_residuals(&points)
                .into_iter()
                .map(|(residual, _)| residual)
                .collect(),
            fits: fit_all_types(&points, &jet),
            aspect_ratio: (moments.variances.y / moments.variances.x.max(f64::MIN_POSITIVE)).sqrt(),
            points,
            jet,
            radius,
        }
    }

    /// An unbiased estimate of the residual variance of the fit of `kind`, or of the jet for
    /// `None`.
    pub fn estimate_variance(&self, kind: Option<PrimitiveType>) -> f64 {
        let count = self.points.len() as f64;
        let (mse, parameter_count) = match kind {
            Some(kind) => (self.fits[kind as usize].mse, kind.get_degrees_of_freedom()),
            None => (self.jet_residuals.iter().map(|&r| f64::from(r * r)).sum::<f64>() / count, 15),
        };
        (mse * count / (count - parameter_count as f64).max(1.0)).min(1.0)
    }

    pub fn find_best_type(&self) -> PrimitiveType {
        let estimate_type_variance = |kind: &PrimitiveType| self.estimate_variance(Some(*kind));
        PrimitiveType::BY_COMPLEXITY
            .into_iter()
            .min_by(|a, b| estimate_type_variance(a).total_cmp(&estimate_type_variance(b)))
            .expect("the list of primitive types is not empty")
    }

    /// The residual standard deviation of the best-fitting primitive, in the input's unit.
    pub fn compute_best_fit_sigma(&self) -> f64 {
        self.estimate_variance(Some(self.find_best_type())).sqrt() * self.radius
    }

    /// Each point's signed distance from the best-fitting primitive.
    pub fn compute_residuals(&self) -> Vec<f32> {
        let indices: Vec<u32> = (0..self.points.len() as u32).collect();
        self.fits[self.find_best_type() as usize]
            .surface
            .to_evaluator()
            .compute_distances(&self.points, &indices)
    }

    /// The correlation of the best-fitting primitive's residuals at adjacent points, from -1 to 1.
    /// It is near zero for noise, and high for a wrong primitive type.
    pub fn compute_residual_correlation(&self) -> f64 {
        compute_pair_correlation(&self.compute_residuals(), &self.find_adjacent_pairs())
    }

    /// For up to 128 points, the index of each and of its nearest neighbor in the xy plane.
    pub fn find_adjacent_pairs(&self) -> Vec<(usize, usize)> {
        let padding = LanePadding::Constant([1e9; 3]);
        let packs: Vec<Vec3x4> =
            pack_points(&self.points, |point| point, padding).map(|(pack, _)| pack).collect();
        let find_nearest = |query_index: usize| {
            let [x, y, _] = self.points[query_index];
            let (mut min_squared, mut nearest_indices, mut indices) =
                (f32x4::splat(f32::MAX), f32x4::ZERO, f32x4::from_array([0.0, 1.0, 2.0, 3.0]));
            for &Vec3x4 { x: other_x, y: other_y, .. } in &packs {
                let squared_distance =
                    (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y);
                let is_nearer = squared_distance.simd_lt(min_squared)
                    & indices.simd_ne(f32x4::splat(query_index as f32));
                (min_squared, nearest_indices, indices) = (
                    is_nearer.select(squared_distance, min_squared),
                    is_nearer.select(indices, nearest_indices),
                    indices + 4.0,
                );
            }
            let lane = (0..4)
                .min_by(|&a, &b| min_squared.as_array()[a].total_cmp(&min_squared.as_array()[b]))
                .unwrap_or(0);
            (query_index, nearest_indices.as_array()[lane] as usize)
        };
        (0..self.points.len())
            .step_by(self.points.len().div_ceil(MAX_PAIR_COUNT))
            .map(find_nearest)
            .collect()
    }
}

/// Variances below this, in squared patch radii, are rounding error.
pub const VARIANCE_FLOOR: f64 = 1e-8;

/// The mean of `values` raised to `power`.
pub fn compute_raw_moment(values: &[f32], power: i32) -> f64 {
    values.iter().map(|&value| f64::from(value).powi(power)).sum::<f64>() / values.len() as f64
}

/// The correlation of `residuals` over the index `pairs`, from -1 to 1.
pub fn compute_pair_correlation(residuals: &[f32], pairs: &[(usize, usize)]) -> f64 {
    let mean_product =
        pairs.iter().map(|&(a, b)| f64::from(residuals[a] * residuals[b])).sum::<f64>()
            / pairs.len() as f64;
    (mean_product / (compute_raw_moment(residuals, 2) + VARIANCE_FLOOR)).clamp(-1.0, 1.0)
}

/// Removes the points that are far from `quadratic_jet`, whose degree is too low to fit an outlier.
fn remove_outliers(quadratic_jet: &LocalJet<6>) -> Vec<Point> {
    let residuals: Vec<_> = quadratic_jet.compute_residuals().into_iter().map(f32::abs).collect();
    let mut sorted = residuals.clone();
    let max_residual = (MIN_OUTLIER_RATIO * compute_quantile(&mut sorted, 0.5))
        .max(compute_quantile(&mut sorted, 1.0 - MAX_OUTLIER_FRACTION));
    let inliers = quadratic_jet
        .local_points
        .iter()
        .zip(residuals)
        .filter(|(_, residual)| residual.total_cmp(&max_residual).is_le() || residual.is_nan());
    inliers.map(|(point, _)| *point).collect()
}

/// Each type is initialized from a simpler one, so that a more general fit is never worse.
fn fit_all_types(points: &[Point], jet: &Jet<15>) -> [FitResult; 6] {
    let subsample: Vec<_> = sample_evenly(points, INITIAL_SAMPLE_SIZE).collect();
    let project_on_jet = |(&point, (residual, normal)): (&Point, (f32, Point))| {
        (to_f32(to_f64(point) - to_f64(normal) * f64::from(residual)), to_f64(normal))
    };
    let oriented = OrientedSample::new(
        subsample
            .iter()
            .zip(jet.truncate_to_degree(2).compute_residuals(&subsample))
            .map(project_on_jet),
    );
    let sample = PointSample::new(points.iter().copied());

    let plane = sample.fit(Surface::new_plane(Vec3::zeros(), Vec3::z()), 1);
    let sphere = sample.fit(oriented.estimate_sphere(), 4);
    let cylinder = sample.fit(oriented.estimate_cylinder(), 5);
    let cone = sample.fit(cylinder.surface.with_kind(PrimitiveType::Cone), 8);
    let torus = sample
        .fit(cone.surface.with_kind(PrimitiveType::Torus), 8)
        .select_better(sample.fit(cylinder.surface.to_torus_tube(), 8));
    // An unconstrained quadric can fold into two sheets, one on each side of the noise.
    let is_single_sheet = |result: &FitResult| {
        let evaluator = result.surface.to_evaluator();
        let is_upward = |point: &Point| evaluator.compute_normal(*point).z > 0.0;
        subsample.iter().all(|point| is_upward(point) == is_upward(&subsample[0]))
    };
    let quadric = oriented.estimate_quadric().map_or(plane, |initial| {
        Some(sample.fit(initial, 6)).filter(is_single_sheet).unwrap_or_else(|| {
            sample.evaluate_fit(initial).select_better(cone).select_better(sphere)
        })
    });
    [plane, cylinder, cone, sphere, quadric, torus]
}
