//! Trains classifiers on patch features, and predicts the primitive types of patches and scans.

mod classifier;
mod confusion;
mod feature_space;
pub mod features;
mod model;
mod model_file;
mod patch_predictions;
mod training;

pub use classifier::{ClassScores, Classifier, ClassifierMethod, DecisionRule, Predictor};
pub use confusion::ConfusionMatrix;
pub use feature_space::FeatureSpace;
pub use model::{ClassifierModel, EvaluationScore, ModelCard, TrainingRecord};
pub use patch_predictions::{ClassifiedPatch, PatchPredictions, PatchSpec};
pub use training::{TrainingConfig, TrainingSet};
