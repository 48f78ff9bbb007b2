//! Where two faces touch.

use bytemuck::{Pod, Zeroable};

use crate::geometry::Point;

/// Two adjacent points on different faces.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FaceContact {
    pub faces: [u32; 2],
    pub positions: [Point; 2],
    /// The number of boundary surfels that this pair represents.
    pub weight: f32,
}
