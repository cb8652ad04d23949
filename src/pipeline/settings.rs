//! Reads `[ENTITY.]NAME=VALUE`, and tells new values for constants from facts about the run.

use super::{Error, Inputs, Rules};
use crate::assemble::{self, Setting};
use crate::engine::Overrides;
use crate::import;
use crate::lang::{Op, Program};
use crate::model::{Origin, nearest};

pub fn parse(text: &str) -> Result<Setting, Error> {
    let (target, value) = text.split_once('=').unwrap_or_default();
    let target = target.trim();
    if target.is_empty() || value.trim().is_empty() {
        let help = "write it like rated_iops=460k or nvme0n1.pci=3b:00.0";
        return Err(Error::input(format!("--set {text}"), "expected NAME=VALUE", help));
    }
    let (entity, name) = match target.rsplit_once('.') {
        Some((entity, name)) => (Some(entity.into()), name),
        None => (None, target),
    };
    let (data, scale) = import::user_value(value);
    Ok(Setting { entity, name: name.into(), value: value.trim().into(), data, scale })
}

#[derive(Default)]
pub struct Settings {
    /// New values for the rules' constants.
    pub overrides: Overrides,
    /// What the user knows about the run.
    pub facts: Vec<Setting>,
}

impl Settings {
    pub fn sort(program: &Program, settings: &[Setting]) -> Result<Self, Error> {
        let mut sorted = Self::default();
        for setting in settings {
            let Some(index) = constant_named_by(program, setting)? else {
                refuse_misspelt_constant(program, setting)?;
                sorted.facts.push(setting.clone());
                continue;
            };
            refuse_unknown_rule(program, setting)?;
            let Some(unit) = program.constants[index].value.ty.unit() else {
                let help = "change it in its rule file";
                return Err(refusal(setting, "this constant is not a number", help));
            };
            sorted.overrides.insert(index, setting.as_number(unit)?);
        }
        Ok(sorted)
    }
}

impl Rules {
    /// Finds the mistakes in settings that can be seen before there is any data.
    pub(crate) fn check_settings(&self, inputs: &Inputs) -> Result<(), Error> {
        let settings = Settings::sort(&self.program, &inputs.settings)?;
        Ok(assemble::check_settings(&self.program.vocabulary, &settings.facts)?)
    }
}

/// The constant's index. A user's constant goes before a built-in one of the same name.
fn constant_named_by(program: &Program, setting: &Setting) -> Result<Option<usize>, Error> {
    let is_member = program.vocabulary.metrics.iter().any(|metric| metric.name == setting.name);
    if setting.entity.is_some() && is_member {
        return Ok(None);
    }
    let constants = &program.constants;
    let named: Vec<usize> =
        (0..constants.len()).filter(|&index| constants[index].name == setting.name).collect();
    let is_users = |index: &&usize| constants[**index].origin == Origin::User;
    if named.iter().filter(is_users).count() <= 1 {
        return Ok(named.into_iter().max_by_key(|&index| constants[index].origin));
    }
    let mut properties = program.properties.iter();
    let Some(rule) = properties.find(|property| Some(&property.id) == setting.entity.as_ref())
    else {
        let help = format!("name the rule that it is for: --set RULE.{}=...", setting.name);
        return Err(refusal(setting, "several files declare this constant", &help));
    };
    let is_read = |index: &usize| {
        let mut used = program.reachable(rule.expressions()).into_iter();
        used.any(|expr| matches!(expr.op, Op::Constant(read) if read == *index))
    };
    match named.into_iter().filter(is_read).collect::<Vec<_>>()[..] {
        [only] => Ok(Some(only)),
        _ => {
            let message = format!("{} does not read exactly one constant of this name", rule.id);
            Err(refusal(setting, &message, "change it in its rule file"))
        }
    }
}

/// A constant may be written after the rule that it is wanted for, as in `device_bound.AT_RATING`.
fn refuse_unknown_rule(program: &Program, setting: &Setting) -> Result<(), Error> {
    let Some(rule) = &setting.entity else { return Ok(()) };
    let mut rules = program.properties.iter().map(|property| property.id.as_str());
    let suggestion = nearest(rule, rules.clone());
    if rules.any(|id| id == rule) {
        return Ok(());
    }
    let help = match suggestion {
        Some(suggestion) => format!("did you mean `{suggestion}`?"),
        None => format!("a constant needs no rule: write --set {}=...", setting.name),
    };
    Err(refusal(setting, &format!("no rule is called `{rule}`"), &help))
}

fn refuse_misspelt_constant(program: &Program, setting: &Setting) -> Result<(), Error> {
    let names = program.constants.iter().map(|constant| constant.name.as_str());
    if setting.name.starts_with(|first: char| first.is_ascii_uppercase())
        && let Some(nearest) = nearest(&setting.name, names)
    {
        let message = format!("no constant is called `{}`", setting.name);
        return Err(refusal(setting, &message, &format!("did you mean `{nearest}`?")));
    }
    Ok(())
}

fn refusal(setting: &Setting, message: &str, help: &str) -> Error {
    Error::input(format!("--set {}", setting.name), message, help)
}
