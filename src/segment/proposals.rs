//! Proposes surfaces for faces that are too narrow to contain a superpoint.
//!
//! Such a face's surfels are unlabelled or in a poorly fitting region, and their normals are
//! unreliable. At one of them, surfaces are drawn through minimal samples and about the axes of the
//! neighboring regions. The best is grown, and becomes a region if that lowers the energy.

use std::f32::consts::LN_2;

use super::energy::Energy;
use super::graph_search::GraphSearch;
use super::hypotheses::{Hypothesis, draw_curved_surfaces, draw_planes, enumerate_triples};
use super::partition::{Partition, SAMPLE_CAPACITY};
use super::region::{Region, RegionFit, RegionMoments};
use super::surface_search::{Effort, Hints, find_best_fit, is_plausible};
use crate::fit::{FitResult, PointSample, Surface, Surfel};
use crate::geometry::{Moments, Vec3, compute_distance_squared, compute_quantile, to_f64};
use crate::spatial::NEIGHBOR_COUNT;
use crate::util::SortByNumber;

/// Noise leaves single surfels unexplained all over, so a seed needs this many unexplained neighbors.
const MIN_NOISY_DEPTH: usize = 4;
/// A free-form surface or clutter offers seeds without end. Each success earns two more failures.
const FAILURE_BUDGET: i32 = 100;
/// A true face is expected to fit as well as this quantile of the labelled surfels' regions.
const NOISE_QUANTILE: f64 = 0.4;
/// The cost of a hypothesis's parameter, as a fraction of an unlabelled surfel's.
const PARAMETER_COST: f32 = 0.4;
/// The weight of the fraction of its surroundings that a proposal leaves unexplained.
const SLICE_COST: f32 = 2.0;
/// In nats: odds of millions to one against a coincidence, for the thousands of hypotheses tried.
const MIN_GAIN: f32 = 15.0;
/// The surfels around a seed on which hypotheses are scored.
const NEIGHBORHOOD_SIZE: usize = 40;
/// Minimal samples are the seed and each pair of this many of its nearest unexplained surfels.
const PARTNER_COUNT: usize = 7;
/// The residual of a proposal's inliers, in standard deviations of the reference noise.
const INLIER_SIGMAS: f32 = 3.0;
/// An unlabelled surfel costs as much as one in a region with this rms residual, in spacings.
const UNLABELED_SIGMA: f32 = 0.6;

/// Appends the accepted proposals to the regions of `partition`, and returns their number. The
/// summaries of the regions that lose surfels are out of date until the next relabelling.
pub(super) fn propose_regions(partition: &mut Partition, energy: &Energy) -> usize {
    let (former_count, cloud) = (partition.regions.len(), partition.cloud);
    let mut search = GraphSearch::new(&cloud.graph, cloud.surfels.len());
    let mut proposer = Proposer::new(partition, energy);
    let count_unexplained = |proposer: &Proposer, index: u32| {
        cloud
            .graph
            .get_neighbors(index)
            .iter()
            .filter(|&&other| proposer.is_unexplained(other))
            .count()
    };
    // Deep inside a face its surface is clearest.
    let min_depth = if energy.is_exact { 0 } else { MIN_NOISY_DEPTH };
    let mut seeds: Vec<(usize, u32)> = (cloud.hash_order.iter())
        .filter(|&&index| {
            proposer.is_unexplained(index) && (energy.is_exact || !cloud.graph.is_isolated(index))
        })
        .map(|&index| (count_unexplained(&proposer, index), index))
        .filter(|seed| seed.0 >= min_depth)
        .collect();
    seeds.sort_by_number(|seed| -(seed.0 as f64));
    let (mut nearby_failures, mut budget) = (vec![0_u8; cloud.surfels.len()], FAILURE_BUDGET);
    for (_, seed) in seeds {
        if budget <= 0 {
            break;
        } else if !proposer.is_unexplained(seed) || nearby_failures[seed as usize] >= 2 {
            continue;
        }
        let neighborhood = proposer.find_neighborhood(&mut search, seed);
        if proposer.propose_at(&mut search, &neighborhood) {
            budget += 2;
        } else {
            budget -= 1;
            let count = if energy.is_exact { NEIGHBOR_COUNT } else { NEIGHBORHOOD_SIZE };
            neighborhood.iter().take(count).for_each(|&index| {
                nearby_failures[index as usize] = nearby_failures[index as usize].saturating_add(1)
            });
        }
    }
    partition.regions.len() - former_count
}

struct Proposer<'a, 'b> {
    partition: &'a mut Partition<'b>,
    energy: &'a Energy<'a>,
    /// The rms residual that a true face is expected to have, in spacings.
    relative_noise: f32,
    /// Each surfel's negative log-likelihood under its current label, relative to that noise.
    costs: Vec<f32>,
}

impl<'a, 'b> Proposer<'a, 'b> {
    fn new(partition: &'a mut Partition<'b>, energy: &'a Energy<'a>) -> Self {
        let get_sigma = |region: &Region| energy.compute_region_variance(region).sqrt() as f32;
        let get_relative_sigma =
            |region: &Region| get_sigma(region) / region.moments.get_mean_area().sqrt() as f32;
        let mut levels: Vec<(f32, f64)> = partition
            .regions
            .iter()
            .map(|region| (get_relative_sigma(region), region.moments.count))
            .collect();
        levels.sort_by_number(|level| level.0);
        let mut remaining_count = NOISE_QUANTILE * levels.iter().map(|level| level.1).sum::<f64>();
        let typical = levels.iter().find(|level| {
            remaining_count -= level.1;
            remaining_count <= 0.0
        });
        let floor = energy.get_noise_floor() as f32;
        let relative_noise =
            if energy.is_exact { floor } else { typical.map_or(floor, |level| level.0) };
        let region_costs: Vec<f32> = partition
            .regions
            .iter()
            .map(|region| get_relative_sigma(region).min(UNLABELED_SIGMA))
            .collect();
        let compute_cost = |&label: &u32| {
            0.5 + (region_costs.get(label as usize).unwrap_or(&UNLABELED_SIGMA) / relative_noise)
                .ln()
        };
        let costs = partition.labels.iter().map(compute_cost).collect();
        Self { partition, energy, relative_noise, costs }
    }

    /// Whether a surfel's region fits at least twice as badly as a true face would.
    fn is_unexplained(&self, index: u32) -> bool {
        self.costs[index as usize] > 0.5 + LN_2
    }

    /// About the nearest surfels, by ascending distance from `seed`.
    fn find_neighborhood(&self, search: &mut GraphSearch, seed: u32) -> Vec<u32> {
        let (cloud, mut found) =
            (self.partition.cloud, search.flood(&[seed], 2 * NEIGHBORHOOD_SIZE, |_, _| true));
        found.sort_by_number(|&index| {
            compute_distance_squared(cloud.get_position(index), cloud.get_position(seed))
        });
        found.truncate(NEIGHBORHOOD_SIZE);
        found
    }

    /// The axes of the well-fitting regions around `indices`, most frequent first.
    fn collect_hints(&self, indices: &[u32]) -> Hints {
        let neighbors = indices
            .iter()
            .take(SAMPLE_CAPACITY)
            .flat_map(|&index| *self.partition.cloud.graph.get_neighbors(index));
        let mut labels: Vec<u32> = neighbors
            .filter(|&index| !self.is_unexplained(index))
            .map(|index| self.partition.get_label(index))
            .collect();
        labels.sort_unstable();
        let mut runs: Vec<&[u32]> = labels.chunk_by(|a, b| a == b).collect();
        runs.sort_by_number(|run| -(run.len() as f64));
        let surfaces: Vec<Surface> = runs
            .iter()
            .filter_map(|run| Some(self.partition.regions.get(run[0] as usize)?.fit.surface))
            .collect();
        let mut hints = Hints::default();
        hints.add_neighbor_axes(&surfaces);
        hints
    }

    fn propose_at(&mut self, search: &mut GraphSearch, neighborhood: &[u32]) -> bool {
        let cloud = self.partition.cloud;
        let mut areas: Vec<f32> = neighborhood
            .iter()
            .map(|&index| cloud.areas[index as usize] / cloud.weights[index as usize])
            .collect();
        let sigma = (self.relative_noise * compute_quantile(&mut areas, 0.5).sqrt())
            .max(self.energy.min_variance.sqrt() as f32);
        let sample = PointSample::from_items(neighborhood, |index| cloud.get_position(index));
        let hints = self.collect_hints(neighborhood);
        let mut best: Option<(f32, Surface, Vec<u32>)> = None;
        let triples = enumerate_triples(&self.select_partners(neighborhood));
        // Each stage costs more than the last, and is skipped if the neighborhood is already explained.
        for stage in 0..3 {
            let hypotheses = match stage {
                0 => draw_planes(&triples),
                1 => draw_curved_surfaces(&triples, &hints),
                _ => self.fit_hypotheses(search, neighborhood, &hints),
            };
            for hypothesis in hypotheses {
                let min_score = best.as_ref().map_or(0.0, |best| best.0);
                if let Some((score, inliers)) =
                    self.score_hypothesis(&hypothesis, neighborhood, &sample, sigma, min_score)
                {
                    best = Some((score, hypothesis.surface, inliers));
                }
            }
            if best.as_ref().is_some_and(|best| 5 * best.2.len() >= 4 * neighborhood.len()) {
                break;
            }
        }
        best.is_some_and(|(_, surface, inliers)| {
            self.grow_proposal(search, surface, inliers, sigma)
        })
    }

    /// The seed, and the surfels that make minimal samples with it.
    fn select_partners(&self, neighborhood: &[u32]) -> Vec<Vec3> {
        let (mut partners, explained): (Vec<u32>, Vec<u32>) = neighborhood
            [..neighborhood.len().min(20)]
            .iter()
            .partition(|&&index| self.is_unexplained(index));
        // The rim of a face of a few points belongs to its neighbors.
        partners.truncate(PARTNER_COUNT + 1);
        partners.extend(explained.into_iter().take(if self.energy.is_exact {
            (PARTNER_COUNT + 1 - partners.len()).max(2)
        } else {
            0
        }));
        partners.iter().map(|&index| to_f64(self.partition.cloud.get_position(index))).collect()
    }

    /// Least-squares fits to growing sets of connected unexplained surfels.
    fn fit_hypotheses(
        &self,
        search: &mut GraphSearch,
        neighborhood: &[u32],
        hints: &Hints,
    ) -> Vec<Hypothesis> {
        let connected = search.flood(&neighborhood[..1], 60, |_, index| self.is_unexplained(index));
        let prefixes =
            [14, 28].into_iter().filter_map(|count| connected.get(..count)).chain([&connected[..]]);
        let nearest = [11, 19]
            .into_iter()
            .filter_map(|count| neighborhood.get(..count))
            .filter(|_| self.energy.is_exact);
        let fit = |indices: &[u32]| self.summarize(indices, hints.clone()).fit.surface;
        prefixes
            .chain(nearest)
            .filter(|indices| indices.len() >= 8)
            .map(fit)
            .map(|surface| Hypothesis {
                surface,
                free_count: surface.kind.get_degrees_of_freedom(),
            })
            .collect()
    }

    /// The gain on the neighborhood, and the inliers, if it exceeds `min_score`.
    fn score_hypothesis(
        &self,
        Hypothesis { surface, free_count }: &Hypothesis,
        neighborhood: &[u32],
        sample: &PointSample,
        sigma: f32,
        min_score: f32,
    ) -> Option<(f32, Vec<u32>)> {
        /// Surfels that the surface shares with a neighbor confirm it, although they gain nothing.
        const INLIER_BONUS: f32 = 0.3;
        let distances = sample.compute_distances(surface);
        let inliers = || {
            neighborhood
                .iter()
                .zip(&distances)
                .filter(|(_, distance)| distance.abs() < INLIER_SIGMAS * sigma)
        };
        let unlabeled_cost = (UNLABELED_SIGMA / self.relative_noise).ln();
        let (mut score, mut count) =
            (-PARAMETER_COST * unlabeled_cost * surface.kind.get_degrees_of_freedom() as f32, 0);
        for (&index, distance) in inliers() {
            score += (self.costs[index as usize] - 0.5 * (distance / sigma).powi(2)).max(0.0)
                + INLIER_BONUS * unlabeled_cost;
            count += 1;
        }
        if score <= min_score
            || count < free_count + 4
            || distances[0].abs() >= INLIER_SIGMAS * sigma
            || !is_plausible(&FitResult { surface: *surface, mse: f64::from(sigma).powi(2) })
        {
            return None;
        }
        // One row of points, or a slice through a part, is no face.
        let inliers: Vec<u32> = inliers().map(|(&index, _)| index).collect();
        let variances = Moments::from_points(
            inliers.iter().take(6).map(|&index| self.partition.cloud.get_position(index)),
        )
        .variances;
        let near_count = distances
            .iter()
            .skip(1)
            .take(6)
            .filter(|distance| distance.abs() < INLIER_SIGMAS * sigma)
            .count();
        (variances.y > 0.03 * variances.x && near_count >= 2).then_some((score, inliers))
    }

    fn summarize(&self, indices: &[u32], hints: Hints) -> Region {
        let (cloud, mut moments) = (self.partition.cloud, RegionMoments::default());
        indices.iter().for_each(|&index| moments.add_surfel(cloud, index as usize));
        let mut sample: Vec<Surfel> =
            indices.iter().map(|&index| cloud.surfels[index as usize]).collect();
        sample.sort_by_number(|surfel| surfel.hash);
        sample.truncate(SAMPLE_CAPACITY);
        let fit = find_best_fit(
            &self.energy.without_normals(),
            &sample,
            &moments,
            hints,
            0.0,
            Effort::Quick,
        );
        Region { moments, fit, sample }
    }

    /// Alternates between flooding the inliers and refitting, and then accepts or rejects the result.
    fn grow_proposal(
        &mut self,
        search: &mut GraphSearch,
        mut surface: Surface,
        mut inliers: Vec<u32>,
        sigma: f32,
    ) -> bool {
        const MAX_ROUND_COUNT: usize = 8;
        let (cloud, seed) = (self.partition.cloud, inliers[0]);
        let mut region = None;
        for _ in 0..MAX_ROUND_COUNT {
            let evaluator = surface.to_evaluator();
            // A flood may enter a neighbor's rim, but continues only from surfels that it gains.
            let is_included = |from: u32, index: u32| {
                (self.energy.is_exact || self.is_unexplained(from) || self.is_unexplained(index))
                    && evaluator.compute_distance(cloud.get_position(index)).abs()
                        < INLIER_SIGMAS * sigma
            };
            let grown = search.flood(&[seed], 4 * inliers.len(), is_included);
            if grown.len() < surface.kind.get_degrees_of_freedom() + 3
                || region.is_some() && 20 * grown.len() <= 21 * inliers.len()
            {
                break;
            }
            inliers = grown;
            let hints = Hints { surfaces: vec![surface], ..self.collect_hints(&inliers) };
            surface = region.insert(self.summarize(&inliers, hints)).fit.surface;
        }
        region.is_some_and(|region| self.accept_if_favorable(region, &inliers, sigma))
    }

    fn accept_if_favorable(&mut self, region: Region, inliers: &[u32], sigma: f32) -> bool {
        let (cloud, RegionFit { surface, variance, .. }) = (self.partition.cloud, region.fit);
        let evaluator = surface.to_evaluator();
        let is_inlier = |index: u32| {
            evaluator.compute_distance(cloud.get_position(index)).abs() < INLIER_SIGMAS * sigma
        };
        let new_cost = 0.5 + 0.5 * (variance as f32 / sigma.powi(2)).max(1.0).ln();
        let members: Vec<u32> = inliers
            .iter()
            .copied()
            .filter(|&index| self.is_unexplained(index) && is_inlier(index))
            .collect();
        let compute_gain = |&index: &u32| {
            // A slice through clutter takes a fraction of the surfels there, and pays its logarithm.
            let missed = cloud
                .graph
                .get_neighbors(index)
                .iter()
                .filter(|&&other| self.is_unexplained(other) && !is_inlier(other));
            self.costs[index as usize] - new_cost
                + (1.0 - missed.count() as f32 / (NEIGHBOR_COUNT + 1) as f32).ln() * SLICE_COST
        };
        let unlabeled_cost = (UNLABELED_SIGMA / self.relative_noise).ln();
        let rim_count = (inliers.len() - members.len()).min(surface.kind.get_degrees_of_freedom());
        let gain = members.iter().map(compute_gain).sum::<f32>()
            - unlabeled_cost * (surface.kind.get_degrees_of_freedom() - rim_count) as f32;
        if gain < MIN_GAIN {
            return false;
        }
        for index in members {
            (self.partition.labels[index as usize], self.costs[index as usize]) =
                (self.partition.regions.len() as u32, new_cost.min(1.0));
        }
        self.partition.regions.push(region);
        true
    }
}
