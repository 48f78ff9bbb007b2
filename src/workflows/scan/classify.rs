//! Classifies patches of a scan, and gives each point the class of its patch.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::open::LoadedScan;
use crate::classify::PatchPredictions;
use crate::geometry::{PrimitiveType, UNKNOWN_CODE};
use crate::measure::Diagnostic;
use crate::preprocess::{IndexedCloud, NoiseEstimate, Subsample, Tile};
use crate::runtime::{JobError, Pool, Shared, Task};
use crate::workflows::train::ModelChoice;

/// A scan with the classifier's predictions. Edits change nothing here.
#[derive(Clone)]
pub struct ScanAnalysis {
    pub scan: LoadedScan,
    pub model: ModelChoice,
    /// The noise's standard deviation, in the file's unit; zero for clean data.
    pub noise: f64,
    /// By [`PrimitiveType::get_class_index`], how many points the classifier assigned to each class.
    pub predicted_class_counts: [u64; PrimitiveType::CLASS_COUNT],
    /// The class code of each point of the preview.
    pub preview_class_codes: std::sync::Arc<Vec<u8>>,
    /// The likeliest reason, if most points are on no face.
    pub(super) diagnostic: Diagnostic,
    pub(super) cloud: Shared<IndexedCloud>,
    pub(super) predictions: Shared<PatchPredictions>,
    /// For each tile, the class code of each core point.
    pub(super) tile_class_codes: Vec<Shared<ByteBuf>>,
}

/// The class codes of some points of the preview.
#[derive(Serialize, Deserialize)]
pub struct PointPredictions {
    #[serde(with = "crate::util::bytes")]
    pub preview_indices: Vec<u32>,
    #[serde(with = "crate::util::bytes")]
    pub codes: Vec<u8>,
}

impl ScanAnalysis {
    /// Predicts a class for every point. `on_batch` gets each batch as it arrives.
    pub async fn new(
        pool: &impl Pool,
        scan: LoadedScan,
        model: ModelChoice,
        mut on_batch: impl FnMut(PointPredictions),
    ) -> Result<Self, JobError> {
        let (mut analysis, point_count) = Self::index_subsample(pool, scan, model).await?;
        let mut predictions = PatchPredictions::default();
        let create_task = |batch| ClassifyBatch {
            cloud: analysis.cloud.clone(),
            model: analysis.model.clone(),
            batch,
        };
        let receive = |(batch, points): (PatchPredictions, PointPredictions)| {
            predictions.append(&batch);
            on_batch(points);
            Ok(())
        };
        pool.each(
            "Classifying patches",
            PatchPredictions::split_into_batches(point_count).map(create_task),
            receive,
        )
        .await?;
        analysis.predictions = Shared::new(predictions);
        analysis.propagate_predictions(pool).await
    }

    /// Leaves the classifier out, to measure what it contributes.
    pub async fn without_classifier(
        pool: &impl Pool,
        scan: LoadedScan,
        model: ModelChoice,
    ) -> Result<Self, JobError> {
        Self::index_subsample(pool, scan, model).await?.0.propagate_predictions(pool).await
    }

    /// An analysis without predictions, and the number of points that the classifier will see.
    async fn index_subsample(
        pool: &impl Pool,
        scan: LoadedScan,
        model: ModelChoice,
    ) -> Result<(Self, usize), JobError> {
        let (cloud, point_count, noise, diagnostic) = pool
            .stage("Measuring spacing and noise", IndexSubsample(scan.subsample.clone()))
            .await?;
        let (predicted_class_counts, preview_class_codes, tile_class_codes) = Default::default();
        let predictions = Shared::new(PatchPredictions::default());
        let noise = scan.exact_statistics.map_or(noise, |(rounding, _)| rounding);
        Ok((
            Self {
                scan,
                model,
                noise,
                predicted_class_counts,
                preview_class_codes,
                diagnostic,
                cloud,
                predictions,
                tile_class_codes,
            },
            point_count,
        ))
    }

    async fn propagate_predictions(mut self, pool: &impl Pool) -> Result<Self, JobError> {
        let mut preview_class_codes = vec![UNKNOWN_CODE; self.scan.preview_size];
        self.predicted_class_counts[PrimitiveType::get_class_index(None)] = self.scan.missing_count;
        let create_task = |tile: &Shared<Tile>| PropagatePredictions {
            tile: tile.clone(),
            cloud: self.cloud.clone(),
            predictions: self.predictions.clone(),
        };
        let receive =
            |(codes, counts, preview): (_, [u64; PrimitiveType::CLASS_COUNT], PointPredictions)| {
                self.tile_class_codes.push(codes);
                self.predicted_class_counts
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(sum, count)| *sum += count);
                preview
                    .preview_indices
                    .iter()
                    .zip(preview.codes)
                    .for_each(|(&index, code)| preview_class_codes[index as usize] = code);
                Ok(())
            };
        pool.each("Classifying points", self.scan.tiles.iter().map(create_task), receive).await?;
        Ok(Self { preview_class_codes: preview_class_codes.into(), ..self })
    }
}

/// Finds the subsample's neighbors and noise.
#[derive(Serialize, Deserialize)]
pub(super) struct IndexSubsample(Shared<Subsample>);

impl Task for IndexSubsample {
    /// The cloud, its point count, its noise in the file's unit, and why it might have no faces.
    type Output = (Shared<IndexedCloud>, usize, f64, Diagnostic);

    fn run(self) -> Result<Self::Output, JobError> {
        let cloud = IndexedCloud::new(&self.0);
        let noise = NoiseEstimate::new(&cloud);
        let (point_count, sigma, diagnostic) = (
            cloud.len(),
            f64::from(noise.sigma) * cloud.frame.scale,
            Diagnostic::diagnose(&cloud, noise),
        );
        Ok((Shared::new(cloud), point_count, sigma, diagnostic))
    }
}

/// Covers one run of the subsample with classified patches.
#[derive(Serialize, Deserialize)]
pub(super) struct ClassifyBatch {
    cloud: Shared<IndexedCloud>,
    model: ModelChoice,
    batch: Range<usize>,
}

impl Task for ClassifyBatch {
    type Output = (PatchPredictions, PointPredictions);

    fn run(self) -> Result<Self::Output, JobError> {
        let predictions = PatchPredictions::classify_batch(
            &self.cloud,
            &self.model.get_model().classifier,
            self.batch.clone(),
        );
        let codes = (0..self.batch.len() as u32)
            .map(|index| PrimitiveType::get_class_code(predictions.get_class(index)))
            .collect();
        Ok((
            predictions,
            PointPredictions {
                preview_indices: self.cloud.preview_indices[self.batch].to_vec(),
                codes,
            },
        ))
    }
}

/// Gives each core point of a tile the predicted class of a nearby point of the subsample.
#[derive(Serialize, Deserialize)]
pub(super) struct PropagatePredictions {
    tile: Shared<Tile>,
    cloud: Shared<IndexedCloud>,
    predictions: Shared<PatchPredictions>,
}

impl Task for PropagatePredictions {
    /// The points' class codes, their counts by [`PrimitiveType::get_class_index`], and those of the drawn points.
    type Output = (Shared<ByteBuf>, [u64; PrimitiveType::CLASS_COUNT], PointPredictions);

    fn run(self) -> Result<Self::Output, JobError> {
        let (cloud, predictions, mut counts) =
            (&*self.cloud, &*self.predictions, [0; PrimitiveType::CLASS_COUNT]);
        let classify_point = |&point| {
            let class =
                cloud.find_representative(point).and_then(|index| predictions.get_class(index));
            counts[PrimitiveType::get_class_index(class)] += 1;
            PrimitiveType::get_class_code(class)
        };
        let codes: Vec<u8> = self.tile.get_core_points().iter().map(classify_point).collect();
        let (preview_indices, preview_codes) = self
            .tile
            .preview_indices
            .iter()
            .map(|&[index, preview_index]| (preview_index, codes[index as usize]))
            .unzip();
        Ok((
            Shared::new(codes.into()),
            counts,
            PointPredictions { preview_indices, codes: preview_codes },
        ))
    }
}
