//! What an editor needs to know of one file, which may have errors: those, and what is declared.

use super::ast::{Item, Name};
use super::load::Loaded;
use super::{BuiltIns, Diagnostic, Place, Program, ReadNamed, SourceFile, Tests, builtin};

pub struct Outline {
    /// It has the whole vocabulary, but of the rules only those in the file that have no errors.
    pub program: Program,
    /// The file's index among the program's.
    pub file: usize,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub declarations: Vec<Declared>,
}

pub struct Declared {
    pub sort: Sort,
    pub name: Name,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Sort {
    Constant,
    Function,
    Kind,
    Rule,
    /// A metric or a relation of the kind with this name.
    Member(String),
}

impl Outline {
    /// `neighbours` are the files that will be loaded with it.
    pub fn new(file: SourceFile, neighbours: Vec<SourceFile>, read: ReadNamed<'_>) -> Self {
        let index = builtin::rule_files().len();
        let loaded =
            Loaded::new([vec![file], neighbours].concat(), BuiltIns::All, Tests::LeftOut, read);
        let checked = super::check_loaded(&loaded, BuiltIns::All, Some(index));
        let declarations = loaded.items.iter().flat_map(|(_, item)| declared_by(item)).collect();
        let program = Program { files: loaded.files, ..checked.program };
        let warnings = [checked.warnings, program.unsupplied_rules()].concat();
        Self { program, file: index, errors: checked.errors, warnings, declarations }
    }

    /// The declaration that a name of this sort means in the file.
    pub fn find(&self, sort: &Sort, name: &str) -> Option<&Name> {
        // A rule's id may have its pack's name before it.
        let is_meant = |declared: &&Declared| {
            declared.sort == *sort && declared.name.text.rsplit('/').next() == Some(name)
        };
        let namesakes: Vec<&Declared> = self.declarations.iter().filter(is_meant).collect();
        let places: Vec<Place> = namesakes.iter().map(|declared| declared.name.place).collect();
        let nearest = self.program.references.nearest(&self.program.files, self.file, &places);
        Some(&namesakes[*nearest.first()?].name)
    }
}

fn declared_by(item: &Item) -> Vec<Declared> {
    let Some(name) = item.name() else { return Vec::new() };
    let sort = match item {
        Item::Constant(_) => Sort::Constant,
        Item::Function(_) => Sort::Function,
        Item::Entity(_) => Sort::Kind,
        _ => Sort::Rule,
    };
    let mut declared = vec![Declared { sort, name: name.clone() }];
    let Item::Entity(entity) = item else { return declared };
    let mut add_member = |kind: &Name, member: &Name| {
        declared.push(Declared { sort: Sort::Member(kind.text.clone()), name: member.clone() });
    };
    for metric in &entity.metrics {
        add_member(name, &metric.name);
    }
    for relation in &entity.relations {
        add_member(name, &relation.name);
        if let Some(inverse) = &relation.inverse {
            add_member(&relation.target, &inverse.name);
        }
    }
    declared
}
