//! Averages points wherever their nearest neighbors do not span a surface.
//!
//! Along a scan line the neighbors are collinear, and where noise exceeds the spacing they fill a
//! volume. Pairs of such points are merged until their neighborhoods are flat and two-dimensional.
//! The scale of analysis thus adapts to each part of the scan.

use super::hash_position;
use super::local_shape::{LocalShape, compute_local_shapes};
use crate::fit::Surfel;
use crate::geometry::Point;
use crate::spatial::{BucketTree, KnnGraph, NEIGHBOR_COUNT};
use crate::util::DisjointSets;

/// A neighborhood is a line if its middle variance is below this fraction of the largest.
const MIN_PLANAR_RATIO: f32 = 0.1;
/// It is a volume if its smallest variance is above this fraction of the middle one.
const MAX_THICKNESS_RATIO: f32 = 0.17;
/// Each round halves the density, so this allows a thousand points in one cluster.
const MAX_ROUND_COUNT: usize = 12;
/// Fewer degenerate points than this are outliers or clutter, and cannot make a face.
const MIN_DEGENERATE_COUNT: usize = 48;
/// A point merges with one of this many nearest neighbors.
const PARTNER_COUNT: usize = 3;

/// Points in k-d tree order, with their neighborhoods.
pub(super) struct Neighborhoods {
    pub points: Vec<Point>,
    /// Each point's index in the input of [`decimate_points`].
    pub ids: Vec<u32>,
    pub tree: BucketTree,
    pub graph: KnnGraph,
    pub shapes: Vec<LocalShape>,
}

impl Neighborhoods {
    /// `outward_directions` is by id, and may be empty. Opposite directions prevent a link.
    pub fn new(mut items: Vec<(Point, u32)>, outward_directions: &[[i8; 3]]) -> Self {
        /// A cosine of -0.5, for unit vectors scaled by 127.
        const MIN_SAME_SIDE_PRODUCT: i32 = -127 * 127 / 2;
        BucketTree::sort_into_buckets(&mut items, |item| item.0);
        let (points, ids): (Vec<Point>, Vec<u32>) = items.into_iter().unzip();
        let tree = BucketTree::new(&points);
        let mut graph = KnnGraph::new(&points, &tree);
        let directions: Vec<[i32; 3]> = ids
            .iter()
            .filter_map(|&id| Some(outward_directions.get(id as usize)?.map(i32::from)))
            .collect();
        if directions.iter().any(|direction| *direction != [0; 3]) {
            graph.retain_neighbors(|a, b| {
                let (a, b) = (directions[a as usize], directions[b as usize]);
                a[0] * b[0] + a[1] * b[1] + a[2] * b[2] > MIN_SAME_SIDE_PRODUCT
            });
        }
        Self { shapes: compute_local_shapes(&points, &graph), points, ids, tree, graph }
    }

    pub fn build_surfels(&self) -> Vec<Surfel> {
        let build_surfel = |((index, &position), shape): ((u32, &Point), &LocalShape)| Surfel {
            position,
            normal: shape.normal,
            hash: hash_position(position, self.graph.get_kth_neighbor_distance(index)),
        };
        (0..).zip(&self.points).zip(&self.shapes).map(build_surfel).collect()
    }

    /// Whether two thirds of each point's neighbors have degenerate neighborhoods. An edge alone does not.
    fn find_degenerate_points(&self) -> Vec<bool> {
        let is_degenerate: Vec<u8> = (self.shapes.iter())
            .map(|&LocalShape { variances: [smallest, middle, largest], .. }| {
                u8::from(
                    middle < MIN_PLANAR_RATIO * largest || smallest > MAX_THICKNESS_RATIO * middle,
                )
            })
            .collect();
        let count_degenerate = |index: u32| -> u8 {
            self.graph.get_neighbors(index).iter().map(|&other| is_degenerate[other as usize]).sum()
        };
        (0..self.points.len() as u32)
            .map(|index| usize::from(count_degenerate(index)) >= 2 * NEIGHBOR_COUNT / 3)
            .collect()
    }
}

/// The cluster centroids of distinct `points`, and the clusters. A centroid's id is its cluster's root.
pub(super) fn decimate_points(
    points: &[Point],
    outward_directions: &[[i8; 3]],
) -> (Neighborhoods, DisjointSets) {
    let mut clusters = DisjointSets::new(points.len());
    let initial = Neighborhoods::new(points.iter().copied().zip(0..).collect(), outward_directions);
    let (mut centroids, mut weights) = (points.to_vec(), vec![1.0_f32; points.len()]);
    let (mut is_active, mut subset) = (vec![true; points.len()], None);
    for round in 0..MAX_ROUND_COUNT {
        let level = subset.as_ref().unwrap_or(&initial);
        let mut is_selected = level.find_degenerate_points();
        for (is_selected, &id) in is_selected.iter_mut().zip(&level.ids) {
            *is_selected &= is_active[id as usize];
            is_active[id as usize] = *is_selected;
        }
        let selected_count = is_selected.iter().filter(|&&is_selected| is_selected).count();
        // Under 1% of degenerate points are not worth a second neighbor search.
        let min_count = if round == 0 { points.len() / 100 } else { 0 };
        if selected_count < MIN_DEGENERATE_COUNT.max(min_count)
            || level.points.len() < 16 * NEIGHBOR_COUNT
        {
            break;
        }
        // The next round searches only the selected points and their surroundings.
        let mut is_needed = is_selected.clone();
        for index in
            (0..).zip(&is_selected).filter_map(|(index, &is_selected)| is_selected.then_some(index))
        {
            level
                .graph
                .get_neighbors(index)
                .iter()
                .for_each(|&other| is_needed[other as usize] = true);
        }
        let mut is_unpaired = is_selected;
        for index in 0..level.points.len() {
            let mut candidates = level
                .graph
                .get_neighbors(index as u32)
                .iter()
                .filter(|&&other| other as usize != index)
                .take(PARTNER_COUNT);
            if std::mem::take(&mut is_unpaired[index])
                && let Some(&partner) = candidates.find(|&&other| is_unpaired[other as usize])
            {
                (is_unpaired[partner as usize], is_needed[partner as usize]) = (false, false);
                let [retained, absorbed] =
                    [index, partner as usize].map(|index| level.ids[index] as usize);
                clusters.merge_sets(retained as u32, absorbed as u32);
                weights[retained] += weights[absorbed];
                let fraction = weights[absorbed] / weights[retained];
                let (from, to) = (centroids[retained], centroids[absorbed]);
                centroids[retained] =
                    [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * fraction);
            }
        }
        let needed = level.ids.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed);
        subset = Some(Neighborhoods::new(
            needed.map(|(&id, _)| (centroids[id as usize], id)).collect(),
            outward_directions,
        ));
    }
    if subset.is_none() {
        return (initial, clusters);
    }
    let roots = (0..points.len() as u32).filter(|&id| clusters.find_root(id) == id);
    (
        Neighborhoods::new(
            roots.map(|id| (centroids[id as usize], id)).collect(),
            outward_directions,
        ),
        clusters,
    )
}
