//! Crops a cloud or a mesh to an axis-aligned box.

use rustc_hash::FxHashMap;

use super::builder::CloudBuilder;
use super::{CloudError, PointCloud, RowBlock, Scalar};
use crate::geometry::Vec3;

/// A corner of a polygon that is being clipped.
#[derive(Clone, Copy)]
struct Corner {
    position: Vec3,
    /// The row that supplies its other fields: its own, or that of the nearer end of a cut edge.
    row: u32,
}

impl PointCloud {
    /// The rows within the box from `low` to `high`, without triangles.
    pub fn crop_points(self, [low, high]: [Vec3; 2]) -> Result<Self, CloudError> {
        let mut builder = CloudBuilder::new(self.blocks[0].layout.clone());
        for block in self.blocks {
            for (row, position) in block.rows().zip(block.positions()) {
                if position.is_some_and(|position| (low..=high).contains(&position)) {
                    builder.push_rows(row, |_| {})?;
                }
            }
        }
        // Viewpoints are by row, and cropping renumbers the rows.
        let viewpoints = if self.viewpoints.len() == 1 { self.viewpoints } else { Vec::new() };
        Ok(Self { viewpoints, ..builder.finish(&self.summary.format)? })
    }

    /// The parts of `triangles`, which index this cloud's rows, that lie within the box `bounds`. Also
    /// returns the index in `triangles` that each part comes from.
    pub fn clip_triangles(
        &self,
        triangles: impl Iterator<Item = [u32; 3]>,
        bounds: [Vec3; 2],
    ) -> Result<(Self, Vec<u32>), CloudError> {
        let rows: Vec<&[u8]> = self.blocks.iter().flat_map(RowBlock::rows).collect();
        let source_layout = &self.blocks[0].layout;
        let source_position = source_layout.get_position_accessor();
        // A cut may fall between the values of an integer or single-precision type.
        let layout = source_layout.clone().with_coordinate_type(Scalar::F64);
        let (position, mut builder) = (layout.get_position_accessor(), CloudBuilder::new(layout));
        let (mut indices, mut row) = (FxHashMap::default(), Vec::new());
        let (mut parts, mut parents) = (Vec::new(), Vec::new());
        for (parent, triangle) in (0..).zip(triangles) {
            let corners = triangle
                .map(|row| Corner { position: source_position.read(rows[row as usize]), row });
            let mut polygon = Vec::new();
            for corner in clip_polygon(corners.into(), bounds) {
                let (key, next_index) =
                    (corner.position.map(f64::to_bits), builder.row_count as u32);
                let index = *indices.entry(key).or_insert(next_index);
                if index == next_index {
                    let values: Vec<f64> =
                        source_layout.decode(rows[corner.row as usize]).collect();
                    row.clear();
                    builder.layout.encode(&values, &mut row);
                    builder.push_rows(&row, |row| position.write(corner.position, row))?;
                }
                polygon.extend((!polygon.contains(&index)).then_some(index));
            }
            for &[second, third] in polygon.get(1..).unwrap_or_default().array_windows() {
                parts.push([polygon[0], second, third]);
                parents.push(parent);
            }
        }
        let mut clipped = builder.finish(&self.summary.format)?;
        (clipped.summary.triangle_count, clipped.triangles) = (parts.len() as u64, parts);
        Ok((clipped, parents))
    }
}

/// Sutherland and Hodgman's clipping against each wall of the box.
fn clip_polygon(mut polygon: Vec<Corner>, bounds: [Vec3; 2]) -> Vec<Corner> {
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let compute_depth =
            |corner: &Corner| (corner.position[axis] - bounds[side][axis]) * [1.0, -1.0][side];
        if polygon.iter().all(|corner| compute_depth(corner) >= 0.0) {
            continue;
        }
        let mut clipped = Vec::new();
        for (index, start) in polygon.iter().enumerate() {
            let end = &polygon[(index + 1) % polygon.len()];
            clipped.extend((compute_depth(start) >= 0.0).then_some(*start));
            if compute_depth(start) * compute_depth(end) < 0.0 {
                // From the inside, so that both triangles of an edge cut it at the same position.
                let [inner, outer] =
                    if compute_depth(start) > 0.0 { [start, end] } else { [end, start] };
                let fraction = compute_depth(inner) / (compute_depth(inner) - compute_depth(outer));
                clipped.push(Corner {
                    position: inner.position.lerp(&outer.position, fraction),
                    row: if fraction < 0.5 { inner.row } else { outer.row },
                });
            }
        }
        polygon = clipped;
    }
    polygon
}
