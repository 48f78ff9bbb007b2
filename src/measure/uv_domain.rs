//! The UV parameterization of a shape, and the parameter ranges that a face covers.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;

use crate::geometry::{Mat3, Moments, Point, Shape, Vec3, build_basis, build_basis_from_z, to_f64};
use crate::surface_model::FittedFace;
use crate::util::SortByNumber;

/// A polar range that ends within this many point spacings of a pole is extended to the pole.
const POLE_GAP_SPACINGS: f64 = 3.0;
/// An angular gap below this many point spacings is attributed to sampling.
const MAX_SAMPLING_GAP_SPACINGS: f64 = 2.5;
/// An angular gap of at least this size is never attributed to sampling.
const MAX_SAMPLING_GAP_RADIANS: f64 = 1.2;
/// In rounding errors of a mesh. Vertices that are closer than this coincide.
const MIN_SEPARATION_ERRORS: f64 = 100.0;

/// On a plane, x and y. Otherwise u is the angle about the axis, and v is the axial coordinate, the
/// polar angle, or the angle around the tube.
pub(super) type UvPoint = Vector2<f64>;

pub(super) struct UvDomain {
    pub shape: Shape,
    pub axes: Mat3,
    /// The start and end of each coordinate.
    pub ranges: [(f64, f64); 2],
}

impl UvDomain {
    /// The domain that bounds `face` most tightly.
    pub fn from_face(face: &FittedFace) -> Self {
        let (shape, spacing) = (face.shape, face.sample_spacing);
        // The triangles of an exact face end where it does. They do not show a pole that they cover.
        let points = match (&face.patch, shape) {
            (Some(patch), Shape::Sphere { .. } | Shape::Ellipsoid { .. }) => {
                &[&patch.vertices[..], &face.sample].concat()
            }
            (Some(patch), _) => &patch.vertices,
            (None, _) => &face.sample,
        };
        let mut domain = Self { shape, axes: Mat3::identity(), ranges: [(0.0, 0.0); 2] };
        let centroid = match face.patch {
            Some(_) => face.centroid,
            None => Moments::from_points(points.iter().copied()).mean,
        };
        domain.axes = match shape {
            Shape::Plane { axis, .. } => find_min_area_axes(axis, points),
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => {
                build_basis_from_z(domain.to_unit_sphere(centroid - shape.get_point()))
            }
            _ => build_basis_from_z(shape.get_axis().unwrap_or_default()),
        };
        let uv_points: Vec<UvPoint> =
            points.iter().map(|&point| domain.compute_uv(to_f64(point))).collect();
        let [u_values, v_values] =
            [0, 1].map(|i| uv_points.iter().map(|uv| uv[i]).collect::<Vec<_>>());
        let radius = points
            .iter()
            .map(|&point| shape.compute_axial_and_radial(to_f64(point)).1.norm())
            .sum::<f64>()
            / points.len() as f64;
        let find_arc = |angles: Vec<f64>, radius: f64| match &face.patch {
            Some(patch) => {
                // A cone's apex has no angle.
                let is_off_axis = |&vertex: &u32| {
                    let offset = shape.compute_axial_and_radial(to_f64(points[vertex as usize])).1;
                    offset.norm() > MIN_SEPARATION_ERRORS * patch.max_error
                };
                let cover_triangle = |triangle: &[u32; 3]| {
                    find_short_arc(
                        triangle.iter().copied().filter(is_off_axis).map(|v| angles[v as usize]),
                    )
                };
                let max_gap = MIN_SEPARATION_ERRORS * patch.max_error / radius;
                find_angular_range(
                    patch.triangles.iter().filter_map(cover_triangle).collect(),
                    max_gap,
                )
            }
            None => find_angular_range(
                angles.into_iter().map(|angle| (angle, angle)).collect(),
                (MAX_SAMPLING_GAP_SPACINGS * spacing / radius).min(MAX_SAMPLING_GAP_RADIANS),
            ),
        };
        domain.ranges = match shape {
            Shape::Plane { .. } => [find_range(u_values), find_range(v_values)],
            Shape::Cylinder { .. } | Shape::Cone { .. } => {
                [find_arc(u_values, radius), find_range(v_values)]
            }
            Shape::Torus { radii: [_, tube_radius], .. } => {
                [find_arc(u_values, radius), find_arc(v_values, tube_radius)]
            }
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => {
                let (min_polar_angle, max_polar_angle) = find_range(v_values);
                let pole_gap = POLE_GAP_SPACINGS * spacing / shape.get_size_parameters()[0];
                [
                    (-PI, PI),
                    (
                        if min_polar_angle < pole_gap { 0.0 } else { min_polar_angle },
                        if max_polar_angle > PI - pole_gap { PI } else { max_polar_angle },
                    ),
                ]
            }
        };
        domain
    }

    /// Maps an `offset` from the center of a sphere or ellipsoid to the unit sphere's space.
    fn to_unit_sphere(&self, offset: Vec3) -> Vec3 {
        self.scale_by_radii(offset, f64::recip)
    }

    fn scale_by_radii(&self, offset: Vec3, compute_factor: fn(f64) -> f64) -> Vec3 {
        match self.shape {
            Shape::Ellipsoid { axes, radii, .. } => {
                (0..3).map(|i| axes[i] * offset.dot(&axes[i]) * compute_factor(radii[i])).sum()
            }
            Shape::Sphere { radius, .. } => offset * compute_factor(radius),
            _ => offset,
        }
    }

    fn compute_uv(&self, position: Vec3) -> UvPoint {
        let local = self.axes.tr_mul(&self.to_unit_sphere(position - self.shape.get_point()));
        let (angle, radius) = (local.y.atan2(local.x), local.xy().norm());
        match self.shape {
            Shape::Plane { .. } => local.xy(),
            Shape::Cylinder { .. } | Shape::Cone { .. } => UvPoint::new(angle, local.z),
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => {
                UvPoint::new(angle, radius.atan2(local.z))
            }
            Shape::Torus { radii: [ring_radius, _], .. } => {
                UvPoint::new(angle, local.z.atan2(radius - ring_radius))
            }
        }
    }

    /// The position at these `fractions` of the two ranges.
    pub fn compute_position(&self, fractions: [f64; 2]) -> Vec3 {
        let [u, v] = [0, 1].map(|i| self.ranges[i].0 + fractions[i] * self.get_range_length(i));
        let revolve_point =
            |radius: f64, height: f64| Vec3::new(radius * u.cos(), radius * u.sin(), height);
        let local = match self.shape {
            Shape::Plane { .. } => Vec3::new(u, v, 0.0),
            Shape::Cylinder { radius, .. } => revolve_point(radius, v),
            Shape::Cone { half_angle_deg, .. } => {
                revolve_point(v * half_angle_deg.to_radians().tan(), v)
            }
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => revolve_point(v.sin(), v.cos()),
            Shape::Torus { radii: [ring_radius, tube_radius], .. } => {
                revolve_point(ring_radius + tube_radius * v.cos(), tube_radius * v.sin())
            }
        };
        self.shape.get_point() + self.scale_by_radii(self.axes * local, |radius| radius)
    }

    pub fn get_range_length(&self, coordinate: usize) -> f64 {
        self.ranges[coordinate].1 - self.ranges[coordinate].0
    }
}

fn find_range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// The range of `angles`, which are within half a turn of each other. It starts from -π to π.
fn find_short_arc(mut angles: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let wrap_angle = |angle: f64| (angle + PI).rem_euclid(TAU) - PI;
    let first = angles.next()?;
    let (low, high) = (angles.map(|angle| wrap_angle(angle - first)))
        .fold((0.0, 0.0), |(low, high), offset| (offset.min(low), offset.max(high)));
    let start = wrap_angle(first + low);
    Some((start, start + high - low))
}

/// The range that covers `arcs`: the full circle minus their widest gap, or the full circle if that
/// gap is below `max_gap`.
fn find_angular_range(mut arcs: Vec<(f64, f64)>, max_gap: f64) -> (f64, f64) {
    arcs.sort_by_number(|arc| arc.0);
    let mut covered_end = arcs.iter().map(|arc| arc.1).fold(f64::NEG_INFINITY, f64::max) - TAU;
    let (mut range, mut widest_gap) = ((-PI, PI), max_gap);
    for (start, end) in arcs {
        if start - covered_end > widest_gap {
            (range, widest_gap) = ((start, covered_end + TAU), start - covered_end);
        }
        covered_end = covered_end.max(end);
    }
    range
}

/// The axes of the minimum-area rectangle around planar `points`.
fn find_min_area_axes(normal: Vec3, points: &[Point]) -> Mat3 {
    /// One side of the rectangle lies along an edge of the hull. A round outline has many equal ones.
    const MAX_EDGE_COUNT: usize = 64;
    let base = build_basis_from_z(normal);
    let hull =
        compute_convex_hull(points.iter().map(|&point| base.tr_mul(&to_f64(point)).xy()).collect());
    let mut edges: Vec<UvPoint> =
        hull.iter().zip(hull.iter().cycle().skip(1)).map(|(start, end)| end - start).collect();
    edges.sort_by_number(|edge| -edge.norm_squared());
    let compute_area = |direction: UvPoint| {
        let measure_length = |axis: UvPoint| {
            let (low, high) = find_range(hull.iter().map(|point| point.dot(&axis)));
            high - low
        };
        (
            measure_length(direction) * measure_length(UvPoint::new(-direction.y, direction.x)),
            direction,
        )
    };
    let direction = (edges.iter().take(MAX_EDGE_COUNT).filter_map(|edge| edge.try_normalize(0.0)))
        .map(compute_area)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(UvPoint::x(), |(_, direction)| direction);
    build_basis(normal, base * direction.push(0.0))
}

/// Andrew's monotone chain, counterclockwise.
fn compute_convex_hull(mut points: Vec<UvPoint>) -> Vec<UvPoint> {
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let build_chain = |points: &mut dyn Iterator<Item = &UvPoint>| {
        let mut chain: Vec<UvPoint> = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp(&(point - a)) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [build_chain(&mut points.iter()), build_chain(&mut points.iter().rev())].concat()
}
