//! Training patches from faces that the user has confirmed.

use serde::{Deserialize, Serialize};

use super::{ScanAnalysis, SegmentationResult};
use crate::classify::features::scale_to_paper_size;
use crate::fit::MIN_PATCH_POINT_COUNT;
use crate::geometry::sample_evenly;
use crate::runtime::{JobError, Shared, Task};
use crate::simulate::patches::Patch;
use crate::spatial::KdTree;
use crate::surface_model::FittedModel;

/// The size of the patches that classification uses.
const PATCH_POINT_COUNT: usize = 128;
const MAX_PATCHES_PER_FACE: usize = 48;

/// Extracts labelled patches from some faces.
#[derive(Serialize, Deserialize)]
pub struct ExtractPatches {
    model: Shared<FittedModel>,
    faces: Vec<u32>,
}

impl ScanAnalysis {
    /// The task that extracts patches from these `faces` of `result`.
    pub fn create_patch_extraction_task(
        &self,
        result: &SegmentationResult,
        faces: Vec<u32>,
    ) -> ExtractPatches {
        ExtractPatches { model: result.model.clone(), faces }
    }
}

impl Task for ExtractPatches {
    /// The patches, and how many there are.
    type Output = (Shared<Vec<Patch>>, usize);

    fn run(self) -> Result<Self::Output, JobError> {
        let mut patches = Vec::new();
        for face in self.faces.iter().filter_map(|&id| self.model.get_face(id)) {
            // The patch scales that classification uses, as far as the face has enough points.
            let thinnings = (0..3).filter(|thinning| {
                *thinning == 0 || face.sample.len() >= PATCH_POINT_COUNT << (2 * thinning)
            });
            for thinning in thinnings {
                let points = face.get_sample(face.sample.len() >> (2 * thinning));
                let tree = KdTree::new(points);
                let extract_patch = |centre| {
                    tree.find_k_nearest(centre, PATCH_POINT_COUNT)
                        .into_iter()
                        .map(|index| points[index as usize])
                        .collect::<Vec<_>>()
                };
                let neighborhoods = sample_evenly(
                    points,
                    (2 * points.len() / PATCH_POINT_COUNT).clamp(1, MAX_PATCHES_PER_FACE / 3),
                )
                .map(extract_patch);
                let class = Some(face.shape.get_primitive_type());
                patches.extend(
                    neighborhoods
                        .filter(|points| points.len() >= MIN_PATCH_POINT_COUNT)
                        .map(|points| Patch { class, points: scale_to_paper_size(&points) }),
                );
            }
        }
        if patches.is_empty() {
            return Err(JobError::invalid_input(format!(
                "a face needs {MIN_PATCH_POINT_COUNT} points to give a training patch"
            )));
        }
        let count = patches.len();
        Ok((Shared::new(patches), count))
    }
}
