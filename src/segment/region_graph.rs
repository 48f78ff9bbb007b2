//! Regions with their boundaries, independent of the surfels. The graphs of tiles can be joined.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::agglomeration::{CreaseLength, Edges, MergeCriterion, agglomerate_regions};
use super::energy::Energy;
use super::merge_criteria::TangentMerge;
use super::partition::{Partition, SAMPLE_CAPACITY};
use super::region::{Region, SampleItem, UNLABELED, merge_samples};
use crate::fit::{DistanceEvaluator, Surfel};
use crate::geometry::{Point, Vec3x4, compute_distance_squared, to_f64};

/// The most surfels from which a face's type and initial surface are determined.
pub(super) const FINAL_SAMPLE_CAPACITY: usize = 1024;
/// The most positions that are kept along the boundary between two regions.
const CONTACT_SAMPLE_CAPACITY: usize = 16;

/// In spacings. With 12 neighbors, five graph edges cross each unit of a boundary in one direction.
const BOUNDARY_LENGTH_PER_EDGE: f32 = 0.2;

/// Sums over a region's surfels that depend on their neighbors.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct NeighborStatistics {
    /// In spacings: the length of the boundary with unlabelled surfels.
    pub open_boundary_length: f32,
    /// The sum of half the squared difference of the residuals of adjacent surfels. It estimates
    /// the uncorrelated part of the variance.
    pub difference_sum: f64,
    pub difference_count: u32,
    /// The sum of the squared normal offsets of clustered points from their surfels.
    pub cluster_square_sum: f64,
    pub clustered_count: u32,
    /// The number of points that the surfels represent.
    pub point_count: u32,
}

/// The part of one region's boundary that touches another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Contact {
    /// In spacings.
    pub length: f32,
    /// By ascending hash.
    #[serde(with = "crate::util::bytes")]
    pub sample: Vec<ContactPoint>,
}

/// Two adjacent surfels of different regions.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ContactPoint {
    /// The one in the contact's own region first.
    pub positions: [Point; 2],
    hash: u32,
}

impl SampleItem for ContactPoint {
    fn get_hash(&self) -> u32 {
        self.hash
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RegionGraph {
    /// A surfel's hash is odd if it is interior to its region.
    pub regions: Vec<Region>,
    pub statistics: Vec<NeighborStatistics>,
    /// For each region, its contacts by the index of the other region.
    pub contacts: Vec<Vec<(u32, Contact)>>,
}

impl NeighborStatistics {
    pub fn get_uncorrelated_variance(&self) -> f64 {
        self.difference_sum / f64::from(self.difference_count.max(1))
    }

    /// The variance that averaging into surfels removed from the points.
    pub fn get_cluster_variance(&self) -> f64 {
        self.cluster_square_sum / f64::from(self.clustered_count.max(1))
    }

    fn add(&mut self, other: &Self) {
        self.open_boundary_length += other.open_boundary_length;
        self.difference_sum += other.difference_sum;
        self.difference_count += other.difference_count;
        self.cluster_square_sum += other.cluster_square_sum;
        self.clustered_count += other.clustered_count;
        self.point_count += other.point_count;
    }
}

impl RegionGraph {
    /// The graph of the surfels that `is_included` accepts. Regions keep their indices.
    pub fn new(
        partition: &Partition,
        sample_capacity: usize,
        is_included: impl Fn(usize) -> bool,
    ) -> Self {
        let cloud = partition.cloud;
        let fits: Vec<_> = partition.regions.iter().map(|region| region.fit).collect();
        let mut regions = partition.summarize_regions(&fits, 0, &is_included);
        let evaluators: Vec<_> = fits.iter().map(|fit| fit.surface.to_evaluator()).collect();
        let mut statistics = vec![NeighborStatistics::default(); fits.len()];
        let mut contacts: Vec<Vec<(u32, Contact)>> = vec![Vec::new(); fits.len()];
        let is_interior: Vec<bool> =
            (0..cloud.surfels.len() as u32).map(|index| partition.is_interior(index)).collect();
        for &index in &cloud.hash_order {
            let label = partition.get_label(index);
            let Some(region) =
                regions.get_mut(label as usize).filter(|_| is_included(index as usize))
            else {
                continue;
            };
            let (surfel, neighbors) =
                (cloud.surfels[index as usize], cloud.graph.get_neighbors(index));
            let statistics = &mut statistics[label as usize];
            if region.sample.len() < sample_capacity {
                region.sample.push(Surfel {
                    hash: surfel.hash & !1 | u32::from(is_interior[index as usize]),
                    ..surfel
                });
                if let Some(difference) =
                    measure_residual_difference(partition, &evaluators[label as usize], index)
                {
                    statistics.difference_sum += 0.5 * f64::from(difference).powi(2);
                    statistics.difference_count += 1;
                }
            }
            if is_interior[index as usize] {
                continue;
            }
            let foreign_count = partition
                .get_neighbor_labels(index)
                .iter()
                .filter(|&&other| other != label)
                .count();
            let length = BOUNDARY_LENGTH_PER_EDGE
                * foreign_count as f32
                * cloud.weights[index as usize].sqrt();
            let Some(&other) = neighbors
                .iter()
                .find(|&&other| ![label, UNLABELED].contains(&partition.get_label(other)))
            else {
                statistics.open_boundary_length += length;
                continue;
            };
            let (list, other_label) = (&mut contacts[label as usize], partition.get_label(other));
            let position = list.binary_search_by_key(&other_label, |entry| entry.0).unwrap_or_else(
                |position| {
                    list.insert(position, (other_label, Contact::default()));
                    position
                },
            );
            let contact = &mut list[position].1;
            contact.length += length;
            if contact.sample.len() < CONTACT_SAMPLE_CAPACITY {
                contact.sample.push(ContactPoint {
                    positions: [surfel.position, cloud.get_position(other)],
                    hash: surfel.hash,
                });
            }
        }
        Self { regions, statistics, contacts }
    }

    /// Adds the regions of `other` after this graph's.
    pub fn append(&mut self, other: &Self) {
        let offset = self.regions.len() as u32;
        self.regions.extend_from_slice(&other.regions);
        self.statistics.extend_from_slice(&other.statistics);
        let shift = |list: &Vec<(u32, Contact)>| {
            list.iter().map(|(index, contact)| (index + offset, contact.clone())).collect()
        };
        self.contacts.extend(other.contacts.iter().map(shift));
    }

    /// In spacings: the length of the boundary with other regions and with unlabelled surfels.
    pub fn get_perimeter(&self, index: usize) -> f64 {
        let contact_length: f32 =
            self.contacts[index].iter().map(|(_, contact)| contact.length).sum();
        f64::from(contact_length + self.statistics[index].open_boundary_length)
    }

    /// A region's neighbors, each with its contact and that contact's fraction of the perimeter.
    pub fn iterate_boundary(&self, index: usize) -> impl Iterator<Item = (usize, &Contact, f64)> {
        let perimeter = self.get_perimeter(index);
        self.contacts[index].iter().map(move |(other, contact)| {
            (*other as usize, contact, f64::from(contact.length) / perimeter)
        })
    }

    /// The pairs of non-empty regions whose contact `is_included` accepts, each once.
    pub fn find_pairs(
        &self,
        is_included: impl Fn([&Region; 2], &Contact) -> bool,
    ) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        for (index, list) in (0..).zip(&self.contacts) {
            for (other, contact) in list {
                let regions = [index, *other].map(|index| &self.regions[index as usize]);
                if !regions[1].sample.is_empty() && is_included(regions, contact) {
                    pairs.push([index.min(*other), index.max(*other)]);
                }
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// The pairs that join without a step or a crease along most of their contact.
    pub fn find_tangent_pairs(&self, energy: &Energy) -> Vec<[u32; 2]> {
        self.find_pairs(|regions, contact| {
            let variance = energy.compute_total_variance(
                &regions[0].moments,
                regions[0].fit.variance.max(regions[1].fit.variance),
            );
            let evaluators = regions.map(|region| region.fit.surface.to_evaluator());
            let is_continuous = |point: &&ContactPoint| {
                let (gap, cosine) = measure_junction(evaluators.each_ref(), point.positions);
                gap * gap < energy.options.merging.max_tangent_gap_sigmas.powi(2) * variance
                    && cosine.abs() > energy.options.merging.max_tangent_angle.cos()
            };
            2 * contact.sample.iter().filter(is_continuous).count() > contact.sample.len()
        })
    }

    /// For each contact, how much of it is a crease or a step.
    pub fn measure_creases(&self, energy: &Energy) -> Vec<([u32; 2], CreaseLength)> {
        let evaluators: Vec<DistanceEvaluator> =
            self.regions.iter().map(|region| region.fit.surface.to_evaluator()).collect();
        let (max_cosine, mut creases) = (energy.options.merging.min_crease_angle.cos(), Vec::new());
        for (index, list) in (0..).zip(&self.contacts) {
            for (other, Contact { length, sample }) in list {
                let pair = [index, *other];
                let parts = pair.map(|index| &self.regions[index as usize]);
                let variance = parts
                    .map(|part| energy.compute_region_variance(part))
                    .into_iter()
                    .fold(0.0, f64::max);
                let has_step = parts
                    .iter()
                    .all(|part| part.moments.count > energy.options.merging.min_stepped_size);
                let is_crease = |point: &&ContactPoint| {
                    let (gap, cosine) = measure_junction(
                        pair.map(|index| &evaluators[index as usize]),
                        point.positions,
                    );
                    cosine.abs() < max_cosine
                        || has_step
                            && gap * gap > energy.options.merging.min_step_sigmas.powi(2) * variance
                };
                let fraction = sample.iter().filter(is_crease).count() as f32 / sample.len() as f32;
                creases.push((pair, CreaseLength { crease: fraction * length, total: *length }));
            }
        }
        creases
    }

    /// Merges regions by `criterion`, and returns each former region's new index.
    pub fn merge_regions(&mut self, edges: &Edges, criterion: &impl MergeCriterion) -> Vec<u32> {
        let leaves = std::mem::take(&mut self.regions);
        let (regions, new_labels) =
            agglomerate_regions(leaves, edges, criterion, FINAL_SAMPLE_CAPACITY);
        self.replace_regions(regions, &new_labels);
        new_labels
    }

    /// Applies [`TangentMerge`], and returns each former region's new index.
    pub fn merge_tangent_regions(&mut self, edges: &Edges, energy: &Energy) -> Vec<u32> {
        let mut leaves = self.regions.clone();
        for Region { fit, sample, .. } in &mut leaves {
            let evaluator = fit.surface.to_evaluator();
            sample.truncate(SAMPLE_CAPACITY);
            sample.iter_mut().for_each(|surfel| {
                surfel.normal = evaluator.compute_distance_and_normal(surfel.position).1
            });
        }
        let (mut regions, new_labels) =
            agglomerate_regions(leaves, edges, &TangentMerge(*energy), SAMPLE_CAPACITY);
        regions.iter_mut().for_each(|region| region.sample.clear());
        for (leaf, &label) in self.regions.iter().zip(&new_labels) {
            let sample = &mut regions[label as usize].sample;
            *sample = merge_samples(sample, &leaf.sample, FINAL_SAMPLE_CAPACITY);
        }
        self.replace_regions(regions, &new_labels);
        new_labels
    }

    fn replace_regions(&mut self, regions: Vec<Region>, new_labels: &[u32]) {
        let mut statistics = vec![NeighborStatistics::default(); regions.len()];
        let mut contacts: Vec<BTreeMap<u32, Contact>> = vec![BTreeMap::new(); regions.len()];
        for ((former, list), &label) in self.statistics.iter().zip(&self.contacts).zip(new_labels) {
            statistics[label as usize].add(former);
            for (other, part) in
                list.iter().filter(|(other, _)| new_labels[*other as usize] != label)
            {
                let contact =
                    contacts[label as usize].entry(new_labels[*other as usize]).or_default();
                contact.length += part.length;
                contact.sample =
                    merge_samples(&contact.sample, &part.sample, CONTACT_SAMPLE_CAPACITY);
            }
        }
        *self = Self {
            regions,
            statistics,
            contacts: contacts.into_iter().map(Vec::from_iter).collect(),
        };
    }
}

/// The step between two surfaces halfway between `positions`, and the cosine of the angle between
/// their normals there.
pub fn measure_junction(evaluators: [&DistanceEvaluator; 2], positions: [Point; 2]) -> (f64, f64) {
    let position = [0, 1, 2].map(|axis| positions[0][axis].midpoint(positions[1][axis]));
    let [(first_distance, first_normal), (second_distance, second_normal)] =
        [0, 1].map(|side| evaluators[side].compute_distance_and_normal(position));
    let cosine = to_f64(first_normal).dot(&to_f64(second_normal));
    (
        f64::from(first_distance) - cosine.signum() * f64::from(second_distance),
        cosine.clamp(-1.0, 1.0),
    )
}

/// The difference between the residuals of a surfel and of its region's surfel that is nearest along
/// the surface. The nearest one in space would tend to be one with the same error.
fn measure_residual_difference(
    partition: &Partition,
    evaluator: &DistanceEvaluator,
    index: u32,
) -> Option<f32> {
    let (cloud, label) = (partition.cloud, partition.get_label(index));
    let (position, neighbors) = (cloud.get_position(index), cloud.graph.get_neighbors(index));
    let others = [0, 1, 2, 3].map(|rank| cloud.get_position(neighbors[rank]));
    let differences = (evaluator.evaluate_lanes(Vec3x4::new(others)).0
        - evaluator.compute_distance(position))
    .to_array();
    (0..4)
        .filter(|&rank| neighbors[rank] != index && partition.get_label(neighbors[rank]) == label)
        .min_by_key(|&rank| {
            (compute_distance_squared(position, others[rank]) - differences[rank].powi(2))
                .abs()
                .to_bits()
        })
        .map(|rank| differences[rank])
}
