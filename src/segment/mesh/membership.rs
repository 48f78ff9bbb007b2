//! Tests whether a facet is part of the tessellation of a surface.

use super::facets::Facets;
use crate::fit::{DistanceEvaluator, Surface};
use crate::geometry::{PrimitiveType, Vec3, Vec3x4, compute_triangle_centroid, to_f32, to_f64};
use crate::segment::MeshOptions;

/// The cosine of the largest angle between a planar polygon and the surface that it tessellates.
const MIN_POLYGON_COSINE: f64 = 0.87;
/// Three consecutive vertices of a curved boundary make a triangle that is tilted against the surface,
/// by up to the angle with this cosine.
const MIN_TRIANGLE_COSINE: f64 = 0.26;
/// Normals are evaluated this fraction of the way from a corner to the centroid, off a cone's apex.
const CORNER_INSET: f64 = 0.01;
/// A facet of a doubly curved surface spans this much more along its diagonal than along its sides.
const DIAGONAL_FACTOR: f32 = 1.4;

pub(super) struct MembershipTest<'a> {
    facets: &'a Facets<'a>,
    evaluator: DistanceEvaluator,
    tolerance: f32,
    max_span: f32,
}

impl<'a> MembershipTest<'a> {
    /// `tolerance` limits the distance of a vertex from `surface`.
    pub fn new(
        facets: &'a Facets<'a>,
        surface: &Surface,
        tolerance: f32,
        options: &MeshOptions,
    ) -> Self {
        let is_ruled = matches!(surface.kind, PrimitiveType::Cylinder | PrimitiveType::Cone);
        Self {
            facets,
            evaluator: surface.to_evaluator(),
            tolerance,
            max_span: options.max_facet_angle * if is_ruled { 1.0 } else { DIAGONAL_FACTOR },
        }
    }

    /// Whether the corners of `triangle` are on the surface.
    pub fn contains_corners(&self, triangle: u32) -> bool {
        let mesh = self.facets.mesh;
        let [a, b, c] = mesh.triangles[triangle as usize].map(|v| mesh.vertices[v as usize]);
        let distances = self.evaluator.evaluate_lanes(Vec3x4::new([a, b, c, c])).0.to_array();
        distances.iter().all(|distance| distance.abs() <= self.tolerance)
    }

    /// Whether `facet` is one triangle with its corners on the surface, at any angle to it.
    pub fn contains_triangle(&self, facet: u32) -> bool {
        matches!(*self.facets.get_triangles(facet), [triangle] if self.contains_corners(triangle))
    }

    /// The largest angle between the surface's normals on `facet`, if the facet is a regular part of
    /// the surface, with its normal along `sign` times the surface's.
    pub fn measure_span(&self, facet: u32, sign: f64) -> Option<f32> {
        let (triangles, mut max_chord) = (self.facets.get_triangles(facet), 0.0);
        let min_cosine =
            if triangles.len() == 1 { MIN_TRIANGLE_COSINE } else { MIN_POLYGON_COSINE };
        for &triangle in triangles {
            if !self.contains_corners(triangle) {
                return None;
            }
            let [a, b, c] = self.facets.mesh.get_corners(triangle);
            let centroid = compute_triangle_centroid([a, b, c]);
            let probes =
                [a, b, c, centroid].map(|point| to_f32(point.lerp(&centroid, CORNER_INSET)));
            let normals = self.evaluator.evaluate_lanes(Vec3x4::new(probes)).1;
            if sign * to_f64(normals.get_lane(3)).dot(&self.facets.get_normal(facet)) < min_cosine {
                return None;
            }
            let [a, b, c] = [0, 1, 2].map(|lane| to_f64(normals.get_lane(lane)));
            max_chord = [a - b, b - c, c - a].iter().map(Vec3::norm).fold(max_chord, f64::max);
        }
        Some(2.0 * (max_chord as f32 / 2.0).asin()).filter(|&span| span < self.max_span)
    }
}
