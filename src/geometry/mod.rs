//! Points, the six primitive shapes, and the linear algebra and SIMD types that they use.

mod axes;
mod bounds;
mod class_color;
mod eigen;
mod frame;
mod isosurface;
mod moments;
mod packing;
mod primitive_type;
mod random;
mod selection;
mod shape;
mod simd;
mod triangle;
mod vector;

pub use axes::{build_basis, build_basis_from_z};
pub use bounds::Bounds;
pub use eigen::{
    compute_eigenvalues, compute_eigenvector, compute_smallest_eigenpair,
    compute_sorted_eigenpairs, find_least_variance_direction,
};
pub use frame::Frame;
pub use isosurface::extract_isosurface;
pub use moments::{Moments, compute_scatter_matrix};
pub use packing::{LanePadding, pack_points};
pub use primitive_type::{Class, PrimitiveType, UNKNOWN_CODE, UnknownClassError};
pub use random::{
    sample_gaussian_offset, sample_in_cube, sample_rotation_matrix, sample_unit_vector,
};
pub use selection::{compute_quantile, sample_evenly};
pub use shape::{Line, Shape};
pub use simd::{PaddedPoints, Vec3x4};
pub use triangle::{compute_area_normal, compute_triangle_centroid, interpolate_uniformly};
pub use vector::{Mat3, Point, Pose, Vec3, compute_distance_squared, to_f32, to_f64};
