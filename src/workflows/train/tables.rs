//! Reproduces the paper's Tables 2 to 5.

use serde::{Deserialize, Serialize};

use super::{FeatureSet, TrainingPlan, run_grid_search};
use crate::classify::features::{Feature, FeatureConfig};
use crate::classify::{ClassifierMethod, ConfusionMatrix, DecisionRule, TrainingConfig};
use crate::runtime::{JobError, Pool, Task};
use crate::simulate::patches::{PaperSetup, PatchSimulation};

/// The paper's Table 2, for the closed SVM. Rows are true classes and columns predicted ones, in
/// code order.
#[rustfmt::skip]
const PUBLISHED_CONFUSIONS: [(&str, [[u32; 6]; 6]); 3] = [
    ("F.12", [[304, 0, 7, 0, 0, 0], [0, 298, 2, 0, 0, 18], [6, 22, 294, 0, 0, 3], [0, 0, 0, 302, 16, 0], [0, 0, 0, 83, 240, 0], [0, 76, 1, 0, 1, 247]]),
    ("F.10", [[305, 0, 6, 0, 0, 0], [0, 299, 2, 0, 0, 17], [31, 20, 266, 0, 0, 7], [0, 0, 0, 281, 37, 0], [0, 0, 0, 81, 238, 3], [0, 75, 4, 0, 3, 243]]),
    ("F.5", [[297, 0, 14, 0, 0, 0], [0, 291, 3, 0, 0, 24], [54, 30, 230, 0, 0, 11], [0, 0, 0, 282, 36, 0], [0, 0, 0, 98, 208, 17], [0, 110, 3, 2, 13, 197]]),
];

/// Returns the confusion matrix of `feature` in the paper's Table 2, if it has one.
pub fn get_published_confusion(feature: Feature) -> Option<ConfusionMatrix> {
    let (_, counts) = PUBLISHED_CONFUSIONS.iter().find(|(name, _)| *name == feature.name())?;
    let mut confusion = ConfusionMatrix::default();
    confusion.0.iter_mut().zip(counts).for_each(|(row, counts)| row[..6].copy_from_slice(counts));
    Some(confusion)
}

/// The settings for reproducing the tables.
pub struct Reproduction {
    pub setup: PaperSetup,
    /// Each of its features is evaluated separately.
    pub feature_config: FeatureConfig,
    /// The number of training patches. The test set has a quarter as many.
    pub patch_count: u32,
    pub seed: u64,
    /// Whether a grid search chooses C and γ. Otherwise they come from the paper's Table 5.
    pub use_grid_search: bool,
}

/// One feature's results. `surflet reproduce --json` prints its serialized form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReproductionRow {
    pub feature: Feature,
    pub cost: f64,
    pub gamma: f64,
    /// For LDA, the closed SVM and the open SVM.
    #[serde(rename = "rates")]
    pub accuracies: [f64; 3],
    /// For the closed SVM.
    pub confusion: ConfusionMatrix,
}

impl Reproduction {
    /// The size of the paper's training set.
    pub const PAPER_PATCH_COUNT: u32 = 7680;
    /// Maximum number of training patches that a grid search uses.
    pub const MAX_SEARCH_PATCH_COUNT: usize = 2400;

    /// Returns the paper's 22 features, followed by [`Feature::SCALE_FREE`].
    pub fn list_default_features() -> Vec<Feature> {
        Feature::iter_all()
            .filter(|feature| feature.published_result().is_some())
            .chain([Feature::SCALE_FREE])
            .collect()
    }

    /// Evaluates each feature, and calls `on_row` with each result as it completes.
    pub async fn run(
        &self,
        pool: &impl Pool,
        mut on_row: impl FnMut(ReproductionRow),
    ) -> Result<(), JobError> {
        // All features are extracted in one pass, so they share each patch's normals and jets.
        let is_required = |component: &Feature| {
            self.feature_config
                .features
                .iter()
                .any(|feature| feature.get_components().contains(component))
        };
        let combined_config = FeatureConfig {
            features: Feature::iter_all().filter(is_required).collect(),
            ..self.feature_config.clone()
        };
        let [training_source, test_source] = TrainingPlan::split_simulation(
            PatchSimulation::Paper(self.setup),
            self.patch_count,
            self.seed,
        );
        let training_features = FeatureSet::new(pool, &[training_source], &combined_config).await?;
        let test_features = FeatureSet::new(pool, &[test_source], &combined_config).await?;
        let mut tasks = Vec::new();
        for &feature in &self.feature_config.features {
            let feature_config =
                FeatureConfig { features: vec![feature], ..combined_config.clone() };
            let mut config = TrainingConfig::from_feature_config(feature_config);
            if self.use_grid_search {
                let search_features = training_features.take_rows(Self::MAX_SEARCH_PATCH_COUNT);
                let grid =
                    run_grid_search(pool, &search_features, &config, self.seed, |_| {}).await?;
                let best_cell = grid
                    .find_best_cell()
                    .ok_or_else(|| JobError::invalid_input("there are no patches"))?;
                (config.cost, config.gamma) = (best_cell.cost, best_cell.gamma);
            }
            tasks.push(EvaluateFeature {
                config,
                training_features: training_features.clone(),
                test_features: test_features.clone(),
            });
        }
        let report_row = |row| {
            on_row(row);
            Ok(())
        };
        pool.each("Training each feature", tasks, report_row).await
    }
}

/// Trains and tests the three classifiers on one feature.
#[derive(Serialize, Deserialize)]
pub(super) struct EvaluateFeature {
    config: TrainingConfig,
    training_features: FeatureSet,
    test_features: FeatureSet,
}

impl Task for EvaluateFeature {
    type Output = ReproductionRow;

    fn run(self) -> Result<ReproductionRow, JobError> {
        let feature_config = &self.config.feature_config;
        let test_set = self.test_features.select_features(feature_config);
        let train_and_predict = |method| {
            let classifier = TrainingConfig { method, ..self.config.clone() }
                .train_classifier(self.training_features.select_features(feature_config));
            test_set
                .iter()
                .map(|(row, class)| (class, classifier.predict_row_scores(row)))
                .collect::<Vec<_>>()
        };
        let [lda_predictions, svm_predictions] =
            [ClassifierMethod::Lda, ClassifierMethod::ClosedSvm].map(train_and_predict);
        let confusion = ConfusionMatrix::from_predictions(&svm_predictions, DecisionRule::Closed);
        let accuracies = [
            ConfusionMatrix::from_predictions(&lda_predictions, DecisionRule::Closed)
                .compute_accuracy(),
            confusion.compute_accuracy(),
            ConfusionMatrix::from_predictions(&svm_predictions, DecisionRule::Open)
                .compute_accuracy(),
        ];
        Ok(ReproductionRow {
            feature: feature_config.features[0],
            cost: self.config.cost,
            gamma: self.config.gamma,
            accuracies,
            confusion,
        })
    }
}
