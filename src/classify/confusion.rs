//! Counts of true against predicted classes.

use serde::{Deserialize, Serialize};

use super::{ClassScores, DecisionRule};
use crate::geometry::{Class, PrimitiveType};

/// Rows are true classes and columns predicted ones, both in code order with "unknown" last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConfusionMatrix(pub [[u32; PrimitiveType::CLASS_COUNT]; PrimitiveType::CLASS_COUNT]);

impl ConfusionMatrix {
    /// `predictions` holds each patch's true class and predicted scores.
    pub fn from_predictions(predictions: &[(Class, ClassScores)], rule: DecisionRule) -> Self {
        let mut confusion = Self::default();
        for (true_class, scores) in predictions {
            confusion.0[PrimitiveType::get_class_index(*true_class)]
                [PrimitiveType::get_class_index(scores.predict_class(rule))] += 1;
        }
        confusion
    }

    /// The sum of all entries, including those of "unknown".
    pub fn count_patches(&self) -> u64 {
        self.0.iter().flatten().map(|&count| u64::from(count)).sum()
    }

    /// The fraction classified correctly, which the paper calls "true-positive rate". Predicting
    /// "unknown" for a primitive is an error.
    pub fn compute_accuracy(&self) -> f64 {
        (0..PrimitiveType::CLASS_COUNT).map(|index| f64::from(self.0[index][index])).sum::<f64>()
            / self.count_patches().max(1) as f64
    }
}
