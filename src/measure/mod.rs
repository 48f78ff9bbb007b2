//! Measurements derived from a fitted model: dimensions, relations, tables and meshes.

mod diagnostic;
mod dimension;
mod face;
mod relation;
mod spreadsheet;
mod tessellation;
mod uv_domain;

pub use diagnostic::Diagnostic;
pub use dimension::Dimension;
pub use face::{Extent, Face, Side};
pub use relation::Relation;
pub use spreadsheet::{format_distances_csv, format_faces_csv};
pub use tessellation::FaceMesh;
