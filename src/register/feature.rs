//! The poster's feature h: how densely scene points lie on each side of each landmark.
//!
//! A scene point y adds exp(−|y − m|²/σ²) to one of landmark m's two entries, by the sign of
//! n·(y − m), and h is divided by its sum. What a point adds is stored for each node of a grid.

use serde::{Deserialize, Serialize};

use super::lattice::Lattice;
use super::map_settings::MapSettings;
use super::packed::PackedPoints;
use super::surfel_map::OrientedPoint;
use crate::geometry::{Pose, compute_distance_squared, to_f64};

/// What a scene point adds to the feature h, for each node of a grid around the landmarks.
#[derive(Clone, Serialize, Deserialize)]
pub struct FeatureGrid {
    pub(super) lattice: Lattice,
    /// The row index of each node. Row 0 is empty, and is shared by all nodes that are near no
    /// landmark.
    #[serde(with = "crate::util::bytes")]
    pub(super) row_indices: Vec<u32>,
    #[serde(with = "crate::util::bytes")]
    row_starts: Vec<u32>,
    #[serde(with = "crate::util::bytes")]
    feature_indices: Vec<u16>,
    #[serde(with = "crate::util::bytes")]
    weights: Vec<f32>,
    /// The length of h: one entry for the front of each landmark, then one for the back of each.
    pub feature_count: usize,
}

impl FeatureGrid {
    pub fn new(landmarks: &[OrientedPoint], settings: &MapSettings) -> Self {
        let radius_squared = settings.support_radius().powi(2);
        let points: Vec<_> = landmarks.iter().map(|[point, _]| *point).collect();
        let lattice = Lattice::enclosing(&points, settings.support_radius(), settings.grid_step);
        let (mut row_indices, mut row_starts) = (Vec::new(), vec![0, 0]);
        let (mut feature_indices, mut weights) = (Vec::new(), Vec::new());
        for node in lattice.node_positions() {
            let row_start = feature_indices.len();
            for (index, &[point, normal]) in landmarks.iter().enumerate() {
                let squared_distance = compute_distance_squared(node, point);
                if squared_distance < radius_squared {
                    let is_behind = (to_f64(node) - to_f64(point)).dot(&to_f64(normal)) <= 0.0;
                    feature_indices.push((index + usize::from(is_behind) * landmarks.len()) as u16);
                    weights.push((-squared_distance / settings.sigma_squared).exp());
                }
            }
            let is_occupied = feature_indices.len() > row_start;
            row_indices.push(if is_occupied { row_starts.len() as u32 - 1 } else { 0 });
            row_starts.extend(is_occupied.then_some(feature_indices.len() as u32));
        }
        Self {
            lattice,
            row_indices,
            row_starts,
            feature_indices,
            weights,
            feature_count: 2 * landmarks.len(),
        }
    }

    pub(super) fn row_count(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The indices of h that a point at this row's node adds to, with the weights that it adds.
    #[inline(always)]
    pub(super) fn row(&self, row_index: usize) -> impl Iterator<Item = (usize, f32)> {
        let range = self.row_starts[row_index] as usize..self.row_starts[row_index + 1] as usize;
        let feature_indices = self.feature_indices[range.clone()]
            .iter()
            .map(|&feature_index| usize::from(feature_index));
        feature_indices.zip(self.weights[range].iter().copied())
    }

    /// Writes h for `points` after `pose` into `feature`, which must hold `feature_count` zeros.
    pub fn compute_feature(&self, points: &PackedPoints, pose: &Pose, feature: &mut [f32]) {
        for packet in points.iterate_transformed(pose) {
            for node_index in self.lattice.find_nearest_nodes(packet) {
                self.row(self.row_indices[node_index] as usize)
                    .for_each(|(feature_index, value)| feature[feature_index] += value);
            }
        }
        let scale = feature.iter().sum::<f32>().max(f32::MIN_POSITIVE).recip();
        feature.iter_mut().for_each(|value| *value *= scale);
    }
}
