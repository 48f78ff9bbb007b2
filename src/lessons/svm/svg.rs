//! SVG primitives of the lesson's picture. Plane positions are written with y negated.

use std::fmt::Write;

use super::PlanePosition;

pub(super) const FOREGROUND_COLOR: &str = "#1b1f24";
pub(super) const GRAY_COLOR: &str = "#59616b";

/// Path data for the marker of `class`, centered on the current point.
pub(super) fn build_marker_path(class: usize, radius: i32) -> String {
    let (r, half_width, arm) = (radius, radius * 5 / 4, radius * 4 / 5);
    match class {
        0 => build_circle_path(r),
        1 => format!("m0 -{}l{half_width} {}h-{}z", r * 7 / 5, r * 11 / 5, 2 * half_width),
        2 => format!("m-{0} -{0}h{1}v{1}h-{1}z", r * 9 / 10, r * 9 / 5),
        3 => format!(
            "m0 -{half_width}l{half_width} {half_width}l-{half_width} {half_width}l-{half_width} -{half_width}z"
        ),
        4 => format!("m0 {}l{half_width} -{}h-{}z", r * 7 / 5, r * 11 / 5, 2 * half_width),
        _ => format!(
            "m-{} -{}h{arm}v{arm}h{arm}v{arm}h-{arm}v{arm}h-{arm}v-{arm}h-{arm}v-{arm}h{arm}z",
            arm / 2,
            arm * 3 / 2
        ),
    }
}

pub(super) fn build_circle_path(radius: i32) -> String {
    format!(
        "m-{radius} 0a{radius} {radius} 0 1 0 {0} 0a{radius} {radius} 0 1 0 -{0} 0z",
        2 * radius
    )
}

/// Path data that draws each shape at its position.
pub(super) fn build_instanced_path<Shape: AsRef<str>>(
    instances: impl IntoIterator<Item = (PlanePosition, Shape)>,
) -> String {
    instances.into_iter().fold(String::new(), |mut path, ([x, y], shape)| {
        _ = write!(path, "M{x} {}{}", -i32::from(y), shape.as_ref());
        path
    })
}

/// Path data with one subpath per polyline.
pub(super) fn build_polyline_path<Polyline: AsRef<[PlanePosition]>>(
    polylines: &[Polyline],
) -> String {
    let mut path = String::new();
    for (index, [x, y]) in
        polylines.iter().flat_map(|polyline| polyline.as_ref().iter().enumerate())
    {
        _ = write!(path, "{}{x} {}", if index == 0 { 'M' } else { ' ' }, -i32::from(*y));
    }
    path
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}

/// An SVG document being written.
pub(super) struct SvgWriter {
    pub markup: String,
    pub zoom: f32,
}

impl SvgWriter {
    pub fn scale_length(&self, size: f32) -> i32 {
        (size * self.zoom) as i32
    }

    pub fn fill_path(&mut self, css_class: &str, path: &str, color: &str) {
        _ = write!(
            self.markup,
            r#"<path class="{css_class}" d="{path}" fill="{color}" fill-rule="evenodd"/>"#
        );
    }

    /// `dashes` are in multiples of `width`.
    pub fn stroke_path(
        &mut self,
        css_class: &str,
        path: &str,
        color: &str,
        width: f32,
        dashes: &[f32],
    ) {
        let dashes: Vec<_> =
            dashes.iter().map(|dash| self.scale_length(dash * width).to_string()).collect();
        let (width, dashes) = (
            self.scale_length(width),
            if dashes.is_empty() { "none".into() } else { dashes.join(" ") },
        );
        _ = write!(
            self.markup,
            r#"<path class="{css_class}" d="{path}" fill="none" stroke="{color}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#
        );
    }

    pub fn draw_label(&mut self, [x, y]: PlanePosition, anchor: &str, color: &str, text: &str) {
        let (size, halo) = (self.scale_length(140.0), self.scale_length(45.0));
        _ = write!(
            self.markup,
            r##"<text x="{x}" y="{}" dy=".35em" text-anchor="{anchor}" font-size="{size}" fill="{color}" stroke="#fff" stroke-width="{halo}" paint-order="stroke">{}</text>"##,
            -y,
            escape_xml(text)
        );
    }
}
