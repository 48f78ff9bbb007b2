//! A user's changes to a segmentation. Faces keep their ids through them.

use serde::{Deserialize, Serialize};

use super::region::UNLABELED;
use super::segmentation::{LabelEdit, PointSelection};
use super::surface_search::{Effort, Hints, fit_kind};
use super::type_selection::{TypeContext, select_type};
use super::{FaceContact, FaceSurface, Segmentation, SegmentationOptions};
use crate::fit::{FitResult, Surface, SurfelSample};
use crate::geometry::{Frame, Moments, Point, PrimitiveType, Vec3, sample_evenly, to_f64};
use crate::preprocess::estimate_surfels;
use crate::spatial::KdTree;

/// One change to the faces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    Retype {
        face: u32,
        kind: PrimitiveType,
    },
    Merge {
        faces: Vec<u32>,
    },
    /// Along the plane with this point and normal, in the file's coordinates; or, with none,
    /// wherever two surfaces fit best.
    Split {
        face: u32,
        cut: Option<[Vec3; 2]>,
    },
    Discard {
        faces: Vec<u32>,
    },
}

/// Why an edit cannot be made.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    #[error("there is no face {0}")]
    NoSuchFace(u32),
    #[error("no {} fits these points", .0.get_name())]
    NoFit(PrimitiveType),
    #[error("that leaves too few points to fit a surface to")]
    TooFewPoints,
}

/// The most points to which an edited face is fitted, before the final fit to all of them.
const SAMPLE_SIZE: usize = 2000;
/// One more than a plane needs.
const MIN_POINT_COUNT: usize = 4;

impl Segmentation {
    /// A copy with `edit` made. `get_sample` gives a face's uniform sample of points in `frame`.
    pub fn apply_edit<'a>(
        &self,
        edit: &Edit,
        frame: &Frame,
        get_sample: impl Fn(u32) -> Option<&'a [Point]>,
    ) -> Result<Self, EditError> {
        let get_face = |id: u32| {
            self.faces
                .get(id as usize)
                .copied()
                .flatten()
                .zip(get_sample(id))
                .ok_or(EditError::NoSuchFace(id))
        };
        let mut edited = self.clone();
        match *edit {
            Edit::Retype { face: id, kind } => {
                let (face, points) = get_face(id)?;
                let fitted = fit_forced_kind(points, kind, self.collect_hints(&[id]))
                    .ok_or(EditError::NoFit(kind))?;
                edited.faces[id as usize] = Some(face.with_fit(fitted, 1.0));
            }
            Edit::Merge { faces: ref ids } => {
                let parts = ids.iter().map(|&id| get_face(id)).collect::<Result<Vec<_>, _>>()?;
                let target = ids.iter().copied().min().ok_or(EditError::TooFewPoints)?;
                let area: f64 = parts.iter().map(|(face, _)| face.area).sum();
                let draw_points = |(face, points): &(FaceSurface, &'a [Point])| {
                    points
                        .iter()
                        .copied()
                        .take((SAMPLE_SIZE as f64 * face.area / area).ceil() as usize)
                };
                let points: Vec<Point> = parts.iter().flat_map(draw_points).collect();
                let face = get_face(target)?.0;
                let fitted = fit_simplest_kind(&points, &face, self.collect_hints(ids))?;
                ids.iter()
                    .filter(|&&id| id != target)
                    .for_each(|&id| edited.remove_face(id, target));
                edited.faces[target as usize] = Some(face.with_fit(fitted, area / face.area));
            }
            Edit::Split { face: id, cut } => {
                let (face, points) = get_face(id)?;
                let fit_part =
                    |points: &[Point]| fit_simplest_kind(points, &face, self.collect_hints(&[id]));
                let selection = match cut {
                    Some([point, normal]) => {
                        select_half_space(to_f64(frame.to_local(point)), frame.axes.tr_mul(&normal))
                    }
                    None => find_best_split(points, fit_part),
                };
                let (parts, target) = (split_points(points, &selection), self.faces.len() as u32);
                let [retained, separated] = parts.each_ref().map(|part| {
                    Ok(face.with_fit(fit_part(part)?, part.len() as f64 / points.len() as f64))
                });
                edited.faces[id as usize] = Some(retained?);
                edited.faces.push(Some(separated?));
                edited.push_label_edit(LabelEdit { source: id, target, selection });
                edited.contacts.extend(find_closest_pair(&parts).map(|positions| FaceContact {
                    faces: [id, target],
                    positions,
                    weight: 1.0,
                }));
            }
            Edit::Discard { ref faces } => {
                for &id in faces {
                    get_face(id)?;
                    edited.remove_face(id, UNLABELED);
                }
            }
        }
        Ok(edited)
    }

    fn remove_face(&mut self, id: u32, target: u32) {
        self.faces[id as usize] = None;
        self.push_label_edit(LabelEdit { source: id, target, selection: PointSelection::All });
    }

    /// The surfaces of the faces with these `ids`, and the axes of the faces that touch them.
    fn collect_hints(&self, ids: &[u32]) -> Hints {
        let get_surface = |id: &u32| Some(self.faces[*id as usize]?.surface);
        let touching = self.contacts.iter().filter(|contact| ids.contains(&contact.faces[0]));
        let mut neighbor_ids: Vec<u32> = touching.map(|contact| contact.faces[1]).collect();
        neighbor_ids.sort_unstable();
        neighbor_ids.dedup();
        let mut hints = Hints::from_surfaces(ids.iter().filter_map(get_surface));
        hints.add_neighbor_axes(&neighbor_ids.iter().filter_map(get_surface).collect::<Vec<_>>());
        hints
    }
}

impl FaceSurface {
    /// A surface that the user chose may fit loosely, so all its points take part in the final fit.
    fn with_fit(self, fitted: FitResult, area_factor: f64) -> Self {
        Self {
            surface: fitted.surface,
            max_fitted_distance: f32::MAX,
            area: self.area * area_factor,
            ..self
        }
    }
}

fn fit_forced_kind(points: &[Point], kind: PrimitiveType, mut hints: Hints) -> Option<FitResult> {
    let surfels = (points.len() >= kind.get_degrees_of_freedom())
        .then(|| estimate_surfels(sample_evenly(points, SAMPLE_SIZE)))?;
    let sample = SurfelSample::new(&surfels);
    let cylinder =
        fit_kind(&sample, PrimitiveType::Cylinder, &hints, f64::INFINITY, Effort::Exhaustive);
    hints.surfaces.extend(cylinder.map(|fitted| fitted.surface));
    fit_kind(&sample, kind, &hints, f64::INFINITY, Effort::Exhaustive)
}

fn fit_simplest_kind(
    points: &[Point],
    face: &FaceSurface,
    hints: Hints,
) -> Result<FitResult, EditError> {
    let options = SegmentationOptions::default();
    let floor_variance = (options.energy.noise_floor * face.spacing).powi(2);
    let context = TypeContext {
        max_kind: PrimitiveType::Ellipsoid,
        floor_variance,
        uncorrelated_variance: 0.0,
        prior_scores: [0.0; 6],
    };
    (points.len() >= MIN_POINT_COUNT)
        .then(|| estimate_surfels(sample_evenly(points, SAMPLE_SIZE)))
        .and_then(|surfels| select_type(&surfels, hints, &context, &options))
        .ok_or(EditError::TooFewPoints)
}

fn select_half_space(point: Vec3, normal: Vec3) -> PointSelection {
    PointSelection::InFrontOf(Box::new(Surface::new_plane(point, normal)))
}

/// The points outside `selection`, and those in it.
fn split_points(points: &[Point], selection: &PointSelection) -> [Vec<Point>; 2] {
    let is_selected = selection.build_predicate();
    <(Vec<_>, Vec<_>)>::into(points.iter().partition(|&&point| !is_selected(point)))
}

fn find_closest_pair([first, second]: &[Vec<Point>; 2]) -> Option<[Point; 2]> {
    let kd_tree = KdTree::new(second);
    let matches = first.iter().filter_map(|&point| Some((point, kd_tree.find_nearest(point)?)));
    let (point, (index, _)) = matches.min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    Some([point, second[index as usize]])
}

/// Cuts across each principal axis, moves the boundary to where the two surfaces meet, and keeps
/// the best. If one surface fits about as well as two, the cut is across the longest axis.
fn find_best_split(
    points: &[Point],
    fit_part: impl Fn(&[Point]) -> Result<FitResult, EditError>,
) -> PointSelection {
    const ROUND_COUNT: usize = 6;
    /// Two parallel surfaces through one layer of Gaussian noise lower its variance by 2.75.
    const MIN_VARIANCE_RATIO: f64 = 4.0;
    let points: Vec<Point> = sample_evenly(points, SAMPLE_SIZE).collect();
    let moments = Moments::from_points(points.iter().copied());
    let cut_across =
        |axis: usize| select_half_space(moments.mean, moments.axes.column(axis).into());
    let refine_cut = |axis: usize| {
        let (mut selection, mut mse) = (cut_across(axis), 0.0);
        for _ in 0..ROUND_COUNT {
            let parts = split_points(&points, &selection);
            let fits = [fit_part(&parts[0]).ok()?, fit_part(&parts[1]).ok()?];
            mse = (0..2).map(|side| fits[side].mse * parts[side].len() as f64).sum::<f64>()
                / points.len() as f64;
            selection = PointSelection::NearerToSecond(Box::new(fits.map(|fitted| fitted.surface)));
        }
        Some((mse, selection))
    };
    let whole_mse = fit_part(&points).map_or(0.0, |fitted| fitted.mse);
    ((0..3).filter_map(refine_cut).min_by(|a, b| a.0.total_cmp(&b.0)))
        .filter(|(mse, _)| whole_mse > MIN_VARIANCE_RATIO * mse)
        .map_or_else(|| cut_across(0), |(_, selection)| selection)
}
