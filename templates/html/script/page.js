// The page is complete without its scripts. This one has what they share, copies commands, and
// unfolds what a link points at.

function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

function clamp(value, least, most) {
  return Math.min(most, Math.max(least, value));
}

// Where a pointer is in an element, as shares of its width and of its height.
function placeIn(element, event) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

// A finger has no hover, so a touch counts as pointing too.
function onPointing(element, action) {
  element.addEventListener("pointermove", action);
  element.addEventListener("pointerdown", action);
}

// `actions` has a function for each key's name. The browser keeps every other key.
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

function addCopyButton(command) {
  const text = command.querySelector("pre");
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.onclick = async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // A browser may keep the clipboard from a local file. The reader can copy the selection.
      button.textContent = "Selected";
    }
  };
  command.append(button);
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.tagName === "DETAILS") target.open = true;
}

// Evidence can run to pages, so it is printed only if the reader has unfolded it.
function unfoldForPrint() {
  for (const details of all("details:not([id^=evidence])")) details.open = true;
}

for (const part of all(".hint, .controls")) part.hidden = false;
for (const command of all(".command")) addCopyButton(command);
for (const link of all("a[href^='#']")) link.addEventListener("click", () => unfold(link.hash));
unfold(location.hash);
addEventListener("beforeprint", unfoldForPrint);
