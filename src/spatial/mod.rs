//! Spatial indices: nearest neighbors, voxel grids and distances to a surface.

mod bucket_tree;
mod kd_tree;
mod knn_graph;
mod surface_distance;
mod voxel_grid;

pub use bucket_tree::BucketTree;
pub use kd_tree::KdTree;
pub use knn_graph::{KnnGraph, NEIGHBOR_COUNT};
pub use surface_distance::SurfaceDistanceQuery;
pub use voxel_grid::VoxelGrid;
