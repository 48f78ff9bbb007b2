//! The 2D view, and its pointer and keyboard handlers.

use super::state::{DisplayMode, LearnState};
use crate::browser::{consume_arrow_key, window};
use leptos::prelude::*;
use leptos::{ev, html};
use surflet::lessons::svm::{
    GuideStep, LabeledPoint, LessonPicture, MAX_CLASS_COUNT, MarginBand, PLANE_HALF_SIZE,
    POSITION_SCALE, PlanePosition, StepResult, SvmLesson,
};
use surflet::util::undo_stack::HistoryDirection;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent, PointerEvent};

const ELEMENT_ID: &str = "learn-plane";
pub const KEYBOARD_HELP: &str = "[ and ] select a point, S a support vector. Arrows move it, or the cross, finely with Shift. \
    Enter adds, Delete removes, 1 to 6 choose the class, Esc deselects, Ctrl+Z undoes.";
/// A viewport up to this width, in CSS pixels, gets larger markers and text.
const MAX_NARROW_WIDTH: f64 = 760.0;
/// Maximum distance from the pointer to a point that it picks, in CSS pixels.
const MOUSE_HIT_RADIUS: f64 = 12.0;
const TOUCH_HIT_RADIUS: f64 = 20.0;
/// Distance moved by an arrow key without and with Shift, in SVM input units.
const KEY_STEP: f64 = 0.1;
const FINE_KEY_STEP: f64 = 0.02;

pub fn focus_plane() {
    _ = document()
        .get_element_by_id(ELEMENT_ID)
        .map(|plane| plane.unchecked_into::<HtmlElement>().focus());
}

/// Renders the current state of the lesson.
pub fn render_svg(learn: LearnState, cursor: Option<PlanePosition>, zoom: f32) -> String {
    let (fit, is_completed) =
        (learn.fit.get(), matches!(*learn.step_result.read(), StepResult::Completed(_)));
    let lesson = &learn.lesson.read();
    let shows_student_band = lesson.step == Some(GuideStep::WidestGap) && !is_completed;
    let student_band = shows_student_band
        .then(|| MarginBand::from_angle(lesson.angle_degrees, &lesson.data.points))
        .flatten();
    LessonPicture { lesson, fit: &fit, student_band, cursor, zoom }.to_svg()
}

/// The state of a point drag.
#[derive(Clone, Copy)]
struct DragState {
    pointer_id: i32,
    /// From the pointer to the point.
    offset: [f64; 2],
    /// Whether the undo stack already has the points from before this drag.
    has_undo_entry: bool,
}

#[component]
pub fn Plane() -> impl IntoView {
    let (learn, element) = (LearnState::get(), NodeRef::<html::Div>::new());
    let (drag_state, cursor) = (StoredValue::new(None::<DragState>), RwSignal::new(None));
    let is_viewport_narrow = || {
        window()
            .inner_width()
            .ok()
            .and_then(|width| width.as_f64())
            .is_some_and(|width| width <= MAX_NARROW_WIDTH)
    };
    let is_narrow = RwSignal::new(is_viewport_narrow());
    let resize_listener =
        window_event_listener(ev::resize, move |_| is_narrow.set(is_viewport_narrow()));
    on_cleanup(move || resize_listener.remove());
    let get_zoom = move || match learn.mode.get() {
        _ if is_narrow.get() => 1.7,
        DisplayMode::Normal => 1.0,
        DisplayMode::Lecture | DisplayMode::Embedded => 1.25,
    };

    // The pointer's position and the size of a pixel, in SVM input units.
    let locate_pointer = move |event: &PointerEvent| {
        let bounds = element.get_untracked()?.get_bounding_client_rect();
        let pixel_size =
            2.0 * f64::from(PLANE_HALF_SIZE[0]) / f64::from(POSITION_SCALE) / bounds.width();
        let x = f64::from(event.client_x()) - bounds.left() - bounds.width() / 2.0;
        let y = bounds.top() + bounds.height() / 2.0 - f64::from(event.client_y());
        Some(([x * pixel_size, y * pixel_size], pixel_size))
    };
    let find_point_under_pointer = move |event: &PointerEvent| {
        let (position, pixel_size) = locate_pointer(event)?;
        let hit_radius = pixel_size
            * if event.pointer_type() == "mouse" { MOUSE_HIT_RADIUS } else { TOUCH_HIT_RADIUS };
        learn
            .lesson
            .read_untracked()
            .data
            .find_nearest_point(LabeledPoint::snap_to_plane(position), hit_radius)
    };
    let is_over_point = RwSignal::new(false);
    let handle_pointer_down = move |event: PointerEvent| {
        let (position, _) =
            locate_pointer(&event).filter(|_| event.is_primary() && event.button() == 0)?;
        let hit_index = find_point_under_pointer(&event);
        let count_points = move || learn.lesson.read_untracked().data.points.len();
        let previous_count = count_points();
        if hit_index.is_none() && learn.step.get_untracked().is_none() {
            learn.add_point(LabeledPoint::snap_to_plane(position));
        }
        let dragged_index =
            hit_index.or((count_points() > previous_count).then_some(previous_count));
        learn.select_point(dragged_index);
        cursor.set(None);
        let features = learn.lesson.read_untracked().data.points[dragged_index?].to_features();
        let offset = [0, 1].map(|axis| f64::from(features[axis]) - position[axis]);
        drag_state.set_value(Some(DragState {
            pointer_id: event.pointer_id(),
            offset,
            has_undo_entry: hit_index.is_none(),
        }));
        element.get_untracked()?.set_pointer_capture(event.pointer_id()).ok()
    };
    let handle_pointer_move = move |event: PointerEvent| {
        is_over_point
            .set(drag_state.get_value().is_some() || find_point_under_pointer(&event).is_some());
        let active_drag = drag_state
            .get_value()
            .filter(|drag_state| drag_state.pointer_id == event.pointer_id())?;
        let (position, _) = locate_pointer(&event)?;
        let target = LabeledPoint::snap_to_plane(
            [0, 1].map(|axis| position[axis] + active_drag.offset[axis]),
        );
        get_selected_position(learn).filter(|current| *current != target)?;
        drag_state.set_value(Some(DragState { has_undo_entry: true, ..active_drag }));
        learn.is_dragging.set(true);
        move_selected_point(learn, target, !active_drag.has_undo_entry);
        Some(())
    };
    let end_drag = move || {
        drag_state.set_value(None);
        learn.is_dragging.set(false);
    };
    on_cleanup(move || learn.is_dragging.set(false));
    view! {
        <div
            id=ELEMENT_ID
            class="plane"
            class:over-point=is_over_point
            node_ref=element
            tabindex="0"
            role="application"
            aria-label=format!("The plane of points. {KEYBOARD_HELP}")
            inner_html=move || render_svg(learn, cursor.get(), get_zoom())
            on:pointerdown=move |event| _ = handle_pointer_down(event)
            on:pointermove=move |event| _ = handle_pointer_move(event)
            on:pointerup=move |_| end_drag()
            on:pointercancel=move |_| end_drag()
            on:keydown=move |event| if handle_key(learn, cursor, &event) { event.prevent_default() }
            on:blur=move |_| _ = cursor.try_set(None)
        />
        <p class="plane-keys note" aria-hidden="true">{KEYBOARD_HELP}</p>
    }
}

fn get_selected_position(learn: LearnState) -> Option<PlanePosition> {
    learn.lesson.with_untracked(|lesson| Some(lesson.data.points[lesson.selected?].position))
}

/// A drag or a repeating key is one undo step, which is pushed if `is_first_move`.
fn move_selected_point(learn: LearnState, target: PlanePosition, is_first_move: bool) {
    let change = |lesson: &mut SvmLesson| {
        lesson.selected.into_iter().for_each(|index| lesson.data.points[index].position = target)
    };
    if is_first_move { learn.edit_with_undo(change) } else { learn.lesson.update(change) }
}

/// Returns whether the key was handled.
fn handle_key(
    learn: LearnState,
    cursor: RwSignal<Option<PlanePosition>>,
    event: &KeyboardEvent,
) -> bool {
    let (key, selected) = (event.key().to_lowercase(), get_selected_position(learn));
    let origin = selected.or(cursor.get_untracked()).unwrap_or_default();
    let move_by_step = |direction: [f64; 2]| {
        let step_length = if event.shift_key() { FINE_KEY_STEP } else { KEY_STEP };
        let target = LabeledPoint::snap_to_plane([0, 1].map(|axis| {
            f64::from(origin[axis]) / f64::from(POSITION_SCALE) + step_length * direction[axis]
        }));
        if selected.is_some() {
            move_selected_point(learn, target, !event.repeat())
        } else {
            cursor.set(Some(target))
        }
    };
    // AltGr, which many layouts need for brackets, arrives as Ctrl with Alt.
    let is_command = (event.ctrl_key() && !event.alt_key()) || event.meta_key();
    let is_free_play = learn.step.get_untracked().is_none();
    match key.as_str() {
        "z" if is_command && !event.shift_key() => learn.step_history(HistoryDirection::Undo),
        "z" | "y" if is_command => learn.step_history(HistoryDirection::Redo),
        _ if is_command => return false,
        _ if let Some(direction) = consume_arrow_key(event) => move_by_step(direction),
        "[" | "]" => learn.lesson.update(|lesson| {
            lesson.selected = lesson.data.find_next_point(lesson.selected, key == "]", |_| true)
        }),
        "s" => learn.select_next_support_vector(),
        "enter" | "escape" => {
            if key == "enter" && is_free_play {
                learn.add_point(origin);
            }
            learn.select_point(None);
            cursor.set(Some(origin));
        }
        "delete" | "backspace" if is_free_play && selected.is_some() => {
            learn.edit_with_undo(SvmLesson::delete_selected)
        }
        digit => match digit.parse::<u8>() {
            Ok(number) if (1..=MAX_CLASS_COUNT).contains(&number.into()) => {
                learn.active_class.set(number - 1)
            }
            _ => return false,
        },
    }
    true
}
