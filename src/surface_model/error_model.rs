//! Estimation of a face's [`Uncertainty`] from its normal equations and residuals.

use super::{FittedFace, Uncertainty};
use crate::fit::NormalEquations;
use crate::geometry::{Shape, Vec3};

/// The extra variance of a face that is all boundary, whose points were assigned by their residuals.
const BOUNDARY_VARIANCE_FACTOR: f64 = 3.0;
/// The effective number of independent samples of spatially correlated error on one face.
const CORRELATED_SAMPLE_COUNT: f64 = 2.0;
/// Tangential noise moves points to a surface's convex side, by about this fraction of its variance
/// divided by the radius. The exact amount depends on the scanner's position.
const CURVATURE_BIAS: f64 = 0.7;
/// The error of 32-bit arithmetic, in the frame's unit.
const ROUNDING_ERROR: f64 = 2e-7;
/// Vertices of a mesh that is aligned with its axes repeat their coordinates, on both rims and in each
/// quadrant, and with them their rounding errors.
const REPEATED_ROUNDING_FACTOR: f64 = 8.0;
/// The most independent rounding errors that an exact face is credited with.
const MAX_ROUNDING_SAMPLE_COUNT: f64 = 32.0;
/// The two-sided 95% quantile of the standard normal distribution.
const Z_SCORE_95: f64 = 1.96;

/// The sources of a face's error other than independent noise.
#[derive(Clone, Copy)]
pub(super) struct ErrorModel {
    /// The variance of spatially correlated error, estimated from the face's residuals.
    pub correlated_variance: f64,
    /// The same variance, estimated from all faces of the scan.
    pub typical_correlated_variance: f64,
    /// The fraction of its points that are near its boundary, where labels depend on the residual.
    pub boundary_fraction: f64,
}

/// `equations` are those of the face's final fit. `scale` converts lengths to the file's unit.
pub(super) fn estimate_uncertainty(
    face: &FittedFace,
    equations: &NormalEquations,
    error_model: ErrorModel,
    scale: f64,
) -> Uncertainty {
    let (degrees_of_freedom, centroid) = (
        equations.point_count as f64 - face.surface.kind.get_degrees_of_freedom() as f64,
        face.centroid,
    );
    let rounding_variance = face.patch.as_ref().map(|patch| patch.max_error.powi(2) / 3.0);
    let variance = (equations.squared_residual_sum / degrees_of_freedom.max(1.0))
        .max(rounding_variance.unwrap_or(0.0));
    // A triangle ends where its face does, and a known rounding needs no redundant vertices.
    let (outline_error, degrees_of_freedom) = match rounding_variance {
        Some(_) => (0.0, degrees_of_freedom.max(1.0)),
        None => (face.sample_spacing, degrees_of_freedom),
    };
    let extent = (outline_error + 4.0 * variance.sqrt()) * scale;
    let extent_only = Uncertainty { extent, ..Uncertainty::default() };

    let nominal_axis = face.shape.get_axis().unwrap_or_default();
    let extract_values = |shape: &Shape| {
        let axis =
            shape.get_axis().map_or(nominal_axis, |axis| axis * axis.dot(&nominal_axis).signum());
        let position = match shape {
            Shape::Plane { .. } => centroid - axis * shape.compute_distance(centroid),
            Shape::Cylinder { .. } | Shape::Cone { .. } => {
                centroid - shape.compute_axial_and_radial(centroid).1
            }
            _ => shape.get_point(),
        };
        axis.iter().chain(&position).copied().chain(shape.get_size_parameters()).collect()
    };
    let effective_variance = if face.patch.is_some() {
        variance
            * REPEATED_ROUNDING_FACTOR.max(equations.point_count as f64 / MAX_ROUNDING_SAMPLE_COUNT)
    } else {
        variance * (1.0 + BOUNDARY_VARIANCE_FACTOR * error_model.boundary_fraction)
            + error_model.correlated_variance.max(error_model.typical_correlated_variance)
                * equations.point_count as f64
                / CORRELATED_SAMPLE_COUNT
    };
    let Some(standard_errors) = equations
        .compute_standard_errors(face.surface, effective_variance, extract_values)
        .filter(|_| degrees_of_freedom >= 1.0)
    else {
        return extent_only;
    };
    // Student's t, to first order.
    let coverage_factor = Z_SCORE_95 * (1.0 + 1.3 / degrees_of_freedom);
    let to_length_interval = |error: f64| coverage_factor * error.hypot(ROUNDING_ERROR) * scale;
    let min_size = face
        .shape
        .get_size_parameters()
        .into_iter()
        .fold(f64::INFINITY, |minimum, size| minimum.min(size.abs()));
    let radii: Vec<f64> = standard_errors[6..]
        .iter()
        .map(|error| to_length_interval(error.hypot(CURVATURE_BIAS * variance / min_size)))
        .collect();
    let with_pose = Uncertainty {
        axis_deg: face.shape.get_axis().map(|_| {
            (coverage_factor
                * Vec3::from_row_slice(&standard_errors[..3]).norm().hypot(ROUNDING_ERROR))
            .to_degrees()
        }),
        position: Some(to_length_interval(Vec3::from_row_slice(&standard_errors[3..6]).norm())),
        ..extent_only
    };
    match face.shape {
        Shape::Plane { .. } => with_pose,
        Shape::Cylinder { .. } | Shape::Sphere { .. } => {
            Uncertainty { radius: Some(radii[0]), ..with_pose }
        }
        Shape::Cone { .. } => Uncertainty {
            half_angle_deg: Some(
                coverage_factor * standard_errors[6].hypot(10.0 * ROUNDING_ERROR.to_degrees()),
            ),
            ..with_pose
        },
        Shape::Ellipsoid { .. } | Shape::Torus { .. } => {
            Uncertainty { radii: Some(radii), ..with_pose }
        }
    }
}
