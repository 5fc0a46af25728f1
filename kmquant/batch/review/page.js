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
  // A browser brings only the switch into view, and not the picture that it flips.
  card.querySelector(".switch").addEventListener("keyup", event => {
    if (event.key === "Tab") card.scrollIntoView();
  });
  const image = card.querySelector(".wide img"), scale = card.querySelector(".scale");
  if (!scale) continue;
  new ResizeObserver(() => {
    const percent = Math.floor(100 * image.width / image.getAttribute("width"));
    scale.textContent = percent < 100 ? `Scaled to ${percent}%.` : "At actual size.";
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
all("#command").forEach(addButtons);
document.addEventListener("toggle", event => addButtons(event.target), true);

// The list can be filtered and sorted.
const plain = text => text.toLowerCase().replaceAll("\\", "/");

// A word is looked for in a file's path and reason. With * or ?, it may also match the path's end.
function matcher(word) {
  const pattern = word.replace(/[.+^${}()|[\]]/g, "\\$&").replaceAll("?", ".").replace(/\*+/g, ".*");
  const glob = new RegExp(`${pattern}$`);
  return file => file.path.includes(word) || file.reason.includes(word) || glob.test(file.path);
}

const tools = document.getElementById("tools"), list = document.getElementById("list");
if (tools) {
  const [search, kind, order, count] = tools.children;
  const files = [...list.children].map((line, rank) => {
    const [name, status, , , score, remark] = [...line.firstChild.children].map(c => c.textContent);
    const [before, after] = line.dataset.bytes.split(" ").map(Number);
    const kinds = ["", status, score.startsWith("score") ? "lossy" : score];
    const [path, reason] = [name, remark ?? ""].map(plain);
    return { line, rank, name, path, reason, kinds, before, after };
  });
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const orders = {
    worst: (a, b) => a.rank - b.rank,
    remaining: (a, b) => b.after - a.after,
    saved: (a, b) => (b.before - b.after) - (a.before - a.after),
    name: (a, b) => byName(a.name, b.name),
  };
  const filter = () => {
    const words = plain(search.value).split(/\s+/).map(matcher);
    for (const file of files) {
      file.line.hidden = !(words.every(matches => matches(file)) && file.kinds.includes(kind.value));
    }
    const shown = files.filter(file => !file.line.hidden).length;
    count.value = `${shown.toLocaleString("en")} of ${files.length.toLocaleString("en")}`;
  };
  const sort = () => {
    list.replaceChildren();
    for (const file of files.sort(orders[order.value])) list.append(file.line);
  };
  search.addEventListener("input", filter);
  kind.addEventListener("change", filter);
  order.addEventListener("change", sort);
  // After Back or a reload, a browser fills the controls in again, and tells no listener.
  addEventListener("pageshow", () => setTimeout(() => {
    filter();
    if (order.selectedIndex) sort();
  }));
  filter();
  tools.hidden = false;
}
