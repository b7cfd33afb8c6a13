const buttons = document.querySelectorAll("nav button");
for (const button of buttons) {
  button.addEventListener("click", () => {
    for (const each of buttons) each.setAttribute("aria-pressed", each === button);
    for (const each of document.querySelectorAll("section")) each.hidden = each.dataset.model !== button.value;
  });
}

const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");
const count = (value) => Math.abs(Math.round(value)).toLocaleString("en");

for (const box of document.querySelectorAll(".slider")) {
  const data = JSON.parse(box.dataset.slider);
  const input = box.querySelector("input");
  const update = () => {
    const stop = input.valueAsNumber;
    // The first stop flags every row.
    const [tp, fp, present, absent] = [data.tp[stop], data.fp[stop], data.tp[0], data.fp[0]];
    const values = {
      threshold: data.stops[stop].toFixed(3) + (data.own && stop === data.start ? " (the model's own)" : ""),
      precision: percent(tp, tp + fp),
      recall: percent(tp, present),
      f1: percent(2 * tp, tp + fp + present),
      flagged: percent(tp + fp, present + absent),
      tp: count(tp),
      fn: count(present - tp),
      fp: count(fp),
      tn: count(absent - fp),
    };
    for (const output of box.querySelectorAll("output")) output.textContent = values[output.name];
    input.setAttribute("aria-valuetext", values.threshold);
  };
  input.addEventListener("input", update);
  update();
}
