//! HPROF dumps that are written here, from the format's description, and then garbled.

use std::path::Path;

use heapwright_dump::{Options, Reader, list};

const NAMES: [&str; 8] =
    ["java/lang/Object", "demo/Node", "[Ldemo/Node;", "next", "key", "head", "all", "bytes"];
const OBJECT: u8 = 2;
const INT: u8 = 10;

struct Writer {
    bytes: Vec<u8>,
    width: usize,
}

impl Writer {
    fn number(&mut self, value: u64, width: usize) -> &mut Self {
        self.bytes.extend(&value.to_be_bytes()[8 - width..]);
        self
    }

    fn ids(&mut self, ids: &[u64]) -> &mut Self {
        ids.iter().fold(self, |out, &id| out.number(id, out.width))
    }

    fn byte(&mut self, value: u8) -> &mut Self {
        self.number(value.into(), 1)
    }

    fn record(&mut self, tag: u8, write: impl FnOnce(&mut Writer)) {
        let mut body = Writer { bytes: Vec::new(), width: self.width };
        write(&mut body);
        self.byte(tag).number(0, 4).number(body.bytes.len() as u64, 4).bytes.extend(body.bytes);
    }

    /// Up to its count of static fields.
    fn class(&mut self, id: u64, above: u64) -> &mut Self {
        self.byte(0x20).ids(&[id]).number(0, 4).ids(&[above, 0, 0, 0, 0, 0]).number(0, 6)
    }
}

/// Three nodes in a list, with the keys 0 to 2, an array of them, and an array of bytes.
fn dump(width: usize) -> Vec<u8> {
    let mut out = Writer { bytes: b"JAVA PROFILE 1.0.2\0".into(), width };
    out.number(width as u64, 4).number(0, 8);
    for (name, id) in NAMES.iter().zip(1..) {
        out.record(0x01, |out| out.ids(&[id]).bytes.extend(name.bytes()));
    }
    for id in 1..=3 {
        out.record(0x02, |out| _ = out.number(id, 4).ids(&[id << 8]).number(0, 4).ids(&[id]));
    }
    out.record(0x1c, |out| {
        out.class(0x100, 0).number(0, 4).class(0x300, 0x100).number(0, 4);
        out.class(0x200, 0x100).number(3, 2);
        for (name, value) in [(6, 0x1000), (7, 0x2000), (8, 0x3000)] {
            out.ids(&[name]).byte(OBJECT).ids(&[value]);
        }
        out.number(2, 2).ids(&[4]).byte(OBJECT).ids(&[5]).byte(INT);
        for (key, (id, next)) in (0..).zip([(0x1000, 0x1020), (0x1020, 0x1040), (0x1040, 0)]) {
            out.byte(0x21).ids(&[id]).number(0, 4).ids(&[0x200]).number(width as u64 + 4, 4);
            out.ids(&[next]).number(key, 4);
        }
        out.byte(0x22).ids(&[0x2000]).number(0, 4).number(2, 4).ids(&[0x300, 0x1040, 0x1000]);
        out.byte(0x23).ids(&[0x3000]).number(0, 4).number(3, 4).byte(8).number(0x010203, 3);
        out.byte(0x05).ids(&[0x200]);
    });
    out.record(0x2c, |_| {});
    out.bytes
}

/// The values of some expressions, and how many objects the static fields reach.
fn read(path: &Path, bytes: &[u8]) -> Option<(Vec<i128>, usize)> {
    std::fs::write(path, bytes).unwrap();
    let entries = list(&[path.into()]).ok()?;
    let (mut reader, _) = Reader::open(entries.first()?, &Options::default()).ok()?;
    let dump = reader.read(&entries[0]).ok()?;
    let roots = reader.roots(&dump, &[]).ok()?;
    let objects = reader.cut(&dump, &roots).addresses.len();
    let texts = ["head.next.key", "all[0].key", "bytes[2]"].map(|of| format!("demo.Node.{of}"));
    Some((reader.roots(&dump, &texts).ok()?.iter().map(|root| root.value).collect(), objects))
}

#[test]
fn ids_of_either_width_are_read() {
    let folder = tempfile::tempdir().unwrap();
    for width in [4, 8] {
        assert_eq!(read(&folder.path().join("dump"), &dump(width)), Some((vec![1, 2, 3], 5)));
    }
}

/// `HEAPWRIGHT_FUZZ` sets the number of rounds.
#[test]
fn short_dumps_are_refused_and_garbled_ones_survived() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(150, |rounds| rounds.parse().unwrap());
    let (folder, whole, mut seed) = (tempfile::tempdir().unwrap(), dump(4), 1u64);
    let path = &folder.path().join("dump");
    for length in (0..whole.len()).step_by(7) {
        assert_eq!(read(path, &whole[..length]), None, "{length} bytes");
    }
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    let mut garble = |_| {
        let mut bytes = whole.clone();
        for _ in 0..=random(3) {
            bytes[random(whole.len())] = [0, 1, 2, 0x10, 0xff, random(256) as u8][random(6)];
        }
        read(path, &bytes).is_some()
    };
    let read = (0..rounds).filter(|&round| garble(round)).count();
    assert!(0 < read && read < rounds, "{read} were read");
}
