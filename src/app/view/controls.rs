//! Translates pointer, wheel and keyboard events into view commands.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlCanvasElement, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};

use crate::browser::{Listener, consume_arrow_key};

/// A press that moves less than this is a click, not a drag.
const DRAG_THRESHOLD_PIXELS: f64 = 5.0;
/// Converts wheel deltas that are not reported in pixels.
const WHEEL_PIXELS_PER_LINE: f64 = 30.0;
const MAX_WHEEL_PIXELS: f64 = 200.0;
/// The natural logarithm of the zoom factor per pixel of wheel movement.
const WHEEL_ZOOM_RATE: f64 = 0.0015;
/// The drag distance that one press of an arrow key is equivalent to.
const KEY_STEP_PIXELS: f64 = 24.0;
const KEY_ZOOM_IN_FACTOR: f64 = 0.8;
const KEY_ZOOM_OUT_FACTOR: f64 = 1.25;

/// Positions and deltas are in CSS pixels, with y down. A `pixel` of `None` is the view's center.
pub(super) enum ViewCommand {
    Orbit([f64; 2]),
    Pan([f64; 2]),
    Zoom {
        factor: f64,
        pixel: Option<[f64; 2]>,
    },
    /// Makes the point at this position the orbit's target.
    Focus([f64; 2]),
    Pick {
        pixel: Option<[f64; 2]>,
        is_additive: bool,
    },
    ResetCamera,
}

#[derive(Default)]
struct Gesture {
    /// The id and position of each pointer that is down.
    pointers: Vec<(i32, [f64; 2])>,
    /// The distance moved since the first pointer went down, in CSS pixels.
    drag_distance: f64,
}

struct InputHandler {
    element: HtmlCanvasElement,
    gesture: RefCell<Gesture>,
    on_command: Box<dyn Fn(ViewCommand)>,
}

/// Calls `on_command` for input on `element`, until the returned listeners are dropped.
pub(super) fn add_input_listeners(
    element: &HtmlCanvasElement,
    on_command: impl Fn(ViewCommand) + 'static,
) -> Vec<Listener> {
    let handler = Rc::new(InputHandler {
        element: element.clone(),
        gesture: RefCell::default(),
        on_command: Box::new(on_command),
    });
    vec![
        handler.add_listener("pointerdown", InputHandler::handle_pointer_down),
        handler.add_listener("pointermove", InputHandler::handle_pointer_move),
        handler.add_listener("lostpointercapture", InputHandler::handle_pointer_release),
        handler.add_listener("click", InputHandler::handle_click),
        handler.add_listener("dblclick", InputHandler::handle_double_click),
        handler.add_listener("wheel", InputHandler::handle_wheel),
        handler.add_listener("contextmenu", |_, event: &Event| event.prevent_default()),
        handler.add_listener("keydown", InputHandler::handle_key_down),
    ]
}

impl Gesture {
    /// Returns the midpoint of the first two pointers, and the distance between them.
    fn measure_pinch(&self) -> ([f64; 2], f64) {
        let [a, b] = [self.pointers[0].1, self.pointers[self.pointers.len().min(2) - 1].1];
        ([(a[0] + b[0]) / 2.0, (a[1] + b[1]) / 2.0], (a[0] - b[0]).hypot(a[1] - b[1]))
    }
}

impl InputHandler {
    fn add_listener<E: JsCast + 'static>(
        self: &Rc<Self>,
        event_name: &'static str,
        handle_event: fn(&Self, &E),
    ) -> Listener {
        let handler = self.clone();
        Listener::new(&self.element, event_name, move |event: E| handle_event(&handler, &event))
    }

    fn emit_command(&self, command: ViewCommand) {
        (self.on_command)(command);
    }

    fn handle_pointer_down(&self, event: &PointerEvent) {
        _ = self.element.set_pointer_capture(event.pointer_id());
        let gesture = &mut *self.gesture.borrow_mut();
        gesture.drag_distance =
            if gesture.pointers.is_empty() { 0.0 } else { DRAG_THRESHOLD_PIXELS };
        gesture.pointers.push((event.pointer_id(), get_pointer_position(event)));
    }

    fn handle_pointer_move(&self, event: &PointerEvent) {
        let gesture = &mut *self.gesture.borrow_mut();
        let Some(index) = gesture.pointers.iter().position(|(id, _)| *id == event.pointer_id())
        else {
            return;
        };
        let (old_midpoint, old_span) = gesture.measure_pinch();
        gesture.pointers[index].1 = get_pointer_position(event);
        let (midpoint, span) = gesture.measure_pinch();
        let delta = [midpoint[0] - old_midpoint[0], midpoint[1] - old_midpoint[1]];
        let is_pinch = gesture.pointers.len() > 1;
        gesture.drag_distance +=
            delta[0].hypot(delta[1]) + if is_pinch { DRAG_THRESHOLD_PIXELS } else { 0.0 };
        if gesture.drag_distance < DRAG_THRESHOLD_PIXELS {
            return;
        }
        if is_pinch {
            let factor = old_span.max(1.0) / span.max(1.0);
            self.emit_command(ViewCommand::Pan(delta));
            self.emit_command(ViewCommand::Zoom { factor, pixel: Some(midpoint) });
        } else if event.buttons() > 1 || event.shift_key() {
            self.emit_command(ViewCommand::Pan(delta));
        } else {
            self.emit_command(ViewCommand::Orbit(delta));
        }
    }

    fn handle_pointer_release(&self, event: &PointerEvent) {
        self.gesture.borrow_mut().pointers.retain(|(id, _)| *id != event.pointer_id());
    }

    fn handle_click(&self, event: &MouseEvent) {
        if self.gesture.borrow().drag_distance < DRAG_THRESHOLD_PIXELS {
            self.emit_command(ViewCommand::Pick {
                pixel: Some(get_pointer_position(event)),
                is_additive: event.shift_key() || event.ctrl_key() || event.meta_key(),
            });
        }
    }

    fn handle_double_click(&self, event: &MouseEvent) {
        self.emit_command(ViewCommand::Focus(get_pointer_position(event)));
    }

    fn handle_wheel(&self, event: &WheelEvent) {
        event.prevent_default();
        let is_in_pixels = event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL;
        let delta = event.delta_y() * if is_in_pixels { 1.0 } else { WHEEL_PIXELS_PER_LINE };
        let factor = (delta.clamp(-MAX_WHEEL_PIXELS, MAX_WHEEL_PIXELS) * WHEEL_ZOOM_RATE).exp();
        self.emit_command(ViewCommand::Zoom { factor, pixel: Some(get_pointer_position(event)) });
    }

    fn handle_key_down(&self, event: &KeyboardEvent) {
        let command = match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            _ if let Some([right, up]) = consume_arrow_key(event) => {
                let delta = [KEY_STEP_PIXELS * right, -KEY_STEP_PIXELS * up];
                if event.shift_key() { ViewCommand::Pan(delta) } else { ViewCommand::Orbit(delta) }
            }
            "+" | "=" => ViewCommand::Zoom { factor: KEY_ZOOM_IN_FACTOR, pixel: None },
            "-" => ViewCommand::Zoom { factor: KEY_ZOOM_OUT_FACTOR, pixel: None },
            "f" | "F" => ViewCommand::ResetCamera,
            "Enter" => ViewCommand::Pick { pixel: None, is_additive: event.shift_key() },
            _ => return,
        };
        self.emit_command(command);
        event.prevent_default();
    }
}

fn get_pointer_position(event: &MouseEvent) -> [f64; 2] {
    [event.offset_x(), event.offset_y()].map(f64::from)
}
