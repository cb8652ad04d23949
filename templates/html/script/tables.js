// A click on a heading sorts a table by that column: rising, then falling, then as it first was.

function compareCells(first, second) {
  const [left, right] = [first.dataset.amount, second.dataset.amount];
  if (left && right) return left - right;
  return first.textContent.trim().localeCompare(second.textContent.trim(), "en", { numeric: true });
}

function makeSortable(table) {
  const headings = all("th", table);
  const homes = all("tbody tr", table).map((row) => [row, row.parentNode]);
  const rows = all("tbody tr:not(.remark)", table);
  if (rows.length < 2) return;

  function sortBy(column) {
    const order = { null: "ascending", ascending: "descending" }[headings[column].ariaSort];
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = order ?? null;
    for (const [row, home] of homes) home.append(row);
    for (const remark of all(".remark", table)) remark.hidden = Boolean(order);
    if (!order) return;
    const sign = order === "ascending" ? 1 : -1;
    const isEmpty = (row) => !row.cells[column].textContent.trim();
    const sorted = rows.toSorted(
      (first, second) =>
        isEmpty(first) - isEmpty(second) ||
        sign * compareCells(first.cells[column], second.cells[column]),
    );
    table.tBodies[0].append(...sorted);
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.onclick = () => sortBy(column);
    heading.append(button);
  });
}

for (const table of all(".sortable")) makeSortable(table);
