//! Trains a classifier on labeled feature rows.

use serde::{Deserialize, Serialize};

use super::{Classifier, ClassifierMethod, Predictor};
use crate::classify::features::{Feature, FeatureConfig};
use crate::geometry::{Class, PrimitiveType};
use crate::ml::{FeatureMatrix, Kernel, Lda, OneVsRestSvm, Scaling, SvmSettings};

/// Standardized columns are rounded to two decimals.
const STANDARDIZED_ROUNDING_FACTOR: f32 = 1e2;
/// The other columns are rounded to five decimals.
const HISTOGRAM_ROUNDING_FACTOR: f32 = 1e5;

/// Feature rows with their true classes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrainingSet {
    pub rows: FeatureMatrix,
    /// Class codes.
    #[serde(with = "crate::util::bytes")]
    pub labels: Vec<u8>,
}

impl TrainingSet {
    pub fn new(feature_config: &FeatureConfig) -> Self {
        Self {
            rows: FeatureMatrix::new::<[f32; 0]>(feature_config.column_count(), []),
            labels: Vec::new(),
        }
    }

    /// Appends `row`. Panics unless its length equals the column count.
    pub fn push(&mut self, row: &[f32], class: Class) {
        self.rows.push(row);
        self.labels.push(PrimitiveType::get_class_code(class));
    }

    /// Iterates over the rows and their true classes, in insertion order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[f32], Class)> {
        self.rows.iter().zip(self.labels.iter().map(|&code| PrimitiveType::from_code(code)))
    }

    /// Returns the rows exactly as a classifier is trained on them, and the fitted scaling. They
    /// are rounded before training, so that a saved model is both compact and lossless.
    pub fn into_scaled(mut self, feature_config: &FeatureConfig) -> (Self, Scaling) {
        let column_mask = feature_config.get_standardization_mask();
        let scaling = Scaling::fit(&self.rows, &column_mask);
        let to_rounding_factor = |&is_standardized: &bool| {
            if is_standardized { STANDARDIZED_ROUNDING_FACTOR } else { HISTOGRAM_ROUNDING_FACTOR }
        };
        let factors: Vec<f32> = column_mask.iter().map(to_rounding_factor).collect();
        for row in self.rows.iter_mut() {
            for ((scaled, value), factor) in
                scaling.scale_row(row).into_iter().zip(row).zip(&factors)
            {
                *value = (scaled * factor + 0.5f32.copysign(scaled)) as i64 as f32 / factor;
            }
        }
        (self, scaling)
    }

    /// Formats the rows in LIBSVM's sparse text format. Labels are class codes.
    pub fn to_libsvm(&self) -> String {
        let format_line = |(row, label): (&[f32], &u8)| {
            let entries = (1..)
                .zip(row)
                .filter(|(_, value)| **value != 0.0)
                .map(|(column, value)| format!(" {column}:{value}"));
            format!("{label}{}\n", entries.collect::<String>())
        };
        self.rows.iter().zip(&self.labels).map(format_line).collect()
    }

    /// Formats a header, then one line per row with its class name and values.
    pub fn to_csv(&self, feature_config: &FeatureConfig) -> String {
        let column_names =
            feature_config.get_column_ranges().into_iter().flat_map(|(feature, columns)| {
                (1..=columns.len()).map(move |bin| format!(",{}_{bin}", feature.name()))
            });
        let format_line = |(row, class): (&[f32], Class)| {
            format!(
                "{}{}\n",
                PrimitiveType::get_class_name(class),
                row.iter().map(|value| format!(",{value}")).collect::<String>()
            )
        };
        let lines: String = self.iter().map(format_line).collect();
        format!("class{}\n{lines}", column_names.collect::<String>())
    }
}

/// The features, method and hyperparameters of a classifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingConfig {
    pub feature_config: FeatureConfig,
    pub method: ClassifierMethod,
    /// The misclassification cost, C.
    pub cost: f64,
    pub gamma: f64,
    /// Whether to retrain each binary SVM without the rows that it misclassified or gave a small
    /// margin. That halves the number of support vectors at about the same accuracy.
    pub prune_support_vectors: bool,
}

impl TrainingConfig {
    /// A closed SVM with the default C and γ for `feature_config`. Those of the paper's features
    /// come from its Table 5.
    pub fn from_feature_config(feature_config: FeatureConfig) -> Self {
        let (cost, gamma) =
            match feature_config.get_single_feature().and_then(Feature::published_result) {
                Some(published) => (published.cost, published.gamma),
                None if feature_config.features.contains(&Feature::SCALE_FREE) => (150.0, 0.0035),
                None => (1000.0, 0.1),
            };
        Self {
            feature_config,
            method: ClassifierMethod::ClosedSvm,
            cost,
            gamma,
            prune_support_vectors: false,
        }
    }

    /// The paper's most accurate configuration: F.12 with a closed SVM.
    pub fn from_paper() -> Self {
        Self::from_feature_config(FeatureConfig::new(vec![
            "F.12".parse().expect("F.12 is in CATALOG"),
        ]))
    }

    /// Scales `training_set` and trains on it. Its rows must come from `self.feature_config`.
    pub fn train_classifier(&self, training_set: TrainingSet) -> Classifier {
        let (TrainingSet { rows, labels }, scaling) =
            training_set.into_scaled(&self.feature_config);
        let class_count = PrimitiveType::ALL.len();
        let settings = SvmSettings::new(Kernel::Rbf { gamma: self.gamma }, self.cost);
        let predictor = match self.method {
            ClassifierMethod::Lda => Predictor::Lda(Lda::train(&rows, &labels, class_count)),
            _ if self.prune_support_vectors => {
                Predictor::Svm(OneVsRestSvm::train_pruned(&rows, &labels, class_count, settings))
            }
            _ => Predictor::Svm(OneVsRestSvm::train(&rows, &labels, class_count, settings)),
        };
        Classifier {
            feature_config: self.feature_config.clone(),
            scaling,
            predictor,
            rule: self.method.decision_rule(),
        }
    }
}
