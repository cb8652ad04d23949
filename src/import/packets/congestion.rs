//! DCQCN as one flow shows it: the marks, the notices (CNPs), the cut in its rate, and the recovery.

use super::Samples;
use crate::model::{EntityKey, Observations, metric};

/// The rate is taken over blocks of this many packets, so it suits a link of any speed.
const BLOCK_PACKETS: u32 = 16;
/// The packets that were on their way when a notice passed can fill this many blocks.
const BLOCKS_TO_REACT: u32 = 8;
/// A flow has recovered at this share of the rate that it had.
const RECOVERED: f64 = 0.9;
/// A gap of this many times the block's other packets together is the application's pause.
const IDLE_GAP: f64 = 4.0;

#[derive(Default)]
pub struct Congestion {
    marks: f64,
    notices: f64,
    first_signal: Option<f64>,
    /// When the first mark since the last notice passed.
    unanswered_mark: Option<f64>,
    notice_delays: Samples,
    block: Option<Block>,
    last_rate: Option<f64>,
    episode: Option<Episode>,
    cuts: Samples,
    recoveries: Samples,
    recovery_loss: f64,
}

struct Block {
    start: f64,
    last: f64,
    longest_gap: f64,
    packets: u32,
    bytes: f64,
}

/// From a notice until the rate is back.
struct Episode {
    rate_before: f64,
    lowest_rate: f64,
    blocks: u32,
    last_notice: f64,
    blocks_since_notice: u32,
    /// The time that the lower rate has cost since the last notice.
    loss: f64,
}

impl Congestion {
    pub fn notice(&mut self, now: f64) {
        self.notices += 1.0;
        self.first_signal.get_or_insert(now);
        self.unanswered_mark.take().inspect(|marked| self.notice_delays.add(now - marked));
        let Some(rate) = self.last_rate else { return };
        let (rate_before, lowest_rate, blocks) = match self.episode.take() {
            Some(episode) => (episode.rate_before, episode.lowest_rate, episode.blocks),
            None => (rate, rate, 0),
        };
        self.episode = Some(Episode {
            rate_before,
            lowest_rate,
            blocks,
            last_notice: now,
            blocks_since_notice: 0,
            loss: 0.0,
        });
    }

    pub fn pass(&mut self, now: f64, bytes: f64, is_marked: bool) {
        if is_marked {
            self.marks += 1.0;
            self.first_signal.get_or_insert(now);
            self.unanswered_mark.get_or_insert(now);
        }
        let empty = Block { start: now, last: now, longest_gap: 0.0, packets: 0, bytes: 0.0 };
        let Some(block) = &mut self.block else {
            self.block = Some(empty);
            return;
        };
        block.longest_gap = block.longest_gap.max(now - block.last);
        (block.last, block.packets, block.bytes) = (now, block.packets + 1, block.bytes + bytes);
        if block.packets >= BLOCK_PACKETS && now > block.start {
            let block = std::mem::replace(block, empty);
            self.end_block(&block);
        }
    }

    fn end_block(&mut self, block: &Block) {
        let took = block.last - block.start;
        if block.longest_gap > IDLE_GAP * (took - block.longest_gap) {
            self.last_rate = None;
            return self.end_episode(block.start);
        }
        let rate = block.bytes / took;
        self.last_rate = Some(rate).filter(|&rate| rate > 0.0);
        let Some(episode) = &mut self.episode else { return };
        episode.lowest_rate = episode.lowest_rate.min(rate);
        episode.blocks += 1;
        episode.blocks_since_notice += 1;
        episode.loss += took.min(block.last - episode.last_notice)
            * (1.0 - rate / episode.rate_before).max(0.0);
        if rate >= RECOVERED * episode.rate_before && episode.blocks_since_notice >= BLOCKS_TO_REACT
        {
            self.end_episode(block.last);
        }
    }

    fn end_episode(&mut self, now: f64) {
        if let Some(episode) =
            self.episode.take().filter(|episode| episode.blocks >= BLOCKS_TO_REACT)
        {
            self.cuts.add(1.0 - episode.lowest_rate / episode.rate_before);
            self.recoveries.add((now - episode.last_notice).max(0.0));
            self.recovery_loss += episode.loss;
        }
    }

    pub fn write(mut self, flow: &EntityKey, observations: &mut Observations) {
        self.end_episode(self.block.as_ref().map_or(0.0, |block| block.last));
        for (name, value) in [
            (metric::ECN_MARKS, Some(self.marks)),
            (metric::CNPS, Some(self.notices)),
            (metric::FIRST_SIGNAL, self.first_signal),
            (metric::CNP_DELAY, self.notice_delays.mean()),
            (metric::RATE_CUT, self.cuts.mean()),
            (metric::RATE_RECOVERY_TIME, self.recoveries.mean()),
            (metric::RATE_RECOVERY_LOSS, self.recoveries.mean().map(|_| self.recovery_loss)),
        ] {
            observations.number(flow, name, value);
        }
    }
}
