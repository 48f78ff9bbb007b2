//! The widest empty margin band at an angle that the student chooses.

use super::LabeledPoint;
use super::plane::PlaneVector;

/// The widest empty band between the classes in one direction, in SVM input units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MarginBand {
    /// Unit normal of the band.
    pub(super) normal: PlaneVector,
    /// Signed distance of the band's center line from the origin, along `normal`.
    pub(super) offset: f64,
    /// Negative if no line of this direction separates the classes.
    pub width: f64,
}

impl MarginBand {
    /// The band between class 0 and the other classes, at `angle_degrees` from the x axis.
    pub fn from_angle(angle_degrees: f64, points: &[LabeledPoint]) -> Option<Self> {
        let normal =
            PlaneVector::new(-angle_degrees.to_radians().sin(), angle_degrees.to_radians().cos());
        let compute_band = |normal: PlaneVector| {
            let project_points = |is_first_class: bool| {
                points
                    .iter()
                    .filter(move |point| (point.class == 0) == is_first_class)
                    .map(move |point| point.to_vector().dot(&normal))
            };
            let (lower_edge, upper_edge) =
                (project_points(true).reduce(f64::max)?, project_points(false).reduce(f64::min)?);
            Some(Self {
                normal,
                offset: (lower_edge + upper_edge) / 2.0,
                width: upper_edge - lower_edge,
            })
        };
        let (forward, reverse) = (compute_band(normal)?, compute_band(-normal)?);
        Some(if forward.width > reverse.width { forward } else { reverse })
    }
}
