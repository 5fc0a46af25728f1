"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Space flips a card, as the arrow keys do, and a picture says by how much it is scaled.
for (const card of all("article")) {
  card.querySelector(".switch").addEventListener("keydown", event => {
    if (event.key !== " ") return;
    event.preventDefault();
    const other = card.querySelector(".switch input:not(:checked)");
    other.checked = true;
    other.focus();
  });
  const image = card.querySelector(".wide img");
  if (!image) continue;
  new ResizeObserver(() => {
    const percent = Math.floor(100 * image.width / image.getAttribute("width"));
    card.querySelector(".scale").textContent =
      percent < 100 ? `Scaled to ${percent}%.` : "At actual size.";
  }).observe(image);
}

// Text to paste gets its button when it is first shown.
function addButtons(within) {
  for (const text of all(":scope > pre", within)) {
    const box = document.createElement("div"), button = document.createElement("button");
    box.className = "copyable";
    button.textContent = "Copy";
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(text);
        button.textContent = "Selected";
      }
      setTimeout(() => { button.textContent = "Copy"; }, 1500);
    });
    text.replaceWith(box);
    box.append(text, button);
  }
}
all("#command, .absent").forEach(addButtons);
document.addEventListener("toggle", event => addButtons(event.target), true);

// The list can be filtered and sorted.
const tools = document.getElementById("tools"), list = document.getElementById("list");
if (tools) {
  const [search, kind, order, count] = tools.children;
  const files = [...list.children].map((line, rank) => {
    const [name, status, , , score, remark] = [...line.firstChild.children].map(c => c.textContent);
    const [before, after] = line.dataset.bytes.split(" ").map(Number);
    const kinds = ["", status, score.startsWith("score") ? "lossy" : score];
    return { line, rank, name, kinds, before, after, text: `${name} ${remark ?? ""}`.toLowerCase() };
  });
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const orders = {
    worst: (a, b) => a.rank - b.rank,
    remaining: (a, b) => b.after - a.after,
    saved: (a, b) => (b.before - b.after) - (a.before - a.after),
    name: (a, b) => byName(a.name, b.name),
  };
  const filter = () => {
    const wanted = search.value.toLowerCase();
    for (const file of files) {
      file.line.hidden = !(file.text.includes(wanted) && file.kinds.includes(kind.value));
    }
    const shown = files.filter(file => !file.line.hidden).length;
    count.value = `${shown.toLocaleString("en")} of ${files.length.toLocaleString("en")}`;
  };
  search.addEventListener("input", filter);
  kind.addEventListener("change", filter);
  order.addEventListener("change", () => {
    list.replaceChildren();
    for (const file of files.sort(orders[order.value])) list.append(file.line);
  });
  filter();
  tools.hidden = false;
}
