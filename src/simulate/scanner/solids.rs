//! Basic solids as sets of trimmed surfaces, for building scenes.

use super::{BoundingSphere, PrimitiveScene, TrimmedPrimitive};
use crate::geometry::{Shape, Vec3};
use crate::util::SortByNumber;

/// Enlarges a bounding sphere so that it contains its solid strictly.
const BOUNDS_PADDING_FACTOR: f64 = 1.001;

/// The surfaces of one solid. Collect several solids into a [`PrimitiveScene`].
pub struct Solid(Vec<TrimmedPrimitive>);

fn create_half_space(point: Vec3, outward_normal: Vec3) -> Shape {
    Shape::Plane { point, axis: outward_normal }
}

impl Solid {
    /// The intersection of the interiors of `shapes`.
    fn from_intersection(shapes: &[Shape], bounds: BoundingSphere) -> Self {
        let trim_shape = |index: usize| {
            let other_shapes =
                shapes.iter().enumerate().filter(|(i, _)| *i != index).map(|(_, shape)| *shape);
            TrimmedPrimitive::new(shapes[index], bounds).with_inside_shapes(other_shapes)
        };
        Self((0..shapes.len()).map(trim_shape).collect())
    }

    fn from_closed_shape(shape: Shape, bounding_radius: f64) -> Self {
        let radius = BOUNDS_PADDING_FACTOR * bounding_radius;
        Self::from_intersection(&[shape], BoundingSphere { centre: shape.get_point(), radius })
    }

    /// An axis-aligned box with corners `min` and `max`.
    pub fn new_cuboid(min: [f64; 3], max: [f64; 3]) -> Self {
        let (min, max) = (Vec3::from(min), Vec3::from(max));
        let half_spaces: Vec<_> = (0..3)
            .map(|i| Vec3::ith(i, 1.0))
            .flat_map(|axis| [create_half_space(min, -axis), create_half_space(max, axis)])
            .collect();
        Self::from_intersection(
            &half_spaces,
            BoundingSphere { centre: (min + max) / 2.0, radius: 0.501 * (max - min).norm() },
        )
    }

    /// A conical frustum, or a cylinder if the radii are equal. The lateral surface comes first.
    pub fn new_frustum(
        start: [f64; 3],
        end: [f64; 3],
        [start_radius, end_radius]: [f64; 2],
    ) -> Self {
        let (start, end) = (Vec3::from(start), Vec3::from(end));
        let (axis, length) = ((end - start).normalize(), (end - start).norm());
        let slope = (end_radius - start_radius) / length;
        let lateral_surface = if slope == 0.0 {
            Shape::Cylinder { point: start, axis, radius: start_radius }
        } else {
            let half_angle_deg = slope.abs().atan().to_degrees();
            Shape::Cone {
                point: start - axis * start_radius / slope,
                axis: axis * slope.signum(),
                half_angle_deg,
            }
        };
        let bounds = BoundingSphere {
            centre: (start + end) / 2.0,
            radius: BOUNDS_PADDING_FACTOR * start_radius.max(end_radius).hypot(length / 2.0),
        };
        let shapes =
            [lateral_surface, create_half_space(start, -axis), create_half_space(end, axis)];
        Self::from_intersection(&shapes, bounds)
    }

    pub fn new_sphere(center: [f64; 3], radius: f64) -> Self {
        Self::from_closed_shape(Shape::Sphere { point: center.into(), radius }, radius)
    }

    /// `radii` are the semi-axes along x, y and z.
    pub fn new_ellipsoid(center: [f64; 3], radii: [f64; 3]) -> Self {
        let mut order = [0, 1, 2];
        order.sort_by_number(|&index| -radii[index]);
        let (axes, radii) = (order.map(|i| Vec3::ith(i, 1.0)), order.map(|i| radii[i]));
        Self::from_closed_shape(Shape::Ellipsoid { point: center.into(), axes, radii }, radii[0])
    }

    /// `radii` are the major and the minor radius.
    pub fn new_torus(center: [f64; 3], axis: [f64; 3], radii: [f64; 2]) -> Self {
        Self::from_closed_shape(
            Shape::Torus { point: center.into(), axis: Vec3::from(axis).normalize(), radii },
            radii[0] + radii[1],
        )
    }

    /// Keeps only the first surface, which removes the end caps of a frustum.
    pub fn without_caps(mut self) -> Self {
        self.0.truncate(1);
        self
    }

    /// Keeps only the part inside `shape`, without adding a surface along the cut.
    pub fn trim_to_shape(self, shape: Shape) -> Self {
        Self(self.0.into_iter().map(|surface| surface.with_inside_shapes([shape])).collect())
    }

    /// Adds a cylindrical through hole. The solid must be convex.
    pub fn with_hole(mut self, point: [f64; 3], axis: [f64; 3], radius: f64) -> Self {
        let cylinder =
            Shape::Cylinder { point: point.into(), axis: Vec3::from(axis).normalize(), radius };
        let first_surface = &self.0[0];
        let hole_surface = TrimmedPrimitive::new(cylinder, first_surface.bounds)
            .with_inside_shapes([first_surface.shape])
            .with_inside_shapes(first_surface.inside_shapes.clone());
        self.0.iter_mut().for_each(|surface| surface.outside_shapes.push(cylinder));
        self.0.push(hole_surface);
        self
    }
}

impl FromIterator<Solid> for PrimitiveScene {
    /// Overlapping solids need no trimming, because rays stop at the outermost surface.
    fn from_iter<I: IntoIterator<Item = Solid>>(solids: I) -> Self {
        Self { surfaces: solids.into_iter().flat_map(|solid| solid.0).collect() }
    }
}
