//! Scenes of primitives trimmed by other primitives, and their ray intersections.

use crate::geometry::{Shape, Vec3};

const MAX_ROOT_ITERATIONS: usize = 30;

#[derive(Clone, Copy, Debug)]
pub struct BoundingSphere {
    pub centre: Vec3,
    pub radius: f64,
}

impl BoundingSphere {
    /// Returns the interval of distances over which a unit ray is inside the sphere.
    fn intersect_ray(&self, origin: Vec3, direction: Vec3) -> Option<(f64, f64)> {
        let offset = self.centre - origin;
        let midpoint = offset.dot(&direction);
        let half_chord_squared =
            self.radius * self.radius - (offset.norm_squared() - midpoint * midpoint);
        (half_chord_squared > 0.0).then(|| {
            let half_chord = half_chord_squared.sqrt();
            ((midpoint - half_chord).max(0.0), midpoint + half_chord)
        })
    }
}

/// The part of `shape` that lies in `bounds`, inside all of `inside_shapes` and outside all of
/// `outside_shapes`.
#[derive(Clone, Debug)]
pub struct TrimmedPrimitive {
    pub shape: Shape,
    pub bounds: BoundingSphere,
    pub inside_shapes: Vec<Shape>,
    pub outside_shapes: Vec<Shape>,
}

/// Surfaces that occlude each other.
#[derive(Clone, Debug, Default)]
pub struct PrimitiveScene {
    pub surfaces: Vec<TrimmedPrimitive>,
}

impl PrimitiveScene {
    /// Returns the distance along a unit ray to its first hit, and the index of the surface hit.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3) -> Option<(f64, usize)> {
        let mut nearest_hit: Option<(f64, usize)> = None;
        for (index, surface) in self.surfaces.iter().enumerate() {
            let max_range = nearest_hit.map_or(f64::INFINITY, |(range, _)| range);
            nearest_hit = surface
                .cast_ray(origin, direction, max_range)
                .map(|range| (range, index))
                .or(nearest_hit);
        }
        nearest_hit
    }
}

impl TrimmedPrimitive {
    pub fn new(shape: Shape, bounds: BoundingSphere) -> Self {
        Self { shape, bounds, inside_shapes: Vec::new(), outside_shapes: Vec::new() }
    }

    /// Trims the surface to the part that is also inside all of `shapes`.
    pub fn with_inside_shapes(mut self, shapes: impl IntoIterator<Item = Shape>) -> Self {
        self.inside_shapes.extend(shapes);
        self
    }

    fn is_in_trim_region(&self, position: Vec3) -> bool {
        self.inside_shapes.iter().all(|shape| shape.compute_distance(position) <= 0.0)
            && self.outside_shapes.iter().all(|shape| shape.compute_distance(position) > 0.0)
    }

    fn cast_ray(&self, origin: Vec3, direction: Vec3, max_range: f64) -> Option<f64> {
        let (near, far) = self.bounds.intersect_ray(origin, direction)?;
        let far = far.min(max_range);
        let is_valid_hit = |range: &f64| {
            (near..far).contains(range) && self.is_in_trim_region(origin + direction * *range)
        };
        let offset = origin - self.shape.get_point();
        // The quadric is `form(x, x) = level`, for a bilinear `form` and x relative to its origin.
        let intersect_quadric = |form: &dyn Fn(Vec3, Vec3) -> f64, level: f64| {
            let (a, b, c) =
                (form(direction, direction), form(offset, direction), form(offset, offset) - level);
            let q = -(b + (b * b - a * c).sqrt().copysign(b));
            [q / a, c / q].into_iter().filter(is_valid_hit).reduce(f64::min)
        };
        let create_axial_form = |axis: Vec3, axial_weight: f64| {
            move |u: Vec3, v: Vec3| u.dot(&v) - axial_weight * u.dot(&axis) * v.dot(&axis)
        };
        match self.shape {
            Shape::Plane { axis, .. } => {
                Some(-offset.dot(&axis) / direction.dot(&axis)).filter(is_valid_hit)
            }
            Shape::Sphere { radius, .. } => intersect_quadric(&|u, v| u.dot(&v), radius * radius),
            Shape::Cylinder { axis, radius, .. } => {
                intersect_quadric(&create_axial_form(axis, 1.0), radius * radius)
            }
            Shape::Cone { axis, half_angle_deg, .. } => {
                let axial_weight = half_angle_deg.to_radians().cos().powi(-2);
                intersect_quadric(&create_axial_form(axis, axial_weight), 0.0)
            }
            Shape::Ellipsoid { axes, radii, .. } => intersect_quadric(
                &|u, v| (0..3).map(|i| u.dot(&axes[i]) * v.dot(&axes[i]) / radii[i].powi(2)).sum(),
                1.0,
            ),
            Shape::Torus { radii: [_, minor_radius], .. } => {
                let min_step = 0.1 * minor_radius.min(self.bounds.radius);
                let compute_distance =
                    |range| self.shape.compute_distance(origin + direction * range);
                find_roots(compute_distance, near, far, min_step).find(is_valid_hit)
            }
        }
    }
}

/// Yields the roots of a signed distance along a ray in ascending order, by sphere tracing from
/// `near` to `far` in steps of at least `min_step`.
fn find_roots(
    compute_distance: impl Fn(f64) -> f64,
    near: f64,
    far: f64,
    min_step: f64,
) -> impl Iterator<Item = f64> {
    // Each sample is a (range, signed distance) pair.
    let mut current = (near, compute_distance(near));
    std::iter::from_fn(move || {
        while current.0 < far {
            let (mut previous, next_range) = (current, current.0 + current.1.abs().max(min_step));
            current = (next_range, compute_distance(next_range));
            if (previous.1 < 0.0) != (current.1 < 0.0) {
                // The Illinois variant of false position, which keeps the root bracketed.
                let mut latest = current;
                for _ in 0..MAX_ROOT_ITERATIONS {
                    let range =
                        latest.0 - latest.1 * (latest.0 - previous.0) / (latest.1 - previous.1);
                    let estimate = (range, compute_distance(range));
                    previous = if (estimate.1 < 0.0) == (latest.1 < 0.0) {
                        (previous.0, previous.1 / 2.0)
                    } else {
                        latest
                    };
                    latest = estimate;
                    if latest.1.abs() < 1e-9 * min_step {
                        break;
                    }
                }
                return Some(latest.0);
            }
        }
        None
    })
}
