//! Trains the maps for one model. Batches of scenes are processed in parallel, one map at a time.

use serde::{Deserialize, Serialize};

use crate::register::LabeledScene;
use crate::register::training::{RegressionSums, TrainingBatchState, solve_map};
use crate::register::{
    Aligner, FeatureGrid, OrientedPoint, RegistrationTarget, TrainedMaps, TrainingPreset,
    UpdateMap, UpdateMaps,
};
use crate::runtime::{JobError, Pool, Progress, Shared, Task};
use crate::simulate::registration::generate_training_scene;
use crate::util::random::create_stream;

const BATCH_SIZE: usize = 1000;

/// Calls `on_map` with the training error before the first map and after each map.
pub async fn train_maps(
    pool: &impl Pool,
    target: &Shared<RegistrationTarget>,
    preset: TrainingPreset,
    seed: u64,
    mut on_map: impl FnMut(f64),
) -> Result<Shared<Aligner>, JobError> {
    const STAGE: &str = "Learning the maps";
    let (landmarks, grid) =
        pool.stage(STAGE, SelectLandmarks { target: target.clone(), preset }).await?;
    let make_task = |batch_index| GenerateTrainingScenes {
        target: target.clone(),
        landmarks: landmarks.clone(),
        preset,
        seed,
        batch_index,
    };
    let batches = pool
        .all("Making training scenes", (0..preset.scene_count() / BATCH_SIZE).map(make_task))
        .await?;
    let (mut maps, mut training_errors) = (Vec::<UpdateMap>::new(), Vec::new());
    let mut states = vec![None; batches.len()];
    loop {
        pool.report(Progress {
            stage: STAGE,
            completed_count: maps.len(),
            total_count: preset.map_count(),
        });
        let is_last = maps.len() == preset.map_count();
        let advance_batch =
            |(scenes, state): (&Shared<SceneBatch>, Option<Shared<TrainingBatchState>>)| {
                let previous = state.zip(maps.last().cloned());
                pool.run(AdvanceBatch {
                    scenes: scenes.clone(),
                    grid: grid.clone(),
                    preset,
                    previous,
                    is_last,
                })
            };
        let results =
            futures::future::try_join_all(batches.iter().zip(states).map(advance_batch)).await?;
        let error = results.iter().map(|result| result.squared_error).sum::<f64>()
            / preset.scene_count() as f64;
        training_errors.push(error);
        on_map(error);
        if is_last {
            break;
        }
        let sums = results.iter().map(|result| result.sums.clone()).collect();
        maps.push(
            pool.run(SolveMap {
                sums,
                feature_count: 2 * landmarks.len(),
                ridge_penalty: preset.ridge_penalty(),
            })
            .await?,
        );
        states = results.into_iter().map(|result| Some(result.state)).collect();
    }
    let maps = UpdateMaps { settings: preset.settings(), landmarks, maps, training_errors };
    pool.run(BuildAligner {
        target: target.clone(),
        trained_maps: Some(TrainedMaps { preset, seed, maps }),
    })
    .await
}

#[derive(Serialize, Deserialize)]
pub(super) struct SelectLandmarks {
    target: Shared<RegistrationTarget>,
    preset: TrainingPreset,
}

impl Task for SelectLandmarks {
    type Output = (Vec<OrientedPoint>, Shared<FeatureGrid>);

    fn run(self) -> Result<Self::Output, JobError> {
        let landmarks = self.preset.select_landmarks(&self.target);
        let grid = FeatureGrid::new(&landmarks, &self.preset.settings());
        Ok((landmarks, Shared::new(grid)))
    }
}

type SceneBatch = Vec<LabeledScene>;

#[derive(Serialize, Deserialize)]
pub(super) struct GenerateTrainingScenes {
    target: Shared<RegistrationTarget>,
    landmarks: Vec<OrientedPoint>,
    preset: TrainingPreset,
    seed: u64,
    batch_index: usize,
}

impl Task for GenerateTrainingScenes {
    type Output = Shared<SceneBatch>;

    fn run(self) -> Result<Self::Output, JobError> {
        let landmarks: Vec<_> = self.landmarks.iter().map(|[point, _]| *point).collect();
        let rng = &mut create_stream(self.seed, "training scenes", self.batch_index as u64);
        let generate_scene =
            |_| generate_training_scene(self.preset, &self.target, &landmarks, rng);
        Ok(Shared::new((0..BATCH_SIZE).map(generate_scene).collect()))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct AdvanceBatch {
    scenes: Shared<SceneBatch>,
    grid: Shared<FeatureGrid>,
    preset: TrainingPreset,
    /// The batch's previous state and the map learned from it. `None` before the first map.
    previous: Option<(Shared<TrainingBatchState>, UpdateMap)>,
    is_last: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct BatchResult {
    state: Shared<TrainingBatchState>,
    sums: Shared<RegressionSums>,
    squared_error: f64,
}

impl Task for AdvanceBatch {
    type Output = BatchResult;

    fn run(self) -> Result<BatchResult, JobError> {
        let settings = self.preset.settings();
        let state = match &self.previous {
            Some((state, map)) => state.apply_map(map, &self.scenes, &self.grid, &settings),
            None => TrainingBatchState::new(&self.scenes, &self.grid, &settings),
        };
        let sums = Shared::new(if self.is_last {
            RegressionSums::default()
        } else {
            state.compute_sums()
        });
        Ok(BatchResult {
            sums,
            squared_error: state.compute_squared_error(),
            state: Shared::new(state),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SolveMap {
    sums: Vec<Shared<RegressionSums>>,
    feature_count: usize,
    ridge_penalty: f64,
}

impl Task for SolveMap {
    type Output = UpdateMap;

    fn run(self) -> Result<UpdateMap, JobError> {
        solve_map(self.sums.iter().map(|sums| &**sums), self.feature_count, self.ridge_penalty)
            .ok_or_else(|| JobError::invalid_input("no maps can be learned for this model"))
    }
}

/// Builds the aligner. Without `trained_maps` it supports only the methods that need none.
#[derive(Serialize, Deserialize)]
pub(super) struct BuildAligner {
    pub target: Shared<RegistrationTarget>,
    pub trained_maps: Option<TrainedMaps>,
}

impl Task for BuildAligner {
    type Output = Shared<Aligner>;

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(Shared::new(Aligner::new((*self.target).clone(), self.trained_maps)))
    }
}
