//! Simulated scans (Caputo et al., §2.3): fans of rays swept over trimmed primitives, with the
//! ground-truth surface of every point.

mod errors;
mod probe;
mod samples;
mod scene;
mod solids;

pub use errors::{FanError, ScannerErrors};
pub use probe::{LaserProbe, RayHit, ScanPath};
pub use samples::SampleScene;
pub use scene::{BoundingSphere, PrimitiveScene, TrimmedPrimitive};
pub use solids::Solid;
