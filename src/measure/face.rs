//! A measured face: its shape, extent and fit, in the file's coordinates.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::uv_domain::UvDomain;
use crate::geometry::{Frame, Shape, Vec3};
use crate::surface_model::{FittedFace, FittedModel, Uncertainty};

/// More coplanar faces than this would make the output grow with the square of their number.
const MAX_RELATED_COUNT: usize = 32;

/// One connected region of one surface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Face {
    /// Its value in the `segment` property of a labeled PLY.
    #[serde(rename = "segment")]
    pub id: u32,
    /// A plane's `point` is its centroid and its `axis` points out of the material. A cylinder's
    /// `point` is halfway along it.
    #[serde(flatten)]
    pub shape: Shape,
    /// For an exact face, the number of its triangles.
    #[serde(rename = "points")]
    pub point_count: u64,
    /// Whether it is made of a mesh's triangles, whose vertices were fitted.
    #[serde(rename = "exact")]
    pub is_exact: bool,
    pub rms: f64,
    /// The peak-to-valley deviation from the surface with the noise filtered out, if it has enough points.
    pub form_error: Option<f64>,
    /// For a curved face, if the scan shows where the material is.
    pub side: Option<Side>,
    /// The mean of its points, or the centroid of its triangles.
    pub centre: Vec3,
    pub extent: Extent,
    pub uncertainty: Uncertainty,
    /// The lowest `id` among the faces on the same surface.
    #[serde(rename = "surface")]
    pub surface_id: u32,
    /// The ids of the first 32 other faces on that surface.
    #[serde(rename = "related")]
    pub related_ids: Vec<u32>,
    /// The ids of the faces that it touches.
    #[serde(rename = "adjacent")]
    pub adjacent_ids: Vec<u32>,
}

/// Which side of a curved face the material is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The material is outside.
    Hole,
    /// The material is inside.
    Boss,
}

/// The size of the region that a face's points cover. Fields that do not apply to its primitive
/// type are `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// Along the axis, or the long side of the smallest rectangle around a plane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
    /// About the axis; on a sphere or ellipsoid, across the cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arc_deg: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tube_arc_deg: Option<f64>,
    /// A cone's radius at its narrow end and at its wide end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_radii: Option<[f64; 2]>,
}

impl Face {
    /// The faces of `model`, in its order.
    pub fn measure_all(model: &FittedModel) -> Vec<Self> {
        let mut ids_by_surface: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        model
            .faces
            .iter()
            .for_each(|face| ids_by_surface.entry(face.surface_id).or_default().push(face.id));
        let measure_face = |face: &FittedFace| {
            let others =
                ids_by_surface[&face.surface_id].iter().copied().filter(|&id| id != face.id);
            Self::from_fitted_face(face, &model.frame, others.take(MAX_RELATED_COUNT).collect())
        };
        model.faces.iter().map(measure_face).collect()
    }

    fn from_fitted_face(face: &FittedFace, frame: &Frame, related: Vec<u32>) -> Self {
        let domain = UvDomain::from_face(face);
        let shape = match face.shape {
            Shape::Plane { axis, .. } => Shape::Plane {
                point: face.centroid - axis * face.shape.compute_distance(face.centroid),
                axis: if face.is_outward == Some(false) { -axis } else { axis },
            },
            Shape::Cylinder { point, axis, radius } => Shape::Cylinder {
                point: point + axis * (domain.ranges[1].0 + domain.ranges[1].1) / 2.0,
                axis,
                radius,
            },
            other => other,
        };
        let side = face.is_outward.filter(|_| !matches!(shape, Shape::Plane { .. }));
        Self {
            id: face.id,
            shape: canonicalize_axis_signs(frame.to_world_shape(shape)),
            point_count: face.point_count,
            is_exact: face.patch.is_some(),
            rms: face.rms * frame.scale,
            form_error: face.form_error.map(|error| error * frame.scale),
            side: side.map(|is_outward| if is_outward { Side::Boss } else { Side::Hole }),
            centre: frame.to_world(face.centroid),
            extent: Extent::from_domain(&domain, frame.scale),
            uncertainty: face.uncertainty.clone(),
            surface_id: face.surface_id,
            related_ids: related,
            adjacent_ids: face.adjacent_ids.clone(),
        }
    }
}

impl Extent {
    fn from_domain(domain: &UvDomain, scale: f64) -> Self {
        let ([u, v], empty) =
            ([domain.get_range_length(0), domain.get_range_length(1)], Self::default());
        let revolved =
            Self { length: Some(v * scale), arc_deg: Some(u.to_degrees()), ..Self::default() };
        match domain.shape {
            Shape::Plane { .. } => {
                Self { length: Some(u.max(v) * scale), width: Some(u.min(v) * scale), ..empty }
            }
            Shape::Cylinder { .. } => revolved,
            Shape::Cone { half_angle_deg, .. } => {
                let compute_radius =
                    |height: f64| height.max(0.0) * half_angle_deg.to_radians().tan() * scale;
                Self {
                    end_radii: Some([domain.ranges[1].0, domain.ranges[1].1].map(compute_radius)),
                    ..revolved
                }
            }
            Shape::Sphere { .. } | Shape::Ellipsoid { .. } => {
                Self { arc_deg: Some(2.0 * domain.ranges[1].1.to_degrees()), ..empty }
            }
            Shape::Torus { .. } => {
                Self { arc_deg: Some(u.to_degrees()), tube_arc_deg: Some(v.to_degrees()), ..empty }
            }
        }
    }
}

/// Flips each axis whose sign is arbitrary, so that its largest component is positive.
fn canonicalize_axis_signs(shape: Shape) -> Shape {
    match shape {
        Shape::Plane { .. } | Shape::Cone { .. } => shape,
        _ => shape.apply_similarity(|point| point, |axis| axis * axis[axis.iamax()].signum(), 1.0),
    }
}
