//! A canonical coordinate frame derived from a cloud's geometry. Analysis runs in it, so results
//! are invariant to a file's unit, pose and point order.

use serde::{Deserialize, Serialize};

use super::{Mat3, Point, Shape, Vec3, build_basis, to_f32};

/// Limit on the passes that exclude outliers and re-estimate the centroid and radius.
const MAX_TRIMMING_PASS_COUNT: usize = 8;
/// Points beyond this many root mean square radii are outliers, and do not affect the frame.
const MAX_INLIER_RADIUS: f64 = 6.0;

/// The similarity transform from the analysis's coordinates to the file's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub origin: Vec3,
    pub axes: Mat3,
    /// The length, in the file's unit, of one unit of the frame.
    pub scale: f64,
}

/// The offset within [`MAX_INLIER_RADIUS`] that maximizes `compute_score`.
fn find_extreme_offset(
    offsets: impl Iterator<Item = Vec3>,
    compute_score: impl Fn(Vec3) -> f64,
) -> Vec3 {
    let select_better = |best: (f64, Vec3), offset: Vec3| match compute_score(offset) {
        score
            if score > best.0 && offset.norm_squared() <= MAX_INLIER_RADIUS * MAX_INLIER_RADIUS =>
        {
            (score, offset)
        }
        _ => best,
    };
    offsets.fold((0.0, Vec3::zeros()), select_better).1
}

impl Frame {
    /// The frame with the centroid as origin, the root mean square radius as scale, and axes
    /// through two extreme points. Unlike principal axes, those are stable on a symmetric part.
    ///
    /// `iterate_positions` is called once for each pass over the points.
    pub fn from_positions<I: Iterator<Item = Vec3>>(iterate_positions: impl Fn() -> I) -> Self {
        let (mut origin, mut scale, mut max_distance) =
            (iterate_positions().next().unwrap_or_default(), 1.0, f64::INFINITY);
        for _ in 0..MAX_TRIMMING_PASS_COUNT {
            let (mut count, mut sum, mut square_sum, mut max_squared_distance) =
                (0.0, Vec3::zeros(), 0.0, 0.0);
            iterate_positions().for_each(|position| {
                let offset = position - origin;
                let squared_distance = offset.norm_squared();
                if squared_distance <= max_distance * max_distance {
                    (count, sum, square_sum) =
                        (count + 1.0, sum + offset, square_sum + squared_distance);
                    max_squared_distance = if squared_distance > max_squared_distance {
                        squared_distance
                    } else {
                        max_squared_distance
                    };
                }
            });
            let shift = sum / count;
            let radius = (square_sum / count - shift.norm_squared()).sqrt();
            if !radius.is_normal() {
                break;
            }
            (origin, scale, max_distance) = (origin + shift, radius, MAX_INLIER_RADIUS * radius);
            if f64::sqrt(max_squared_distance) + shift.norm() <= max_distance {
                break;
            }
        }
        let iterate_offsets =
            || iterate_positions().map(|position| (position - origin) * scale.recip());
        let z = find_extreme_offset(iterate_offsets(), |offset| offset.norm_squared());
        // The dot product breaks ties between points at equal distances from the first axis.
        let x = find_extreme_offset(iterate_offsets(), |offset| {
            offset.cross(&z).norm_squared() * (z.norm_squared() + 0.1 * offset.dot(&z))
        });
        Self { origin, axes: build_basis(z, x), scale }
    }

    /// Transforms `position` from the file's coordinates to the frame's.
    #[inline]
    pub fn to_local(&self, position: Vec3) -> Point {
        let (offset, axes) = (position - self.origin, &self.axes);
        let project_on_axis = |axis| {
            offset.x * axes[(0, axis)] + offset.y * axes[(1, axis)] + offset.z * axes[(2, axis)]
        };
        to_f32(
            Vec3::new(project_on_axis(0), project_on_axis(1), project_on_axis(2))
                * self.scale.recip(),
        )
    }

    /// Transforms `local` from the frame's coordinates to the file's.
    pub fn to_world(&self, local: Vec3) -> Vec3 {
        self.origin + self.axes * local * self.scale
    }

    /// Transforms `shape` from the frame's coordinates and unit to the file's.
    pub fn to_world_shape(&self, shape: Shape) -> Shape {
        shape.apply_similarity(
            |point| self.to_world(point),
            |direction| self.axes * direction,
            self.scale,
        )
    }
}
