//! The result of analyzing a scan.

use serde::{Deserialize, Serialize};

use super::error_model::{ErrorModel, estimate_uncertainty};
use super::fitted_face::find_face_index;
use super::material_side::find_material_sides;
use super::residuals::FaceSums;
use super::surface_groups::group_by_surface;
use super::{FittedFace, RefittedFaces, TileResiduals};
use crate::geometry::{Frame, compute_quantile};
use crate::segment::{FaceContact, Segmentation};

/// The scan's typical correlated variance is this quantile of its faces' values. Small faces
/// underestimate theirs.
const TYPICAL_QUANTILE: f32 = 0.6;

/// The faces of a scan with their final surfaces. Geometry is in `frame`.
#[derive(Clone, Serialize, Deserialize)]
pub struct FittedModel {
    pub frame: Frame,
    /// By ascending id.
    pub faces: Vec<FittedFace>,
}

impl FittedModel {
    pub fn new(
        frame: Frame,
        segmentation: &Segmentation,
        refitted: &RefittedFaces,
        tiles: &[&TileResiduals],
    ) -> Self {
        let mut sums = vec![FaceSums::default(); refitted.0.len()];
        tiles.iter().flat_map(|tile| &tile.0).for_each(|(id, part)| sums[*id as usize].add(part));
        let orientation_votes: Vec<[u32; 2]> =
            sums.iter().map(|sums| sums.orientation_votes).collect();
        let build_face = |(id, sums): (u32, FaceSums)| {
            FittedFace::new(
                id,
                segmentation.faces[id as usize]?,
                refitted.0[id as usize].as_ref()?.surface,
                sums,
            )
        };
        let (mut faces, correlated_variances): (Vec<FittedFace>, Vec<Option<f64>>) =
            (0..).zip(sums).filter_map(build_face).unzip();

        // A small face absorbs correlated error into its parameters, so its level is estimated from
        // all faces.
        let mut known_variances: Vec<f32> =
            correlated_variances.iter().flatten().map(|&variance| variance as f32).collect();
        let typical_correlated_variance =
            compute_quantile(&mut known_variances, TYPICAL_QUANTILE).into();
        for (face, correlated_variance) in faces.iter_mut().zip(correlated_variances) {
            let refitted = refitted.0[face.id as usize]
                .as_ref()
                .expect("every fitted face has a refitted surface");
            let error_model = ErrorModel {
                correlated_variance: correlated_variance.unwrap_or(0.0),
                typical_correlated_variance,
                boundary_fraction: refitted.boundary_count as f64
                    / refitted.inlier_count.max(1) as f64,
            };
            face.uncertainty =
                estimate_uncertainty(face, &refitted.equations, error_model, frame.scale);
        }
        let mut model = Self { frame, faces };
        model.link_adjacent_faces(segmentation);
        let sides = find_material_sides(&model.faces, &segmentation.contacts, &orientation_votes);
        let surface_ids = group_by_surface(&model.faces);
        for ((face, is_outward), surface_id) in model.faces.iter_mut().zip(sides).zip(surface_ids) {
            (face.is_outward, face.surface_id) = (is_outward, surface_id);
        }
        model
    }

    /// The index in `faces` of the face with this `id`.
    pub fn find_index(&self, id: u32) -> Option<usize> {
        find_face_index(&self.faces, id)
    }

    /// The face with this `id`.
    pub fn get_face(&self, id: u32) -> Option<&FittedFace> {
        self.find_index(id).map(|index| &self.faces[index])
    }

    fn link_adjacent_faces(&mut self, segmentation: &Segmentation) {
        let mut pairs: Vec<[u32; 2]> = (segmentation.contacts.iter())
            .flat_map(|&FaceContact { faces: [a, b], .. }| [[a, b], [b, a]])
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        for [id, other_id] in pairs {
            if let (Some(index), Some(_)) = (self.find_index(id), self.find_index(other_id)) {
                self.faces[index].adjacent_ids.push(other_id);
            }
        }
    }
}
