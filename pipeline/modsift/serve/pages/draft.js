// An admin's changes to the rules, until they are saved.

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const nameOf = (rule) => rule.name.trim().replace(/\s+/g, " "); // as the server keeps it
const isEmpty = (value) => value === null || value === "" || value?.length === 0;
const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => !isEmpty(value)));

/** Return a value with both admins' changes. Where they changed the same thing, this admin's stands. */
function merged(base, mine, theirs) {
  if (same(base, mine)) return theirs;
  if (same(base, theirs) || !mine || !theirs || typeof mine !== "object") return mine;
  if (Array.isArray(mine)) {
    const [had, kept] = [new Set(base), new Set(mine)];
    return [...new Set([...theirs.filter((each) => !had.has(each) || kept.has(each)), ...mine.filter((each) => !had.has(each))])];
  }
  return Object.fromEntries(Object.keys({ ...theirs, ...mine }).map((key) => [key, merged(base?.[key], mine[key], theirs[key])]));
}

export class Draft {
  /** Each entry has a `rule` as it is typed, and the saved rule that it `was`. */
  constructor(book) {
    this.book = book;
    this.entries = book.rules.map((was) => ({ was, rule: structuredClone(was) }));
    this.appeal = book.appeal;
    this.note = "";
  }

  get isChanged() {
    return !same(this.entries.map((each) => each.rule), this.book.rules) || this.appeal !== this.book.appeal;
  }

  add() {
    const rule = { name: "", text: "", words: [], domains: [], patterns: [], finds: [], author: null, labels: [], policy: null, action: "review" };
    this.entries.push({ was: null, rule, isOpen: true });
  }

  move(entry, step) {
    const from = this.entries.indexOf(entry);
    this.entries.splice(from + step, 0, ...this.entries.splice(from, 1));
  }

  /** Put the changes on top of a version that someone else has saved meanwhile. */
  rebase(book) {
    const today = ({ name }) => book.rules.find((each) => each.name === (Object.hasOwn(book.renames, name) ? book.renames[name] : name));
    const saved = this.entries.map((each) => each.was).filter(Boolean);
    const isReordered = !same(saved, this.book.rules.filter((rule) => saved.includes(rule)));
    const known = this.book.rules.map(today);
    const added = book.rules.filter((rule) => !known.includes(rule));
    const entries = this.entries.flatMap((entry) => {
      // A save whose reply was lost has added this admin's own rule.
      const was = entry.was ? today(entry.was) : added.find((each) => each.name === nameOf(entry.rule));
      if (!was) return same(entry.was, entry.rule) ? [] : { ...entry, was: null };
      return { ...entry, was, rule: structuredClone(merged(entry.was ?? {}, entry.rule, was)) };
    });
    for (const was of added.filter((rule) => !entries.some((each) => each.was === rule))) entries.push({ was, rule: structuredClone(was) });
    const place = ({ was }) => (was ? book.rules.indexOf(was) : book.rules.length);
    this.entries = isReordered ? entries : entries.sort((a, b) => place(a) - place(b));
    this.appeal = merged(this.book.appeal, this.appeal, book.appeal);
    this.book = book;
  }

  /** Return it as the server takes it. A request may hold only so many values, so words go as lines. */
  get proposal() {
    const rules = this.entries.map(({ rule }) => ({
      ...filled({ ...rule, words: rule.words.join("\n"), domains: rule.domains.join("\n"), author: rule.author && filled(rule.author) }),
      name: rule.name,
    }));
    const renamed = this.entries.filter(({ was, rule }) => was && was.name !== rule.name).map(({ was, rule }) => [was.name, nameOf(rule)]);
    return { rules, appeal: this.appeal, renamed: Object.fromEntries(renamed) };
  }
}
