//! The six primitive types and their class codes.

use serde::{Deserialize, Serialize};

/// One of the six primitives. The discriminant is the class code in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PrimitiveType {
    Plane,
    Cylinder,
    Cone,
    Sphere,
    Ellipsoid,
    Torus,
}

/// A primitive, or `None` for "unknown".
pub type Class = Option<PrimitiveType>;

/// The class code of "unknown" in files.
pub const UNKNOWN_CODE: u8 = 255;

/// A string that is not a class name.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a class; use plane, cylinder, cone, sphere, ellipsoid, torus or unknown")]
pub struct UnknownClassError(String);

impl PrimitiveType {
    /// In the order of their codes.
    pub const ALL: [Self; 6] =
        [Self::Plane, Self::Cylinder, Self::Cone, Self::Sphere, Self::Ellipsoid, Self::Torus];
    /// In ascending order of [`Self::get_degrees_of_freedom`].
    pub const BY_COMPLEXITY: [Self; 6] =
        [Self::Plane, Self::Sphere, Self::Cylinder, Self::Cone, Self::Torus, Self::Ellipsoid];

    /// The length of [`Self::iterate_classes`].
    pub const CLASS_COUNT: usize = Self::ALL.len() + 1;

    pub fn get_name(self) -> &'static str {
        ["plane", "cylinder", "cone", "sphere", "ellipsoid", "torus"][self as usize]
    }

    pub fn get_capitalized_name(self) -> &'static str {
        ["Plane", "Cylinder", "Cone", "Sphere", "Ellipsoid", "Torus"][self as usize]
    }

    /// The number of parameters that determine a surface of this type.
    pub fn get_degrees_of_freedom(self) -> usize {
        [3, 5, 6, 4, 9, 7][self as usize]
    }

    /// The primitive type's name, or "unknown".
    pub fn get_class_name(class: Class) -> &'static str {
        class.map_or("unknown", Self::get_name)
    }

    /// Parses a class `name`, in any letter case, singular or plural.
    pub fn parse_class(name: &str) -> Result<Class, UnknownClassError> {
        let lowercase = name.trim().to_lowercase().replace("tori", "torus");
        let is_match = |class: &Class| {
            [Some(&*lowercase), lowercase.strip_suffix('s')]
                .contains(&Some(Self::get_class_name(*class)))
        };
        Self::iterate_classes().find(is_match).ok_or_else(|| UnknownClassError(name.into()))
    }

    /// The class code in files: 0 to 5, or [`UNKNOWN_CODE`].
    pub fn get_class_code(class: Class) -> u8 {
        class.map_or(UNKNOWN_CODE, |kind| kind as u8)
    }

    /// Any `code` that is not that of a primitive type is "unknown".
    pub fn from_code(code: u8) -> Class {
        Self::ALL.get(usize::from(code)).copied()
    }

    /// The six types and then "unknown": the rows of legends and confusion matrices.
    pub fn iterate_classes() -> impl Iterator<Item = Class> + Clone {
        Self::ALL.into_iter().map(Some).chain([None])
    }

    /// The index of `class` in [`Self::iterate_classes`].
    pub fn get_class_index(class: Class) -> usize {
        class.map_or(Self::ALL.len(), |kind| kind as usize)
    }
}
