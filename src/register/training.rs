//! Learns one map at a time by ridge regression:
//!
//! D = argmin (1/n) Σ |x* − x + D·h(x)|² + λ|D|², and then x ← x − D·h(x) for every scene.

use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::feature::FeatureGrid;
use super::map_settings::MapSettings;
use super::maps::UpdateMap;
use super::motion::{Twist, exp, log};
use super::packed::PackedPoints;
use crate::geometry::Pose;
use crate::register::LabeledScene;

/// The current poses of a batch of training scenes, and their features at those poses.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TrainingBatchState {
    /// Stored as twists, because a flat array transfers to a worker much faster than a list of
    /// poses.
    #[serde(with = "crate::util::bytes")]
    poses: Vec<[f64; 6]>,
    /// For each scene, h and then the ideal update.
    #[serde(with = "crate::util::bytes")]
    columns: Vec<f32>,
}

/// Σ h·[h, x − x*]ᵀ over a batch of scenes. Only the lower triangle of its square block is filled.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RegressionSums {
    #[serde(with = "crate::util::bytes")]
    products: Vec<f32>,
    scene_count: usize,
}

impl TrainingBatchState {
    /// Starts each of `scenes` at x = 0.
    pub fn new(scenes: &[LabeledScene], grid: &FeatureGrid, settings: &MapSettings) -> Self {
        Self::from_poses(vec![Pose::identity(); scenes.len()], scenes, grid, settings)
    }

    /// The state after one update of each of `scenes` by `map`.
    pub fn apply_map(
        &self,
        map: &UpdateMap,
        scenes: &[LabeledScene],
        grid: &FeatureGrid,
        settings: &MapSettings,
    ) -> Self {
        let update_pose = |(&pose, column): (&[f64; 6], &[f32])| {
            let terms = map.iter().zip(column);
            let update: Twist =
                terms.map(|(row, &h)| Twist::from(row.map(|d| f64::from(d * h)))).sum();
            settings.apply_update(&exp(&pose.into()), &update)
        };
        let poses =
            self.poses.iter().zip(self.columns.chunks(grid.feature_count + 6)).map(update_pose);
        Self::from_poses(poses.collect(), scenes, grid, settings)
    }

    fn from_poses(
        poses: Vec<Pose>,
        scenes: &[LabeledScene],
        grid: &FeatureGrid,
        settings: &MapSettings,
    ) -> Self {
        let mut columns = vec![0.0; scenes.len() * (grid.feature_count + 6)];
        for ((scene, pose), column) in
            scenes.iter().zip(&poses).zip(columns.chunks_mut(grid.feature_count + 6))
        {
            let (feature, ideal_update) = column.split_at_mut(grid.feature_count);
            grid.compute_feature(&PackedPoints::new(&scene.points), pose, feature);
            ideal_update.copy_from_slice(
                settings.compute_ideal_update(pose, &scene.true_pose).cast().as_slice(),
            );
        }
        Self { poses: poses.iter().map(|pose| log(pose).into()).collect(), columns }
    }

    fn column_length(&self) -> usize {
        self.columns.len() / self.poses.len().max(1)
    }

    /// Σ |x − x*|².
    pub fn compute_squared_error(&self) -> f64 {
        let ideal_updates = self
            .columns
            .chunks(self.column_length())
            .flat_map(|column| &column[column.len() - 6..]);
        ideal_updates.map(|&value| f64::from(value).powi(2)).sum()
    }

    /// This batch's contribution to the next regression, for [`solve_map`].
    pub fn compute_sums(&self) -> RegressionSums {
        const BLOCK_SIZE: usize = 96;
        let (column_length, scene_count) = (self.column_length(), self.poses.len());
        let columns = DMatrixView::from_slice(&self.columns, column_length, scene_count);
        let mut products = DMatrix::zeros(column_length, column_length - 6);
        for block_start in (0..column_length - 6).step_by(BLOCK_SIZE) {
            let block_length = BLOCK_SIZE.min(column_length - 6 - block_start);
            let mut block = products
                .view_mut((block_start, block_start), (column_length - block_start, block_length));
            block.gemm(
                1.0,
                &columns.rows_range(block_start..),
                &columns.rows(block_start, block_length).transpose(),
                0.0,
            );
        }
        RegressionSums { products: products.data.into(), scene_count }
    }
}

/// Solves the ridge regression over all batches in `sums`. Returns `None` if the Cholesky
/// factorization fails.
pub fn solve_map<'a>(
    sums: impl IntoIterator<Item = &'a RegressionSums>,
    feature_count: usize,
    ridge_penalty: f64,
) -> Option<UpdateMap> {
    let (mut total, mut scene_count) = (DMatrix::<f64>::zeros(feature_count + 6, feature_count), 0);
    for batch in sums {
        total.iter_mut().zip(&batch.products).for_each(|(sum, &value)| *sum += f64::from(value));
        scene_count += batch.scene_count;
    }
    total /= scene_count as f64;
    let gram = total.rows(0, feature_count)
        + DMatrix::identity(feature_count, feature_count) * ridge_penalty;
    let map = gram.cholesky()?.solve(&total.rows(feature_count, 6).transpose());
    Some(map.row_iter().map(|row| std::array::from_fn(|i| row[i] as f32)).collect())
}
