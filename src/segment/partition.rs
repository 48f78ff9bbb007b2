//! An assignment of one tile's surfels to regions.

use super::region::{Region, RegionFit, RegionMoments, UNLABELED};
use crate::preprocess::SurfelCloud;
use crate::spatial::NEIGHBOR_COUNT;
use crate::util::DisjointSets;

/// Enough surfels to fit a surface to a tenth of the noise.
pub(super) const SAMPLE_CAPACITY: usize = 256;

pub(super) struct Partition<'a> {
    pub cloud: &'a SurfelCloud,
    /// For each surfel, an index into `regions`, or [`UNLABELED`].
    pub labels: Vec<u32>,
    pub regions: Vec<Region>,
}

impl<'a> Partition<'a> {
    /// A partition without regions.
    pub fn new(cloud: &'a SurfelCloud) -> Self {
        Self { cloud, labels: vec![UNLABELED; cloud.surfels.len()], regions: Vec::new() }
    }

    #[inline]
    pub fn get_label(&self, index: u32) -> u32 {
        self.labels[index as usize]
    }

    #[inline]
    pub fn get_neighbor_labels(&self, index: u32) -> [u32; NEIGHBOR_COUNT] {
        let neighbors = self.cloud.graph.get_neighbors(index);
        std::array::from_fn(|rank| self.get_label(neighbors[rank]))
    }

    /// Whether all of a surfel's neighbors have its label.
    #[inline]
    pub fn is_interior(&self, index: u32) -> bool {
        let label = self.get_label(index);
        self.cloud
            .graph
            .get_neighbors(index)
            .iter()
            .fold(0, |bits, &other| bits | self.get_label(other) ^ label)
            == 0
    }

    /// Each pair of adjacent regions once, lower index first, in ascending order.
    pub fn find_adjacent_pairs(&self) -> Vec<[u32; 2]> {
        const CACHE_SIZE: usize = 4096;
        // Most pairs repeat within a few surfels, so a small cache leaves little to sort.
        let (mut keys, mut recent_keys) = (Vec::new(), [u64::MAX; CACHE_SIZE]);
        for (index, &label) in (0..).zip(&self.labels) {
            if label == UNLABELED || self.is_interior(index) {
                continue;
            }
            for other in self.get_neighbor_labels(index) {
                let key = u64::from(label.min(other)) << 32 | u64::from(label.max(other));
                let slot =
                    &mut recent_keys[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 52) as usize];
                if (*slot != key) & (other != label) & (other != UNLABELED) {
                    *slot = key;
                    keys.push(key);
                }
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().map(|key| [(key >> 32) as u32, key as u32]).collect()
    }

    /// For each region, its surfels.
    pub fn collect_members(&self) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.regions.len()];
        for (index, &label) in (0..).zip(&self.labels).filter(|(_, label)| **label != UNLABELED) {
            members[label as usize].push(index);
        }
        members
    }

    /// For each region, the regions adjacent to it.
    pub fn find_adjacency_lists(&self) -> Vec<Vec<u32>> {
        build_adjacency_lists(self.regions.len(), &self.find_adjacent_pairs())
    }

    /// Replaces the regions. `new_labels` maps each former region to its successor or [`UNLABELED`].
    pub fn replace_regions(&mut self, regions: Vec<Region>, new_labels: &[u32]) {
        self.regions = regions;
        for label in &mut self.labels {
            *label = new_labels.get(*label as usize).copied().unwrap_or(UNLABELED);
        }
    }

    /// Removes the regions for which `is_retained` is false, and leaves their surfels unlabelled.
    pub fn retain_regions(&mut self, is_retained: &[bool]) {
        let (mut regions, mut new_labels) = (Vec::new(), Vec::new());
        for (region, &is_retained) in std::mem::take(&mut self.regions).into_iter().zip(is_retained)
        {
            new_labels.push(if is_retained { regions.len() as u32 } else { UNLABELED });
            regions.extend(is_retained.then_some(region));
        }
        self.replace_regions(regions, &new_labels);
    }

    /// Makes each connected component of at least `min_size` surfels a region, with its former
    /// region's fit. Returns each new region's former surfel count.
    pub fn split_into_components(&mut self, min_size: usize) -> Vec<f64> {
        let mut components = DisjointSets::new(self.labels.len());
        for (index, &label) in (0..).zip(&self.labels).filter(|(_, label)| **label != UNLABELED) {
            let mut root = components.find_root(index);
            // Within a region, a few neighbors keep it connected. On a regular grid each rank is one
            // fixed step, so they must include the nearest and a diagonal one.
            let neighbors = self.cloud.graph.get_neighbors(index);
            let spanning = [0, 2, NEIGHBOR_COUNT / 2, NEIGHBOR_COUNT - 2, NEIGHBOR_COUNT - 1]
                .map(|rank| neighbors[rank]);
            let is_deep = self.is_interior(index) && !spanning.contains(&index);
            for &other in if is_deep { &spanning[..] } else { neighbors } {
                if self.get_label(other) == label {
                    let other_root = components.find_root(other);
                    if other_root != root {
                        components.merge_sets(root.min(other_root), root.max(other_root));
                        root = root.min(other_root);
                    }
                }
            }
        }
        let roots: Vec<u32> =
            (0..self.labels.len() as u32).map(|index| components.find_root(index)).collect();
        let mut sizes = vec![0_usize; roots.len()];
        roots.iter().for_each(|&root| sizes[root as usize] += 1);
        let (mut fits, mut former_counts) = (Vec::new(), Vec::new());
        // A root is its component's lowest index, so it is relabelled before the other members.
        for (index, &root) in roots.iter().enumerate() {
            self.labels[index] = match self.regions.get(self.labels[index] as usize) {
                _ if root as usize != index => self.get_label(root),
                Some(region) if sizes[index] >= min_size => {
                    fits.push(region.fit);
                    former_counts.push(region.moments.count);
                    fits.len() as u32 - 1
                }
                _ => UNLABELED,
            };
        }
        self.regions = self.summarize_regions(&fits, SAMPLE_CAPACITY, |_| true);
        former_counts
    }

    /// Summaries of the labelled surfels that `is_included` accepts, with the given `fits`.
    pub fn summarize_regions(
        &self,
        fits: &[RegionFit],
        sample_capacity: usize,
        is_included: impl Fn(usize) -> bool,
    ) -> Vec<Region> {
        let mut regions: Vec<Region> = (fits.iter())
            .map(|&fit| Region { moments: RegionMoments::default(), fit, sample: Vec::new() })
            .collect();
        for (index, &label) in self.labels.iter().enumerate() {
            if let Some(region) = regions.get_mut(label as usize).filter(|_| is_included(index)) {
                region.moments.add_surfel(self.cloud, index);
            }
        }
        self.fill_samples(&mut regions, sample_capacity, is_included);
        regions
    }

    /// Redraws the samples of `regions`, which correspond to the labels.
    pub fn fill_samples(
        &self,
        regions: &mut [Region],
        capacity: usize,
        is_included: impl Fn(usize) -> bool,
    ) {
        for region in regions.iter_mut() {
            region.sample = Vec::with_capacity(capacity.min(region.moments.surfel_count as usize));
        }
        for &index in &self.cloud.hash_order {
            if let Some(region) = regions.get_mut(self.get_label(index) as usize)
                && region.sample.len() < capacity
                && is_included(index as usize)
            {
                region.sample.push(self.cloud.surfels[index as usize]);
            }
        }
    }
}

/// For each of `count` nodes, the nodes that `pairs` link it to.
pub(super) fn build_adjacency_lists(count: usize, pairs: &[[u32; 2]]) -> Vec<Vec<u32>> {
    let mut lists: Vec<Vec<u32>> = (0..count).map(|_| Vec::with_capacity(8)).collect();
    for &[a, b] in pairs {
        lists[a as usize].push(b);
        lists[b as usize].push(a);
    }
    lists
}
