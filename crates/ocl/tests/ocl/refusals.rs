//! Bad models get an error at the right place.

use heapwright_ocl::{load_text, read_text};

#[test]
fn each_error_points_at_its_cause() {
    let cases = [
        ("class A attributes x : Integr end", "Integr", "there is no type"),
        ("class A < B end class B < A end", "A", "inherits from itself"),
        ("class A end class A end", "A", "declared twice"),
        ("class A attributes x : Integer", "", "expected a member of `A`, or `end`"),
        ("class A end association R between A[1] A[1] end", "A[1]", "already has a role `a`"),
        ("class A end association R between A[2..1] A[1] end", "2..1", "empty"),
        ("class A end constraints context A inv: 1", "1", "expected `Boolean`"),
        ("class A end constraints context A inv: self.nme = 1", "nme", "has no property"),
        ("class A end constraints context A inv: 'a = 1", "'", "never ends"),
        ("class A end constraints context A inv: 1 != 2", "!", "OCL has `<>`"),
        ("class A end constraints context A inv: 99999999999 > 0", "99999999999", "too large"),
        ("class A operations f() : Integer = 'a' end", "'a'", "expected `Integer`"),
        ("class A end /* no end", "/", "never ends"),
    ];
    for (text, place, message) in cases {
        let rejected = load_text("m.use".as_ref(), &format!("model M\n{text}")).unwrap_err();
        let error = &rejected.diagnostics[0];
        assert!(error.message.contains(message), "{text}: {}", error.message);
        assert_eq!(rejected.sources.text(error.span.unwrap()), place, "{text}");
    }
}

#[test]
fn text_is_read_however_it_was_saved() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "-- Größe\nmodel M\n");
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let latin = Vec::from_iter(text.replace('\n', "\r\n").chars().map(|c| c as u8));
    for bytes in [utf16, latin, format!("\u{feff}{text}").into(), text.replace('\n', "\r").into()] {
        std::fs::write(folder.path().join("m.use"), bytes).unwrap();
        assert_eq!(read_text(&folder.path().join("m.use"), 100).unwrap(), text);
    }
}
