"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Cells with nothing to sort by come last in both directions.
function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of all("thead th", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = all("tbody tr", table).sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[heading.cellIndex].dataset);
    if ("text" in a) return sign * a.text.localeCompare(b.text, undefined, { numeric: true });
    return ("value" in b) - ("value" in a) || sign * (a.value - b.value) || 0;
  });
  table.tBodies[0].append(...rows);
}

for (const button of all(".heat thead button")) button.onclick = () => sortBy(button.parentElement);

// A long ranking shows its top until it is opened, or a method is looked for.
const long = all(".ranking").filter((table) => table.tBodies[0].rows.length > 15);
const opened = new Set();

function fold() {
  for (const table of long) {
    const open = opened.has(table) || document.getElementById("method-filter").value.trim() !== "";
    table.classList.toggle("folded", !open);
    table.nextElementSibling.hidden = open;
  }
}

for (const table of long) {
  const button = document.createElement("button");
  button.className = "more";
  button.textContent = `Show all ${table.tBodies[0].rows.length} methods`;
  button.onclick = () => { opened.add(table); fold(); };
  table.after(button);
}
fold();

// A name is kept if it holds any of the words typed.
for (const input of all(".filters input")) {
  const what = input.id.replace("-filter", "");
  input.parentElement.hidden = false;
  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const element of all(`[data-${what}]`)) {
      const name = element.dataset[what].toLowerCase();
      element.hidden = words.length > 0 && !words.some((word) => name.includes(word));
    }
    fold();
  };
}
