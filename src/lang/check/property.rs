//! Properties, with each of their kinds of evidence, and limits.

use super::clauses::Clauses;
use super::signature::Variables;
use super::{Checked, Checker, Scope, check_all, undeclared};
use crate::lang::ast::{Argument, Declaration, Evidence, Name};
use crate::lang::clause_keys;
use crate::lang::packs::RuleSort;
use crate::lang::program::{Case, Expr, Level, Limit, Op, Property, Target, Type};
use crate::lang::source::Diagnostic;
use crate::model::{Activity, Origin, Unit};

impl Checker<'_> {
    pub(super) fn property(&mut self, origin: Origin, declared: &Declaration) -> Checked<Property> {
        let body = &declared.body;
        self.check_keys(body, &[clause_keys::OF_PROPERTY, clause_keys::OF_CASE].concat());
        let Variables { subject, scope, signature } = self.variables(origin, declared)?;
        let clauses = Clauses::of(declared, &scope);
        let cases = self.cases(&body.evidence, &clauses);
        let tests = check_all(body.tests.iter().map(|test| self.test(test, &scope, Some(subject))));
        let tags = self.words(&clauses, "tags", |_, tag| Ok(tag.text));
        let source = self.text(&clauses, "source");
        let topic = self.text(&clauses, "topic");
        let how = self.prose(&clauses, "how");
        self.warn_of_unused_lets(declared, &scope);
        Ok(Property {
            id: declared.name.text.clone(),
            doc: declared.doc.clone(),
            origin,
            place: declared.place,
            signature: signature?,
            source: source?.map(|text| text.replace('\n', " ")),
            how: how?,
            topic: topic?,
            tags: tags?,
            cases: cases?,
            tests: tests?,
        })
    }

    pub(super) fn limit(&mut self, origin: Origin, declared: &Declaration) -> Checked<Limit> {
        self.check_keys(&declared.body, clause_keys::OF_LIMIT);
        self.refuse_blocks(&declared.body);
        let Variables { scope, signature, .. } = self.variables(origin, declared)?;
        let clauses = Clauses::of(declared, &scope);
        let load = self.required(&clauses, "load", Type::ANY_NUMBER)?;
        let capacity = self.required(&clauses, "capacity", load.ty);
        let title = self.prose(&clauses, "title");
        let unit = self.text(&clauses, "unit");
        self.warn_of_unused_lets(declared, &scope);
        Ok(Limit {
            id: declared.name.text.clone(),
            signature: signature?,
            title: title?,
            load,
            capacity: capacity?,
            unit: unit?,
        })
    }

    /// A case for each kind of evidence. A property that names none is its own one case.
    fn cases(&mut self, evidence: &[Evidence], of_property: &Clauses<'_>) -> Checked<Vec<Case>> {
        if evidence.is_empty() {
            return Ok(vec![self.case(None, of_property)?]);
        }
        check_all(evidence.iter().map(|evidence| self.evidence(evidence, of_property)))
    }

    fn evidence(&mut self, evidence: &Evidence, of_property: &Clauses<'_>) -> Checked<Case> {
        self.check_keys(&evidence.body, clause_keys::OF_CASE);
        self.refuse_blocks(&evidence.body);
        if let Some(definition) = evidence.body.lets.first() {
            self.report_misplaced(&definition.name);
        }
        self.case(Some(&evidence.name), &of_property.within(evidence))
    }

    fn case(&mut self, name: Option<&Name>, clauses: &Clauses<'_>) -> Checked<Case> {
        let when = self.optional(clauses, "when", Type::Bool);
        let condition = self.required(clauses, "condition", Type::Bool);
        let confidence = self.share(clauses, "confidence");
        let severity = self.share(clauses, "severity");
        let gain = self.optional(clauses, "gain", Type::PLAIN);
        let gain_spread = self.optional(clauses, "gain_spread", Type::PLAIN);
        let discounts = self.optional(clauses, "discounts", Type::PLAIN);
        let sizing = self.prose(clauses, "unsized");
        let title = self.prose(clauses, "title");
        let advice = self.prose(clauses, "advice");
        let explains = self.targets(clauses, "explains", RuleSort::Property);
        let silences = self.targets(clauses, "silences", RuleSort::Property);
        let lifts = self.targets(clauses, "lifts", RuleSort::Limit);
        let level = self.level(clauses);
        let from = self.optional(clauses, "from", Type::Number(Unit::SECONDS));
        let until = self.optional(clauses, "until", Type::Number(Unit::SECONDS));
        let activities = self.words(clauses, "where", Self::activity);
        Ok(Case {
            name: name.map(|name| name.text.clone()),
            when: when?,
            condition: condition?,
            confidence: confidence?,
            severity: severity?,
            gain: gain?,
            gain_spread: gain_spread?,
            level: level?,
            discounts: discounts?,
            sizing: sizing?,
            title: title?,
            advice: advice?,
            from: from?,
            until: until?,
            activities: activities?,
            explains: explains?,
            silences: silences?,
            lifts: lifts?,
        })
    }

    /// A required clause whose value, if it is written out, must be from 0 to 1.
    fn share(&mut self, clauses: &Clauses<'_>, key: &str) -> Checked<Expr> {
        let checked = self.required(clauses, key, Type::PLAIN)?;
        if let Expr { op: Op::Number(value), place: Some(place), .. } = checked
            && !(0.0..=1.0).contains(&value)
        {
            let error = Diagnostic::new(place, format!("a {key} is from 0 to 1"));
            return self.fail(error.help("write it as 0.9 or 90%"));
        }
        Ok(checked)
    }

    fn level(&mut self, clauses: &Clauses<'_>) -> Checked<Option<Level>> {
        let Some(written) = clauses.value("level") else { return Ok(None) };
        let word = self.word(written)?;
        match Level::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(&word.text)) {
            Some(level) => Ok(Some(level)),
            None => {
                self.fail(Diagnostic::new(word.place, "the level is `low`, `medium` or `high`"))
            }
        }
    }

    /// What each name in a list, such as `tags: first, second;`, stands for.
    fn words<T>(
        &mut self,
        clauses: &Clauses<'_>,
        key: &str,
        meaning: fn(&mut Self, Name) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        check_all(clauses.arguments(key).map(|argument| {
            let word = self.word(&argument.value)?;
            meaning(self, word)
        }))
    }

    fn activity(&mut self, word: Name) -> Checked<Activity> {
        if let Some(activity) = Activity::named(&word.text) {
            return Ok(activity);
        }
        let names = Activity::ALL.map(Activity::name);
        let error = Diagnostic::new(word.place, format!("unknown activity `{}`", word.text))
            .help(format!("the activities are {}", names.join(", ")))
            .suggest(&word.text, names);
        self.fail(error)
    }

    fn targets(
        &mut self,
        clauses: &Clauses<'_>,
        key: &str,
        sort: RuleSort,
    ) -> Checked<Vec<Target>> {
        check_all(clauses.arguments(key).map(|written| self.target(written, sort, clauses.scope)))
    }

    /// `id on entities`, or `id` alone for the rule's own subject.
    fn target(&mut self, written: &Argument, sort: RuleSort, scope: &Scope) -> Checked<Target> {
        let id = self.word(&written.value)?;
        let id = self.qualified(sort, id)?;
        let (noun, known): (_, Vec<&str>) = match sort {
            RuleSort::Property | RuleSort::Other => ("rule", self.globals.property_ids().collect()),
            RuleSort::Limit => ("limit", self.globals.limits.names().collect()),
        };
        if !known.contains(&id.text.as_str()) {
            return self.fail(undeclared(noun, &id).suggest(&id.text, known));
        }
        let on = match &written.on {
            Some(on) => self.entities(on, scope)?.0,
            None => Expr::leaf(Op::Variable(0), scope.variables[0].ty?),
        };
        Ok(Target { id: id.text, on })
    }
}
