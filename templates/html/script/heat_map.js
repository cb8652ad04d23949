// Reads out the cell of a heat map that is pointed at, or that the arrow keys reach.

function addHeatReading(map) {
  const rows = JSON.parse(map.dataset.rows);
  const columns = rows[0][1].length;
  const start = Number(map.dataset.start);
  const step = (Number(map.dataset.end) - start) / columns;
  let [row, column] = [0, -1];

  function read(wantedRow, wantedColumn) {
    row = clamp(wantedRow, 0, rows.length - 1);
    column = clamp(wantedColumn, 0, columns - 1);
    const [name, percentages] = rows[row];
    const value = percentages[column] === null ? "not measured" : percentages[column] + "%";
    const seconds = start + (column + 0.5) * step;
    map.querySelector(".reading").value = `${name}, at ${seconds.toFixed(1)} s: ${value}`;
  }

  const cells = map.querySelector(".cells");
  onPointing(cells, (event) => {
    const [across, down] = placeIn(cells, event);
    read(Math.floor(down * rows.length), Math.floor(across * columns));
  });
  onKeys(map, {
    ArrowLeft: () => read(row, column - 1),
    ArrowRight: () => read(row, column + 1),
    ArrowUp: () => read(row - 1, column),
    ArrowDown: () => read(row + 1, column),
  });
}

for (const map of all(".heat")) addHeatReading(map);
