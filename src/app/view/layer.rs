//! A layer: one set of points, lines or triangles to draw.

use std::sync::Arc;

use nalgebra::Matrix4;
use surflet::geometry::{Point, Vec3, to_f32};
use surflet::util::palette::Rgb;

/// A point whose alpha is zero is neither drawn nor picked.
pub type Rgba = [u8; 4];

pub const fn to_opaque_rgba([red, green, blue]: Rgb) -> Rgba {
    [red, green, blue, 255]
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topology {
    /// Points of the given width, in scene units.
    Points(f32),
    /// Two vertices per line.
    Lines,
    /// Three vertices per triangle.
    Triangles,
}

/// Buffers are uploaded to the GPU once and identified by their address, so reuse the `Arc` of any
/// data that has not changed.
#[derive(Clone)]
pub struct Layer {
    pub(super) topology: Topology,
    pub(super) vertices: Arc<Vec<Point>>,
    pub(super) color: Rgb,
    pub(super) vertex_colors: Option<Arc<Vec<Rgba>>>,
    pub(super) scene_from_layer: Matrix4<f32>,
    pub(super) opacity: f32,
    pub(super) vertex_count: usize,
    /// Whether every prefix of `vertices` is a uniform sample, so that a prefix may be drawn
    /// instead.
    pub(super) is_shuffled: bool,
    /// The distance, in scene units, by which the layer is shifted toward the eye.
    pub(super) depth_offset: f32,
    /// Drawn instead, when the layer has more vertices than a frame has time for.
    pub(super) proxy: Option<Box<Self>>,
}

impl Layer {
    fn new(topology: Topology, vertices: Arc<Vec<Point>>, color: Rgb) -> Self {
        let (vertex_count, scene_from_layer) = (vertices.len(), Matrix4::identity());
        Self {
            topology,
            vertices,
            color,
            vertex_colors: None,
            scene_from_layer,
            opacity: 1.0,
            vertex_count,
            is_shuffled: false,
            depth_offset: 0.0,
            proxy: None,
        }
    }

    pub fn from_points(vertices: Arc<Vec<Point>>, width: f32, color: Rgb) -> Self {
        Self::new(Topology::Points(width), vertices, color)
    }

    pub fn from_lines(endpoints: Arc<Vec<Point>>, color: Rgb) -> Self {
        Self::new(Topology::Lines, endpoints, color)
    }

    pub fn from_triangles(vertices: Arc<Vec<Point>>, color: Rgb) -> Self {
        Self::new(Topology::Triangles, vertices, color)
    }

    /// The twelve edges of an axis-aligned box.
    pub fn from_box_edges(min_corner: Vec3, max_corner: Vec3, color: Rgb) -> Self {
        let get_corner = |bits: usize| {
            to_f32(Vec3::from_fn(|axis, _| {
                if bits >> axis & 1 == 0 { min_corner[axis] } else { max_corner[axis] }
            }))
        };
        let edges = (0..8).flat_map(|bits| {
            [1, 2, 4]
                .into_iter()
                .filter(move |bit| bits & bit == 0)
                .flat_map(move |bit| [bits, bits | bit])
        });
        Self::from_lines(Arc::new(edges.map(get_corner).collect()), color)
    }

    /// Sets one color per vertex.
    pub fn with_vertex_colors(self, vertex_colors: Arc<Vec<Rgba>>) -> Self {
        Self {
            vertex_count: self.vertex_count.min(vertex_colors.len()),
            vertex_colors: Some(vertex_colors),
            ..self
        }
    }

    pub fn with_transform(self, scene_from_layer: Matrix4<f32>) -> Self {
        Self { scene_from_layer, ..self }
    }

    pub fn with_opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    /// Declares that every prefix of the vertices is a uniform sample, and draws at most
    /// `max_vertex_count` of them.
    pub fn with_subsampling(self, max_vertex_count: usize) -> Self {
        Self { is_shuffled: true, vertex_count: self.vertex_count.min(max_vertex_count), ..self }
    }

    pub fn with_depth_offset(self, depth_offset: f32) -> Self {
        Self { depth_offset, ..self }
    }

    pub fn with_proxy(self, proxy: Self) -> Self {
        Self { proxy: Some(Box::new(proxy)), ..self }
    }

    pub(super) fn is_visible(&self, index: usize) -> bool {
        self.vertex_colors.as_ref().is_none_or(|vertex_colors| vertex_colors[index][3] > 0)
    }
}
