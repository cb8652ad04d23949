//! Real browsers, worked as a reader would work them.

mod chromium;
mod firefox;

use std::path::Path;

use serde_json::Value;

pub use chromium::Chromium;
pub use firefox::Firefox;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointer {
    Mouse,
    Finger,
}

pub trait Browser {
    fn open(&mut self, page: &Path);

    fn value(&mut self, expression: &str) -> Value;

    /// In CSS pixels.
    fn set_width(&mut self, width: u32);

    /// Puts the pointer down at one place in the window, and lifts it at another.
    fn stroke(&mut self, pointer: Pointer, from: [f64; 2], to: [f64; 2]);

    /// `key` is a character, or a name such as `ArrowRight`.
    fn press(&mut self, key: &str);

    /// The place in the window that is this share of the way across an element, half way down it.
    fn place(&mut self, selector: &str, share: f64) -> [f64; 2] {
        let place = self.value(&format!(
            "(element => {{
                element.scrollIntoView({{block: 'center'}});
                const box = element.getClientRects()[0];
                return [Math.round(box.x + {share} * box.width), Math.round(box.y + box.height / 2)];
            }})(document.querySelector({selector:?}))"
        ));
        serde_json::from_value(place).unwrap()
    }

    /// Whatever hides the element takes the tap.
    fn tap(&mut self, pointer: Pointer, selector: &str, share: f64) {
        let place = self.place(selector, share);
        self.stroke(pointer, place, place);
    }

    fn click(&mut self, selector: &str) {
        self.tap(Pointer::Mouse, selector, 0.5);
    }

    fn text(&mut self, selector: &str) -> String {
        let text = self.value(&format!("document.querySelector({selector:?}).textContent"));
        text.as_str().unwrap().trim().into()
    }

    fn number(&mut self, expression: &str) -> f64 {
        self.value(expression).as_f64().unwrap_or_else(|| panic!("{expression} is no number"))
    }
}
