//! Scale-free features: how well each primitive fits a patch, relative to the patch's noise.
//! Every column is invariant to the length unit and the pose.

use crate::fit::{PatchFits, VARIANCE_FLOOR, compute_pair_correlation, compute_raw_moment};
use crate::geometry::PrimitiveType;
use crate::geometry::PrimitiveType::{Cone, Cylinder, Ellipsoid, Plane, Sphere, Torus};

/// Display names of the columns. "gap: a, b" is a compressed log-likelihood ratio, which is
/// positive if a fits worse than b.
pub const SCALE_FREE_COLUMNS: [&str; 38] = [
    "point count",
    "noise",
    "patch roundness",
    "curvature",
    "curvature ratio",
    "evidence of first curvature",
    "evidence of second curvature",
    "evidence of unequal curvatures",
    "evidence of cubic term uuu",
    "evidence of cubic term uuv",
    "evidence of cubic term uvv",
    "evidence of cubic term vvv",
    "evidence of quartic terms",
    "gap: plane, best",
    "gap: cylinder, best",
    "gap: cone, best",
    "gap: sphere, best",
    "gap: quadric, best",
    "gap: torus, best",
    "gap: plane, cylinder",
    "gap: sphere, cylinder",
    "gap: cylinder, cone",
    "gap: cone, torus",
    "gap: cone, quadric",
    "gap: sphere, quadric",
    "gap: sphere, torus",
    "gap: torus, quadric",
    "gap: best, polynomial",
    "excess of best over polynomial",
    "pattern left by best",
    "pattern left by polynomial",
    "heavy tails",
    "cone: slope",
    "cone: taper",
    "torus: curvature ratio",
    "torus: taper",
    "quadric: middle axis",
    "quadric: last axis",
];

pub fn extract_features(fits: &PatchFits) -> Vec<f32> {
    let point_count = fits.points.len() as f64;
    let best_type = fits.find_best_type();
    // `None` selects the polynomial jet.
    let get_variance =
        |model: Option<PrimitiveType>| fits.estimate_variance(model) + VARIANCE_FLOOR;
    let noise_sigma = get_variance(Some(best_type)).min(get_variance(None)).sqrt();
    let compute_significance =
        |coefficient: f64| (coefficient * point_count.sqrt() / (4.0 * noise_sigma)).asinh();
    // `asinh` compresses large ratios, so that all decisive ones lie close together.
    let compute_log_ratio = |a: PrimitiveType, b: Option<PrimitiveType>| {
        (point_count * (get_variance(Some(a)) / get_variance(b)).ln() / 4.0).asinh()
    };

    // Principal curvatures by decreasing magnitude, with the sign that makes `k1` non-negative.
    let ([max_curvature, min_curvature], axes) =
        fits.jet.truncate_to_degree(2).compute_principal_curvatures();
    let (k1, k2, major_axis) = if max_curvature >= -min_curvature {
        (max_curvature, min_curvature, 0)
    } else {
        (-min_curvature, -max_curvature, 1)
    };
    let cubic_terms = fits
        .jet
        .truncate_to_degree(3)
        .compute_cubic_coefficients(axes.column(major_axis).xy().normalize());

    let mut row = vec![
        point_count.ln(),
        (noise_sigma + 0.002).ln(),
        fits.aspect_ratio,
        (k1 + 0.01).ln(),
        k2 / (k1 + 1e-4),
    ];
    row.extend([k1, k2, k1 - k2].map(compute_significance));
    row.extend(cubic_terms.map(|term| compute_significance(term.abs())));
    row.push(compute_significance((fits.jet.compute_explained_squares(4) / point_count).sqrt()));
    row.extend(PrimitiveType::ALL.map(|candidate| compute_log_ratio(candidate, Some(best_type))));
    let type_pairs = [
        (Plane, Cylinder),
        (Sphere, Cylinder),
        (Cylinder, Cone),
        (Cone, Torus),
        (Cone, Ellipsoid),
        (Sphere, Ellipsoid),
        (Sphere, Torus),
        (Torus, Ellipsoid),
    ];
    row.extend(type_pairs.map(|(a, b)| compute_log_ratio(a, Some(b))));
    row.push(compute_log_ratio(best_type, None).max(-2.0));
    row.push((get_variance(Some(best_type)) / get_variance(None)).ln().clamp(-0.3, 2.0));
    row.extend(compute_residual_statistics(fits));
    row.extend(compute_shape_ratios(fits));
    row.into_iter().map(|value| if value.is_finite() { value as f32 } else { 0.0 }).collect()
}

/// Returns the correlation of neighboring residuals for the best primitive and for the jet, and
/// the log kurtosis of the primitive's residuals.
fn compute_residual_statistics(fits: &PatchFits) -> [f64; 3] {
    let (residuals, neighbor_pairs) = (fits.compute_residuals(), fits.find_adjacent_pairs());
    let kurtosis = (compute_raw_moment(&residuals, 4) + 3.0 * VARIANCE_FLOOR * VARIANCE_FLOOR)
        / (compute_raw_moment(&residuals, 2) + VARIANCE_FLOOR).powi(2);
    [
        compute_pair_correlation(&residuals, &neighbor_pairs),
        compute_pair_correlation(&fits.jet_residuals, &neighbor_pairs),
        kurtosis.ln().clamp(0.0, 3.0),
    ]
}

/// Returns two dimensionless shape parameters each for the fitted cone, torus and quadric.
fn compute_shape_ratios(fits: &PatchFits) -> [f64; 6] {
    let get_surface = |primitive_type: PrimitiveType| fits.fits[primitive_type as usize].surface;
    let [cone_curvature, _, cone_taper] = get_surface(Cone).compute_curvatures();
    let [ring, tube, torus_taper] = get_surface(Torus).compute_curvatures();
    let eigenvalues = get_surface(Ellipsoid).compute_quadric_eigenvalues();
    let (dominant, opposite) = if eigenvalues.x >= -eigenvalues.z {
        (eigenvalues.x, eigenvalues.z)
    } else {
        (eigenvalues.z, eigenvalues.x)
    };
    [
        cone_taper.abs().atan2(cone_curvature.abs() + 1e-3),
        (10.0 * cone_taper.abs()).tanh(),
        (ring * ring - tube * tube) / (ring * ring + tube * tube + 1e-6),
        (10.0 * torus_taper.abs()).tanh(),
        eigenvalues.y * dominant / (dominant * dominant + 1e-6),
        opposite * dominant / (dominant * dominant + 1e-6),
    ]
}
