//! Draws a mesh as triangles, each with the color of the preview point that labels it.

use std::sync::Arc;

use crate::view::{Layer, Rgba};
use surflet::geometry::{Point, sample_evenly};
use surflet::preprocess::Preview;
use surflet::util::palette::UNKNOWN_COLOR;

/// While the camera moves, a mesh that is too slow to draw is replaced by this many of its points.
const PROXY_POINT_COUNT: usize = 200_000;

pub struct PreviewMesh {
    /// Three for each triangle.
    corners: Arc<Vec<Point>>,
    /// For each corner, the preview point whose label it has: itself, or its triangle's centroid.
    label_indices: Vec<u32>,
    proxy_points: Arc<Vec<Point>>,
}

impl PreviewMesh {
    /// `None` if `preview` has no triangles.
    pub fn new(preview: &Preview) -> Option<Self> {
        let centroids =
            (preview.points.len() - preview.centroid_count) as u32..preview.points.len() as u32;
        let by_corners = preview.triangles[preview.centroid_count..].iter().copied();
        let label_indices: Vec<u32> =
            centroids.map(|index| [index; 3]).chain(by_corners).flatten().collect();
        let get_point = |index: u32| preview.points[index as usize];
        (!label_indices.is_empty()).then(|| Self {
            corners: Arc::new(
                preview.triangles.as_flattened().iter().copied().map(get_point).collect(),
            ),
            proxy_points: Arc::new(
                sample_evenly(&label_indices, PROXY_POINT_COUNT).map(get_point).collect(),
            ),
            label_indices,
        })
    }

    /// The preview point that labels the corner with this index in the layer.
    pub fn get_label_index(&self, corner_index: usize) -> usize {
        self.label_indices[corner_index] as usize
    }

    /// `colors` are those of the preview points. `point_width` is for the proxy.
    pub fn build_layer(&self, colors: &[Rgba], point_width: f32) -> Layer {
        let get_color = |index: u32| colors[index as usize];
        let color_triangle = |indices: &[u32; 3]| {
            let colors = indices.map(get_color);
            if colors.iter().all(|color| color[3] > 0) { colors } else { [[0; 4]; 3] }
        };
        let corner_colors: Vec<_> =
            self.label_indices.as_chunks().0.iter().map(color_triangle).collect();
        let layer = Layer::from_triangles(self.corners.clone(), UNKNOWN_COLOR)
            .with_vertex_colors(Arc::new(corner_colors.into_flattened()));
        if self.corners.len() <= PROXY_POINT_COUNT {
            return layer;
        }
        let proxy_colors =
            sample_evenly(&self.label_indices, PROXY_POINT_COUNT).map(get_color).collect();
        let proxy = Layer::from_points(self.proxy_points.clone(), point_width, UNKNOWN_COLOR);
        layer.with_proxy(proxy.with_vertex_colors(Arc::new(proxy_colors)))
    }
}
