//! The grid search over C and γ, with one task for each γ and fold.

use serde::{Deserialize, Serialize};

use super::FeatureSet;
use crate::classify::features::FeatureConfig;
use crate::classify::{DecisionRule, TrainingConfig, TrainingSet};
use crate::geometry::PrimitiveType;
use crate::ml::{FOLD_COUNT, FoldResult, Kernel, SearchGrid, assign_folds};
use crate::runtime::{JobError, Pool, Task};

/// Cross-validates `config` on `feature_set`, which must hold no test rows. `on_grid_update` is
/// called after each fold.
pub async fn run_grid_search(
    pool: &impl Pool,
    feature_set: &FeatureSet,
    config: &TrainingConfig,
    seed: u64,
    mut on_grid_update: impl FnMut(&SearchGrid),
) -> Result<SearchGrid, JobError> {
    let mut grid = SearchGrid::with_paper_range();
    let (costs, gammas) = (grid.costs.clone(), grid.gammas.clone());
    let create_task = |task_index: usize| ValidateFold {
        feature_set: feature_set.clone(),
        feature_config: config.feature_config.clone(),
        rule: config.method.decision_rule(),
        seed,
        fold_index: (task_index % FOLD_COUNT) as u8,
        gamma: gammas[task_index / FOLD_COUNT],
        costs: costs.clone(),
    };
    let mut task_indices = 0..;
    let record_result = |result: FoldResult| {
        grid.record_fold(task_indices.next().unwrap_or_default() / FOLD_COUNT, &result);
        on_grid_update(&grid);
        Ok(())
    };
    pool.each("Searching C and γ", (0..FOLD_COUNT * gammas.len()).map(create_task), record_result)
        .await?;
    Ok(grid)
}

#[derive(Serialize, Deserialize)]
pub(super) struct ValidateFold {
    feature_set: FeatureSet,
    feature_config: FeatureConfig,
    rule: DecisionRule,
    seed: u64,
    fold_index: u8,
    gamma: f64,
    costs: Vec<f64>,
}

impl Task for ValidateFold {
    type Output = FoldResult;

    fn run(self) -> Result<FoldResult, JobError> {
        let TrainingSet { rows, labels } =
            self.feature_set.select_scaled_features(&self.feature_config);
        let held_out: Vec<bool> = assign_folds(&labels, self.seed)
            .into_iter()
            .map(|index| index == self.fold_index)
            .collect();
        Ok(FoldResult::validate_svm(
            &rows,
            &labels,
            PrimitiveType::ALL.len(),
            &held_out,
            Kernel::Rbf { gamma: self.gamma },
            &self.costs,
            self.rule == DecisionRule::Open,
        ))
    }
}
