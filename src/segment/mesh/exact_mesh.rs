//! The triangles of a mesh that are labeled as triangles, and not as points.

use serde::{Deserialize, Serialize};

use crate::fit::Surface;
use crate::geometry::{Point, Vec3, compute_triangle_centroid, to_f32, to_f64};
use crate::segment::{FaceContact, RejectionStatistics};

/// A mesh's exact faces and the free-form surfaces between them, in the scan's frame.
#[derive(Serialize, Deserialize)]
pub struct ExactMesh {
    #[serde(with = "crate::util::bytes")]
    pub vertices: Vec<Point>,
    /// Counterclockwise when seen from outside the material, if `is_oriented`.
    #[serde(with = "crate::util::bytes")]
    pub triangles: Vec<[u32; 3]>,
    /// If cropping has cut the triangles, the whole triangle that each is part of. Otherwise empty.
    #[serde(with = "crate::util::bytes")]
    pub uncut_triangles: Vec<[u32; 3]>,
    /// For each triangle, an index in `surfaces` or [`UNLABELED`](crate::segment::UNLABELED).
    #[serde(with = "crate::util::bytes")]
    pub labels: Vec<u32>,
    pub surfaces: Vec<Surface>,
    #[serde(with = "crate::util::bytes")]
    pub contacts: Vec<FaceContact>,
    pub rejection: Option<RejectionStatistics>,
    pub is_oriented: bool,
    /// The largest rounding error of one coordinate.
    pub max_error: f32,
    /// For each file row, the triangle whose label it takes, or `u32::MAX`.
    #[serde(with = "crate::util::bytes")]
    pub row_triangles: Vec<u32>,
    /// For each file triangle, its index in `triangles`, or `u32::MAX`.
    #[serde(with = "crate::util::bytes")]
    pub file_triangles: Vec<u32>,
}

impl ExactMesh {
    pub fn get_corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|vertex| to_f64(self.vertices[vertex as usize]))
    }

    /// The centroid of each triangle, which stands for it in edits and predictions.
    pub fn compute_centroids(&self) -> Vec<Point> {
        let compute_centroid = |index| to_f32(compute_triangle_centroid(self.get_corners(index)));
        (0..self.triangles.len() as u32).map(compute_centroid).collect()
    }

    pub fn get_uncut_triangles(&self) -> &[[u32; 3]] {
        if self.uncut_triangles.is_empty() { &self.triangles } else { &self.uncut_triangles }
    }

    /// The distinct vertices of `triangles` that lie on the true surface, which those of a cut do not.
    pub fn collect_fitted_vertices(&self, triangles: &[u32]) -> Vec<Point> {
        let whole = self.get_uncut_triangles();
        let mut indices: Vec<u32> = triangles.iter().flat_map(|&t| whole[t as usize]).collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| self.vertices[index as usize]).collect()
    }
}
