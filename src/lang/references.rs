//! Which files name which, and so which of several declarations a name means.

use std::cmp::Reverse;
use std::path::Path;

use super::source::{Place, SourceFile};
use crate::model::Origin;

/// Why a rule file names another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Import,
    Template,
}

/// Reads the file that a rule file names, or says why not. However a rule file is reached, it must
/// come back under one name.
pub type ReadNamed<'r> = &'r dyn Fn(&SourceFile, &str, Purpose) -> Result<SourceFile, String>;

#[derive(Clone, Debug)]
pub struct Reference {
    /// This and `to` are indices into the program's files.
    pub from: usize,
    pub to: usize,
    /// The path as it was written.
    pub written: String,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, Default)]
pub struct References(pub Vec<Reference>);

/// How far a declaration is from the use of its name. The nearest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    /// It is this many imports away, or in the same file.
    Imports(usize),
    /// It is in another of the user's files, whose path begins with this many of the same folders.
    SharedFolders(Reverse<usize>),
    BuiltIn,
    /// As `SharedFolders`, but one of the two files takes part in imports. Such files say what
    /// they need, so they neither shadow a built-in name for others nor have one shadowed.
    Unrelated(Reverse<usize>),
}

impl References {
    /// The indices of the declarations that are nearest to a use in the file `from`.
    pub fn nearest(&self, files: &[SourceFile], from: usize, declared: &[Place]) -> Vec<usize> {
        if declared.len() <= 1 {
            return (0..declared.len()).collect();
        }
        // A template sees what its rule's file sees.
        let is_template =
            |reference: &&Reference| reference.to == from && reference.purpose == Purpose::Template;
        let from = self.0.iter().find(is_template).map_or(from, |reference| reference.from);
        let steps = self.steps_from(from, files.len());
        let distance = |place: &Place| match steps[place.file] {
            Some(steps) => Distance::Imports(steps),
            None => self.distance_without_import(files, from, place.file),
        };
        let distances: Vec<Distance> = declared.iter().map(distance).collect();
        let least = distances.iter().min();
        (0..declared.len()).filter(|&index| Some(&distances[index]) == least).collect()
    }

    /// For each file, the fewest imports that lead to it.
    fn steps_from(&self, start: usize, file_count: usize) -> Vec<Option<usize>> {
        let edges = self.imports().map(|import| (import.from, import.to));
        let mut graph = petgraph::graphmap::DiGraphMap::<usize, ()>::from_edges(edges);
        graph.add_node(start);
        let reached = petgraph::algo::dijkstra(&graph, start, None, |_| 1);
        (0..file_count).map(|file| reached.get(&file).copied()).collect()
    }

    fn distance_without_import(&self, files: &[SourceFile], from: usize, to: usize) -> Distance {
        if files[to].origin == Origin::BuiltIn {
            return Distance::BuiltIn;
        }
        let shared = Reverse(shared_components(&[&files[from].name, &files[to].name]));
        let takes_part =
            |file| self.imports().any(|import| [import.from, import.to].contains(&file));
        if takes_part(from) || takes_part(to) {
            Distance::Unrelated(shared)
        } else {
            Distance::SharedFolders(shared)
        }
    }

    fn imports(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter(|reference| reference.purpose == Purpose::Import)
    }
}

/// How many components all of these paths begin with.
pub fn shared_components(paths: &[&str]) -> usize {
    let Some(first) = paths.first() else { return 0 };
    let is_shared = |&(index, component): &(usize, _)| {
        paths.iter().all(|path| Path::new(path).iter().nth(index) == Some(component))
    };
    Path::new(first).iter().enumerate().take_while(is_shared).count()
}
