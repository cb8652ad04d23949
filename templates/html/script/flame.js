// Zooms on a frame of a flame graph, and finds functions in it. Its frames are listed parents first.

function framesOf(graph) {
  const ancestors = [];
  return all(".frames div", graph).map((element) => {
    const row = Number(element.style.getPropertyValue("--row"));
    const frame = {
      element,
      names: element.title.slice(0, element.title.lastIndexOf(": ")).toLowerCase(),
      left: parseFloat(element.style.left),
      width: parseFloat(element.style.width),
      parent: ancestors[row - 1],
      children: [],
    };
    frame.parent?.children.push(frame);
    ancestors[row] = frame;
    return frame;
  });
}

function isWithin(frame, ancestor) {
  return frame === ancestor || (frame.parent !== undefined && isWithin(frame.parent, ancestor));
}

function zoomOn(target, frames) {
  for (const frame of frames) {
    const isAbove = isWithin(target, frame);
    const scale = 100 / target.width;
    const left = isAbove ? 0 : clamp((frame.left - target.left) * scale, 0, 100);
    frame.element.hidden = !isAbove && !isWithin(frame, target);
    frame.element.style.left = left + "%";
    frame.element.style.width = (isAbove ? 100 : Math.min(frame.width * scale, 100 - left)) + "%";
  }
}

// The share of the time in matching frames. A match below another is not counted again.
function matchedShare(frame) {
  if (frame.element.classList.contains("match")) return frame.width;
  return frame.children.reduce((sum, child) => sum + matchedShare(child), 0);
}

function addFlameControls(graph) {
  const frames = framesOf(graph);
  const [root] = frames;
  let current = root;

  function read(frame) {
    if (!frame || frame.element.hidden) return;
    current.element.classList.remove("read");
    current = frame;
    current.element.classList.add("read");
    graph.querySelector(".reading").value = current.element.title;
  }

  function sibling(step) {
    const siblings = current.parent?.children ?? [];
    return siblings[siblings.indexOf(current) + step];
  }

  for (const frame of frames) {
    frame.element.onpointerenter = () => read(frame);
    frame.element.onclick = () => zoomOn(frame, frames);
  }
  graph.querySelector(".reset").onclick = () => zoomOn(root, frames);
  onKeys(graph.querySelector(".frames"), {
    ArrowUp: () => read(current.parent),
    ArrowDown: () => read(current.children.find((child) => !child.element.hidden)),
    ArrowLeft: () => read(sibling(-1)),
    ArrowRight: () => read(sibling(1)),
    Enter: () => zoomOn(current, frames),
    Escape: () => zoomOn(root, frames),
  });
  graph.querySelector("input").oninput = (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    graph.classList.toggle("searched", wanted !== "");
    for (const { element, names } of frames) {
      element.classList.toggle("match", wanted !== "" && names.includes(wanted));
    }
    graph.querySelector(".found").value = wanted && `${matchedShare(root).toFixed(1)}% of the time`;
  };
}

for (const graph of all(".flame")) addFlameControls(graph);
