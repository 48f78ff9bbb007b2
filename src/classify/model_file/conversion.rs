//! Conversions between the file's schema and the in-memory model.

use super::schema::{
    CLASSES, ClassifierFile, FeatureName, StoredFeatureConfig, StoredKernel, StoredLda,
    StoredMachine, StoredRule, StoredScaling, StoredScore, StoredSvm, StoredTermination,
    StoredTraining,
};
use super::validation::{validate_lda, validate_metadata, validate_scaling, validate_svm};
use crate::classify::features::FeatureConfig;
use crate::classify::{
    Classifier, ClassifierModel, ConfusionMatrix, DecisionRule, EvaluationScore, Predictor,
    TrainingRecord,
};
use crate::io::versioned_json::ModelError;
use crate::ml::{BinarySvm, FeatureMatrix, Kernel, Lda, OneVsRestSvm, Scaling, TerminationReason};

impl From<&ClassifierModel> for ClassifierFile {
    fn from(model: &ClassifierModel) -> Self {
        let classifier = &model.classifier;
        let (svm, lda) = match &classifier.predictor {
            Predictor::Svm(svm) => (Some(svm.into()), None),
            Predictor::Lda(lda) => (None, Some(lda.into())),
        };
        Self {
            name: model.name.clone(),
            classes: CLASSES,
            rule: classifier.rule.into(),
            recipe: (&classifier.feature_config).into(),
            training: (&model.training).into(),
            scores: model.scores.iter().map(Into::into).collect(),
            scaling: (&classifier.scaling).into(),
            svm,
            lda,
        }
    }
}

impl TryFrom<ClassifierFile> for ClassifierModel {
    type Error = ModelError;

    fn try_from(file: ClassifierFile) -> Result<Self, ModelError> {
        let feature_config = FeatureConfig::from(&file.recipe);
        feature_config.validate().map_err(|error| ModelError::Corrupt(error.to_string()))?;
        let column_count = feature_config.column_count();
        validate_metadata(&file)?;
        validate_scaling(&file, column_count)?;
        let predictor = match (file.svm, file.lda) {
            (Some(svm), None) => {
                validate_svm(&svm, column_count)?;
                Predictor::Svm(svm.into_svm(column_count))
            }
            (None, Some(lda)) => {
                validate_lda(&lda, column_count)?;
                Predictor::Lda(lda.into())
            }
            _ => return Err(ModelError::Corrupt("it must have either \"svm\" or \"lda\"".into())),
        };
        Ok(Self {
            name: file.name,
            classifier: Classifier {
                feature_config,
                scaling: file.scaling.into(),
                predictor,
                rule: file.rule.into(),
            },
            training: file.training.into(),
            scores: file.scores.into_iter().map(Into::into).collect(),
        })
    }
}

impl From<DecisionRule> for StoredRule {
    fn from(rule: DecisionRule) -> Self {
        match rule {
            DecisionRule::Closed => Self::Closed,
            DecisionRule::Open => Self::Open,
        }
    }
}

impl From<StoredRule> for DecisionRule {
    fn from(stored: StoredRule) -> Self {
        match stored {
            StoredRule::Closed => Self::Closed,
            StoredRule::Open => Self::Open,
        }
    }
}

impl From<&FeatureConfig> for StoredFeatureConfig {
    fn from(config: &FeatureConfig) -> Self {
        Self {
            features: config.features.iter().copied().map(FeatureName).collect(),
            tuples: config.tuple_count,
            neighbours: config.neighbor_count,
            own_ranges: config.use_patch_ranges,
        }
    }
}

impl From<&StoredFeatureConfig> for FeatureConfig {
    fn from(stored: &StoredFeatureConfig) -> Self {
        Self {
            features: stored.features.iter().map(|&FeatureName(feature)| feature).collect(),
            tuple_count: stored.tuples,
            neighbor_count: stored.neighbours,
            use_patch_ranges: stored.own_ranges,
        }
    }
}

impl From<&TrainingRecord> for StoredTraining {
    fn from(record: &TrainingRecord) -> Self {
        Self {
            data: record.dataset.clone(),
            patches: record.patch_count,
            seed: record.seed,
            cost: record.cost,
        }
    }
}

impl From<StoredTraining> for TrainingRecord {
    fn from(stored: StoredTraining) -> Self {
        Self {
            dataset: stored.data,
            patch_count: stored.patches,
            seed: stored.seed,
            cost: stored.cost,
        }
    }
}

impl From<&EvaluationScore> for StoredScore {
    fn from(score: &EvaluationScore) -> Self {
        Self {
            data: score.dataset.clone(),
            rule: score.rule.into(),
            rate: score.accuracy,
            confusion: score.confusion.as_ref().map(|confusion| confusion.0),
        }
    }
}

impl From<StoredScore> for EvaluationScore {
    fn from(stored: StoredScore) -> Self {
        Self {
            dataset: stored.data,
            rule: stored.rule.into(),
            accuracy: stored.rate,
            confusion: stored.confusion.map(ConfusionMatrix),
        }
    }
}

impl From<&Scaling> for StoredScaling {
    fn from(scaling: &Scaling) -> Self {
        Self { mean: scaling.means.clone(), deviation: scaling.standard_deviations.clone() }
    }
}

impl From<StoredScaling> for Scaling {
    fn from(stored: StoredScaling) -> Self {
        Self { means: stored.mean, standard_deviations: stored.deviation }
    }
}

impl From<&OneVsRestSvm> for StoredSvm {
    fn from(svm: &OneVsRestSvm) -> Self {
        Self {
            kernel: svm.kernel.into(),
            machines: svm.machines.iter().map(Into::into).collect(),
            vectors: svm.support_vectors.iter().map(<[f32]>::to_vec).collect(),
        }
    }
}

impl StoredSvm {
    /// Panics unless every support vector has `column_count` entries.
    fn into_svm(self, column_count: usize) -> OneVsRestSvm {
        OneVsRestSvm::new(
            self.kernel.into(),
            FeatureMatrix::new(column_count, self.vectors),
            self.machines.into_iter().map(Into::into).collect(),
        )
    }
}

impl From<Kernel> for StoredKernel {
    fn from(kernel: Kernel) -> Self {
        match kernel {
            Kernel::Linear => Self::Linear,
            Kernel::Polynomial { gamma, degree } => Self::Polynomial { gamma, degree },
            Kernel::Rbf { gamma } => Self::Rbf { gamma },
        }
    }
}

impl From<StoredKernel> for Kernel {
    fn from(stored: StoredKernel) -> Self {
        match stored {
            StoredKernel::Linear => Self::Linear,
            StoredKernel::Polynomial { gamma, degree } => Self::Polynomial { gamma, degree },
            StoredKernel::Rbf { gamma } => Self::Rbf { gamma },
        }
    }
}

impl From<&BinarySvm> for StoredMachine {
    fn from(machine: &BinarySvm) -> Self {
        Self {
            bias: machine.bias,
            support: machine.support_indices.clone(),
            weights: machine.weights.clone(),
            ended: machine.termination.into(),
        }
    }
}

impl From<StoredMachine> for BinarySvm {
    fn from(stored: StoredMachine) -> Self {
        Self {
            bias: stored.bias,
            support_indices: stored.support,
            weights: stored.weights,
            termination: stored.ended.into(),
        }
    }
}

impl From<TerminationReason> for StoredTermination {
    fn from(reason: TerminationReason) -> Self {
        match reason {
            TerminationReason::Converged => Self::Converged,
            TerminationReason::MaxSteps { gap } => Self::OutOfSteps { gap },
        }
    }
}

impl From<StoredTermination> for TerminationReason {
    fn from(stored: StoredTermination) -> Self {
        match stored {
            StoredTermination::Converged => Self::Converged,
            StoredTermination::OutOfSteps { gap } => Self::MaxSteps { gap },
        }
    }
}

impl From<&Lda> for StoredLda {
    fn from(lda: &Lda) -> Self {
        Self { weights: lda.weights.clone(), biases: lda.biases.clone() }
    }
}

impl From<StoredLda> for Lda {
    fn from(stored: StoredLda) -> Self {
        Self { weights: stored.weights, biases: stored.biases }
    }
}
