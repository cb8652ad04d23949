// Reads values off the timelines, and zooms on a span of them.
// A position is a percentage of the way through the whole run.

// The curves have no finer detail than this shows.
const NARROWEST_SPAN = 2;
const MAX_TICK_GAPS = 5;
// A shorter drag is a click.
const LEAST_DRAG_SHARE = 0.02;

class Timelines {
  // The span that is shown, where the pointer is, and where a drag began.
  from = 0;
  to = 100;
  position = null;
  dragStart = null;

  constructor(chart) {
    this.chart = chart;
    this.clock = chart.querySelector(".clock");
    this.axes = all(".ticks", chart).map((axis) => ({ axis, whole: [...axis.children] }));
    this.curves = all(".key", chart).map((key) => {
      const output = key.querySelector("output");
      return { output, peak: output.value, readings: JSON.parse(key.dataset.readings) };
    });
    for (const area of all(".area", chart)) this.listenTo(area);
    addEventListener("pointerup", () => this.endDrag());
    chart.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "mouse" && this.dragStart === null) this.stopPointing();
    });
    chart.querySelector(".zoom-in").onclick = () => this.zoomBy(1 / 2);
    chart.querySelector(".zoom-out").onclick = () => this.zoomBy(2);
    chart.querySelector(".reset").onclick = () => this.show(0, 100);
    onKeys(chart, {
      ArrowLeft: () => this.stepBy(-1),
      ArrowRight: () => this.stepBy(1),
      "+": () => this.zoomBy(1 / 2),
      "-": () => this.zoomBy(2),
      Escape: () => this.show(0, 100),
    });
  }

  get length() {
    return this.to - this.from;
  }

  secondsAt(position) {
    const start = Number(this.chart.dataset.start);
    return start + ((Number(this.chart.dataset.end) - start) * position) / 100;
  }

  listenTo(area) {
    onPointing(area, (event) => {
      this.pointAt(this.from + this.length * clamp(placeIn(area, event)[0], 0, 1));
      if (event.type === "pointerdown" && event.pointerType === "mouse") {
        this.dragStart = this.position;
      }
      this.showDrag();
    });
  }

  pointAt(position) {
    this.position = clamp(position, 0, 100);
    this.chart.classList.add("pointed");
    this.chart.style.setProperty("--pointer", this.position + "%");
    this.clock.value = `at ${this.secondsAt(this.position).toFixed(2)} s`;
    for (const { output, readings } of this.curves) {
      const [, value] = readings.find(([stepEnd]) => stepEnd >= this.position) ?? [];
      output.value = value || "no sample";
    }
  }

  stopPointing() {
    this.position = null;
    this.chart.classList.remove("pointed");
    this.clock.value = "";
    for (const { output, peak } of this.curves) output.value = peak;
  }

  // A step past the edge of the span moves the span.
  stepBy(direction) {
    this.pointAt((this.position ?? this.from) + (direction * this.length) / 100);
    const excess = this.position - clamp(this.position, this.from, this.to);
    if (excess) this.show(this.from + excess, this.to + excess);
  }

  showDrag() {
    this.chart.classList.toggle("dragged", this.dragStart !== null);
    this.chart.style.setProperty("--drag-left", Math.min(this.dragStart, this.position) + "%");
    this.chart.style.setProperty("--drag-width", Math.abs(this.dragStart - this.position) + "%");
  }

  endDrag() {
    if (this.dragStart === null) return;
    const [from, to] = [this.dragStart, this.position].sort((first, second) => first - second);
    if (to - from >= LEAST_DRAG_SHARE * this.length) this.show(from, to);
    this.dragStart = null;
    this.showDrag();
  }

  zoomBy(factor) {
    const middle = this.position ?? this.from + this.length / 2;
    this.show(middle - (factor * this.length) / 2, middle + (factor * this.length) / 2);
  }

  show(from, to) {
    const length = clamp(to - from, NARROWEST_SPAN, 100);
    this.from = clamp((from + to - length) / 2, 0, 100 - length);
    this.to = this.from + length;
    this.chart.style.setProperty("--track-width", 10000 / length + "%");
    this.chart.style.setProperty("--track-left", (-100 * this.from) / length + "%");
    for (const { axis, whole } of this.axes) {
      axis.replaceChildren(...(length === 100 ? whole : this.ticks()));
    }
  }

  ticks() {
    const [first, last] = [this.secondsAt(this.from), this.secondsAt(this.to)];
    const leastGap = (last - first) / MAX_TICK_GAPS;
    const power = 10 ** Math.floor(Math.log10(leastGap));
    const gap = [1, 2, 5, 10].map((step) => step * power).find((round) => round >= leastGap);
    const labels = [];
    for (let index = Math.ceil(first / gap); index * gap <= last; index += 1) {
      const label = document.createElement("span");
      const position = (100 * (index * gap - first)) / (last - first);
      label.textContent = Number((index * gap).toPrecision(6)) + " s";
      label.style.left = position + "%";
      label.className = position < 4 ? "first" : position > 96 ? "last" : "";
      labels.push(label);
    }
    return labels;
  }
}

for (const chart of all(".chart")) new Timelines(chart);
