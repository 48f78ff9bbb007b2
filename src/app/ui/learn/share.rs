//! Sharing controls: links, lecture mode and file exports.

use super::plane;
use super::state::{DisplayMode, LearnState};
use crate::browser::{self, download_bytes, window};
use crate::ui::Route;
use base64::Engine;
use leptos::ev;
use leptos::prelude::*;
use surflet::lessons::svm::{SvmLesson, export_model_json, to_link};
use surflet::runtime::JobError;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, HtmlImageElement, HtmlInputElement};

const EMBED_SEGMENT: &str = "embed";

/// Opens the lesson in the URL fragment, now and whenever the fragment changes.
pub fn sync_with_location(learn: LearnState) {
    let open_location = move || {
        let hash = window().location().hash().unwrap_or_default();
        let Some(subpath) = hash.strip_prefix(&Route::Learn.to_hash()) else { return };
        let subpath = subpath.trim_start_matches('/');
        let link = subpath.strip_prefix(EMBED_SEGMENT).unwrap_or(subpath).trim_start_matches('/');
        learn.mode.update(|mode| match (subpath.starts_with(EMBED_SEGMENT), *mode) {
            (true, _) => *mode = DisplayMode::Embedded,
            (false, DisplayMode::Embedded) => *mode = DisplayMode::Normal,
            _ => {}
        });
        learn.open_link(link);
    };
    untrack(open_location);
    let hash_listener = window_event_listener(ev::hashchange, move |_| open_location());
    let fullscreen_listener = window_event_listener_untyped("fullscreenchange", move |_| {
        if document().fullscreen_element().is_none()
            && learn.mode.get_untracked() == DisplayMode::Lecture
        {
            learn.mode.set(DisplayMode::Normal);
        }
    });
    on_cleanup(move || {
        [hash_listener, fullscreen_listener].into_iter().for_each(WindowListenerHandle::remove)
    });
}

/// If the browser does not allow full screen, lecture mode still enlarges the text.
pub fn set_lecture_mode(learn: LearnState, is_enabled: bool) {
    learn.mode.set(if is_enabled { DisplayMode::Lecture } else { DisplayMode::Normal });
    if is_enabled && document().fullscreen_enabled() {
        _ = document().document_element().map(|root| root.request_fullscreen());
    } else if document().fullscreen_element().is_some() {
        document().exit_fullscreen();
    }
}

fn build_url(prefix: &str, lesson: &SvmLesson) -> String {
    let current_url = window().location().href().unwrap_or_default();
    format!(
        "{}{}/{prefix}{}",
        current_url.split('#').next().unwrap_or_default(),
        Route::Learn.to_hash(),
        to_link(lesson)
    )
}

#[component]
pub fn Share() -> impl IntoView {
    let learn = LearnState::get();
    let (copied_text, is_in_clipboard) = (RwSignal::new(None::<String>), RwSignal::new(false));
    Effect::watch(
        move || learn.lesson.track(),
        move |_, _, _| copied_text.maybe_update(|copied_text| copied_text.take().is_some()),
        false,
    );
    let copy_text = move |text: String| {
        copied_text.set(Some(text.clone()));
        is_in_clipboard.set(false);
        leptos::task::spawn_local(async move {
            _ = is_in_clipboard.try_set(browser::copy_to_clipboard(&text).await)
        });
    };
    let copy_embed_code = move |_| {
        let source = build_url(&format!("{EMBED_SEGMENT}/"), &learn.lesson.read_untracked())
            .replace('&', "&amp;");
        copy_text(format!(
            r#"<iframe src="{source}" title="A support vector machine" width="960" height="560"></iframe>"#
        ));
    };
    let render_picture = move || untrack(|| plane::render_svg(learn, None, 1.0));
    let save_png = move |_| {
        learn.file_runner.start(async move |_| {
            let bytes = rasterize_to_png(&render_picture()).await.ok_or_else(|| {
                JobError::invalid_input("this browser cannot make a PNG; save the SVG")
            })?;
            download_bytes("svm.png", &bytes);
            Ok(())
        });
    };
    let save_model = move |_| {
        let json =
            export_model_json(&learn.fit.get_untracked(), &learn.lesson.read_untracked().data);
        json.into_iter().for_each(|json| download_bytes("svm.json", json.as_bytes()));
    };
    let is_training = move || learn.training_runner.is_busy();
    let select_all = |event: ev::FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let render_copied_text = move || {
        copied_text.get().map(|text| view! {
            <input type="text" readonly aria-label="Text to share" prop:value=text on:focus=select_all />
            <p class="note" role="status">{move || if is_in_clipboard.get() { "Copied. It holds every point and setting." } else { "Select the text and copy it." }}</p>
        })
    };
    view! {
        <details>
            <summary>"Share and present"</summary>
            <div class="stack">
                <div class="row">
                    <button class="small" on:click=move |_| copy_text(build_url("", &learn.lesson.read_untracked()))>"Copy link"</button>
                    <button class="small" on:click=copy_embed_code>"Copy embed code"</button>
                    <button class="small" on:click=move |_| set_lecture_mode(learn, true)>"Full screen"</button>
                </div>
                {render_copied_text}
                <div class="row">
                    <button class="small" disabled=is_training on:click=move |_| download_bytes("svm.svg", render_picture().as_bytes())>"Save SVG"</button>
                    <button class="small" disabled=is_training on:click=save_png>"Save PNG"</button>
                    <button class="small" disabled=move || is_training() || learn.fit.get().solution.is_none() on:click=save_model>"Save model"</button>
                </div>
            </div>
        </details>
    }
}

/// Rasterizes `svg` at twice its size.
async fn rasterize_to_png(svg: &str) -> Option<Vec<u8>> {
    let image = HtmlImageElement::new().ok()?;
    image.set_src(&format!("data:image/svg+xml,{}", js_sys::encode_uri_component(svg)));
    image.decode().await.ok()?;
    let canvas: HtmlCanvasElement = document().create_element("canvas").ok()?.unchecked_into();
    canvas.set_width(2 * image.natural_width());
    canvas.set_height(2 * image.natural_height());
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context
        .draw_image_with_html_image_element_and_dw_and_dh(
            &image,
            0.0,
            0.0,
            canvas.width().into(),
            canvas.height().into(),
        )
        .ok()?;
    base64::engine::general_purpose::STANDARD
        .decode(canvas.to_data_url().ok()?.split_once(',')?.1)
        .ok()
}
