//! Labeled native form controls.

use crate::ui::drop::InputFile;
use leptos::prelude::*;
use surflet::util::format::format_significant;
use web_sys::HtmlInputElement;

/// A button that opens the browser's file chooser.
#[component]
pub fn FileButton(
    label: &'static str,
    #[prop(into)] on_files: Callback<Vec<InputFile>>,
    #[prop(optional)] primary: bool,
    #[prop(optional)] multiple: bool,
    /// Selects a directory, with all the files under it.
    #[prop(optional)]
    is_directory: bool,
) -> impl IntoView {
    let handle_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let files = InputFile::from_file_list(input.files());
        // Without a reset, choosing the same file again would fire no `change` event.
        input.set_value("");
        if !files.is_empty() {
            on_files.run(files);
        }
    };
    let input =
        view! { <input type="file" class="unseen" multiple=multiple on:change=handle_change /> };
    view! { <label class="button" class:primary=primary>{label} {input.attr("webkitdirectory", is_directory)}</label> }
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    #[prop(into)] value: Signal<bool>,
    #[prop(into)] on_change: Callback<(bool,)>,
) -> impl IntoView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=value on:change=move |event| on_change.run((event_target_checked(&event),)) />
            {label}
        </label>
    }
}

/// A range input from `least` to `most` in `steps` steps, spaced logarithmically if `log` is set.
#[component]
pub fn Slider(
    label: &'static str,
    #[prop(into)] value: Signal<f64>,
    #[prop(into)] on_change: Callback<(f64,)>,
    min: f64,
    max: f64,
    #[prop(default = 100)] steps: u32,
    #[prop(optional)] log: bool,
    /// Formats the value. The default is three significant digits.
    #[prop(optional)]
    text: Option<fn(f64) -> String>,
) -> impl IntoView {
    let to_slider_scale = move |value: f64| if log { value.ln() } else { value };
    let step_size = (to_slider_scale(max) - to_slider_scale(min)) / f64::from(steps);
    let handle_input = move |event| {
        let scaled_value =
            to_slider_scale(min) + step_size * event_target_value(&event).parse().unwrap_or(0.0);
        on_change.run((if log { scaled_value.exp() } else { scaled_value },));
    };
    let format_value =
        move || text.map_or_else(|| format_significant(value.get(), 3), |text| text(value.get()));
    view! {
        <div class="field">
            <span aria-hidden="true">{label}</span>
            <output aria-hidden="true">{format_value}</output>
            <input
                type="range"
                min=0
                max=steps
                aria-label=label
                aria-valuetext=format_value
                prop:value=move || ((to_slider_scale(value.get()) - to_slider_scale(min)) / step_size).round()
                on:input=handle_input
            />
        </div>
    }
}

/// A row of buttons that selects one of `options` and writes it to `value`.
#[component]
pub fn SegmentedControl<T: Copy + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    #[prop(into)] options: Signal<Vec<(T, &'static str)>>,
    value: RwSignal<T>,
) -> impl IntoView {
    render_segmented_control(label, options, value.into(), move |option| value.set(option))
}

/// Like [`Segments`], but reports the selection to `on_select` instead of writing a signal.
pub fn render_segmented_control<T: Copy + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    options: Signal<Vec<(T, &'static str)>>,
    value: Signal<T>,
    on_select: impl Fn(T) + Send + Sync + 'static,
) -> AnyView {
    let names = Signal::derive(move || options.read().iter().map(|(_, name)| *name).collect());
    let selected_index = Signal::derive(move || {
        options.read().iter().position(|(option, _)| *option == value.get())
    });
    render_button_row(
        label,
        names,
        selected_index,
        Callback::new(move |index: usize| on_select(options.get()[index].0)),
    )
}

/// Not generic, so that the wasm binary contains only one copy.
fn render_button_row(
    label: &'static str,
    names: Signal<Vec<&'static str>>,
    selected_index: Signal<Option<usize>>,
    on_select: Callback<usize>,
) -> AnyView {
    let render_button = move |(index, name): (usize, &'static str)| {
        view! { <button aria-pressed=move || (selected_index.get() == Some(index)).to_string() on:click=move |_| on_select.run(index)>{name}</button> }
    };
    view! { <div class="segments" role="group" aria-label=label>{move || names.get().into_iter().enumerate().map(render_button).collect_view()}</div> }.into_any()
}

/// A drop-down list. `chosen` is the index of the selected item in `options`.
#[component]
pub fn Select(
    label: &'static str,
    #[prop(into)] options: Signal<Vec<String>>,
    #[prop(into)] selected_index: Signal<usize>,
    #[prop(into)] on_change: Callback<(usize,)>,
) -> impl IntoView {
    let render_option = move |(index, name): (usize, String)| view! { <option value=index prop:selected=move || selected_index.get() == index>{name}</option> };
    view! {
        <div class="field">
            <span aria-hidden="true">{label}</span>
            <select aria-label=label on:change=move |event| on_change.run((event_target_value(&event).parse().unwrap_or(0),))>
                {move || options.get().into_iter().enumerate().map(render_option).collect_view()}
            </select>
        </div>
    }
}
