//! Point, vector and matrix types, and conversions between their precisions.

/// A stored point: an offset from a nearby origin, so that `f32` precision suffices.
pub type Point = [f32; 3];
/// A position or direction in `f64`.
pub type Vec3 = nalgebra::Vector3<f64>;
/// A 3 × 3 matrix, usually a basis with the axes as columns.
pub type Mat3 = nalgebra::Matrix3<f64>;
/// A rigid transform.
pub type Pose = nalgebra::Isometry3<f64>;

/// Converts `point` to `f64`.
#[inline]
pub fn to_f64(point: Point) -> Vec3 {
    Vec3::new(point[0].into(), point[1].into(), point[2].into())
}

/// Rounds `vector` to `f32`.
#[inline]
pub fn to_f32(vector: Vec3) -> Point {
    [vector.x as f32, vector.y as f32, vector.z as f32]
}

/// The squared distance between `a` and `b`, computed in `f32`.
#[inline]
pub fn compute_distance_squared(a: Point, b: Point) -> f32 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}
