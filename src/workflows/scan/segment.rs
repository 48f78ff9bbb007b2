//! Segments a scan's tiles and joins them, and applies a user's edits.

use serde::{Deserialize, Serialize};

use super::{Labeling, ScanAnalysis, SegmentationResult};
use crate::classify::PatchPredictions;
use crate::preprocess::{IndexedCloud, Tile};
use crate::runtime::{JobError, Pool, Shared, Task};
use crate::segment::{
    ClassPriors, Edit, ExactMesh, Segmentation, SegmentationOptions, TileLabels, TileRegions,
    join_tiles, segment_tile,
};
use crate::surface_model::FittedModel;

impl ScanAnalysis {
    /// Segments the scan, labels every point, and measures the faces.
    pub async fn find_faces(&self, pool: &impl Pool) -> Result<SegmentationResult, JobError> {
        let exact_mesh = self.scan.exact_mesh.clone();
        let point_tiles =
            &self.scan.tiles[..self.scan.tiles.len() - usize::from(exact_mesh.is_some())];
        let tiles = pool.all("Segmenting", point_tiles.iter().cloned().map(SegmentTile)).await?;
        let mut tile_labels: Vec<_> = tiles.iter().map(|(_, labels)| labels.clone()).collect();
        let task = JoinTiles {
            tiles,
            exact_mesh,
            cloud: self.cloud.clone(),
            predictions: self.predictions.clone(),
        };
        let (segmentation, triangle_labels) = pool.stage("Joining regions", task).await?;
        tile_labels.extend(triangle_labels);
        self.measure_faces(pool, Labeling { tile_labels, segmentation }).await
    }

    /// A result without faces, for exporting the classifier's predictions alone.
    pub async fn skip_segmentation(
        &self,
        pool: &impl Pool,
    ) -> Result<SegmentationResult, JobError> {
        let labeling = Labeling {
            tile_labels: Vec::new(),
            segmentation: Shared::new(Segmentation::default()),
        };
        Ok(SegmentationResult { diagnostic: None, ..self.measure_faces(pool, labeling).await? })
    }

    /// The result after one edit of `result`, which itself stays as it is.
    pub async fn apply_edit(
        &self,
        pool: &impl Pool,
        result: &SegmentationResult,
        edit: Edit,
    ) -> Result<SegmentationResult, JobError> {
        let task = ApplyEdit {
            segmentation: result.labeling.segmentation.clone(),
            model: result.model.clone(),
            edit,
        };
        let segmentation = pool.stage("Refitting", task).await?;
        self.measure_faces(pool, Labeling { segmentation, ..result.labeling.clone() }).await
    }
}

/// Partitions one tile into regions.
#[derive(Serialize, Deserialize)]
pub(super) struct SegmentTile(Shared<Tile>);

impl Task for SegmentTile {
    type Output = (Shared<TileRegions>, Shared<TileLabels>);

    fn run(self) -> Result<Self::Output, JobError> {
        let (regions, labels) = segment_tile(&self.0, &SegmentationOptions::default());
        Ok((Shared::new(regions), Shared::new(labels)))
    }
}

/// Makes faces of the tiles' regions, with the classifier's scores as priors.
#[derive(Serialize, Deserialize)]
pub(super) struct JoinTiles {
    tiles: Vec<(Shared<TileRegions>, Shared<TileLabels>)>,
    exact_mesh: Option<Shared<ExactMesh>>,
    cloud: Shared<IndexedCloud>,
    predictions: Shared<PatchPredictions>,
}

impl Task for JoinTiles {
    /// The second part is the regions of the exact mesh's triangles.
    type Output = (Shared<Segmentation>, Option<Shared<TileLabels>>);

    fn run(self) -> Result<Self::Output, JobError> {
        let tiles: Vec<_> =
            self.tiles.iter().map(|(regions, labels)| (&**regions, &**labels)).collect();
        let patches = self.predictions.patches.iter().filter(|patch| patch.class.is_some());
        let priors =
            ClassPriors::new(patches.map(|patch| {
                (self.cloud.get_point(patch.spec.center_index), patch.scores.margins)
            }));
        let mut segmentation = join_tiles(&tiles, &priors, &SegmentationOptions::default());
        self.exact_mesh.iter().for_each(|mesh| segmentation.append_exact_faces(mesh));
        let labels =
            self.exact_mesh.map(|mesh| Shared::new(TileLabels::from_regions(&mesh.labels)));
        Ok((Shared::new(segmentation), labels))
    }
}

/// Makes a new segmentation from a user's edit.
#[derive(Serialize, Deserialize)]
pub(super) struct ApplyEdit {
    segmentation: Shared<Segmentation>,
    model: Shared<FittedModel>,
    edit: Edit,
}

impl Task for ApplyEdit {
    type Output = Shared<Segmentation>;

    fn run(self) -> Result<Self::Output, JobError> {
        let get_sample = |id: u32| self.model.get_face(id).map(|face| &face.sample[..]);
        self.segmentation
            .apply_edit(&self.edit, &self.model.frame, get_sample)
            .map(Shared::new)
            .map_err(JobError::invalid_input)
    }
}
