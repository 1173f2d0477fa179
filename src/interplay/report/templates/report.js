"use strict";

// The page is complete without this script. It adds the reading and export of figures' values, and
// sorting, filtering and export of tables.
// The user's text only ever goes through textContent.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function nearest(places, place) {
  const distances = places.map((other) => Math.abs(other - place));
  return distances.indexOf(Math.min(...distances));
}

const tip = document.body.appendChild(element("div", { id: "tip", hidden: true, role: "status" }));
const probeOf = (shape) => (shape.probe ??= JSON.parse(shape.dataset.probe));

// A reading is a shape and, if that is a probe, one of its points. Those of a surface run through y first.
function countOf(shape) {
  if (!shape.dataset.probe) return 1;
  const { x, y } = probeOf(shape);
  return x.at.length * (y?.at.length ?? 1);
}

function slotsOf({ x, y }, index) {
  return y ? [[x, Math.floor(index / y.at.length)], [y, index % y.at.length]] : [[x, index]];
}

function hideReading() {
  tip.hidden = true;
  document.querySelectorAll(".reading").forEach((ring) => ring.remove());
  document.querySelector(".hotspots .current")?.classList.remove("current");
}

function ring(shape, [cx, cy]) {
  const circle = document.createElementNS(shape.namespaceURI, "circle");
  for (const [name, value] of Object.entries({ class: "reading", cx, cy, r: 4 })) circle.setAttribute(name, value);
  return shape.ownerSVGElement.appendChild(circle);
}

// Mark the reading and write its tooltip. Returns what marks it.
function showReading(shape, index) {
  hideReading();
  tip.hidden = false;
  if (!shape.dataset.probe) {
    tip.textContent = shape.dataset.tip;
    shape.classList.add("current");
    return shape;
  }
  const probe = probeOf(shape);
  const slots = slotsOf(probe, index);
  const known = probe.series.filter(({ values }) => values[index]);
  tip.textContent = [
    ...slots.map(([side, slot]) => `${side.name}: ${side.labels[slot]}`),
    ...known.map(({ name, values }) => `${name}: ${values[index]}`),
  ].join("\n");
  const places = probe.y ? [slots.map(([side, slot]) => side.at[slot])] : known.filter(({ at }) => at).map(({ at }) => at[index]);
  return places.map((place) => ring(shape, place))[0] ?? shape;
}

function placeTip(x, y) {
  tip.style.left = "0";
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = `${Math.max(0, Math.min(x + 14, clientWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${y + 16 + tip.offsetHeight < clientHeight ? y + 16 : y - tip.offsetHeight - 8}px`;
}

function readUnderPointer(event) {
  const shape = event.target.closest("[data-tip], [data-probe]");
  if (!shape) return hideReading();
  let index = 0;
  if (shape.dataset.probe) {
    const { x, y } = probeOf(shape);
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(shape.getScreenCTM().inverse());
    index = y ? nearest(x.at, point.x) * y.at.length + nearest(y.at, point.y) : nearest(x.at, point.x);
  }
  showReading(shape, index);
  placeTip(event.clientX, event.clientY);
}

function addKeys(svg) {
  let readings;
  let current = -1;
  svg.tabIndex = 0;
  svg.addEventListener("blur", hideReading);
  svg.addEventListener("keydown", (event) => {
    readings ??= [...svg.querySelectorAll("[data-tip], [data-probe]")].flatMap((shape) =>
      Array.from({ length: countOf(shape) }, (_, index) => [shape, index]),
    );
    const shape = readings[current]?.[0];
    const across = (shape?.dataset.probe && probeOf(shape).y?.at.length) || 1;
    const up = across > 1 ? 1 : -1;
    const steps = { ArrowRight: across, ArrowLeft: -across, ArrowUp: up, ArrowDown: -up, Home: -Infinity, End: Infinity };
    if (event.key === "Escape") hideReading();
    if (event.key === "Enter" && shape?.closest("a")) location.hash = shape.closest("a").getAttribute("href");
    if (!(event.key in steps) || !readings.length) return;
    event.preventDefault();
    current = Math.max(0, Math.min(current + steps[event.key], readings.length - 1));
    const { right, bottom } = showReading(...readings[current]).getBoundingClientRect();
    placeTip(right, bottom);
  });
}

function save(name, rows) {
  const lines = rows.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(","));
  // The byte order mark tells Excel that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  element("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A spreadsheet would run such text as a formula.
const asText = (text) => (/^([\t\r]|\s*[=+\-@])/.test(text) ? `'${text}` : text);
const asNumber = (text) => text.replaceAll(",", "");

function valuesOf(shape) {
  const probe = probeOf(shape);
  const header = [probe.x, probe.y, ...probe.series].filter(Boolean).map(({ name }) => asText(name));
  const rows = Array.from({ length: countOf(shape) }, (_, index) => [
    ...slotsOf(probe, index).map(([side, slot]) => (side.areNumbers ? asNumber : asText)(side.labels[slot])),
    ...probe.series.map(({ values }) => asNumber(values[index])),
  ]);
  return [header, ...rows];
}

function addReadings() {
  for (const title of document.querySelectorAll(".hotspots title")) {
    title.parentNode.dataset.tip = title.textContent; // or the browser would show its own tooltip too
    title.remove();
  }
  document.querySelectorAll("svg[role=img]").forEach(addKeys);
  for (const shape of document.querySelectorAll(".chart [data-probe]")) {
    const onclick = () => save(shape.closest("[id]").id, valuesOf(shape));
    const button = element("button", { type: "button", textContent: "CSV", title: "Download the values", onclick });
    shape.closest("figure").querySelector("figcaption").append(button);
  }
  document.addEventListener("pointermove", readUnderPointer);
  document.addEventListener("pointerdown", readUnderPointer);
  document.addEventListener("scroll", hideReading, true);
  window.addEventListener("hashchange", hideReading);
}

// data-v holds a number in full, or text made safe for spreadsheets.
const exported = (cell) => cell.dataset.v ?? cell.textContent;

function sortBy(table, heading) {
  const before = heading.getAttribute("aria-sort");
  const rising = before ? before === "descending" : !heading.classList.contains("n");
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const isNumber = cell.classList.contains("n") && "v" in cell.dataset;
    return { row, isNumber, key: isNumber ? cell.dataset.v : cell.textContent };
  });
  // Either way, numbers come first, then text, then empty cells.
  const kind = ({ key, isNumber }) => (key === "" ? 2 : isNumber ? 0 : 1);
  const compare = (a, b) => (a.isNumber ? a.key - b.key : collator.compare(a.key, b.key));
  keyed.sort((a, b) => kind(a) - kind(b) || (rising ? 1 : -1) * compare(a, b));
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
  count.textContent = words.length ? `Filtered by \u201c${query.trim()}\u201d: ${rows.filter((row) => !row.hidden).length} of ${total}` : total;
}

function download(table) {
  const rows = [...table.rows].filter((row) => !row.hidden);
  save(table.dataset.name, rows.map((row) => [...row.cells].map(exported)));
}

function addControls(table) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = element("button", { type: "button", textContent: heading.textContent });
    // Chromium does not repeat a button on each printed page.
    heading.dataset.v = exported(heading);
    heading.replaceChildren(element("span", { className: "label", textContent: heading.textContent }), button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  const count = element("output");
  const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const saving = element("button", { type: "button", textContent: "Download CSV", onclick: () => download(table) });
  const apply = () => filter(table, search.value, count);
  search.addEventListener("input", apply);
  table.closest(".table").querySelector(".table-head").append(count, search, saving);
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

addReadings();
document.querySelectorAll("table").forEach(addControls);
