//! Signed distance to a [`Surface`] and its derivatives, four points at a time.

use wide::f32x4;

use super::Surface;
use crate::geometry::{
    LanePadding, Point, PrimitiveType, Vec3, Vec3x4, pack_points, to_f32, to_f64,
};

/// Calls a function with the primitive type's parameter count as its const argument.
macro_rules! dispatch_by_kind {
    ($kind:expr, $($path:ident).+($($argument:expr),*)) => {
        match $kind {
            PrimitiveType::Plane => $($path).+::<3>($($argument),*),
            PrimitiveType::Sphere => $($path).+::<4>($($argument),*),
            PrimitiveType::Cylinder => $($path).+::<5>($($argument),*),
            PrimitiveType::Cone => $($path).+::<6>($($argument),*),
            PrimitiveType::Torus => $($path).+::<7>($($argument),*),
            PrimitiveType::Ellipsoid => $($path).+::<9>($($argument),*),
        }
    };
}
pub(super) use dispatch_by_kind;

/// A surface's parameters in SIMD lanes, for evaluating many points.
#[derive(Clone)]
pub struct DistanceEvaluator {
    kind: PrimitiveType,
    origin: Vec3x4,
    axes: [Vec3x4; 3],
    /// `revolution_curvature`, the sine and cosine of `tilt`, and `profile_curvature`; or the
    /// quadric's coefficients.
    terms: [f32x4; 9],
}

pub(super) struct ResidualEvaluation<const N: usize> {
    pub distance: f32x4,
    /// In the surface's local axes.
    normal: Vec3x4,
    /// The derivative of `distance` by each parameter of [`Surface::apply_step`].
    pub jacobian: [f32x4; N],
}

/// Distance to a circle or sphere through the origin, with normal `u` and curvature `k`. A field
/// `d_x` is the distance's derivative by x.
struct CircleDistance {
    distance: f32x4,
    d_u: f32x4,
    /// Multiplied by a tangential offset, this is the derivative by that offset.
    d_tangent: f32x4,
    d_k: f32x4,
}

impl CircleDistance {
    #[inline(always)]
    fn new(u: f32x4, tangent_squared: f32x4, k: f32x4) -> Self {
        let (gradient_u, offset_squared) = (f32x4::ONE + k * u, u * u + tangent_squared);
        let gradient_norm = (gradient_u * gradient_u + k * k * tangent_squared + EPSILON).sqrt();
        let distance = (u + u + k * offset_squared) / (f32x4::ONE + gradient_norm);
        let inverse_norm = f32x4::ONE / gradient_norm;
        let d_k = (offset_squared - distance * distance) * f32x4::HALF * inverse_norm;
        Self { distance, d_u: gradient_u * inverse_norm, d_tangent: k * inverse_norm, d_k }
    }
}

/// Prevents division by zero for points on an axis or at a center.
const EPSILON: f32x4 = f32x4::from_array([1e-20; 4]);

impl Surface {
    /// Converts the surface to `f32` lanes. Reuse the result for many points.
    pub fn to_evaluator(&self) -> DistanceEvaluator {
        DistanceEvaluator::new(self)
    }
}

impl DistanceEvaluator {
    fn new(surface: &Surface) -> Self {
        let mut terms = surface.quadric;
        if surface.kind != PrimitiveType::Ellipsoid {
            let (sin, cos) = surface.get_tilt_sin_cos();
            terms[..4].copy_from_slice(&[
                surface.revolution_curvature,
                sin,
                cos,
                surface.profile_curvature,
            ]);
        }
        Self {
            kind: surface.kind,
            origin: Vec3x4::splat(to_f32(surface.origin)),
            axes: [0, 1, 2].map(|i| Vec3x4::splat(to_f32(surface.axes.column(i).into()))),
            terms: terms.map(|term| f32x4::splat(term as f32)),
        }
    }

    /// The parameter count `N` selects the primitive type. Outputs that the caller does not use are
    /// optimized away.
    #[inline(always)]
    pub(super) fn evaluate_residuals<const N: usize>(
        &self,
        points: Vec3x4,
    ) -> ResidualEvaluation<N> {
        let offset = points - self.origin;
        let local = Vec3x4 {
            x: offset.dot(self.axes[0]),
            y: offset.dot(self.axes[1]),
            z: offset.dot(self.axes[2]),
        };
        if N == 9 { self.evaluate_quadric(local) } else { self.evaluate_revolved(local) }
    }

    #[inline(always)]
    fn evaluate_revolved<const N: usize>(&self, local: Vec3x4) -> ResidualEvaluation<N> {
        let (Vec3x4 { x, y, z }, zero) = (local, f32x4::ZERO);
        let [revolution_curvature, sin, cos, profile_curvature, ..] = self.terms;
        let ring = CircleDistance::new(
            z,
            if N == 4 { x * x + y * y } else { y * y },
            revolution_curvature,
        );
        // (u, v) are the coordinates in the profile's plane, along its normal and its tangent.
        let (u, v) = (ring.distance * cos + x * sin, x * cos - ring.distance * sin);
        let profile = CircleDistance::new(u, v * v, profile_curvature);
        let (distance, d_u, d_v) = match N {
            3 => (z, f32x4::ONE, zero),
            4 | 5 => (ring.distance, f32x4::ONE, zero),
            6 => (u, f32x4::ONE, zero),
            _ => (profile.distance, profile.d_u, profile.d_tangent * v),
        };
        let d_ring = if N < 6 { f32x4::ONE } else { d_u * cos - d_v * sin };
        let normal = match N {
            3 => Vec3x4 { x: zero, y: zero, z: f32x4::ONE },
            4 => Vec3x4 { x: ring.d_tangent * x, y: ring.d_tangent * y, z: ring.d_u },
            5 => Vec3x4 { x: zero, y: ring.d_tangent * y, z: ring.d_u },
            _ => Vec3x4 {
                x: d_u * sin + d_v * cos,
                y: d_ring * ring.d_tangent * y,
                z: d_ring * ring.d_u,
            },
        };
        let d_translation = if N < 6 { -normal.z } else { -(normal.x * sin + normal.z * cos) };
        let d_rotation = normal.cross(local);
        let jacobian = [
            d_translation,
            d_rotation.x,
            d_rotation.y,
            d_ring * ring.d_k,
            d_rotation.z,
            d_u * v - d_v * u,
            profile.d_k,
        ];
        ResidualEvaluation { distance, normal, jacobian: std::array::from_fn(|i| jacobian[i % 7]) }
    }

    /// The implicit function divided by its gradient's norm: the distance to first order.
    #[inline(always)]
    fn evaluate_quadric<const N: usize>(
        &self,
        Vec3x4 { x, y, z }: Vec3x4,
    ) -> ResidualEvaluation<N> {
        let [constant, linear_x, linear_y, xx, yy, zz, xy, xz, yz] = self.terms;
        let gradient = Vec3x4 {
            x: linear_x + xx * x + xy * y + xz * z,
            y: linear_y + xy * x + yy * y + yz * z,
            z: f32x4::ONE + xz * x + yz * y + zz * z,
        };
        let implicit_value = constant
            + ((gradient.x + linear_x) * x
                + (gradient.y + linear_y) * y
                + (gradient.z + f32x4::ONE) * z)
                * f32x4::HALF;
        let inverse_norm = f32x4::ONE / (gradient.norm_squared() + EPSILON).sqrt();
        let (distance, normal) = (implicit_value * inverse_norm, gradient * inverse_norm);
        // Each derivative is its monomial at the foot point, which prevents noise from biasing the
        // fit.
        let Vec3x4 { x, y, z } = Vec3x4 { x, y, z } - normal * distance;
        let half = f32x4::HALF;
        let monomials =
            [f32x4::ONE, x, y, x * x * half, y * y * half, z * z * half, x * y, x * z, y * z];
        ResidualEvaluation {
            distance,
            normal,
            jacobian: std::array::from_fn(|i| monomials[i] * inverse_norm),
        }
    }

    /// The signed distances of the `points` at `indices`.
    pub fn compute_distances(&self, points: &[Point], indices: &[u32]) -> Vec<f32> {
        dispatch_by_kind!(self.kind, self.compute_distances_as(points, indices))
    }

    fn compute_distances_as<const N: usize>(&self, points: &[Point], indices: &[u32]) -> Vec<f32> {
        let mut distances = Vec::with_capacity(indices.len() + 3);
        let get_point = |index: u32| points[index as usize];
        for (lanes, _) in pack_points(indices, get_point, LanePadding::RepeatLast) {
            distances.extend(self.evaluate_residuals::<N>(lanes).distance.to_array());
        }
        distances.truncate(indices.len());
        distances
    }

    /// The signed distance of `point`, positive on the side that [`Self::compute_normal`] points to.
    #[inline]
    pub fn compute_distance(&self, point: Point) -> f32 {
        dispatch_by_kind!(self.kind, self.compute_distance_as(point))
    }

    fn compute_distance_as<const N: usize>(&self, point: Point) -> f32 {
        self.evaluate_residuals::<N>(Vec3x4::splat(point)).distance.as_array()[0]
    }

    /// The unit normal near `point`, towards positive distances.
    pub fn compute_normal(&self, point: Point) -> Vec3 {
        to_f64(self.compute_distance_and_normal(point).1)
    }

    /// The signed distance of `point` and the unit normal there, in one evaluation.
    #[inline]
    pub fn compute_distance_and_normal(&self, point: Point) -> (f32, Point) {
        let (distances, normals) = self.evaluate_lanes(Vec3x4::splat(point));
        (distances.as_array()[0], normals.get_lane(0))
    }

    /// The signed distances of four points, and the unit normals there.
    #[inline]
    pub fn evaluate_lanes(&self, points: Vec3x4) -> (f32x4, Vec3x4) {
        dispatch_by_kind!(self.kind, self.evaluate_lanes_as(points))
    }

    #[inline]
    fn evaluate_lanes_as<const N: usize>(&self, points: Vec3x4) -> (f32x4, Vec3x4) {
        let ResidualEvaluation { distance, normal, .. } = self.evaluate_residuals::<N>(points);
        (distance, self.axes[0] * normal.x + self.axes[1] * normal.y + self.axes[2] * normal.z)
    }

    /// The position on the surface that is nearest to `point`.
    pub fn project_point(&self, point: Point) -> Vec3 {
        to_f64(point) - self.compute_normal(point) * f64::from(self.compute_distance(point))
    }
}
