//! Carries regions from a tile's surfels to its original points.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::energy::Energy;
use super::options::LabelingOptions;
use super::partition::Partition;
use super::region::{Region, UNLABELED};
use super::region_graph::NeighborStatistics;
use super::relabel::{PointModel, assign_cheapest_labels, find_cheapest_label};
use crate::fit::Surfel;
use crate::preprocess::{PointRole, Tile};

/// A region or face index, with flags that say how the point takes part in fitting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct PointLabel(u32);

impl PointLabel {
    const INTERIOR: u32 = 1 << 31;
    const FITTED: u32 = 1 << 30;
    const INDEX_MASK: u32 = Self::FITTED - 1;

    fn new(index: u32, is_interior: bool, is_fitted: bool) -> Self {
        Self(
            index & Self::INDEX_MASK
                | if is_interior { Self::INTERIOR } else { 0 }
                | if is_fitted { Self::FITTED } else { 0 },
        )
    }

    /// The index, or [`UNLABELED`].
    #[inline]
    pub fn get_index(self) -> u32 {
        if self.0 & Self::INDEX_MASK == Self::INDEX_MASK {
            UNLABELED
        } else {
            self.0 & Self::INDEX_MASK
        }
    }

    /// Whether the point is away from its region's boundary, where labels depend on the residual.
    #[inline]
    pub fn is_interior(self) -> bool {
        self.0 & Self::INTERIOR != 0
    }

    /// False for a repeated point, an isolated point, or a vertex of a sampled mesh.
    #[inline]
    pub fn is_fitted(self) -> bool {
        self.0 & Self::FITTED != 0
    }

    /// The label of a point that a face adopted from a rejected region, and that may lie off it.
    pub(super) fn new_adopted(index: u32) -> Self {
        Self::new(index, false, false)
    }

    #[inline]
    pub(super) fn with_index(self, index: u32) -> Self {
        Self(self.0 & !Self::INDEX_MASK | index & Self::INDEX_MASK)
    }
}

/// The regions of one tile's core points.
#[derive(Serialize, Deserialize)]
pub struct TileLabels {
    #[serde(with = "crate::util::bytes")]
    pub(super) labels: Vec<PointLabel>,
    /// A point's index and its next best region, for use if its own region is not a face.
    #[serde(with = "crate::util::bytes")]
    pub(super) alternatives: Vec<[u32; 2]>,
}

impl TileLabels {
    /// Interior points of the regions with these indices.
    pub fn from_regions(regions: &[u32]) -> Self {
        let labels = regions.iter().map(|&region| PointLabel::new(region, true, true)).collect();
        Self { labels, alternatives: Vec::new() }
    }

    /// `point_count` points without a region.
    pub fn new_unlabeled(point_count: usize) -> Self {
        Self {
            labels: vec![PointLabel::new(UNLABELED, false, false); point_count],
            alternatives: Vec::new(),
        }
    }
}

/// Labels the core points of `tile`, and adds their residuals to `statistics`.
pub(super) fn label_points(
    tile: &Tile,
    partition: &Partition,
    statistics: &mut [NeighborStatistics],
    is_likely_face: &[bool],
    energy: &Energy,
) -> TileLabels {
    let cloud = partition.cloud;
    let mut models: Vec<PointModel> =
        partition.regions.iter().map(|region| PointModel::new(region, energy)).collect();
    let iterate_points =
        || tile.get_core_points().iter().copied().zip(cloud.assignments.iter().copied());
    // Points scatter more than the centroids of their clusters, so they need their own variance.
    for (point, (surfel_index, role)) in iterate_points() {
        let label = partition.get_label(surfel_index) as usize;
        let Some(model) = models.get(label) else { continue };
        statistics[label].point_count += 1;
        if role == PointRole::Clustered {
            let [point_distance, centroid] = [point, cloud.get_position(surfel_index)]
                .map(|position| model.evaluator.compute_distance(position));
            statistics[label].cluster_square_sum += f64::from(point_distance - centroid).powi(2);
            statistics[label].clustered_count += 1;
        }
    }
    let widen_model = |(model, region): (&PointModel, &Region)| {
        let LabelingOptions { max_adoption_distance, outlier_sigmas, .. } = energy.options.labeling;
        let relative_sigma =
            if energy.is_exact { 0.0 } else { max_adoption_distance / outlier_sigmas };
        model.with_variance(
            model
                .inverse_variance
                .recip()
                .max(relative_sigma.powi(2) * region.moments.get_mean_area() as f32),
        )
    };
    let mut fallback_models: Vec<PointModel> =
        models.iter().zip(&partition.regions).map(widen_model).collect();
    let fallback_labels = find_fallback_labels(partition, is_likely_face, &fallback_models, energy);
    for models in [&mut models, &mut fallback_models] {
        for (model, statistics) in models.iter_mut().zip(&*statistics) {
            *model = model.with_variance(
                model.inverse_variance.recip() + statistics.get_cluster_variance() as f32,
            );
        }
    }

    let flags: Vec<(bool, bool)> = (0..cloud.surfels.len() as u32)
        .map(|index| (partition.is_interior(index), cloud.graph.is_isolated(index)))
        .collect();
    let mut alternatives = Vec::new();
    let label_point = |(index, (position, (surfel_index, role))): (u32, (_, (u32, PointRole)))| {
        let (own_label, (is_interior, is_isolated)) =
            (partition.get_label(surfel_index), flags[surfel_index as usize]);
        let surfel = Surfel { position, ..cloud.surfels[surfel_index as usize] };
        let find_cheapest_label = |labels: &[u32], models: &[PointModel]| {
            let neighbor_labels =
                cloud.graph.get_neighbors(surfel_index).map(|other| labels[other as usize]);
            find_cheapest_label(
                &surfel,
                labels[surfel_index as usize],
                neighbor_labels,
                models,
                energy,
            )
        };
        let label = match models.get(own_label as usize) {
            _ if role == PointRole::Single => own_label,
            Some(model) if is_interior => {
                if model.is_inlier(position, energy) {
                    own_label
                } else {
                    UNLABELED
                }
            }
            _ => find_cheapest_label(&partition.labels, &models),
        };
        if is_likely_face.get(label as usize) != Some(&true) {
            let fallback = if role == PointRole::Single {
                fallback_labels[surfel_index as usize]
            } else {
                find_cheapest_label(&fallback_labels, &fallback_models)
            };
            alternatives.extend((fallback != UNLABELED).then_some([index, fallback]));
        }
        PointLabel::new(label, is_interior, role != PointRole::Passive && !is_isolated)
    };
    TileLabels { labels: (0..).zip(iterate_points()).map(label_point).collect(), alternatives }
}

/// Each surfel's label once the likely faces have grown into the other regions, as far as they fit.
fn find_fallback_labels(
    partition: &Partition,
    is_likely_face: &[bool],
    models: &[PointModel],
    energy: &Energy,
) -> Vec<u32> {
    let labels = partition.labels.iter().map(|&label| {
        if is_likely_face.get(label as usize) == Some(&true) { label } else { UNLABELED }
    });
    let mut fallback =
        Partition { cloud: partition.cloud, labels: labels.collect(), regions: Vec::new() };
    let unlabeled = (0..)
        .zip(&fallback.labels)
        .filter(|(_, label)| **label == UNLABELED)
        .map(|(index, _)| index)
        .collect();
    assign_cheapest_labels(&mut fallback, unlabeled, models, energy);
    fallback.labels
}
