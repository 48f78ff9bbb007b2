//! Fits each face to all of its points, and measures it.

use serde::{Deserialize, Serialize};

use super::ScanAnalysis;
use super::labeling::{LabeledTile, Labeling};
use crate::geometry::{Frame, PrimitiveType};
use crate::measure::{Diagnostic, Face};
use crate::runtime::{JobError, Pool, Shared, Task};
use crate::segment::{RejectionStatistics, Segmentation, UNLABELED};
use crate::surface_model::{
    FittedModel, RefittedFaces, TileEquations, TileResiduals, accumulate_equations,
    accumulate_mesh_equations, accumulate_mesh_residuals, accumulate_residuals, refit_faces,
};
use crate::util::SortByNumber;

/// One labelling of a scan, with its measured faces.
#[derive(Clone)]
pub struct SegmentationResult {
    pub labeling: Labeling,
    pub model: Shared<FittedModel>,
    pub faces: Vec<Face>,
    /// Why the other regions are not faces.
    pub rejections: Vec<RejectionStatistics>,
    pub diagnostic: Option<Diagnostic>,
    /// By index in the preview.
    pub preview: PreviewLabels,
    /// Of the points that are labeled. An exact triangle counts as one.
    pub(super) point_count: u64,
}

/// For each of some drawn points, its face id and its distance from that face.
#[derive(Clone, Serialize, Deserialize)]
pub struct PreviewLabels {
    #[serde(with = "crate::util::bytes")]
    pub faces: Vec<u32>,
    /// In the frame's unit, and positive outside the material.
    #[serde(with = "crate::util::bytes")]
    pub deviations: Vec<f32>,
}

impl ScanAnalysis {
    /// Fits the faces of `labeling` to all of their points, and measures them.
    pub async fn measure_faces(
        &self,
        pool: &impl Pool,
        labeling: Labeling,
    ) -> Result<SegmentationResult, JobError> {
        let segmentation = labeling.segmentation.clone();
        let equations = pool
            .all("Fitting faces", self.iterate_labeled_tiles(&labeling).map(AccumulateEquations))
            .await?;
        let refitted =
            pool.run(RefitFaces { segmentation: segmentation.clone(), equations }).await?;

        let drawn_count = self.scan.preview_size;
        let mut preview = PreviewLabels {
            faces: vec![UNLABELED; drawn_count],
            deviations: vec![0.0; drawn_count],
        };
        let mut residuals = Vec::new();
        let receive = |output: MeasuredTile| {
            residuals.push(output.residuals);
            for (index, preview_index) in
                output.preview_indices.into_iter().map(|index| index as usize).enumerate()
            {
                (preview.faces[preview_index], preview.deviations[preview_index]) =
                    (output.preview.faces[index], output.preview.deviations[index]);
            }
            Ok(())
        };
        let tasks = self
            .iterate_labeled_tiles(&labeling)
            .map(|tile| AccumulateResiduals(tile, refitted.clone()));
        pool.each("Labelling every point", tasks, receive).await?;

        let task = BuildModel { frame: self.scan.frame, segmentation, refitted, residuals };
        let (model, faces, outward_signs, rejections) = pool.stage("Measuring faces", task).await?;
        for (deviation, &face) in preview.deviations.iter_mut().zip(&preview.faces) {
            *deviation *= outward_signs.get(face as usize).unwrap_or(&0.0);
        }
        let point_count: u64 = self.predicted_class_counts.iter().sum();
        let labeled_count: u64 = faces.iter().map(|face| face.point_count).sum();
        let diagnostic = match self.scan.exact_statistics {
            Some((_, freeform_fraction)) => {
                (freeform_fraction > 0.5).then_some(Diagnostic::FreeForm)
            }
            None => (2 * labeled_count < (point_count - self.scan.missing_count).max(1))
                .then_some(self.diagnostic),
        };
        Ok(SegmentationResult {
            labeling,
            model,
            faces,
            rejections,
            diagnostic,
            preview,
            point_count,
        })
    }
}

impl SegmentationResult {
    /// The limit of a color scale of deviations: three times the rms that three quarters of the
    /// points' faces stay under.
    pub fn compute_deviation_range(&self) -> f64 {
        let mut faces: Vec<&Face> = self.faces.iter().collect();
        faces.sort_by_number(|face| -face.rms);
        let mut remaining_count = faces.iter().map(|face| face.point_count).sum::<u64>() / 4;
        let passes_quartile = |face: &&Face| {
            remaining_count
                .checked_sub(face.point_count)
                .inspect(|&count| remaining_count = count)
                .is_none()
        };
        3.0 * faces.into_iter().find(passes_quartile).map_or(0.0, |face| face.rms)
    }

    /// By [`PrimitiveType::get_class_index`], how many points lie on faces of each kind, and on none.
    pub fn count_classes(&self) -> [u64; PrimitiveType::CLASS_COUNT] {
        let mut counts = [0; PrimitiveType::CLASS_COUNT];
        self.faces
            .iter()
            .for_each(|face| counts[face.shape.get_primitive_type() as usize] += face.point_count);
        counts[PrimitiveType::get_class_index(None)] =
            self.point_count - counts.iter().sum::<u64>();
        counts
    }
}

/// Sums the normal equations of one tile's faces.
#[derive(Serialize, Deserialize)]
pub(super) struct AccumulateEquations(LabeledTile);

impl Task for AccumulateEquations {
    type Output = Shared<TileEquations>;

    fn run(self) -> Result<Self::Output, JobError> {
        let Self(labeled) = self;
        let (labels, segmentation) = (labeled.resolve_labels(), &labeled.segmentation);
        Ok(Shared::new(match &labeled.exact_mesh {
            Some(mesh) => accumulate_mesh_equations(mesh, &labels, segmentation),
            None => accumulate_equations(labeled.tile.get_core_points(), &labels, segmentation),
        }))
    }
}

/// Solves for the final surfaces.
#[derive(Serialize, Deserialize)]
pub(super) struct RefitFaces {
    segmentation: Shared<Segmentation>,
    equations: Vec<Shared<TileEquations>>,
}

impl Task for RefitFaces {
    type Output = Shared<RefittedFaces>;

    fn run(self) -> Result<Self::Output, JobError> {
        let tiles: Vec<&TileEquations> = self.equations.iter().map(|tile| &**tile).collect();
        Ok(Shared::new(refit_faces(&self.segmentation, &tiles)))
    }
}

/// Measures one tile's points against the final surfaces.
#[derive(Serialize, Deserialize)]
pub(super) struct AccumulateResiduals(LabeledTile, Shared<RefittedFaces>);

#[derive(Serialize, Deserialize)]
pub(super) struct MeasuredTile {
    residuals: Shared<TileResiduals>,
    /// Those of the points in `preview`.
    #[serde(with = "crate::util::bytes")]
    preview_indices: Vec<u32>,
    preview: PreviewLabels,
}

impl Task for AccumulateResiduals {
    type Output = MeasuredTile;

    fn run(self) -> Result<Self::Output, JobError> {
        let Self(labeled, refitted) = self;
        let labels = labeled.resolve_labels();
        let (residuals, distances) = match &labeled.exact_mesh {
            Some(mesh) => accumulate_mesh_residuals(mesh, &labels, &refitted),
            None => accumulate_residuals(&labeled.tile, &labels, &labeled.segmentation, &refitted),
        };
        let (preview_indices, faces, deviations) = (labeled.tile.preview_indices.iter())
            .map(|&[index, preview_index]| {
                (preview_index, labels[index as usize].get_index(), distances[index as usize])
            })
            .collect();
        Ok(MeasuredTile {
            residuals: Shared::new(residuals),
            preview_indices,
            preview: PreviewLabels { faces, deviations },
        })
    }
}

/// Builds the model, and reads the faces' dimensions off it.
#[derive(Serialize, Deserialize)]
pub(super) struct BuildModel {
    frame: Frame,
    segmentation: Shared<Segmentation>,
    refitted: Shared<RefittedFaces>,
    residuals: Vec<Shared<TileResiduals>>,
}

impl Task for BuildModel {
    /// The third part is, by face id, the sign that makes a deviation positive outside the material.
    type Output = (Shared<FittedModel>, Vec<Face>, Vec<f32>, Vec<RejectionStatistics>);

    fn run(self) -> Result<Self::Output, JobError> {
        let tiles: Vec<&TileResiduals> = self.residuals.iter().map(|tile| &**tile).collect();
        let model = FittedModel::new(self.frame, &self.segmentation, &self.refitted, &tiles);
        let mut outward_signs = vec![0.0; self.segmentation.faces.len()];
        model
            .faces
            .iter()
            .for_each(|face| outward_signs[face.id as usize] = face.get_outward_sign());
        let faces = Face::measure_all(&model);
        Ok((Shared::new(model), faces, outward_signs, self.segmentation.rejections.clone()))
    }
}
