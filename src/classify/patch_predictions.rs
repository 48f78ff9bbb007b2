//! Classifies a scan with overlapping patches, each as large as its surface allows.
//!
//! No single patch size suits both a pipe and a tank. Large patches are classified first, and only
//! the points without a confident prediction are classified again at half the radius.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{ClassScores, Classifier, DecisionRule};
use crate::fit::MIN_PATCH_POINT_COUNT;
use crate::geometry::{Class, Point, compute_distance_squared};
use crate::preprocess::{IndexedCloud, THINNING_LEVEL_COUNT};
use crate::util::SortByNumber;

/// The patch index of a point that is assigned to no patch.
const NO_PATCH: u32 = u32::MAX;
/// Fixed, so that the result does not depend on the number of workers.
const MAX_BATCH_SIZE: usize = 8192;
const PATCH_POINT_COUNT: usize = 128;
/// A thinned patch size is used only if the cloud has at least this many times the points it spans.
const MIN_CLOUD_TO_PATCH_RATIO: usize = 6;
/// The size of the final fallback patches.
const SMALL_PATCH_POINT_COUNT: usize = 36;
/// The fallback patches are too slow for a cloud with more points than this.
const MAX_CLOUD_SIZE_FOR_SMALL_PATCHES: usize = 40_000;
/// A patch's prediction applies to the points within this multiple of its radius.
const COVERAGE_RADIUS_FACTOR: f32 = 1.05;
/// A prediction with a lower margin is kept only if smaller patches give no better one.
const MIN_CONFIDENT_MARGIN: f32 = 0.25;

/// A patch's position and size, which suffice to extract it again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchSpec {
    /// The index of the center point.
    pub center_index: u32,
    pub point_count: usize,
    pub thinning_level: usize,
}

impl PatchSpec {
    /// Returns the indices of the patch's points, in order of distance from its center.
    pub fn find_member_indices(&self, cloud: &IndexedCloud) -> Vec<u32> {
        cloud.find_k_nearest_thinned(self.center_index, self.point_count, self.thinning_level)
    }
}

/// A patch and its prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassifiedPatch {
    pub spec: PatchSpec,
    pub scores: ClassScores,
    pub class: Class,
}

/// Classified patches, and the patch assigned to each point in a range of a cloud's points.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PatchPredictions {
    pub patches: Vec<ClassifiedPatch>,
    /// For each point, an index into `patches`, or `u32::MAX` if no patch is assigned.
    #[serde(with = "crate::util::bytes")]
    pub patch_indices: Vec<u32>,
}

/// The quality of the best patch assigned to one point so far.
#[derive(Clone, Copy)]
struct Assignment {
    is_confident: bool,
    /// Whether the open rule predicts a primitive.
    is_primitive: bool,
    /// The last patch size that covered the point; 0 is the largest.
    level: usize,
    /// From the point to the patch's center.
    distance_squared: f32,
}

impl Assignment {
    const NONE: Self =
        Self { is_confident: false, is_primitive: false, level: usize::MAX, distance_squared: 0.0 };
}

impl PatchPredictions {
    /// Splits `0..point_count` into consecutive ranges, one for each task.
    pub fn split_into_batches(point_count: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let batch_count = (point_count.div_ceil(MAX_BATCH_SIZE))
            .max(point_count.div_ceil(MAX_BATCH_SIZE / 4).min(4))
            .next_power_of_two();
        (0..batch_count)
            .map(move |i| i * point_count / batch_count..(i + 1) * point_count / batch_count)
    }

    /// Classifies the points in `batch`, which is a range from [`Self::split_into_batches`].
    pub fn classify_batch(
        cloud: &IndexedCloud,
        classifier: &Classifier,
        batch: Range<usize>,
    ) -> Self {
        let mut predictions =
            Self { patches: Vec::new(), patch_indices: vec![NO_PATCH; batch.len()] };
        let mut assignments = vec![Assignment::NONE; batch.len()];
        let mut center_indices: Vec<u32> = (batch.start as u32..batch.end as u32)
            .filter(|&index| !cloud.graph.is_isolated(index))
            .collect();
        center_indices.sort_by_number(|&index| cloud.get_hash(index));
        for (level, (point_count, thinning_level)) in list_patch_sizes(cloud).enumerate() {
            for &center_index in &center_indices {
                let assignment = assignments[center_index as usize - batch.start];
                if assignment.is_confident || assignment.level == level {
                    continue;
                }
                let spec = PatchSpec { center_index, point_count, thinning_level };
                let points = cloud.gather_points(spec.find_member_indices(cloud));
                if points.len() >= MIN_PATCH_POINT_COUNT {
                    let farthest_point = points[points.len() - 1];
                    let scores = classifier
                        .predict_scores(&classifier.feature_config.normalize_patch(points));
                    let class = scores.predict_class(classifier.rule);
                    let patch = ClassifiedPatch { spec, scores, class };
                    predictions.add_patch(
                        cloud,
                        patch,
                        farthest_point,
                        level,
                        &batch,
                        &mut assignments,
                    );
                }
            }
            center_indices.retain(|&index| !assignments[index as usize - batch.start].is_confident);
        }
        predictions
    }

    /// Appends `patch`, and assigns it to each point that it covers and that has no better patch.
    fn add_patch(
        &mut self,
        cloud: &IndexedCloud,
        patch: ClassifiedPatch,
        farthest_point: Point,
        level: usize,
        batch: &Range<usize>,
        assignments: &mut [Assignment],
    ) {
        let (center, patch_index) =
            (cloud.get_point(patch.spec.center_index), self.patches.len() as u32);
        let is_primitive = patch.scores.predict_class(DecisionRule::Open).is_some();
        let is_confident =
            patch.scores.get_margin(patch.scores.find_best_type()) >= MIN_CONFIDENT_MARGIN;
        let radius =
            COVERAGE_RADIUS_FACTOR * compute_distance_squared(center, farthest_point).sqrt();
        cloud.visit_within_radius(center, radius, |index| {
            let Some(offset) =
                (index as usize).checked_sub(batch.start).filter(|&offset| offset < batch.len())
            else {
                return;
            };
            let (current, distance_squared) =
                (assignments[offset], compute_distance_squared(center, cloud.get_point(index)));
            let ordering =
                (is_confident, is_primitive).cmp(&(current.is_confident, current.is_primitive));
            let wins_tie = if current.level == level {
                distance_squared < current.distance_squared
            } else {
                !current.is_confident
            };
            if ordering.is_gt() || (ordering.is_eq() && wins_tie) {
                assignments[offset] =
                    Assignment { is_confident, is_primitive, level, distance_squared };
                self.patch_indices[offset] = patch_index;
            } else if !current.is_confident {
                assignments[offset].level = level;
            }
        });
        self.patches.push(patch);
    }

    /// Appends the predictions of the next batch.
    pub fn append(&mut self, next: &Self) {
        let offset = self.patches.len() as u32;
        self.patch_indices
            .extend(next.patch_indices.iter().map(|&index| index.saturating_add(offset)));
        self.patches.extend_from_slice(&next.patches);
    }

    /// Returns the patch assigned to a point. `point_index` is relative to the start of the range.
    pub fn get_patch(&self, point_index: u32) -> Option<&ClassifiedPatch> {
        self.patches.get(*self.patch_indices.get(point_index as usize)? as usize)
    }

    /// Returns the class of a point's patch; `None` if it is unknown or no patch is assigned.
    pub fn get_class(&self, point_index: u32) -> Class {
        self.get_patch(point_index).and_then(|patch| patch.class)
    }
}

/// Returns (point count, thinning level) pairs, in order of decreasing patch radius.
fn list_patch_sizes(cloud: &IndexedCloud) -> impl Iterator<Item = (usize, usize)> {
    let fits_in_cloud = |&level: &usize| {
        level == 0 || (PATCH_POINT_COUNT << (2 * level)) * MIN_CLOUD_TO_PATCH_RATIO <= cloud.len()
    };
    let fallback_size =
        (cloud.len() <= MAX_CLOUD_SIZE_FOR_SMALL_PATCHES).then_some((SMALL_PATCH_POINT_COUNT, 0));
    let sizes: Vec<_> = (0..THINNING_LEVEL_COUNT)
        .rev()
        .filter(fits_in_cloud)
        .map(|level| (PATCH_POINT_COUNT, level))
        .collect();
    sizes.into_iter().chain(fallback_size)
}
