//! Moves surfels between adjacent regions by iterated conditional modes, and refits the regions.

use std::collections::VecDeque;

use super::energy::Energy;
use super::partition::Partition;
use super::region::{Region, RegionFit, UNLABELED, correct_variance_bias};
use super::surface_search::{Effort, Hints, find_best_fit, fit_trimmed, is_plausible};
use crate::fit::{DistanceEvaluator, Surfel, SurfelSample};
use crate::geometry::{Point, PrimitiveType};
use crate::spatial::NEIGHBOR_COUNT;

/// A region whose size changes by a smaller fraction keeps its type.
const MIN_SIZE_CHANGE: f64 = 0.03;
/// In exact data, a surface within this fraction of the floor variance is kept. It was fitted with its
/// rim, which a refit would lose.
const MAX_EXACT_FRACTION: f64 = 0.05;
/// Labels can oscillate, because the neighbor relation is not symmetric.
const MAX_VISIT_COUNT: u8 = 20;
/// A smaller region has no surfels to spare for a robust fit, and is not worth an exhaustive one.
const MIN_TRIMMED_SAMPLE_SIZE: usize = 100;

/// A region's surface and variance, prepared for evaluating single surfels.
pub(super) struct PointModel {
    pub evaluator: DistanceEvaluator,
    pub inverse_variance: f32,
    pub log_sigma: f32,
}

impl PointModel {
    /// Outliers in `region` affect neither the surface nor the variance.
    pub fn new(region: &Region, energy: &Energy) -> Self {
        let RegionFit { mut surface, mut variance, .. } = region.fit;
        if region.sample.len() >= MIN_TRIMMED_SAMPLE_SIZE {
            let floor = energy.compute_total_variance(&region.moments, 0.0);
            let fitted =
                fit_trimmed(&region.sample, surface, energy.options.labeling.trim_sigmas, floor);
            (surface, variance) = (fitted.surface, fitted.mse);
        }
        let variance = energy.compute_total_variance(&region.moments, variance) as f32;
        Self {
            evaluator: surface.to_evaluator(),
            inverse_variance: variance.recip(),
            log_sigma: 0.5 * variance.ln(),
        }
    }

    pub fn with_variance(&self, variance: f32) -> Self {
        Self {
            evaluator: self.evaluator.clone(),
            inverse_variance: variance.recip(),
            log_sigma: 0.5 * variance.ln(),
        }
    }

    #[inline]
    pub fn is_inlier(&self, position: Point, energy: &Energy) -> bool {
        self.evaluator.compute_distance(position).powi(2) * self.inverse_variance
            <= energy.options.labeling.outlier_sigmas.powi(2)
    }

    /// The energy of one surfel on this surface; `None` if it is an outlier.
    #[inline]
    pub fn compute_cost(&self, surfel: &Surfel, energy: &Energy) -> Option<f32> {
        let (distance, [x, y, z]) = self.evaluator.compute_distance_and_normal(surfel.position);
        let square = distance * distance * self.inverse_variance;
        let cosine = x * surfel.normal[0] + y * surfel.normal[1] + z * surfel.normal[2];
        let options = &energy.options.labeling;
        let cost = 0.5 * square + self.log_sigma + options.normal_cost * (1.0 - cosine * cosine);
        (square <= options.outlier_sigmas.powi(2)).then_some(cost)
    }
}

/// The label among `own_label` and `neighbor_labels` with the lowest cost for `surfel`, which
/// includes the disagreement with its neighbors. [`UNLABELED`] if it is an outlier of them all.
#[inline]
pub(super) fn find_cheapest_label(
    surfel: &Surfel,
    own_label: u32,
    neighbor_labels: [u32; NEIGHBOR_COUNT],
    models: &[PointModel],
    energy: &Energy,
) -> u32 {
    let (mut label, mut remaining, mut best) =
        (own_label, (1 << NEIGHBOR_COUNT) - 1, (f32::INFINITY, UNLABELED));
    loop {
        let matches = (0..NEIGHBOR_COUNT)
            .fold(0_u32, |mask, rank| mask | u32::from(neighbor_labels[rank] == label) << rank);
        if let Some(cost) =
            models.get(label as usize).and_then(|model| model.compute_cost(surfel, energy))
        {
            let cost = cost
                - energy.options.labeling.smoothness_cost * matches.count_ones() as f32
                    / NEIGHBOR_COUNT as f32;
            best = if cost < best.0 { (cost, label) } else { best };
        }
        remaining &= !matches;
        if remaining == 0 {
            return best.1;
        }
        label = neighbor_labels[remaining.trailing_zeros() as usize];
    }
}

/// Gives each surfel the cheapest label in its neighborhood, splits the regions into connected
/// components, and refits them.
pub(super) fn relabel_surfels(partition: &mut Partition, energy: &Energy) {
    let models: Vec<PointModel> =
        partition.regions.iter().map(|region| PointModel::new(region, energy)).collect();
    let is_settled = |index: u32| {
        let model = models.get(partition.get_label(index) as usize);
        partition.is_interior(index)
            && model
                .is_none_or(|model| model.is_inlier(partition.cloud.get_position(index), energy))
    };
    let unsettled =
        (0..partition.labels.len() as u32).filter(|&index| !is_settled(index)).collect();
    assign_cheapest_labels(partition, unsettled, &models, energy);
    refit_components(partition, energy);
}

/// Splits the regions into connected components, and refits them to their present surfels.
pub(super) fn refit_components(partition: &mut Partition, energy: &Energy) {
    // Three exact points can be all that a face has besides its rim.
    let min_size = if energy.is_exact { 3 } else { energy.options.labeling.min_region_size };
    let former_counts = partition.split_into_components(min_size);
    for (region, former_count) in partition.regions.iter_mut().zip(former_counts) {
        let is_changed = (region.moments.count / former_count - 1.0).abs() > MIN_SIZE_CHANGE;
        region.fit = refit_region(region, energy, is_changed);
    }
}

/// Visits the surfels in `queue`, and the neighbors of each that changes, until no label changes.
pub(super) fn assign_cheapest_labels(
    partition: &mut Partition,
    mut queue: VecDeque<u32>,
    models: &[PointModel],
    energy: &Energy,
) {
    let cloud = partition.cloud;
    let (mut is_queued, mut visit_counts) =
        (vec![false; cloud.surfels.len()], vec![0_u8; cloud.surfels.len()]);
    queue.iter().for_each(|&index| is_queued[index as usize] = true);
    while let Some(index) = queue.pop_front() {
        is_queued[index as usize] = false;
        visit_counts[index as usize] += 1;
        let own_label = partition.get_label(index);
        let label = find_cheapest_label(
            &cloud.surfels[index as usize],
            own_label,
            partition.get_neighbor_labels(index),
            models,
            energy,
        );
        if label == own_label {
            continue;
        }
        partition.labels[index as usize] = label;
        for other in cloud.graph.get_neighbors(index).map(|other| other as usize) {
            if !is_queued[other]
                && visit_counts[other] < MAX_VISIT_COUNT
                && partition.labels[other] != label
            {
                is_queued[other] = true;
                queue.push_back(other as u32);
            }
        }
    }
}

/// Searches all kinds if the region `is_changed`, and otherwise refines its surface.
fn refit_region(region: &Region, energy: &Energy, is_changed: bool) -> RegionFit {
    let surface = region.fit.surface;
    if energy.is_exact
        && SurfelSample::new(&region.sample).points.evaluate_fit(surface).mse
            < MAX_EXACT_FRACTION * energy.compute_total_variance(&region.moments, 0.0)
    {
        return region.fit;
    }
    if !is_changed {
        if surface.kind == PrimitiveType::Plane {
            return region.moments.fit_plane();
        }
        let sample = SurfelSample::new(&region.sample);
        let fitted = sample.points.fit(surface, 4);
        if is_plausible(&fitted) {
            return RegionFit {
                surface: fitted.surface,
                variance: correct_variance_bias(
                    fitted.mse,
                    region.sample.len() as f64,
                    surface.kind.get_degrees_of_freedom(),
                ),
                normal_error: sample.compute_normal_error(&fitted.surface),
            };
        }
    }
    let effort = if region.sample.len() > MIN_TRIMMED_SAMPLE_SIZE {
        Effort::Exhaustive
    } else {
        Effort::Quick
    };
    find_best_fit(
        energy,
        &region.sample,
        &region.moments,
        Hints::from_surfaces([surface]),
        0.0,
        effort,
    )
}
