//! Trains and evaluates classifiers on patches, and reproduces the paper's experiments.

mod feature_set;
mod figures;
mod fit;
mod grid_search;
mod models;
mod patches;
mod tables;

pub use feature_set::{ComputeClassMeans, FeatureSet, RowFormat, WriteFeatureRows};
pub use figures::{DrawFeatureSpace, DrawScanner, ScannerFigure, WriteScan};
pub use fit::{TrainingPlan, TrainingResult};
pub use grid_search::run_grid_search;
pub use models::{ModelChoice, ReadModel, RenameModel, WriteModel};
pub use patches::{GetPatch, MAX_PATCH_COUNT, PatchSource};
pub use tables::{Reproduction, ReproductionRow, get_published_confusion};

super::registry::tasks![
    feature_set::ExtractFeatures,
    feature_set::PredictRows,
    fit::FitClassifier,
    fit::AttachScores,
    grid_search::ValidateFold,
    tables::EvaluateFeature,
    ComputeClassMeans,
    DrawFeatureSpace,
    DrawScanner,
    GetPatch,
    ReadModel,
    RenameModel,
    WriteModel,
    WriteFeatureRows,
    WriteScan,
];
