//! Which cells of the archive a state belongs in, and what finding them is worth.

use super::Explorer;
use crate::testing::search::archive::{Claim, Grant, Lens};
use crate::testing::search::hash;
use crate::testing::search::roles::Role;
use crate::testing::search::tree::Standing;

/// A play in which nothing new has happened for so many frames is not kept just for lasting.
const LONGEST_LULL: u64 = 2_000;

/// Where a state is, at each scale.
#[derive(Clone, Copy, Default)]
pub(super) struct CellKeys {
    /// The chapter and the progress.
    stage: u64,
    foothold: u64,
    region: u64,
    district: u64,
}

impl Explorer<'_> {
    /// `is_first` is whether the state has something that no other has had.
    pub(super) fn claims(&mut self, is_new_situation: bool, is_first: bool) -> Vec<Claim> {
        let Standing { situation, progress, frame, frame_of_news, .. } = &self.run.standing;
        let (place, news, chapter) =
            (&self.variables.place, &self.variables.news, situation.chapter);
        let stage = hash((chapter, progress.map(f64::to_bits)));
        let now = CellKeys {
            stage,
            foothold: hash((stage, place.square(1.0), place.vertical_heading())),
            region: hash((chapter, place.square(2.0))),
            district: hash(place.square(4.0)),
        };
        let before = std::mem::replace(&mut self.run.cells, now);
        if now.region != before.region && self.archive.enter_region(now.region) && !news.is_loss {
            // A new chapter on old ground may be only a new life.
            self.run.reward += if self.ground.insert(place.square(2.0)) { 1.0 } else { 0.2 };
        }

        let mut claims = Vec::new();
        if is_new_situation || now.region != before.region || stage != before.stage {
            claims.push(Claim::new(Lens::Places, now.region));
        }
        if is_new_situation || now.foothold != before.foothold {
            claims.push(Claim::new(Lens::Footholds, now.foothold));
        }
        if is_new_situation || now.district != before.district {
            let telling = situation.facts.iter().filter(|&&fact| self.facts.is_telling(fact));
            claims.extend(telling.map(|&fact| Claim::of_fact(fact, now.district)));
        }
        if is_first {
            claims.push(Claim::new(Lens::Firsts, self.effort));
        }
        if news.has_new_step {
            claims.push(Claim::new(Lens::Steps, self.effort));
        }
        if *frame < frame_of_news + LONGEST_LULL {
            claims.push(Claim::new(Lens::Times, (chapter, frame / 64)));
        }
        for &index in &self.variables.changed {
            let number = self.variables.readings[index].number;
            if matches!(self.variables.all[index].role, Role::Restless | Role::Fact) {
                claims.push(Claim::of_record((chapter, index, true), number));
                claims.push(Claim::of_record((chapter, index, false), -number));
            }
        }
        // Some things come only with a long time.
        claims.push(Claim::of_record(chapter, (*frame / 256) as f64));
        // Layouts are claimed by turns, which need somewhere to begin.
        if is_first || stage != before.stage && self.archive.is_ahead(&self.run.standing) {
            claims.push(Claim::new(Lens::Layouts, (chapter, self.variables.layout())));
        }
        claims
    }

    /// Gives the state the cells that it has the best claim to. Tells whether any claim was to a new cell.
    pub(super) fn settle(&mut self, claims: &[Claim], is_by_play: bool) -> bool {
        let judge =
            |claim| Some((claim, self.archive.judge(claim, &self.run.standing, &self.facts)?));
        let granted: Vec<_> = claims.iter().filter_map(judge).collect();
        if granted.is_empty() {
            return false;
        }
        let is_find = |(claim, grant): &(&Claim, Grant)| {
            *grant != Grant::Swap
                && claim.lens() != Lens::Records
                && [Lens::Places, Lens::Firsts, self.archive.lens].contains(&claim.lens())
        };
        let has_found = granted.iter().any(is_find) && is_by_play && !self.variables.news.is_loss;
        if has_found {
            self.run.reward += 0.05;
            self.run.last_find = self.run.standing.frame;
        }
        let Standing { goals_met, progress, .. } = self.run.standing;
        if (goals_met, progress) > self.furthest {
            self.furthest = (goals_met, progress);
            self.run.reward += 5.0;
        }
        let gap = if has_found { 16 } else { 64 } + 16 * self.variables.restore_cost();
        let node = self.keep(gap);
        for &(claim, grant) in &granted {
            self.archive.grant(claim, grant, &node, &self.facts);
        }
        granted.iter().any(|(_, grant)| *grant == Grant::New)
    }
}
