//! Greedy merging of adjacent regions, followed by the best cut through the merge tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::partition::build_adjacency_lists;
use super::region::{Region, RegionFit, RegionMoments, merge_samples};
use crate::util::DisjointSets;

/// Decides which adjacent regions merge, and in which order.
pub(super) trait MergeCriterion {
    /// The factor by which a region grows before its surface and all its edges are evaluated again.
    const REFIT_GROWTH: f64;

    /// A cheap estimate of the order in which to evaluate pairs, lowest first; `None` rules the pair out.
    fn estimate_priority(&self, _larger: &Region, _smaller: &Region) -> Option<f64> {
        Some(0.0)
    }

    /// The union's fit and when to make the merge; `None` if the regions must not merge.
    fn evaluate_merge(
        &self,
        larger: &Region,
        smaller: &Region,
        crease_cost: f64,
    ) -> Option<(Schedule, RegionFit)>;

    /// The energy that a merge adds if the whole boundary between the two regions is a crease.
    fn compute_crease_cost(&self, _larger: &Region, _smaller: &Region) -> f64 {
        0.0
    }

    /// The energy that a merge with this `fit` adds for degrading either region.
    fn compute_degradation_cost(&self, _parts: [&Region; 2], _fit: &RegionFit) -> f64 {
        0.0
    }

    /// A better fit for a region that has grown.
    fn refit_region(&self, region: &Region) -> RegionFit {
        region.fit
    }

    /// The energy that the cut minimizes. If it is constant, every merge is kept.
    fn compute_energy(&self, _moments: &RegionMoments, _fit: &RegionFit) -> f64 {
        0.0
    }
}

/// When a merge is made. Each variant comes before the next, and lower priorities before higher.
#[derive(Clone, Copy)]
pub(super) enum Schedule {
    /// The merge is so clear that it need not wait for the alternatives to be evaluated.
    Immediately,
    /// It lowers the energy.
    Favorable(f64),
    /// It raises the energy, but may lead to a union that lowers it.
    Speculative(f64),
}

/// The adjacent pairs of regions.
pub(super) struct Edges<'a> {
    pub candidates: &'a [[u32; 2]],
    /// Pairs that were already rejected. They are evaluated only after one of their regions grows.
    pub deferred: &'a [[u32; 2]],
    /// Parts of the boundaries between pairs. A pair that has none counts as smooth.
    pub creases: &'a [([u32; 2], CreaseLength)],
}

/// The length of a boundary, and of the part of it that is a crease.
#[derive(Clone, Copy, Default)]
pub(super) struct CreaseLength {
    pub crease: f32,
    pub total: f32,
}

/// A region as it was after one merge, or a leaf.
struct Node {
    parent: Option<u32>,
    /// The lowest energy of any cut through its subtree.
    min_energy: f64,
    /// The sum of the crease costs of the merges in its subtree.
    crease_cost: f64,
    /// Present if that cut is the node itself.
    summary: Option<(RegionMoments, RegionFit)>,
}

/// A pair of regions in the queue.
#[derive(Clone, Copy)]
struct Candidate {
    regions: [u32; 2],
    /// The regions' nodes when the pair was queued.
    nodes: [u32; 2],
    /// An index into the tree's `fits`, once the pair is evaluated.
    fit_index: Option<u32>,
}

struct MergeTree<'a, Criterion> {
    criterion: &'a Criterion,
    sample_capacity: usize,
    /// Indexed by leaf. Only the roots of `sets` are current.
    regions: Vec<Region>,
    sets: DisjointSets,
    adjacency: Vec<Vec<u32>>,
    /// By pair of roots, lower index first.
    creases: FxHashMap<[u32; 2], CreaseLength>,
    current_nodes: Vec<u32>,
    fitted_counts: Vec<f64>,
    nodes: Vec<Node>,
    candidates: Vec<Candidate>,
    fits: Vec<RegionFit>,
    /// From the highest bits down: the stage, the priority, and an index into `candidates`.
    queue: BinaryHeap<Reverse<u64>>,
    queued_pairs: FxHashSet<[u32; 2]>,
}

/// Returns the merged regions, and for each of `leaves` the index of the region that contains it.
pub(super) fn agglomerate_regions<Criterion: MergeCriterion>(
    leaves: Vec<Region>,
    edges: &Edges,
    criterion: &Criterion,
    sample_capacity: usize,
) -> (Vec<Region>, Vec<u32>) {
    let make_leaf = |Region { moments, fit, .. }: &Region| Node {
        parent: None,
        min_energy: criterion.compute_energy(moments, fit),
        crease_cost: 0.0,
        summary: Some((*moments, *fit)),
    };
    let leaf_samples: Vec<_> = leaves.iter().map(|leaf| leaf.sample.clone()).collect();
    let mut tree = MergeTree {
        criterion,
        sample_capacity,
        sets: DisjointSets::new(leaves.len()),
        adjacency: build_adjacency_lists(
            leaves.len(),
            &[edges.candidates, edges.deferred].concat(),
        ),
        creases: FxHashMap::default(),
        current_nodes: (0..leaves.len() as u32).collect(),
        fitted_counts: leaves.iter().map(|leaf| leaf.moments.count).collect(),
        nodes: leaves.iter().map(make_leaf).collect(),
        regions: leaves,
        candidates: Vec::new(),
        queue: BinaryHeap::new(),
        fits: Vec::new(),
        queued_pairs: FxHashSet::with_capacity_and_hasher(
            4 * edges.candidates.len(),
            Default::default(),
        ),
    };
    edges.creases.iter().for_each(|&(pair, length)| tree.add_crease(pair, length));
    edges.candidates.iter().for_each(|&pair| tree.queue_pair(pair));
    while let Some(Reverse(key)) = tree.queue.pop() {
        tree.process_candidate(tree.candidates[key as u32 as usize]);
    }

    let (mut regions, mut labels) = tree.cut_tree();
    labels.truncate(leaf_samples.len());
    for (sample, &label) in leaf_samples.iter().zip(&labels) {
        let merged = &mut regions[label as usize].sample;
        // Once a sample is full, only hashes below its last one can enter it.
        let max_hash =
            merged.get(sample_capacity.wrapping_sub(1)).map_or(u32::MAX, |surfel| surfel.hash);
        if sample.first().is_some_and(|surfel| surfel.hash <= max_hash) {
            *merged = merge_samples(merged, sample, sample_capacity);
        }
    }
    (regions, labels)
}

impl<Criterion: MergeCriterion> MergeTree<'_, Criterion> {
    fn add_crease(&mut self, [a, b]: [u32; 2], length: CreaseLength) {
        let sum = self.creases.entry([a.min(b), a.max(b)]).or_default();
        (sum.crease, sum.total) = (sum.crease + length.crease, sum.total + length.total);
    }

    fn compute_crease_cost(&self, [a, b]: [u32; 2]) -> f64 {
        self.creases.get(&[a.min(b), a.max(b)]).map_or(0.0, |length| {
            f64::from(length.crease / length.total)
                * self
                    .criterion
                    .compute_crease_cost(&self.regions[a as usize], &self.regions[b as usize])
        })
    }

    fn push_candidate(&mut self, stage: u64, priority: f64, candidate: Candidate) {
        // These bits order as the floats do.
        let bits = (priority as f32).to_bits();
        let ordered_bits = if bits >> 31 == 1 { !bits } else { bits | 1 << 31 };
        self.queue.push(Reverse(
            stage << 62 | u64::from(ordered_bits >> 2) << 32 | self.candidates.len() as u64,
        ));
        self.candidates.push(candidate);
    }

    fn queue_pair(&mut self, [a, b]: [u32; 2]) {
        let get_size = |index: u32| (self.regions[index as usize].moments.count, index);
        let regions = if get_size(a) > get_size(b) { [a, b] } else { [b, a] };
        let nodes = regions.map(|region| self.current_nodes[region as usize]);
        let [larger, smaller] = regions.map(|region| &self.regions[region as usize]);
        if self.queued_pairs.insert(nodes)
            && let Some(priority) = self.criterion.estimate_priority(larger, smaller)
        {
            self.push_candidate(0, priority, Candidate { regions, nodes, fit_index: None });
        }
    }

    fn process_candidate(&mut self, candidate: Candidate) {
        let roots = candidate.regions.map(|region| self.sets.find_root(region));
        if roots[0] == roots[1] {
            return;
        } else if roots.map(|root| self.current_nodes[root as usize]) != candidate.nodes {
            return self.queue_pair(roots);
        } else if let Some(index) = candidate.fit_index {
            return self.merge_pair(roots, self.fits[index as usize]);
        }
        let [larger, smaller] = roots.map(|root| &self.regions[root as usize]);
        let (stage, priority, fit) =
            match self.criterion.evaluate_merge(larger, smaller, self.compute_crease_cost(roots)) {
                None => return,
                Some((Schedule::Immediately, fit)) => return self.merge_pair(roots, fit),
                Some((Schedule::Favorable(priority), fit)) => (1, priority, fit),
                Some((Schedule::Speculative(priority), fit)) => (2, priority, fit),
            };
        self.push_candidate(
            stage,
            priority,
            Candidate { fit_index: Some(self.fits.len() as u32), ..candidate },
        );
        self.fits.push(fit);
    }

    fn merge_pair(&mut self, [larger, smaller]: [u32; 2], fit: RegionFit) {
        let mut crease_cost = self.compute_crease_cost([larger, smaller])
            + self.criterion.compute_degradation_cost(
                [larger, smaller].map(|index| &self.regions[index as usize]),
                &fit,
            );
        for index in
            (0..self.adjacency[smaller as usize].len()).take(self.creases.len().min(1) * usize::MAX)
        {
            let neighbor = self.sets.find_root(self.adjacency[smaller as usize][index]);
            if let Some(length) =
                self.creases.remove(&[neighbor.min(smaller), neighbor.max(smaller)])
            {
                self.add_crease([neighbor, larger], length);
            }
        }
        self.sets.merge_sets(larger, smaller);
        let [root, absorbed] = [larger as usize, smaller as usize];
        let absorbed_sample = std::mem::take(&mut self.regions[absorbed].sample);
        let mut region = Region {
            moments: self.regions[root].moments + self.regions[absorbed].moments,
            fit,
            sample: merge_samples(
                &self.regions[root].sample,
                &absorbed_sample,
                self.sample_capacity,
            ),
        };
        let mut neighbors = std::mem::take(&mut self.adjacency[absorbed]);
        if region.moments.count > Criterion::REFIT_GROWTH * self.fitted_counts[root] {
            self.fitted_counts[root] = region.moments.count;
            region.fit = self.criterion.refit_region(&region);
            neighbors.append(&mut self.adjacency[root]);
        }

        let (node, children) = (
            self.nodes.len() as u32,
            [root, absorbed].map(|index| self.current_nodes[index] as usize),
        );
        children.iter().for_each(|&child| self.nodes[child].parent = Some(node));
        let split_energy: f64 = children.iter().map(|&child| self.nodes[child].min_energy).sum();
        crease_cost += children.iter().map(|&child| self.nodes[child].crease_cost).sum::<f64>();
        let energy = self.criterion.compute_energy(&region.moments, &region.fit) + crease_cost;
        self.nodes.push(Node {
            parent: None,
            min_energy: energy.min(split_energy),
            crease_cost,
            summary: (energy <= split_energy).then_some((region.moments, region.fit)),
        });
        (self.regions[root], self.current_nodes[root]) = (region, node);

        neighbors.iter_mut().for_each(|neighbor| *neighbor = self.sets.find_root(*neighbor));
        neighbors.retain(|&neighbor| neighbor != larger);
        neighbors.sort_unstable();
        neighbors.dedup();
        neighbors.iter().for_each(|&neighbor| self.queue_pair([larger, neighbor]));
        self.adjacency[root].append(&mut neighbors);
    }

    /// The regions of the minimum-energy cut, without samples, and each node's region.
    fn cut_tree(&self) -> (Vec<Region>, Vec<u32>) {
        let (mut regions, mut labels) = (Vec::new(), vec![None; self.nodes.len()]);
        // A parent follows its children, so the reverse order visits it first.
        for (index, node) in self.nodes.iter().enumerate().rev() {
            labels[index] = node.parent.and_then(|parent| labels[parent as usize]).or_else(|| {
                let (moments, fit) = node.summary?;
                regions.push(Region { moments, fit, sample: Vec::new() });
                Some(regions.len() as u32 - 1)
            });
        }
        (regions, labels.into_iter().map(Option::unwrap_or_default).collect())
    }
}
