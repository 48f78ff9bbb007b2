//! The format-independent representation of a file's points and faces.

use serde::{Deserialize, Serialize};

use super::row_block::{RowBlock, Scalar};
use crate::geometry::Vec3;

/// A file's points and faces, in the file's coordinate frame.
#[derive(Clone, Debug)]
pub struct PointCloud {
    /// All points in file order, including non-finite ones.
    pub blocks: Vec<RowBlock>,
    /// Vertex indices, which are row indices across all blocks.
    pub triangles: Vec<[u32; 3]>,
    pub summary: CloudSummary,
    /// In row order. Empty unless the file states a sensor position for every row.
    pub viewpoints: Vec<Viewpoint>,
}

/// The sensor's position for the rows from `first_row` up to the next viewpoint's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub first_row: u64,
    pub position: Vec3,
}

/// A point cloud's metadata. The command prints it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloudSummary {
    pub format: String,
    /// The number of points with finite coordinates.
    #[serde(rename = "points")]
    pub point_count: u64,
    #[serde(rename = "non_finite")]
    pub non_finite_count: u64,
    #[serde(rename = "triangles")]
    pub triangle_count: u64,
    /// The minimum corner of the finite points' bounding box; `max` is the maximum corner.
    pub min: Vec3,
    pub max: Vec3,
    /// The names of a row's fields, including x, y and z.
    pub properties: Vec<String>,
}

impl PointCloud {
    /// Every row's position, in the file's order; `None` where it is not finite.
    pub fn positions(&self) -> impl Iterator<Item = Option<Vec3>> {
        self.blocks.iter().flat_map(RowBlock::positions)
    }

    /// Converts x, y and z to `f32` if that precision suffices. A text file may have more digits
    /// than the `float` that its header declares; they matter only for points far from the origin.
    pub(crate) fn downcast_coordinates_if_safe(&mut self) {
        let CloudSummary { min, max, .. } = self.summary;
        if fits_single_precision(min, max) {
            for block in &mut self.blocks {
                *block = block.to_layout(block.layout.clone().with_coordinate_type(Scalar::F32));
            }
        }
    }
}

/// Whether `f32` coordinates are precise enough for the bounding box from `min` to `max`.
pub(crate) fn fits_single_precision(min: Vec3, max: Vec3) -> bool {
    /// Maximum ratio of a coordinate to the box's diagonal. Rounding error grows with the coordinate.
    const MAX_OFFSET_RATIO: f64 = 64.0;
    let diagonal = (max - min).norm();
    min.amax().max(max.amax()) <= MAX_OFFSET_RATIO * diagonal && (1e-30..1e30).contains(&diagonal)
}
