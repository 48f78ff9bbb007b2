//! Finds the point or triangle of a layer that is under a pixel.

use super::camera::Camera;
use super::layer::{Layer, Topology};
use surflet::geometry::{Vec3, to_f64};

/// Maximum distance from a click to a picked point, in CSS pixels.
const PICK_RADIUS_PIXELS: f64 = 9.0;
/// When picking, one pixel of distance from the click costs as much as this many pixels of depth.
const PICK_DISTANCE_WEIGHT: f64 = 6.0;

/// A picked vertex of the first layer.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// Of a triangle, the corner that is nearest to the click.
    pub index: usize,
    /// The point itself, or where the click meets the triangle.
    pub position: Vec3,
    pub eye: Vec3,
    /// Whether Shift, Ctrl or Cmd was held.
    pub is_additive: bool,
}

/// A vertex under the click: its depth, its index, and the picked position in the layer's coordinates.
type Hit = (f64, usize, Vec3);

impl Pick {
    /// The frontmost visible point or triangle of `layer` at `pixel`, which is in CSS pixels.
    pub(super) fn find(
        layer: &Layer,
        camera: &Camera,
        pixel: [f64; 2],
        is_additive: bool,
    ) -> Option<Self> {
        let view = (camera.view_matrix() * layer.scene_from_layer).cast::<f64>();
        let focal_length = camera.focal_length();
        // In view coordinates, at unit depth.
        let ray = Vec3::new(
            (pixel[0] - camera.viewport_size[0] / 2.0) / focal_length,
            (camera.viewport_size[1] / 2.0 - pixel[1]) / focal_length,
            -1.0,
        );
        let get_vertex = |index: usize| to_f64(layer.vertices[index]);
        let to_view = |vertex: Vec3| (view * vertex.push(1.0)).xyz();
        let hit_point = |index: usize| {
            let position = to_view(get_vertex(index));
            let offset = (position.xy() / -position.z - ray.xy()).norm();
            (position.z < 0.0 && offset * focal_length < PICK_RADIUS_PIXELS).then(|| {
                (-position.z * (1.0 + PICK_DISTANCE_WEIGHT * offset), index, get_vertex(index))
            })
        };
        let hit_triangle = |first: usize| {
            let corners = [0, 1, 2].map(|corner| get_vertex(first + corner));
            let [a, b, c] = corners.map(to_view);
            // The volumes that the ray spans with each edge are its barycentric coordinates.
            let volumes =
                Vec3::new(ray.dot(&b.cross(&c)), ray.dot(&c.cross(&a)), ray.dot(&a.cross(&b)));
            let weights = volumes / volumes.sum();
            let depth = -weights.dot(&Vec3::new(a.z, b.z, c.z));
            (weights.min() >= 0.0 && depth > 0.0).then(|| {
                (depth, first + weights.imax(), (0..3).map(|i| corners[i] * weights[i]).sum())
            })
        };
        let (stride, find_hit): (usize, &dyn Fn(usize) -> Option<Hit>) = match layer.topology {
            Topology::Triangles => (3, &hit_triangle),
            _ => (1, &hit_point),
        };
        let (_, index, position) = ((0..layer.vertex_count).step_by(stride))
            .filter(|&index| layer.is_visible(index))
            .filter_map(find_hit)
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        let position = (layer.scene_from_layer.cast::<f64>() * position.push(1.0)).xyz();
        Some(Self { index, position, eye: camera.eye(), is_additive })
    }
}
