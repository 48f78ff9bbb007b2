//! The k-nearest-neighbor graph of a cloud.

use serde::{Deserialize, Serialize};
use wide::{f32x4, i32x4};

use super::bucket_tree::BucketTree;
use crate::geometry::{
    Bounds, LanePadding, Point, Vec3x4, compute_distance_squared, compute_quantile, pack_points,
};

/// The number of neighbors of each point in a [`KnnGraph`].
pub const NEIGHBOR_COUNT: usize = 12;
/// A bucket's squared search radius, relative to the squared median k-th neighbor distance of the
/// previous bucket.
const RADIUS_SQUARED_MARGIN: f32 = 1.9;
/// The factor on the squared search radius after a search that finds too few neighbors.
const RADIUS_SQUARED_GROWTH: f32 = 2.5;
/// A point is isolated if its k-th neighbor distance exceeds that of a neighbor by this factor.
const ISOLATION_RATIO: f32 = 2.5;

/// Each point's nearest neighbors.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KnnGraph {
    /// Nearest first. In a cloud with too few points, a row is padded with the point's own index.
    #[serde(with = "crate::util::bytes")]
    rows: Vec<[u32; NEIGHBOR_COUNT]>,
    #[serde(with = "crate::util::bytes")]
    kth_neighbor_distances: Vec<f32>,
}

impl KnnGraph {
    /// The exact neighbors of finite `points`, which [`BucketTree::sort_into_buckets`] has ordered.
    pub fn from_points(points: &[Point]) -> Self {
        Self::new(points, &BucketTree::new(points))
    }

    /// The exact neighbors of finite `points`, from which `tree` was built.
    pub fn new(points: &[Point], tree: &BucketTree) -> Self {
        let mut graph = Self {
            rows: Vec::with_capacity(points.len()),
            kth_neighbor_distances: Vec::with_capacity(points.len()),
        };
        let mut search = NeighborSearch::new(points, tree);
        let mut radius_squared = 0.0;
        for bucket in 0..tree.get_bucket_count() {
            let members = tree.get_member_range(bucket);
            search.collect_candidates(&tree.get_bounds(bucket), radius_squared);
            let mut unresolved_indices = Vec::new();
            for index in members.clone() {
                let row = search.find_neighbors(index, radius_squared);
                unresolved_indices.extend(row.is_none().then_some(index));
                graph.rows.push(row.unwrap_or_default());
            }
            for index in unresolved_indices {
                graph.rows[index] =
                    search.find_neighbors_with_growing_radius(index, radius_squared);
            }
            let compute_kth_distance_squared = |i: usize| {
                compute_distance_squared(
                    points[i],
                    points[graph.rows[i][NEIGHBOR_COUNT - 1] as usize],
                )
            };
            graph
                .kth_neighbor_distances
                .extend(members.clone().map(|i| compute_kth_distance_squared(i).sqrt()));
            // The next bucket is nearby, so a similar search radius suits it.
            let mut bucket_distances = graph.kth_neighbor_distances[members].to_vec();
            radius_squared =
                RADIUS_SQUARED_MARGIN * compute_quantile(&mut bucket_distances, 0.5).powi(2);
        }
        graph
    }

    /// Nearest first. In a cloud with too few points, the row is padded with `index`.
    #[inline]
    pub fn get_neighbors(&self, index: u32) -> &[u32; NEIGHBOR_COUNT] {
        &self.rows[index as usize]
    }

    /// Replaces each neighbor that `is_retained(index, neighbor)` rejects with `index`.
    pub fn retain_neighbors(&mut self, is_retained: impl Fn(u32, u32) -> bool) {
        for (index, row) in (0..).zip(&mut self.rows) {
            *row = row.map(|neighbor| if is_retained(index, neighbor) { neighbor } else { index });
        }
    }

    /// The distance from point `index` to its farthest neighbor.
    #[inline]
    pub fn get_kth_neighbor_distance(&self, index: u32) -> f32 {
        self.kth_neighbor_distances[index as usize]
    }

    /// The distance between adjacent points near `index`, assuming a uniformly sampled surface.
    #[inline]
    pub fn estimate_spacing(&self, index: u32) -> f32 {
        self.get_kth_neighbor_distance(index)
            * (std::f32::consts::PI / NEIGHBOR_COUNT as f32).sqrt()
    }

    /// Whether point `index` is much farther from its neighbors than one of them is from its own.
    #[inline]
    pub fn is_isolated(&self, index: u32) -> bool {
        let min_distance = self.get_kth_neighbor_distance(index) / ISOLATION_RATIO;
        self.get_neighbors(index).iter().fold(false, |is_isolated, &other| {
            is_isolated | (self.get_kth_neighbor_distance(other) < min_distance)
        })
    }

    /// Follows edges from `start` towards `position` until no neighbor is nearer to it.
    pub fn find_nearest_greedily(&self, points: &[Point], start: u32, position: Point) -> u32 {
        let mut best = (start, compute_distance_squared(points[start as usize], position));
        loop {
            let current = best.0;
            for &next in self.get_neighbors(current) {
                let distance = compute_distance_squared(points[next as usize], position);
                best = if distance < best.1 { (next, distance) } else { best };
            }
            if best.0 == current {
                return current;
            }
        }
    }
}

/// The candidate neighbors of one bucket, and scratch buffers for selecting among them.
struct NeighborSearch<'a> {
    points: &'a [Point],
    tree: &'a BucketTree,
    /// Each bucket's points in packs, with each pack's first index. Unused lanes are NaN, which
    /// fails every distance test.
    packs: Vec<(Vec3x4, u32)>,
    pack_offsets: Vec<u32>,
    candidates: Vec<(Vec3x4, u32)>,
    distances: Vec<f32>,
    indices: Vec<u32>,
}

impl<'a> NeighborSearch<'a> {
    fn new(points: &'a [Point], tree: &'a BucketTree) -> Self {
        let (mut packs, mut pack_offsets) = (Vec::new(), vec![0]);
        for bucket in 0..tree.get_bucket_count() {
            let members = tree.get_member_range(bucket);
            let padding = LanePadding::Constant([f32::NAN; 3]);
            let bucket_packs = pack_points(&points[members.clone()], |point| point, padding);
            packs.extend(
                bucket_packs
                    .zip(members.step_by(4))
                    .map(|((lanes, _), start)| (lanes, start as u32)),
            );
            pack_offsets.push(packs.len() as u32);
        }
        Self {
            points,
            tree,
            packs,
            pack_offsets,
            candidates: vec![],
            distances: vec![],
            indices: vec![],
        }
    }

    fn collect_candidates(&mut self, region: &Bounds, radius_squared: f32) {
        self.candidates.clear();
        self.tree.visit_buckets_near(region, radius_squared, |bucket| {
            let pack_range =
                self.pack_offsets[bucket] as usize..self.pack_offsets[bucket + 1] as usize;
            self.candidates.extend_from_slice(&self.packs[pack_range]);
        });
        let required_length = 4 * self.candidates.len() + 8;
        if self.distances.len() < required_length {
            self.distances.resize(required_length, 0.0);
            self.indices.resize(required_length, 0);
        }
    }

    /// The neighbors of `index`, or `None` if too few candidates are within `radius_squared`.
    fn find_neighbors(
        &mut self,
        index: usize,
        radius_squared: f32,
    ) -> Option<[u32; NEIGHBOR_COUNT]> {
        let (center, max_squared_distance) =
            (Vec3x4::splat(self.points[index]), f32x4::splat(radius_squared));
        let mut count = 0;
        for &(lanes, first_index) in &self.candidates {
            // Storing all four lanes and advancing by the number in range avoids unpredictable
            // branches.
            let squared_distances = (lanes - center).norm_squared();
            let inside_mask =
                squared_distances.simd_le(max_squared_distance).to_bitmask() as usize & 15;
            let selected_lanes = LANES_IN_MASK[inside_mask];
            self.distances[count..count + 4].copy_from_slice(
                &selected_lanes.map(|lane| squared_distances.as_array()[lane as usize & 3]),
            );
            self.indices[count..count + 4]
                .copy_from_slice(&selected_lanes.map(|lane| first_index + lane));
            count += usize::from(COUNT_IN_MASK[inside_mask]);
        }
        (count > NEIGHBOR_COUNT.min(self.points.len() - 1))
            .then(|| self.select_nearest(count, index as u32))
    }

    /// Grows the search radius around point `index` until it contains enough neighbors.
    fn find_neighbors_with_growing_radius(
        &mut self,
        index: usize,
        failed_radius_squared: f32,
    ) -> [u32; NEIGHBOR_COUNT] {
        let mut radius_squared = failed_radius_squared.max(1e-14);
        loop {
            radius_squared *= RADIUS_SQUARED_GROWTH;
            self.collect_candidates(&Bounds::from_point(self.points[index]), radius_squared);
            if let Some(row) = self.find_neighbors(index, radius_squared) {
                return row;
            }
        }
    }

    /// The nearest of the first `count` candidates, by rank sort. The very nearest is the query
    /// point or a duplicate, and is omitted.
    fn select_nearest(&mut self, count: usize, query_index: u32) -> [u32; NEIGHBOR_COUNT] {
        const MAX_RANK_SORT_COUNT: usize = 64;
        let mut row = [query_index; NEIGHBOR_COUNT + 2];
        if count > MAX_RANK_SORT_COUNT {
            let mut pairs: Vec<_> =
                (0..count).map(|i| (self.distances[i].to_bits(), self.indices[i])).collect();
            pairs.select_nth_unstable(NEIGHBOR_COUNT + 1).0.sort_unstable();
            row.iter_mut().zip(pairs).for_each(|(neighbor, (_, index))| *neighbor = index);
        } else {
            // Positive floats compare like their bits. The low bits break ties, lowest index first.
            let mut keys = [i32::MAX; MAX_RANK_SORT_COUNT];
            for (i, key) in keys[..count].iter_mut().enumerate() {
                *key =
                    (self.distances[i].to_bits() as usize & !(MAX_RANK_SORT_COUNT - 1) | i) as i32;
            }
            let packs = &keys.as_chunks::<4>().0[..count.div_ceil(4)];
            for (pack, start) in packs.iter().zip((0..).step_by(4)) {
                let pack_keys = i32x4::from_array(*pack);
                let ranks = keys[..count].iter().fold(i32x4::splat(0), |ranks, &key| {
                    ranks - pack_keys.simd_gt(i32x4::splat(key))
                });
                for (lane, rank) in ranks.to_array().into_iter().enumerate().take(count - start) {
                    row[(rank as usize).min(NEIGHBOR_COUNT + 1)] = self.indices[start + lane];
                }
            }
        }
        std::array::from_fn(|i| row[i + 1])
    }
}

const COUNT_IN_MASK: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];

/// For each four-bit mask, the indices of its set lanes, compacted to the front.
const LANES_IN_MASK: [[u32; 4]; 16] = {
    let mut table = [[0; 4]; 16];
    let mut entry = 0;
    while entry < 64 {
        let (mask, lane) = (entry / 4, entry % 4);
        if mask >> lane & 1 == 1 {
            table[mask][COUNT_IN_MASK[mask & ((1 << lane) - 1)] as usize] = lane as u32;
        }
        entry += 1;
    }
    table
};
