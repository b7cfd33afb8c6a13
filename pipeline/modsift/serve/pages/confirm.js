// The question before many comments are decided at once.
import { counted, element, part } from "./common.js";
import { pickedRule, showPicker } from "./picker.js";

const dialog = part("confirm");

function labelChoices({ labels, exclusive }) {
  const type = exclusive ? "radio" : "checkbox";
  const choice = (value, name) => element("label", {}, element("input", { type, name: "label", value, required: exclusive }), ` ${name}`);
  const choices = labels.map((label) => choice(label, label));
  return exclusive ? [...choices, choice("", "of several kinds")] : choices;
}

/** Ask whether to act on a selection. Return the rule or the labels that were chosen, or null if the answer is no. */
export async function confirmed(action, selection) {
  const verb = action === "allow" ? "Allow" : "Remove";
  const rules = action === "remove" ? selection.rules : [];
  const asksLabel = action === "remove" && !rules.length && selection.labels.length > 1;
  showPicker(part("bulk-rule"), rules, selection.rule);
  part("question").textContent = `${verb} ${counted(selection.seen.size, "comment")}?`;
  part("scope").textContent = selection.scope;
  part("caveats").textContent = selection.caveats.filter(Boolean).join(" ");
  part("bulk-labels").hidden = !asksLabel;
  part("bulk-labels").lastChild.replaceChildren(...(asksLabel ? labelChoices(selection) : []));
  part("agree").textContent = `${verb} ${selection.seen.size.toLocaleString("en")}`;
  part("agree").className = action;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue !== "yes") return null;
  return { rule: pickedRule(part("bulk-rule")), labels: new FormData(dialog.firstElementChild).getAll("label").filter(Boolean) };
}
