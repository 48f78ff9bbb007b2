//! A file's triangles as a welded, consistently oriented mesh with adjacency.

mod adjacency;
mod precision;
mod welded_mesh;
mod winding;

pub use adjacency::NO_TRIANGLE;
pub use welded_mesh::{NO_VERTEX, WeldedMesh};
