"use strict";
// The page reads in full without this. It adds the theme, sorting, filters, zoom and saving.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function enableTheme() {
  const root = document.documentElement;
  document.getElementById("theme").onclick = () => {
    const isDark = getComputedStyle(root).colorScheme === "dark";
    root.dataset.theme = isDark ? "light" : "dark";
  };
}

// The number that a cell starts with. NaN where there is none, as in `n/a`.
function numberIn(text) {
  if (text === "inf") return Infinity;
  // A comparison writes a large change as a factor, among percentages.
  return text.startsWith("x") ? 100 * (text.slice(1) - 1) : parseFloat(text.replace(/^~/, ""));
}

function enableSorting(table) {
  const headings = all("th", table);
  headings.forEach((heading, column) => {
    const isWords = heading.classList.contains("words");
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const sign = (before ? before === "descending" : isWords) ? 1 : -1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = all("tbody tr", table).map((row) => {
        const text = row.cells[column].textContent;
        return { row, text, number: numberIn(text) };
      });
      const words = new Intl.Collator(undefined, { numeric: true });
      rows.sort((a, b) =>
        isWords
          ? sign * words.compare(a.text, b.text)
          : isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number) || 0,
      );
      table.tBodies[0].append(...rows.map((each) => each.row));
    };
  });
}

function enableFilter(input) {
  input.oninput = () => {
    const wanted = input.value.toLowerCase();
    for (const row of all("tbody tr", input.nextElementSibling)) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  };
}

function enableZoom(svg) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `12px ${svg.getAttribute("font-family")}`;
  const fit = (name, pixels) => {
    const share = pixels / ruler.measureText(name).width;
    const kept = [...name].slice(0, Math.max(0, Math.floor([...name].length * share) - 2));
    return share >= 1 ? name : kept.join("") + (kept.length ? "…" : "");
  };
  const fullWidth = svg.viewBox.baseVal.width;
  const span = svg.querySelector(".span text");
  const whole = { start: 0, share: 1, depth: 0, about: span.textContent };
  const frames = all(".frame", svg).map((node) => {
    const { start, share, depth, name } = node.dataset;
    const about = "Zoomed to " + node.querySelector("title").textContent;
    return { node, start: +start, share: +share, depth: +depth, name, about };
  });
  let focus = whole;
  const zoom = (to) => {
    focus = to;
    span.textContent = to.about;
    for (const { node, start, share, depth, name } of frames) {
      const from = Math.max(0, (start - to.start) / to.share);
      const width = fullWidth * (Math.min(1, (start + share - to.start) / to.share) - from);
      const isShown = width > (depth <= to.depth && to !== whole ? fullWidth / 2 : 0.01);
      node.style.display = isShown ? "" : "none";
      node.classList.toggle("above", depth < to.depth);
      if (!isShown) continue;
      const [, rect, label] = node.children;
      rect.setAttribute("x", fullWidth * from);
      rect.setAttribute("width", Math.max(width - 1, width / 2));
      label.setAttribute("x", fullWidth * from + 5);
      label.textContent = fit(name, width - 8);
    }
  };
  for (const frame of frames) {
    frame.node.onclick = () => zoom(frame === focus ? whole : frame);
  }
  addEventListener("keydown", (event) => event.key === "Escape" && zoom(whole));
}

// The page's colours come from its style sheet, so what is saved has the light ones, for paper.
function enableSaving(button) {
  button.onclick = () => {
    const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = button.dataset.save + ".svg";
    link.click();
  };
}

enableTheme();
all("table").forEach(enableSorting);
all("input[type=search]").forEach(enableFilter);
all("svg:has(.frame)").forEach(enableZoom);
all("[data-save]").forEach(enableSaving);
all("button[hidden], input[hidden]").forEach((control) => (control.hidden = false));
