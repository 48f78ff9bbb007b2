//! A classifier with its training metadata and evaluation scores.

use serde::{Deserialize, Serialize};

use super::features::FeatureConfig;
use super::{Classifier, ClassifierMethod, ConfusionMatrix, DecisionRule, Predictor};
use crate::ml::{Kernel, OneVsRestSvm};

/// A classifier that can be saved and shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassifierModel {
    pub name: String,
    pub classifier: Classifier,
    pub training: TrainingRecord,
    pub scores: Vec<EvaluationScore>,
}

/// How a model was trained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingRecord {
    /// A description of the training data.
    pub dataset: String,
    pub patch_count: usize,
    pub seed: u64,
    pub cost: f64,
}

/// A result on held-out patches. `surflet train --json` prints its serialized form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvaluationScore {
    /// A description of the test data.
    #[serde(rename = "data")]
    pub dataset: String,
    pub rule: DecisionRule,
    #[serde(rename = "rate")]
    pub accuracy: f64,
    /// `None` for a cross-validation score.
    pub confusion: Option<ConfusionMatrix>,
}

/// A model's metadata, without its weights and support vectors, so it is cheap to copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelCard {
    pub name: String,
    pub feature_config: FeatureConfig,
    pub method: ClassifierMethod,
    /// `None` for LDA.
    pub gamma: Option<f64>,
    pub support_vector_count: usize,
    pub training: TrainingRecord,
    pub scores: Vec<EvaluationScore>,
}

impl ModelCard {
    /// Returns the first score under the model's decision rule, or else the first score.
    pub fn find_primary_score(&self) -> Option<&EvaluationScore> {
        self.scores
            .iter()
            .find(|score| score.rule == self.method.decision_rule())
            .or(self.scores.first())
    }
}

impl ClassifierModel {
    pub fn to_card(&self) -> ModelCard {
        let (gamma, support_vector_count) = match &self.classifier.predictor {
            Predictor::Svm(svm @ OneVsRestSvm { kernel: Kernel::Rbf { gamma }, .. }) => {
                (Some(*gamma), svm.support_vectors.len())
            }
            _ => (None, 0),
        };
        ModelCard {
            name: self.name.clone(),
            feature_config: self.classifier.feature_config.clone(),
            method: self.classifier.method(),
            gamma,
            support_vector_count,
            training: self.training.clone(),
            scores: self.scores.clone(),
        }
    }
}
