//! Seeded random expressions, against arithmetic that is done here.

use crate::support::{Folder, Random, is_near};

/// With its size in base units, and its powers of bytes and seconds.
const UNITS: [(&str, f64, [i32; 2]); 9] = [
    ("", 1.0, [0, 0]),
    ("%", 0.01, [0, 0]),
    (" B", 1.0, [1, 0]),
    (" KiB", 1024.0, [1, 0]),
    (" Mb", 125e3, [1, 0]),
    (" ms", 1e-3, [0, 1]),
    (" min", 60.0, [0, 1]),
    (" GB/s", 1e9, [1, -1]),
    (" kHz", 1e3, [0, -1]),
];

struct Term {
    text: String,
    value: f64,
    /// `None` where it adds unlike things.
    powers: Option<[i32; 2]>,
    /// How tightly its last operator binds.
    binding: u8,
}

/// Written with only the brackets that precedence needs.
fn term(random: &mut Random, depth: u32) -> Term {
    if depth == 0 || random.below(4) == 0 {
        let (amount, &(unit, scale, powers)) = (1 + random.below(999), random.pick(&UNITS));
        return Term {
            text: format!("{amount}{unit}"),
            value: amount as f64 * scale,
            powers: Some(powers),
            binding: 2,
        };
    }
    let (left, right) = (term(random, depth - 1), term(random, depth - 1));
    let both = left.powers.zip(right.powers);
    let (sign, binding, value, powers) = match random.below(5) {
        0 => ('+', 0, left.value + right.value, both.and_then(|(a, b)| (a == b).then_some(a))),
        1 | 2 => ('*', 1, left.value * right.value, both.map(|(a, b)| [a[0] + b[0], a[1] + b[1]])),
        _ => ('/', 1, left.value / right.value, both.map(|(a, b)| [a[0] - b[0], a[1] - b[1]])),
    };
    let side = |term: Term, least| {
        if term.binding < least { format!("({})", term.text) } else { term.text }
    };
    Term {
        text: format!("{} {sign} {}", side(left, binding), side(right, binding + 1)),
        value,
        powers,
        binding,
    }
}

#[test]
fn values_and_units_follow_the_algebra() {
    let mut random = Random(1);
    let (sound, unsound): (Vec<Term>, Vec<Term>) =
        (0..400).map(|_| term(&mut random, 3)).partition(|term| term.powers.is_some());
    let tests = sound.iter().map(|Term { text, value, powers, .. }| {
        let factors = powers.unwrap().into_iter().zip(["1 B", "1 s"]).map(|(power, unit)| {
            format!(" {} {unit}", if power < 0 { '/' } else { '*' })
                .repeat(power.unsigned_abs() as usize)
        });
        format!(
            "test {text:?} {{ expect near({text}, {value:e}{}, 1e-9); }}\n",
            factors.collect::<String>()
        )
    });
    let folder = Folder::with(&[("sound.asl", &tests.collect::<String>())]);
    folder.xio("rules test sound.asl").exits(0).says(&format!("{} passed", sound.len()));

    let constants =
        unsound[..40].iter().enumerate().map(|(n, term)| format!("const C{n} = {};\n", term.text));
    folder.write("unsound.asl", constants.collect::<String>());
    let errors = folder.xio("rules check unsound.asl").exits(2).err;
    (1..=40)
        .for_each(|line| assert!(errors.contains(&format!("unsound.asl:{line}:")), "line {line}"));
}

/// Three figures are printed, so half a percent may be lost.
#[test]
fn what_is_printed_reads_back() {
    let (mut random, folder) = (Random(2), Folder::with(&[]));
    for &(unit, scale, _) in UNITS.iter().cycle().take(27) {
        let amount = (1 + random.below(99_999)) as f64 * 10_f64.powi(random.below(5) as i32 - 3);
        let printed = folder.xio(&format!("eval '{amount}{unit}'")).exits(0).out;
        let read = folder.xio(&format!("eval '{}' --format json", printed.trim())).exits(0).json();
        let value = read.0["value"].as_f64().unwrap();
        assert!(is_near(value, amount * scale, 0.005), "{amount}{unit} is printed as {printed}");
    }
}
