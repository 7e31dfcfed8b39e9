"use strict";
// The address holds the whole state: #VIEW?method=TERM&method=TERM&unit=TERM.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const dataOf = (element) => JSON.parse(element.textContent);
  const places = dataOf(document.getElementById("places"));
  const views = all("main > section");
  const MOST_ROWS = 15; // Of a ranking, until it is opened or methods are selected.
  const ROW_HEIGHT = 24; // In pixels, in a chart that has a row for each name.

  let view = views[0];
  let terms = { method: [], unit: [] };
  let selected = { method: null, unit: null }; // Sets of numbers; null selects everything.

  // ---- The selection

  // A comma parts terms, unless a setting follows it, as in svm:C=1,kernel=rbf.
  const termsIn = (typed) => typed.split(/\s+|,(?![\w.-]+=)/).filter(Boolean);

  // A whole name stands for itself alone. Other words match wherever they occur.
  function matching(what, term) {
    const names = places[what].map((place) => place.name.toLowerCase());
    const word = term.toLowerCase();
    const numbersOf = (test) => names.flatMap((name, number) => (test(name) ? [number] : []));
    const whole = numbersOf((name) => name === word);
    return whole.length ? whole : numbersOf((name) => name.includes(word));
  }

  const isSelected = (what, number) => !selected[what] || selected[what].has(Number(number));

  function query() {
    const pairs = Object.entries(terms).flatMap(([what, own]) => own.map((term) => [what, term]));
    return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
  }

  function select() {
    history.replaceState(null, "", `#${view.id}${query()}`);
    const counts = [];
    for (const [what, own] of Object.entries(terms)) {
      selected[what] = own.length ? new Set(own.flatMap((term) => matching(what, term))) : null;
      if (own.length) counts.push(`${selected[what].size} of ${places[what].length} ${what}s`);
    }
    for (const element of all("[data-method], [data-unit]", view)) {
      const shows = (what) => element.dataset[what]?.split(" ").some((n) => isSelected(what, n));
      element.hidden = shows("method") === false || shows("unit") === false;
    }
    for (const box of all(".choices input")) box.checked = !!selected.method?.has(Number(box.value));
    for (const status of all("#selected")) status.textContent = counts.join(", ");
    for (const table of all(".ranking", view)) fold(table);
    watcher.disconnect();
    for (const figure of all("figure", view)) watcher.observe(figure);
  }

  function showTerms() {
    for (const input of all(".selection > input")) input.value = terms[whatOf(input)].join(", ");
  }

  const whatOf = (input) => input.id.replace("-filter", "");

  for (const input of all(".selection > input")) {
    input.oninput = () => {
      terms[whatOf(input)] = termsIn(input.value);
      select();
    };
  }

  for (const box of all(".choices input")) {
    box.onchange = () => {
      terms.method = all(".choices input:checked").map((one) => places.method[one.value].name);
      showTerms();
      select();
    };
  }

  // ---- Views

  function route() {
    const [address, asked = ""] = location.hash.slice(1).split("?");
    const params = new URLSearchParams(asked);
    terms = { method: params.getAll("method"), unit: params.getAll("unit") };
    view.hidden = true;
    view = views.find((one) => one.id === address) ?? views[0];
    view.hidden = false;
    document.body.dataset.view = view.id;
    const heading = view.querySelector("h1");
    document.title = `${heading.textContent} · Polygon report`;
    for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${view.id}` ? "page" : null;
    showTerms();
    select();
    return heading;
  }

  addEventListener("hashchange", () => {
    const heading = route();
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  });

  // A link keeps the selection.
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]');
    if (link) link.setAttribute("href", link.getAttribute("href").split("?")[0] + query());
  });

  // ---- Tables

  // Cells with nothing to sort by come last in both directions.
  function sortBy(heading) {
    const table = heading.closest("table");
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of all("thead th", table)) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const isNumeric = heading.matches(".number, .unit");
    const rows = all("tbody tr", table).sort((...pair) => {
      const [a, b] = pair.map((row) => row.cells[heading.cellIndex]);
      if (!isNumeric) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const missing = ("value" in b.dataset) - ("value" in a.dataset);
      return missing || sign * (a.dataset.value - b.dataset.value) || 0;
    });
    table.tBodies[0].append(...rows);
  }

  // A long ranking shows its top until it is opened, or methods are selected.
  function fold(table) {
    const count = table.tBodies[0].rows.length;
    if (count <= MOST_ROWS) return;
    if (!table.nextElementSibling?.matches(".more")) {
      const button = Object.assign(document.createElement("button"), { className: "more" });
      button.textContent = `Show all ${count} methods`;
      button.onclick = () => {
        table.dataset.opened = "";
        fold(table);
      };
      table.after(button);
    }
    const isOpen = "opened" in table.dataset || selected.method !== null;
    table.classList.toggle("folded", !isOpen);
    table.nextElementSibling.hidden = isOpen;
  }

  for (const button of all("thead button")) button.onclick = () => sortBy(button.parentElement);

  for (const button of all(".command button")) {
    button.hidden = !navigator.clipboard;
    button.onclick = async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = "Copied";
    };
  }

  // ---- Charts. Each is drawn when it comes into sight, and again after the selection changes.

  const libraryIsReady = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        watcher.unobserve(target);
        libraryIsReady.then(() => draw(target));
      }
    },
    { rootMargin: "200px" },
  );

  function methodsToDraw(figure, chart) {
    const present = [...new Set(chart.data.flatMap((trace) => trace.method ?? []))];
    const chosen = present.filter((number) => isSelected("method", number));
    if ("focus" in figure.dataset) {
      return [[...new Set([Number(figure.dataset.focus), ...(selected.method ? chosen : [])])], 0];
    }
    const drawn = selected.method && chart.most > 1 ? chosen : chosen.slice(0, chart.most);
    return [drawn, chosen.length - drawn.length];
  }

  function ofSelectedUnits(trace) {
    const kept = (values) => values.filter((_, index) => isSelected("unit", trace.units[index]));
    const error_x = { array: kept(trace.error_x.array), arrayminus: kept(trace.error_x.arrayminus) };
    return { ...trace, x: kept(trace.x), y: kept(trace.y), error_x };
  }

  function styled(given) {
    const trace = given.units ? ofSelectedUnits(given) : given;
    const method = places.method[trace.method];
    const color = method?.colour ?? "#687180";
    const bars = (errors) => errors && { ...errors, color, thickness: 1, width: 0 };
    return {
      name: method?.label ?? "",
      cliponaxis: false,
      hoverlabel: { namelength: -1 },
      ...trace,
      line: { color, width: 1.6, ...trace.line },
      marker: { color, size: 7, symbol: method?.marker ?? "circle", ...trace.marker },
      error_x: bars(trace.error_x),
      error_y: bars(trace.error_y),
    };
  }

  function writeLegend(legend, methods, others) {
    const links = methods.map((number) => {
      const { address, colour } = places.method[number];
      const link = Object.assign(document.createElement("a"), { className: "method" });
      link.href = `#${address}`;
      link.textContent = document.getElementById(address).querySelector("h1").textContent;
      link.style.setProperty("--colour", colour);
      return link;
    });
    legend.replaceChildren(...links, others ? `and ${others} more, if you select them` : "");
  }

  async function draw(figure) {
    const chart = dataOf(document.getElementById(figure.dataset.chart) ?? figure.querySelector("script"));
    const [methods, others] = methodsToDraw(figure, chart);
    const data = chart.data.filter((trace) => !("method" in trace) || methods.includes(trace.method));
    const axis = (own) => ({ automargin: true, gridcolor: "#e8ebf0", zerolinecolor: "#b9c0ca", ...own });
    const layout = {
      ...chart.layout,
      xaxis: axis(chart.layout.xaxis),
      yaxis: axis(chart.layout.yaxis),
      font: { family: "system-ui, sans-serif", size: 12, color: "#1c2330" },
      margin: { l: 10, r: 10, t: 10, b: 10 },
      showlegend: false,
      hovermode: "closest",
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    const config = {
      responsive: true,
      typesetMath: false,
      displaylogo: false,
      modeBarButtons: [["toImage", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: "polygon" },
    };
    writeLegend(figure.querySelector(".legend"), methods, others);
    const traces = data.map(styled);
    const area = figure.querySelector(".plot");
    if (layout.yaxis.autorange === "reversed") {
      area.style.height = `${80 + ROW_HEIGHT * new Set(traces.flatMap((trace) => trace.y)).size}px`;
    }
    const plot = await Plotly.newPlot(area, traces, layout, config);
    plot.on("plotly_click", ({ points: [point] }) => {
      const method = places.method[point.data.method];
      if (method) location.hash = method.address + query();
    });
  }

  route();
})();
