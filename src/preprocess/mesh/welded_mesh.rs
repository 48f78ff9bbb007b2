//! Merges coincident vertices and repeated triangles. Both are sorted by position, so that the result
//! does not depend on the file's format or order.

use super::adjacency::{NO_TRIANGLE, find_neighbors};
use super::precision::{Precision, estimate_precision};
use super::winding::{Winding, orient_triangles};
use crate::cloud::PointCloud;
use crate::geometry::{Frame, Point, Vec3, to_f64};
use crate::preprocess::MissingValueFilter;

/// The vertex of a row that is missing or not finite.
pub const NO_VERTEX: u32 = u32::MAX;
/// Positions in one cell of a grid with this many cells per side are one vertex. That is finer than
/// 32-bit coordinates, and coarser than the rounding of 64-bit ones.
const WELD_GRID_SIZE: f64 = 4e9;
/// In cells. It keeps round coordinates off the cell walls.
const WELD_GRID_OFFSET: f64 = 0.37;

/// A triangle mesh without repeated vertices or triangles.
pub struct WeldedMesh {
    pub frame: Frame,
    /// In `frame`. Includes the points that are in no triangle.
    pub vertices: Vec<Point>,
    /// Counterclockwise when seen from outside the material, if `is_oriented`.
    pub triangles: Vec<[u32; 3]>,
    /// The triangle across the edge from each corner to the next, or [`NO_TRIANGLE`].
    pub neighbors: Vec<[u32; 3]>,
    /// For each vertex, its first file row.
    pub vertex_rows: Vec<u32>,
    /// For each file row, its vertex or [`NO_VERTEX`].
    pub row_vertices: Vec<u32>,
    /// For each file triangle, its index in `triangles`, or [`NO_TRIANGLE`] if it is degenerate.
    pub file_triangles: Vec<u32>,
    /// False if the file does not show the material side, as for an open, double-sided sheet.
    pub is_oriented: bool,
    pub precision: Precision,
}

impl WeldedMesh {
    /// `None` if `cloud` has no triangle with three distinct, finite corners.
    pub fn new(cloud: &PointCloud, filter: &MissingValueFilter) -> Option<Self> {
        if cloud.triangles.is_empty() {
            return None;
        }
        let (positions, vertex_rows, row_vertices) = weld_vertices(cloud, filter);
        let (mut triangles, windings, file_triangles) =
            merge_repeated_triangles(&cloud.triangles, &row_vertices);
        if triangles.is_empty() {
            return None;
        }
        let frame = Frame::from_positions(|| positions.iter().copied());
        let vertices: Vec<Point> =
            positions.iter().map(|&position| frame.to_local(position)).collect();
        let mut neighbors = find_neighbors(&vertices, &triangles);
        let precision = estimate_precision(&positions, &frame, &vertices, &triangles, &neighbors);
        drop(positions);
        let is_oriented = orient_triangles(&vertices, &mut triangles, &mut neighbors, &windings);
        Some(Self {
            frame,
            vertices,
            triangles,
            neighbors,
            vertex_rows,
            row_vertices,
            file_triangles,
            is_oriented,
            precision,
        })
    }

    #[inline]
    pub fn get_corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|vertex| to_f64(self.vertices[vertex as usize]))
    }
}

/// The distinct positions, the first row of each, and the index of each row's position.
fn weld_vertices(
    cloud: &PointCloud,
    filter: &MissingValueFilter,
) -> (Vec<Vec3>, Vec<u32>, Vec<u32>) {
    let iterate_positions =
        || cloud.blocks.iter().flat_map(|block| filter.iterate_positions(block));
    let (min, max) = (iterate_positions().flatten())
        .fold((cloud.summary.max, cloud.summary.min), |(min, max), position| {
            (min.inf(&position), max.sup(&position))
        });
    let cells_per_unit = WELD_GRID_SIZE / (max - min).max();
    // The high 96 bits are the cell, and the low 32 bits the row.
    let compute_key = |(position, row): (Option<Vec3>, u32)| {
        let cell = ((position? - min) * cells_per_unit).add_scalar(WELD_GRID_OFFSET);
        Some(
            cell.iter().fold(0, |key, &index| (key | u128::from(index as u32)) << 32)
                | u128::from(row),
        )
    };
    let mut keys: Vec<u128> = iterate_positions().zip(0..).filter_map(compute_key).collect();
    keys.sort_unstable();
    let row_count = cloud.blocks.iter().map(|block| block.len()).sum();
    let (mut vertex_rows, mut row_vertices) = (Vec::new(), vec![NO_VERTEX; row_count]);
    for (vertex, run) in (0..).zip(keys.chunk_by(|a, b| a >> 32 == b >> 32)) {
        vertex_rows.push(run[0] as u32);
        run.iter().for_each(|&key| row_vertices[key as u32 as usize] = vertex);
    }
    drop(keys);
    let mut positions = vec![Vec3::zeros(); vertex_rows.len()];
    for (position, &vertex) in iterate_positions().zip(&row_vertices) {
        if let Some(position) = position {
            positions[vertex as usize] = position;
        }
    }
    (positions, vertex_rows, row_vertices)
}

/// The distinct triangles with ascending corners, how the file winds each, and the index of each of
/// `file_triangles` among them.
fn merge_repeated_triangles(
    file_triangles: &[[u32; 3]],
    row_vertices: &[u32],
) -> (Vec<[u32; 3]>, Vec<Winding>, Vec<u32>) {
    // The high 96 bits are the corners. Below them are the file index, and the winding as one bit.
    let compute_key = |(rows, index): (&[u32; 3], u32)| {
        let mut corners = rows.map(|row| row_vertices[row as usize]);
        let [a, b, c] = corners;
        let is_descending = (a > b) ^ (b > c) ^ (a > c);
        corners.sort_unstable();
        (corners[0] < corners[1] && corners[1] < corners[2] && corners[2] != NO_VERTEX).then(|| {
            corners.iter().fold(0, |key, &vertex| (key | u128::from(vertex)) << 32)
                | u128::from(index << 1 | u32::from(is_descending))
        })
    };
    let mut keys: Vec<u128> = file_triangles.iter().zip(0..).filter_map(compute_key).collect();
    keys.sort_unstable();
    let mut indices = vec![NO_TRIANGLE; file_triangles.len()];
    let merge_run = |(index, run): (u32, &[u128])| {
        run.iter().for_each(|&key| indices[(key as u32 >> 1) as usize] = index);
        let winding = match run.iter().filter(|&&key| key & 1 == 1).count() {
            0 => Winding::AsListed,
            count if count == run.len() => Winding::Reversed,
            _ => Winding::Both,
        };
        ([96, 64, 32].map(|shift| (run[0] >> shift) as u32), winding)
    };
    let (triangles, windings) =
        (0..).zip(keys.chunk_by(|a, b| a >> 32 == b >> 32)).map(merge_run).unzip();
    (triangles, windings, indices)
}
