//! Renders the lesson as SVG (Caputo et al., Figure 1). The page displays and exports the same
//! markup.
//!
//! Coordinates are those of [`PlanePosition`], with y negated. All markers of one type share one
//! path, which keeps thousands of points fast to render.

use std::fmt::Write;

use super::annotations::{draw_axis_labels, draw_student_band, draw_width_arrow};
use super::contour::Outline;
use super::plane::list_classes;
use super::svg::{
    FOREGROUND_COLOR, GRAY_COLOR, SvgWriter, build_circle_path, build_instanced_path,
    build_marker_path, build_polyline_path,
};
use super::{
    LessonFit, LessonSolution, MAX_CLASS_COUNT, MarginBand, PLANE_HALF_SIZE, PlanePosition,
    SvmLesson,
};
use crate::util::palette::{Rgb, blend_colors, from_hex, to_css_color};

/// The color of each class's markers and regions, indexed by class.
pub const CLASS_COLORS: [Rgb; MAX_CLASS_COUNT] = [
    from_hex(0x0072B2),
    from_hex(0xD55E00),
    from_hex(0x009E73),
    from_hex(0xCC79A7),
    from_hex(0xB58900),
    from_hex(0x56B4E9),
];
const LDA_COLOR: &str = "#7b2fbe";
const WHITE: Rgb = [255; 3];
/// With more points, marker outlines are too thin to see and slow to render.
const MAX_OUTLINED_POINT_COUNT: usize = 500;
/// With more slack lines, they are drawn thin to reduce clutter.
const MAX_THICK_SLACK_LINE_COUNT: usize = 30;

/// The inputs of one rendering of the plane.
pub struct LessonPicture<'a> {
    pub lesson: &'a SvmLesson,
    /// May be older than the points of `lesson` while a worker is training.
    pub fit: &'a LessonFit,
    /// The student's margin band. If set, it is drawn instead of the SVM's solution.
    pub student_band: Option<MarginBand>,
    /// The position at which the keyboard adds a point.
    pub cursor: Option<PlanePosition>,
    /// Scale factor for markers, line widths and text.
    pub zoom: f32,
}

/// The marker of `class` as a standalone SVG element.
pub fn render_class_icon(class: u8) -> String {
    let (shape, color) =
        (build_marker_path(class.into(), 55), to_css_color(CLASS_COLORS[usize::from(class)]));
    format!(
        r#"<svg viewBox="-80 -80 160 160" width="16" height="16" aria-hidden="true"><path d="M0 0{shape}" fill="{color}"/></svg>"#
    )
}

impl LessonPicture<'_> {
    /// A complete SVG document of 1200 by 900 pixels.
    pub fn to_svg(&self) -> String {
        let [x, y] = PLANE_HALF_SIZE;
        let frame = format!("M-{x} -{y}H{x}V{y}H-{x}z");
        let markup = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-{x} -{y} {} {}" width="1200" height="900" font-family="system-ui, sans-serif" stroke-linejoin="round" stroke-linecap="round">"#,
            2 * x,
            2 * y
        );
        let mut writer = SvgWriter { markup, zoom: self.zoom };
        writer.fill_path("ground", &frame, "#fff");
        let solution = self.fit.solution.as_ref().filter(|_| self.student_band.is_none());
        if let Some(solution) = solution {
            self.draw_regions(&mut writer, solution, &frame);
        }
        let grid = (-3..=3).flat_map(|step| {
            [[[step * 1000, -y], [step * 1000, y]], [[-x, step * 1000], [x, step * 1000]]]
        });
        writer.stroke_path(
            "grid",
            &build_polyline_path(&grid.collect::<Vec<_>>()),
            "#e2e2de",
            5.0,
            &[],
        );
        if let Some(band) = self.student_band {
            draw_student_band(&mut writer, band);
        }
        if let Some(solution) = solution {
            self.draw_contours(&mut writer, solution);
            self.draw_support_rings(&mut writer, solution);
        }
        self.draw_points(&mut writer);
        if let Some((weight_vector, bias)) = solution.and_then(LessonSolution::compute_hyperplane) {
            draw_width_arrow(
                &mut writer,
                MarginBand {
                    normal: weight_vector.normalize(),
                    offset: -bias / weight_vector.norm(),
                    width: 2.0 / weight_vector.norm(),
                },
            );
        }
        self.lesson.data.axes.iter().for_each(|axes| draw_axis_labels(&mut writer, axes));
        self.draw_selection_or_cursor(&mut writer);
        writer.markup + "</svg>"
    }

    fn compute_marker_radius(&self) -> f32 {
        62.0 * (120.0 / self.lesson.data.points.len() as f32).powf(0.3).min(1.0)
    }

    fn draw_regions(&self, writer: &mut SvgWriter, solution: &LessonSolution, frame: &str) {
        if self.fit.problem.settings.is_open_set && solution.classes.len() > 2 {
            let hatching =
                (-70..=70).map(|step| [[step * 100 - 3000, -3000], [step * 100 + 3000, 3000]]);
            writer.fill_path("unclaimed", frame, "#f4f4f1");
            writer.stroke_path(
                "hatching",
                &build_polyline_path(&hatching.collect::<Vec<_>>()),
                "#9aa0a6",
                9.0,
                &[],
            );
        }
        for (&class, [predicted_region, confident_region]) in
            solution.classes.iter().zip(&solution.regions)
        {
            let compute_tint = |fraction| {
                to_css_color(blend_colors(WHITE, CLASS_COLORS[usize::from(class)], fraction))
            };
            if solution.classes.len() == 2 {
                writer.fill_path(
                    "region",
                    &build_polyline_path(predicted_region),
                    &compute_tint(0.05),
                );
                writer.fill_path(
                    "region",
                    &build_polyline_path(confident_region),
                    &compute_tint(0.17),
                );
            } else {
                writer.fill_path(
                    "region",
                    &build_polyline_path(predicted_region),
                    &compute_tint(0.15),
                );
            }
        }
    }

    fn draw_contours(&self, writer: &mut SvgWriter, solution: &LessonSolution) {
        for (&class, [_, confident_region]) in solution.classes.iter().zip(&solution.regions) {
            writer.stroke_path(
                "margin",
                &build_polyline_path(confident_region),
                &to_css_color(CLASS_COLORS[usize::from(class)]),
                15.0,
                &[5.0, 5.0],
            );
        }
        let has_many_slack_lines = solution.slack_lines.len() > MAX_THICK_SLACK_LINE_COUNT;
        writer.stroke_path(
            "slack",
            &build_polyline_path(&solution.slack_lines),
            GRAY_COLOR,
            if has_many_slack_lines { 5.0 } else { 13.0 },
            &[],
        );
        // With two classes, both regions have the same boundary.
        let distinct_regions = &solution.regions
            [..if solution.classes.len() == 2 { 1 } else { solution.classes.len() }];
        let boundaries: Outline = distinct_regions
            .iter()
            .flat_map(|[predicted_region, _]| predicted_region.clone())
            .collect();
        writer.stroke_path(
            "boundary",
            &build_polyline_path(&boundaries),
            FOREGROUND_COLOR,
            24.0,
            &[],
        );
        if let Some((_, boundaries)) = &solution.lda {
            writer.stroke_path(
                "lda",
                &build_polyline_path(boundaries),
                LDA_COLOR,
                36.0,
                &[0.1, 2.0],
            );
        }
    }

    /// Draws a ring around each support vector. The gap between marker and ring increases with α.
    fn draw_support_rings(&self, writer: &mut SvgWriter, solution: &LessonSolution) {
        let max_alpha = solution
            .point_diagnostics
            .iter()
            .map(|diagnostics| diagnostics.alpha)
            .fold(0.0, f64::max);
        let points = &self.fit.problem.points;
        let support = points
            .iter()
            .zip(&solution.point_diagnostics)
            .filter(|(_, diagnostics)| diagnostics.is_support_vector());
        let radius = self.compute_marker_radius();
        let build_ring_path = |alpha: f64| {
            build_circle_path(
                writer.scale_length(radius * (1.5 + 0.7 * (alpha / max_alpha).sqrt() as f32)),
            )
        };
        let rings = build_instanced_path(
            support
                .map(|(point, diagnostics)| (point.position, build_ring_path(diagnostics.alpha))),
        );
        writer.stroke_path("rings", &rings, FOREGROUND_COLOR, radius / 5.0, &[]);
        if let Some((first_index, second_index)) =
            solution.snapshot.and_then(|snapshot| snapshot.updated_pair)
        {
            let halo = build_circle_path(writer.scale_length(200.0));
            writer.stroke_path(
                "pair",
                &build_instanced_path(
                    [first_index, second_index].map(|index| (points[index].position, &halo)),
                ),
                "#e6a800",
                50.0,
                &[],
            );
        }
    }

    fn draw_points(&self, writer: &mut SvgWriter) {
        let points = &self.lesson.data.points;
        for class in list_classes(points) {
            let shape =
                build_marker_path(class.into(), writer.scale_length(self.compute_marker_radius()));
            let path = build_instanced_path(
                points
                    .iter()
                    .filter(|point| point.class == class)
                    .map(|point| (point.position, &shape)),
            );
            let color = to_css_color(CLASS_COLORS[usize::from(class)]);
            let outline_width = if points.len() > MAX_OUTLINED_POINT_COUNT {
                0
            } else {
                writer.scale_length(self.compute_marker_radius() / 7.0)
            };
            _ = write!(
                writer.markup,
                r##"<path class="dots" d="{path}" fill="{color}" stroke="#fff" stroke-width="{outline_width}"/>"##
            );
        }
    }

    fn draw_selection_or_cursor(&self, writer: &mut SvgWriter) {
        let (half_size, arm) = (writer.scale_length(190.0), writer.scale_length(80.0));
        if let Some(index) = self.lesson.selected {
            let build_corner_path = |(x, y): (i32, i32)| {
                format!("m{} {}h{}v{}", x * (half_size - arm), y * half_size, x * arm, -y * arm)
            };
            let corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
                .map(|signs| (self.lesson.data.points[index].position, build_corner_path(signs)));
            writer.stroke_path(
                "selected",
                &build_instanced_path(corners),
                FOREGROUND_COLOR,
                26.0,
                &[],
            );
        } else if let Some(position) = self.cursor {
            let cross = format!("m-{arm} 0h{0}m-{arm} -{arm}v{0}", 2 * arm);
            writer.stroke_path(
                "cursor",
                &build_instanced_path([(position, cross)]),
                FOREGROUND_COLOR,
                18.0,
                &[],
            );
        }
    }
}
