//! Addresses, bits and the numbers that they stand for.

use heapwright_heap::{Heap, INF, JUNK, Repr, Scalar, Types, address};

use crate::random::Random;

fn scalar(repr: Repr, width: u32) -> Scalar {
    Scalar { ty: Types::INT, bit: 0, width, repr }
}

#[test]
fn an_address_names_its_object_from_either_side() {
    for object in [0, 7, address::MAX_OBJECTS - 1] {
        for offset in [-(1 << 23), -8, 0, (1 << 23) - 1] {
            let at = address::of(object).wrapping_add_signed(offset);
            assert_eq!(address::split(at), Some((object, offset)));
        }
    }
    for nowhere in [0, 4096, JUNK, JUNK & address::MASK, address::of(address::MAX_OBJECTS)] {
        assert_eq!(address::split(nowhere), None);
    }
    assert_eq!(Heap::default().locate(address::of(0)), None);
}

#[test]
fn setting_bits_changes_those_bits_alone() {
    let (mut random, mut heap) = (Random(1), Heap::default());
    let [below, object, above] = [5, 24, 8].map(|size| heap.allocate(Types::VOID, size));
    let mut model = [false; 192];
    for _ in 0..2000 {
        let width = 1 + random.below(64);
        let (bit, bits) = (random.below(193 - width), random.word());
        heap.set_bits(object, bit, width as u32, bits);
        (0..width).for_each(|i| model[(bit + i) as usize] = bits >> i & 1 == 1);
        assert_eq!(heap.bits(object, bit, width as u32), bits & u64::MAX >> (64 - width));
        assert!((0..192).all(|i| (heap.bits(object, i, 1) == 1) == model[i as usize]));
    }
    assert_eq!((heap.bits(below, 0, 40), heap.bits(above, 0, 64)), (0, 0));
}

#[test]
fn the_ends_of_a_range_survive_and_what_lies_beyond_does_not() {
    let integers = (1..=64).flat_map(|w| [scalar(Repr::Signed, w), scalar(Repr::Unsigned, w)]);
    let others = [scalar(Repr::Bool, 8), scalar(Repr::Float, 32), scalar(Repr::Float, 64)];
    for scalar in integers.chain(others) {
        let survives = |value| scalar.decode(scalar.encode(value)) == Some(value);
        let (low, high) = scalar.range().into_inner();
        assert!(survives(low) && survives(high), "{scalar:?}");
        assert!(!survives(low - 1) && !survives(high + 1), "{scalar:?}");
    }
}

#[test]
fn values_are_converted_as_c_converts_them() {
    assert_eq!(scalar(Repr::Signed, 3).decode(0b101), Some(-3));
    assert_eq!(scalar(Repr::Unsigned, 8).encode(-1), 255);
    assert_eq!([0, 2, 256].map(|value| scalar(Repr::Bool, 8).encode(value)), [0, 1, 1]);
    let tagged = scalar(Repr::Pointer { low: 2 }, 62);
    assert_eq!(tagged.decode(tagged.encode(0x1003)), Some(0x1000));
}

#[test]
fn only_whole_and_infinite_floats_are_numbers() {
    let double = scalar(Repr::Float, 64);
    assert_eq!(double.decode((-4.0f64).to_bits()), Some(-4));
    assert_eq!(double.decode(double.encode(-INF)), Some(-INF));
    for float in [0.5, f64::NAN, 1e300] {
        assert_eq!(double.decode(float.to_bits()), None);
    }
}
