//! The poster's opening figure: ICP's cost beside DO's learned updates, for a translated 2D
//! outline.

use std::sync::Arc;

use super::style::render_method_label;
use crate::browser::consume_arrow_key;
use crate::ui::get_or_init_context;
use crate::ui::job_runner::JobRunner;
use crate::ui::widgets::{JobStatus, SegmentedControl};
use leptos::prelude::*;
use surflet::lessons::registration::lesson::{self, CostLandscape, SceneVariant, Translation2d};
use surflet::lessons::registration::picture::{
    draw_cost_surface, draw_path, draw_points, draw_update_field,
};
use surflet::register::RegistrationMethod;
use surflet::runtime::{Pool, Shared};
use surflet::util::palette::to_css_color;
use surflet::workflows::align::{ComputeLessonPaths, TrainLesson};
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent, PointerEvent};

const RANGE: f64 = lesson::DoLesson::MAX_TRANSLATION;
const ARROW_KEY_STEP: f64 = 0.05;
const METHODS: [RegistrationMethod; 2] = [RegistrationMethod::Icp, RegistrationMethod::Do];

#[derive(Clone, Copy)]
pub struct DoLessonState {
    pub runner: JobRunner,
    /// The translations that each of [`METHODS`] iterates through.
    pub paths: RwSignal<Option<[Vec<Translation2d>; 2]>>,
    trained: StoredValue<Option<Shared<lesson::DoLesson>>>,
    landscapes: RwSignal<Vec<Arc<CostLandscape>>>,
    situation: RwSignal<SceneVariant>,
    start: RwSignal<Translation2d>,
}

impl DoLessonState {
    pub fn get() -> Self {
        get_or_init_context(|| Self {
            runner: JobRunner::new(),
            paths: RwSignal::default(),
            trained: StoredValue::default(),
            landscapes: RwSignal::default(),
            situation: RwSignal::new(SceneVariant::Partial),
            start: RwSignal::new([-0.55, 0.45]),
        })
    }

    fn request_paths(self) {
        self.runner.request_latest(async move |job| {
            let trained = match self.trained.get_value() {
                Some(trained) => trained,
                None => {
                    let (trained, landscapes) = job.stage("Learning the maps", TrainLesson).await?;
                    self.landscapes.set(landscapes.into_iter().map(Arc::new).collect());
                    self.trained.set_value(Some(trained.clone()));
                    trained
                }
            };
            self.paths.set(Some(
                job.run(ComputeLessonPaths(
                    trained,
                    self.situation.get_untracked(),
                    self.start.get_untracked(),
                ))
                .await?,
            ));
            Ok(())
        });
    }

    fn get_landscape(self) -> Option<Arc<CostLandscape>> {
        self.landscapes.with(|landscapes| landscapes.get(self.situation.get() as usize).cloned())
    }

    fn get_final_translation(self, method_index: usize) -> Option<Translation2d> {
        self.paths.with(|paths| paths.as_ref()?[method_index].last().copied())
    }

    fn set_start(self, translation: Translation2d) {
        self.start.set(translation.map(|coordinate| coordinate.clamp(-RANGE, RANGE)));
    }
}

/// A square plot from −`half_extent` to `half_extent`, with y up, in which a drag or an arrow key
/// sets the initial translation.
#[component]
fn StartPicker(
    label: &'static str,
    half_extent: f64,
    #[prop(into)] background_svg: Signal<String>,
    #[prop(into)] foreground_svg: Signal<String>,
) -> impl IntoView {
    let lesson = DoLessonState::get();
    let on_pointer_drag = move |event: PointerEvent| {
        let Some(element) = event
            .current_target()
            .filter(|_| event.buttons() == 1)
            .map(JsCast::unchecked_into::<Element>)
        else {
            return;
        };
        _ = element.set_pointer_capture(event.pointer_id());
        let rect = element.get_bounding_client_rect();
        let x_fraction = (f64::from(event.client_x()) - rect.left()) / rect.width();
        let y_fraction = (rect.bottom() - f64::from(event.client_y())) / rect.height();
        lesson.set_start(
            [x_fraction, y_fraction].map(|fraction| half_extent * (2.0 * fraction - 1.0)),
        );
    };
    let on_key_down = move |event: KeyboardEvent| {
        if let (Some(direction), [x, y]) = (consume_arrow_key(&event), lesson.start.get()) {
            lesson
                .set_start([x + ARROW_KEY_STEP * direction[0], y + ARROW_KEY_STEP * direction[1]]);
        }
    };
    let wrap_svg = move |body: Signal<String>| {
        move || {
            format!(
                r#"<svg viewBox="{0} {0} {1} {1}" aria-hidden="true"><g transform="scale(1 -1)">{2}</g></svg>"#,
                -half_extent,
                2.0 * half_extent,
                body.get()
            )
        }
    };
    view! {
        <div class="align-board" tabindex="0" role="application" aria-label=label on:pointerdown=on_pointer_drag on:pointermove=on_pointer_drag on:keydown=on_key_down>
            <div inner_html=wrap_svg(background_svg) /><div inner_html=wrap_svg(foreground_svg) />
        </div>
    }
}

#[component]
pub fn DoLessonFigures() -> impl IntoView {
    let lesson = DoLessonState::get();
    Effect::new(move || {
        lesson.start.track();
        lesson.situation.track();
        lesson.request_paths();
    });
    let derive_svg = move |draw: fn(&CostLandscape) -> String| {
        Signal::derive(move || {
            lesson.get_landscape().map(|landscape| draw(&landscape)).unwrap_or_default()
        })
    };
    let render_column =
        move |method_index: usize,
              title: &'static str,
              draw_background: fn(&CostLandscape) -> String| {
            let color = to_css_color(METHODS[method_index].color());
            let scene_svg = {
                let color = color.clone();
                Signal::derive(move || {
                    let Some((landscape, end)) =
                        lesson.get_landscape().zip(lesson.get_final_translation(method_index))
                    else {
                        return String::new();
                    };
                    draw_points(&landscape.scene, lesson.start.get(), 0.022, "#8a8f96")
                        + &draw_points(&landscape.scene, end, 0.028, &color)
                })
            };
            let path_svg = Signal::derive(move || {
                lesson.paths.with(|paths| {
                    paths
                        .as_ref()
                        .map(|paths| draw_path(&paths[method_index], lesson.start.get(), &color))
                        .unwrap_or_default()
                })
            });
            view! {
                <figure class="stack">
                    <figcaption><h2>{title}</h2></figcaption>
                    <StartPicker label=title half_extent=RANGE background_svg=derive_svg(draw_background) foreground_svg=path_svg />
                    <div class="align-outline" role="img" aria-label="The scene at its start and at its end, over the model" inner_html=move || {
                        let model = derive_svg(|landscape| draw_points(&landscape.model, [0.0; 2], 0.055, "#dcdcd5")).get_untracked();
                        format!(r#"<svg viewBox="-1.9 -1.25 3.8 2.5"><g transform="scale(1 -1)">{model}{}</g></svg>"#, scene_svg.get())
                    } />
                </figure>
            }
        };
    view! {
        <div class="align-sheet">
            <div class="align-boards">{render_column(0, "ICP rolls down a cost", draw_cost_surface)} {render_column(1, "DO follows its arrows", draw_update_field)}</div>
        </div>
    }
}

#[component]
pub fn DoLessonControls() -> impl IntoView {
    let lesson = DoLessonState::get();
    let situations = vec![
        (SceneVariant::Clean, "Clean"),
        (SceneVariant::Partial, "Part missing"),
        (SceneVariant::Cluttered, "With clutter"),
    ];
    let explanation = move || match lesson.situation.get() {
        SceneVariant::Clean => {
            "Even a perfect copy gives ICP false minima: each tooth of the comb nearly fits its neighbour's place."
        }
        SceneVariant::Partial => {
            "With a tooth missing, ICP still stops in whichever dip is nearest. DO has seen combs with pieces missing, and steps across the dips."
        }
        SceneVariant::Cluttered => {
            "Another object drags the whole cost surface towards itself. The true pose is no longer a minimum at all, so ICP leaves it even if it starts there."
        }
    };
    let render_row = move |method_index: usize| {
        let end_label = move || {
            lesson.get_final_translation(method_index).map(|[x, y]| {
                if x.hypot(y) < lesson::DoLesson::SUCCESS_TOLERANCE {
                    "true pose"
                } else {
                    "wrong pose"
                }
            })
        };
        let success_rate = move || {
            lesson
                .get_landscape()
                .map(|landscape| format!("{:.0}%", 100.0 * landscape.success_rates[method_index]))
        };
        view! { <tr><td>{render_method_label(METHODS[method_index])}</td><td>{end_label}</td><td class="number">{success_rate}</td></tr> }
    };
    view! {
        <section class="stack">
            <h1>"Why learn the steps?"</h1>
            <p class="note">
                "A scanned comb has slid off its model. Each place in a square is one way that it may have slid, and the cross is the true pose. "
                "Drag the white handle to choose the start."
            </p>
            <div><SegmentedControl label="The scene" options=situations value=lesson.situation /></div>
            <p class="notice">{explanation}</p>
            <table>
                <thead><tr><th>"Method"</th><th>"Ends at"</th><th class="number">"Starts that work"</th></tr></thead>
                <tbody>{[0, 1].map(render_row)}</tbody>
            </table>
            <JobStatus runner=lesson.runner hidden=Signal::derive(move || !lesson.landscapes.with(Vec::is_empty)) />
            <p class="note">
                "ICP's cost is darker where it is lower, and rings mark its minima. Discriminative Optimization (DO) has no cost. "
                "It learns from spoiled copies which way to step; the arrows are the first of its twelve maps."
            </p>
        </section>
    }
}
