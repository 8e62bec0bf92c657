// Prices side by side, and a simulation's samples over time.
// The second bar is the plan's.
function comparison({ title, bars, caption }) {
  const top = most(bars, ([, price]) => price);
  const row = ([label, price], ours) => [
    html("span", {}, label),
    html("span", { class: ours ? "track ours" : "track" }, html("span", { style: { width: percent(price, top) } })),
    html("span", { class: "number" }, hourly(price)),
  ];
  return html(
    "figure",
    { class: "panel" },
    html("figcaption", {}, title),
    html("div", { class: "comparison" }, bars.flatMap(row)),
    html("p", { class: "muted" }, caption),
  );
}

function clock(seconds) {
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 3600), "h"],
    [Math.floor(whole / 60) % 60, "m"],
    [whole % 60, "s"],
  ];
  return (
    parts
      .filter(([count]) => count > 0)
      .flat()
      .join("") || "0"
  );
}

// A round step that reaches `top` in at most four.
function axisStep(top, least) {
  const rough = Math.max(top / 4, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
}

function timeStep(end) {
  const steps = [1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600];
  return steps.find((step) => end / step <= 6) ?? 86400 * Math.ceil(end / 6 / 86400);
}

// `series` are [key of a sample, label]. The pointer and the arrow keys read a sample off.
function timeChart(title, series, { format = decimal, tick = format, least = 1, sloped = false } = {}) {
  const { samples } = data;
  const end = samples.at(-1).seconds || 1;
  const highest = most(samples, (sample) => most(series, ([key]) => sample[key]));
  const step = axisStep(highest, least);
  const rows = Math.max(Math.ceil(highest / step), 1);
  const x = (sample) => (100 * sample.seconds) / end;
  const y = (value) => 100 - (100 * value) / (rows * step);
  const line = ([key], index) => {
    const move = (sample) => (sloped ? `L${x(sample)} ${y(sample[key])}` : `H${x(sample)}V${y(sample[key])}`);
    const path = `M0 ${y(samples[0][key])}${samples.map(move).join("")}`;
    const area = index === 0 && svg("path", { class: "area", d: `${path}V100H0Z` });
    return [area, svg("path", { class: `line series${index}`, d: path })];
  };
  const plot = html("div", { class: "plot", tabindex: 0, role: "slider", "aria-label": title });
  for (let row = 0; row <= rows; ++row) {
    plot.append(
      html("div", { class: "rule", style: { top: `${y(row * step)}%` } }, html("span", {}, tick(row * step))),
    );
  }
  for (let seconds = 0; seconds <= end; seconds += timeStep(end)) {
    plot.append(html("span", { class: "time", style: { left: percent(seconds, end) } }, clock(seconds)));
  }
  const cursor = html("div", { class: "cursor" });
  plot.append(svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, series.flatMap(line)), cursor);

  const readout = html("span", { class: "readout" });
  let current = 0;
  const read = (index) => {
    current = Math.min(Math.max(index, 0), samples.length - 1);
    const sample = samples[current];
    const value = ([key, label], at) =>
      html("span", { class: `key series${at}` }, `${format(sample[key])} ${label}`.trimEnd() + " ");
    readout.replaceChildren(...series.map(value), `at ${clock(sample.seconds)}`);
    cursor.style.left = `${x(sample)}%`;
    dress(plot, { "aria-valuemax": end, "aria-valuenow": sample.seconds, "aria-valuetext": readout.textContent }, []);
  };
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    const seconds = (end * (event.clientX - box.left)) / box.width;
    read(samples.findLastIndex((sample) => sample.seconds <= seconds));
  });
  plot.addEventListener("keydown", (event) => {
    const to = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    read(to);
  });
  read(Infinity);
  return html("figure", { class: "panel" }, html("figcaption", {}, title, readout), plot);
}

function charts() {
  if (!data.samples) return data.comparisons.map(comparison);
  return [
    timeChart("Price", [["price", ""]], { format: hourly, tick: dollars, least: 0.01 }),
    timeChart("Cost so far", [["cost", ""]], { format: dollars, least: 0.01, sloped: true }),
    timeChart("Pods", [
      ["running", "running"],
      ["pending", "pending"],
    ]),
    timeChart("Machines", [["machines", ""]]),
  ];
}
