//! The plots of the [lesson](super::lesson), as SVG fragments with y up.

use std::fmt::Write;

use super::lesson::{CostLandscape, DoLesson, Translation2d};
use crate::geometry::Point;
use crate::util::palette::{blend_colors, from_hex, to_css_color};

const MAX_TRANSLATION: f64 = DoLesson::MAX_TRANSLATION;

/// `points` as discs of `radius`, translated by `[right, up]`.
pub fn draw_points(
    points: &[Point],
    [right, up]: Translation2d,
    radius: f64,
    color: &str,
) -> String {
    let path_data: String = points
        .iter()
        .map(|&[x, y, _]| format!("M{:.3} {:.3}h0", f64::from(x) + right, f64::from(y) + up))
        .collect();
    format!(
        r#"<path d="{path_data}" stroke="{color}" stroke-width="{}" stroke-linecap="round"/>"#,
        2.0 * radius
    )
}

/// Bands of equal cost, darker where it is lower, with a ring at each minimum.
pub fn draw_cost_surface(landscape: &CostLandscape) -> String {
    const BAND_COUNT: usize = 16;
    let (grid_size, costs) = (DoLesson::GRID_SIZE, &landscape.costs);
    let (min_cost, max_cost) =
        (costs.iter().copied().fold(f32::MAX, f32::min), costs.iter().copied().fold(0.0, f32::max));
    let (mut bands, cell_size) =
        (vec![String::new(); BAND_COUNT], 2.0 * MAX_TRANSLATION / grid_size as f64);
    for (index, cost) in costs.iter().enumerate() {
        let band =
            (((cost - min_cost) / (max_cost - min_cost)).powf(0.4) * BAND_COUNT as f32) as usize;
        let [x, y] = [index % grid_size, index / grid_size]
            .map(|grid_index| grid_index as f64 * cell_size - MAX_TRANSLATION);
        _ = write!(
            bands[band.min(BAND_COUNT - 1)],
            "M{x:.4} {y:.4}h{cell_size:.4}v{cell_size:.4}h-{cell_size:.4}z"
        );
    }
    let compute_fill = |band: usize| {
        to_css_color(blend_colors(
            from_hex(0x59616B),
            from_hex(0xFFFFFF),
            band as f32 / (BAND_COUNT - 1) as f32,
        ))
    };
    let mut svg: String = bands
        .iter()
        .enumerate()
        .map(|(band, cells)| {
            format!(
                r#"<path d="{cells}" fill="{0}" stroke="{0}" stroke-width="0.004"/>"#,
                compute_fill(band)
            )
        })
        .collect();
    for [x, y] in &landscape.minima {
        _ = write!(
            svg,
            r##"<circle cx="{x:.3}" cy="{y:.3}" r="0.04" fill="none" stroke="#fff" stroke-width="0.012"/>"##
        );
    }
    svg
}

/// The update of DO's first map at each sampled translation, as an arrow.
pub fn draw_update_field(landscape: &CostLandscape) -> String {
    let draw_arrow = |&[[x, y], [to_x, to_y]]: &[Translation2d; 2]| {
        let (length, angle) = ((to_x - x).hypot(to_y - y), (to_y - y).atan2(to_x - x).to_degrees());
        let half_length = (0.02 + 0.06 * length).min(0.055);
        format!(
            r#"<path transform="translate({x:.3} {y:.3}) rotate({angle:.0})" d="M-{half_length:.3} 0H{half_length:.3}m-.025 -.016l.025 .016l-.025 .016"/>"#
        )
    };
    format!(
        r##"<g fill="none" stroke="#8a8f96" stroke-width="0.006">{}</g>"##,
        landscape.arrows.iter().map(draw_arrow).collect::<String>()
    )
}

/// A method's path, with the true pose as a cross and the start as a handle.
pub fn draw_path(path: &[Translation2d], [x, y]: Translation2d, color: &str) -> String {
    let line: String = path.iter().map(|[x, y]| format!("{x:.3},{y:.3} ")).collect();
    let end = draw_points(&[[0.0; 3]], path.last().copied().unwrap_or_default(), 0.026, color);
    let draw_outlined = |shape: &str, color: &str| {
        format!(
            r##"<g fill="none" stroke-linejoin="round"><{shape} stroke="#fff" stroke-width="0.026"/><{shape} stroke="{color}" stroke-width="0.014"/></g>"##
        )
    };
    let (line, cross) = (
        draw_outlined(&format!(r#"polyline points="{line}""#), color),
        draw_outlined(r#"path d="M-.06 0H.06M0 -.06V.06""#, "#1b1f24"),
    );
    format!(
        r##"{cross}{line}{end}<circle cx="{x:.3}" cy="{y:.3}" r="0.042" fill="#fff" stroke="#1b1f24" stroke-width="0.014"/>"##
    )
}
