//! Closed-form fits to positions without normals. With a known axis, three positions are enough.

use nalgebra::Vector2;

use super::Surface;
use crate::geometry::{
    Line, Mat3, PrimitiveType, Vec3, build_basis, build_basis_from_z, compute_scatter_matrix,
    compute_smallest_eigenpair,
};

/// The cone or torus about a known `axis`.
pub fn fit_with_axis(kind: PrimitiveType, axis: Line, positions: &[Vec3]) -> Option<Surface> {
    let profile: Vec<_> = positions
        .iter()
        .map(|&p| {
            Vector2::new(axis.compute_radial_offset(p).norm(), axis.compute_axial_coordinate(p))
        })
        .collect();
    let arc = Arc::fit(&profile, kind == PrimitiveType::Torus)?;
    let outward = axis.compute_radial_offset(positions[arc.anchor_index]).try_normalize(0.0)?;
    let origin = axis.point + axis.direction * arc.point.y + outward * arc.point.x;
    let (revolution_curvature, tilt) = (1.0 / arc.point.x, arc.normal.y.atan2(arc.normal.x));
    Some(Surface {
        revolution_curvature,
        tilt,
        profile_curvature: arc.curvature,
        ..Surface::new_flat(kind, origin, build_basis(outward, axis.direction))
    })
}

/// The cylinder whose axis has a known `direction`.
pub fn fit_with_direction(direction: Vec3, positions: &[Vec3]) -> Option<Surface> {
    let axes = build_basis_from_z(direction);
    let section: Vec<_> =
        positions.iter().map(|position| axes.tr_mul(&(position - positions[0])).xy()).collect();
    let arc = Arc::fit(&section, true)?;
    let (origin, normal) = (positions[0] + axes * arc.point.push(0.0), axes * arc.normal.push(0.0));
    Some(Surface {
        revolution_curvature: arc.curvature,
        ..Surface::new_flat(PrimitiveType::Cylinder, origin, build_basis(normal, direction))
    })
}

/// The sphere that minimizes the error of squared radii (Kåsa's fit).
pub fn fit_sphere(positions: &[Vec3]) -> Option<Surface> {
    let count = positions.len() as f64;
    let mean = positions.iter().sum::<Vec3>() / count;
    let offsets = positions.iter().map(|position| position - mean);
    let scatter_matrix = compute_scatter_matrix(offsets.clone());
    let center = scatter_matrix.try_inverse()?
        * offsets.map(|offset| offset * offset.norm_squared() / 2.0).sum::<Vec3>();
    let radius = (center.norm_squared() + scatter_matrix.trace() / count).sqrt();
    let outward = (positions[0] - mean - center).try_normalize(0.0)?;
    let origin = mean + center + outward * radius;
    Some(Surface {
        revolution_curvature: 1.0 / radius,
        ..Surface::new_flat(PrimitiveType::Sphere, origin, build_basis_from_z(outward))
    })
}

/// A line or circle in a plane, parameterized at one of its points.
struct Arc {
    /// The input point nearest to the centroid. `point` is its projection.
    anchor_index: usize,
    point: Vector2<f64>,
    normal: Vector2<f64>,
    curvature: f64,
}

impl Arc {
    /// Taubin's algebraic fit, which is continuous from circles to lines.
    fn fit(points: &[Vector2<f64>], is_curved: bool) -> Option<Self> {
        let count = points.len() as f64;
        let mean = points.iter().sum::<Vector2<f64>>() / count;
        let rms_radius =
            (points.iter().map(|p| (p - mean).norm_squared()).sum::<f64>() / count).sqrt();
        let inverse_radius = rms_radius.recip();
        let compute_row = |point: &Vector2<f64>| {
            let offset = (point - mean) * inverse_radius;
            offset.push(if is_curved { (offset.norm_squared() - 1.0) / 2.0 } else { 0.0 })
        };
        let (mut products, mut anchor) = (Mat3::zeros(), (f64::INFINITY, 0));
        for (index, row) in points.iter().map(compute_row).enumerate() {
            products += row * row.transpose();
            let distance_squared = row.xy().norm_squared();
            anchor = if distance_squared < anchor.0 { (distance_squared, index) } else { anchor };
        }
        products.m33 += if is_curved { 0.0 } else { 2.0 * count };
        let solution = compute_smallest_eigenpair(&products).1;
        let row = compute_row(points.get(anchor.1)?);
        let gradient = solution.xy() + solution.z * row.xy();
        let normal = gradient.try_normalize(0.0)?;
        let distance = 2.0 * solution.dot(&row) / (1.0 + gradient.norm());
        let point = mean + rms_radius * (row.xy() - normal * distance);
        let curvature = solution.z * inverse_radius;
        (rms_radius > 0.0).then_some(Self { anchor_index: anchor.1, point, normal, curvature })
    }
}
