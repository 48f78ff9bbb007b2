//! Predicts the class of a patch (Caputo et al., §2.2).

use serde::{Deserialize, Serialize};

use crate::classify::features::FeatureConfig;
use crate::geometry::{Class, Point, PrimitiveType};
use crate::ml::{Lda, OneVsRestSvm, Scaling};

/// What to predict when all six margins are negative. The command prints its serialized form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecisionRule {
    /// Closed set: the class with the largest margin.
    Closed,
    /// Open set: "unknown".
    Open,
}

/// The paper's three classifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClassifierMethod {
    Lda,
    ClosedSvm,
    OpenSvm,
}

impl ClassifierMethod {
    /// In the order of the paper's tables.
    pub const ALL: [Self; 3] = [Self::Lda, Self::ClosedSvm, Self::OpenSvm];

    pub fn title(self) -> &'static str {
        ["LDA", "closed SVM", "open SVM"][self as usize]
    }

    /// Only the open SVM can predict "unknown".
    pub fn decision_rule(self) -> DecisionRule {
        if self == Self::OpenSvm { DecisionRule::Open } else { DecisionRule::Closed }
    }
}

/// A trained pipeline: feature extraction, scaling, prediction and decision rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classifier {
    pub feature_config: FeatureConfig,
    pub scaling: Scaling,
    pub predictor: Predictor,
    pub rule: DecisionRule,
}

/// Maps a scaled feature row to six margins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Predictor {
    Lda(Lda),
    Svm(OneVsRestSvm),
}

/// One margin for each class, indexed by class code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassScores {
    pub margins: [f32; 6],
}

impl From<Vec<f32>> for ClassScores {
    fn from(margins: Vec<f32>) -> Self {
        Self { margins: margins.try_into().expect("margins has one entry per class") }
    }
}

impl ClassScores {
    /// Positive if the binary SVM or discriminant of `primitive_type` accepts the patch.
    pub fn get_margin(&self, primitive_type: PrimitiveType) -> f32 {
        self.margins[primitive_type as usize]
    }

    /// Returns the type with the largest margin, even if it is negative. Ties go to the lowest code.
    pub fn find_best_type(&self) -> PrimitiveType {
        PrimitiveType::ALL.into_iter().fold(PrimitiveType::Plane, |best, candidate| {
            if self.get_margin(candidate) > self.get_margin(best) { candidate } else { best }
        })
    }

    /// Returns the type with the largest margin, or `None` if that is negative and `rule` is open.
    pub fn predict_class(&self, rule: DecisionRule) -> Class {
        Some(self.find_best_type())
            .filter(|&best| rule == DecisionRule::Closed || self.get_margin(best) >= 0.0)
    }
}

impl Classifier {
    /// Scores `patch`, which must already be normalized by [`FeatureConfig::normalize_patch`].
    pub fn predict_scores(&self, patch: &[Point]) -> ClassScores {
        self.predict_row_scores(&self.feature_config.extract_features(patch))
    }

    /// Scores an unscaled feature `row`.
    pub fn predict_row_scores(&self, row: &[f32]) -> ClassScores {
        let scaled_row = self.scaling.scale_row(row);
        ClassScores::from(match &self.predictor {
            Predictor::Lda(lda) => lda.compute_margins(&scaled_row),
            Predictor::Svm(svm) => svm.compute_margins(&scaled_row),
        })
    }

    pub fn method(&self) -> ClassifierMethod {
        match (&self.predictor, self.rule) {
            (Predictor::Lda(_), _) => ClassifierMethod::Lda,
            (_, DecisionRule::Closed) => ClassifierMethod::ClosedSvm,
            (_, DecisionRule::Open) => ClassifierMethod::OpenSvm,
        }
    }
}
