//! Components and formatting functions shared by the routes.

mod controls;
mod format;
mod keyed_view;
mod margins;
mod scale;
mod status;
mod swatch;
mod viewer;

pub use controls::{
    Checkbox, FileButton, SegmentedControl, Select, Slider, render_segmented_control,
};
pub use format::{capitalize, format_count, format_percent};
pub use keyed_view::render_keyed;
pub use margins::MarginChart;
pub use scale::ColorScale;
pub use status::{JobStatus, PropertyList, RouteLayout};
pub use swatch::{ClassLabel, Swatch};
pub use viewer::Viewer;
