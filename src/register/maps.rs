//! Discriminative Optimization (Vongkulbhisal, De la Torre and Costeira, CVPR 2017): a sequence
//! of learned linear maps D, applied as x ← x − D·h(x). There is no cost function.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::feature::FeatureGrid;
use super::lattice::Lattice;
use super::map_settings::MapSettings;
use super::motion::Twist;
use super::packed::PackedPoints;
use super::surfel_map::OrientedPoint;
use crate::geometry::Pose;

/// The maximum number of landmarks. A maps file with more is rejected.
pub const MAX_LANDMARK_COUNT: usize = 1000;

/// One map D, transposed: the twist that each entry of the feature contributes to the update.
pub type UpdateMap = Vec<[f32; 6]>;

/// The result of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UpdateMaps {
    pub settings: MapSettings,
    pub landmarks: Vec<OrientedPoint>,
    pub maps: Vec<UpdateMap>,
    /// The mean squared twist error before training, then after each map.
    pub training_errors: Vec<f64>,
}

/// The maps, premultiplied with the feature grid. Since h is a sum over points, so is D·h: an
/// iteration costs one lookup per point, whatever the number of landmarks.
#[derive(Clone, Serialize, Deserialize)]
pub struct MapTables {
    settings: MapSettings,
    lattice: Lattice,
    #[serde(with = "crate::util::bytes")]
    row_indices: Vec<u32>,
    row_count: usize,
    /// For each map and row: the six sums of D·h, and the sum of h.
    #[serde(with = "crate::util::bytes")]
    tables: Vec<[[f32; 4]; 2]>,
}

impl MapTables {
    pub fn new(maps: &UpdateMaps) -> Self {
        let grid = FeatureGrid::new(&maps.landmarks, &maps.settings);
        let mut tables = Vec::with_capacity(maps.maps.len() * grid.row_count());
        for map in &maps.maps {
            let columns: Vec<[f32x4; 2]> = map
                .iter()
                .map(|&[a, b, c, d, e, f]| [[a, b, c, d].into(), [e, f, 1.0, 0.0].into()])
                .collect();
            let accumulate_entry =
                |[first, second]: [f32x4; 2], (feature_index, value): (usize, f32)| {
                    [
                        first + columns[feature_index][0] * value,
                        second + columns[feature_index][1] * value,
                    ]
                };
            let sum_row =
                |row| grid.row(row).fold([f32x4::ZERO; 2], accumulate_entry).map(f32x4::to_array);
            tables.extend((0..grid.row_count()).map(sum_row));
        }
        Self {
            settings: maps.settings,
            row_count: grid.row_count(),
            lattice: grid.lattice,
            row_indices: grid.row_indices,
            tables,
        }
    }

    pub fn map_count(&self) -> usize {
        self.tables.len() / self.row_count
    }

    /// D·h for the map at `map_index`, clamped to the last map. It is zero if `pose` leaves none of
    /// `points` near the model.
    pub fn compute_update(&self, map_index: usize, points: &PackedPoints, pose: &Pose) -> Twist {
        let table =
            &self.tables[map_index.min(self.map_count() - 1) * self.row_count..][..self.row_count];
        let (mut first, mut second) = (f32x4::ZERO, f32x4::ZERO);
        for packet in points.iterate_transformed(pose) {
            for node_index in self.lattice.find_nearest_nodes(packet) {
                let [head, tail] = table[self.row_indices[node_index] as usize];
                first += f32x4::from(head);
                second += f32x4::from(tail);
            }
        }
        let ([a, b, c, d], [e, f, sum, _]) = (first.to_array(), second.to_array());
        Twist::from([a, b, c, d, e, f].map(f64::from)) / f64::from(sum.max(f32::MIN_POSITIVE))
    }

    /// Appends one pose to each of `paths` for each of `map_indices`. Applying one map to all paths
    /// before the next keeps its table in the cache.
    pub fn extend_paths(
        &self,
        points: &PackedPoints,
        paths: &mut [Vec<Pose>],
        map_indices: std::ops::Range<usize>,
    ) {
        for map_index in map_indices {
            for path in &mut *paths {
                self.apply_map(map_index, points, path);
            }
        }
    }

    /// Appends one pose to `path`, and returns the norm of the update.
    fn apply_map(&self, map_index: usize, points: &PackedPoints, path: &mut Vec<Pose>) -> f64 {
        let (start, pose) = (path[0], path[path.len() - 1]);
        let update = self.compute_update(map_index, points, &pose);
        // Subtracted updates act on the twist of the motion since `start`. Composed updates skip
        // that conversion and its rounding error.
        let start = if self.settings.composes_updates { Pose::identity() } else { start };
        path.push(self.settings.apply_update(&(pose * start.inverse()), &update) * start);
        update.norm()
    }

    /// The poster's inference: applies each map once, then repeats the last until the update is
    /// small. Returns `start` and the pose after each iteration.
    pub fn run_inference(&self, points: &PackedPoints, start: Pose) -> Vec<Pose> {
        const MAX_ITERATIONS: usize = 1000;
        const CONVERGED_UPDATE_NORM: f64 = 1e-3;
        let mut path = vec![start];
        for map_index in 0..MAX_ITERATIONS {
            if self.apply_map(map_index, points, &mut path) <= CONVERGED_UPDATE_NORM
                && map_index + 1 >= self.map_count()
            {
                break;
            }
        }
        path
    }
}
