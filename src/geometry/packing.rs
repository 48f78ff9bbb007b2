//! Packing of points into SIMD lanes.

use wide::f32x4;

use super::{Point, Vec3x4};

/// The content of the unused lanes of the last pack.
#[derive(Clone, Copy)]
pub enum LanePadding {
    /// Copies of the last point.
    RepeatLast,
    Constant(Point),
}

/// Packs the points of `items` in groups of four, in order. Each pack comes with lane weights:
/// one for a point, and zero for `padding`.
#[inline(always)]
pub fn pack_points<T: Copy>(
    items: &[T],
    get_point: impl Fn(T) -> Point,
    padding: LanePadding,
) -> impl ExactSizeIterator<Item = (Vec3x4, f32x4)> {
    items.chunks(4).map(
        #[inline(always)]
        move |chunk| {
            if let &[a, b, c, d] = chunk {
                let points = [get_point(a), get_point(b), get_point(c), get_point(d)];
                return (Vec3x4::new(points), f32x4::ONE);
            }
            let padding_point = match padding {
                LanePadding::RepeatLast => get_point(chunk[chunk.len() - 1]),
                LanePadding::Constant(point) => point,
            };
            let (mut points, mut weights) = ([padding_point; 4], [0.0; 4]);
            for (lane, &item) in chunk.iter().enumerate() {
                (points[lane], weights[lane]) = (get_point(item), 1.0);
            }
            (Vec3x4::new(points), f32x4::from_array(weights))
        },
    )
}
