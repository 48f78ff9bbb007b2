//! Four 3D vectors in SIMD registers.

use std::ops::{Add, Mul, Sub};

use wide::f32x4;

use super::Point;

/// Four vectors in structure-of-arrays layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vec3x4 {
    pub x: f32x4,
    pub y: f32x4,
    pub z: f32x4,
}

impl Vec3x4 {
    /// The same point in all four lanes.
    #[inline(always)]
    pub fn splat([x, y, z]: Point) -> Self {
        Self { x: x.into(), y: y.into(), z: z.into() }
    }

    #[inline(always)]
    pub fn new([a, b, c, d]: [Point; 4]) -> Self {
        let load_axis = |axis: usize| f32x4::from_array([a[axis], b[axis], c[axis], d[axis]]);
        Self { x: load_axis(0), y: load_axis(1), z: load_axis(2) }
    }

    /// The points of one to four `items`. The last is repeated in unused lanes.
    #[inline(always)]
    pub fn gather<T: Copy>(items: &[T], get_point: impl Fn(T) -> Point) -> Self {
        let load_lane = |lane: usize| get_point(items[lane.min(items.len() - 1)]);
        Self::new([load_lane(0), load_lane(1), load_lane(2), load_lane(3)])
    }

    /// The vector in `lane`. Panics unless `lane` is below four.
    #[inline(always)]
    pub fn get_lane(&self, lane: usize) -> Point {
        [self.x.as_array()[lane], self.y.as_array()[lane], self.z.as_array()[lane]]
    }

    /// The dot product in each lane.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product in each lane.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The squared length in each lane.
    #[inline(always)]
    pub fn norm_squared(self) -> f32x4 {
        self.dot(self)
    }
}

/// Points padded to 16 bytes, so that any four load into a [`Vec3x4`] with one transpose.
pub struct PaddedPoints(Vec<f32x4>);

impl PaddedPoints {
    pub fn new(points: &[Point]) -> Self {
        Self(points.iter().map(|&[x, y, z]| f32x4::from_array([x, y, z, 0.0])).collect())
    }

    /// The points at these indices. Panics if one is out of range.
    #[inline(always)]
    pub fn gather(&self, [a, b, c, d]: [u32; 4]) -> Vec3x4 {
        let load_point = |index: u32| self.0[index as usize];
        let [x, y, z, _] =
            f32x4::transpose([load_point(a), load_point(b), load_point(c), load_point(d)]);
        Vec3x4 { x, y, z }
    }
}

impl Add for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<f32x4> for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x4) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
