//! Judges whether the vertices on a surface are more than any such surface could be made to pass
//! through. Three parallel edges always lie on a cylinder, and three coaxial circles on a torus.

use std::f64::consts::TAU;

use crate::geometry::{Point, Shape, build_basis_from_z, to_f64};
use crate::segment::MeshOptions;

/// Vertices that are this many tolerances apart are at different steps of an arc.
const MIN_STEP_TOLERANCES: f64 = 10.0;
/// Two rings or two meridians of any surface of revolution lie on a sphere; this many vertices with
/// an interior one do not.
const MIN_SPHERE_VERTEX_COUNT: usize = 7;
/// Two steps along the tube by two along the ring.
const MIN_TORUS_VERTEX_COUNT: usize = 9;
/// Three times an ellipsoid's parameters, since symmetry makes many vertices redundant.
const MIN_ELLIPSOID_VERTEX_COUNT: usize = 27;

/// How well a set of vertices establishes a surface, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Support {
    None,
    /// An arc of two equal steps. That is also a symmetric roof, unless it blends into a neighbor.
    TwoSteps,
    /// More vertices than a coincidence or a symmetry explains: four steps, or three equal ones.
    Full,
}

/// `vertices` are within `tolerance` of `shape`. `has_interior_vertex` says whether the facets are
/// more than a single strip.
pub(super) fn assess_support(
    shape: &Shape,
    vertices: &[Point],
    has_interior_vertex: impl FnOnce() -> bool,
    tolerance: f32,
    options: &MeshOptions,
) -> Support {
    let axes = build_basis_from_z(shape.get_axis().unwrap_or_default());
    let offsets = vertices.iter().map(|&vertex| axes.tr_mul(&(to_f64(vertex) - shape.get_point())));
    let min_step = MIN_STEP_TOLERANCES * f64::from(tolerance);
    let assess_ring = || {
        let radius = offsets.clone().map(|offset| offset.xy().norm()).fold(0.0, f64::max);
        // A cone's apex has no angle.
        let rim = offsets.clone().filter(|offset| offset.xy().norm() > 0.01 * radius);
        assess_arc(rim.map(|offset| offset.y.atan2(offset.x)).collect(), min_step / radius, options)
    };
    let require_vertices = |min_count: usize| {
        if vertices.len() >= min_count && has_interior_vertex() {
            Support::Full
        } else {
            Support::None
        }
    };
    match *shape {
        Shape::Plane { .. } => Support::Full,
        Shape::Cylinder { .. } | Shape::Cone { .. } => assess_ring(),
        Shape::Sphere { .. } => require_vertices(MIN_SPHERE_VERTEX_COUNT),
        Shape::Ellipsoid { .. } => require_vertices(MIN_ELLIPSOID_VERTEX_COUNT),
        Shape::Torus { radii: [ring_radius, tube_radius], .. } => {
            let angles =
                offsets.clone().map(|offset| offset.z.atan2(offset.xy().norm() - ring_radius));
            let tube_support = assess_arc(angles.collect(), min_step / tube_radius, options);
            tube_support.min(require_vertices(MIN_TORUS_VERTEX_COUNT))
        }
    }
}

/// The support that vertices at these `angles` give a circle.
fn assess_arc(mut angles: Vec<f64>, min_step: f64, options: &MeshOptions) -> Support {
    angles.sort_unstable_by(f64::total_cmp);
    angles.extend(angles.first().map(|first| first + TAU));
    let mut steps: Vec<f64> =
        angles.array_windows().map(|[a, b]| b - a).filter(|&step| step > min_step).collect();
    steps.sort_unstable_by(f64::total_cmp);
    // The largest is the part of the circle that the arc leaves open.
    steps.pop();
    match steps[..] {
        // The normals of a flat hexagonal pyramid differ as little as those of a fine cone.
        [min, ..] if min > f64::from(options.max_facet_angle) => Support::None,
        [_, _, _, _, ..] => Support::Full,
        [min, _, max] if max < options.max_step_ratio * min => Support::Full,
        [min, max] if max < options.max_step_ratio * min => Support::TwoSteps,
        _ => Support::None,
    }
}
