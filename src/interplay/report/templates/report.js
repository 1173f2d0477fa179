"use strict";

// The page is complete without this script. It adds tooltips, and sorting, filtering and export of tables.
// The user's text only ever goes through textContent.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function nearest(places, place) {
  const distances = places.map((other) => Math.abs(other - place));
  return distances.indexOf(Math.min(...distances));
}

function probedText(shape, event) {
  const { x, y, series } = JSON.parse(shape.dataset.probe);
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(shape.getScreenCTM().inverse());
  let index = nearest(x.at, point.x);
  const lines = [`${x.name}: ${x.labels[index]}`];
  if (y) {
    const row = nearest(y.at, point.y);
    lines.push(`${y.name}: ${y.labels[row]}`);
    index = index * y.at.length + row;
  }
  for (const [label, values] of series) {
    if (values[index]) lines.push(`${label}: ${values[index]}`);
  }
  return lines.join("\n");
}

function addTooltips() {
  const tip = document.body.appendChild(element("div", { id: "tip", hidden: true }));
  for (const title of document.querySelectorAll(".hotspots title")) {
    title.parentNode.dataset.tip = title.textContent; // or the browser would show its own tooltip too
    title.remove();
  }
  const show = (event) => {
    const shape = event.target.closest("[data-tip], [data-probe]");
    tip.hidden = !shape;
    if (!shape) return;
    tip.textContent = shape.dataset.tip ?? probedText(shape, event);
    tip.style.left = "0";
    const { clientWidth, clientHeight } = document.documentElement;
    const below = event.clientY + 16;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${below + tip.offsetHeight < clientHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
  };
  document.addEventListener("pointermove", show);
  document.addEventListener("pointerdown", show);
  window.addEventListener("hashchange", () => (tip.hidden = true));
}

// data-v holds a number in full, or text made safe for spreadsheets.
const exported = (cell) => cell.dataset.v ?? cell.textContent;

function sortBy(table, heading) {
  const isNumber = heading.classList.contains("n");
  const before = heading.getAttribute("aria-sort");
  const rising = before ? before === "descending" : !isNumber;
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: isNumber ? exported(cell) : cell.textContent };
  });
  // Empty cells go last either way.
  keyed.sort((a, b) => (a.key === "") - (b.key === "") || (rising ? 1 : -1) * compare(a.key, b.key));
  const body = element("tbody");
  table.tBodies[0].replaceWith(body);
  for (const { row } of keyed) body.append(row);
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

function filter(table, query, count) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  const total = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "row" : "rows"}`;
  count.textContent = words.length ? `${rows.filter((row) => !row.hidden).length} of ${total}` : total;
}

function download(table) {
  const quoted = (cell) => `"${exported(cell).replaceAll('"', '""')}"`;
  const lines = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells].map(quoted).join(","));
  // The byte order mark tells Excel that this is UTF-8.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${table.dataset.name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function addControls(table) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = element("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  const count = element("output");
  const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const save = element("button", { type: "button", textContent: "Download CSV", onclick: () => download(table) });
  const apply = () => filter(table, search.value, count);
  search.addEventListener("input", apply);
  table.closest(".table").querySelector(".table-head").append(count, search, save);
  apply();
  // A link to a row that the filter hides would lead nowhere.
  document.addEventListener("click", (event) => {
    const id = event.target.closest("a[href^='#']")?.getAttribute("href").slice(1);
    const row = id && document.getElementById(id);
    if (row?.hidden && table.contains(row)) {
      search.value = "";
      apply();
    }
  });
}

addTooltips();
document.querySelectorAll("table").forEach(addControls);
