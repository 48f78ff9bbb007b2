//! Builds the final result from a segmentation: each face's surface, fitted to all of its points,
//! with its uncertainty, form error, material side and neighbors.
//!
//! It takes two passes over the tiles: [`accumulate_equations`] for [`refit_faces`], and then
//! [`accumulate_residuals`] for [`FittedModel::new`]. The exact part of a mesh is one more tile.

mod error_model;
mod exact_faces;
mod fitted_face;
mod material_side;
mod model;
mod refit;
mod residual_field;
mod residuals;
mod surface_groups;
mod triangle_patch;
mod uncertainty;

pub use exact_faces::{accumulate_mesh_equations, accumulate_mesh_residuals};
pub use fitted_face::FittedFace;
pub use model::FittedModel;
pub use refit::{RefittedFaces, TileEquations, accumulate_equations, refit_faces};
pub use residuals::{TileResiduals, accumulate_residuals};
pub use triangle_patch::TrianglePatch;
pub use uncertainty::Uncertainty;
