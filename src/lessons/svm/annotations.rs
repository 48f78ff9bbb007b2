//! Overlays on the lesson's picture: the student's margin band, the width arrow and the axis labels.

use super::plane::{PlaneVector, quantize_coordinates};
use super::svg::{FOREGROUND_COLOR, GRAY_COLOR, SvgWriter, build_polyline_path};
use super::{Axis, MarginBand, PLANE_HALF_SIZE, PlanePosition};
use crate::util::format::format_significant;

/// The position at distance `across` from the center line of `band`, and `along` that line.
fn to_plane_position(band: MarginBand, across: f64, along: f64) -> PlanePosition {
    quantize_coordinates(
        band.normal * (band.offset + across)
            + PlaneVector::new(-band.normal.y, band.normal.x) * along,
    )
}

pub(super) fn draw_student_band(writer: &mut SvgWriter, band: MarginBand) {
    let get_line =
        |across: f64| [to_plane_position(band, across, -7.0), to_plane_position(band, across, 7.0)];
    if band.width > 0.0 {
        let [[a, b], [c, d]] = [get_line(band.width / 2.0), get_line(-band.width / 2.0)];
        writer.fill_path("street", &build_polyline_path(&[[a, b, d, c]]), "#eeeee8");
        writer.stroke_path(
            "margin",
            &build_polyline_path(&[[a, b], [c, d]]),
            GRAY_COLOR,
            15.0,
            &[5.0, 5.0],
        );
    }
    writer.stroke_path(
        "guess",
        &build_polyline_path(&[get_line(0.0)]),
        FOREGROUND_COLOR,
        24.0,
        &[],
    );
    draw_width_arrow(writer, band);
}

/// Draws a dimension arrow across `band`, as close to the plane's edge as fits, where it hides the
/// fewest points.
pub(super) fn draw_width_arrow(writer: &mut SvgWriter, band: MarginBand) {
    let half_width = band.width / 2.0;
    let is_inside = |position: PlanePosition| {
        (0..2)
            .all(|axis| position[axis].unsigned_abs() < PLANE_HALF_SIZE[axis].unsigned_abs() - 200)
    };
    // The label is horizontal, so a steeper arrow needs more clearance.
    let clearance = (0.2 + 0.35 * band.normal.y.abs()) * f64::from(writer.zoom);
    let get_label_position =
        |along: f64| to_plane_position(band, 0.0, along + clearance.copysign(along));
    let is_arrow_inside = |&along: &f64| {
        [-half_width, half_width]
            .into_iter()
            .all(|across| is_inside(to_plane_position(band, across, along)))
            && is_inside(get_label_position(along))
    };
    let upward_sign = band.normal.x.signum();
    let Some(along) = (0..100)
        .map(|step| upward_sign * (5.0 - 0.1 * f64::from(step)))
        .find(is_arrow_inside)
        .filter(|_| half_width > 0.0)
    else {
        return;
    };
    let (head_length, label) =
        ((0.1 * f64::from(writer.zoom)).min(half_width / 2.0), get_label_position(along));
    let build_arrowhead = |side: f64| {
        [(half_width - head_length, -0.6), (half_width, 0.0), (half_width - head_length, 0.6)].map(
            |(across, lateral)| {
                to_plane_position(band, side * across, along + lateral * head_length)
            },
        )
    };
    let shaft = [-half_width, 0.0, half_width].map(|across| to_plane_position(band, across, along));
    writer.stroke_path(
        "width",
        &build_polyline_path(&[shaft, build_arrowhead(1.0), build_arrowhead(-1.0)]),
        FOREGROUND_COLOR,
        13.0,
        &[],
    );
    writer.draw_label(
        label,
        "middle",
        FOREGROUND_COLOR,
        &format!("width {}", format_significant(band.width, 3)),
    );
}

pub(super) fn draw_axis_labels(writer: &mut SvgWriter, axes: &[Axis; 2]) {
    let (inset, [x, y]) = (writer.scale_length(110.0) as i16, PLANE_HALF_SIZE);
    for (coordinate, text) in compute_ticks(&axes[0], 3.2) {
        writer.draw_label([coordinate, inset - y], "middle", GRAY_COLOR, &text);
    }
    for (coordinate, text) in compute_ticks(&axes[1], 2.4) {
        writer.draw_label([inset / 2 - x, coordinate], "start", GRAY_COLOR, &text);
    }
    writer.draw_label(
        [x - inset / 2, 5 * inset / 2 - y],
        "end",
        FOREGROUND_COLOR,
        &format!("{} →", axes[0].name),
    );
    writer.draw_label(
        [inset / 2 - x, y - inset],
        "start",
        FOREGROUND_COLOR,
        &format!("↑ {}", axes[1].name),
    );
}

/// The positions and labels of the ticks within `max_coordinate` SVM input units of the origin.
fn compute_ticks(
    &Axis { centre: center, scale, .. }: &Axis,
    max_coordinate: f64,
) -> Vec<(i16, String)> {
    let decade = 10_f64.powf(scale.log10().floor());
    let step =
        [2.0, 5.0].into_iter().find(|factor| factor * decade >= scale).unwrap_or(10.0) * decade;
    let decimals = (-step.log10().floor()).clamp(0.0, 12.0) as usize;
    let values = (-4..=4).map(|count| ((center / step).round() + f64::from(count)) * step);
    let ticks = values
        .map(|value| ((value - center) / scale, value))
        .filter(|(coordinate, _)| coordinate.abs() <= max_coordinate);
    ticks
        .map(|(coordinate, value)| {
            (quantize_coordinates([coordinate, 0.0])[0], format!("{value:.decimals$}"))
        })
        .collect()
}
