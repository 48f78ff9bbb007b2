//! The triangles of one exact face.

use serde::{Deserialize, Serialize};

use crate::geometry::Point;
use crate::segment::ExactMesh;

/// An indexed mesh in the scan's frame, wound as the [`ExactMesh`] that it is part of.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrianglePatch {
    #[serde(with = "crate::util::bytes")]
    pub vertices: Vec<Point>,
    #[serde(with = "crate::util::bytes")]
    pub triangles: Vec<[u32; 3]>,
    /// The peak-to-valley range of the vertices' distances from the face's surface.
    pub(super) residual_range: f64,
    /// The largest rounding error of one coordinate.
    pub max_error: f64,
}

impl TrianglePatch {
    /// `residuals` are the signed distances of the vertices of `triangles`.
    pub(super) fn new(mesh: &ExactMesh, triangles: &[u32], residuals: &[f32]) -> Self {
        let corners = triangles.iter().map(|&triangle| mesh.triangles[triangle as usize]);
        let mut indices: Vec<u32> = corners.clone().flatten().collect();
        indices.sort_unstable();
        indices.dedup();
        let to_local_index = |vertex: u32| indices.partition_point(|&index| index < vertex) as u32;
        let [min, max] =
            [f32::min, f32::max].map(|select| residuals.iter().copied().reduce(select));
        Self {
            vertices: indices.iter().map(|&index| mesh.vertices[index as usize]).collect(),
            triangles: corners.map(|triangle| triangle.map(to_local_index)).collect(),
            residual_range: max.zip(min).map_or(0.0, |(max, min)| (max - min).into()),
            max_error: mesh.max_error.into(),
        }
    }
}
