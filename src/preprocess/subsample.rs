//! Which of a scan's points are drawn, and which of those the classifier sees. Both are the points
//! with the lowest hashes of their position in the scan's own frame.

use serde::{Deserialize, Serialize};

use super::MissingValueFilter;
use super::hash::{compute_max_hash, hash_cell};
use crate::cloud::{RowBlock, Scalar};
use crate::geometry::{Frame, Point, Vec3, compute_triangle_centroid, to_f32, to_f64};
use crate::util::palette::Rgb;

/// Patch classification takes a fixed time at this size. Segmentation uses every point.
const MAX_SUBSAMPLE_SIZE: usize = 130_000;

/// The points that the classifier sees, lowest hashes first, without repeats.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subsample {
    pub frame: Frame,
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    #[serde(with = "crate::util::bytes")]
    pub preview_indices: Vec<u32>,
}

/// What is drawn. For a cloud, any prefix of the points is an even sample of the whole.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Preview {
    /// A file position is `origin` + `scale` × a point here. The axes are the file's.
    pub origin: Vec3,
    pub scale: f64,
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// Empty if the file has none.
    #[serde(with = "crate::util::bytes")]
    pub colors: Vec<Rgb>,
    /// Three indices in `points` for each triangle. Empty for a cloud, and for a mesh too large to draw.
    #[serde(with = "crate::util::bytes")]
    pub triangles: Vec<[u32; 3]>,
    /// The first this many `triangles` are labeled as a whole. Their centroids are the last of `points`.
    pub centroid_count: usize,
}

impl Preview {
    /// Adds the triangles that are labeled as a whole, and those that are labeled by their corners.
    /// They index the rows, which have these `preview_indices`. Returns the index of the first
    /// centroid, or `None` if some corner is not in the preview.
    pub fn add_triangles(
        &mut self,
        [whole, by_corners]: [&[[u32; 3]]; 2],
        preview_indices: &[u32],
    ) -> Option<u32> {
        let to_preview_indices = |rows: &[u32; 3]| {
            Some(rows.map(|row| preview_indices[row as usize])).filter(|t| !t.contains(&u32::MAX))
        };
        self.triangles =
            whole.iter().chain(by_corners).map(to_preview_indices).collect::<Option<_>>()?;
        self.centroid_count = whole.len();
        let first_centroid = self.points.len() as u32;
        for triangle in &self.triangles[..whole.len()] {
            let corners = triangle.map(|index| to_f64(self.points[index as usize]));
            self.points.push(to_f32(compute_triangle_centroid(corners)));
            self.colors.extend(self.colors.get(triangle[0] as usize).copied());
        }
        Some(first_centroid)
    }

    /// A position in the file, in the preview's coordinates.
    pub fn to_preview_point(&self, position: Vec3) -> Point {
        to_f32((position - self.origin) / self.scale)
    }
}

/// Cells this small separate neighbors, and are still large against rounding.
const CELLS_PER_UNIT: f64 = 4096.0;

impl Subsample {
    /// Chooses from `blocks`, with about `max_preview_size` points to draw but at least all that are
    /// classified. Also returns each row's index in the preview, or `u32::MAX`.
    pub fn new(
        blocks: &[RowBlock],
        filter: &MissingValueFilter,
        frame: Frame,
        max_preview_size: usize,
    ) -> (Self, Preview, Vec<u32>) {
        let total: usize = blocks.iter().map(|block| block.len()).sum();
        let readers: Vec<_> = blocks
            .iter()
            .map(|block| (block.layout.stride(), block.layout.get_position_accessor()))
            .collect();
        let read_position = |entry: &SampledRow| {
            let (stride, position) = &readers[entry.block as usize];
            position.read(&blocks[entry.block as usize].bytes[entry.row as usize * stride..])
        };
        let mut fraction = max_preview_size.max(MAX_SUBSAMPLE_SIZE * 9 / 8) as f64 / total as f64;
        let (sampled_rows, (points, classified_indices)) = loop {
            let sampled_rows = sample_rows(blocks, filter, &frame, fraction);
            let classified =
                select_distinct_points(&sampled_rows, total > MAX_SUBSAMPLE_SIZE, |entry| {
                    frame.to_local(read_position(entry))
                });
            // Many repeated points can leave too few.
            if classified.0.len() >= MAX_SUBSAMPLE_SIZE
                || fraction >= 1.0
                || sampled_rows.len() > 20 * MAX_SUBSAMPLE_SIZE
            {
                break (sampled_rows, classified);
            }
            fraction *= 4.0;
        };
        let mut rows = vec![Vec::new(); blocks.len()];
        (0..).zip(&sampled_rows).for_each(|(preview_index, entry)| {
            rows[entry.block as usize].push([entry.row, preview_index])
        });
        let mut preview = Preview {
            origin: frame.origin,
            scale: frame.scale,
            colors: read_colors(blocks, &rows),
            ..Preview::default()
        };
        // Block by block, since preview order is random access to the file.
        let mut preview_points = vec![[0.0; 3]; sampled_rows.len()];
        for (block, rows) in (0..).zip(&rows) {
            for &[row, preview_index] in rows {
                preview_points[preview_index as usize] =
                    preview.to_preview_point(read_position(&SampledRow { hash: 0, block, row }));
            }
        }
        preview.points = preview_points;

        let mut preview_indices = Vec::with_capacity(total);
        for (block, rows) in blocks.iter().zip(rows) {
            let first_row = preview_indices.len();
            preview_indices.resize(first_row + block.len(), u32::MAX);
            rows.into_iter().for_each(|[row, preview_index]| {
                preview_indices[first_row + row as usize] = preview_index
            });
        }
        (Self { frame, points, preview_indices: classified_indices }, preview, preview_indices)
    }
}

struct SampledRow {
    hash: u32,
    block: u32,
    row: u32,
}

/// This fraction of the points, by ascending hash.
fn sample_rows(
    blocks: &[RowBlock],
    filter: &MissingValueFilter,
    frame: &Frame,
    fraction: f64,
) -> Vec<SampledRow> {
    let (max_hash, mut sampled_rows) = (compute_max_hash(fraction), Vec::new());
    for (block_index, block) in (0..).zip(blocks) {
        for (row, point) in (0..).zip(filter.iterate_points(block, frame)) {
            let Some(point) = point else { continue };
            let hash = hash_cell(point, CELLS_PER_UNIT);
            if hash <= max_hash {
                sampled_rows.push(SampledRow { hash, block: block_index, row });
            }
        }
    }
    radsort::sort_by_key(&mut sampled_rows, |entry| entry.hash);
    sampled_rows
}

/// The first distinct points and their preview indices. Points in one cell have one hash, so they lie
/// together; when `is_thinning`, one of them represents the cell.
fn select_distinct_points(
    sampled_rows: &[SampledRow],
    is_thinning: bool,
    local: impl Fn(&SampledRow) -> Point,
) -> (Vec<Point>, Vec<u32>) {
    let (mut selected, mut cell, mut preview_index) = (Vec::new(), Vec::new(), 0);
    for run in sampled_rows.chunk_by(|a, b| a.hash == b.hash).take(MAX_SUBSAMPLE_SIZE) {
        cell.clear();
        cell.extend(run.iter().map(&local).zip(preview_index..));
        cell.sort_unstable_by_key(|(point, _): &(Point, u32)| point.map(f32::to_bits));
        cell.dedup_by_key(|(point, _)| *point);
        selected.extend_from_slice(&cell[..if is_thinning { 1 } else { cell.len() }]);
        preview_index += run.len() as u32;
    }
    selected.into_iter().unzip()
}

/// The preview points' colors, whether the file scales them to 1, 255 or 65,535.
fn read_colors(blocks: &[RowBlock], rows: &[Vec<[u32; 2]>]) -> Vec<Rgb> {
    if blocks.iter().any(|block| block.layout.find_color_accessor().is_none()) {
        return Vec::new();
    }
    let iterate_colors = || {
        blocks.iter().zip(rows).flat_map(|(block, rows)| {
            let (stride, color) =
                (block.layout.stride(), block.layout.find_color_accessor().expect("checked above"));
            rows.iter().map(move |&[row, preview_index]| {
                (preview_index, color.read(&block.bytes[row as usize * stride..]))
            })
        })
    };
    let scalar = blocks[0].layout.find_color_accessor().map(|color| color.scalar());
    let max_value = if scalar == Some(Scalar::U8) {
        255.0
    } else {
        iterate_colors().map(|(_, color)| color.max()).fold(0.0, f64::max)
    };
    let full_scale =
        [1.0, 255.0].into_iter().find(|&full_scale| max_value <= full_scale).unwrap_or(65_535.0);
    let mut colors = vec![[0; 3]; rows.iter().map(Vec::len).sum()];
    iterate_colors().for_each(|(preview_index, color)| {
        colors[preview_index as usize] =
            (color * (255.0 / full_scale)).map(|value| (value + 0.5) as u8).into()
    });
    colors
}
