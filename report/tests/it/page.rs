//! `report.html` in a real browser.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::browser::Browser;
use crate::case::{Case, Written, hostile};

const OVERFLOWS: &str =
    "document.documentElement.scrollWidth > document.documentElement.clientWidth";

fn assert_self_contained(browser: &Browser) {
    let count =
        |method: &str| browser.events.iter().filter(|event| event["method"] == method).count();
    assert_eq!(count("Network.requestWillBeSent"), 1, "{:?}", browser.events);
    assert_eq!(
        count("Runtime.exceptionThrown") + count("Log.entryAdded"),
        0,
        "{:?}",
        browser.events
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_works_by_keyboard_in_the_dark_on_a_phone_and_on_paper() {
    let written = Written::new(&Case::billing().report());
    let mut browser = Browser::open(&written.folder.join("report.html"));
    assert_eq!((browser.visible(".module"), browser.visible(".finding")), (json!(3), json!(1)));
    ["/", "d", "a", "y"].into_iter().for_each(|key| browser.press(key));
    assert_eq!((browser.visible(".module"), browser.visible(".finding")), (json!(1), json!(0)));
    assert!(browser.eval("filtered.textContent").as_str().unwrap().contains("1 of 3 modules"));
    browser.press("Escape");
    assert_eq!(browser.visible(".module"), 3);
    browser.eval("document.querySelector('.module summary').focus()");
    browser.press("Enter");
    assert_eq!(browser.visible(".module table"), 2);

    let paper = "getComputedStyle(document.body).backgroundColor";
    let dark = json!([{ "name": "prefers-color-scheme", "value": "dark" }]);
    browser.send("Emulation.setEmulatedMedia", json!({ "features": dark }));
    assert_eq!(browser.eval(paper), "rgb(18, 21, 27)");
    let phone = json!({ "width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": false });
    browser.send("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(browser.eval(OVERFLOWS), false);

    browser.send("Emulation.setEmulatedMedia", json!({ "media": "print", "features": dark }));
    assert_eq!(browser.eval(paper), "rgb(255, 255, 255)");
    assert_eq!((browser.visible("nav"), browser.visible(".finding")), (json!(0), json!(2)));
    let pdf = browser.send("Page.printToPDF", json!({}));
    assert!(BASE64_STANDARD.decode(pdf["data"].as_str().unwrap()).unwrap().starts_with(b"%PDF"));
    assert_self_contained(&browser);
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_is_shown_and_not_run() {
    let written = Written::new(&hostile());
    let mut browser = Browser::open(&written.folder.join("report.html"));
    assert_eq!(
        browser.eval("[typeof pwned, document.scripts.length, document.images.length]"),
        json!(["undefined", 1, 0])
    );
    assert_eq!(
        browser.eval("document.body.innerText.includes('<script>window.pwned=1</script>')"),
        true
    );
    assert_eq!(browser.eval(OVERFLOWS), false);
    assert_self_contained(&browser);
}

#[test]
#[ignore = "needs Chromium"]
fn one_function_can_be_found_among_nine_hundred_modules() {
    let written = Written::new(&Case::large().report());
    let mut browser = Browser::open(&written.folder.join("report.html"));
    assert_eq!((browser.visible(".module"), browser.visible(".module tr")), (json!(900), json!(0)));
    browser.press("/");
    browser.send("Input.insertText", json!({ "text": "M899.f2" }));
    assert_eq!(
        (browser.visible(".module"), browser.visible(".module tbody tr")),
        (json!(1), json!(1))
    );
    browser.eval("document.querySelector('.graph a').dispatchEvent(new MouseEvent('click', { bubbles: true }))");
    assert_eq!(browser.visible(".module"), 900);
    assert_self_contained(&browser);
}
