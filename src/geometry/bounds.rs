//! Axis-aligned bounding boxes.

use super::Point;

/// An axis-aligned bounding box. That of an empty set has `min` = +∞ and `max` = -∞.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    /// The smallest box that contains `points`.
    pub fn from_points(points: impl Iterator<Item = Point>) -> Self {
        let empty = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };
        points.fold(empty, |bounds, point| bounds.compute_union(Self::from_point(point)))
    }

    /// The box that contains only `point`.
    pub fn from_point(point: Point) -> Self {
        Self { min: point, max: point }
    }

    /// The midpoint of the two corners.
    pub fn get_center(&self) -> Point {
        std::array::from_fn(|axis| (self.min[axis] + self.max[axis]) / 2.0)
    }

    /// The length along each axis.
    pub fn get_side_lengths(&self) -> Point {
        std::array::from_fn(|axis| self.max[axis] - self.min[axis])
    }

    /// The index of the axis with the longest side.
    pub fn find_longest_axis(&self) -> usize {
        let side_lengths = self.get_side_lengths();
        (0..3).max_by(|&a, &b| side_lengths[a].total_cmp(&side_lengths[b])).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn compute_union(self, other: Self) -> Self {
        let select_extreme = |a: Point, b: Point, is_minimum: bool| {
            std::array::from_fn(|i| if (a[i] < b[i]) == is_minimum { a[i] } else { b[i] })
        };
        Self {
            min: select_extreme(self.min, other.min, true),
            max: select_extreme(self.max, other.max, false),
        }
    }

    /// The squared distance to `other`; zero if they overlap.
    #[inline]
    pub fn compute_distance_squared(&self, other: &Self) -> f32 {
        let compute_axis_term = |i: usize| {
            let (before, after) = (other.min[i] - self.max[i], self.min[i] - other.max[i]);
            let separation = if before > after { before } else { after };
            if separation > 0.0 { separation * separation } else { 0.0 }
        };
        compute_axis_term(0) + compute_axis_term(1) + compute_axis_term(2)
    }
}
