// The page is whole without this. It adds copy buttons, opens what a link points at, and reads the timelines.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const command of all(".command")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.onclick = async () => {
    const text = command.querySelector("pre");
    getSelection().selectAllChildren(text);
    const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  command.append(button);
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.tagName === "DETAILS") target.open = true;
}
all("a[href^='#']").forEach((link) => link.addEventListener("click", () => reveal(link.hash)));
reveal(location.hash);
addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));

for (const chart of all(".chart")) {
  const [start, end] = JSON.parse(chart.dataset.seconds);
  const keys = all(".key", chart).map((key) => {
    const output = key.querySelector("output");
    return { output, peak: output.value, readings: JSON.parse(key.dataset.readings) };
  });
  let at = null;
  const point = (place) => {
    at = place === null ? null : Math.min(100, Math.max(0, place));
    chart.classList.toggle("pointed", at !== null);
    chart.style.setProperty("--at", at + "%");
    chart.querySelector(".clock").value = at === null ? "" : "at " + (start + ((end - start) * at) / 100).toFixed(2) + " s";
    for (const { output, peak, readings } of keys) {
      output.value = at === null ? peak : (readings.find(([until]) => until >= at)?.[1] ?? "");
    }
  };
  chart.onpointermove = (event) => {
    const { left, width } = chart.querySelector(".plot").getBoundingClientRect();
    point((100 * (event.clientX - left)) / width);
  };
  chart.onpointerleave = chart.onblur = () => point(null);
  chart.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) point((at ?? 0) + step);
  };
}
