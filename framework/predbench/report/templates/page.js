const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const metricChoice = document.getElementById("metric");
const sections = all("main > section");

// One section is shown at a time, as the address says. Without scripts, all are.
function showSection(event) {
  const current = sections.find(each => `#${each.id}` === location.hash) ?? sections[0];
  for (const each of sections) each.hidden = each !== current;
  for (const link of all("nav a")) link.toggleAttribute("aria-current", link.hash === `#${current.id}`);
  if (event) {
    current.querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

// A section that lacks the chosen metric shows its first.
function showMetric() {
  for (const section of sections) {
    const parts = all("[data-metric]", section);
    const chosen = parts.find(each => each.dataset.metric === metricChoice.value) ?? parts[0];
    for (const each of parts) each.hidden = each !== chosen;
  }
}

const headings = table => [...table.tHead.lastElementChild.cells];

function offerMethods() {
  const rowsOf = new Map();
  for (const table of all("table")) {
    const column = headings(table).findIndex(each => each.textContent === "method");
    for (const row of column < 0 ? [] : table.tBodies[0].rows) {
      const method = row.cells[column].textContent;
      if (!rowsOf.has(method)) rowsOf.set(method, []);
      rowsOf.get(method).push(row);
    }
  }
  for (const method of [...rowsOf.keys()].sort()) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
    box.addEventListener("change", () => rowsOf.get(method).forEach(row => row.hidden = !box.checked));
    const label = document.createElement("label");
    label.append(box, method);
    document.getElementById("methods").append(label);
  }
}

const UNITS = { ms: 1e-3, "µs": 1e-6 };
function number(cell) {
  const text = cell.replace(/^[<>]?\d+% at ([^;]+).*/, "$1");  // all its values are at the ends
  if (/^-?inf$/.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const found = text.replaceAll(",", "").match(/^(-?[\d.]+(?:e[-+]?\d+)?)(?: (ms|µs)|[ =%–]|$)/);
  return found ? Number(found[1]) * (UNITS[found[2]] ?? 1) : NaN;
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const text = row => row.cells[heading.cellIndex].textContent;
  body.append(...[...body.rows].sort((a, b) => {
    const x = number(text(a));
    const y = number(text(b));
    if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
    return sign * (isNaN(x) ? text(a).localeCompare(text(b)) : (x > y) - (x < y));
  }));
}

// The table as it stands on the page: sorted, and without hidden rows.
function asLatex(table) {
  function cell(each) {
    const escaped = piece => [...piece].map(char => LATEX[char] ?? char).join("");
    let text = each.textContent.trim().split(/(?<=-)(?=-)/).map(escaped).join("{}");
    text = text.replace(/(?<![\w.-])(?<!-\{\})-(?=\d)/g, () => "$-$");
    if (each.querySelector("strong")) text = `\\textbf{${text}}`;
    return each.colSpan > 1 ? `\\multicolumn{${each.colSpan}}{c}{${text}}` : text;
  }
  const lines = part => [...part.rows].filter(row => !row.hidden)
    .map(row => [...row.cells].map(cell).join(" & ") + " \\\\");
  const columns = headings(table).map(each => each.align === "left" ? "l" : "r").join("");
  return [`\\begin{tabular}{${columns}}`, "\\toprule", ...lines(table.tHead), "\\midrule",
          ...lines(table.tBodies[0]), "\\bottomrule", "\\end{tabular}"].join("\n");
}

async function copy(table, button) {
  const text = asLatex(table);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => button.textContent = "Copy as LaTeX", 2000);
  } catch {  // a page that is served without HTTPS has no clipboard
    const box = button.parentNode.querySelector("textarea") ?? document.createElement("textarea");
    button.after(Object.assign(box, { value: text, ariaLabel: "LaTeX" }));
    box.select();
  }
}

for (const table of all("table")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy as LaTeX" });
  button.addEventListener("click", () => copy(table, button));
  table.after(button);
  if (table.closest(".heat")) {
    table.addEventListener("click", event => {
      const cell = event.target.closest("td[class]");
      if (cell) headings(table)[cell.cellIndex].querySelector("a").click();
    });
    continue;
  }
  for (const heading of headings(table)) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", event => event.key === "Enter" && sortBy(heading));
  }
}
offerMethods();
addEventListener("hashchange", showSection);
metricChoice.addEventListener("change", showMetric);
document.getElementById("controls").hidden = false;
showSection();
showMetric();
