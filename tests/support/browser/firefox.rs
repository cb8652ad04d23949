//! Drives headless Firefox over Marionette, on a loopback port that Firefox chooses.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Browser, Pointer};

const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("toolkit.legacyUserProfileCustomizations.stylesheets", true);
user_pref("dom.w3c_touch_events.enabled", 1);
user_pref("network.dns.disabled", true);
"#;
/// Without this, its toolbars keep the window wider than a phone.
const WINDOW_STYLE: &str = ":root { min-width: 0 !important } #navigator-toolbox { display: none }";

pub struct Firefox {
    child: Child,
    connection: BufReader<TcpStream>,
}

impl Firefox {
    /// It keeps its profile in this folder.
    pub fn start(folder: &Path) -> Self {
        let profile = folder.join("firefox");
        fs::create_dir_all(profile.join("chrome")).unwrap();
        fs::write(profile.join("user.js"), PREFERENCES).unwrap();
        fs::write(profile.join("chrome/userChrome.css"), WINDOW_STYLE).unwrap();
        let mut child = Command::new("firefox-esr")
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(&profile)
            .env("HOME", &profile)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("firefox-esr is installed");
        let port: u16 = loop {
            let written = fs::read_to_string(profile.join("MarionetteActivePort"));
            if let Ok(port) = written.unwrap_or_default().trim().parse() {
                break port;
            }
            assert!(child.try_wait().unwrap().is_none(), "Firefox has gone");
            sleep(Duration::from_millis(50));
        };
        let connection = BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap());
        let mut firefox = Self { child, connection };
        let _greeting = firefox.receive();
        firefox.call("WebDriver:NewSession", &json!({}));
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        length.pop();
        let mut message = vec![0; String::from_utf8(length).unwrap().parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, command: &str, parameters: &Value) -> Value {
        let request = json!([0, 1, command, parameters]).to_string();
        let message = format!("{}:{request}", request.len());
        self.connection.get_mut().write_all(message.as_bytes()).unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{request}: {}", reply[2]);
        reply[3]["value"].take()
    }

    fn perform(&mut self, source: &Value) {
        self.call("WebDriver:PerformActions", &json!({ "actions": [source] }));
    }
}

impl Browser for Firefox {
    fn open(&mut self, page: &Path) {
        self.call("WebDriver:Navigate", &json!({ "url": format!("file://{}", page.display()) }));
    }

    fn value(&mut self, expression: &str) -> Value {
        let script = json!({ "script": format!("return ({expression});"), "args": [] });
        self.call("WebDriver:ExecuteScript", &script)
    }

    fn set_width(&mut self, width: u32) {
        self.call("WebDriver:SetWindowRect", &json!({ "width": width, "height": 900 }));
    }

    fn stroke(&mut self, pointer: Pointer, from: [f64; 2], to: [f64; 2]) {
        let kind = if pointer == Pointer::Mouse { "mouse" } else { "touch" };
        let move_to = |[x, y]: [f64; 2]| json!({ "type": "pointerMove", "x": x, "y": y });
        let button = |change: &str| json!({ "type": change, "button": 0 });
        let steps = [move_to(from), button("pointerDown"), move_to(to), button("pointerUp")];
        self.perform(&json!({
            "type": "pointer", "id": kind, "parameters": { "pointerType": kind }, "actions": steps,
        }));
    }

    fn press(&mut self, key: &str) {
        // WebDriver has a character of private use for each named key.
        let value = match key {
            "Enter" => "\u{e006}",
            "Escape" => "\u{e00c}",
            "ArrowRight" => "\u{e014}",
            "ArrowDown" => "\u{e015}",
            character => character,
        };
        let steps = ["keyDown", "keyUp"].map(|change| json!({ "type": change, "value": value }));
        self.perform(&json!({ "type": "key", "id": "keys", "actions": steps }));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
