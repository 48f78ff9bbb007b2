//! Finds the primitive with the lowest energy for a region's sample.

use super::energy::Energy;
use super::region::{RegionFit, RegionMoments, correct_variance_bias};
use crate::fit::{FitResult, PointSample, Surface, Surfel, SurfelSample};
use crate::geometry::{Line, PrimitiveType, Shape, Vec3, compute_quantile};

/// By ascending rank. Each kind starts from the fits before it.
pub(super) const CURVED_KINDS: [PrimitiveType; 5] = [
    PrimitiveType::Cylinder,
    PrimitiveType::Sphere,
    PrimitiveType::Cone,
    PrimitiveType::Torus,
    PrimitiveType::Ellipsoid,
];
/// A radius below this many residual standard deviations fits by folding around the noise.
const MIN_RADIUS_SIGMAS: f64 = 2.5;
/// A longer ellipsoid is a section of a cylinder or of a free-form surface.
const MAX_ELLIPSOID_ASPECT: f64 = 6.0;

/// How much work a search may spend on each kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// Refines only the best initial estimate, for a few steps.
    Quick,
    /// Refines the three best initial estimates to convergence.
    Exhaustive,
}

/// What is already known about the surface being searched for.
#[derive(Clone, Default)]
pub(super) struct Hints {
    /// Surfaces that fit all or part of the region.
    pub surfaces: Vec<Surface>,
    /// Axes of adjacent faces. A fillet is too narrow to show its axis, but shares it with them.
    pub axes: Vec<Line>,
    /// Directions that a cylinder's axis may have.
    pub directions: Vec<Vec3>,
}

impl Hints {
    pub fn from_surfaces(surfaces: impl IntoIterator<Item = Surface>) -> Self {
        Self { surfaces: surfaces.into_iter().collect(), ..Self::default() }
    }

    /// Adds the axes that a blend between the first few of `neighbors` could have.
    pub fn add_neighbor_axes(&mut self, neighbors: &[Surface]) {
        const MAX_NEIGHBOR_COUNT: usize = 4;
        let shapes: Vec<Shape> =
            neighbors.iter().filter_map(Surface::to_shape).take(MAX_NEIGHBOR_COUNT).collect();
        for (index, shape) in shapes.iter().enumerate() {
            self.axes.extend(shape.get_axis_line());
            self.directions.extend(shape.get_axis_line().map(|axis| axis.direction));
            let Shape::Plane { axis: normal, .. } = *shape else { continue };
            self.directions.push(normal);
            for (other_index, other) in shapes.iter().enumerate() {
                match *other {
                    Shape::Plane { axis, .. } if other_index < index => {
                        self.directions.extend(normal.cross(&axis).try_normalize(0.1))
                    }
                    Shape::Sphere { point, .. } => {
                        self.axes.push(Line { point, direction: normal })
                    }
                    _ => {}
                }
            }
        }
        let is_parallel = |a: &Vec3, b: &Vec3| a.cross(b).norm() < 1e-3;
        retain_distinct(&mut self.directions, is_parallel);
        retain_distinct(&mut self.axes, |a, b| {
            is_parallel(&a.direction, &b.direction)
                && a.compute_radial_offset(b.point).norm() < 1e-4
        });
    }
}

fn retain_distinct<T: Copy>(items: &mut Vec<T>, is_same: impl Fn(&T, &T) -> bool) {
    for item in std::mem::take(items) {
        if !items.iter().any(|kept| is_same(kept, &item)) {
            items.push(item);
        }
    }
}

/// The fit of any kind with the lowest misfit. `min_variance` bounds the variance that a fit can
/// reach; a kind is skipped if it would lose even at that bound.
pub(super) fn find_best_fit(
    energy: &Energy,
    surfels: &[Surfel],
    moments: &RegionMoments,
    mut hints: Hints,
    min_variance: f64,
    effort: Effort,
) -> RegionFit {
    let plane = moments.fit_plane();
    let (mut best, mut best_misfit) = (plane, energy.compute_misfit(moments, &plane));
    let (mut sample, mut variance_scale) = (None, 1.0);
    for kind in CURVED_KINDS {
        let ideal = RegionFit {
            surface: plane.surface.with_kind(kind),
            variance: min_variance,
            normal_error: 0.5 * best.normal_error,
        };
        // A general quadric fits any small patch. Without normals, narrow faces need curved fits early.
        let surfels_per_parameter = match kind {
            PrimitiveType::Ellipsoid => 12,
            _ if energy.uses_normals() => 4,
            _ => 2,
        };
        let min_count = surfels_per_parameter * kind.get_degrees_of_freedom();
        if moments.surfel_count < min_count as f64
            || energy.compute_misfit(moments, &ideal) > best_misfit
        {
            continue;
        }
        let sample = sample.get_or_insert_with(|| {
            let sample = SurfelSample::new(surfels);
            // A sample that understates the plane's residual understates the others too.
            variance_scale =
                (plane.variance / sample.points.evaluate_fit(plane.surface).mse).clamp(1.0, 2.0);
            sample
        });
        let Some(FitResult { surface, mse }) =
            fit_kind(sample, kind, &hints, best.variance, effort)
        else {
            continue;
        };
        hints.surfaces.push(surface);
        let variance = variance_scale
            * correct_variance_bias(mse, surfels.len() as f64, kind.get_degrees_of_freedom());
        let fit =
            RegionFit { surface, variance, normal_error: sample.compute_normal_error(&surface) };
        let misfit = energy.compute_misfit(moments, &fit);
        if misfit < best_misfit {
            (best, best_misfit) = (fit, misfit);
        }
    }
    best
}

/// The least-squares surface of one `kind`. Refinement stops early if it cannot reach `max_mse`.
pub(super) fn fit_kind(
    sample: &SurfelSample,
    kind: PrimitiveType,
    hints: &Hints,
    max_mse: f64,
    effort: Effort,
) -> Option<FitResult> {
    let mut starts = sample.estimate_surfaces(kind);
    starts.extend(
        hints
            .axes
            .iter()
            .filter(|_| kind != PrimitiveType::Cylinder)
            .filter_map(|&axis| sample.estimate_surface_with_axis(kind, axis)),
    );
    let parallels = hints.directions.iter().filter(|_| kind == PrimitiveType::Cylinder);
    starts.extend(parallels.filter_map(|&direction| {
        sample.estimate_surface_with_axis(kind, Line { point: Vec3::zeros(), direction })
    }));
    for &hint in &hints.surfaces {
        match (hint.kind, kind) {
            (PrimitiveType::Cylinder, PrimitiveType::Torus) if effort == Effort::Exhaustive => {
                starts.push(hint.to_torus_tube())
            }
            (PrimitiveType::Cylinder, PrimitiveType::Cone)
            | (PrimitiveType::Cone, PrimitiveType::Torus) => starts.push(hint.with_kind(kind)),
            (PrimitiveType::Torus, PrimitiveType::Cone) => starts.extend(
                hint.get_revolution_axis()
                    .and_then(|axis| sample.estimate_surface_with_axis(kind, axis)),
            ),
            _ => starts.extend((hint.kind == kind).then_some(hint)),
        }
    }
    let mut starts: Vec<FitResult> =
        starts.into_iter().map(|start| sample.points.evaluate_fit(start)).collect();
    starts.sort_by(|a, b| a.mse.total_cmp(&b.mse));
    let (start_count, step_count) = if effort == Effort::Quick { (1, 6) } else { (3, 20) };
    (starts.into_iter().take(start_count))
        .map(|start| sample.points.fit_with_max_mse(start.surface, step_count, max_mse))
        .filter(is_plausible)
        .reduce(FitResult::select_better)
}

/// Whether the surface has finite dimensions that are well above its residual.
pub(super) fn is_plausible(fitted: &FitResult) -> bool {
    let min_radius = MIN_RADIUS_SIGMAS * fitted.mse.sqrt();
    match fitted.surface.to_shape() {
        Some(Shape::Plane { .. } | Shape::Cone { .. }) => min_radius.is_finite(),
        Some(Shape::Cylinder { radius, .. } | Shape::Sphere { radius, .. }) => radius > min_radius,
        Some(Shape::Torus { radii: [ring, tube], .. }) => tube.min(ring + tube) > min_radius,
        Some(Shape::Ellipsoid { radii: [longest, _, shortest], .. }) => {
            shortest > 3.0 * min_radius && longest < MAX_ELLIPSOID_ASPECT * shortest
        }
        None => false,
    }
}

/// Refits `surface` to the surfels within `trim_sigmas` robust standard deviations of it.
pub(super) fn fit_trimmed(
    surfels: &[Surfel],
    surface: Surface,
    trim_sigmas: f32,
    floor_variance: f64,
) -> FitResult {
    const MAX_ROUND_COUNT: usize = 4;
    /// The variance of a normal distribution over the median of its squares.
    const VARIANCE_PER_MEDIAN: f32 = 2.2;
    let all = PointSample::from_items(surfels, |surfel| surfel.position);
    let (mut fitted, mut inlier_count) = (all.evaluate_fit(surface), surfels.len());
    for _ in 0..MAX_ROUND_COUNT {
        let squares: Vec<f32> =
            all.compute_distances(&fitted.surface).iter().map(|d| d * d).collect();
        let variance = VARIANCE_PER_MEDIAN * compute_quantile(&mut squares.clone(), 0.5);
        let max_square = trim_sigmas.powi(2) * (variance + floor_variance as f32);
        let inliers = surfels.iter().zip(&squares).filter(|(_, square)| **square <= max_square);
        let inliers = PointSample::new(inliers.map(|(surfel, _)| surfel.position));
        // A change of one surfel in a hundred is within the tails of the noise.
        if inliers.get_point_count() == 0
            || inliers.get_point_count().abs_diff(inlier_count) <= surfels.len() / 100
        {
            break;
        }
        inlier_count = inliers.get_point_count();
        fitted = Some(inliers.fit(fitted.surface, 5)).filter(is_plausible).unwrap_or(fitted);
    }
    fitted
}
