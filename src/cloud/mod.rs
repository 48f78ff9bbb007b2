//! The in-memory form of a scan: typed rows, triangles and sensor positions.

mod builder;
mod clipping;
mod error;
mod mesh_sampling;
mod point_cloud;
mod row_block;
mod triangle_mesh;

pub(crate) use builder::CloudBuilder;
pub(crate) use error::MAX_LISTED_NAME_COUNT;
pub use error::{CloudError, MAX_CLOUD_BYTES, MAX_POINT_COUNT};
pub(crate) use point_cloud::fits_single_precision;
pub use point_cloud::{CloudSummary, PointCloud, Viewpoint};
pub use row_block::{Field, RowBlock, RowLayout, Scalar, Vec3Accessor};
pub use triangle_mesh::TriangleMesh;
