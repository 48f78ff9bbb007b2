//! Closed-form initial estimates from points with approximate oriented normals.

use nalgebra::{SMatrix, SVector};

use super::Surface;
use crate::geometry::{
    Point, PrimitiveType, Vec3, build_basis, build_basis_from_z, compute_scatter_matrix,
    compute_sorted_eigenpairs, to_f64,
};

/// Points with unit normals that all face the same side of the surface.
pub struct OrientedSample {
    /// Offsets from `mean`, and normals.
    pairs: Vec<(Vec3, Vec3)>,
    mean: Vec3,
}

impl OrientedSample {
    pub fn new(surflets: impl IntoIterator<Item = (Point, Vec3)>) -> Self {
        let mut pairs: Vec<_> =
            surflets.into_iter().map(|(point, normal)| (to_f64(point), normal)).collect();
        assert!(!pairs.is_empty(), "surflets is empty");
        let mean = pairs.iter().map(|pair| pair.0).sum::<Vec3>() / pairs.len() as f64;
        pairs.iter_mut().for_each(|pair| pair.0 -= mean);
        Self { pairs, mean }
    }

    /// The sphere whose curvature best explains the variation of the normals.
    pub fn estimate_sphere(&self) -> Surface {
        self.estimate_constant_curvature(PrimitiveType::Sphere, Vec3::zeros())
    }

    /// The cylinder whose axis is most nearly perpendicular to the normals.
    pub fn estimate_cylinder(&self) -> Surface {
        let normal_scatter = compute_scatter_matrix(self.pairs.iter().map(|pair| pair.1));
        self.estimate_constant_curvature(
            PrimitiveType::Cylinder,
            compute_sorted_eigenpairs(normal_scatter).1.column(2).into(),
        )
    }

    /// The offset and normal of the point nearest to the mean.
    fn find_central_pair(&self) -> (Vec3, Vec3) {
        let nearest =
            self.pairs.iter().min_by(|a, b| a.0.norm_squared().total_cmp(&b.0.norm_squared()));
        *nearest.expect("pairs is not empty")
    }

    /// On a sphere, or in a cylinder's cross section, the normal is `curvature` × offset + a
    /// constant. `axis` is zero for a sphere.
    fn estimate_constant_curvature(&self, kind: PrimitiveType, axis: Vec3) -> Surface {
        let remove_axial = |vector: Vec3| vector - axis * vector.dot(&axis);
        let compute_mean = |compute_term: &dyn Fn(Vec3, Vec3) -> f64| {
            self.pairs
                .iter()
                .map(|&(offset, normal)| compute_term(remove_axial(offset), normal))
                .sum::<f64>()
                / self.pairs.len() as f64
        };
        let variance = compute_mean(&|offset, _| offset.norm_squared());
        let curvature =
            compute_mean(&|offset, normal| offset.dot(&normal)) / variance.max(f64::MIN_POSITIVE);
        let constant = remove_axial(self.pairs.iter().map(|pair| pair.1).sum::<Vec3>())
            / self.pairs.len() as f64;
        let anchor = self.find_central_pair().0;
        let gradient = constant + curvature * remove_axial(anchor);
        let implicit_value = constant.dot(&anchor)
            + curvature * (remove_axial(anchor).norm_squared() - variance) / 2.0;
        let origin =
            self.mean + anchor - gradient * implicit_value / gradient.norm_squared().max(1e-3);
        Surface {
            revolution_curvature: curvature,
            ..Surface::new_flat(kind, origin, build_basis(gradient, axis))
        }
    }

    /// The quadric that minimizes the algebraic error at the points.
    pub fn estimate_quadric(&self) -> Option<Surface> {
        let (anchor, normal) = self.find_central_pair();
        let axes = build_basis_from_z(normal);
        let mean_squared_radius = self.pairs.iter().map(|pair| pair.0.norm_squared()).sum::<f64>()
            / self.pairs.len() as f64;
        let (mut matrix, mut right_hand_side) =
            (SMatrix::<f64, 9, 9>::zeros(), SVector::<f64, 9>::zeros());
        for (offset, _) in &self.pairs {
            let [x, y, z] = axes.tr_mul(&(offset - anchor)).into();
            let row = SVector::from([
                1.0,
                x,
                y,
                x * x / 2.0,
                y * y / 2.0,
                z * z / 2.0,
                x * y,
                x * z,
                y * z,
            ]);
            matrix.syger(1.0, &row, &row, 1.0);
            right_hand_side -= row * z;
        }
        (5..9).for_each(|i| matrix[(i, i)] += 1e-9 * mean_squared_radius.powi(2));
        let quadric = matrix.cholesky()?.solve(&right_hand_side).into();
        Some(Surface {
            quadric,
            ..Surface::new_flat(PrimitiveType::Ellipsoid, self.mean + anchor, axes)
        })
    }
}
