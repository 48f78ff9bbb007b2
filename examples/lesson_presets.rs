//! Prints the lesson's presets and their folds as JSON, for `tests/data/make_lesson_libsvm.py`.

use surflet::lessons::svm::LessonPreset;
use surflet::ml::assign_folds;

fn main() {
    let presets = LessonPreset::ALL.map(|preset| {
        let points = preset.generate_data(preset.get_default_point_count()).points;
        let labels: Vec<u8> = points.iter().map(|point| point.class).collect();
        (preset.get_title(), points, assign_folds(&labels, 0))
    });
    println!("{}", serde_json::json!(presets));
}
