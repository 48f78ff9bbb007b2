//! Finds the faces of a mesh whose vertices lie exactly on them, as in a CAD export.
//!
//! Coplanar triangles are grouped into facets. Curved surfaces are fitted to the vertices of a few
//! facets, and grown over all that they fit. The remaining facets are planes, unless they are steps
//! of a free-form surface.

mod exact_mesh;
mod facets;
mod freeform;
mod growth;
mod membership;
mod patches;
mod regions;
mod search;
mod support;

pub use exact_mesh::ExactMesh;
pub use regions::{MeshRegions, segment_mesh};
