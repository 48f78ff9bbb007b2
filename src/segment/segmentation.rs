//! Which face each point is on, and each face's type and approximate surface.

use serde::{Deserialize, Serialize};

use super::region::UNLABELED;
use super::{ExactMesh, FaceContact, PointLabel, RejectionStatistics, TileLabels};
use crate::fit::Surface;
use crate::geometry::{Point, compute_area_normal};

/// A mapping from the regions of a scan's tiles to faces. All lengths are in the scan's frame.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Segmentation {
    /// By face id. An edit never reuses an id; it leaves `None` for a face that it removes.
    pub faces: Vec<Option<FaceSurface>>,
    #[serde(with = "crate::util::bytes")]
    pub contacts: Vec<FaceContact>,
    /// Why the other regions are not faces.
    pub rejections: Vec<RejectionStatistics>,
    /// For each tile, the index in `region_faces` of its first region.
    pub(super) first_regions: Vec<u32>,
    #[serde(with = "crate::util::bytes")]
    pub(super) region_faces: Vec<u32>,
    pub(super) label_edits: Vec<LabelEdit>,
}

/// A face's surface, fitted to a sample of its points.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FaceSurface {
    pub surface: Surface,
    /// Points further from `surface`, such as those of a dent, take no part in the final fit.
    pub max_fitted_distance: f32,
    /// The distance between the face's surfels.
    pub spacing: f64,
    pub area: f64,
}

/// Moves some or all of one face's points to another face, or to none.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LabelEdit {
    pub source: u32,
    pub target: u32,
    pub selection: PointSelection,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum PointSelection {
    All,
    /// The points at a positive distance from a surface.
    InFrontOf(Box<Surface>),
    /// The points that are nearer to the second surface than to the first.
    NearerToSecond(Box<[Surface; 2]>),
}

impl PointSelection {
    pub fn build_predicate(&self) -> Box<dyn Fn(Point) -> bool> {
        match self {
            Self::All => Box::new(|_| true),
            Self::InFrontOf(surface) => {
                let evaluator = surface.to_evaluator();
                Box::new(move |point| evaluator.compute_distance(point) >= 0.0)
            }
            Self::NearerToSecond(surfaces) => {
                let [first, second] = surfaces.map(|surface| surface.to_evaluator());
                Box::new(move |point| {
                    second.compute_distance(point).abs() < first.compute_distance(point).abs()
                })
            }
        }
    }
}

impl Segmentation {
    /// Adds the faces of `mesh`, as the regions of one more tile whose points are its triangles.
    pub fn append_exact_faces(&mut self, mesh: &ExactMesh) {
        /// A face's outline is resolved to this fraction of the root of its area.
        const RELATIVE_SPACING: f64 = 0.01;
        let mut areas = vec![0.0; mesh.surfaces.len()];
        for (triangle, &label) in (0..).zip(&mesh.labels).filter(|entry| *entry.1 != UNLABELED) {
            areas[label as usize] += compute_area_normal(mesh.get_corners(triangle)).norm();
        }
        let first_region = self.region_faces.len();
        self.first_regions.push(first_region as u32);
        for (&surface, area) in mesh.surfaces.iter().zip(areas) {
            // Cropping leaves some surfaces without triangles.
            self.region_faces.push(if area > 0.0 { self.faces.len() as u32 } else { UNLABELED });
            let spacing = RELATIVE_SPACING * f64::sqrt(area);
            let face = FaceSurface { surface, max_fitted_distance: f32::MAX, spacing, area };
            self.faces.extend((area > 0.0).then_some(Some(face)));
        }
        let contacts = mesh.contacts.iter().map(|contact| FaceContact {
            faces: contact.faces.map(|region| self.region_faces[first_region + region as usize]),
            ..*contact
        });
        self.contacts.extend(contacts.filter(|contact| !contact.faces.contains(&UNLABELED)));
        self.rejections.extend(mesh.rejection);
    }

    /// The face id of each of the core `points` of the tile with this index and these region `labels`.
    pub fn resolve_labels(
        &self,
        tile_index: usize,
        points: &[Point],
        labels: &TileLabels,
    ) -> Vec<PointLabel> {
        let first_region = self.first_regions.get(tile_index).copied().unwrap_or_default();
        let get_face = |region: u32| {
            *self.region_faces[first_region as usize..].get(region as usize).unwrap_or(&UNLABELED)
        };
        let mut resolved: Vec<PointLabel> = labels
            .labels
            .iter()
            .map(|label| label.with_index(get_face(label.get_index())))
            .collect();
        for &[index, region] in &labels.alternatives {
            let label = &mut resolved[index as usize];
            if label.get_index() == UNLABELED {
                *label = PointLabel::new_adopted(get_face(region));
            }
        }
        for LabelEdit { source, target, selection } in &self.label_edits {
            let is_selected = selection.build_predicate();
            for (label, &point) in resolved.iter_mut().zip(points) {
                if label.get_index() == *source && is_selected(point) {
                    *label = label.with_index(*target);
                }
            }
        }
        resolved
    }

    /// Records `edit`, and applies it to the contacts.
    pub(super) fn push_label_edit(&mut self, edit: LabelEdit) {
        let is_selected = edit.selection.build_predicate();
        self.contacts.retain_mut(|FaceContact { faces, positions, .. }| {
            for (face, &position) in faces.iter_mut().zip(&*positions) {
                *face =
                    if *face == edit.source && is_selected(position) { edit.target } else { *face };
            }
            faces[0] != faces[1] && !faces.contains(&UNLABELED)
        });
        self.label_edits.push(edit);
    }
}
