//! The windows of time that an expression is evaluated over, each with its cache of metrics.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::Counters;
use super::value::Value;
use crate::model::{Axis, EntityId, MetricId, Span};

/// A run may need thousands of narrowed frames, and each may read every entity. To bound their
/// memory, they cache only the metrics that took this many steps, such as sums over entities.
const FEWEST_STEPS_WORTH_CACHING: u64 = 64;

/// Tells apart the frames of one evaluator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(usize);

pub type MetricKey = (Option<EntityId>, MetricId, Counters);

/// A list of windows, and the metrics already worked out over them.
pub struct Frame {
    pub id: FrameId,
    pub windows: Windows,
    metrics: RefCell<FxHashMap<MetricKey, Value>>,
    fewest_steps_to_cache: u64,
}

pub enum Windows {
    One(Span),
    /// Some intervals of an axis, inside an aggregate over the time of `outer`.
    Samples {
        axis: Arc<Axis>,
        intervals: Range<usize>,
        outer: Rc<Frame>,
    },
}

impl Frame {
    fn new(id: FrameId, windows: Windows) -> Self {
        Self { id, windows, metrics: RefCell::default(), fewest_steps_to_cache: 0 }
    }

    pub fn span(&self) -> Span {
        match &self.windows {
            Windows::One(span) => *span,
            Windows::Samples { outer, .. } => outer.span(),
        }
    }

    pub fn is_per_sample(&self) -> bool {
        matches!(self.windows, Windows::Samples { .. })
    }

    /// Whether it is one window that leaves no time out.
    pub fn is_all_time(&self) -> bool {
        matches!(self.windows, Windows::One(Span::ALL))
    }

    pub fn cached(&self, key: MetricKey) -> Option<Value> {
        self.metrics.borrow().get(&key).cloned()
    }

    /// `steps` is what the value took to work out.
    pub fn cache(&self, key: MetricKey, value: &Value, steps: u64) {
        if steps >= self.fewest_steps_to_cache {
            self.metrics.borrow_mut().insert(key, value.clone());
        }
    }
}

/// The frames of one evaluator.
pub struct Frames {
    whole: Rc<Frame>,
    /// There is one for each span, so entities that lived equally long share what they read of
    /// all the others. The key is the bits of the span's ends.
    narrowed: RefCell<FxHashMap<[u64; 2], Rc<Frame>>>,
    last_id: Cell<usize>,
}

impl Frames {
    pub fn new(whole: Span) -> Self {
        Self {
            whole: Rc::new(Frame::new(FrameId(0), Windows::One(whole))),
            narrowed: RefCell::default(),
            last_id: Cell::new(0),
        }
    }

    pub fn whole(&self) -> &Rc<Frame> {
        &self.whole
    }

    pub fn forget(&self) {
        self.whole.metrics.take();
        self.narrowed.take();
    }

    pub fn narrowed_to(&self, span: Span) -> Rc<Frame> {
        let mut narrowed = self.narrowed.borrow_mut();
        let frame = narrowed.entry([span.start, span.end].map(f64::to_bits)).or_insert_with(|| {
            Rc::new(Frame {
                fewest_steps_to_cache: FEWEST_STEPS_WORTH_CACHING,
                ..Frame::new(self.next_id(), Windows::One(span))
            })
        });
        Rc::clone(frame)
    }

    /// A new frame with a window for each of these intervals. Its columns are large, so it is not kept.
    pub fn per_sample(
        &self,
        axis: &Arc<Axis>,
        intervals: Range<usize>,
        outer: &Rc<Frame>,
    ) -> Rc<Frame> {
        let windows =
            Windows::Samples { axis: Arc::clone(axis), intervals, outer: Rc::clone(outer) };
        Rc::new(Frame::new(self.next_id(), windows))
    }

    fn next_id(&self) -> FrameId {
        self.last_id.set(self.last_id.get() + 1);
        FrameId(self.last_id.get())
    }
}
