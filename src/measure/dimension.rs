//! A face's named dimensions and their text form, shared by the page and the command.

use super::{Face, Side};
use crate::geometry::Shape;
use crate::util::format::format_significant;

/// One named length or angle of a face.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub name: &'static str,
    pub value: f64,
    /// The half-width of the 95% confidence interval of `value`.
    pub uncertainty: Option<f64>,
    pub is_angle: bool,
}

impl Dimension {
    /// The value, with the significant digits that its uncertainty supports, at most `max_digits`.
    pub fn format_value(&self, max_digits: i32) -> String {
        let significant_digits = self.uncertainty.map_or(3.0, |uncertainty| {
            self.value.abs().log10().floor() - uncertainty.log10().floor() + 1.0
        });
        format_significant(self.value, (significant_digits as i32).clamp(2, max_digits))
            + if self.is_angle { "°" } else { "" }
    }

    /// Such as "20.01 ± 0.02 mm". `unit` may be empty.
    pub fn format_with_uncertainty(&self, unit: &str) -> String {
        let uncertainty = self.uncertainty.map(|uncertainty| {
            format!(
                " ± {}{}",
                format_significant(uncertainty, 1),
                if self.is_angle { "°" } else { "" }
            )
        });
        let unit =
            if self.is_angle || unit.is_empty() { String::new() } else { format!(" {unit}") };
        format!("{}{}{unit}", self.format_value(7), uncertainty.unwrap_or_default())
    }
}

impl Face {
    /// Such as "cylinder, hole".
    pub fn title(&self) -> String {
        let kind = self.shape.get_primitive_type().get_name();
        self.get_side_name().map_or(kind.into(), |side| format!("{kind}, {side}"))
    }

    /// "hole" or "boss" for a cylinder or cone, else "concave" or "convex"; `None` without a side.
    pub fn get_side_name(&self) -> Option<&'static str> {
        let is_cylinder_or_cone = matches!(self.shape, Shape::Cylinder { .. } | Shape::Cone { .. });
        self.side.map(|side| match (side, is_cylinder_or_cone) {
            (Side::Hole, true) => "hole",
            (Side::Boss, true) => "boss",
            (Side::Hole, false) => "concave",
            (Side::Boss, false) => "convex",
        })
    }

    /// The defining dimensions first, then the extent.
    pub fn list_dimensions(&self) -> Vec<Dimension> {
        let (uncertainty, extent) = (&self.uncertainty, &self.extent);
        let build_length =
            |name, value, uncertainty| Dimension { name, value, uncertainty, is_angle: false };
        let build_angle =
            |name, value, uncertainty| Dimension { name, value, uncertainty, is_angle: true };
        let get_radius_uncertainty = |i: usize| uncertainty.radii.as_ref().map(|radii| radii[i]);
        let mut dimensions = match self.shape {
            Shape::Plane { .. } => Vec::new(),
            Shape::Cylinder { radius, .. } | Shape::Sphere { radius, .. } => {
                vec![build_length(
                    "diameter",
                    2.0 * radius,
                    uncertainty.radius.map(|half_width| 2.0 * half_width),
                )]
            }
            Shape::Cone { half_angle_deg, .. } => {
                vec![build_angle("half angle", half_angle_deg, uncertainty.half_angle_deg)]
            }
            Shape::Torus { radii, .. } => vec![
                build_length("ring radius", radii[0], get_radius_uncertainty(0)),
                build_length("tube radius", radii[1], get_radius_uncertainty(1)),
            ],
            Shape::Ellipsoid { radii, .. } => (0..3)
                .map(|i| {
                    build_length(
                        ["long radius", "middle radius", "short radius"][i],
                        radii[i],
                        get_radius_uncertainty(i),
                    )
                })
                .collect(),
        };
        let axial_name = if self.side == Some(Side::Hole) { "depth" } else { "length" };
        let [narrow, wide] = [0, 1].map(|end| extent.end_radii.map(|radii| 2.0 * radii[end]));
        let lengths = [
            (axial_name, extent.length),
            ("width", extent.width),
            ("narrow diameter", narrow),
            ("wide diameter", wide),
        ];
        dimensions.extend(lengths.into_iter().filter_map(|(name, value)| {
            Some(build_length(name, value?, Some(uncertainty.extent)))
        }));
        let arcs = [("arc", extent.arc_deg), ("tube arc", extent.tube_arc_deg)];
        dimensions.extend(
            arcs.into_iter().filter_map(|(name, value)| Some(build_angle(name, value?, None))),
        );
        dimensions
    }

    /// The size in a few characters, such as "⌀20.01 × 35.2".
    pub fn brief(&self) -> String {
        let values: Vec<String> =
            self.list_dimensions().iter().map(|dimension| dimension.format_value(4)).collect();
        match self.shape {
            Shape::Plane { .. } | Shape::Cone { .. } => values[..2].join(" × "),
            Shape::Cylinder { .. } => format!("⌀{}", values[..2].join(" × ")),
            Shape::Sphere { .. } => format!("⌀{}", values[0]),
            Shape::Torus { .. } => format!("R{} r{}", values[0], values[1]),
            Shape::Ellipsoid { .. } => format!("R{}", values[..3].join(" / ")),
        }
    }
}
