//! The names that may stand at the cursor. The editor narrows them down by what has been typed.

use gen_lsp_types::{CompletionItem, CompletionItemKind as ItemKind};
use indexmap::IndexMap;

use super::cursor::Cursor;
use super::functions;
use super::hover::markdown;
use super::meaning::{Description, Meaning};
use crate::lang::clause_keys;
use crate::lang::outline::Sort;
use crate::model::KindId;

const KEYWORDS: &str = "property limit const function entity events import evidence let in test \
                        given expect holds passes if then else and or not exists forall with where \
                        true false unknown run host counter gauge fact derived one many";

pub fn completions(cursor: &Cursor<'_>) -> Vec<CompletionItem> {
    let mut offers = Offers { cursor, items: IndexMap::new() };
    match cursor.path_before() {
        Some(path) => {
            cursor.kind_of_path(path).into_iter().for_each(|kind| offers.add_members(kind))
        }
        None => offers.add_all_in_scope(),
    }
    let numbered = offers.items.into_values().enumerate();
    numbered
        .map(|(rank, item)| CompletionItem { sort_text: Some(format!("{rank:04}")), ..item })
        .collect()
}

/// Of two offers with one name, the first is kept.
struct Offers<'c, 'd> {
    cursor: &'c Cursor<'d>,
    items: IndexMap<String, CompletionItem>,
}

impl Offers<'_, '_> {
    fn add_all_in_scope(&mut self) {
        let cursor = self.cursor;
        for variable in cursor.variables() {
            self.add(variable.name, ItemKind::Variable, Some(Meaning::Variable(variable.place)));
        }
        if let Some(kind) = cursor.own_kind() {
            self.add_members(kind);
        }
        for (index, kind) in cursor.vocabulary().kinds.iter().enumerate() {
            self.add(&kind.name, ItemKind::Class, Some(Meaning::Kind(KindId(index))));
        }
        for name in functions::names() {
            self.add(name, ItemKind::Function, Some(Meaning::Native(name)));
        }
        for word in KEYWORDS.split_whitespace().chain(clause_keys::all()) {
            self.add(word, ItemKind::Keyword, None);
        }
        // The user's files are loaded last, and their names are the likelier ones.
        for declared in cursor.outline.declarations.iter().rev() {
            let kind = match declared.sort {
                Sort::Constant => ItemKind::Constant,
                Sort::Function => ItemKind::Function,
                Sort::Rule => ItemKind::Reference,
                Sort::Kind | Sort::Member(_) => continue,
            };
            let name = declared.name.text.rsplit('/').next().unwrap_or_default();
            self.add(name, kind, Some(Meaning::Declared(declared.name.place)));
        }
    }

    fn add_members(&mut self, kind: KindId) {
        for name in self.cursor.vocabulary().member_names(kind) {
            let meaning = Meaning::of_member(self.cursor, kind, name);
            let is_metric = matches!(meaning, Some(Meaning::Metric(_)));
            self.add(name, if is_metric { ItemKind::Field } else { ItemKind::Property }, meaning);
        }
        self.add("id", ItemKind::Field, None);
    }

    fn add(&mut self, name: &str, kind: ItemKind, meaning: Option<Meaning<'_>>) {
        let mut item =
            CompletionItem { label: name.into(), kind: Some(kind), ..Default::default() };
        if let Some(meaning) = meaning {
            let Description { signature, documentation } = meaning.describe(self.cursor);
            item.detail = Some(signature);
            item.documentation = Some(markdown(&documentation).into());
        }
        self.items.entry(name.into()).or_insert(item);
    }
}
