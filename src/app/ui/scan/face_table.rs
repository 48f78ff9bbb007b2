//! The sortable table of faces, which shares its selection with the 3D view.

use super::ScanState;
use crate::browser::consume_arrow_key;
use crate::ui::widgets::{JobStatus, Swatch, capitalize, format_count};
use leptos::html;
use leptos::prelude::*;
use surflet::measure::Face;
use surflet::util::SortByNumber;
use surflet::util::format::format_significant;
use surflet::util::undo_stack::HistoryDirection;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent, MouseEvent};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Face,
    Type,
    Size,
    Rms,
    Points,
}

const COLUMNS: [(Column, &str); 5] = [
    (Column::Face, "#"),
    (Column::Type, "Type"),
    (Column::Size, "Size"),
    (Column::Rms, "rms"),
    (Column::Points, "Points"),
];
/// A smaller residual is shown with an exponent, since its zeros would crowd out the other columns.
const MIN_DECIMAL_RMS: f64 = 1e-4;
/// Rows are added this many at a time, so that a scan of thousands of faces cannot stall the page.
const PAGE_SIZE: usize = 150;

impl Column {
    fn get_sort_key(self, face: &Face) -> f64 {
        match self {
            Self::Face => face.id.into(),
            Self::Type => (face.shape.get_primitive_type() as u8 * 3
                + face.side.map_or(2, |side| side as u8))
            .into(),
            Self::Size => face
                .list_dimensions()
                .iter()
                .find(|dimension| !dimension.is_angle)
                .map_or(0.0, |dimension| dimension.value),
            Self::Rms => face.rms,
            Self::Points => face.point_count as f64,
        }
    }
}

#[component]
pub fn FaceTable() -> impl IntoView {
    let (scan, editing) = (ScanState::get(), ScanState::get().editing);
    let (sort_order, page_count, scroller) =
        (RwSignal::new((Column::Face, true)), RwSignal::new(1), NodeRef::<html::Div>::new());
    let faces = Memo::new(move |_| {
        let ((column, is_ascending), isolated_class) =
            (sort_order.get(), scan.display.isolated_class.get());
        let mut faces = scan
            .segmentation
            .get()
            .map(|segmentation| segmentation.faces.clone())
            .unwrap_or_default();
        faces.retain(|face| {
            isolated_class
                .is_none_or(|shown_class| shown_class == Some(face.shape.get_primitive_type()))
        });
        faces.sort_by_number(|face| {
            column.get_sort_key(face) * if is_ascending { 1.0 } else { -1.0 }
        });
        faces
    });
    let visible_row_count = Memo::new(move |_| {
        let last_selected_index = faces.with(|faces| {
            scan.selection
                .with(|selection| faces.iter().rposition(|face| selection.contains(&face.id)))
        });
        PAGE_SIZE * page_count.get().max(last_selected_index.unwrap_or(0) / PAGE_SIZE + 1)
    });
    Effect::new(move |_| {
        scan.picked_position.track();
        let face_id = scan.selection.with_untracked(|selection| selection.last().copied())?;
        request_animation_frame(move || {
            _ = scroller
                .try_get_untracked()
                .flatten()
                .map(|scroller| scroll_to_face(&scroller, face_id))
        });
        Some(())
    });
    let render_header = move |(column, name): (Column, &'static str)| {
        let is_exact = move || faces.with(|faces| faces.iter().all(|face| face.is_exact));
        let get_name =
            move || if column == Column::Points && is_exact() { "Triangles" } else { name };
        let get_aria_sort = move || {
            (sort_order.get().0 == column)
                .then(|| if sort_order.get().1 { "ascending" } else { "descending" })
        };
        view! {
            <th class:number=matches!(column, Column::Rms | Column::Points) aria-sort=get_aria_sort>
                <button class="quiet" on:click=move |_| sort_order.set((column, sort_order.get() != (column, true)))>{get_name}</button>
            </th>
        }
    };
    // Repeats the relation from the selection's card, which may be off screen on a phone.
    let get_status_text = move || match &scan.get_selected_faces()[..] {
        _ if faces.with(Vec::is_empty) => "There are no faces to list.".into(),
        [a, b] => {
            let properties = super::inspector::format_relation_rows(scan, a, b)
                .into_iter()
                .map(|(name, value)| format!("{name} {value}"));
            capitalize(&properties.collect::<Vec<_>>().join("; "))
        }
        _ => "Tick two faces for their distance and angle.".into(),
    };
    let render_history_button = move |name: &'static str, direction: HistoryDirection| {
        view! { <button class="small" disabled=move || editing.history.read().peek_state(direction).is_none() on:click=move |_| scan.step_history(direction)>{name}</button> }
    };
    view! {
        <section class="stack" hidden=move || scan.segmentation.with(Option::is_none)>
            <div class="row">
                <h2 class="grow">"Faces"</h2>
                {render_history_button("Undo", HistoryDirection::Undo)}
                {render_history_button("Redo", HistoryDirection::Redo)}
            </div>
            <div class="faces" node_ref=scroller hidden=move || faces.with(Vec::is_empty)>
                <table aria-label="Faces">
                    <thead><tr>{COLUMNS.map(render_header)}</tr></thead>
                    <tbody on:keydown=|event| _ = move_row_focus(&event)>
                        {move || faces.get().into_iter().take(visible_row_count.get()).enumerate().map(|(index, face)| render_row(scan, face, index == 0)).collect_view()}
                    </tbody>
                </table>
                <button class="small" hidden=move || { visible_row_count.get() >= faces.with(Vec::len) } on:click=move |_| page_count.set(visible_row_count.get() / PAGE_SIZE + 1)>
                    "Show more faces"
                </button>
            </div>
            <p class="note" role="status">{get_status_text}</p>
            <JobStatus runner=editing.runner />
        </section>
    }
}

/// Moves the focus between rows with the arrow keys, since the table is a single tab stop.
fn move_row_focus(event: &KeyboardEvent) -> Option<()> {
    let ([right, up], row) =
        (consume_arrow_key(event)?, event_target::<Element>(event).closest("tr").ok()??);
    let next_row =
        if up > right { row.previous_element_sibling() } else { row.next_element_sibling() };
    next_row?.query_selector("input").ok()??.unchecked_into::<HtmlElement>().focus().ok()
}

fn render_row(scan: ScanState, face: Face, is_first: bool) -> impl IntoView {
    let face_id = face.id;
    let is_selected = move || scan.selection.with(|selection| selection.contains(&face_id));
    let select_row = move |is_additive: bool| {
        scan.picked_position.set(None);
        scan.select_face(face_id, is_additive);
    };
    let (primitive_type, size_text, rms_text, point_count_text) = (
        face.shape.get_primitive_type(),
        face.brief(),
        if face.rms < MIN_DECIMAL_RMS {
            format!("{:.0e}", face.rms)
        } else {
            format_significant(face.rms, 2)
        },
        format_count(face.point_count),
    );
    // Convex is the default, so it is omitted.
    let title = capitalize(face.title().trim_end_matches(", convex"));
    view! {
        <tr data-face=face_id class:chosen=is_selected on:click=move |event: MouseEvent| select_row(event.shift_key() || event.ctrl_key() || event.meta_key())>
            <td on:click=|event| event.stop_propagation()>
                <label>
                    <input type="checkbox" tabindex=if is_first { 0 } else { -1 } aria-label=format!("Face {face_id}") prop:checked=is_selected on:change=move |_| select_row(true) />
                    {face_id}
                </label>
            </td>
            <td><span class="kind"><Swatch class=Some(primitive_type) colour=Signal::derive(move || scan.display.get_face_color(&face)) />{title}</span></td>
            <td>{size_text}</td>
            <td class="number">{rms_text}</td>
            <td class="number">{point_count_text}</td>
        </tr>
    }
}

/// Scrolls the row of `face_id` into view, without scrolling any ancestor of `scroller`.
fn scroll_to_face(scroller: &HtmlElement, face_id: u32) {
    let Ok(Some(row)) = scroller.query_selector(&format!("[data-face='{face_id}']")) else {
        return;
    };
    let (row, viewport) = (row.get_bounding_client_rect(), scroller.get_bounding_client_rect());
    if row.top() < viewport.top() + row.height() || row.bottom() > viewport.bottom() {
        scroller.scroll_by_with_x_and_y(0.0, row.top() - viewport.top() - viewport.height() / 2.0);
    }
}
