//! The geometric relation between two faces.

use serde::Serialize;

use super::Face;
use crate::geometry::{Line, Shape, Vec3};
use crate::util::SortByNumber;

/// Angles within this of 0° or 90° count as exact, even if the fits could resolve the difference.
const MIN_ANGLE_TOLERANCE_DEG: f64 = 0.1;
/// Angles further than this from 0° or 90° never count as exact, however uncertain the fits are.
const MAX_ANGLE_TOLERANCE_DEG: f64 = 2.0;
/// Tolerances are this multiple of the two faces' combined 95% uncertainty.
const TOLERANCE_FACTOR: f64 = 1.5;

/// The distance and angle between two faces, and what they imply.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Relation {
    pub distance: f64,
    /// Names the two datums that `distance` is measured between.
    #[serde(rename = "between")]
    pub distance_label: &'static str,
    /// From 0 to 90, between planes and axes. `None` if either datum is a center point.
    pub angle_deg: Option<f64>,
    #[serde(rename = "parallel")]
    pub is_parallel: bool,
    #[serde(rename = "perpendicular")]
    pub is_perpendicular: bool,
    #[serde(rename = "coaxial")]
    pub is_coaxial: bool,
    #[serde(rename = "coplanar")]
    pub is_coplanar: bool,
    #[serde(rename = "concentric")]
    pub is_concentric: bool,
}

/// The point, axis or plane that represents a face in measurements.
#[derive(Clone, Copy)]
enum Datum {
    Center(Vec3),
    /// Its `point` is the projection of the face's centroid.
    Axis(Line),
    /// The centroid and the normal.
    Plane(Line),
}

impl Datum {
    fn from_face(face: &Face) -> Self {
        match (face.shape, face.shape.get_axis_line()) {
            (Shape::Plane { point, axis }, _) => Self::Plane(Line { point, direction: axis }),
            (_, Some(line)) => Self::Axis(Line {
                point: face.centre - line.compute_radial_offset(face.centre),
                ..line
            }),
            (shape, None) => Self::Center(shape.get_point()),
        }
    }

    fn get_dimension(self) -> u8 {
        match self {
            Self::Center(_) => 0,
            Self::Axis(_) => 1,
            Self::Plane(_) => 2,
        }
    }
}

impl Relation {
    /// Measures in the file's unit. The angle and distance tolerances include the fits'
    /// uncertainty.
    pub fn from_faces(a: &Face, b: &Face) -> Self {
        let compute_tolerance = |get_uncertainty: fn(&Face) -> Option<f64>| {
            TOLERANCE_FACTOR
                * get_uncertainty(a).unwrap_or(0.0).hypot(get_uncertainty(b).unwrap_or(0.0))
        };
        let angle_tolerance = compute_tolerance(|face| face.uncertainty.axis_deg)
            .clamp(MIN_ANGLE_TOLERANCE_DEG, MAX_ANGLE_TOLERANCE_DEG);
        let mut datums = [a, b].map(Datum::from_face);
        datums.sort_by_number(|datum| datum.get_dimension());
        let compute_acute_angle = |a: Line, b: Line| {
            a.direction
                .cross(&b.direction)
                .norm()
                .atan2(a.direction.dot(&b.direction).abs())
                .to_degrees()
        };
        let angle_deg = match datums {
            [Datum::Axis(axis), Datum::Plane(normal)] => {
                Some(90.0 - compute_acute_angle(axis, normal))
            }
            [Datum::Axis(a), Datum::Axis(b)] | [Datum::Plane(a), Datum::Plane(b)] => {
                Some(compute_acute_angle(a, b))
            }
            _ => None,
        };
        let is_parallel = angle_deg.is_some_and(|angle| angle <= angle_tolerance);
        let (distance, distance_label) =
            measure_distance(datums, is_parallel, [a, b].map(|face| face.point_count as f64));
        let tilt_tolerance = compute_tolerance(|face| face.uncertainty.axis_deg).to_radians()
            * (a.centre - b.centre).norm()
            / 2.0;
        let is_coincident = distance
            <= (compute_tolerance(|face| face.uncertainty.position) + tilt_tolerance)
                .max(a.rms.max(b.rms) / 2.0);
        let dimensions = datums.map(Datum::get_dimension);
        Self {
            distance,
            distance_label,
            angle_deg,
            is_parallel,
            is_perpendicular: angle_deg.is_some_and(|angle| angle >= 90.0 - angle_tolerance),
            is_coaxial: is_coincident
                && (dimensions == [0, 1] || (dimensions == [1, 1] && is_parallel)),
            is_coplanar: is_coincident && dimensions == [2, 2] && is_parallel,
            is_concentric: is_coincident && dimensions == [0, 0],
        }
    }

    /// The name of the most specific relation that holds.
    pub fn get_name(&self) -> Option<&'static str> {
        let names = [
            (self.is_concentric, "concentric"),
            (self.is_coaxial, "coaxial"),
            (self.is_coplanar, "coplanar"),
            (self.is_parallel, "parallel"),
            (self.is_perpendicular, "perpendicular"),
        ];
        names.into_iter().find(|(is_satisfied, _)| *is_satisfied).map(|(_, name)| name)
    }
}

/// The distance between `datums`, and its label. Parallel datums are measured along the mean of
/// their directions, weighted by `weights`.
fn measure_distance(
    datums: [Datum; 2],
    is_parallel: bool,
    weights: [f64; 2],
) -> (f64, &'static str) {
    let average_direction = |a: Line, b: Line| {
        let direction = a.direction * weights[0]
            + b.direction * weights[1] * a.direction.dot(&b.direction).signum();
        Line { direction: direction.normalize(), ..a }
    };
    match datums {
        [Datum::Center(a), Datum::Center(b)] => ((a - b).norm(), "centre to centre"),
        [Datum::Center(center), Datum::Axis(axis)] => {
            (axis.compute_radial_offset(center).norm(), "centre to axis")
        }
        [Datum::Center(center), Datum::Plane(normal)] => {
            (normal.compute_axial_coordinate(center).abs(), "centre to plane")
        }
        [Datum::Axis(a), Datum::Axis(b)] if is_parallel => {
            (average_direction(a, b).compute_radial_offset(b.point).norm(), "axis to axis")
        }
        [Datum::Axis(a), Datum::Axis(b)] => (
            (b.point - a.point).dot(&a.direction.cross(&b.direction).normalize()).abs(),
            "axes at their closest",
        ),
        [Datum::Axis(axis), Datum::Plane(normal)] => (
            normal.compute_axial_coordinate(axis.point).abs(),
            if is_parallel { "axis to plane" } else { "middle of axis to plane" },
        ),
        [Datum::Plane(a), Datum::Plane(b)] if is_parallel => {
            (average_direction(a, b).compute_axial_coordinate(b.point).abs(), "plane to plane")
        }
        [Datum::Plane(a), Datum::Plane(b)] => ((a.point - b.point).norm(), "middle to middle"),
        _ => unreachable!("datums are sorted by dimension"),
    }
}
