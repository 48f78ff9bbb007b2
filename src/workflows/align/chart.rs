//! Line charts as SVG, shared by the page and the command.

use std::fmt::Write;

use crate::register::RegistrationMethod;
use crate::util::palette::{Rgb, from_hex, to_css_color};

/// One line of a [`Chart`].
pub struct Series {
    pub name: &'static str,
    pub color: Rgb,
    /// The character drawn at each data point, so that color is never the only cue.
    pub marker: char,
    pub values: Vec<f64>,
}

impl RegistrationMethod {
    /// The color of this method's line, the same in every chart.
    pub fn color(self) -> Rgb {
        from_hex(
            [0xD55E00, 0x0072B2, 0x56B4E9, 0x009E73, 0xCC79A7, 0xE69F00, 0x8A8F96][self as usize],
        )
    }

    /// The character drawn at this method's data points.
    pub fn marker(self) -> char {
        ['●', '■', '◆', '▲', '▼', '★', '✚'][self as usize]
    }

    /// A series of `values` with this method's title, color and marker.
    pub fn make_series(self, values: Vec<f64>) -> Series {
        Series { name: self.title(), color: self.color(), marker: self.marker(), values }
    }
}

/// The scale of a chart's y axis.
#[derive(Clone, Copy, PartialEq)]
pub enum AxisScale {
    /// From 0 to 100.
    Percent,
    /// Whole powers of ten around the values.
    Logarithmic,
}

/// Lines over the same levels.
pub struct Chart<'a> {
    pub x_title: &'a str,
    pub y_title: &'a str,
    pub scale: AxisScale,
    /// The x coordinates of the values, in increasing order.
    pub levels: &'a [f64],
    /// Each has a value for every level, or for the first few.
    pub series: Vec<Series>,
}

impl Chart<'_> {
    /// In pixels.
    pub const WIDTH: usize = 320;
    /// In pixels.
    pub const HEIGHT: usize = 190;

    /// Each tick's value, from the bottom.
    fn compute_ticks(&self) -> Vec<f64> {
        if self.scale == AxisScale::Percent {
            return vec![0.0, 25.0, 50.0, 75.0, 100.0];
        }
        let iterate_exponents = || {
            self.series
                .iter()
                .flat_map(|series| &series.values)
                .map(|value| value.max(1e-4).log10())
        };
        let low = iterate_exponents().reduce(f64::min).unwrap_or(0.0).floor() as i32;
        let high = (iterate_exponents().fold(f64::MIN, f64::max).ceil() as i32).max(low + 1);
        (low..=high).map(|exponent| format!("1e{exponent}").parse().unwrap_or(1.0)).collect()
    }

    /// The chart as one SVG element, without a legend.
    pub fn to_svg(&self) -> String {
        let (width, height, ticks) = (Self::WIDTH, Self::HEIGHT, self.compute_ticks());
        let [left, right, top, bottom] = [42.0, width as f64 - 16.0, 24.0, height as f64 - 38.0];
        let apply_scale = |value: f64| {
            if self.scale == AxisScale::Percent { value } else { value.max(1e-4).log10() }
        };
        let compute_fraction =
            |value: f64, low: f64, high: f64| (value - low) / (high - low).max(1e-9);
        let [first, last] =
            [self.levels.first(), self.levels.last()].map(|end| end.copied().unwrap_or(0.0));
        let to_x = |level: f64| left + (right - left) * compute_fraction(level, first, last);
        let to_y = |value: f64| {
            bottom
                + (top - bottom)
                    * compute_fraction(
                        apply_scale(value),
                        apply_scale(ticks[0]),
                        apply_scale(ticks[ticks.len() - 1]),
                    )
        };
        let (x_title, y_title) = (self.x_title, self.y_title);
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" role="img" aria-label="{y_title} against: {x_title}" font-family="system-ui, sans-serif" font-size="11" text-anchor="middle" fill="#59616b"><text x="4" y="12" text-anchor="start">{y_title}</text><text x="{}" y="{}" fill="#1b1f24">{x_title}</text>"##,
            f64::midpoint(left, right),
            height - 6
        );
        for &tick in &ticks {
            let y = to_y(tick);
            _ = write!(
                svg,
                r##"<path d="M{left} {y:.1}H{right}" stroke="#dcdcd5"/><text x="{}" y="{:.1}" text-anchor="end">{tick}</text>"##,
                left - 8.0,
                y + 4.0
            );
        }
        let mut last_label_x = f64::MIN;
        for &level in self.levels {
            if to_x(level) >= last_label_x + 28.0 {
                last_label_x = to_x(level);
                _ = write!(
                    svg,
                    r#"<text x="{last_label_x:.1}" y="{}">{level}</text>"#,
                    bottom + 16.0
                );
            }
        }
        for Series { name, color, marker, values } in self.series.iter().rev() {
            let points: Vec<_> = self
                .levels
                .iter()
                .zip(values)
                .map(|(&level, &value)| (to_x(level), to_y(value)))
                .collect();
            let line: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
            let color = to_css_color(*color);
            _ = write!(
                svg,
                r#"<g fill="{color}"><title>{name}</title><polyline points="{}" fill="none" stroke="{color}" stroke-width="1.6"/>"#,
                line.join(" ")
            );
            points.iter().for_each(|(x, y)| _ = write!(svg, r#"<text x="{x:.1}" y="{y:.1}" dominant-baseline="central" font-size="10">{marker}</text>"#));
            svg += "</g>";
        }
        svg + "</svg>"
    }
}

/// One SVG document with `rows` of charts, under a legend taken from the first chart.
pub fn render_chart_grid(rows: &[[Chart; 2]]) -> String {
    let (width, height) = (2 * Chart::WIDTH, 30 + rows.len() * Chart::HEIGHT);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="system-ui, sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fafaf7"/>"##
    );
    for (index, series) in rows.iter().take(1).flat_map(|[first, _]| &first.series).enumerate() {
        _ = write!(
            svg,
            r#"<text x="{}" y="18"><tspan fill="{}">{}</tspan> {}</text>"#,
            42 + 85 * index,
            to_css_color(series.color),
            series.marker,
            series.name
        );
    }
    for (index, chart) in rows.iter().flatten().enumerate() {
        let (x, y) = (index % 2 * Chart::WIDTH, 30 + index / 2 * Chart::HEIGHT);
        _ = write!(svg, r#"<g transform="translate({x} {y})">{}</g>"#, chart.to_svg());
    }
    svg + "</svg>\n"
}
