//! The limits on a point cloud, and the errors of building one.

/// A file with more points than this is rejected.
pub const MAX_POINT_COUNT: u64 = 40_000_000;
/// A file with more point data than this is rejected. It is half of wasm's address space.
pub const MAX_CLOUD_BYTES: u64 = 2_000_000_000;
/// Maximum number of field names listed in [`CloudError::NoCoordinates`].
pub(crate) const MAX_LISTED_NAME_COUNT: usize = 12;

/// Why a point cloud could not be built. The messages are user-facing.
#[derive(Debug, thiserror::Error)]
pub enum CloudError {
    #[error("the points have no x, y and z, only {0}")]
    NoCoordinates(String),
    #[error("the file has no points")]
    NoPoints,
    #[error("none of the {0} points has finite coordinates")]
    NoFinitePoints(u64),
    #[error("the file has over {} million points or over 2 GB of point data; thin or crop it first", MAX_POINT_COUNT / 1_000_000)]
    TooLarge,
}
