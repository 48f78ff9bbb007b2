//! The subsample that the classifier sees, with its neighborhood queries.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Subsample;
use super::hash::hash_position;
use crate::geometry::{Frame, Point, compute_distance_squared};
use crate::spatial::{BucketTree, KdTree, KnnGraph};

/// The points of a [`Subsample`], with a k-d tree and each point's nearest neighbors.
#[derive(Clone, Serialize, Deserialize)]
pub struct IndexedCloud {
    pub frame: Frame,
    /// In the frame, and in an order that does not depend on the file's.
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// Each point's index in the [`Preview`](super::Preview).
    #[serde(with = "crate::util::bytes")]
    pub preview_indices: Vec<u32>,
    #[serde(with = "crate::util::bytes")]
    hashes: Vec<u32>,
    pub graph: KnnGraph,
    #[serde(skip)]
    tree: OnceLock<Arc<BucketTree>>,
    #[serde(skip)]
    thinned_trees: [OnceLock<Arc<KdTree>>; THINNING_LEVEL_COUNT],
}

/// How many levels of thinning there are, each four times sparser than the last.
pub const THINNING_LEVEL_COUNT: usize = 4;

impl IndexedCloud {
    pub fn new(subsample: &Subsample) -> Self {
        let mut items: Vec<(Point, u32)> = subsample
            .points
            .iter()
            .copied()
            .zip(subsample.preview_indices.iter().copied())
            .collect();
        BucketTree::sort_into_buckets(&mut items, |item| item.0);
        let (points, preview_indices): (Vec<_>, _) = items.into_iter().unzip();
        let tree = BucketTree::new(&points);
        let graph = KnnGraph::new(&points, &tree);
        let hash = |(index, &point): (u32, &Point)| {
            hash_position(point, graph.get_kth_neighbor_distance(index))
        };
        Self {
            hashes: (0..).zip(&points).map(hash).collect(),
            frame: subsample.frame,
            graph,
            points,
            preview_indices,
            tree: Arc::new(tree).into(),
            thinned_trees: Default::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// In the frame. Panics if there is no such point.
    #[inline]
    pub fn get_point(&self, index: u32) -> Point {
        self.points[index as usize]
    }

    /// The points at `indices`, in that order.
    pub fn gather_points(&self, indices: impl IntoIterator<Item = u32>) -> Vec<Point> {
        indices.into_iter().map(|index| self.get_point(index)).collect()
    }

    fn get_tree(&self) -> &BucketTree {
        self.tree.get_or_init(|| BucketTree::new(&self.points).into())
    }

    /// A number that looks random but depends only on where the point is.
    #[inline]
    pub fn get_hash(&self, index: u32) -> u32 {
        self.hashes[index as usize]
    }

    /// True of one point in 4^`thinning`.
    pub fn is_in_thinning_level(&self, index: u32, thinning: usize) -> bool {
        self.get_hash(index).trailing_zeros() as usize >= 2 * thinning
    }

    /// The point nearest to `position`, or very nearly.
    pub fn find_nearest(&self, position: Point) -> u32 {
        let start =
            self.find_nearest_in_bucket(self.get_tree().find_bucket_by_bounds(position), position);
        self.graph.find_nearest_greedily(&self.points, start, position)
    }

    /// A point near `position`, or `None` if `position` is outside every neighborhood.
    #[inline]
    pub fn find_representative(&self, position: Point) -> Option<u32> {
        let is_within = |index: &u32, radius_factor: f32| {
            compute_distance_squared(position, self.get_point(*index))
                <= (radius_factor * self.graph.get_kth_neighbor_distance(*index)).powi(2)
        };
        // One bucket usually holds a close point, at a quarter of the cost of the full search.
        let candidate =
            self.find_nearest_in_bucket(self.get_tree().find_bucket_by_splits(position), position);
        (Some(candidate).filter(|index| is_within(index, 0.5)))
            .or_else(|| Some(self.find_nearest(position)).filter(|index| is_within(index, 2.0)))
    }

    #[inline]
    fn find_nearest_in_bucket(&self, bucket: Range<usize>, position: Point) -> u32 {
        // With the index in the low bits, the minimum key is found without a branch.
        let compute_key = |(index, &point): (u64, &Point)| {
            u64::from(compute_distance_squared(point, position).to_bits()) << 32 | index
        };
        (bucket.start as u64..).zip(&self.points[bucket]).map(compute_key).min().unwrap_or(0) as u32
    }

    /// Calls `visit` with the index of each point within `radius` of `centre`, both in the frame.
    pub fn visit_within_radius(&self, centre: Point, radius: f32, visit: impl FnMut(u32)) {
        self.get_tree().visit_points_within(&self.points, centre, radius, visit);
    }

    /// The `count` points nearest to point `centre`, nearest first.
    pub fn find_k_nearest(&self, centre: u32, count: usize) -> Vec<u32> {
        let (position, count) = (self.get_point(centre), count.min(self.len()));
        let mut radius =
            (self.graph.estimate_spacing(centre) * (count as f32 * 0.42).sqrt()).max(1e-7);
        let mut keys = Vec::with_capacity(2 * count);
        while keys.len() < count {
            keys.clear();
            self.visit_within_radius(position, radius, |i| {
                keys.push(
                    u64::from(compute_distance_squared(self.get_point(i), position).to_bits())
                        << 32
                        | u64::from(i),
                )
            });
            radius *= 1.4;
        }
        keys.sort_unstable();
        keys[..count].iter().map(|&key| key as u32).collect()
    }

    /// The `count` nearest among one in 4^`thinning` of the points: a wider neighborhood at the same cost.
    pub fn find_k_nearest_thinned(&self, centre: u32, count: usize, thinning: usize) -> Vec<u32> {
        if thinning == 0 {
            return self.find_k_nearest(centre, count);
        }
        let retained =
            (0..self.len() as u32).filter(|&index| self.is_in_thinning_level(index, thinning));
        let tree = self.thinned_trees[thinning].get_or_init(|| {
            KdTree::with_ids(retained.map(|index| (self.get_point(index), index))).into()
        });
        tree.find_k_nearest(self.get_point(centre), count)
    }
}
