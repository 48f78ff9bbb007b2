//! The scan's own rows and triangles with their labels, as a PLY file.

use std::iter::repeat_n;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::labeling::LabeledTile;
use super::open::Triangles;
use super::{ScanAnalysis, SegmentationResult};
use crate::cloud::RowBlock;
use crate::geometry::{Class, PrimitiveType, UNKNOWN_CODE};
use crate::io::LabeledPlyEncoder;
use crate::preprocess::Tile;
use crate::runtime::{JobError, Pool, Shared, Task};
use crate::segment::{ExactMesh, UNLABELED};
use crate::surface_model::FittedModel;

impl ScanAnalysis {
    /// Passes the labelled PLY to `write` in chunks. With `uses_predictions`, classes are the classifier's
    /// predictions and not the faces' types.
    pub async fn write_ply(
        &self,
        pool: &impl Pool,
        result: &SegmentationResult,
        uses_predictions: bool,
        mut write: impl FnMut(&[u8]) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let (scan, summary) = (&self.scan, &self.scan.summary);
        write(&LabeledPlyEncoder::encode_header(
            &scan.layout,
            summary.point_count + summary.non_finite_count,
            summary.triangle_count as usize,
        ))?;
        let source = if uses_predictions {
            LabelSource::Predictions(
                scan.tiles.iter().cloned().zip(self.tile_class_codes.iter().cloned()).collect(),
            )
        } else {
            LabelSource::Faces(
                self.iterate_labeled_tiles(&result.labeling).collect(),
                result.model.clone(),
            )
        };
        let row_counts = scan.blocks.iter().map(|(_, row_count)| *row_count).collect();
        let (triangles, exact_mesh) = (scan.triangles.clone(), scan.exact_mesh.clone());
        let (labels, triangle_labels) =
            pool.run(OrderLabels { source, row_counts, triangles, exact_mesh }).await?;
        let rows = scan
            .blocks
            .iter()
            .zip(labels)
            .map(|((block, _), labels)| WriteRows { block: block.clone(), labels });
        pool.each("Writing points", rows, |bytes| write(&bytes)).await?;
        let triangles = (scan.triangles.iter().cloned().zip(triangle_labels))
            .map(|(triangles, labels)| WriteTriangles { triangles, labels });
        pool.each("Writing faces", triangles, |bytes| write(&bytes)).await
    }
}

/// Where the classes of a labelled PLY come from.
#[derive(Serialize, Deserialize)]
enum LabelSource {
    Faces(Vec<LabeledTile>, Shared<FittedModel>),
    /// Each tile with its points' class codes.
    Predictions(Vec<(Shared<Tile>, Shared<ByteBuf>)>),
}

/// The class code and face id of each of some rows or triangles.
#[derive(Serialize, Deserialize)]
pub(super) struct BlockLabels {
    #[serde(with = "crate::util::bytes")]
    classes: Vec<u8>,
    #[serde(with = "crate::util::bytes")]
    faces: Vec<u32>,
}

/// A class code and a face id.
type Label = (u8, u32);
const NO_LABEL: Label = (UNKNOWN_CODE, UNLABELED);

impl BlockLabels {
    fn new(labels: impl Iterator<Item = Label>) -> Self {
        let (classes, faces) = labels.unzip();
        Self { classes, faces }
    }

    fn get_label(&self, index: u32) -> Option<Label> {
        Some((*self.classes.get(index as usize)?, self.faces[index as usize]))
    }

    fn iterate_decoded(&self) -> impl Iterator<Item = (Class, i32)> {
        (self.classes.iter().zip(&self.faces))
            .map(|(&class, face)| (PrimitiveType::from_code(class), face.cast_signed()))
    }
}

impl LabelSource {
    /// Each tile with the labels of its core points.
    fn iterate_tiles(&self) -> Box<dyn Iterator<Item = (&Tile, BlockLabels)> + '_> {
        match self {
            Self::Faces(tiles, model) => Box::new(tiles.iter().map(move |labeled| {
                let labels = labeled.resolve_labels().into_iter().map(|label| {
                    let face = model.get_face(label.get_index());
                    face.map_or(NO_LABEL, |face| (face.shape.get_primitive_type() as u8, face.id))
                });
                (&*labeled.tile, BlockLabels::new(labels))
            })),
            Self::Predictions(tiles) => Box::new(tiles.iter().map(|(tile, codes)| {
                (&**tile, BlockLabels::new(codes.iter().map(|&code| (code, UNLABELED))))
            })),
        }
    }
}

/// Puts the tiles' labels in the file's order, in blocks with these row counts and in the parts of
/// `triangles`.
#[derive(Serialize, Deserialize)]
pub(super) struct OrderLabels {
    source: LabelSource,
    row_counts: Vec<usize>,
    triangles: Vec<Shared<Triangles>>,
    exact_mesh: Option<Shared<ExactMesh>>,
}

impl Task for OrderLabels {
    type Output = (Vec<Shared<BlockLabels>>, Vec<Shared<BlockLabels>>);

    fn run(self) -> Result<Self::Output, JobError> {
        let mut rows = BlockLabels::new(repeat_n(NO_LABEL, self.row_counts.iter().sum()));
        let mut last_labels = BlockLabels::new(repeat_n(NO_LABEL, 0));
        for (tile, labels) in self.source.iterate_tiles() {
            // The rows after the file's own are samples of a mesh, which are not written.
            for (index, &row) in tile.rows.iter().enumerate() {
                if let Some(class) = rows.classes.get_mut(row as usize) {
                    (*class, rows.faces[row as usize]) =
                        (labels.classes[index], labels.faces[index]);
                }
            }
            last_labels = labels;
        }
        let (row_triangles, file_triangles) = (self.exact_mesh.as_ref())
            .map_or((&[][..], &[][..]), |mesh| (&mesh.row_triangles, &mesh.file_triangles));
        let get_exact_label = |triangle: Option<&u32>| last_labels.get_label(*triangle?);
        let mut row_labels = (0..).map(|row: u32| {
            (rows.get_label(row).filter(|&label| label != NO_LABEL))
                .or_else(|| get_exact_label(row_triangles.get(row as usize)))
                .unwrap_or(NO_LABEL)
        });
        let take_block =
            |&row_count: &usize| Shared::new(BlockLabels::new(row_labels.by_ref().take(row_count)));

        // A scanned triangle has the label that most of its corners have.
        let mut exact_indices = file_triangles.iter();
        let mut label_triangle = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|row| rows.get_label(row).unwrap_or(NO_LABEL));
            get_exact_label(exact_indices.next()).unwrap_or(if b == c { b } else { a })
        };
        let label_part = |part: &Shared<Triangles>| {
            Shared::new(BlockLabels::new(part.0.iter().map(&mut label_triangle)))
        };
        Ok((
            self.row_counts.iter().map(take_block).collect(),
            self.triangles.iter().map(label_part).collect(),
        ))
    }
}

/// One block of the labelled PLY.
#[derive(Serialize, Deserialize)]
pub(super) struct WriteRows {
    block: Shared<RowBlock>,
    labels: Shared<BlockLabels>,
}

impl Task for WriteRows {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        Ok(LabeledPlyEncoder::encode_rows(&self.block, self.labels.iterate_decoded()).into())
    }
}

/// Some of a labelled mesh's triangles.
#[derive(Serialize, Deserialize)]
pub(super) struct WriteTriangles {
    triangles: Shared<Triangles>,
    labels: Shared<BlockLabels>,
}

impl Task for WriteTriangles {
    type Output = ByteBuf;

    fn run(self) -> Result<ByteBuf, JobError> {
        let Triangles(triangles) = &*self.triangles;
        Ok(LabeledPlyEncoder::encode_faces(triangles, self.labels.iterate_decoded()).into())
    }
}
