//! A file's rows to what the classifier and the segmenter work on, in the scan's own frame.
//!
//! The classifier sees an [`IndexedCloud`] of a fixed size. The segmenter sees every point: the scan
//! is partitioned into overlapping [`Tile`]s, and each tile becomes a [`SurfelCloud`].

mod cell_fit;
mod decimation;
mod hash;
mod indexed_cloud;
mod local_shape;
mod mesh;
mod missing_values;
mod noise;
mod orientation;
mod quantization;
mod subsample;
mod surfel_cloud;
mod thinning;
mod tile;

pub use cell_fit::Layers;
pub use hash::{compute_max_hash, hash_position};
pub use indexed_cloud::{IndexedCloud, THINNING_LEVEL_COUNT};
pub use mesh::{NO_TRIANGLE, NO_VERTEX, WeldedMesh};
pub use missing_values::MissingValueFilter;
pub use noise::NoiseEstimate;
pub use orientation::{Orientation, OrientationSource};
pub use subsample::{Preview, Subsample};
pub use surfel_cloud::{PointRole, Resolution, SurfelCloud, estimate_surfels};
pub use tile::{Tile, TileInput};
