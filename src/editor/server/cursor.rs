//! What the words around a position refer to. It reads the text itself and parses nothing, so it
//! works alike in ASL, in YAML, in a template, and in a rule that is half written.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::lang::outline::Outline;
use crate::lang::{Place, is_part_of_word};
use crate::model::{KindId, Origin, Vocabulary, kind};

/// A variable may be defined by another, and that by a third. This bounds the chain.
const MAX_HOPS: usize = 16;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant that the tests compile")
}

/// The line on which a declaration begins, in ASL or in YAML.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im)^(?:(?:property|limit|technique|experiment|function|const|entity|events)\s| {0,4}- +name:|\w+:)",
    )
});
/// `entity Queue`, or the `- name: Queue` of YAML.
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?i:entity)| *- +name:) +(\w+)"));
/// `Disk d`, where the first word may be a kind.
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[(,\[:-]\s*([A-Z]\w*|float|int|bool|text) +(\w+)"));
/// `d in j.disks`, where the set may begin as `{x in j.disks ...`.
static MEMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\w+) +(?i:in) +(?:\{ *\w+ +in +)?([\w.]+)"));
/// `name = value` or `name: value`, with the path that the value begins with, or that it picks from.
static LET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|[\s;])(\w+) *(?:=\s+|: +)(?:(?:first\(|\{) *\w+ +in +|unique\()?([\w.]*)")
});

pub struct Cursor<'d> {
    pub outline: &'d Outline,
    text: &'d str,
    /// The word that the position is in or just after. It may be empty.
    word: Range<usize>,
    /// The declaration that the position is in.
    declaration: Range<usize>,
}

/// A parameter, a `let`, or the member of a set.
pub struct Variable<'d> {
    pub name: &'d str,
    pub place: Place,
    /// The name of its kind, or the path that leads to its entities.
    source: &'d str,
}

impl<'d> Cursor<'d> {
    pub fn new(text: &'d str, offset: usize, outline: &'d Outline) -> Self {
        let start = text[..offset].trim_end_matches(is_part_of_word).len();
        let end = text.len() - text[offset..].trim_start_matches(is_part_of_word).len();
        let mut declaration = 0..text.len();
        for found in DECLARATION.find_iter(text) {
            if found.start() > offset {
                declaration.end = found.start();
                break;
            }
            declaration.start = found.start();
        }
        Self { outline, text, word: start..end, declaration }
    }

    pub fn vocabulary(&self) -> &'d Vocabulary {
        &self.outline.program.vocabulary
    }

    pub fn word(&self) -> &'d str {
        &self.text[self.word.clone()]
    }

    pub fn offset(&self) -> usize {
        self.word.start
    }

    pub fn is_called(&self) -> bool {
        self.text[self.word.end..].starts_with('(')
    }

    /// The path before the word, if a dot joins the two: `d.pci` in `d.pci.speed`.
    pub fn path_before(&self) -> Option<&'d str> {
        let before = self.text[..self.word.start].strip_suffix('.')?;
        let is_in_path = |character| is_part_of_word(character) || ".[]".contains(character);
        let path = &before[before.trim_end_matches(is_in_path).len()..];
        Some(path.trim_start_matches('['))
    }

    /// The whole line that the position is on.
    pub fn line(&self) -> &'d str {
        let start = self.text[..self.word.start].rfind('\n').map_or(0, |line_end| line_end + 1);
        self.text[start..].lines().next().unwrap_or_default()
    }

    /// The kind whose declaration the position is in. Its members need no prefix there.
    pub fn own_kind(&self) -> Option<KindId> {
        let named = ENTITY.captures(&self.text[self.declaration.clone()])?;
        self.vocabulary().kind_named(&named[1])
    }

    /// The variables of the declaration. Of two with one name, the one that is meant comes first.
    pub fn variables(&self) -> Vec<Variable<'d>> {
        let start = self.declaration.start;
        let text = &self.text[self.declaration.clone()];
        let mut variables = Vec::new();
        for (pattern, name_group, source_group) in
            [(&MEMBER, 1, 2), (&PARAMETER, 2, 1), (&LET, 1, 2)]
        {
            for found in pattern.captures_iter(text) {
                let (Some(name), Some(source)) = (found.get(name_group), found.get(source_group))
                else {
                    continue;
                };
                let place = Place {
                    file: self.outline.file,
                    start: start + name.start(),
                    end: start + name.end(),
                };
                variables.push(Variable { name: name.as_str(), place, source: source.as_str() });
            }
        }
        variables.retain(|variable| self.is_variable(variable));
        // In `sum(d.iops where d in Disk)` the member is named after its use, so the nearest counts.
        variables.sort_by_key(|variable| variable.place.start.abs_diff(self.word.start));
        variables
    }

    /// The patterns also find the keys of clauses, the members of an entity, and words of prose.
    fn is_variable(&self, variable: &Variable<'_>) -> bool {
        let Place { start, end, .. } = variable.place;
        let after = self.text[end..].trim_start_matches(' ');
        let before = &self.text[self.declaration.start..start];
        if after.starts_with(':') {
            return is_under_let_key(before);
        }
        if after.starts_with('=') {
            return self.own_kind().is_none() && !before.ends_with("const ");
        }
        let first = variable.source.split('.').next().unwrap_or_default();
        variable.source.contains('.')
            || self.vocabulary().kind_named(first).is_some()
            || ["float", "int", "bool", "text"].contains(&first)
            || (after.starts_with("in ") && before.ends_with(['(', '{']))
            || ["where ", "exists ", "forall "].iter().any(|word| before.ends_with(word))
    }

    /// The kind of the entities that a path such as `j.disks[1].pci` leads to.
    pub fn kind_of_path(&self, path: &str) -> Option<KindId> {
        self.follow(path, &self.variables(), MAX_HOPS)
    }

    fn follow(&self, path: &str, variables: &[Variable<'_>], hops_left: usize) -> Option<KindId> {
        let vocabulary = self.vocabulary();
        let mut names = path.split('.').map(|hop| hop.split('[').next().unwrap_or_default());
        let step = |kind, name| {
            Some(vocabulary.relation(vocabulary.relation_named(kind, name, Origin::User)?).to)
        };
        let first = names.find(|&name| name != "baseline")?;
        let start = match variables.iter().find(|variable| variable.name == first) {
            Some(variable) => self.follow(variable.source, variables, hops_left.checked_sub(1)?),
            None if first == "run" => vocabulary.kind_with_id(kind::EXPERIMENT),
            None if first == "host" => vocabulary.kind_with_id(kind::HOST),
            None if first == "self" => self.own_kind(),
            None => vocabulary.kind_named(first).or_else(|| step(self.own_kind()?, first)),
        };
        names.try_fold(start?, step)
    }
}

/// Whether the YAML key that follows this text is one of those under `let:`.
fn is_under_let_key(before: &str) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let (earlier, own_line) = before.rsplit_once('\n').unwrap_or_default();
    let mut outer = earlier.lines().rev().filter(|line| !line.trim().is_empty());
    let parent = outer.find(|line| indentation(line) < indentation(own_line));
    own_line.trim_start().starts_with("let:") || parent.is_some_and(|line| line.trim() == "let:")
}
