//! Encodes a lesson as a URL fragment. Users store links, so every version must stay readable.
//!
//! A link is either the name of a guide step, or `1.` followed by a [`LessonV1`] as JSON,
//! compressed with zlib and encoded in URL-safe Base64. The zlib checksum detects corruption.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::link_v1::{GuideStepV1, LessonV1};
use super::plane::MAX_NAME_LENGTH;
use super::{
    COST_RANGE, DEGREE_RANGE, GAMMA_RANGE, GuideStep, LabeledPoint, LessonData, MAX_CLASS_COUNT,
    MAX_LESSON_POINT_COUNT, PLANE_HALF_SIZE, SvmLesson,
};
use crate::geometry::PrimitiveType;

const VERSION: u32 = 1;
/// Limit on the size of the decompressed JSON.
const MAX_JSON_BYTES: usize = 1 << 18;

/// Why a link cannot be decoded.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error(
        "this link is damaged or cut short, so the lesson starts afresh; copy the whole link again"
    )]
    Damaged,
    #[error(
        "this link was made by a newer surflet, so the lesson starts afresh; reload the page to update it"
    )]
    Newer,
}

/// Encodes `lesson` as URL-safe text.
pub fn to_link(lesson: &SvmLesson) -> String {
    let json = serde_json::to_vec(&LessonV1::from(lesson))
        .expect("`LessonV1` contains only numbers and strings");
    format!("{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, 9)))
}

/// Decodes a link or a step name. A lesson that the page cannot produce is [`LinkError::Damaged`].
pub fn from_link(link: &str) -> Result<SvmLesson, LinkError> {
    // A link copied from the end of a sentence often includes the punctuation.
    let link = link.trim_end_matches(['.', ',', ';', ')', '/', ' ']);
    let Some((version, payload)) = link.split_once('.') else {
        let step = serde_json::from_value::<GuideStepV1>(link.to_lowercase().into());
        return step
            .map(|step| GuideStep::from(step).create_lesson())
            .map_err(|_| LinkError::Damaged);
    };
    match version.parse::<u32>() {
        Ok(VERSION) => decode_payload(payload).filter(is_valid).ok_or(LinkError::Damaged),
        Ok(version) if version > VERSION => Err(LinkError::Newer),
        _ => Err(LinkError::Damaged),
    }
}

fn decode_payload(payload: &str) -> Option<SvmLesson> {
    let json =
        decompress_to_vec_zlib_with_limit(&URL_SAFE_NO_PAD.decode(payload).ok()?, MAX_JSON_BYTES)
            .ok()?;
    serde_json::from_slice::<LessonV1>(&json).ok().map(SvmLesson::from)
}

/// Whether every field of `lesson` is within the range that the page's controls allow.
fn is_valid(lesson: &SvmLesson) -> bool {
    let SvmLesson { data: LessonData { points, axes, class_names }, settings, .. } = lesson;
    let is_valid_point = |point: &LabeledPoint| {
        usize::from(point.class) < MAX_CLASS_COUNT
            && (0..2).all(|axis| {
                (-PLANE_HALF_SIZE[axis]..=PLANE_HALF_SIZE[axis]).contains(&point.position[axis])
            })
    };
    let mut names = class_names.iter().chain(axes.iter().flatten().map(|axis| &axis.name));
    points.len() <= MAX_LESSON_POINT_COUNT
        && points.iter().all(is_valid_point)
        && class_names.len() <= MAX_CLASS_COUNT
        && names.all(|name| name.chars().count() <= MAX_NAME_LENGTH)
        && COST_RANGE.contains(&settings.cost)
        && GAMMA_RANGE.contains(&settings.gamma)
        && DEGREE_RANGE.contains(&settings.degree)
        && lesson.selected.is_none_or(|index| index < points.len())
        && lesson.smo_steps.is_none_or(|steps| steps <= usize::from(u16::MAX))
        && (0.0..=180.0).contains(&lesson.angle_degrees)
        && lesson.patch.class_index <= PrimitiveType::ALL.len()
}
