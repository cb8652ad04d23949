//! `xio rules fmt`.

use std::fs;

use regex::Regex;

use crate::support::{Folder, Random, files_under, project, shell, xio};

#[test]
fn the_built_in_rules_and_the_cookbook_are_formatted() {
    xio(project(), "rules fmt --check rules examples/cookbook").exits(0);
}

#[test]
fn a_file_takes_the_one_style_and_keeps_its_comments() {
    let written = "# Größe\r\nCONST   A=1 ;// why\r\n\r\n\r\n/// Slow.\r\nPROPERTY p(Disk d){LET x=-d.latency*2;IN \
                   condition:!(x>5 ms)&&d.id in[\"a\",\"b\"];\r\n/* last */}";
    let expected = "# Größe
const A = 1; // why

/// Slow.
property p (Disk d) {
  let x = -d.latency * 2; in
  condition: not (x > 5 ms) and d.id in [\"a\", \"b\"];
  /* last */
}
";
    let folder = Folder::with(&[("p.asl", written)]);
    folder.xio("rules fmt --check p.asl").exits(1).says("p.asl is not formatted");
    assert_eq!(folder.read("p.asl"), written);
    folder.xio("rules fmt p.asl").exits(0);
    assert_eq!(folder.read("p.asl"), expected.replace('\n', "\r\n"));
    folder.xio("rules fmt --check p.asl").exits(0);
}

#[test]
fn a_file_that_cannot_be_formatted_is_left_as_it_is() {
    let folder = Folder::with(&[("broken.asl", "const  A = ;")]);
    folder.xio("rules fmt broken.asl").exits(2).says("expected a value");
    assert_eq!(folder.read("broken.asl"), "const  A = ;");
    folder.write("latin.asl", b"const  A = 1; // Gr\xf6\xdfe");
    folder.xio("rules fmt latin.asl").exits(2).says("not UTF-8");
    assert!(fs::read(folder.path().join("latin.asl")).unwrap().ends_with(b"\xf6\xdfe"));
}

/// Puts random space and numbered comments at the spaces between words, outside texts, comments
/// and the phrases that allow only one space. Gives the comments too.
fn scrambled(text: &str, random: &mut Random) -> (String, Vec<String>) {
    let pieces = r#"(?s)""".*?"""|"(?:\\.|[^"\\])*"|//[^\n]*\n|_\d+|\d ?[a-zA-Z%]+(?: IOPS)?|not checked|does not apply|such\s+that|in \[|not in|\s+"#;
    let mut comments = Vec::new();
    let replace = |found: &regex::Captures<'_>| {
        if !found[0].trim().is_empty() {
            return found[0].to_owned();
        }
        let mark = format!("é{}é", comments.len());
        let filler = match random.below(40) {
            0 => format!(" // {mark}\n"),
            1 => format!("\n\n# {mark}\n\n"),
            2 => format!(" /* {mark} */ "),
            3 => format!("\n/* {mark}\n  more */"),
            _ => return (*random.pick(&[" ", " ", "  \t", "\n", "\n\n\n"])).to_owned(),
        };
        comments.push(mark);
        filler
    };
    let scrambled = Regex::new(pieces).unwrap().replace_all(text, replace).into_owned();
    (scrambled, comments)
}

/// The built-in rules are the sample.
#[test]
fn formatting_keeps_comments_and_words_and_is_idempotent() {
    let mut sources = files_under(&project().join("rules"));
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "asl"));
    let added = Regex::new(r"(?://|#) é\d+é|/\* é\d+é\s*(?:more )?\*/|\s").unwrap();
    for seed in 0..4 {
        let mut random = Random(seed);
        let folder = Folder::with(&[]);
        let mut comments = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let (text, marks) = scrambled(&fs::read_to_string(source).unwrap(), &mut random);
            folder.write(&format!("{index}.asl"), text);
            comments.push(marks);
        }
        folder.xio("rules fmt .").exits(0);
        folder.xio("rules fmt --check .").exits(0);
        for (index, marks) in comments.iter().enumerate() {
            let formatted = folder.read(&format!("{index}.asl"));
            let mut rest = formatted.as_str();
            for mark in marks {
                rest = rest.split_once(mark).expect("each comment is kept, in order").1;
            }
            // With the added comments and all space gone, the text is the one that it was.
            let original = fs::read_to_string(&sources[index]).unwrap();
            assert!(added.replace_all(&formatted, "") == added.replace_all(&original, ""));
        }
    }
}

#[test]
fn formatted_rules_pass_the_tests_that_they_passed_before() {
    let folder = Folder::with(&[]);
    let archive = project().join("tests/formats/rules-0.1.0.tar.gz");
    shell(folder.path(), &format!("tar xzf '{}'", archive.display())).exits(0);
    let results = || {
        shell(folder.path(), "for file in $(find . -name '*.asl' -path '*storage*' | sort); do xio rules test $file; done").out
    };
    let before = results();
    assert!(before.contains(" passed"), "{before}");
    folder.xio("rules fmt .").exits(0).says("Formatted");
    assert_eq!(results(), before);
}
