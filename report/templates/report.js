"use strict";
// The page is complete without this script, which adds the filter and conveniences.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [filter, search, status, notice] = ["filter", "search", "status", "filtered"].map((id) =>
  document.getElementById(id),
);
const rows = all("[data-name]").map((element) => ({ element, name: element.dataset.name.toLowerCase() }));
const [modules, lists] = [".module", ".gap details, #findings > .group"].map((selector) =>
  all(selector).map((element) => ({ element, open: element.open })),
);

function applyFilter() {
  const text = search.value.trim().toLowerCase();
  const active = text !== "" || status.value !== "";
  for (const { element, name } of rows) {
    const kind = element.dataset.status;
    element.hidden = !name.includes(text) || (status.value !== "" && kind !== status.value);
  }
  const kept = modules.filter(({ element }) => !element.hidden || element.querySelector("tr[data-name]:not([hidden])"));
  for (const { element, open } of kept) {
    element.hidden = false;
    element.open = active ? kept.length <= 20 : open;
  }
  for (const group of all(".group")) {
    const [inside, shown] = ["[data-name]", "[data-name]:not([hidden])"].map((rows) => group.querySelector(rows));
    group.hidden = inside !== null && shown === null;
  }
  for (const { element, open } of lists) element.open = open || text !== "";
  // A filtered page must not pass for the whole report, on screen or on paper.
  notice.textContent = active
    ? `Filtered: ${kept.length} of ${modules.length} modules are shown. The verdict above covers all of them.`
    : "";
}

function clearFilter() {
  search.value = status.value = "";
  applyFilter();
}

filter.hidden = false;
filter.addEventListener("input", applyFilter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    clearFilter();
  }
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const target = link && document.getElementById(link.getAttribute("href").slice(1));
  if (target?.hidden) clearFilter();
  if (target?.matches("details")) target.open = true;
});

for (const graph of all(".graph")) {
  const trace = (event) => {
    const entering = event.type === "mouseover" || event.type === "focusin";
    const box = entering ? event.target.closest("a")?.dataset.box : undefined;
    graph.classList.toggle("tracing", box !== undefined);
    for (const arrow of all("[data-from]", graph)) {
      arrow.classList.toggle("traced", arrow.dataset.from === box || arrow.dataset.to === box);
    }
  };
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) graph.addEventListener(type, trace);
}

let closed = [];
addEventListener("beforeprint", () => {
  closed = all("details:not([open], .quiet)");
  for (const details of closed) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of closed) details.open = false;
});
