//! Partitions a scan into tiles that can be segmented independently.
//!
//! Each point is in the core of one tile. A tile also has a halo: copies of the nearest points of
//! its neighbors. The halo gives context at the tile's boundary, and links regions across it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::quantization::estimate_rounding_noise;
use super::{MissingValueFilter, Orientation, OrientationSource};
use crate::cloud::RowBlock;
use crate::geometry::{Bounds, Frame, Point};

/// A scan of up to this many points is segmented in a tenth of a second, as one tile.
const MAX_SINGLE_TILE_SIZE: usize = 48_000;
/// At this size a tile's working set fits in the cache, and its halo adds about a tenth.
const TARGET_TILE_SIZE: usize = 66_000;
/// Larger scans get larger tiles. They are dense, and decimation must leave each tile a surface.
const MAX_TILE_COUNT: usize = 96;
/// In point spacings: the width of a small face, so that one of its two tiles sees all of it.
const HALO_WIDTH: f32 = 8.0;
/// The density that sets the halo's width is measured on a grid with this many cells across the tile.
const DENSITY_GRID_SIZE: usize = 16;

/// A box-shaped part of a scan, in the scan's frame.
#[derive(Serialize, Deserialize)]
pub struct Tile {
    /// The core points, then the halo's.
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// The file row of each core point.
    #[serde(with = "crate::util::bytes")]
    pub rows: Vec<u32>,
    /// For each halo point, the index of the tile that owns it and its index there.
    #[serde(with = "crate::util::bytes")]
    pub halo_owners: Vec<[u32; 2]>,
    /// For each drawn core point, its index here and in the preview.
    #[serde(with = "crate::util::bytes")]
    pub preview_indices: Vec<[u32; 2]>,
    pub orientation_source: OrientationSource,
    /// For each point, as in [`Orientation`].
    #[serde(with = "crate::util::bytes")]
    pub outward_directions: Vec<[i8; 3]>,
    /// Rows before this one are labelled but not fitted: the vertices of a mesh that was sampled.
    pub first_fitted_row: u32,
    /// The error that rounding or tessellation adds to every surface, in the frame's unit.
    pub min_noise: f32,
}

/// Everything that a scan's tiles are made from.
pub struct TileInput<'a> {
    pub blocks: &'a [RowBlock],
    pub filter: &'a MissingValueFilter,
    pub frame: &'a Frame,
    pub orientation: &'a Orientation,
    /// For each row, its index in the preview or `u32::MAX`.
    pub preview_indices: &'a [u32],
    /// For each of the first rows, whether it is left out.
    pub is_row_excluded: &'a [bool],
    /// As in [`Tile`].
    pub first_fitted_row: u32,
    /// In the file's unit: how far a mesh's facets lie from the curved surfaces that they stand for.
    pub chord_error: f64,
}

/// A point and its file row.
type Item = (Point, u32);

impl TileInput<'_> {
    /// The tiles. Their number depends only on the point count.
    pub fn partition_into_tiles(&self) -> Vec<Tile> {
        let points =
            self.blocks.iter().flat_map(|block| self.filter.iterate_points(block, self.frame));
        let mut items: Vec<Item> = Vec::with_capacity(self.preview_indices.len());
        points.zip(0..).for_each(|(point, row)| {
            let is_excluded = self.is_row_excluded.get(row as usize) == Some(&true);
            items.extend(point.filter(|_| !is_excluded).map(|point| (point, row)))
        });
        let tile_count = match items.len() {
            0 => return Vec::new(),
            1..=MAX_SINGLE_TILE_SIZE => 1,
            // An even count keeps two workers busy until the end.
            count => count.div_ceil(TARGET_TILE_SIZE).next_multiple_of(2).min(MAX_TILE_COUNT),
        };
        let mut cores = Vec::new();
        split_recursively(&mut items, 0, tile_count, &mut cores);
        let positions =
            self.blocks.iter().flat_map(|block| self.filter.iterate_positions(block).flatten());
        let rounding_noise = estimate_rounding_noise(positions, items.len());
        // The rms of a facet's error is this fraction of its largest.
        let min_noise = (rounding_noise.max(0.4 * self.chord_error) / self.frame.scale) as f32;
        (0..tile_count).map(|index| self.build_tile(&items, &cores, index, min_noise)).collect()
    }

    fn build_tile(
        &self,
        items: &[Item],
        cores: &[Core],
        tile_index: usize,
        min_noise: f32,
    ) -> Tile {
        let core = &items[cores[tile_index].range.clone()];
        let halo_owners = select_halo(items, cores, tile_index, self.first_fitted_row);
        let halo = (halo_owners.iter())
            .map(|&[owner, index]| &items[cores[owner as usize].range.start + index as usize]);
        let all = core.iter().chain(halo);
        let get_direction = |item: &Item| self.orientation.directions.get(item.1 as usize).copied();
        Tile {
            points: all.clone().map(|item| item.0).collect(),
            rows: core.iter().map(|item| item.1).collect(),
            outward_directions: all.map_while(get_direction).collect(),
            halo_owners,
            preview_indices: ((0..).zip(core))
                .map(|(index, item)| [index, self.preview_indices[item.1 as usize]])
                .filter(|pair| pair[1] != u32::MAX)
                .collect(),
            orientation_source: self.orientation.source,
            first_fitted_row: self.first_fitted_row,
            min_noise,
        }
    }
}

impl Tile {
    /// A tile of `points` that are no file rows. Their preview indices, if they are drawn, are
    /// consecutive from `first_preview_index`.
    pub fn from_points(points: Vec<Point>, first_preview_index: Option<u32>) -> Self {
        let pair_indices =
            |first: u32| (0..points.len() as u32).map(|index| [index, first + index]).collect();
        Self {
            rows: vec![u32::MAX; points.len()],
            halo_owners: Vec::new(),
            preview_indices: first_preview_index.map_or(Vec::new(), pair_indices),
            orientation_source: OrientationSource::Unknown,
            outward_directions: Vec::new(),
            first_fitted_row: 0,
            min_noise: 0.0,
            points,
        }
    }

    /// The points that this tile owns.
    pub fn get_core_points(&self) -> &[Point] {
        &self.points[..self.rows.len()]
    }
}

struct Core {
    range: Range<usize>,
    bounds: Bounds,
}

/// Reorders `items`, which start at index `offset` of the whole, into `tile_count` equal ranges.
fn split_recursively(items: &mut [Item], offset: usize, tile_count: usize, cores: &mut Vec<Core>) {
    let bounds = Bounds::from_points(items.iter().map(|item| item.0));
    if tile_count == 1 {
        return cores.push(Core { range: offset..offset + items.len(), bounds });
    }
    let (axis, left_count) = (bounds.find_longest_axis(), tile_count / 2);
    let split = items.len() / tile_count * left_count;
    items.select_nth_unstable_by(split, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (left, right) = items.split_at_mut(split);
    split_recursively(left, offset, left_count, cores);
    split_recursively(right, offset + split, tile_count - left_count, cores);
}

/// The owner and index of the other tiles' fitted points within [`HALO_WIDTH`] of this tile.
fn select_halo(
    items: &[Item],
    cores: &[Core],
    tile_index: usize,
    first_fitted_row: u32,
) -> Vec<[u32; 2]> {
    const SIDE: usize = DENSITY_GRID_SIZE + 3;
    let bounds = cores[tile_index].bounds;
    let cell_size =
        bounds.get_side_lengths()[bounds.find_longest_axis()] / DENSITY_GRID_SIZE as f32;
    let (mut candidates, mut cell_counts) = (Vec::new(), vec![0.0_f32; SIDE.pow(3)]);
    for (owner, core) in (0..).zip(cores) {
        if owner as usize == tile_index
            || core.bounds.compute_distance_squared(&bounds) > cell_size.powi(2)
        {
            continue;
        }
        for (index, &(point, row)) in (0..).zip(&items[core.range.clone()]) {
            let gap_squared = bounds.compute_distance_squared(&Bounds::from_point(point));
            if gap_squared < cell_size.powi(2) && row >= first_fitted_row {
                let cell = (0..3).fold(0, |cell, axis| {
                    let coordinate = (point[axis] - bounds.min[axis]) / cell_size + 1.0;
                    cell * SIDE + (coordinate as usize).min(SIDE - 1)
                });
                cell_counts[cell] += 1.0;
                candidates.push(([owner, index], cell, gap_squared));
            }
        }
    }
    // A surface with m points in a cell has a spacing of about cell_size / sqrt(m).
    (candidates.into_iter())
        .filter(|&(_, cell, gap_squared)| {
            gap_squared * cell_counts[cell] <= (HALO_WIDTH * cell_size).powi(2)
        })
        .map(|(owner, ..)| owner)
        .collect()
}
