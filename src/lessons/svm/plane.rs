//! The lesson's plane and the labeled points on it.

use serde::{Deserialize, Serialize};

/// A position in thousandths of an SVM input unit. Integers keep links short and exact.
pub type PlanePosition = [i16; 2];

/// Number of [`PlanePosition`] increments per SVM input unit.
pub const POSITION_SCALE: f32 = 1000.0;
/// Half of the plane's width and height. The origin is at its center.
pub const PLANE_HALF_SIZE: PlanePosition = [4000, 3000];
/// Maximum number of points on the plane.
pub const MAX_LESSON_POINT_COUNT: usize = 3000;
/// Exclusive upper bound of [`LabeledPoint::class`].
pub const MAX_CLASS_COUNT: usize = 6;
/// Maximum length of a class or axis name, in characters.
pub(super) const MAX_NAME_LENGTH: usize = 40;

/// A training example. It serializes compactly, as `[x, y, class]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(i16, i16, u8)", into = "(i16, i16, u8)")]
pub struct LabeledPoint {
    pub position: PlanePosition,
    pub class: u8,
}

impl From<(i16, i16, u8)> for LabeledPoint {
    fn from((x, y, class): (i16, i16, u8)) -> Self {
        Self { position: [x, y], class }
    }
}

impl From<LabeledPoint> for (i16, i16, u8) {
    fn from(LabeledPoint { position: [x, y], class }: LabeledPoint) -> Self {
        (x, y, class)
    }
}

impl LabeledPoint {
    /// The position on the plane nearest to `coordinates`, which are in SVM input units.
    pub fn snap_to_plane(coordinates: [f64; 2]) -> PlanePosition {
        [0, 1].map(|axis| {
            quantize_coordinates(coordinates)[axis]
                .clamp(-PLANE_HALF_SIZE[axis], PLANE_HALF_SIZE[axis])
        })
    }

    /// The position in SVM input units, as a feature vector.
    pub fn to_features(&self) -> [f32; 2] {
        self.position.map(|value| f32::from(value) / POSITION_SCALE)
    }

    pub(super) fn to_vector(self) -> PlaneVector {
        dequantize_position(self.position)
    }
}

/// A position or direction in SVM input units, for geometric computations.
pub(super) type PlaneVector = nalgebra::Vector2<f64>;

pub(super) fn dequantize_position(position: PlanePosition) -> PlaneVector {
    position.map(|value| f64::from(value) / f64::from(POSITION_SCALE)).into()
}

pub(super) fn quantize_coordinates(coordinates: impl Into<[f64; 2]>) -> PlanePosition {
    coordinates.into().map(|value| (value * f64::from(POSITION_SCALE)).round() as i16)
}

/// The CSV column shown on one axis: column value = `centre` + `scale` × SVM input coordinate.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub centre: f64,
    pub scale: f64,
}

/// The points, with the axis and class names of the table that they were imported from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LessonData {
    pub points: Vec<LabeledPoint>,
    /// `None` unless the points were imported from a table.
    pub axes: Option<[Axis; 2]>,
    /// Imported names of the first classes.
    pub class_names: Vec<String>,
}

impl LessonData {
    /// The imported name of `class`, or else the name of its marker. Panics unless `class` is below
    /// [`MAX_CLASS_COUNT`].
    pub fn get_class_name(&self, class: u8) -> &str {
        const MARKER_NAMES: [&str; MAX_CLASS_COUNT] =
            ["Circles", "Triangles", "Squares", "Diamonds", "Wedges", "Crosses"];
        self.class_names
            .get(usize::from(class))
            .map_or(MARKER_NAMES[usize::from(class)], String::as_str)
    }

    /// Index of the point nearest to `position`, if it is within `max_distance` SVM input units.
    pub fn find_nearest_point(&self, position: PlanePosition, max_distance: f64) -> Option<usize> {
        let distances = self
            .points
            .iter()
            .map(|point| (point.to_vector() - dequantize_position(position)).norm())
            .enumerate();
        distances
            .filter(|(_, distance)| *distance <= max_distance)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(index, _)| index)
    }

    /// Index of the first point after `current_index` that satisfies `is_eligible`, going left to
    /// right if `is_forward` and right to left otherwise. The search wraps around.
    pub fn find_next_point(
        &self,
        current_index: Option<usize>,
        is_forward: bool,
        is_eligible: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let mut order: Vec<usize> = (0..self.points.len()).collect();
        order.sort_by_key(|&index| self.points[index].position);
        if !is_forward {
            order.reverse();
        }
        let start_rank =
            order.iter().position(|&index| Some(index) == current_index).map_or(0, |rank| rank + 1);
        order.rotate_left(start_rank);
        order.into_iter().find(|&index| is_eligible(index))
    }
}

/// The distinct classes of `points`, in ascending order.
pub(super) fn list_classes(points: &[LabeledPoint]) -> Vec<u8> {
    (0..MAX_CLASS_COUNT as u8)
        .filter(|&class| points.iter().any(|point| point.class == class))
        .collect()
}
