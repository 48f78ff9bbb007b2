//! The face of every point of a scan, tile by tile.

use serde::{Deserialize, Serialize};

use super::ScanAnalysis;
use crate::preprocess::Tile;
use crate::runtime::Shared;
use crate::segment::{ExactMesh, PointLabel, Segmentation, TileLabels};

/// What determines every point's face. It is cheap to clone, so undo keeps one for each edit.
#[derive(Clone)]
pub struct Labeling {
    pub(super) tile_labels: Vec<Shared<TileLabels>>,
    pub(super) segmentation: Shared<Segmentation>,
}

/// A tile with what determines the faces of its points.
#[derive(Serialize, Deserialize)]
pub(super) struct LabeledTile {
    pub tile: Shared<Tile>,
    /// The mesh whose triangles the tile's points stand for, if they do.
    pub exact_mesh: Option<Shared<ExactMesh>>,
    tile_index: usize,
    labels: Shared<TileLabels>,
    pub segmentation: Shared<Segmentation>,
}

impl LabeledTile {
    pub fn resolve_labels(&self) -> Vec<PointLabel> {
        self.segmentation.resolve_labels(self.tile_index, self.tile.get_core_points(), &self.labels)
    }
}

impl ScanAnalysis {
    pub(super) fn iterate_labeled_tiles(
        &self,
        labeling: &Labeling,
    ) -> impl ExactSizeIterator<Item = LabeledTile> {
        labeling.tile_labels.iter().enumerate().map(|(tile_index, labels)| LabeledTile {
            tile: self.scan.tiles[tile_index].clone(),
            exact_mesh: self
                .scan
                .exact_mesh
                .clone()
                .filter(|_| tile_index + 1 == self.scan.tiles.len()),
            tile_index,
            labels: labels.clone(),
            segmentation: labeling.segmentation.clone(),
        })
    }
}
