// Reads out the point of a plot that is nearest to the pointer, or that the arrow keys reach.

function addPlotReading(plot) {
  const points = all(".point", plot);
  let current = -1;

  function read(index) {
    points[current]?.classList.remove("read");
    current = clamp(index, 0, points.length - 1);
    points[current].classList.add("read");
    plot.querySelector(".reading").value = points[current].title;
  }

  onPointing(plot.querySelector(".area"), (event) => {
    const distances = points.map((point) => {
      const { x, y, width, height } = point.getBoundingClientRect();
      return Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    });
    read(distances.indexOf(Math.min(...distances)));
  });
  onKeys(plot, { ArrowLeft: () => read(current - 1), ArrowRight: () => read(current + 1) });
}

for (const plot of all(".xy")) addPlotReading(plot);
