const buttons = document.querySelectorAll("nav button");
for (const button of buttons) {
  button.addEventListener("click", () => {
    for (const each of buttons) each.setAttribute("aria-pressed", each === button);
    for (const each of document.querySelectorAll("section")) each.hidden = each.dataset.model !== button.value;
  });
}

const KINDS = ["flag", "review", "remove"];
const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");
const count = (value) => value.toLocaleString("en");
const sum = (cells) => cells.reduce((total, cell) => total + cell.weight, 0);
const moved = (data, stops, kind) => stops.some((at, k) => at[kind] !== data.columns[k][kind]);
const score = (column, stop) => String(column.stops[stop] ?? "never");
// A label comes from the data, so it may hold anything that a shell would act on.
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function show(box, values) {
  for (const [name, text] of Object.entries(values)) {
    const output = box.querySelector(`output[name="${name}"]`);
    if (output && output.textContent !== text) output.textContent = text;
  }
}

/** Return the count and the weight of the comments in each of `size` cells. A negative cell is left out. */
function tally(data, weights, size, cellOf) {
  const cells = Array.from({ length: size }, () => ({ count: 0, weight: 0 }));
  data.counts.forEach((rows, group) => {
    const cell = cells[cellOf(data.reached[group], data.y_true[group], group)];
    if (!cell) return;
    cell.count += rows;
    cell.weight += weights[group];
  });
  return cells;
}

function showMatrix(box, data, k, flag) {
  const [tn, fp, fn, tp] = tally(data, data.weights, 4, (reached, yTrue) => 2 * yTrue[k] + (reached[k] >= flag));
  const all = sum([tn, fp, fn, tp]);
  for (const [name, cell] of Object.entries({ tn, fp, fn, tp })) {
    show(box, { [name]: count(cell.count), [`${name}-share`]: percent(cell.weight, all) });
    const row = sum(cell === tn || cell === fp ? [tn, fp] : [fn, tp]);
    box.querySelector(`output[name=${name}]`).parentElement.style.setProperty("--share", cell.weight / row || 0);
  }
  show(box, {
    precision: percent(tp.weight, sum([tp, fp])),
    recall: percent(tp.weight, sum([tp, fn])),
    f1: percent(2 * tp.weight, sum([tp, tp, fp, fn])),
    flagged: percent(sum([tp, fp]), all),
  });
}

function showBand(box, data, stops) {
  const tried = KINDS.some((kind) => moved(data, stops, kind));
  const cells = tally(data, data.traffic, 6, (reached, yTrue, group) => {
    const passed = Math.max(...stops.map((at, k) => (reached[k] >= at.review) + (reached[k] >= at.remove)));
    return 3 * yTrue.includes(1) + (tried && !data.held[group] ? passed : data.own_actions[group]);
  });
  const [harmless, harmful] = [cells.slice(0, 3), cells.slice(3)];
  const traffic = harmless.map((cell, action) => sum([cell, harmful[action]]));
  const [all, wrong, right] = [sum(cells), harmless[2], harmful[2]];
  box.querySelectorAll(".band span").forEach((part, action) => (part.style.flex = traffic[action] / all));
  show(box, {
    reviewed: percent(traffic[1], all),
    removed: percent(traffic[2], all),
    "removal-precision": percent(right.weight, traffic[2]),
    "harm-removed": percent(right.weight, sum(harmful)),
    "harm-reviewed": percent(harmful[1].weight, sum(harmful)),
    "harm-missed": percent(harmful[0].weight, sum(harmful)),
    imprecise:
      right.weight < data.precision_aim * traffic[2] - 1e-6
        ? `These removals miss their aim of ${percent(data.precision_aim, 1)} precision: of these ` +
          `comments, they take ${count(right.count)} harmful and ${count(wrong.count)} harmless.`
        : "",
    "over-budget":
      data.budget !== null && traffic[1] / all > data.budget + 5e-4
        ? `This sends more to people than the budget of ${percent(data.budget, 1)}.`
        : "",
  });
}

/** Move the other thresholds as far as keeps them in order, as `modsift model thresholds` does. */
function push(at, kind, column) {
  if (kind === "remove") {
    at.flag = Math.min(at.flag, at.remove);
    at.review = Math.min(at.review, at.remove);
  } else {
    at.remove = Math.max(at.remove, at[kind]);
  }
  if (kind === "flag" && column.review <= column.flag) {
    at.review = Math.min(at.review, at.flag);
  }
}

function commands({ dataset, name }, data, stops) {
  const [flag, review, remove] = KINDS.map((kind) => moved(data, stops, kind));
  // A removal threshold that nobody moved is left to the proof, which the next training must give again.
  const written = {
    flag: data.own_flags || flag || !(review || remove),
    review: data.by_hand.includes("review") || flag || review || remove,
    remove: data.by_hand.includes("remove") || remove,
  };
  const options = KINDS.filter((kind) => written[kind]).flatMap((kind) =>
    data.columns.map((column, k) => {
      const label = data.columns.length > 1 ? `${column.name}=` : "";
      return `--${kind} ${quoted(label + score(column, stops[k][kind]))}`;
    }),
  );
  return [
    `modsift model thresholds ${dataset} ${name} ${options.join(" ")}`,
    `modsift run report@${dataset}`,
    `modsift registry submit ${dataset} --promote 'thresholds chosen in the report'`,
  ].join(" &&\n");
}

for (const form of document.querySelectorAll(".sliders")) {
  const data = JSON.parse(form.dataset.sliders);
  const text = form.querySelector(".commands");
  const start = () => data.columns.map(({ flag, review, remove }) => ({ flag, review, remove }));
  let stops = start();

  const update = () => {
    for (const input of form.querySelectorAll("input")) {
      const [column, stop] = [data.columns[input.dataset.column], stops[input.dataset.column][input.name]];
      const own = stop === column[input.name] && (data.own_flags || input.name !== "flag");
      const words = score(column, stop) + (own ? " (the model's own)" : "");
      input.value = stop;
      input.setAttribute("aria-valuetext", words);
      show(input.parentElement, { [`${input.name}-at`]: words });
    }
    form.querySelectorAll(".flagging").forEach((box, k) => showMatrix(box, data, k, stops[k].flag));
    showBand(form.querySelector(".acting"), data, stops);
    text.textContent = commands(form.dataset, data, stops);
    show(form, { copied: "" });
  };

  form.addEventListener("input", ({ target }) => {
    const k = target.dataset.column;
    stops[k][target.name] = target.valueAsNumber;
    push(stops[k], target.name, data.columns[k]);
    update();
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault(); // it would empty the outputs
    stops = start();
    update();
  });
  form.elements.copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      show(form, { copied: "Copied." });
    } catch {
      getSelection().selectAllChildren(text);
      show(form, { copied: "The browser would not copy them. They are selected for you to copy." });
    }
  });
  update();
}
