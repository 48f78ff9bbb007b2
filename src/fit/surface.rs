//! A primitive parameterized by one of its points and its curvatures there. Unlike centers and
//! radii, these stay finite as a shape flattens, so small patches fit as reliably as whole parts.

use nalgebra::Rotation3;
use serde::{Deserialize, Serialize};

use crate::geometry::{
    Line, Mat3, PrimitiveType, Shape, Vec3, build_basis, build_basis_from_z,
    compute_sorted_eigenpairs,
};

/// The parameter count of the ellipsoid, the largest of any primitive type.
pub(super) const MAX_PARAMETER_COUNT: usize = 9;

/// All types but the ellipsoid are one surface of revolution with some parameters fixed at zero.
/// Its axis runs along local x, through z = -1/`revolution_curvature`. Its profile passes through
/// `origin`, with the normal tilted from z towards x by `tilt`, and has `profile_curvature`.
///
/// An ellipsoid is z + `quadric` · (1, x, y, x²/2, y²/2, z²/2, xy, xz, yz) = 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub kind: PrimitiveType,
    pub(super) origin: Vec3,
    pub(super) axes: Mat3,
    pub(super) revolution_curvature: f64,
    pub(super) tilt: f64,
    pub(super) profile_curvature: f64,
    pub(super) quadric: [f64; MAX_PARAMETER_COUNT],
}

impl Surface {
    pub(super) fn new_flat(kind: PrimitiveType, origin: Vec3, axes: Mat3) -> Self {
        Self {
            kind,
            origin,
            axes,
            revolution_curvature: 0.0,
            tilt: 0.0,
            profile_curvature: 0.0,
            quadric: [0.0; MAX_PARAMETER_COUNT],
        }
    }

    /// The plane through `point`. `normal` need not be of unit length.
    pub fn new_plane(point: Vec3, normal: Vec3) -> Self {
        Self::new_flat(PrimitiveType::Plane, point, build_basis_from_z(normal))
    }

    /// The same cylinder, cone or torus, with the free parameters of the more general `kind`.
    pub fn with_kind(self, kind: PrimitiveType) -> Self {
        Self { kind, ..self }
    }

    /// Converts a cylinder to a torus with that tube. [`Self::with_kind`] makes it the ring instead.
    pub fn to_torus_tube(self) -> Self {
        let axes = build_basis(self.axes.column(2).into(), self.axes.column(1).into());
        Self {
            kind: PrimitiveType::Torus,
            axes,
            revolution_curvature: 0.0,
            profile_curvature: self.revolution_curvature,
            ..self
        }
    }

    /// The axis of a cylinder, cone or torus, unless it is at infinity.
    pub fn get_revolution_axis(&self) -> Option<Line> {
        let is_revolved = matches!(
            self.kind,
            PrimitiveType::Cylinder | PrimitiveType::Cone | PrimitiveType::Torus
        );
        (is_revolved && self.revolution_curvature.is_normal()).then(|| Line {
            point: self.origin - self.axes.column(2) / self.revolution_curvature,
            direction: self.axes.column(0).into(),
        })
    }

    #[inline]
    pub(super) fn get_tilt_sin_cos(&self) -> (f64, f64) {
        if self.tilt == 0.0 { (0.0, 1.0) } else { self.tilt.sin_cos() }
    }

    /// The unit normal at the point from which the surface is parameterized.
    pub fn get_origin_normal(&self) -> Vec3 {
        let (sin, cos) = self.get_tilt_sin_cos();
        self.axes.column(0) * sin + self.axes.column(2) * cos
    }

    /// For a plane, the coefficients of its signed distance ax + by + cz + d.
    pub fn get_tangent_plane(&self) -> [f32; 4] {
        let normal = self.axes.column(2);
        [normal.x, normal.y, normal.z, -normal.dot(&self.origin)].map(|value| value as f32)
    }

    /// The parallel surface at the signed `distance`. For an ellipsoid it is approximate.
    pub fn offset_by(self, distance: f64) -> Self {
        if self.kind == PrimitiveType::Ellipsoid {
            return self.apply_step(&[-distance]);
        }
        Self {
            revolution_curvature: self.revolution_curvature
                / (1.0 + self.revolution_curvature * distance * self.tilt.cos()),
            profile_curvature: self.profile_curvature / (1.0 + self.profile_curvature * distance),
            ..self.apply_step(&[distance])
        }
    }

    /// The larger magnitude of the two principal curvatures at the origin; zero for an ellipsoid.
    pub fn compute_max_curvature(&self) -> f64 {
        let [across_profile, along_profile, _] = self.compute_curvatures();
        across_profile.abs().max(along_profile.abs())
    }

    /// The principal curvatures at the origin, across and along the profile, and the geodesic
    /// curvature of the circle of revolution.
    pub fn compute_curvatures(&self) -> [f64; 3] {
        [
            self.revolution_curvature * self.tilt.cos(),
            self.profile_curvature,
            self.revolution_curvature * self.tilt.sin(),
        ]
    }

    /// The surface after adding `step` to its parameters, in the order of the distance's Jacobian:
    /// translation along the normal, rotations about x and y, `revolution_curvature`, rotation
    /// about z, `tilt`, `profile_curvature`.
    pub(super) fn apply_step(mut self, step: &[f64]) -> Self {
        if self.kind == PrimitiveType::Ellipsoid {
            self.quadric.iter_mut().zip(step).for_each(|(term, change)| *term += change);
            return self;
        }
        let get_component = |i: usize| step.get(i).copied().unwrap_or(0.0);
        self.origin += self.get_origin_normal() * get_component(0);
        self.axes *=
            Rotation3::new(Vec3::new(get_component(1), get_component(2), get_component(4)))
                .matrix();
        self.revolution_curvature += get_component(3);
        self.tilt += get_component(5);
        self.profile_curvature += get_component(6);
        self
    }

    /// The quadric's Hessian and its gradient at the origin, in local axes.
    fn get_quadric_derivatives(&self) -> (Mat3, Vec3) {
        let [_, x, y, xx, yy, zz, xy, xz, yz] = self.quadric;
        (Mat3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz), Vec3::new(x, y, 1.0))
    }

    /// The eigenvalues of the quadric's Hessian, in descending order.
    pub fn compute_quadric_eigenvalues(&self) -> Vec3 {
        compute_sorted_eigenpairs(self.get_quadric_derivatives().0).0
    }

    /// The surface by center, axis and radii. `None` if it is degenerate: a required curvature is
    /// zero, or the quadric is not an ellipsoid.
    ///
    /// The inner part of a self-intersecting torus (a barrel) has a negative ring radius.
    pub fn to_shape(&self) -> Option<Shape> {
        let (axis, outward) = (Vec3::from(self.axes.column(0)), Vec3::from(self.axes.column(2)));
        let (sin, cos) = self.get_tilt_sin_cos();
        let axis_point = self.origin - outward / self.revolution_curvature;
        let radius = 1.0 / self.revolution_curvature.abs();
        let shape = match self.kind {
            PrimitiveType::Plane => Shape::Plane { point: self.origin, axis: outward },
            PrimitiveType::Sphere => Shape::Sphere { point: axis_point, radius },
            PrimitiveType::Cylinder => Shape::Cylinder { point: axis_point, axis, radius },
            PrimitiveType::Cone => {
                let apex_offset = cos / (sin * self.revolution_curvature);
                let half_angle_deg = (sin / cos).abs().atan().to_degrees();
                Shape::Cone {
                    point: axis_point + axis * apex_offset,
                    axis: -axis * apex_offset.signum(),
                    half_angle_deg,
                }
            }
            PrimitiveType::Torus => {
                let ring_radius = (1.0 / self.revolution_curvature - cos / self.profile_curvature)
                    * self.revolution_curvature.signum();
                Shape::Torus {
                    point: axis_point - axis * sin / self.profile_curvature,
                    axis,
                    radii: [ring_radius, 1.0 / self.profile_curvature.abs()],
                }
            }
            PrimitiveType::Ellipsoid => self.to_ellipsoid()?,
        };
        (shape
            .get_point()
            .iter()
            .chain(&shape.get_size_parameters())
            .all(|value| value.is_finite()))
        .then_some(shape)
    }

    fn to_ellipsoid(self) -> Option<Shape> {
        let (hessian, gradient) = self.get_quadric_derivatives();
        let center = -hessian.try_inverse()? * gradient;
        let center_value = self.quadric[0] + gradient.dot(&center) / 2.0;
        let (eigenvalues, directions) = compute_sorted_eigenpairs(hessian / (-2.0 * center_value));
        (eigenvalues.z > 0.0).then(|| Shape::Ellipsoid {
            point: self.origin + self.axes * center,
            axes: [2, 1, 0].map(|i| self.axes * directions.column(i)),
            radii: [2, 1, 0].map(|i| eigenvalues[i].sqrt().recip()),
        })
    }
}
