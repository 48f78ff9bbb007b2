//! What a file says about which side of its surfaces is outside the material.

use serde::{Deserialize, Serialize};

use crate::cloud::{RowBlock, Viewpoint};
use crate::geometry::{Frame, Vec3};

/// The origin of a scan's outward directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OrientationSource {
    /// The file has no such information.
    Unknown,
    /// Normals from the winding of a mesh's triangles.
    Winding,
    /// Directions to the sensor.
    Sensor,
    /// The file's own normals, which may be unoriented.
    FileNormals,
}

/// For each row, a direction in the frame that points out of the material.
pub struct Orientation {
    pub source: OrientationSource,
    /// Unit vectors scaled by 127, or zero where unknown. Empty if `source` is unknown.
    pub(super) directions: Vec<[i8; 3]>,
}

impl Orientation {
    /// `triangles` index the rows of `blocks`. With `has_face_samples`, the last blocks hold samples
    /// of a mesh's triangles, whose normals follow the winding.
    pub fn new(
        blocks: &[RowBlock],
        triangles: &[[u32; 3]],
        has_face_samples: bool,
        viewpoints: &[Viewpoint],
        frame: &Frame,
    ) -> Self {
        let quantize = |direction: Vec3| -> [i8; 3] {
            let unit = frame.axes.tr_mul(&direction).try_normalize(0.0).unwrap_or_default();
            unit.map(|component| (127.0 * component) as i8).into()
        };
        let positions = blocks.iter().flat_map(RowBlock::positions).map(Option::unwrap_or_default);
        let file_normals = blocks.iter().flat_map(|block| {
            let normal = block.layout.find_normal_accessor();
            block.rows().map(move |row| normal.map(|normal| normal.read(row)).unwrap_or_default())
        });
        let (source, directions) = if has_face_samples {
            (OrientationSource::Winding, file_normals.map(quantize).collect())
        } else if !triangles.is_empty() {
            let normals = compute_vertex_normals(&positions.collect::<Vec<_>>(), triangles);
            (OrientationSource::Winding, normals.into_iter().map(quantize).collect())
        } else if !viewpoints.is_empty() {
            let compute_direction = |(row, position): (u64, Vec3)| {
                let count = viewpoints.partition_point(|viewpoint| viewpoint.first_row <= row);
                quantize(viewpoints[count.saturating_sub(1)].position - position)
            };
            (OrientationSource::Sensor, (0..).zip(positions).map(compute_direction).collect())
        } else if blocks.iter().any(|block| block.layout.find_normal_accessor().is_some()) {
            (OrientationSource::FileNormals, file_normals.map(quantize).collect())
        } else {
            (OrientationSource::Unknown, Vec::new())
        };
        Self { source, directions }
    }
}

/// Area-weighted, and not normalized.
fn compute_vertex_normals(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::zeros(); vertices.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| vertices[index as usize]);
        let normal = (b - a).cross(&(c - a));
        triangle.iter().for_each(|&index| normals[index as usize] += normal);
    }
    normals
}
