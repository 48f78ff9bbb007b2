//! Trains a classifier and evaluates it.

use serde::{Deserialize, Serialize};

use super::models::share_with_card;
use super::{FeatureSet, ModelChoice, PatchSource, run_grid_search};
use crate::classify::features::FeatureConfig;
use crate::classify::{
    ClassScores, ClassifierMethod, ClassifierModel, ConfusionMatrix, DecisionRule, EvaluationScore,
    ModelCard, TrainingConfig, TrainingRecord,
};
use crate::geometry::Class;
use crate::ml::SearchGrid;
use crate::runtime::{JobError, Pool, Shared, Task, get_time_seconds};
use crate::simulate::patches::{PaperSetup, PatchSimulation};
use crate::simulate::scanner::FanError;

/// All inputs that determine a model.
#[derive(Clone)]
pub struct TrainingPlan {
    pub name: String,
    pub config: TrainingConfig,
    /// Whether a grid search chooses C and γ, overriding those of `config`.
    pub use_grid_search: bool,
    pub seed: u64,
    pub training_sources: Vec<PatchSource>,
    /// Held-out patches. Each source is scored separately.
    pub test_sources: Vec<PatchSource>,
}

/// A trained model, with the intermediate results and timings of its training.
pub struct TrainingResult {
    pub model: Shared<ClassifierModel>,
    pub card: ModelCard,
    pub feature_set: FeatureSet,
    pub grid: Option<SearchGrid>,
    /// For each test source, every patch's true class and predicted scores.
    pub test_predictions: Vec<Vec<(Class, ClassScores)>>,
    pub feature_seconds: f64,
    pub search_seconds: f64,
    pub fit_seconds: f64,
}

impl TrainingPlan {
    pub fn new(
        config: TrainingConfig,
        training_sources: Vec<PatchSource>,
        test_sources: Vec<PatchSource>,
        seed: u64,
    ) -> Self {
        Self {
            name: format!("{}, {}", config.feature_config, config.method.title()),
            config,
            use_grid_search: false,
            seed,
            training_sources,
            test_sources,
        }
    }

    /// Returns a training source with the first `training_count` patches of `simulation`, and a
    /// test source with the next quarter as many, rounded up to a multiple of the six classes.
    pub fn split_simulation(
        simulation: PatchSimulation,
        training_count: u32,
        seed: u64,
    ) -> [PatchSource; 2] {
        let test_count = training_count.div_ceil(24) * 6;
        [0..training_count, training_count..training_count + test_count]
            .map(|indices| PatchSource::Simulated { simulation, seed, indices })
    }

    /// The plan that produces the built-in model.
    pub fn for_shipped_model() -> Self {
        const SEED: u64 = 1;
        let config = TrainingConfig {
            feature_config: FeatureConfig::default(),
            method: ClassifierMethod::OpenSvm,
            cost: 80.0,
            gamma: 0.01,
            prune_support_vectors: true,
        };
        let [training_source, test_source] =
            Self::split_simulation(PatchSimulation::Varied, 48_000, SEED);
        let create_paper_source = |fan_error| PatchSource::Simulated {
            simulation: PatchSimulation::Paper(PaperSetup::new(fan_error)),
            seed: SEED + 1,
            indices: 0..1920,
        };
        let test_sources = vec![
            test_source,
            create_paper_source(FanError::Origin),
            create_paper_source(FanError::Points),
        ];
        Self {
            name: "Built-in".into(),
            ..Self::new(config, vec![training_source], test_sources, SEED)
        }
    }

    /// Trains and evaluates the model. `on_grid_update` is called after each fold of a grid search.
    pub async fn run(
        self,
        pool: &impl Pool,
        on_grid_update: impl FnMut(&SearchGrid),
    ) -> Result<TrainingResult, JobError> {
        let (mut config, start_time) = (self.config, get_time_seconds());
        let feature_set =
            FeatureSet::new(pool, &self.training_sources, &config.feature_config).await?;
        if feature_set.labels.iter().all(|&label| label == feature_set.labels[0]) {
            return Err(JobError::invalid_input("training needs patches of at least two classes"));
        }
        let extraction_end_time = get_time_seconds();

        let grid = if self.use_grid_search && config.method != ClassifierMethod::Lda {
            Some(run_grid_search(pool, &feature_set, &config, self.seed, on_grid_update).await?)
        } else {
            None
        };
        let best_cell = grid.as_ref().and_then(SearchGrid::find_best_cell);
        if let Some(cell) = best_cell {
            (config.cost, config.gamma) = (cell.cost, cell.gamma);
        }
        let model_rule = config.method.decision_rule();
        let search_end_time = get_time_seconds();

        let mut source_names: Vec<String> =
            self.training_sources.iter().map(PatchSource::to_string).collect();
        source_names.dedup();
        let record = TrainingRecord {
            dataset: source_names.join(" and "),
            patch_count: feature_set.labels.len(),
            seed: self.seed,
            cost: config.cost,
        };
        let task =
            FitClassifier { name: self.name, record, config, feature_set: feature_set.clone() };
        let model = pool.stage("Training", task).await?;
        let fit_end_time = get_time_seconds();

        let (mut scores, mut test_predictions) = (Vec::new(), Vec::new());
        for source in self.test_sources {
            let test_set =
                FeatureSet::new(pool, std::slice::from_ref(&source), &feature_set.feature_config)
                    .await?;
            let class_scores =
                test_set.predict_scores(pool, &ModelChoice::Custom(model.clone())).await?;
            let predictions: Vec<_> = test_set.iter_classes().zip(class_scores).collect();
            for rule in [DecisionRule::Closed, DecisionRule::Open] {
                let confusion = ConfusionMatrix::from_predictions(&predictions, rule);
                scores.push(EvaluationScore {
                    dataset: source.to_string(),
                    rule,
                    accuracy: confusion.compute_accuracy(),
                    confusion: Some(confusion),
                });
            }
            test_predictions.push(predictions);
        }
        scores.extend(best_cell.map(|cell| EvaluationScore {
            dataset: "five-fold cross-validation".into(),
            rule: model_rule,
            accuracy: cell.accuracy,
            confusion: None,
        }));
        let (model, card) = pool.run(AttachScores { model, scores }).await?;
        Ok(TrainingResult {
            model,
            card,
            feature_set,
            grid,
            test_predictions,
            feature_seconds: extraction_end_time - start_time,
            search_seconds: search_end_time - extraction_end_time,
            fit_seconds: fit_end_time - search_end_time,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct FitClassifier {
    name: String,
    record: TrainingRecord,
    config: TrainingConfig,
    feature_set: FeatureSet,
}

impl Task for FitClassifier {
    type Output = Shared<ClassifierModel>;

    fn run(self) -> Result<Self::Output, JobError> {
        let training_set = self.feature_set.select_features(&self.config.feature_config);
        Ok(Shared::new(ClassifierModel {
            name: self.name,
            classifier: self.config.train_classifier(training_set),
            training: self.record,
            scores: Vec::new(),
        }))
    }
}

/// Copies `model` with its evaluation scores replaced by `scores`.
#[derive(Serialize, Deserialize)]
pub(super) struct AttachScores {
    model: Shared<ClassifierModel>,
    scores: Vec<EvaluationScore>,
}

impl Task for AttachScores {
    type Output = (Shared<ClassifierModel>, ModelCard);

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(share_with_card(ClassifierModel {
            scores: self.scores,
            ..ClassifierModel::clone(&self.model)
        }))
    }
}
