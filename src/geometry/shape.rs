//! The six primitives in their conventional parameters: axis, radius and angle.

use serde::{Deserialize, Serialize};

use super::{PrimitiveType, Vec3};

/// An unbounded surface. `point` is a centre, a cone's apex, or a point on the plane or axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Shape {
    Plane {
        point: Vec3,
        axis: Vec3,
    },
    Cylinder {
        point: Vec3,
        axis: Vec3,
        radius: f64,
    },
    /// `axis` points from the apex into the cone.
    Cone {
        point: Vec3,
        axis: Vec3,
        half_angle_deg: f64,
    },
    Sphere {
        point: Vec3,
        radius: f64,
    },
    /// Semi-axes, largest first, and their directions.
    Ellipsoid {
        point: Vec3,
        axes: [Vec3; 3],
        radii: [f64; 3],
    },
    /// `radii` are the major (ring) radius and the minor (tube) radius.
    Torus {
        point: Vec3,
        axis: Vec3,
        radii: [f64; 2],
    },
}

/// An unbounded line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub point: Vec3,
    /// A unit vector.
    pub direction: Vec3,
}

impl Line {
    /// The signed distance along the line from `point` to the projection of `position`.
    #[inline]
    pub fn compute_axial_coordinate(&self, position: Vec3) -> f64 {
        (position - self.point).dot(&self.direction)
    }

    /// The perpendicular offset from the line to `position`.
    #[inline]
    pub fn compute_radial_offset(&self, position: Vec3) -> Vec3 {
        position - self.point - self.direction * self.compute_axial_coordinate(position)
    }
}

impl Shape {
    pub fn get_primitive_type(&self) -> PrimitiveType {
        match self {
            Self::Plane { .. } => PrimitiveType::Plane,
            Self::Cylinder { .. } => PrimitiveType::Cylinder,
            Self::Cone { .. } => PrimitiveType::Cone,
            Self::Sphere { .. } => PrimitiveType::Sphere,
            Self::Ellipsoid { .. } => PrimitiveType::Ellipsoid,
            Self::Torus { .. } => PrimitiveType::Torus,
        }
    }

    /// The center, a cone's apex, or a point on the plane or on a cylinder's axis.
    pub fn get_point(&self) -> Vec3 {
        let (Self::Plane { point, .. }
        | Self::Cylinder { point, .. }
        | Self::Cone { point, .. }
        | Self::Sphere { point, .. }
        | Self::Ellipsoid { point, .. }
        | Self::Torus { point, .. }) = *self;
        point
    }

    /// A plane's normal, the axis of revolution, or an ellipsoid's longest axis.
    pub fn get_axis(&self) -> Option<Vec3> {
        match *self {
            Self::Plane { axis, .. }
            | Self::Cylinder { axis, .. }
            | Self::Cone { axis, .. }
            | Self::Torus { axis, .. }
            | Self::Ellipsoid { axes: [axis, ..], .. } => Some(axis),
            Self::Sphere { .. } => None,
        }
    }

    /// The axis of a cylinder, cone or torus.
    pub fn get_axis_line(&self) -> Option<Line> {
        let is_revolved =
            matches!(self, Self::Cylinder { .. } | Self::Cone { .. } | Self::Torus { .. });
        self.get_axis()
            .filter(|_| is_revolved)
            .map(|direction| Line { point: self.get_point(), direction })
    }

    /// The axial coordinate of `position` relative to [`Self::get_point`], and its radial offset.
    pub fn compute_axial_and_radial(&self, position: Vec3) -> (f64, Vec3) {
        let line = Line { point: self.get_point(), direction: self.get_axis().unwrap_or_default() };
        (line.compute_axial_coordinate(position), line.compute_radial_offset(position))
    }

    /// Signed distance, negative inside (behind, for a plane). First order for an ellipsoid.
    pub fn compute_distance(&self, position: Vec3) -> f64 {
        let (axial, radial) = self.compute_axial_and_radial(position);
        match *self {
            Self::Plane { .. } => axial,
            Self::Cylinder { radius, .. } | Self::Sphere { radius, .. } => radial.norm() - radius,
            Self::Cone { half_angle_deg, .. } => {
                let (sin, cos) = half_angle_deg.to_radians().sin_cos();
                radial.norm() * cos - axial * sin
            }
            Self::Torus { radii: [ring_radius, tube_radius], .. } => {
                ((radial.norm() - ring_radius).powi(2) + axial * axial).sqrt() - tube_radius
            }
            Self::Ellipsoid { point, axes, radii } => {
                let normalized = Vec3::from_fn(|i, _| (position - point).dot(&axes[i]) / radii[i]);
                let gradient_norm = normalized.component_div(&Vec3::from(radii)).norm();
                if gradient_norm > 0.0 {
                    (normalized.norm() - 1.0) * normalized.norm() / gradient_norm
                } else {
                    -radii[2]
                }
            }
        }
    }

    /// The outward unit normal at a position on or near the surface.
    pub fn compute_normal(&self, position: Vec3) -> Vec3 {
        let (axial, radial) = self.compute_axial_and_radial(position);
        let outward = radial.try_normalize(0.0).unwrap_or_default();
        let gradient = match *self {
            Self::Plane { axis, .. } => axis,
            Self::Cylinder { .. } | Self::Sphere { .. } => outward,
            Self::Cone { axis, half_angle_deg, .. } => {
                outward - axis * half_angle_deg.to_radians().tan()
            }
            Self::Torus { axis, radii: [ring_radius, _], .. } => {
                radial - ring_radius * outward + axial * axis
            }
            Self::Ellipsoid { point, axes, radii } => {
                (0..3).map(|i| axes[i] * (position - point).dot(&axes[i]) / radii[i].powi(2)).sum()
            }
        };
        gradient.try_normalize(0.0).unwrap_or_else(Vec3::z)
    }

    /// The shape after a similarity transform, given by its effect on points, directions and
    /// lengths.
    pub fn apply_similarity(
        mut self,
        transform_point: impl Fn(Vec3) -> Vec3,
        transform_direction: impl Fn(Vec3) -> Vec3,
        scale: f64,
    ) -> Self {
        let (point, directions, lengths): (_, &mut [Vec3], &mut [f64]) = match &mut self {
            Self::Plane { point, axis } | Self::Cone { point, axis, .. } => {
                (point, std::slice::from_mut(axis), &mut [])
            }
            Self::Cylinder { point, axis, radius } => {
                (point, std::slice::from_mut(axis), std::slice::from_mut(radius))
            }
            Self::Sphere { point, radius } => (point, &mut [], std::slice::from_mut(radius)),
            Self::Ellipsoid { point, axes, radii } => (point, axes, radii),
            Self::Torus { point, axis, radii } => (point, std::slice::from_mut(axis), radii),
        };
        *point = transform_point(*point);
        directions.iter_mut().for_each(|direction| *direction = transform_direction(*direction));
        lengths.iter_mut().for_each(|length| *length *= scale);
        self
    }

    /// The parameters that are invariant to rigid transforms: radii, or a cone's half angle.
    pub fn get_size_parameters(&self) -> Vec<f64> {
        match *self {
            Self::Plane { .. } => Vec::new(),
            Self::Cylinder { radius, .. } | Self::Sphere { radius, .. } => vec![radius],
            Self::Cone { half_angle_deg, .. } => vec![half_angle_deg],
            Self::Ellipsoid { radii, .. } => radii.into(),
            Self::Torus { radii, .. } => radii.into(),
        }
    }
}
