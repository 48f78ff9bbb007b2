//! Feature rows extracted from patches, and the tasks that use them.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{MAX_PATCH_COUNT, ModelChoice, PatchSource};
use crate::classify::features::FeatureConfig;
use crate::classify::{ClassScores, TrainingSet};
use crate::geometry::{Class, PrimitiveType};
use crate::runtime::{JobError, Pool, Shared, Task};
use crate::simulate::patches::Patch;

/// Patches per task.
const BATCH_SIZE: usize = 96;

/// Labeled feature rows, in batches that remain in the workers' memory.
#[derive(Clone, Serialize, Deserialize)]
pub struct FeatureSet {
    pub feature_config: FeatureConfig,
    /// Class codes.
    #[serde(with = "crate::util::bytes")]
    pub labels: Vec<u8>,
    batches: Vec<Shared<TrainingSet>>,
}

impl FeatureSet {
    /// Extracts a feature row from every patch of `sources`.
    pub async fn new(
        pool: &impl Pool,
        sources: &[PatchSource],
        feature_config: &FeatureConfig,
    ) -> Result<Self, JobError> {
        feature_config.validate().map_err(JobError::invalid_input)?;
        if sources.iter().map(PatchSource::len).sum::<usize>() > MAX_PATCH_COUNT {
            return Err(JobError::invalid_input(format!(
                "there are over {MAX_PATCH_COUNT} patches, which is the limit"
            )));
        }
        let split_into_tasks = |source: &PatchSource| -> Vec<_> {
            let create_task = |start: usize| ExtractFeatures {
                source: source.slice(start..source.len().min(start + BATCH_SIZE)),
                feature_config: feature_config.clone(),
            };
            (0..source.len()).step_by(BATCH_SIZE).map(create_task).collect()
        };
        let tasks: Vec<_> = sources.iter().flat_map(split_into_tasks).collect();
        let (batches, labels): (_, Vec<ByteBuf>) =
            pool.all("Describing patches", tasks).await?.into_iter().unzip();
        Ok(Self {
            feature_config: feature_config.clone(),
            labels: labels.into_iter().flatten().collect(),
            batches,
        })
    }

    /// Iterates over the rows' true classes.
    pub fn iter_classes(&self) -> impl Iterator<Item = Class> {
        self.labels.iter().map(|&code| PrimitiveType::from_code(code))
    }

    /// Returns the first `row_count` rows, rounded up to whole batches. The set must have been
    /// extracted from a single source.
    pub(super) fn take_rows(&self, row_count: usize) -> Self {
        let batches =
            self.batches[..row_count.div_ceil(BATCH_SIZE).min(self.batches.len())].to_vec();
        Self {
            feature_config: self.feature_config.clone(),
            labels: self.labels[..(batches.len() * BATCH_SIZE).min(self.labels.len())].to_vec(),
            batches,
        }
    }

    /// Copies the columns of `feature_config`. Panics unless this set has all of its features.
    pub(super) fn select_features(&self, feature_config: &FeatureConfig) -> TrainingSet {
        let available_ranges = self.feature_config.get_column_ranges();
        let find_columns = |(requested, _)| {
            let entry = available_ranges.iter().find(|(feature, _)| *feature == requested);
            entry.expect("every feature of feature_config was extracted").1.clone()
        };
        let column_ranges: Vec<_> =
            feature_config.get_column_ranges().into_iter().map(find_columns).collect();
        let mut training_set = TrainingSet::new(feature_config);
        for (row, class) in self.batches.iter().flat_map(|batch| batch.iter()) {
            let slices: Vec<_> =
                column_ranges.iter().map(|columns| &row[columns.clone()]).collect();
            training_set.push(&slices.concat(), class);
        }
        training_set
    }

    /// Like [`Self::select_features`], but scaled and rounded as for training.
    pub(super) fn select_scaled_features(&self, feature_config: &FeatureConfig) -> TrainingSet {
        self.select_features(feature_config).into_scaled(feature_config).0
    }

    /// Scores each row with `model`, which must use the same feature configuration.
    pub async fn predict_scores(
        &self,
        pool: &impl Pool,
        model: &ModelChoice,
    ) -> Result<Vec<ClassScores>, JobError> {
        let create_task = |batch: &Shared<TrainingSet>| PredictRows {
            model: model.clone(),
            batch: batch.clone(),
        };
        Ok(pool.all("Testing", self.batches.iter().map(create_task)).await?.concat())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ExtractFeatures {
    source: PatchSource,
    feature_config: FeatureConfig,
}

impl Task for ExtractFeatures {
    /// The rows, and a copy of their labels for the caller.
    type Output = (Shared<TrainingSet>, ByteBuf);

    fn run(self) -> Result<Self::Output, JobError> {
        let config = &self.feature_config;
        let mut batch = TrainingSet::new(config);
        for index in 0..self.source.len() {
            let Patch { class, points } = self.source.load_patch(index)?;
            batch.push(&config.extract_features(&config.normalize_training_patch(points)), class);
        }
        let labels = batch.labels.clone().into();
        Ok((Shared::new(batch), labels))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct PredictRows {
    model: ModelChoice,
    batch: Shared<TrainingSet>,
}

impl Task for PredictRows {
    type Output = Vec<ClassScores>;

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(self
            .batch
            .rows
            .iter()
            .map(|row| self.model.get_model().classifier.predict_row_scores(row))
            .collect())
    }
}

/// Computes the mean scaled row of each class that has rows.
#[derive(Serialize, Deserialize)]
pub struct ComputeClassMeans(pub FeatureSet);

impl Task for ComputeClassMeans {
    type Output = Vec<(Class, Vec<f64>)>;

    fn run(self) -> Result<Self::Output, JobError> {
        let TrainingSet { rows, labels } = self.0.select_scaled_features(&self.0.feature_config);
        let compute_mean = |class: Class| {
            let indices: Vec<_> = (0..labels.len())
                .filter(|&row| labels[row] == PrimitiveType::get_class_code(class))
                .collect();
            (!indices.is_empty())
                .then(|| (class, rows.select_rows(&indices).compute_column_means()))
        };
        Ok(PrimitiveType::iterate_classes().filter_map(compute_mean).collect())
    }
}

/// The export formats of feature rows.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RowFormat {
    Libsvm,
    Csv,
}

/// Exports the scaled rows, exactly as a classifier is trained on them.
#[derive(Serialize, Deserialize)]
pub struct WriteFeatureRows(pub FeatureSet, pub RowFormat);

impl Task for WriteFeatureRows {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let Self(feature_set, format) = self;
        let training_set = feature_set.select_scaled_features(&feature_set.feature_config);
        Ok(ByteBuf::from(match format {
            RowFormat::Csv => training_set.to_csv(&feature_set.feature_config),
            RowFormat::Libsvm => training_set.to_libsvm(),
        }))
    }
}
