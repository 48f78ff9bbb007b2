//! The 3D view: layers of points, lines and triangles, drawn by three-d on demand.

mod camera;
mod canvas;
mod controls;
mod layer;
mod picking;
mod renderer;

pub use camera::Framing;
pub use canvas::{Canvas, CanvasStatus};
pub use layer::{Layer, Rgba, to_opaque_rgba};
pub use picking::Pick;
