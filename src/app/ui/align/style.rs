//! Colors, layers and method labels that the tabs share.

use std::sync::Arc;

use crate::view::Layer;
use leptos::prelude::*;
use surflet::geometry::{Point, Pose};
use surflet::register::RegistrationMethod;
use surflet::util::palette::{Rgb, to_css_color};

pub const SCENE_COLOR: Rgb = [0xA9, 0xB1, 0xBC];
/// Color of scene points that are far from the model, and of a model that was not found.
pub const UNMATCHED_COLOR: Rgb = [0x5A, 0x60, 0x69];

/// Creates a layer of the model's `points`, transformed into the scene by the inverse of `pose`.
pub fn create_model_layer(points: Arc<Vec<Point>>, width: f32, color: Rgb, pose: &Pose) -> Layer {
    Layer::from_points(points, width, color).with_transform(pose.inverse().to_homogeneous().cast())
}

/// Renders the chart marker and the name of `method`.
pub fn render_method_label(method: RegistrationMethod) -> impl IntoView {
    view! { <span><span aria-hidden="true" style:color=to_css_color(method.color())>{method.marker().to_string()} " "</span>{method.title()}</span> }
}
