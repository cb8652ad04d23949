//! The order of findings: worst first, but a cause before its symptom.

use super::diagnosis::Finding;

/// A cause leads its symptom when it accounts for this much of it.
const LEADING_SHARE: f64 = 1.0 / 3.0;

pub fn causes_first(findings: Vec<Finding>) -> Vec<Finding> {
    let score = |finding: &Finding| finding.severity * finding.confidence;
    let mut by_score: Vec<usize> = (0..findings.len()).collect();
    by_score.sort_by(|&a, &b| {
        let (a, b) = (&findings[a], &findings[b]);
        // The level differs from the score's only where a rule states it outright.
        b.level
            .cmp(&a.level)
            .then(score(b).total_cmp(&score(a)))
            .then_with(|| (&a.rule, &a.subject).cmp(&(&b.rule, &b.subject)))
    });
    let mut leaders = vec![Vec::new(); findings.len()];
    for &cause in &by_score {
        for &symptom in &findings[cause].explains {
            if findings[cause].severity >= findings[symptom].severity * LEADING_SHARE {
                leaders[symptom].push(cause);
            }
        }
    }

    // Depth first through the causes, so that each takes the place of its worst symptom. A cycle ends where it is met again.
    let (mut rank, mut visited, mut next) =
        (vec![0; findings.len()], vec![false; findings.len()], 0);
    for start in by_score {
        if std::mem::replace(&mut visited[start], true) {
            continue;
        }
        let mut stack = vec![start];
        while let Some(&top) = stack.last() {
            if let Some(&cause) = leaders[top].iter().find(|&&cause| !visited[cause]) {
                visited[cause] = true;
                stack.push(cause);
            } else {
                rank[top] = next;
                next += 1;
                stack.pop();
            }
        }
    }

    reordered(findings, &rank)
}

/// `rank` is each one's new place.
pub fn reordered(findings: Vec<Finding>, rank: &[usize]) -> Vec<Finding> {
    let mut ranked: Vec<(usize, Finding)> = rank.iter().copied().zip(findings).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let renumber = |(_, mut finding): (usize, Finding)| {
        finding.explains.iter_mut().for_each(|index| *index = rank[*index]);
        finding.explains.sort_unstable();
        finding
    };
    ranked.into_iter().map(renumber).collect()
}
