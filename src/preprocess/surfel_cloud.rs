//! A tile's distinct points at a scale at which they form surfaces, with normals and neighbors.

use std::collections::HashMap;

use rustc_hash::FxBuildHasher;

use super::decimation::{Neighborhoods, decimate_points};
use super::thinning::{Representative, thin_points};
use super::{OrientationSource, Tile};
use crate::fit::Surfel;
use crate::geometry::{Point, compute_distance_squared, compute_quantile};
use crate::spatial::{BucketTree, KnnGraph, NEIGHBOR_COUNT};
use crate::util::DisjointSets;
use crate::util::SortByNumber;

/// How a tile's point contributes to its surfel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PointRole {
    /// It is the surfel.
    Single,
    /// The surfel is the centroid of it and others.
    Clustered,
    /// It was thinned out, and the surfel is a point nearby.
    Thinned,
    /// It repeats another point, or is a vertex of a sampled mesh. It only receives a label.
    Passive,
}

/// How far a [`SurfelCloud`] may depart from the points and their nearest neighbors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    /// Points are averaged where they show no surface, and the sides of a thin wall are kept apart.
    Adaptive,
    /// Every surfel is a point, with its true neighbors. An average would leave an exact surface.
    Exact,
}

/// What the segmenter works on. All per-surfel vectors have the same order.
pub struct SurfelCloud {
    pub surfels: Vec<Surfel>,
    pub graph: KnnGraph,
    /// The surface area that each surfel represents: the square of the local spacing.
    pub areas: Vec<f32>,
    /// The number of surfels that each one replaces after thinning.
    pub weights: Vec<f32>,
    /// The variance of each surfel's neighborhood along its normal.
    pub plane_variances: Vec<f32>,
    /// For each surfel, a low quantile of `plane_variances` over its part of the tile.
    pub noise_variances: Vec<f32>,
    /// Whether each surfel is in the tile's core.
    pub is_core: Vec<bool>,
    /// The fraction of the points that are in a thin wall.
    pub thin_wall_fraction: f32,
    /// All surfel indices, by ascending hash.
    pub hash_order: Vec<u32>,
    /// For each of the tile's points, its surfel's index and its role.
    pub assignments: Vec<(u32, PointRole)>,
}

impl SurfelCloud {
    /// `None` if `tile` has no point to fit.
    pub fn new(tile: &Tile, resolution: Resolution) -> Option<Self> {
        let (distinct_indices, distinct_ids) = find_distinct_points(tile);
        if distinct_indices.is_empty() {
            return None;
        }
        let distinct_points: Vec<Point> =
            distinct_indices.iter().map(|&index| tile.points[index as usize]).collect();
        let (representatives, representative_ids) = thin_points(&distinct_points);
        let get_tile_index =
            |id: u32| distinct_indices[representatives[id as usize].index as usize];
        let points: Vec<Point> =
            representatives.iter().map(|kept| distinct_points[kept.index as usize]).collect();
        let is_mesh = tile.orientation_source == OrientationSource::Winding;
        let get_outward = |(id, kept): (u32, &Representative)| {
            if is_mesh {
                tile.outward_directions[get_tile_index(id) as usize]
            } else if resolution == Resolution::Adaptive {
                kept.outward
            } else {
                [0; 3]
            }
        };
        let outward_directions: Vec<[i8; 3]> =
            (0..).zip(&representatives).map(get_outward).collect();
        let (level, mut clusters) = if is_mesh || resolution == Resolution::Exact {
            (
                Neighborhoods::new(points.iter().copied().zip(0..).collect(), &outward_directions),
                DisjointSets::new(points.len()),
            )
        } else {
            decimate_points(&points, &outward_directions)
        };
        let mut surfel_indices = vec![0; points.len()];
        (0..).zip(&level.ids).for_each(|(index, &id)| surfel_indices[id as usize] = index);
        let (mut weights, mut cluster_sizes) =
            (vec![0.0; level.ids.len()], vec![0.0; level.ids.len()]);
        for (id, representative) in (0..).zip(&representatives) {
            let surfel_index = surfel_indices[clusters.find_root(id) as usize];
            surfel_indices[id as usize] = surfel_index;
            weights[surfel_index as usize] += representative.weight;
            cluster_sizes[surfel_index as usize] += 1.0;
        }
        weights.iter_mut().zip(&cluster_sizes).for_each(|(weight, size)| *weight /= size);
        let assign_point = |(index, (&point, distinct_id)): (u32, (&Point, Option<u32>))| {
            let Some(distinct_id) = distinct_id else {
                return (find_nearest(&level, point), PointRole::Passive);
            };
            let id = representative_ids[distinct_id as usize];
            let surfel_index = surfel_indices[id as usize];
            let role = if distinct_indices[distinct_id as usize] != index {
                PointRole::Passive
            } else if cluster_sizes[surfel_index as usize] > 1.0 {
                PointRole::Clustered
            } else if get_tile_index(id) != index {
                PointRole::Thinned
            } else {
                PointRole::Single
            };
            (surfel_index, role)
        };
        let assignments =
            (0..).zip(tile.points.iter().zip(distinct_ids)).map(assign_point).collect();

        let mut surfels = level.build_surfels();
        // A surfel's chance of being among the lowest hashes is then proportional to its weight.
        surfels.iter_mut().zip(&weights).for_each(|(surfel, &weight)| {
            surfel.hash = (f64::from(surfel.hash) / f64::from(weight)) as u32
        });
        let Neighborhoods { ids, graph, shapes, .. } = level;
        let mut hashes: Vec<(u32, u32)> =
            surfels.iter().map(|surfel| surfel.hash).zip(0..).collect();
        radsort::sort_by_key(&mut hashes, |pair| pair.0);
        // A plane has three parameters, which the unbiased variance allows for.
        let bias_correction = (NEIGHBOR_COUNT + 1) as f32 / (NEIGHBOR_COUNT - 2) as f32;
        let plane_variances: Vec<f32> =
            shapes.iter().map(|shape| shape.variances[0] * bias_correction).collect();
        Some(Self {
            noise_variances: estimate_noise_variances(&plane_variances),
            areas: (0..surfels.len() as u32)
                .map(|index| graph.estimate_spacing(index).powi(2))
                .collect(),
            plane_variances,
            is_core: ids
                .iter()
                .map(|&id| (get_tile_index(id) as usize) < tile.rows.len())
                .collect(),
            hash_order: hashes.into_iter().map(|pair| pair.1).collect(),
            surfels,
            thin_wall_fraction: representatives.iter().filter(|kept| kept.outward != [0; 3]).count()
                as f32
                / distinct_points.len() as f32,
            graph,
            weights,
            assignments,
        })
    }

    #[inline]
    pub fn get_position(&self, index: u32) -> Point {
        self.surfels[index as usize].position
    }
}

/// Edges and curvature only raise a neighborhood's variance, so a low quantile shows the noise.
fn estimate_noise_variances(plane_variances: &[f32]) -> Vec<f32> {
    const CELL_SIZE: usize = 2048;
    const QUANTILE: f32 = 0.3;
    let cell_count = plane_variances.len().div_ceil(CELL_SIZE).next_power_of_two();
    (plane_variances.chunks(plane_variances.len().div_ceil(cell_count)))
        .flat_map(|cell| {
            std::iter::repeat_n(compute_quantile(&mut cell.to_vec(), QUANTILE), cell.len())
        })
        .collect()
}

/// Finite `points` with estimated normals, by ascending hash.
pub fn estimate_surfels(points: impl IntoIterator<Item = Point>) -> Vec<Surfel> {
    let mut surfels =
        Neighborhoods::new(points.into_iter().zip(0..).collect(), &[]).build_surfels();
    surfels.sort_by_number(|surfel| surfel.hash);
    surfels
}

/// The tile index of each distinct fitted point in k-d order, and each tile point's index among those.
fn find_distinct_points(tile: &Tile) -> (Vec<u32>, Vec<Option<u32>>) {
    let is_fitted =
        |index: u32| tile.rows.get(index as usize).is_none_or(|&row| row >= tile.first_fitted_row);
    let mut first_indices = HashMap::with_capacity_and_hasher(tile.points.len(), FxBuildHasher);
    let mut distinct = Vec::with_capacity(tile.points.len());
    let find_first_copy = |(index, &point): (u32, &Point)| {
        is_fitted(index).then(|| {
            let [x, y, z] = point.map(|coordinate| u64::from(coordinate.to_bits()));
            *first_indices.entry((x << 32 | y, z)).or_insert_with(|| {
                distinct.push((point, index));
                index
            })
        })
    };
    let first_copies: Vec<Option<u32>> = (0..).zip(&tile.points).map(find_first_copy).collect();
    BucketTree::sort_into_buckets(&mut distinct, |item| item.0);
    let mut ids = vec![0; tile.points.len()];
    (0..).zip(&distinct).for_each(|(id, item)| ids[item.1 as usize] = id);
    let ids = first_copies.into_iter().map(|first| Some(ids[first? as usize])).collect();
    (distinct.into_iter().map(|item| item.1).collect(), ids)
}

fn find_nearest(level: &Neighborhoods, position: Point) -> u32 {
    let start = (level.tree.find_bucket_by_bounds(position))
        .min_by_key(|&index| compute_distance_squared(level.points[index], position).to_bits());
    level.graph.find_nearest_greedily(&level.points, start.unwrap_or(0) as u32, position)
}
